//! A manifest's tools with their defaults filled in, and their JSON Schemas.

use std::sync::OnceLock;

use serde_json::{Map, Value, json};

use super::manifest::{IntentContract, IntentField, ToolDeclaration};
use super::{Effects, Manifest, PluginKind, Schema};

/// The argument through which a model passes slash text.
const INPUT: &str = "input";

#[derive(Debug)]
pub(crate) struct DeclaredTool {
    pub(crate) id: String,
    /// In lower case.
    pub(crate) command: String,
    pub(crate) declaration: ToolDeclaration,
    /// `inputSchema` and `outputSchema`, which keep their compiled forms.
    schemas: OnceLock<[Option<Schema>; 2]>,
}

pub(super) fn id_of(manifest: &Manifest, tool: &ToolDeclaration) -> String {
    tool.id
        .clone()
        .unwrap_or_else(|| format!("{}.{}", manifest.id, tool.command.to_ascii_lowercase()))
}

/// The tools of a manifest, the main one first.
pub(crate) fn declared(manifest: &Manifest, kind: PluginKind) -> Vec<DeclaredTool> {
    let mut declarations = manifest.tools.clone();
    // An extension may register all of its tools while it runs.
    if declarations.is_empty()
        && (manifest.primary_command.is_some() || kind != PluginKind::Extension)
    {
        let from_id = || manifest.id.rsplit('.').next().unwrap_or_default().replace('_', "-");
        let command = manifest.primary_command.clone().unwrap_or_else(from_id);
        declarations.push(ToolDeclaration { command, ..ToolDeclaration::default() });
    }
    let is_primary = |tool: &ToolDeclaration| {
        manifest.primary_command.as_ref().is_some_and(|c| c.eq_ignore_ascii_case(&tool.command))
    };
    declarations.sort_by_key(|tool| (tool.hidden, !is_primary(tool)));
    let resolve = |declaration: ToolDeclaration| DeclaredTool {
        id: id_of(manifest, &declaration),
        command: declaration.command.to_ascii_lowercase(),
        declaration,
        schemas: OnceLock::new(),
    };
    declarations.into_iter().map(resolve).collect()
}

/// Every slash command of a plugin in lower case, sorted, with the index of its tool.
pub(crate) fn commands(
    manifest: &Manifest,
    tools: &[DeclaredTool],
) -> std::collections::BTreeMap<String, usize> {
    let mut commands = std::collections::BTreeMap::new();
    for (index, tool) in tools.iter().enumerate().filter(|(_, tool)| !tool.declaration.hidden) {
        commands.entry(tool.command.clone()).or_insert(index);
    }
    if !commands.is_empty() {
        for name in manifest.primary_command.iter().chain(&manifest.aliases) {
            commands.entry(name.to_ascii_lowercase()).or_insert(0);
        }
    }
    commands
}

/// What is wrong with the tools' schemas and annotations, for the plugin's author.
pub(crate) fn warnings(manifest: &Manifest, kind: PluginKind) -> Vec<String> {
    let mut warnings = Vec::new();
    for (index, tool) in manifest.tools.iter().enumerate() {
        let schemas = [("inputSchema", &tool.input_schema), ("outputSchema", &tool.output_schema)];
        for (key, schema) in schemas {
            let schema = schema.clone().map(Schema::new);
            warnings.extend(schema.as_ref().and_then(Schema::fault).map(|fault| {
                format!("tools[{index}].{key}: is no valid JSON Schema, so nothing is checked against it: {fault}")
            }));
        }
        let effects = Effects::of(manifest.declared_for(kind), tool.annotations);
        warnings.extend(effects.contradicted(tool.annotations).map(|key| {
            format!("tools[{index}].annotations.{key}: is ignored, since the plugin's capabilities allow more")
        }));
    }
    warnings
}

impl DeclaredTool {
    fn schemas(&self) -> &[Option<Schema>; 2] {
        let ToolDeclaration { input_schema, output_schema, .. } = &self.declaration;
        self.schemas
            .get_or_init(|| [input_schema, output_schema].map(|it| it.clone().map(Schema::new)))
    }

    /// The schema that arguments are checked against. An `intentContract` is only advice.
    pub(crate) fn enforced_schema(&self) -> Option<&Schema> {
        self.schemas()[0].as_ref()
    }

    pub(crate) fn output_schema(&self) -> Option<&Schema> {
        self.declaration.output_schema.as_ref().and_then(|_| self.schemas()[1].as_ref())
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.id == name || self.command.eq_ignore_ascii_case(name)
    }

    fn fields(&self) -> impl Iterator<Item = &IntentField> {
        self.declaration.intent_contract.iter().flat_map(|contract| &contract.fields)
    }

    /// Legacy plugins have no clock, and rely on the caller for this field.
    pub(crate) fn wants_todays_date(&self) -> bool {
        self.fields().any(|field| {
            let description = field.description.to_lowercase();
            key(field).eq_ignore_ascii_case("date")
                && ["today", "current", "hoy", "actual"]
                    .iter()
                    .any(|word| description.contains(word))
        })
    }

    /// The slash command's text, if `arguments` hold only that (as `input`).
    pub(crate) fn slash_text<'a>(&self, arguments: &'a Map<String, Value>) -> Option<&'a str> {
        if self.fields().any(|field| key(field) == INPUT) {
            return None;
        }
        if let Some(schema) = &self.declaration.input_schema {
            // A tool with its own schema takes no text from a model, but a button on its card sends
            // a slash command, which must still reach it.
            let has_input = schema.get("properties").is_some_and(|it| it.get(INPUT).is_some());
            return plain_input(arguments).filter(|text| !has_input && text.starts_with('/'));
        }
        plain_input(arguments)
            .filter(|_| !arguments.is_empty() || self.declaration.intent_contract.is_none())
    }

    pub(crate) fn description(&self, manifest: &Manifest) -> String {
        let own = self.declaration.description.as_ref().unwrap_or(&manifest.description);
        match self.declaration.intent_contract.as_ref().map(|contract| &contract.description) {
            Some(more) if !more.is_empty() && more != own => {
                format!("{own}\n\n{more}").trim_start().to_owned()
            }
            _ => own.clone(),
        }
    }

    pub(crate) fn input_schema(&self) -> Map<String, Value> {
        let mut schema = match (&self.declaration.input_schema, &self.declaration.intent_contract) {
            (Some(schema), _) => schema.clone(),
            (None, Some(contract)) => contract_schema(contract, &self.command),
            (None, None) => text_schema(&self.command),
        };
        schema.insert("type".into(), "object".into());
        schema
    }
}

/// The `input` argument, if it is the only one. No arguments at all count as empty text.
pub(crate) fn plain_input(arguments: &Map<String, Value>) -> Option<&str> {
    match arguments.len() {
        0 => Some(""),
        1 => arguments.get(INPUT)?.as_str(),
        _ => None,
    }
}

/// The schema of a tool that takes slash text only.
pub(crate) fn text_schema(command: &str) -> Map<String, Value> {
    let input =
        json!({"type": "string", "description": format!("The text that would follow /{command}.")});
    Map::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), json!({ INPUT: input })),
    ])
}

fn key(field: &IntentField) -> &str {
    field.key.as_deref().unwrap_or(&field.name)
}

/// Nothing is `required`, since `input` alone is a valid call and several model providers refuse a
/// schema that says so with `anyOf`. Descriptions carry it instead.
fn contract_schema(contract: &IntentContract, command: &str) -> Map<String, Value> {
    let mut properties = Map::new();
    for field in contract.fields.iter().filter(|field| !matches!(key(field), "" | "tool")) {
        let note = if field.required { " (required)" } else { "" };
        let mut property = match field.value_type.to_ascii_lowercase().as_str() {
            "integer" | "int" => json!({"type": "integer"}),
            "number" | "double" | "float" => json!({"type": "number"}),
            "boolean" | "bool" => json!({"type": "boolean"}),
            "array" | "list" => json!({"type": "array", "items": {}}),
            "object" | "map" => json!({"type": "object"}),
            _ => json!({"type": "string"}),
        };
        property["description"] = format!("{}{note}", field.description).trim_start().into();
        properties.insert(key(field).to_owned(), property);
    }
    if !contract.valid_intents.is_empty() {
        properties.entry("action").or_insert_with(|| json!({"type": "string"}))["enum"] =
            json!(contract.valid_intents);
    }
    let description = format!(
        "Instead of all other arguments: the text that would follow /{command}, such as a button's command."
    );
    properties
        .entry(INPUT)
        .or_insert_with(|| json!({"type": "string", "description": description}));
    Map::from_iter([
        ("properties".into(), properties.into()),
        ("additionalProperties".into(), true.into()),
    ])
}
