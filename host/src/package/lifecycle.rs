//! When a plugin is told that it was installed or updated.

use chattree_wit::host::calls::Trigger;

use super::manifest::LifecycleEvent;
use super::{Manifest, PluginKind};

/// The call that must come before any other. `announced_version` is the last version that had its
/// call, or needed none.
pub(crate) fn pending_lifecycle_call(
    manifest: &Manifest,
    kind: PluginKind,
    announced_version: Option<String>,
) -> Option<Trigger> {
    let (event, trigger) = match announced_version {
        None => (LifecycleEvent::Installed, Trigger::Installed),
        Some(version) if version != manifest.version => {
            (LifecycleEvent::Updated, Trigger::Updated(version))
        }
        Some(_) => return None,
    };
    let takes_calls = matches!(kind, PluginKind::Component | PluginKind::Extension);
    (takes_calls && manifest.lifecycle.contains(&event)).then_some(trigger)
}
