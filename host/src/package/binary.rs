//! Tells the kinds of plugin apart without compiling them.

use std::collections::HashSet;

use wasmparser::ExternalKind::Func;
use wasmparser::{
    Chunk, CompositeInnerType, KnownCustom, Parser, Payload, RecGroup, SubType, TypeRef,
};

use super::Manifest;
use crate::{Error, ErrorKind, Result};

/// The function that runs a command which is a core module.
pub(crate) const MODULE_START: &str = "_start";

/// What jco and componentize-py leave in the `producers` section.
const INTERPRETER_PRODUCERS: [&str; 3] =
    ["ComponentizeJS", "JavaScript", "component-init-transform"];

/// Which ABI a plugin's binary uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PluginKind {
    /// A core module on Chattree's JSON ABI, v1 or v2.
    Legacy,
    /// A component of the `plugin` world.
    Component,
    /// A component of the `extension` world.
    Extension,
    /// A component with a WIT of its own. Each function that it exports is a tool.
    Library,
    /// A WASI command: a component that exports `wasi:cli/run`, or a module with `_start`.
    Command,
}

impl PluginKind {
    /// Its stable name: `legacy`, `component`, `extension`, `library` or `command`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Legacy => "legacy",
            Self::Component => "component",
            Self::Extension => "extension",
            Self::Library => "library",
            Self::Command => "command",
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        [Self::Legacy, Self::Component, Self::Extension, Self::Library, Self::Command]
            .into_iter()
            .find(|kind| kind.name() == name)
    }

    /// Whether its tools follow from its exports, since it was not written for this host.
    pub(crate) fn is_foreign(self) -> bool {
        matches!(self, Self::Library | Self::Command)
    }

    pub(crate) fn of(wasm: &[u8], manifest: &Manifest) -> Result<Self> {
        if !wasm.starts_with(b"\0asm") {
            let message = "the binary is not WebAssembly; point wasmPath at the compiled file, or run `chattree build`";
            return Err(Error::new(ErrorKind::InvalidModule, message));
        }
        Self::scan(wasm, manifest).map_err(|error| {
            Error::new(
                ErrorKind::InvalidModule,
                format!("the binary is malformed ({error}); build it again"),
            )
            .with_source(error)
        })
    }

    fn scan(wasm: &[u8], manifest: &Manifest) -> wasmparser::Result<Self> {
        if Parser::is_core_wasm(wasm) {
            return Ok(if is_command_module(wasm, manifest) {
                Self::Command
            } else {
                Self::Legacy
            });
        }
        outer_sections(wasm).try_for_each(|payload| payload.map(drop))?;
        let exports = |start: &str| exported_names(wasm).any(|name| name.starts_with(start));
        Ok(match () {
            () if exports("chattree:plugin/callbacks@") => Self::Extension,
            () if exports("chattree:plugin/") => Self::Component,
            () if exported_names(wasm).any(is_run) => Self::Command,
            () => Self::Library,
        })
    }
}

/// Whether an export, or a function in one, is WASI's interface for running a command.
pub(crate) fn is_run(export: &str) -> bool {
    export.starts_with("wasi:cli/run@")
}

/// Some toolchains give a legacy module a `_start` too, so any sign of the legacy ABI wins.
fn is_command_module(wasm: &[u8], manifest: &Manifest) -> bool {
    let of_tools = manifest.tools.iter().flat_map(|it| [it.entrypoint.as_ref(), Some(&it.command)]);
    let entries: HashSet<_> = (of_tools.flatten().chain(&manifest.entrypoint))
        .chain(&manifest.primary_command)
        .map(|name| name.to_ascii_lowercase())
        .chain(["chattree_dispatch".into()])
        .collect();
    let (mut has_start, mut is_legacy) = (false, false);
    // Whether each type has parameters, and each function's type.
    let (mut takes_input, mut functions) = (Vec::new(), Vec::new());
    for payload in outer_sections(wasm).flatten() {
        match payload {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports().flatten() {
                    is_legacy |= import.name == "host_call";
                    if let TypeRef::Func(ty) = import.ty {
                        functions.push(ty);
                    }
                }
            }
            Payload::TypeSection(groups) => {
                let types = groups.into_iter().flatten().flat_map(RecGroup::into_types);
                takes_input.extend(types.map(has_parameters));
            }
            Payload::FunctionSection(types) => functions.extend(types.into_iter().flatten()),
            Payload::ExportSection(exports) => {
                for export in exports.into_iter().flatten().filter(|it| it.kind == Func) {
                    let ty = functions.get(export.index as usize);
                    let could_be_entry =
                        ty.and_then(|ty| takes_input.get(*ty as usize)) == Some(&true);
                    has_start |= export.name == MODULE_START;
                    is_legacy |=
                        could_be_entry && entries.contains(&export.name.to_ascii_lowercase());
                }
            }
            _ => {}
        }
    }
    has_start && !is_legacy
}

fn has_parameters(ty: SubType) -> bool {
    matches!(ty.composite_type.inner, CompositeInnerType::Func(it) if !it.params().is_empty())
}

/// The names under which a component exports something.
pub(crate) fn exported_names(wasm: &[u8]) -> impl Iterator<Item = &str> {
    let sections = outer_sections(wasm).flatten().filter_map(|payload| match payload {
        Payload::ComponentExportSection(exports) => Some(exports),
        _ => None,
    });
    sections.flatten().flatten().map(|export| export.name.name)
}

/// The names under which a component imports something.
pub(crate) fn imported_names(wasm: &[u8]) -> impl Iterator<Item = &str> {
    let sections = outer_sections(wasm).flatten().filter_map(|payload| match payload {
        Payload::ComponentImportSection(imports) => Some(imports),
        _ => None,
    });
    sections.flatten().flatten().map(|import| import.name.name)
}

/// Whether a component carries an interpreter, which imports its whole world whatever the script uses.
pub(crate) fn embeds_interpreter(wasm: &[u8]) -> bool {
    let producers = outer_sections(wasm).flatten().filter_map(|payload| match payload {
        Payload::CustomSection(section) => match section.as_known() {
            KnownCustom::Producers(fields) => Some(fields),
            _ => None,
        },
        _ => None,
    });
    (producers.flatten().flatten())
        .flat_map(|field| field.values.into_iter().flatten())
        .any(|producer| INTERPRETER_PRODUCERS.contains(&producer.name))
}

/// A binary's own sections, without those of the modules and components inside it.
pub(crate) fn outer_sections(wasm: &[u8]) -> impl Iterator<Item = wasmparser::Result<Payload<'_>>> {
    let (mut parser, mut unread) = (Parser::new(0), Some(wasm));
    std::iter::from_fn(move || {
        let rest = unread.take()?;
        let (consumed, payload) = match parser.parse(rest, true) {
            Ok(Chunk::Parsed { consumed, payload }) => (consumed, payload),
            Ok(Chunk::NeedMoreData(_)) => return None,
            Err(error) => return Some(Err(error)),
        };
        let nested = match &payload {
            Payload::End(_) => return None,
            Payload::ModuleSection { unchecked_range, .. }
            | Payload::ComponentSection { unchecked_range, .. } => unchecked_range.len(),
            _ => 0,
        };
        unread = Some(rest.get(consumed + nested..).unwrap_or_default());
        Some(Ok(payload))
    })
}
