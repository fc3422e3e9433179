//! `chattree inspect`.

use chattree_host::manifest::Setting;
use chattree_host::{Access, Inspection, Package, PluginInfo, PluginLimits, Tool};
use chattree_server::wire::{PluginSummary, ToolSummary};
use chattree_server::wording;
use indicatif::{HumanBytes, HumanCount};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Context, config, list};
use crate::failure::Result;
use crate::terminal::{Screen, Table, capabilities, escape, style};

const PAGE_BYTES: u64 = 64 * 1024;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A folder, a package, a .wasm file, or an installed plugin's command, alias or id
    plugin: String,
}

struct Report {
    plugin: PluginInfo,
    tools: Vec<Tool>,
    settings: Vec<Setting>,
    budget: Budget,
    /// These two are known only of a plugin at a path.
    binary: Option<Inspection>,
    warnings: Vec<String>,
}

/// What one call gets: the manifest's request or the default, under the host's ceiling.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Budget {
    timeout_ms: u64,
    fuel: Option<u64>,
    memory_pages: u64,
    payload_bytes: u64,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let host = context.host()?;
    let plugin = context.plugin(&host, &args.plugin).await?;
    let (mut binary, mut warnings) = (None, Vec::new());
    if let Some(path) = plugin.path() {
        let package = Package::open(path)?;
        let inspection = host.runtime().inspect(&package, host.limits()).await?;
        warnings.extend_from_slice(package.warnings());
        warnings.extend(inspection.warnings());
        binary = Some(inspection);
    }
    let (tools, budget) = (host.tools_of(plugin.id())?, Budget::of(&plugin));
    let settings = match plugin.has_manifest() {
        true => plugin.manifest().settings.clone(),
        // The rest is worth showing while a secret cannot be opened.
        false => host.settings(plugin.id()).into_iter().flatten().map(|it| it.setting).collect(),
    };
    let report = Report { plugin, tools, settings, budget, binary, warnings };
    context.console.result(&report.to_json(), |screen| report.render(screen))
}

impl Budget {
    fn of(plugin: &PluginInfo) -> Self {
        let PluginLimits { timeout, fuel, memory_pages, payload_bytes, .. } = plugin.limits();
        Self {
            timeout_ms: timeout.as_millis() as u64,
            fuel,
            memory_pages,
            payload_bytes: payload_bytes as u64,
        }
    }
}

impl Report {
    fn to_json(&self) -> Value {
        let (plugin, manifest) = (&self.plugin, self.plugin.manifest());
        let mut object = json!(PluginSummary::from(plugin));
        object["author"] = json!(manifest.author);
        object["homepageUrl"] = json!(manifest.homepage_url);
        object["sha256"] = json!(plugin.sha256());
        object["allowedDomains"] = json!(manifest.allowed_domains);
        object["allowedNotificationPackages"] = json!(manifest.allowed_notification_packages);
        object["tools"] =
            self.tools.iter().map(|it| json!(ToolSummary::from(it.clone()))).collect();
        object["settings"] = self.settings.iter().map(|it| it.key.as_str()).collect();
        object["limits"] = json!(self.budget);
        if let Some(binary) = &self.binary {
            object["path"] = json!(plugin.path().map(|path| path.to_string_lossy()));
            object["initialMemoryPages"] = json!(binary.initial_memory_pages);
            object["imports"] = json!(binary.imports);
            object["unreachableCapabilities"] = json!(capabilities::names(&binary.unreachable));
            object["undeclaredImports"] = (binary.undeclared.iter())
                .map(|it| json!({"name": it.name, "needs": capabilities::names(&it.needs)}))
                .collect();
            object["warnings"] = json!(self.warnings);
        }
        object
    }

    fn render(&self, screen: Screen) -> String {
        let manifest = self.plugin.manifest();
        let title = escape::line(&format!("{} {}", manifest.name, manifest.version));
        let mut lines = screen.lines(style::STRONG, &title);
        lines.extend(screen.lines(style::PLAIN, &escape::line(&manifest.description)));
        let inside = screen.narrower(2);
        let imports =
            self.binary.iter().map(|binary| binary.imports.join(", ")).collect::<String>();
        let warning = |text: &String| inside.hanging("• ", style::WARNING, text);
        let access = |it: &Access| inside.hanging("• ", style::PLAIN, &it.to_string());
        let sections = [
            ("Plugin", self.facts(inside)),
            ("Tools", self.tools.iter().flat_map(|it| tool(inside, it)).collect()),
            ("Capabilities", self.capabilities(inside)),
            ("Granted", self.plugin.access().iter().flat_map(access).collect()),
            ("Settings", self.settings(inside)),
            ("Limits for each call", self.limits(inside)),
            ("Imports", inside.lines(style::PLAIN, &imports)),
            ("Warnings", self.warnings.iter().flat_map(warning).collect()),
        ];
        for (heading, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
            lines.extend([String::new(), screen.paint(style::ACCENT.bold(), heading)]);
            lines.extend(body.iter().map(|line| format!("  {line}")));
        }
        lines.join("\n")
    }

    fn facts(&self, screen: Screen) -> Vec<String> {
        let (plugin, manifest) = (&self.plugin, self.plugin.manifest());
        pairs(
            screen,
            &[
                ("id", manifest.id.clone()),
                ("kind", plugin.kind().name().into()),
                ("state", list::state(plugin).1.into()),
                ("commands", list::commands(plugin)),
                ("author", manifest.author.clone()),
                ("homepage", manifest.homepage_url.clone().unwrap_or_default()),
                ("path", plugin.path().map(|it| it.display().to_string()).unwrap_or_default()),
                ("source", plugin.source().map(ToString::to_string).unwrap_or_default()),
                ("signed by", plugin.signer().unwrap_or("nobody").into()),
                ("sha256", plugin.sha256().into()),
            ],
        )
    }

    fn capabilities(&self, screen: Screen) -> Vec<String> {
        let mut table = Table::new();
        for (capability, state) in self.plugin.capabilities() {
            table.row([
                (style::STRONG, capability.name()),
                capabilities::state(state),
                capabilities::level(capability),
                (style::PLAIN, &wording::describe_capability_of(capability, &self.plugin)),
            ]);
        }
        table.lines(screen)
    }

    fn settings(&self, screen: Screen) -> Vec<String> {
        let mut table = Table::new();
        for setting in &self.settings {
            table.row([(style::STRONG, &setting.key), (style::PLAIN, &config::about(setting))]);
        }
        table.lines(screen)
    }

    fn limits(&self, screen: Screen) -> Vec<String> {
        let Budget { timeout_ms, fuel, memory_pages, payload_bytes } = self.budget;
        let size = |pages: u64| HumanBytes(pages.saturating_mul(PAGE_BYTES));
        let initial = (self.binary.as_ref())
            .map(|binary| format!(" (it starts with {})", size(binary.initial_memory_pages)));
        pairs(
            screen,
            &[
                ("time", format!("{} ms", HumanCount(timeout_ms))),
                (
                    "fuel",
                    fuel.map_or("as much as its time allows".into(), |it| {
                        HumanCount(it).to_string()
                    }),
                ),
                ("memory", format!("{}{}", size(memory_pages), initial.unwrap_or_default())),
                ("payload", HumanBytes(payload_bytes).to_string()),
            ],
        )
    }
}

fn pairs(screen: Screen, pairs: &[(&str, String)]) -> Vec<String> {
    let mut table = Table::new();
    for (label, value) in pairs.iter().filter(|(_, value)| !value.is_empty()) {
        table.row([(style::FAINT, label), (style::PLAIN, value)]);
    }
    table.lines(screen)
}

fn tool(screen: Screen, tool: &Tool) -> Vec<String> {
    let slash = if tool.is_command { "/" } else { "" };
    let mut lines = screen.lines(style::STRONG, &format!("{slash}{}", tool.name));
    let paragraphs = tool.description.lines().filter(|line| !line.is_empty());
    lines.extend(paragraphs.flat_map(|line| screen.hanging("  ", style::PLAIN, line)));

    let member = |key| tool.input_schema.get(key).unwrap_or(&Value::Null);
    let mut arguments = Table::new();
    for (name, schema) in member("properties").as_object().into_iter().flatten() {
        let is_required = member("required").as_array().is_some_and(|it| it.contains(&json!(name)));
        let notes = [
            schema["description"].as_str().map(str::to_owned),
            schema["enum"].as_array().map(|values| {
                format!(
                    "One of {}.",
                    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
                )
            }),
            is_required.then(|| "(required)".to_owned()),
        ];
        arguments.row([
            (style::ACCENT, name),
            (style::FAINT, schema["type"].as_str().unwrap_or("any")),
            (style::PLAIN, notes.into_iter().flatten().collect::<Vec<_>>().join(" ").trim()),
        ]);
    }
    lines.extend(arguments.lines(screen.narrower(2)).iter().map(|line| format!("  {line}")));
    lines
}
