//! The rules of a manifest. Errors refuse the plugin; warnings only tell its author.

use std::collections::HashSet;
use std::fmt::Display;

use serde_json::Value;

use super::{Manifest, SettingType, UncheckedManifest, bounds};
use crate::base::text::{self, quoted};
use crate::package::domains::ANY_HOST;
use crate::package::{Filter, PluginKind, Rule, is_host_topic, normalize, tools};
use crate::{Capability, Error, ErrorKind};

const RESERVED: [&str; 7] =
    ["note", "reminder", "visual", "weather", "translate", "calendar", "internal"];
const ZONES: [&str; 7] = [
    "titleBarLeft",
    "titleBarRight",
    "statusBarLeft",
    "statusBarRight",
    "infoBar",
    "footer",
    "toolHint",
];
const MAX_WIDGETS: usize = 10;
/// Keys of published manifests that mean nothing to this host.
pub(super) const IGNORED_KEYS: [&str; 7] =
    ["$schema", "type", "minAppVersion", "iconUrl", "bannerUrl", "changelog", "examples"];

impl UncheckedManifest {
    /// The warnings, and an error that lists every broken rule. `kind` is none when the binary
    /// cannot be read, and a `checksum_remedy` makes the checksum required.
    pub(crate) fn check(
        &self,
        kind: Option<PluginKind>,
        checksum_remedy: Option<&str>,
    ) -> (Vec<String>, Option<Error>) {
        let mut report = Report {
            manifest: &self.manifest,
            errors: self.type_errors.clone(),
            reported: self.type_errors.iter().map(|(key, _)| key.clone()).collect(),
            warnings: Vec::new(),
        };
        let over_limits = bounds::problems(&self.manifest, &self.json);
        if !over_limits.is_empty() {
            report.errors.extend(over_limits);
            return report.finish();
        }
        report.identity();
        report.binary(checksum_remedy);
        report.commands(kind);
        report.permissions();
        report.settings();
        report.webhooks();
        report.consumers(kind);
        report.extension_keys(kind);
        report.misspelled_keys("", &self.json, &Manifest::json_schema());
        report.finish()
    }
}

struct Report<'a> {
    manifest: &'a Manifest,
    errors: Vec<(String, String)>,
    /// The keys in `errors`.
    reported: HashSet<String>,
    warnings: Vec<String>,
}

impl Report<'_> {
    fn finish(self) -> (Vec<String>, Option<Error>) {
        let errors: Vec<_> =
            self.errors.iter().map(|(key, problem)| format!("{key}: {problem}")).collect();
        let error = (!errors.is_empty())
            .then(|| Error::listing(ErrorKind::InvalidManifest, "plugin.json is invalid", &errors));
        (self.warnings, error)
    }

    /// Keeps one error for each key, so that a mistyped value is not also called missing.
    fn error(&mut self, key: impl Display, problem: impl Into<String>) {
        let key = key.to_string();
        if self.reported.insert(key.clone()) {
            self.errors.push((key, problem.into()));
        }
    }

    fn warn(&mut self, key: impl Display, problem: impl Display) {
        self.warnings.push(format!("{key}: {problem}"));
    }

    /// Requires `value`, and that it is `valid`; `wanted` says what would be.
    fn require(&mut self, key: impl Display, value: &str, valid: bool, wanted: &str) {
        match (value.is_empty(), valid) {
            (true, _) => self.error(key, format!("is missing; give {wanted}")),
            (false, false) => {
                self.error(key, format!("{} will not do; give {wanted}", quoted(value)))
            }
            (false, true) => {}
        }
    }

    /// Requires a name for each entry of a list, and no name twice.
    fn unique<'n>(&mut self, list: &str, key: &str, names: impl Iterator<Item = &'n String>) {
        let mut seen = HashSet::new();
        for (index, name) in names.enumerate() {
            self.require(
                format_args!("{list}[{index}].{key}"),
                name,
                seen.insert(name),
                "a name that no other entry has",
            );
        }
    }

    fn identity(&mut self) {
        let Manifest { id, version, name, .. } = self.manifest;
        let alphanumeric = |c: char| c.is_ascii_alphanumeric();
        let well_formed = text::is_name(id, 128, "._-")
            && id.contains('.')
            && !id.contains("..")
            && id.starts_with(alphanumeric)
            && id.ends_with(alphanumeric);
        let wanted = "a reverse-domain name such as org.example.hello: up to 128 lower-case letters, digits, _, - and single dots";
        self.require("id", id, well_formed, wanted);
        let reserved = id.strip_prefix("com.chattree.").and_then(|rest| rest.split('.').next());
        if reserved.is_some_and(|name| RESERVED.contains(&name)) {
            self.error(
                "id",
                format!(
                    "{} is reserved for Chattree's built-in plugins; use a domain of your own",
                    quoted(id)
                ),
            );
        }
        self.require(
            "version",
            version,
            semver::Version::parse(version).is_ok(),
            "a semantic version such as 1.0.0",
        );
        self.require(
            "name",
            name.trim(),
            name.chars().count() <= 100,
            "a name of up to 100 characters",
        );
        if self.manifest.schema_version.is_some_and(|version| !(1..=2).contains(&version)) {
            self.error("schemaVersion", "must be 1 or 2; a higher one needs a newer host");
        }
    }

    fn binary(&mut self, checksum_remedy: Option<&str>) {
        let manifest = self.manifest;
        if let Some(runtime) = &manifest.runtime {
            self.require(
                "runtime",
                runtime,
                runtime == "wasm",
                "\"wasm\", the only one that this host runs",
            );
        }
        if let Some(version) = &manifest.runtime_api_version {
            self.require(
                "runtimeApiVersion",
                version,
                version.split('.').next() == Some("1"),
                "a 1.x version, such as 1.0.0",
            );
        }
        if let Some(path) = &manifest.wasm_path {
            self.require(
                "wasmPath",
                path,
                normalize(path).is_some(),
                "a path inside the plugin, such as plugin.wasm",
            );
        }
        if let (Some(remedy), None) = (checksum_remedy, &manifest.wasm_sha256) {
            self.error("wasmSha256", format!("is missing; {remedy}"));
        }
        let asked = [
            ("maxMemoryPages", manifest.max_memory_pages),
            ("timeoutMs", manifest.timeout_ms),
            ("fuelLimit", manifest.fuel_limit),
            ("maxPayloadSizeBytes", manifest.max_payload_size_bytes),
        ];
        for (key, _) in asked.into_iter().filter(|(_, value)| *value == Some(0)) {
            self.error(
                key,
                "is 0, with which nothing can run; raise it, or leave it out for the default",
            );
        }
    }

    fn command(&mut self, key: impl Display, command: &str) {
        let valid = text::is_name(&command.to_ascii_lowercase(), 128, "-");
        self.require(key, command, valid, "a command of letters, digits and -, without the slash");
    }

    fn commands(&mut self, kind: Option<PluginKind>) {
        let manifest = self.manifest;
        if manifest.primary_command.is_some() || kind == Some(PluginKind::Legacy) {
            self.command("primaryCommand", manifest.primary_command.as_deref().unwrap_or_default());
        }
        for (index, alias) in manifest.aliases.iter().enumerate() {
            self.command(format_args!("aliases[{index}]"), alias);
        }
        let mut commands = HashSet::new();
        for (index, tool) in manifest.tools.iter().enumerate() {
            self.command(format_args!("tools[{index}].command"), &tool.command);
            if !tool.hidden && !commands.insert(tool.command.to_ascii_lowercase()) {
                self.warn(
                    format_args!("tools[{index}].command"),
                    "an earlier tool has it too, and gets the slash command",
                );
            }
            if tool
                .input_schema
                .as_ref()
                .and_then(|schema| schema.get("type"))
                .is_some_and(|kind| kind != "object")
            {
                self.error(
                    format_args!("tools[{index}].inputSchema.type"),
                    "must be \"object\", since arguments have names",
                );
            }
        }
        let ids: Vec<_> = manifest.tools.iter().map(|tool| tools::id_of(manifest, tool)).collect();
        self.unique("tools", "id", ids.iter());
    }

    fn permissions(&mut self) {
        let manifest = self.manifest;
        for name in manifest.capability_names() {
            if name == "*" {
                self.error(
                    "capabilities",
                    "\"*\" is not allowed; name each one, or a family such as chattree.notes.*",
                );
            } else if let Err(unknown) = Capability::matching(name) {
                self.warn("capabilities", format_args!("{unknown}; it grants nothing"));
            }
        }
        for (index, domain) in manifest.allowed_domains.iter().flatten().enumerate() {
            if let (Err(problem), false) = (Rule::parse(domain), domain == ANY_HOST) {
                self.error(
                    format_args!("allowedDomains[{index}]"),
                    format!("{} {problem}", quoted(domain)),
                );
            }
        }
        let declared = manifest.declared();
        if declared.contains(Capability::NetworkHttp)
            || declared.contains(Capability::NetworkWebsocket)
        {
            match manifest.allowed_domains.as_deref() {
                None => self.warn(
                    "allowedDomains",
                    "is missing, so the plugin may reach any public host; list those that it needs, or \"*\"",
                ),
                Some([]) => self.warn(
                    "allowedDomains",
                    "is empty, so the plugin can reach no host; list those that it needs",
                ),
                Some(_) => {}
            }
        }
    }

    fn settings(&mut self) {
        let settings = &self.manifest.settings;
        self.unique("settings", "key", settings.iter().map(|setting| &setting.key));
        for (index, setting) in settings.iter().enumerate() {
            if setting.value_type == SettingType::Select && setting.options.is_empty() {
                self.error(
                    format_args!("settings[{index}].options"),
                    "is missing; list the choices of this select",
                );
            } else if let Some(Err(wanted)) = setting
                .default_value
                .as_ref()
                .filter(|value| *value != "")
                .map(|value| setting.coerce(value))
            {
                self.warn(
                    format_args!("settings[{index}].defaultValue"),
                    format_args!("is ignored; give {wanted}"),
                );
            }
        }
    }

    fn webhooks(&mut self) {
        let webhooks = &self.manifest.inbound_webhooks;
        self.unique("inboundWebhooks", "id", webhooks.iter().map(|webhook| &webhook.id));
        for (index, webhook) in webhooks.iter().enumerate() {
            let key = |name: &str| format!("inboundWebhooks[{index}].{name}");
            let plain = |part: &str| {
                text::is_name(&part.to_ascii_lowercase(), 128, "._-~")
                    && !matches!(part, "." | "..")
            };
            let path_is_plain =
                webhook.path.strip_prefix('/').is_some_and(|path| path.split('/').all(plain));
            self.require(
                key("path"),
                &webhook.path,
                path_is_plain,
                "a whole path such as /plugins/org.example.hello/alerts",
            );
            let own_topic = !is_host_topic(&webhook.event_type);
            let wanted =
                "a type of your own, outside device.*, scheduler.*, websocket.* and plugin:*";
            self.require(key("eventType"), &webhook.event_type, own_topic, wanted);
            if let Some(header) = &webhook.idempotency_header {
                let valid = header.parse::<http::HeaderName>().is_ok();
                self.require(
                    key("idempotencyHeader"),
                    header,
                    valid,
                    "a header's name, such as X-GitHub-Delivery",
                );
            }
        }
        self.unique("inboundWebhooks", "path", webhooks.iter().map(|webhook| &webhook.path));
        if !webhooks.is_empty()
            && !self.manifest.declared().contains(Capability::NetworkWebhookInbound)
        {
            self.warn(
                "inboundWebhooks",
                "receive nothing until capabilities has network.webhook_inbound",
            );
        }
    }

    fn consumers(&mut self, kind: Option<PluginKind>) {
        let manifest = self.manifest;
        let kind = kind.unwrap_or(PluginKind::Component);
        let (tools, declared) = (tools::declared(manifest, kind), manifest.declared_for(kind));
        for (index, consumer) in manifest.event_consumers.iter().enumerate() {
            let key = |name: &str| format!("eventConsumers[{index}].{name}");
            if consumer.event_types.is_empty() {
                self.error(key("eventTypes"), "is missing; list the types of event that it takes");
            }
            let target = &consumer.target_action;
            self.require(
                key("targetAction"),
                target,
                true,
                "the id or command of the tool to call",
            );
            if !target.is_empty() && !tools.iter().any(|tool| tool.is_named(target)) {
                self.warn(
                    key("targetAction"),
                    format_args!(
                        "no tool is called {}, so the main tool gets these events",
                        quoted(target)
                    ),
                );
            }
            if let Err(problem) = Filter::parse(&consumer.filter) {
                self.error(key("filter"), problem);
            }
            for name in &consumer.required_permissions {
                let problem = match Capability::matching(name) {
                    Ok(required) if required.iter().all(|it| declared.contains(*it)) => continue,
                    Ok(_) => format!("{} is not in \"capabilities\"", quoted(name)),
                    Err(unknown) => unknown.to_string(),
                };
                self.warn(
                    key("requiredPermissions"),
                    format_args!("{problem}; the consumer will take nothing"),
                );
            }
        }
    }

    fn extension_keys(&mut self, kind: Option<PluginKind>) {
        let Manifest { contributes, dependencies, lifecycle, .. } = self.manifest;
        self.unique("contributes.ui", "id", contributes.ui.iter().map(|widget| &widget.id));
        if contributes.ui.len() > MAX_WIDGETS {
            self.error(
                "contributes.ui",
                format!("has {} widgets; keep {MAX_WIDGETS} at most", contributes.ui.len()),
            );
        }
        for (index, widget) in contributes.ui.iter().enumerate() {
            let wanted = format!("one of {}", ZONES.join(", "));
            self.require(
                format_args!("contributes.ui[{index}].slot"),
                &widget.slot,
                ZONES.contains(&&*widget.slot),
                &wanted,
            );
        }
        self.unique("dependencies", "id", dependencies.iter().map(|dependency| &dependency.id));
        for (index, dependency) in dependencies.iter().enumerate() {
            if let Some(version) = &dependency.version {
                let valid = semver::VersionReq::parse(version).is_ok();
                self.require(
                    format_args!("dependencies[{index}].version"),
                    version,
                    valid,
                    "a range such as ^1.2",
                );
            }
        }
        let not_extension = kind.is_some_and(|kind| kind != PluginKind::Extension);
        let has_no_handler =
            kind.is_some_and(|kind| kind == PluginKind::Legacy || kind.is_foreign());
        for (key, ignored, only_for) in [
            ("contributes", not_extension && !contributes.ui.is_empty(), "extensions"),
            ("dependencies", not_extension && !dependencies.is_empty(), "extensions"),
            ("lifecycle", has_no_handler && !lifecycle.is_empty(), "components of the contract"),
        ] {
            if ignored {
                self.warn(key, format_args!("is ignored, since it is for {only_for} only"));
            }
        }
    }

    /// Warns of unknown keys that are close to a known one, at any depth that the schema describes.
    fn misspelled_keys(&mut self, path: &str, value: &Value, schema: &Value) {
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.misspelled_keys(&format!("{path}[{index}]"), item, &schema["items"]);
        }
        let (Some(object), Some(known)) = (value.as_object(), schema["properties"].as_object())
        else {
            return;
        };
        for (key, value) in object {
            let path =
                format!("{path}{}{}", if path.is_empty() { "" } else { "." }, key.escape_debug());
            if let Some(schema) = known.get(key) {
                self.misspelled_keys(&path, value, schema);
            } else if let Some((meant, distance)) =
                text::nearest(&key.replace(['_', '-'], ""), known.keys().map(String::as_str))
                && distance <= (meant.len() / 4).clamp(1, 2)
                && !IGNORED_KEYS.contains(&key.as_str())
            {
                self.warn(path, format_args!("is ignored; did you mean \"{meant}\"?"));
            }
        }
    }
}
