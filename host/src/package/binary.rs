//! Tells the kinds of plugin apart without compiling them.

use wasmparser::{Chunk, KnownCustom, Parser, Payload};

use crate::{Error, ErrorKind, Result};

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
}

impl PluginKind {
    /// Its stable name: `legacy`, `component` or `extension`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Legacy => "legacy",
            Self::Component => "component",
            Self::Extension => "extension",
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        [Self::Legacy, Self::Component, Self::Extension]
            .into_iter()
            .find(|kind| kind.name() == name)
    }

    pub(super) fn of(wasm: &[u8]) -> Result<Self> {
        if !wasm.starts_with(b"\0asm") {
            let message = "the binary is not WebAssembly; point wasmPath at the compiled file, or run `chattree build`";
            return Err(Error::new(ErrorKind::InvalidModule, message));
        }
        Self::scan(wasm).map_err(|error| {
            Error::new(
                ErrorKind::InvalidModule,
                format!("the binary is malformed ({error}); build it again"),
            )
            .with_source(error)
        })
    }

    fn scan(wasm: &[u8]) -> wasmparser::Result<Self> {
        if Parser::is_core_wasm(wasm) {
            return Ok(Self::Legacy);
        }
        for payload in outer_sections(wasm) {
            let Payload::ComponentExportSection(exports) = payload? else { continue };
            for export in exports {
                if export?.name.name.starts_with("chattree:plugin/callbacks@") {
                    return Ok(Self::Extension);
                }
            }
        }
        Ok(Self::Component)
    }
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
fn outer_sections(wasm: &[u8]) -> impl Iterator<Item = wasmparser::Result<Payload<'_>>> {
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
