//! Compiles and links a plugin's binary, or loads it from the disk cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use chattree_adapter::LegacyModule;
use chattree_wit::host::{callbacks, handler};
use wasmtime::component::{Component, InstancePre};
use wasmtime::{Engine, Module, ResourcesRequired, Store};

use super::cache::DiskCache;
use super::engine::TABLES_PER_SLOT;
use super::{CodeSlot, Sandbox, lanes, wasi};
use crate::{Error, ErrorKind, PluginKind, Result, services};

pub(super) const WRONG_WORLD: &str =
    "build it for the `plugin` or `extension` world of chattree:plugin@1";

const WRONG_IMPORT: &str = "a plugin may import chattree:plugin@1 and WASI 0.2 only, so remove that import or upgrade the host";

pub(crate) struct Program {
    pub(crate) code: Code,
    /// The slots of the pool that an instance takes.
    pub(super) slots: u32,
    pub(super) initial_pages: u64,
    was_used: AtomicBool,
}

pub(crate) enum Code {
    Legacy(LegacyModule<Sandbox>),
    Component(Box<LinkedComponent>),
}

pub(crate) struct LinkedComponent {
    pub(crate) pre: InstancePre<Sandbox>,
    pub(crate) handler: handler::GuestIndices,
    pub(crate) callbacks: Option<callbacks::GuestIndices>,
}

pub(super) struct Compiler {
    pub(super) engine: Engine,
    cache: Option<DiskCache>,
    // Each linker is made at first need: a process that runs one legacy module has no use for WASI.
    legacy_linker: OnceLock<wasmtime::Linker<Sandbox>>,
    component_linker: OnceLock<wasmtime::component::Linker<Sandbox>>,
}

impl Compiler {
    pub(super) fn new(engine: Engine, cache: Option<DiskCache>) -> Self {
        Self { engine, cache, legacy_linker: OnceLock::new(), component_linker: OnceLock::new() }
    }

    fn cache_name(&self, sha256: &str) -> String {
        let mut settings = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut settings);
        format!("{sha256}-{:016x}", settings.finish())
    }

    #[allow(unsafe_code, reason = "loading compiled code trusts its bytes")]
    pub(super) fn cached(&self, slot: &CodeSlot) -> Option<Result<Program>> {
        let (kind, parked) = (slot.kind, slot.parked.lock().take());
        let code = parked.or_else(|| self.cache.as_ref()?.get(&self.cache_name(&slot.sha256)))?;
        // SAFETY: these are bytes that `Program::serialize` gave. Only this user can write to the cache,
        // its checksum rules out damage and a swapped name, and wasmtime refuses another engine's.
        unsafe {
            match kind {
                PluginKind::Legacy => Module::deserialize(&self.engine, code)
                    .ok()
                    .map(|module| self.link_module(&module)),
                _ => Component::deserialize(&self.engine, code)
                    .ok()
                    .map(|component| self.link_component(&component, kind)),
            }
        }
    }

    pub(super) fn compile(&self, sha256: &str, kind: PluginKind, wasm: &[u8]) -> Result<Program> {
        let compile = || match kind {
            PluginKind::Legacy => {
                self.link_module(&Module::from_binary(&self.engine, wasm).map_err(not_compiled)?)
            }
            _ => self.link_component(
                &Component::from_binary(&self.engine, wasm).map_err(not_compiled)?,
                kind,
            ),
        };
        let program = lanes::on_own_threads(compile).map_err(|error| {
            Error::new(
                ErrorKind::Busy,
                format!("no thread can be started to compile on ({error}); try again"),
            )
        })??;
        if let Some(cache) = &self.cache
            && let Some(code) = program.serialize()
        {
            cache.put(&self.cache_name(sha256), &code);
        }
        Ok(program)
    }

    /// What [`Self::cached`] needs to bring an unloaded program back, unless the disk cache has it.
    pub(super) fn bytes_to_park(&self, sha256: &str, program: &Program) -> Option<Vec<u8>> {
        let is_on_disk =
            self.cache.as_ref().is_some_and(|cache| cache.has(&self.cache_name(sha256)));
        if is_on_disk { None } else { program.serialize() }
    }

    fn link_module(&self, module: &Module) -> Result<Program> {
        let linker = self.legacy_linker.get_or_init(|| {
            let mut linker = wasmtime::Linker::new(&self.engine);
            chattree_adapter::add_to_linker(&mut linker).expect("each name is defined once");
            linker
        });
        let legacy = LegacyModule::new(linker, module).map_err(|error| invalid(&error.problems))?;
        Ok(Program::new(Code::Legacy(legacy), &module.resources_required()))
    }

    fn link_component(&self, component: &Component, kind: PluginKind) -> Result<Program> {
        let linker = self.component_linker.get_or_init(|| {
            let mut linker = wasmtime::component::Linker::new(&self.engine);
            services::add_to_linker(&mut linker, |sandbox: &mut Sandbox| &mut sandbox.imports)
                .and_then(|()| wasi::add_to_linker(&mut linker))
                .expect("each name is defined once");
            linker
        });
        let pre = linker
            .instantiate_pre(component)
            .map_err(|error| self.unlinkable(component, &error).with_source(error))?;
        let wrong_exports = |error: wasmtime::Error| {
            invalid(&[format!("{error:#}; {WRONG_WORLD}")]).with_source(error)
        };
        let handler = handler::GuestIndices::new(&pre).map_err(wrong_exports)?;
        let callbacks = (kind == PluginKind::Extension)
            .then(|| callbacks::GuestIndices::new(&pre))
            .transpose()
            .map_err(wrong_exports)?;
        let resources = component
            .resources_required()
            .ok_or_else(|| invalid(&["it imports a core module; link that in".into()]))?;
        Ok(Program::new(
            Code::Component(Box::new(LinkedComponent { pre, handler, callbacks })),
            &resources,
        ))
    }

    /// Builds an error that lists every missing import, since wasmtime reports only the first.
    fn unlinkable(&self, component: &Component, error: &wasmtime::Error) -> Error {
        let component_type = component.component_type();
        let mut problems =
            foreign_imports(component_type.imports(&self.engine).map(|(name, _)| name));
        if problems.is_empty() {
            problems.push(format!("{error:#}; {WRONG_IMPORT}"));
        }
        invalid(&problems)
    }
}

impl Program {
    fn new(code: Code, resources: &ResourcesRequired) -> Self {
        let slots =
            resources.num_memories.max(resources.num_tables.div_ceil(TABLES_PER_SLOT)).max(1);
        let initial_pages = resources.max_initial_memory_size.unwrap_or(0);
        Self { code, slots, initial_pages, was_used: AtomicBool::new(false) }
    }

    fn serialize(&self) -> Option<Vec<u8>> {
        match &self.code {
            Code::Legacy(legacy) => legacy.module().serialize().ok(),
            Code::Component(linked) => linked.pre.component().serialize().ok(),
        }
    }

    #[inline]
    pub(super) fn mark_used(&self) {
        // Writing only when it changes keeps threads from fighting over the cache line.
        if !self.was_used.load(Relaxed) {
            self.was_used.store(true, Relaxed);
        }
    }

    /// Whether it has been used since this was last asked.
    pub(super) fn take_used(&self) -> bool {
        self.was_used.swap(false, Relaxed)
    }

    pub(crate) async fn instantiate_extension(
        &self,
        store: &mut Store<Sandbox>,
    ) -> wasmtime::Result<(handler::Guest, callbacks::Guest)> {
        if let Code::Component(component) = &self.code
            && let LinkedComponent { pre, handler, callbacks: Some(callbacks) } = &**component
        {
            let instance = pre.instantiate_async(&mut *store).await?;
            return Ok((handler.load(&mut *store, &instance)?, callbacks.load(store, &instance)?));
        }
        wasmtime::bail!("it is no extension")
    }
}

/// A problem for each of a component's imports that is from a package that the host lacks.
pub(super) fn foreign_imports<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let is_ours = |name: &str| {
        name.starts_with("chattree:plugin/") && name.contains("@1.") || wasi::provides(name)
    };
    let foreign = names.filter(|name| !is_ours(name));
    foreign
        .map(|name| format!("it imports `{name}`, which this host lacks; {WRONG_IMPORT}"))
        .collect()
}

pub(super) fn invalid(problems: &[String]) -> Error {
    Error::listing(ErrorKind::InvalidModule, "the plugin's binary cannot be loaded", problems)
}

pub(super) fn not_compiled(error: impl Into<wasmtime::Error>) -> Error {
    let error = error.into();
    let remedy = "build it again as plain 32-bit WebAssembly within the host's limits";
    invalid(&[format!("{error:#}; {remedy}")]).with_source(error)
}
