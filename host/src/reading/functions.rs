//! What a binary offers and needs, as its exports and imports show.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};
use wasmparser::component_types::{
    ComponentAnyTypeId, ComponentDefinedType, ComponentDefinedTypeId,
    ComponentEntityType as Entity, ComponentFuncType, ComponentValType,
};
use wasmparser::types::Types;
use wasmparser::{Parser, PrimitiveValType};

use super::doc_comments::{Docs, TypeDocs};
use super::type_schema::SchemaWriter;
use crate::base::CapabilitySet;
use crate::base::text::{prefix, quoted};
use crate::package::{MODULE_START, exported_names, imported_names, is_run};
use crate::runtime::{ENTRY_SEPARATOR, component_types, reachable_through};
use crate::{PluginKind, Result};

/// As many as a manifest may list.
const MAX_FUNCTIONS: usize = 1000;
const INPUT_BYTES: usize = 64 << 10;
/// A result's schema is made at any rate, to see that JSON can hold it, but only a small one is shown.
const OUTPUT_BYTES: usize = 256 << 10;
const SHOWN_OUTPUT_BYTES: usize = 8 << 10;
const ALL_SCHEMAS_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Surface {
    pub(super) functions: Vec<Function>,
    /// The entrypoints of the functions that are no tools, each with the reason.
    pub(super) left_out: Vec<(String, &'static str)>,
    pub(super) capabilities: CapabilitySet,
}

pub(super) struct Function {
    pub(super) entrypoint: String,
    /// Without its package and version.
    pub(super) interface: Option<String>,
    pub(super) name: String,
    pub(super) is_command: bool,
    pub(super) description: Option<String>,
    pub(super) input_schema: Value,
    pub(super) output_schema: Option<Value>,
}

impl Function {
    fn command(entrypoint: String) -> Self {
        let input_schema = json!({
            "type": "object",
            "properties": {
                "args": {
                    "type": "array",
                    "items": {"type": "string"},
                    "description": "Its arguments, without its own name. No shell reads them. Most commands explain theirs for --help.",
                },
                "stdin": {"type": "string", "description": "The text for its standard input."},
            },
            "additionalProperties": false,
        });
        let name = "run".into();
        Self {
            entrypoint,
            interface: None,
            name,
            is_command: true,
            description: None,
            input_schema,
            output_schema: None,
        }
    }
}

impl Surface {
    pub(super) fn of(wasm: &[u8], kind: PluginKind) -> Result<Self> {
        let mut surface = Self::default();
        if Parser::is_core_wasm(wasm) {
            surface.functions.push(Function::command(MODULE_START.into()));
            return Ok(surface);
        }
        let types = component_types(wasm)?;
        let imports = imported_names(wasm)
            .filter_map(|it| Some((it, types.component_item_for_import(it)?.ty)));
        let exports = exported_names(wasm)
            .filter_map(|it| Some((it, types.component_item_for_export(it)?.ty)));
        let (imports, exports): (Vec<_>, Vec<_>) = (imports.collect(), exports.collect());
        surface.capabilities = capabilities(&types, &imports);
        if kind.is_foreign() {
            let docs = Docs::of(wasm);
            let type_docs = type_docs(&types, imports.iter().chain(&exports), &docs);
            surface.add_functions(&types, &exports, &docs, &type_docs);
        }
        Ok(surface)
    }

    fn add_functions(
        &mut self,
        types: &Types,
        exports: &[(&str, Entity)],
        docs: &Docs,
        type_docs: &HashMap<ComponentDefinedTypeId, &TypeDocs>,
    ) {
        let mut bytes_left = ALL_SCHEMAS_BYTES;
        for (interface, name, entity) in exports.iter().flat_map(|export| members(types, export)) {
            let Entity::Func(signature) = entity else { continue };
            if is_toolchains_own(interface, name) {
                continue;
            }
            let entrypoint =
                interface.map_or(name.to_owned(), |it| format!("{it}{ENTRY_SEPARATOR}{name}"));
            if self.functions.len().max(self.left_out.len()) >= MAX_FUNCTIONS || bytes_left == 0 {
                return self
                    .left_out
                    .push((entrypoint, "there are too many before it, so all after it are too"));
            }
            bytes_left = bytes_left.saturating_sub(entrypoint.len());
            if is_run(&entrypoint) && name == "run" {
                self.functions.insert(0, Function::command(entrypoint));
                continue;
            }
            let writer = |is_output, bytes_left| SchemaWriter {
                types,
                docs: type_docs,
                is_output,
                bytes_left,
            };
            let (mut input, mut output) = (writer(false, INPUT_BYTES), writer(true, OUTPUT_BYTES));
            let schemas = match name.starts_with('[') {
                true => Err("it belongs to a resource"),
                false => schemas(&types[signature], &mut input, &mut output),
            };
            let spent = INPUT_BYTES + OUTPUT_BYTES - input.bytes_left - output.bytes_left;
            bytes_left = bytes_left.saturating_sub(spent);
            let interface = interface.map(short_name);
            match schemas {
                Ok((input_schema, output_schema)) => self.functions.push(Function {
                    description: docs.scope(interface).and_then(|scope| scope.function(name)),
                    interface: interface.map(str::to_ascii_lowercase),
                    name: name.to_ascii_lowercase(),
                    is_command: false,
                    entrypoint,
                    input_schema,
                    output_schema,
                }),
                Err(why) => self.left_out.push((entrypoint, why)),
            }
        }
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let warning =
            |(name, why): &(String, _)| format!("the function {} is left out: {why}", quoted(name));
        self.left_out.iter().map(warning).collect()
    }
}

/// The schema of the arguments, and that of the result if it is data.
fn schemas(
    signature: &ComponentFuncType,
    input: &mut SchemaWriter<'_>,
    output: &mut SchemaWriter<'_>,
) -> Result<(Value, Option<Value>), &'static str> {
    let arguments =
        input.object(signature.params.iter().map(|(name, ty)| (name.as_str(), ty)), None, 0)?;
    let (mut ok, mut err) = (signature.result, None);
    if let Some(ComponentValType::Type(id)) = ok
        && let ComponentDefinedType::Result { ok: its_ok, err: its_err, .. } = output.types[id]
    {
        (ok, err) = (its_ok, its_err);
    }
    let result = ok.map(|ty| output.schema(&ty, 0)).transpose()?;
    let is_small = OUTPUT_BYTES - output.bytes_left <= SHOWN_OUTPUT_BYTES;
    err.map(|ty| output.schema(&ty, 0)).transpose()?;
    let is_text = match ok {
        Some(ComponentValType::Type(id)) => {
            matches!(output.types[id], ComponentDefinedType::Primitive(PrimitiveValType::String))
        }
        ok => matches!(ok, Some(ComponentValType::Primitive(PrimitiveValType::String))),
    };
    Ok((arguments, result.filter(|_| is_small && !is_text)))
}

/// What an import or an export holds, each with its interface, if any, and its name.
fn members<'a>(
    types: &'a Types,
    &(name, entity): &(&'a str, Entity),
) -> Vec<(Option<&'a str>, &'a str, Entity)> {
    match entity {
        Entity::Instance(id) => types[id]
            .exports
            .iter()
            .map(|(member, item)| (Some(name), member.as_str(), item.ty))
            .collect(),
        _ => vec![(None, name, entity)],
    }
}

/// `library`, of `example:papers/library@1.0.0`.
fn short_name(interface: &str) -> &str {
    let unversioned = interface.split('@').next().unwrap_or_default();
    unversioned.rsplit(['/', ':']).next().unwrap_or_default()
}

/// componentize-py and Wizer leave the function that set the binary up while it was built.
fn is_toolchains_own(interface: Option<&str>, name: &str) -> bool {
    matches!((interface, name), (Some("exports"), "init") | (None, "wizer-initialize"))
}

fn capabilities(types: &Types, imports: &[(&str, Entity)]) -> CapabilitySet {
    let mut names = BTreeSet::new();
    for import in imports {
        // It is copied for each function, and no name of the contract comes near this length.
        let name = prefix(import.0.split('@').next().unwrap_or_default(), 64);
        match name.strip_prefix("chattree:plugin/") {
            Some(interface) => {
                names.extend(
                    members(types, import)
                        .iter()
                        .map(|(_, function, _)| format!("{interface}.{function}")),
                );
            }
            None => names.extend([name.to_owned()]),
        }
    }
    reachable_through(&names)
}

fn type_docs<'a, 'd>(
    types: &'a Types,
    items: impl Iterator<Item = &'a (&'a str, Entity)>,
    docs: &'d Docs,
) -> HashMap<ComponentDefinedTypeId, &'d TypeDocs> {
    let mut by_type = HashMap::new();
    for (interface, name, entity) in items.flat_map(|item| members(types, item)) {
        if let Entity::Type { referenced, created } = entity
            && let Some(docs) =
                docs.scope(interface.map(short_name)).and_then(|scope| scope.of_type(name))
        {
            for id in [referenced, created] {
                if let ComponentAnyTypeId::Defined(id) = id {
                    by_type.insert(id, docs);
                }
            }
        }
    }
    by_type
}
