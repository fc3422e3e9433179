//! Completes a manifest with what follows from its binary. What the author wrote stays.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::functions::{Function, Surface};
use crate::base::CapabilitySet;
use crate::base::text::{prefix, quoted};
use crate::manifest::{ToolDeclaration, UncheckedManifest};
use crate::permissions::SCOPED_BY_DOMAINS;
use crate::runtime::{WRONG_WORLD, invalid};
use crate::{Error, ErrorKind, Manifest, Result};

const MAX_COMMAND_BYTES: usize = 128;

/// Gives the manifest a tool for each function, and returns warnings of those that are left out.
pub(super) fn add_tools(
    draft: &mut UncheckedManifest,
    mut surface: Surface,
) -> Result<Vec<String>> {
    let manifest = &draft.manifest;
    let stem = stem(manifest);
    let functions = with_names(&mut surface, &stem);
    let mut warnings = surface.warnings();
    if functions.is_empty() {
        warnings.push(format!("it exports no function that can be a tool; export one that takes and returns plain values, or {WRONG_WORLD}"));
        return Err(invalid(&warnings));
    }
    let mut tools = Vec::new();
    let mut described = HashSet::new();
    for (index, declaration) in manifest.tools.iter().enumerate() {
        let (name, function) = meant_by(declaration, &functions, &stem)
            .ok_or_else(|| unmatched(index, declaration, &functions))?;
        let mut tool = tool(manifest, &stem, name, function);
        // Several tools may call one function, and then need ids of their own.
        if !described.insert(name) {
            tool["id"] = Value::Null;
        }
        for (key, value) in draft.json["tools"][index].as_object().into_iter().flatten() {
            if key != "entrypoint" && !value.is_null() {
                tool[key] = value.clone();
            }
        }
        tools.push(tool);
    }
    let others = functions.iter().filter(|(name, _)| !described.contains(name));
    tools.extend(others.map(|(name, function)| tool(manifest, &stem, name, function)));
    let (_, first) = &functions[0];
    let main = tools.iter().find(|tool| tool["entrypoint"] == first.entrypoint);
    let main = main
        .filter(|_| first.is_command || functions.len() == 1)
        .map(|tool| tool["command"].clone());
    let main = manifest.primary_command.clone().map(Value::from).or(main);
    draft.amend(|json| {
        json["tools"] = tools.into();
        json["primaryCommand"] = main.unwrap_or_default();
    })?;
    Ok(warnings)
}

/// Declares what its imports can use. Unless its author asked for the network, it starts with no hosts.
pub(super) fn add_capabilities(
    draft: &mut UncheckedManifest,
    capabilities: CapabilitySet,
) -> Result<()> {
    let manifest = &draft.manifest;
    let added = (capabilities - manifest.declared()).names();
    let names: Vec<_> = manifest
        .capabilities
        .iter()
        .cloned()
        .chain(added.iter().map(|it| it.to_string()))
        .collect();
    let is_closed =
        manifest.allowed_domains.is_none() && (manifest.declared() & SCOPED_BY_DOMAINS).is_empty();
    draft.amend(|json| {
        json["capabilities"] = names.into();
        if is_closed {
            json["allowedDomains"] = json!([]);
        }
    })
}

/// What the commands begin with: `primaryCommand` unless that is a tool's own, or else the end of the id.
fn stem(manifest: &Manifest) -> String {
    let is_free =
        |name: &&String| !manifest.tools.iter().any(|it| it.command.eq_ignore_ascii_case(name));
    let from_id = || manifest.id.rsplit('.').next().unwrap_or_default().replace('_', "-");
    manifest
        .primary_command
        .as_ref()
        .filter(is_free)
        .cloned()
        .unwrap_or_else(from_id)
        .to_ascii_lowercase()
}

/// A function goes by its own name, after that of its interface if another has the same.
fn with_names(surface: &mut Surface, stem: &str) -> Vec<(String, Function)> {
    let mut uses = HashMap::<_, usize>::new();
    for function in &surface.functions {
        *uses.entry(function.name.clone()).or_default() += 1;
    }
    let (mut named, mut taken) = (Vec::new(), HashSet::new());
    for function in std::mem::take(&mut surface.functions) {
        let name = match &function.interface {
            Some(interface) if uses[&function.name] > 1 => format!("{interface}-{}", function.name),
            _ => function.name.clone(),
        };
        if command(stem, &name, &function).len() > MAX_COMMAND_BYTES {
            surface.left_out.push((function.entrypoint, "its name is too long for a command"));
        } else if !taken.insert(name.clone()) {
            surface.left_out.push((function.entrypoint, "an earlier one has the same name"));
        } else {
            named.push((name, function));
        }
    }
    named
}

fn command(stem: &str, name: &str, function: &Function) -> String {
    if function.is_command { stem.to_owned() } else { format!("{stem}-{name}") }
}

fn tool(manifest: &Manifest, stem: &str, name: &str, function: &Function) -> Value {
    let plugin = prefix(&manifest.name, 400);
    let (title, description) = match function.is_command {
        true if manifest.description.is_empty() => {
            (None, Some(format!("Runs the command {stem}, and returns what it prints.")))
        }
        true => (None, None),
        false => (
            Some(format!("{plugin}: {name}")),
            Some(format!("Calls the function {name} of {plugin}.")),
        ),
    };
    json!({
        "id": format!("{}.{name}", prefix(&manifest.id, 400)),
        "command": command(stem, name, function),
        "displayName": title,
        "description": function.description.clone().or(description),
        "entrypoint": function.entrypoint,
        "inputSchema": function.input_schema,
        "outputSchema": function.output_schema,
    })
}

/// The function that an author's entry in `tools` is about.
fn meant_by<'a>(
    declaration: &ToolDeclaration,
    functions: &'a [(String, Function)],
    stem: &str,
) -> Option<&'a (String, Function)> {
    let wanted = declaration.entrypoint.as_ref().unwrap_or(&declaration.command);
    let is_meant = |(name, function): &&(String, Function)| {
        [&function.entrypoint, name, &command(stem, name, function)]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(wanted))
    };
    let only =
        functions.first().filter(|_| functions.len() == 1 && declaration.entrypoint.is_none());
    functions.iter().find(is_meant).or(only)
}

fn unmatched(
    index: usize,
    declaration: &ToolDeclaration,
    functions: &[(String, Function)],
) -> Error {
    let names = functions.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    let message = format!(
        "plugin.json is invalid: tools[{index}]: no function that can be a tool is called {}; set \"entrypoint\" to one of {}",
        quoted(declaration.entrypoint.as_ref().unwrap_or(&declaration.command)),
        prefix(&names, 1000)
    );
    Error::new(ErrorKind::InvalidManifest, message)
}
