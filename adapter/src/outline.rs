//! What a module may import and must export. It can be checked before the module is compiled.

use std::collections::HashMap;

use wasmparser::types::{EntityType, Types};
use wasmtime::{ExternType, Module};

use crate::exports::Abi;
use crate::fault::{LoadError, quoted};

pub(crate) const MEMORY: &str = "memory";
pub(crate) const ALLOCATE: &str = "chattree_allocate";
pub(crate) const RESUME: &str = "resume";
const DISPATCH: &str = "chattree_dispatch";
const INITIALIZE: &str = "_initialize";
const START: &str = "_start";
const WASI: &str = "wasi_snapshot_preview1";

/// A module can have any number of foreign imports, and nobody reads more than these.
const MAX_IMPORT_PROBLEMS: usize = 100;

/// The type of an import or an export, as far as the ABI cares.
#[derive(Clone, Copy, PartialEq)]
enum Item {
    /// A function with so many parameters, all `i32`, and no result or that of an ABI.
    Function(usize, Option<Abi>),
    /// An unshared 32-bit memory.
    Memory,
    Other,
}

impl Item {
    /// Each type is given as the ABI whose result it is, if any.
    fn function(
        params: impl ExactSizeIterator<Item = Option<Abi>>,
        results: impl Iterator<Item = Option<Abi>>,
    ) -> Self {
        let count = params.len();
        match (
            params.into_iter().all(|it| it == Some(Abi::V1)),
            &results.take(2).collect::<Vec<_>>()[..],
        ) {
            (true, []) => Self::Function(count, None),
            (true, [Some(abi)]) => Self::Function(count, Some(*abi)),
            _ => Self::Other,
        }
    }

    fn of_compiled(ty: &ExternType) -> Self {
        let abi = |ty: wasmtime::ValType| {
            ty.is_i32().then_some(Abi::V1).or(ty.is_i64().then_some(Abi::V2))
        };
        match ty {
            ExternType::Func(ty) => Self::function(ty.params().map(abi), ty.results().map(abi)),
            ExternType::Memory(ty) if !ty.is_64() && !ty.is_shared() => Self::Memory,
            _ => Self::Other,
        }
    }

    fn of_validated(ty: EntityType, types: &Types) -> Self {
        let abi = |ty: &wasmparser::ValType| match ty {
            wasmparser::ValType::I32 => Some(Abi::V1),
            wasmparser::ValType::I64 => Some(Abi::V2),
            _ => None,
        };
        match ty {
            EntityType::Func(id) => {
                let ty = types[id].unwrap_func();
                Self::function(ty.params().iter().map(abi), ty.results().iter().map(abi))
            }
            EntityType::Memory(ty) if !ty.memory64 && !ty.shared => Self::Memory,
            _ => Self::Other,
        }
    }
}

/// A core module's imports and exports.
pub struct Outline {
    import_problems: Vec<String>,
    imports_wasi: bool,
    exports: HashMap<String, Item>,
}

impl Outline {
    /// The outline of a module that wasmparser has validated.
    pub fn of_validated(types: &Types) -> Self {
        let (module, item) = (types.as_ref(), |ty| Item::of_validated(ty, types));
        Self::new(
            module
                .core_imports()
                .into_iter()
                .flatten()
                .map(|(from, name, ty)| (from, name, item(ty))),
            module.core_exports().into_iter().flatten().map(|(name, ty)| (name, item(ty))),
        )
    }

    pub(crate) fn of_compiled(module: &Module) -> Self {
        Self::new(
            module.imports().map(|it| (it.module(), it.name(), Item::of_compiled(&it.ty()))),
            module.exports().map(|it| (it.name(), Item::of_compiled(&it.ty()))),
        )
    }

    fn new<'a>(
        imports: impl Iterator<Item = (&'a str, &'a str, Item)>,
        exports: impl Iterator<Item = (&'a str, Item)>,
    ) -> Self {
        let mut imports_wasi = false;
        let mut problems =
            imports.inspect(|(from, ..)| imports_wasi |= *from == WASI).filter_map(import_problem);
        let mut import_problems: Vec<_> = problems.by_ref().take(MAX_IMPORT_PROBLEMS).collect();
        if let more @ 1.. = problems.count() {
            import_problems.push(format!("{more} more imports are not available"));
        }
        Self {
            import_problems,
            imports_wasi,
            exports: exports.map(|(name, item)| (name.to_owned(), item)).collect(),
        }
    }

    /// Checks all but the functions that run tools, and lists every problem.
    pub fn check(&self) -> Result<(), LoadError> {
        let mut problems = self.import_problems.clone();
        match self.exports.get(MEMORY) {
            Some(Item::Memory) => {}
            Some(_) => problems.push(
                "the export `memory` has the wrong type; make it an unshared 32-bit memory".into(),
            ),
            None => problems.push(
                "the module exports no `memory`; export its linear memory under that name".into(),
            ),
        }
        if self.exports.get(ALLOCATE).is_some_and(|it| *it != Item::Function(1, Some(Abi::V1))) {
            problems.push(format!(
                "the export `{ALLOCATE}` has the wrong type; declare it as (i32) -> i32"
            ));
        }
        problems.extend(self.abi_of(RESUME).err());
        if problems.is_empty() { Ok(()) } else { Err(LoadError { problems }) }
    }

    /// As [`Self::check`], for a WASI command.
    pub fn check_command(&self) -> Result<(), LoadError> {
        let mut problems = self.import_problems.clone();
        if !self.is_procedure(START) {
            problems
                .push(format!("the export `{START}` has the wrong type; declare it as () -> ()"));
        }
        if self.imports_wasi && self.exports.get(MEMORY) != Some(&Item::Memory) {
            problems.push("WASI needs an unshared 32-bit memory; export one as `memory`".into());
        }
        if problems.is_empty() { Ok(()) } else { Err(LoadError { problems }) }
    }

    /// The function that sets a new instance up. TinyGo does that in `_start`, unless it builds a library.
    pub(crate) fn initializer(&self) -> Option<&'static str> {
        let mut names = [INITIALIZE].into_iter().chain(self.imports_wasi.then_some(START));
        names.find(|name| self.is_procedure(name))
    }

    fn is_procedure(&self, name: &str) -> bool {
        self.exports.get(name) == Some(&Item::Function(0, None))
    }

    /// The name of the function that runs a tool: its own entrypoint if that differs from the plugin's,
    /// or else the first there is of `chattree_dispatch`, the plugin's entrypoint and the command's name.
    pub fn entry<'a>(
        &self,
        tool_entrypoint: Option<&'a str>,
        plugin_entrypoint: Option<&'a str>,
        command: &'a str,
    ) -> Result<&'a str, LoadError> {
        let can_allocate = self.exports.contains_key(ALLOCATE);
        let names: Vec<_> = match tool_entrypoint.filter(|own| Some(*own) != plugin_entrypoint) {
            Some(own) => vec![own],
            None => [can_allocate.then_some(DISPATCH), plugin_entrypoint, Some(command)]
                .into_iter()
                .flatten()
                .collect(),
        };
        for name in &names {
            match self.abi_of(name).map_err(LoadError::new)? {
                Some(Abi::V2) if !can_allocate => {
                    return Err(LoadError::new(format!(
                        "{} returns an i64, so it needs room for its input; export \
                         `{ALLOCATE}(size: i32) -> i32`",
                        quoted(name)
                    )));
                }
                Some(_) => return Ok(name),
                None => {}
            }
        }
        let names: Vec<_> = names.into_iter().map(quoted).collect();
        Err(LoadError::new(format!(
            "the module exports no function {} for the command {}; set `entrypoint` in the \
             manifest to a function that it exports",
            names.join(" or "),
            quoted(command)
        )))
    }

    /// The ABI of the function that is exported under `name`, if anything is.
    pub(crate) fn abi_of(&self, name: &str) -> Result<Option<Abi>, String> {
        match self.exports.get(name) {
            None => Ok(None),
            Some(Item::Function(2, Some(abi))) => Ok(Some(*abi)),
            Some(_) => Err(format!(
                "the export {} has the wrong type; declare it as (i32, i32) -> i32, or -> i64 for ABI v2",
                quoted(name)
            )),
        }
    }
}

fn import_problem((module, name, item): (&str, &str, Item)) -> Option<String> {
    let shown = quoted(&format!("{module}.{name}"));
    let (result, written) = match (module, name) {
        ("chattree" | "env", "host_call") => (Some(Abi::V1), "(i32, i32, i32, i32) -> i32"),
        ("env", "abort") => (None, "(i32, i32, i32, i32)"),
        // Linking checks the names and types of WASI's functions.
        (WASI, _) => return None,
        _ => {
            let remedy = match (module, name) {
                ("wasi_unstable", _) => "it is from WASI preview 0, so build for preview 1",
                ("wasi", "thread-spawn") => "build without threads",
                _ if module.starts_with("wasi") => {
                    "a module gets WASI preview 1 only, so build for that, or as a component"
                }
                ("go" | "gojs" | "wbg" | "__wbindgen_placeholder__", _) => {
                    "it needs JavaScript around it, so build for WASI (wasip1) instead"
                }
                _ => "remove it and call the host through `chattree.host_call` or WASI",
            };
            return Some(format!("the import {shown} is not available; {remedy}"));
        }
    };
    (item != Item::Function(4, result))
        .then(|| format!("the import {shown} has the wrong type; declare it as {written}"))
}
