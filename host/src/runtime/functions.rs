//! Reuses compiled functions between binaries that bring the same interpreter.
//!
//! Nearly all of a Python or JavaScript plugin's code is its interpreter. The first such binary leaves its
//! functions in the disk cache, and later ones compile only those that differ. Cranelift looks a function up
//! by the SHA-256 of its instructions and settings, so no binary can put its own code under another's key.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use wasmparser::{Parser, Payload};

/// Python has 6 MB of code in one module, and JavaScript 9 MB. Far less is a plugin's own, which no other shares.
const MIN_CODE_BYTES: usize = 4 << 20;
/// Functions beyond this are not kept. JavaScript's take 50 MB.
const MAX_BYTES: usize = 128 << 20;
const KEY_BYTES: usize = 32;

thread_local! {
    /// An engine has one store for all of its compilations, but each of those has its own threads.
    static OF_THIS_THREAD: OnceCell<Arc<Functions>> = const { OnceCell::new() };
}

/// One compilation's functions. As bytes, each is its key, its length and its code.
pub(super) enum Functions {
    Known {
        bytes: Vec<u8>,
        places: HashMap<[u8; KEY_BYTES], Range<usize>>,
        hits_over_misses: AtomicIsize,
    },
    New(Mutex<Vec<u8>>),
}

impl Functions {
    /// `cached` is what [`Self::take_new`] gave for an earlier binary.
    pub(super) fn new(cached: Option<Vec<u8>>) -> Arc<Self> {
        let known = cached.and_then(|bytes| {
            Some(Self::Known { places: places(&bytes)?, bytes, hits_over_misses: 0.into() })
        });
        Arc::new(known.unwrap_or_else(|| Self::New(Mutex::default())))
    }

    /// Makes them the ones that this thread compiles with, for as long as it lives.
    pub(super) fn use_on_this_thread(self: &Arc<Self>) {
        OF_THIS_THREAD.with(|cell| _ = cell.set(self.clone()));
    }

    /// Whether the cache's functions were mostly not this binary's, though its largest code was the same.
    pub(super) fn were_useless(&self) -> bool {
        matches!(self, Self::Known { hits_over_misses, .. } if hits_over_misses.load(Relaxed) <= 0)
    }

    /// None if the cache has functions for this interpreter already.
    pub(super) fn take_new(&self) -> Option<Vec<u8>> {
        let Self::New(bytes) = self else { return None };
        Some(std::mem::take(&mut bytes.lock()))
    }
}

fn places(bytes: &[u8]) -> Option<HashMap<[u8; KEY_BYTES], Range<usize>>> {
    let (mut places, mut rest) = (HashMap::new(), bytes);
    while let Some((key, after_key)) = rest.split_first_chunk() {
        let (length, code) = after_key.split_first_chunk()?;
        rest = code.get(u32::from_le_bytes(*length) as usize..)?;
        places.insert(*key, bytes.len() - code.len()..bytes.len() - rest.len());
    }
    Some(places)
}

/// Names a binary's interpreter by the hash of its largest module's code. None if it has too little code.
pub(super) fn interpreter_of(wasm: &[u8]) -> Option<String> {
    let payloads = Parser::new(0).parse_all(wasm).map_while(Result::ok);
    let sections = payloads.filter_map(|payload| match payload {
        Payload::CodeSectionStart { range, .. } => wasm.get(range),
        _ => None,
    });
    let code =
        sections.max_by_key(|code| code.len()).filter(|code| code.len() >= MIN_CODE_BYTES)?;
    Some(format!("functions-{}", hex::encode(Sha256::digest(code))))
}

/// What the engines are given.
#[derive(Debug)]
pub(super) struct FunctionStore;

impl wasmtime::CacheStore for FunctionStore {
    fn get(&self, key: &[u8]) -> Option<Cow<'_, [u8]>> {
        OF_THIS_THREAD.with(|cell| {
            let Functions::Known { bytes, places, hits_over_misses } = &**cell.get()? else {
                return None;
            };
            let place = places.get(key);
            hits_over_misses.fetch_add(if place.is_some() { 1 } else { -1 }, Relaxed);
            Some(bytes[place?.clone()].to_vec().into())
        })
    }

    fn insert(&self, key: &[u8], code: Vec<u8>) -> bool {
        OF_THIS_THREAD.with(|cell| {
            let Some(Functions::New(bytes)) = cell.get().map(Arc::as_ref) else { return false };
            let mut bytes = bytes.lock();
            let fits = key.len() == KEY_BYTES && bytes.len() + code.len() <= MAX_BYTES;
            if fits {
                for part in [key, &(code.len() as u32).to_le_bytes(), &code] {
                    bytes.extend_from_slice(part);
                }
            }
            fits
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use wasmtime::{CacheStore, Config, Engine};

    use super::*;
    use crate::runtime::lanes::on_own_threads;

    /// Cranelift offers a store each function that it has had to compile.
    #[derive(Debug, Default)]
    struct Counting(AtomicUsize);

    impl CacheStore for Counting {
        fn get(&self, key: &[u8]) -> Option<Cow<'_, [u8]>> {
            FunctionStore.get(key)
        }

        fn insert(&self, key: &[u8], code: Vec<u8>) -> bool {
            self.0.fetch_add(1, Relaxed);
            FunctionStore.insert(key, code)
        }
    }

    /// The code of a module whose functions give these numbers, and how many functions were compiled for it.
    fn compile(numbers: &[u32], functions: &Arc<Functions>) -> (Vec<u8>, usize) {
        let (store, mut config) = (Arc::<Counting>::default(), Config::new());
        let engine =
            Engine::new(config.enable_incremental_compilation(store.clone()).unwrap()).unwrap();
        let items = numbers.iter().map(|it| format!("(func (result i32) (i32.const {it}))"));
        let wasm = wat::parse_str(format!("(module {})", String::from_iter(items))).unwrap();
        let code =
            on_own_threads(|| functions.use_on_this_thread(), || engine.precompile_module(&wasm));
        (code.unwrap().unwrap(), store.0.load(Relaxed))
    }

    #[test]
    fn only_functions_that_differ_are_compiled_and_the_code_is_the_same() {
        let first = Functions::new(None);
        compile(&[1, 2, 3], &first);
        let known = Functions::new(first.take_new());
        let (code, compiled) = compile(&[3, 4, 1], &known);
        assert_eq!((compiled, known.take_new()), (1, None));
        assert!(!known.were_useless());
        compile(&[5, 6, 7], &known);
        assert!(known.were_useless());
        assert!(code == compile(&[3, 4, 1], &Functions::new(None)).0);
    }
}
