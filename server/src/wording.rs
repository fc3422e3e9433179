//! The words for the host's values, which are the same in JSON and on a screen.

use chattree_host::manifest::SettingType;
use chattree_host::{Access, Capability, GrantState, Level, Manifest, PluginInfo, Severity};

/// `normal`, `sensitive` or `critical`.
pub fn level(level: Level) -> &'static str {
    match level {
        Level::Normal => "normal",
        Level::Sensitive => "sensitive",
        _ => "critical",
    }
}

/// `granted`, `revoked` or `undecided`.
pub fn grant_state(state: GrantState) -> &'static str {
    match state {
        GrantState::Granted => "granted",
        GrantState::Revoked => "revoked",
        _ => "undecided",
    }
}

/// `string`, `boolean`, `number` or `select`.
pub fn setting_type(value_type: SettingType) -> &'static str {
    match value_type {
        SettingType::Boolean => "boolean",
        SettingType::Number => "number",
        SettingType::Select => "select",
        _ => "string",
    }
}

/// `info`, `success`, `warning` or `error`.
pub fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Info => "info",
        Severity::Success => "success",
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}

/// What a capability allows, as far as the manifest narrows it.
pub fn describe_capability(capability: Capability, manifest: Option<&Manifest>) -> String {
    describe_in_scope(capability, manifest, &[])
}

/// As [`describe_capability`], with the hosts that the user has added.
pub fn describe_capability_of(capability: Capability, plugin: &PluginInfo) -> String {
    describe_in_scope(capability, Some(plugin.manifest()), plugin.access())
}

fn describe_in_scope(
    capability: Capability,
    manifest: Option<&Manifest>,
    access: &[Access],
) -> String {
    use Capability::*;
    let only = |names: &[String], nothing: &str| match names {
        [] => nothing.to_owned(),
        _ => format!("only {}", names.join(", ")),
    };
    let scope = manifest.and_then(|manifest| match capability {
        NetworkHttp | NetworkWebsocket => Some(match &manifest.allowed_domains {
            Some(domains) if !domains.iter().any(|domain| domain == "*") => {
                let added = access.iter().filter_map(Access::domain).map(str::to_owned);
                only(&domains.iter().cloned().chain(added).collect::<Vec<_>>(), "no site")
            }
            _ => "any site".into(),
        }),
        NotificationsRead | NotificationsQuery | NotificationsReply | NotificationsAction => {
            let apps = &manifest.allowed_notification_packages;
            Some(if apps.iter().any(|app| app == "*") {
                "any app".into()
            } else {
                only(apps, "no app")
            })
        }
        _ => None,
    });
    let description = capability.description();
    scope.map_or_else(|| description.to_owned(), |scope| format!("{description} ({scope})"))
}
