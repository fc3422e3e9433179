//! Compiles a plugin's binary, or loads it from the disk cache.

use std::hash::{DefaultHasher, Hash, Hasher};

use wasmparser::Parser;
use wasmtime::component::Component;
use wasmtime::{Engine, Module, Precompiled};

use super::cache::DiskCache;
use super::functions::{self, Functions};
use super::linking::Linkers;
use super::program::not_compiled;
use super::{CodeSlot, Program, engine, lanes};
use crate::{Error, ErrorKind, PluginKind, Result};

pub(super) struct Compiler {
    /// For each of the two engines, the usual one first.
    linkers: [Linkers; 2],
    pub(super) cache: Option<DiskCache>,
}

impl Compiler {
    pub(super) fn new(engines: [Engine; 2], cache: Option<DiskCache>) -> Self {
        Self { linkers: engines.map(Linkers::new), cache }
    }

    #[allow(unsafe_code, reason = "loading compiled code trusts its bytes")]
    pub(super) fn cached(&self, slot: &CodeSlot) -> Option<Result<Program>> {
        let (kind, parked) = (slot.kind, slot.parked.lock().take());
        let on_disk =
            |it: &Linkers| self.cache.as_ref()?.get(&cache_name(&it.engine, &slot.sha256));
        let code = parked.or_else(|| self.linkers.iter().find_map(on_disk))?;
        let form = Engine::detect_precompiled(&code)?;
        self.linkers.iter().find_map(|linkers| {
            // SAFETY: these are bytes that `Program::serialize` gave. Only this user can write to the cache,
            // its checksum rules out damage and a swapped name, and wasmtime refuses another engine's.
            unsafe {
                Some(match form {
                    Precompiled::Module => {
                        linkers.module(&Module::deserialize(&linkers.engine, &code).ok()?, kind)
                    }
                    Precompiled::Component => linkers
                        .component(&Component::deserialize(&linkers.engine, &code).ok()?, kind),
                })
            }
        })
    }

    pub(super) fn compile(&self, sha256: &str, kind: PluginKind, wasm: &[u8]) -> Result<Program> {
        let linkers = &self.linkers[usize::from(!engine::is_usual(wasm))];
        let engine = &linkers.engine;
        let compile = || match Parser::is_core_wasm(wasm) {
            true => linkers.module(&Module::from_binary(engine, wasm).map_err(not_compiled)?, kind),
            false => linkers
                .component(&Component::from_binary(engine, wasm).map_err(not_compiled)?, kind),
        };
        let shared = self.cache.as_ref().and_then(|cache| {
            let name = cache_name(engine, &functions::interpreter_of(wasm)?);
            Some((Functions::new(cache.get(&name)), cache, name))
        });
        let prepare = || shared.iter().for_each(|(functions, ..)| functions.use_on_this_thread());
        let program = lanes::on_own_threads(prepare, compile).map_err(|error| {
            Error::new(
                ErrorKind::Busy,
                format!("no thread can be started to compile on ({error}); try again"),
            )
        })??;
        if let Some(cache) = &self.cache
            && let Some(code) = program.serialize()
        {
            cache.put(&cache_name(engine, sha256), &code);
        }
        if let Some((functions, cache, name)) = shared {
            match functions.take_new() {
                Some(new) => cache.put(&name, &new),
                None if functions.were_useless() => cache.remove(&name),
                None => {}
            }
        }
        Ok(program)
    }

    pub(super) fn discard(&self, sha256: &str) {
        // Anything else could be a path.
        let is_checksum = sha256.bytes().all(|byte| byte.is_ascii_hexdigit());
        if let Some(cache) = self.cache.as_ref().filter(|_| is_checksum) {
            self.linkers.iter().for_each(|it| cache.remove(&cache_name(&it.engine, sha256)));
        }
    }

    /// What [`Self::cached`] needs to bring an unloaded program back, unless the disk cache has it.
    pub(super) fn bytes_to_park(&self, sha256: &str, program: &Program) -> Option<Vec<u8>> {
        let name = cache_name(program.engine(), sha256);
        let is_on_disk = self.cache.as_ref().is_some_and(|cache| cache.has(&name));
        if is_on_disk { None } else { program.serialize() }
    }
}

fn cache_name(engine: &Engine, sha256: &str) -> String {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    format!("{sha256}-{:016x}", settings.finish())
}
