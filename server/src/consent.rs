//! What to ask the user before an install, which is the same in a terminal and in a browser.

use chattree_host::{Capability, GrantState, InstallReview, Level, Manifest, Package, PluginInfo};

use crate::wording;

/// What needs consent and has no answer yet. A grant answers only for the scope that it was given in.
pub fn to_decide(package: &Package, review: &InstallReview) -> Vec<Capability> {
    let previous = review.previous.as_ref().filter(|_| !review.drops_grants);
    let is_decided = |capability: Capability| {
        let scope = |manifest: &Manifest| {
            let domains = manifest.allowed_domains.clone();
            let local = domains.filter(|_| capability == Capability::NetworkLocal);
            (wording::describe_capability(capability, Some(manifest)), local)
        };
        previous.is_some_and(|old| {
            in_state(old, GrantState::Revoked).contains(&capability)
                || in_state(old, GrantState::Granted).contains(&capability)
                    && scope(old.manifest()) == scope(package.manifest())
        })
    };
    let mut open = package.capabilities();
    open.retain(|capability| capability.level() != Level::Normal && !is_decided(*capability));
    open.retain(|capability| !comes_with_host(*capability, package.manifest()));
    open
}

/// Whether `capability` is of no use until the user names a host, and so is not asked about before.
pub fn comes_with_host(capability: Capability, manifest: &Manifest) -> bool {
    use Capability::*;
    matches!(capability, NetworkHttp | NetworkWebsocket | NetworkLocal)
        && manifest.allowed_domains.as_ref().is_some_and(Vec::is_empty)
}

/// The plugin's declared capabilities that are in that state.
pub fn in_state(plugin: &PluginInfo, wanted: GrantState) -> Vec<Capability> {
    plugin.capabilities().filter(|(_, state)| *state == wanted).map(|(it, _)| it).collect()
}
