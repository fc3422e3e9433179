//! Checks what a binary exports before it is compiled, so that the wrong file is refused at once.

use chattree_adapter::Outline;
use wasmparser::Parser;
use wasmparser::component_types::ComponentEntityType;
use wasmparser::types::Types;

use super::linking::{WRONG_WORLD, missing_imports};
use super::program::invalid;
use crate::base::text::quoted;
use crate::package::{exported_names, imported_names, tools};
use crate::{Package, PluginKind, Result};

/// The functions that a component must export, with how many parameters each has. A released interface
/// that plugins export never changes.
const HANDLER: &[(&str, usize)] = &[("invoke", 1)];
const CALLBACKS: &[(&str, usize)] = &[
    ("activate", 0),
    ("deactivate", 0),
    ("call-tool", 2),
    ("on-hook", 2),
    ("enrich", 1),
    ("on-event", 2),
    ("on-config-changed", 2),
    ("on-plugin-error", 2),
    ("render-widget", 2),
    ("on-web-action", 3),
    ("render-overlay", 3),
    ("handle-overlay-key", 2),
    ("channel-is-enabled", 2),
    ("channel-start", 2),
    ("channel-stop", 1),
    ("channel-send", 2),
];

/// The types of a component's parameters are left to wasmtime, which checks them after compiling.
pub(super) fn check(package: &Package, types: &Types) -> Result<()> {
    let mut problems = match package.kind {
        PluginKind::Legacy => legacy_problems(package, types),
        PluginKind::Component => {
            Vec::from_iter(interface_problem(package, types, "handler", HANDLER))
        }
        PluginKind::Extension => [("handler", HANDLER), ("callbacks", CALLBACKS)]
            .into_iter()
            .filter_map(|(name, functions)| interface_problem(package, types, name, functions))
            .collect(),
        PluginKind::Command if Parser::is_core_wasm(package.wasm()) => Outline::of_validated(types)
            .check_command()
            .err()
            .map(|it| it.problems)
            .unwrap_or_default(),
        // Their tools were made from their exports.
        PluginKind::Library | PluginKind::Command => Vec::new(),
    };
    problems.dedup();
    if problems.is_empty() {
        return Ok(());
    }
    // These are no reason by themselves, since wasmtime lets an import of nothing but types pass.
    problems.extend(missing_imports(imported_names(package.wasm())));
    Err(invalid(&problems))
}

fn legacy_problems(package: &Package, types: &Types) -> Vec<String> {
    let (outline, manifest) = (Outline::of_validated(types), package.manifest());
    if let Err(error) = outline.check() {
        return error.problems;
    }
    let entry = |tool: &tools::DeclaredTool| {
        let own = tool.declaration.entrypoint.as_deref();
        outline.entry(own, manifest.entrypoint.as_deref(), &tool.command).err()
    };
    tools::declared(manifest, package.kind)
        .iter()
        .filter_map(entry)
        .flat_map(|it| it.problems)
        .collect()
}

fn interface_problem(
    package: &Package,
    types: &Types,
    interface: &str,
    functions: &[(&str, usize)],
) -> Option<String> {
    let wanted = format!("chattree:plugin/{interface}@");
    let mut versions =
        exported_names(package.wasm()).filter(|name| name.starts_with(&wanted)).peekable();
    let Some(&first) = versions.peek() else {
        return Some(format!("it does not export `{wanted}1`; {WRONG_WORLD}"));
    };
    let Some(name) = versions.find(|name| name[wanted.len()..].starts_with("1.")) else {
        return Some(format!("it exports {}, which this host lacks; {WRONG_WORLD}", quoted(first)));
    };
    let parameters = |function: &str| {
        let ComponentEntityType::Instance(instance) = types.component_item_for_export(name)?.ty
        else {
            return None;
        };
        match types[instance].exports.get(function)?.ty {
            ComponentEntityType::Func(function) => Some(types[function].params.len()),
            _ => None,
        }
    };
    let (function, _) =
        functions.iter().find(|(function, count)| parameters(function) != Some(*count))?;
    Some(format!("its export {} lacks the contract's `{function}`; {WRONG_WORLD}", quoted(name)))
}
