//! The exports of a compiled module that the adapter calls, looked up once at load.

use wasmtime::{Module, ModuleExport};

use crate::fault::LoadError;
use crate::outline::{ALLOCATE, MEMORY, Outline, RESUME};

/// A function's ABI follows from its result type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Abi {
    /// Returns an `i32`: the length of the output at `outputOffset`.
    V1,
    /// Returns an `i64`: the output's address above its length.
    V2,
}

/// An exported function that takes bytes and returns output.
#[derive(Clone)]
pub struct Entry {
    pub(crate) export: ModuleExport,
    pub(crate) abi: Abi,
}

pub(crate) struct Exports {
    pub(crate) memory: ModuleExport,
    pub(crate) initialize: Option<ModuleExport>,
    pub(crate) allocate: Option<ModuleExport>,
    pub(crate) resume: Option<Entry>,
    outline: Outline,
}

impl Exports {
    pub(crate) fn resolve(module: &Module) -> Result<Self, LoadError> {
        let outline = Outline::of_compiled(module);
        outline.check()?;
        Ok(Self {
            memory: module.get_export_index(MEMORY).expect("the outline has it"),
            initialize: outline.initializer().and_then(|name| module.get_export_index(name)),
            allocate: module.get_export_index(ALLOCATE),
            resume: function(module, &outline, RESUME),
            outline,
        })
    }

    pub(crate) fn entry(
        &self,
        module: &Module,
        tool_entrypoint: Option<&str>,
        plugin_entrypoint: Option<&str>,
        command: &str,
    ) -> Result<Entry, LoadError> {
        let name = self.outline.entry(tool_entrypoint, plugin_entrypoint, command)?;
        Ok(function(module, &self.outline, name).expect("the outline has it"))
    }
}

fn function(module: &Module, outline: &Outline, name: &str) -> Option<Entry> {
    Some(Entry { export: module.get_export_index(name)?, abi: outline.abi_of(name).ok()?? })
}

#[cfg(test)]
mod tests {
    use super::*;

    const V1: &str = r#"(memory (export "memory") 1)
        (func (export "run") (export "own") (param i32 i32) (result i32) unreachable)"#;
    const V2: &str =
        r#"(func (export "chattree_dispatch") (param i32 i32) (result i64) unreachable)"#;
    const ALLOCATOR: &str =
        r#"(func (export "chattree_allocate") (param i32) (result i32) unreachable)"#;

    fn module(parts: &[&str]) -> Module {
        let wasm = wat::parse_str(format!("(module {})", parts.concat())).unwrap();
        Module::new(&wasmtime::Engine::default(), wasm).unwrap()
    }

    fn abi(
        module: &Module,
        tool: Option<&str>,
        plugin: &str,
        command: &str,
    ) -> Result<Abi, String> {
        let entry = Exports::resolve(module).unwrap().entry(module, tool, Some(plugin), command);
        entry.map(|entry| entry.abi).map_err(|error| error.to_string())
    }

    #[test]
    fn every_problem_is_listed_at_once() {
        let module = module(&[r#"
            (import "wasi_unstable" "fd_write" (func))
            (import "chattree" "host_call" (func (param i32)))
            (import "env" "host_call" (func (param i32 i32 i32 i32) (result i32)))
            (import "env" "abort" (func (param i32 i32 i32 i32)))
            (func (export "chattree_allocate") (export "resume"))"#]);
        let problems = Exports::resolve(&module).err().unwrap().problems;
        let names = ["fd_write", "chattree.host_call", "memory", ALLOCATE, "resume"];
        assert_eq!(problems.len(), names.len(), "{problems:?}");
        assert!(problems.iter().zip(names).all(|(text, name)| text.contains(name)), "{problems:?}");
    }

    #[test]
    fn dispatch_wins_unless_the_tool_has_its_own_entry() {
        let both = module(&[V1, V2, ALLOCATOR]);
        assert_eq!(abi(&both, None, "run", "demo"), Ok(Abi::V2));
        assert_eq!(abi(&both, Some("run"), "run", "demo"), Ok(Abi::V2));
        assert_eq!(abi(&both, Some("own"), "run", "demo"), Ok(Abi::V1));
        assert!(abi(&both, Some("typo"), "run", "demo").unwrap_err().contains("`typo`"));
    }

    #[test]
    fn without_an_allocator_only_v1_can_be_called() {
        let module = module(&[V1, V2]);
        assert_eq!(abi(&module, None, "run", "demo"), Ok(Abi::V1));
        assert_eq!(abi(&module, None, "absent", "own"), Ok(Abi::V1));
        assert!(abi(&module, None, "chattree_dispatch", "demo").unwrap_err().contains(ALLOCATE));
    }
}
