//! What a binary says about itself.

use std::collections::BTreeSet;

use wasmtime::component::types::ComponentItem;

use super::Runtime;
use crate::base::CapabilitySet;
use crate::package::embeds_interpreter;
use crate::{Capability, Limits, Manifest, Package, Result, services};

/// What [`Runtime::inspect`] found in a binary.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inspection {
    /// The pages of 64 KiB that its memory starts with.
    pub initial_memory_pages: u64,
    /// A component's imports from the contract, such as `storage.get`, and the WASI interfaces that
    /// it imports. Empty for a legacy module, which names its operations while it runs.
    pub imports: Vec<String>,
    /// The declared capabilities that a component has no way to use.
    pub unreachable: Vec<Capability>,
    /// The imports that the manifest does not declare enough for. Empty for Python and
    /// JavaScript, which import everything.
    pub undeclared: Vec<UndeclaredImport>,
}

/// An import that would be denied.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UndeclaredImport {
    /// Such as `storage.get`.
    pub name: String,
    /// The capabilities that it takes.
    pub needs: Vec<Capability>,
}

impl Inspection {
    /// Where the manifest's capabilities and the imports disagree, for the plugin's author.
    pub fn warnings(&self) -> Vec<String> {
        let undeclared = self.undeclared.iter().map(|UndeclaredImport { name, needs }| {
            let needs: Vec<_> = needs.iter().map(|capability| capability.name()).collect();
            let needs = needs.join(", ");
            format!(
                "capabilities: the plugin calls {name}, which is denied until you declare {needs}"
            )
        });
        let unreachable = self.unreachable.iter().map(|capability| {
            format!("capabilities: nothing in the plugin can use {capability}; remove it")
        });
        undeclared.chain(unreachable).collect()
    }
}

impl Runtime {
    /// Compiles a package and checks it against its manifest, as installing it would.
    pub async fn inspect(&self, package: &Package, limits: &Limits) -> Result<Inspection> {
        let program = self.check(package, limits, false).await?.program;
        let mut inspection = Inspection {
            initial_memory_pages: program.initial_pages,
            imports: Vec::new(),
            unreachable: Vec::new(),
            undeclared: Vec::new(),
        };
        let Some(component) = program.component() else { return Ok(inspection) };

        let engine = program.engine();
        let mut imports = BTreeSet::new();
        for (name, import) in component.component_type().imports(engine) {
            let name = name.split('@').next().unwrap_or(name);
            match (name.strip_prefix("chattree:plugin/"), import.ty) {
                (Some(interface), ComponentItem::ComponentInstance(instance)) => imports.extend(
                    (instance.exports(engine))
                        .filter(|(_, export)| matches!(export.ty, ComponentItem::ComponentFunc(_)))
                        .map(|(function, _)| format!("{interface}.{function}")),
                ),
                _ => imports.extend([name.to_owned()]),
            }
        }
        let reachable = reachable_without_imports(package.manifest()) | reachable_through(&imports);
        let declared = package.manifest().declared();
        let imports_show_use = !embeds_interpreter(package.wasm());
        for operation in
            services::operations().filter(|operation| imports.contains(&operation.wit_name()))
        {
            if imports_show_use && !operation.needs.is_met_by(declared) {
                inspection.undeclared.push(UndeclaredImport {
                    name: operation.wit_name(),
                    needs: operation.needs.capabilities().iter().collect(),
                });
            }
        }
        Ok(Inspection {
            imports: imports.into_iter().collect(),
            unreachable: (declared - reachable).iter().collect(),
            ..inspection
        })
    }
}

/// The capabilities behind imports, which are named as in [`Inspection::imports`].
pub(crate) fn reachable_through(imports: &BTreeSet<String>) -> CapabilitySet {
    let through_wasi = match imports.contains("wasi:http/outgoing-handler") {
        true => CapabilitySet::of(&[Capability::NetworkHttp, Capability::NetworkLocal]),
        false => CapabilitySet::EMPTY,
    };
    services::operations()
        .filter(|operation| imports.contains(&operation.wit_name()))
        .fold(through_wasi, |all, operation| {
            all | operation.needs.capabilities() | operation.may_use
        })
}

/// The capabilities that a component can use without importing anything: it can return a card as
/// its result, and it receives events as calls.
fn reachable_without_imports(manifest: &Manifest) -> CapabilitySet {
    use Capability::*;
    let mut reachable = vec![UiComponents];
    if !manifest.inbound_webhooks.is_empty() {
        reachable.push(NetworkWebhookInbound);
    }
    for consumer in &manifest.event_consumers {
        reachable.extend([NotificationsRead, BusPlugin, BusRead, HooksSubscribe]);
        let required = consumer.required_permissions.iter();
        reachable.extend(required.filter_map(|name| Capability::matching(name).ok()).flatten());
    }
    reachable.into_iter().collect()
}
