//! What to tell the user of a call that met a denial. Plugins often hide one, or blame something else.

use chattree_host::{Capability, PluginInfo};

pub(crate) fn names(denied: &[Capability]) -> Vec<&str> {
    denied.iter().map(|capability| capability.name()).collect()
}

/// What happened and what to do about it. None if nothing was denied.
pub(crate) fn notice(
    denied: &[Capability],
    remedy: impl FnOnce(&[&str]) -> String,
) -> Option<String> {
    let names = (!denied.is_empty()).then(|| names(denied))?;
    Some(format!(
        "the plugin was denied {}, so its answer may be wrong; {}",
        names.join(", "),
        remedy(&names)
    ))
}

/// `grant` words how to grant those that the plugin declares. The others cannot be granted.
pub(crate) fn remedy(
    missing: &[&str],
    plugin: &PluginInfo,
    grant: impl FnOnce(&[&str]) -> String,
) -> String {
    let is_declared = |name: &&str| {
        name.parse().is_ok_and(|it| plugin.capabilities().any(|(declared, _)| declared == it))
    };
    let (declared, undeclared): (Vec<_>, Vec<_>) = missing.iter().copied().partition(is_declared);
    // A command goes last, so that it can be copied.
    let parts = [
        (!undeclared.is_empty()).then(|| declaring(&undeclared)),
        (!declared.is_empty()).then(|| grant(&declared)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

pub(crate) fn declaring(names: &[&str]) -> String {
    format!("its author must add {} to \"capabilities\" in plugin.json", names.join(", "))
}
