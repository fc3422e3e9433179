//! What to tell the user, or a model, about a call that was denied a capability. Plugins often hide
//! a denial, or blame something else.

use chattree_host::{Capability, Error, ErrorKind, PluginInfo};

/// How the user of one front end lets a call through: with a command, a request or a button.
pub trait Remedies: Send + Sync {
    /// How to grant capabilities that `plugin` declares, such as `to allow it, run: …`.
    fn grant(&self, plugin: &PluginInfo, capabilities: &[&str]) -> String;

    /// How to enable `plugin`. By default, nothing is added to the error.
    fn enable(&self, _plugin: &PluginInfo) -> Option<String> {
        None
    }
}

/// Names what the user must grant, and leaves the way to them.
#[derive(Clone, Copy, Debug, Default)]
pub struct AskTheUser;

impl Remedies for AskTheUser {
    fn grant(&self, plugin: &PluginInfo, capabilities: &[&str]) -> String {
        format!("to allow it, the user must grant {} to {}", capabilities.join(", "), plugin.id())
    }
}

/// Says what a call of `plugin` was denied and what to do about it. None if nothing was denied.
pub fn denial_notice(
    denied: &[Capability],
    plugin: &PluginInfo,
    remedies: &dyn Remedies,
) -> Option<String> {
    notice(denied, |missing| remedy(missing, plugin, remedies))
}

/// As [`denial_notice`], for a plugin that was granted all that it declares.
pub fn undeclared_notice(denied: &[Capability]) -> Option<String> {
    notice(denied, how_to_declare)
}

/// What would let a failed call of `plugin` through, if it was denied something or is disabled.
pub fn hint(error: &Error, plugin: &PluginInfo, remedies: &dyn Remedies) -> Option<String> {
    if error.kind() == ErrorKind::Disabled {
        return remedies.enable(plugin);
    }
    let Some(denial) = error.denial() else {
        return denial_notice(error.denied_capabilities(), plugin, remedies);
    };
    let mut missing = names(error.denied_capabilities());
    missing.extend(denial.missing_capabilities.iter().map(String::as_str));
    missing.sort_unstable();
    missing.dedup();
    (!missing.is_empty()).then(|| remedy(&missing, plugin, remedies))
}

fn names(denied: &[Capability]) -> Vec<&str> {
    denied.iter().map(|capability| capability.name()).collect()
}

fn notice(denied: &[Capability], remedy: impl FnOnce(&[&str]) -> String) -> Option<String> {
    let names = (!denied.is_empty()).then(|| names(denied))?;
    Some(format!(
        "the plugin was denied {}, so its answer may be wrong; {}",
        names.join(", "),
        remedy(&names)
    ))
}

/// Only what the plugin declares can be granted. The rest is up to its author.
fn remedy(missing: &[&str], plugin: &PluginInfo, remedies: &dyn Remedies) -> String {
    let is_declared = |name: &&str| {
        name.parse().is_ok_and(|it| plugin.capabilities().any(|(declared, _)| declared == it))
    };
    let (declared, undeclared): (Vec<_>, Vec<_>) = missing.iter().copied().partition(is_declared);
    // A command goes last, so that it can be copied.
    let parts = [
        (!undeclared.is_empty()).then(|| how_to_declare(&undeclared)),
        (!declared.is_empty()).then(|| remedies.grant(plugin, &declared)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn how_to_declare(names: &[&str]) -> String {
    format!("its author must add {} to \"capabilities\" in plugin.json", names.join(", "))
}
