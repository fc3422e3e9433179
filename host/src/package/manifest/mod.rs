//! The types of `plugin.json`.
//!
//! Every field has a default, so that one reading can report all errors; the keys that are
//! required are named in the schema and checked afterwards.

mod bounds;
mod check;
mod parse;
mod setting;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

pub(crate) use parse::UncheckedManifest;
use parse::or_default;
pub use setting::{Setting, SettingType};

use super::{Domains, PluginKind};
use crate::Capability;
use crate::base::CapabilitySet;

/// A plugin's `plugin.json`. Unknown keys are ignored.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["id", "version", "name"]))]
#[non_exhaustive]
pub struct Manifest {
    /// 1 or 2.
    pub schema_version: Option<u32>,
    /// A reverse-domain name in lower case, such as `org.example.hello`.
    pub id: String,
    /// A semantic version, such as `1.0.0`.
    pub version: String,
    /// The name that people see.
    pub name: String,
    /// What the plugin does.
    pub description: String,
    /// Who made it.
    pub author: String,
    /// The author's mail address.
    pub author_email: Option<String>,
    /// The plugin's web page.
    pub homepage_url: Option<String>,
    /// A category for catalogues.
    pub category: Option<String>,
    /// Words to search by.
    pub tags: Vec<String>,
    /// The main slash command, without its slash. A legacy module must have one; a component's
    /// default is the last part of its id.
    pub primary_command: Option<String>,
    /// Other names for the main command.
    pub aliases: Vec<String>,
    /// What the plugin needs, by name or as a family such as `chattree.notes.*`.
    pub capabilities: Vec<String>,
    /// What it can use, but works without.
    pub optional_capabilities: Vec<String>,
    /// The only hosts that it may reach, exact or as `*.example.com`. Without this key, any public
    /// host.
    pub allowed_domains: Option<Vec<String>>,
    /// The apps whose notifications it may see, or `*`.
    pub allowed_notification_packages: Vec<String>,
    /// Always `wasm`.
    pub runtime: Option<String>,
    /// Any 1.x version.
    pub runtime_api_version: Option<String>,
    /// The binary, `plugin.wasm` by default.
    pub wasm_path: Option<String>,
    /// The binary's SHA-256 in hex. `chattree build` writes it.
    pub wasm_sha256: Option<String>,
    /// Legacy modules: the export to call.
    pub entrypoint: Option<String>,
    /// ABI v1: where the input goes, 0 by default.
    pub input_offset: Option<u32>,
    /// ABI v1: where the output starts, 1024 by default.
    pub output_offset: Option<u32>,
    /// Memory, in pages of 64 KiB. The host's ceiling wins.
    pub max_memory_pages: Option<u64>,
    /// Time for one call. The host's ceiling wins.
    pub timeout_ms: Option<u64>,
    /// Fuel for one call. The host's ceiling wins. Without it, only time limits a component or a
    /// command.
    pub fuel_limit: Option<u64>,
    /// The largest input and output. The host's ceiling wins.
    pub max_payload_size_bytes: Option<u64>,
    /// Its commands. Without any, there is one for `primaryCommand`, or for each function of a library.
    pub tools: Vec<ToolDeclaration>,
    /// Options that the user can set.
    pub settings: Vec<Setting>,
    /// Addresses that other services may post to.
    pub inbound_webhooks: Vec<Webhook>,
    /// Which tool handles which events.
    pub event_consumers: Vec<EventConsumer>,
    /// Components: the changes to be called for, once and before any other call.
    pub lifecycle: Vec<LifecycleEvent>,
    /// Extensions: their places in the interface.
    pub contributes: Contributions,
    /// Extensions: the plugins that must start first.
    pub dependencies: Vec<Dependency>,
}

/// A tool in the manifest.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["command"]))]
#[non_exhaustive]
pub struct ToolDeclaration {
    /// By default, the plugin's id, a dot and the command.
    pub id: Option<String>,
    /// Its slash command, without the slash.
    pub command: String,
    /// The name that people see.
    pub display_name: Option<String>,
    /// What it does, for people and models.
    pub description: Option<String>,
    /// Added to the plugin's capabilities.
    pub capabilities: Vec<String>,
    /// Legacy modules: an export of its own. Libraries: the function that this entry describes.
    pub entrypoint: Option<String>,
    /// A target for tasks and events that models and menus do not see.
    pub hidden: bool,
    /// The JSON Schema of its arguments. It wins over `intentContract`.
    pub input_schema: Option<Map<String, Value>>,
    /// The arguments that its slash text fills, one word each and the rest for the last. The tool
    /// is then called with arguments that fit `inputSchema`, and never with text.
    #[serde(deserialize_with = "or_default")]
    pub text_arguments: Option<Vec<String>>,
    /// Its arguments, in Chattree's own notation.
    pub intent_contract: Option<IntentContract>,
    /// The JSON Schema of its data, if every result is data. MCP clients are told of it.
    #[serde(deserialize_with = "or_default")]
    pub output_schema: Option<Map<String, Value>>,
    /// Warnings for MCP clients and the assistant, beyond what the capabilities imply.
    #[serde(deserialize_with = "or_default")]
    pub annotations: ToolAnnotations,
}

/// What a tool says of itself, in MCP's terms. Only the more cautious value of each key counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolAnnotations {
    /// False if it changes something.
    pub read_only_hint: Option<bool>,
    /// True if it deletes or overwrites. The user then approves a model's calls.
    pub destructive_hint: Option<bool>,
    /// True if it deals with the outside world. The user then approves a model's calls.
    pub open_world_hint: Option<bool>,
}

/// A tool's arguments, in Chattree's own notation.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct IntentContract {
    /// The intent's name.
    pub intent: String,
    /// When a model should use the tool.
    pub description: String,
    /// The values of the `action` argument.
    pub valid_intents: Vec<String>,
    /// The arguments.
    pub fields: Vec<IntentField>,
    /// With these, a chat has its model turn slash text into arguments.
    #[serde(deserialize_with = "or_default")]
    pub examples: Vec<IntentExample>,
    /// The most tokens that the model may write for those arguments.
    #[serde(deserialize_with = "or_default")]
    pub max_response_tokens: Option<u32>,
}

/// Slash text, and the arguments that it stands for.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct IntentExample {
    /// What a person types.
    pub input: String,
    /// The arguments.
    pub output: Map<String, Value>,
}

/// An argument in an [`IntentContract`].
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct IntentField {
    /// Its name.
    pub name: String,
    /// Its key in the arguments, if that differs from the name.
    pub key: Option<String>,
    /// A JSON type, such as `string`.
    #[serde(rename = "type")]
    pub value_type: String,
    /// What to put in it.
    pub description: String,
    /// Whether a call must have it.
    pub required: bool,
}

/// An address that another service may post to.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["id", "path", "eventType"]))]
#[non_exhaustive]
pub struct Webhook {
    /// Its name within the plugin.
    pub id: String,
    /// The whole path, such as `/plugins/org.example.hello/alerts`.
    pub path: String,
    /// How a sender proves that it has the secret.
    pub auth_type: WebhookAuth,
    /// The type of the event that a request raises.
    pub event_type: String,
    /// The header that names a delivery, `X-Chattree-Delivery-Id` by default.
    pub idempotency_header: Option<String>,
}

/// How a webhook's sender proves that it has the secret.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum WebhookAuth {
    /// `Authorization: Bearer <secret>`.
    #[default]
    Bearer,
    /// `X-Chattree-Signature-256: sha256=<hex HMAC of the body>`.
    HmacSha256Raw,
}

/// Routes events to a tool.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["eventTypes", "targetAction"]))]
#[non_exhaustive]
pub struct EventConsumer {
    /// Its name within the plugin.
    pub id: String,
    /// The types of event that it takes.
    pub event_types: Vec<String>,
    /// The id or command of the tool to call.
    pub target_action: String,
    /// Conditions on the event's data, all of which must hold.
    pub filter: Map<String, Value>,
    /// Capabilities without which it takes nothing.
    pub required_permissions: Vec<String>,
}

/// A change that a component may ask to be called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum LifecycleEvent {
    /// It has no data on this host yet.
    Installed,
    /// Another version ran before.
    Updated,
}

/// An extension's places in the interface.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Contributions {
    /// Its widgets, at most 10.
    pub ui: Vec<WidgetSlot>,
}

/// A widget that an extension may draw.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["id", "slot"]))]
#[non_exhaustive]
pub struct WidgetSlot {
    /// Its name within the extension.
    pub id: String,
    /// Its zone, such as `statusBarRight`.
    pub slot: String,
    /// Lower comes first; 100 by default.
    pub priority: Option<i32>,
}

/// A plugin that an extension needs.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["id"]))]
#[non_exhaustive]
pub struct Dependency {
    /// Its id.
    pub id: String,
    /// The versions that will do, such as `^1.2`.
    pub version: Option<String>,
}

impl Manifest {
    /// The JSON Schema of `plugin.json`.
    pub fn json_schema() -> Value {
        let settings = schemars::generate::SchemaSettings::draft07()
            .with(|settings| settings.inline_subschemas = true);
        settings.into_generator().into_root_schema_for::<Self>().to_value()
    }

    /// Reads a manifest that was checked when it was stored. Checking it again could lock a user
    /// out of a plugin whenever a release gets stricter.
    pub(crate) fn from_stored(text: &str) -> crate::Result<Self> {
        UncheckedManifest::from_text(text).map(|draft| draft.manifest)
    }

    /// A checked manifest that declares nothing.
    pub(crate) fn minimal(id: &str, name: &str) -> crate::Result<Self> {
        let json = serde_json::json!({"id": id, "name": name, "version": "1.0.0"});
        let unchecked = UncheckedManifest::parse(json.to_string().as_bytes())?;
        let (_, error) = unchecked.check(None, None);
        error.map_or(Ok(unchecked.manifest), Err)
    }

    pub(crate) fn wasm_path(&self) -> String {
        let path = self.wasm_path.as_deref().unwrap_or("plugin.wasm");
        super::normalize(path).unwrap_or_else(|| path.to_owned())
    }

    fn capability_names(&self) -> impl Iterator<Item = &String> {
        let of_tools = self.tools.iter().flat_map(|tool| &tool.capabilities);
        self.capabilities.iter().chain(&self.optional_capabilities).chain(of_tools)
    }

    pub(crate) fn declared(&self) -> CapabilitySet {
        self.capability_names()
            .filter_map(|name| Capability::matching(name).ok())
            .flatten()
            .collect()
    }

    pub(crate) fn declared_for(&self, kind: PluginKind) -> CapabilitySet {
        match kind {
            PluginKind::Legacy => self.declared() | Capability::StoragePrivate.into(),
            _ => self.declared(),
        }
    }

    pub(crate) fn domains(&self) -> Domains {
        Domains::new(self.allowed_domains.as_deref())
    }

    pub(crate) fn allows_notifications_of(&self, package: &str) -> bool {
        self.allowed_notification_packages
            .iter()
            .any(|allowed| allowed == "*" || allowed == package)
    }

    pub(crate) fn setting(&self, key: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.key == key)
    }
}
