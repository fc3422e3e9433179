//! `chattree config`.

use std::io;
use std::path::Path;

use chattree_host::manifest::{Setting, SettingType};
use chattree_host::{ErrorKind, Host, PluginInfo, SettingValue};
use chattree_server::wire::SettingSummary;
use chattree_server::wording;
use serde_json::{Value, json};

use super::context::label;
use super::{Context, run};
use crate::failure::{Failure, Result};
use crate::terminal::{Console, Table, escape, style};

const MASK: &str = "********";

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's id, command or folder
    id: String,
    /// The setting to show or change; without a manifest, any environment variable. For a secret, the value is then read from a prompt or stdin
    key: Option<String>,
    /// Its new value, or - to read it from stdin
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// Go back to the setting's default
    #[arg(long, requires = "key", conflicts_with = "value")]
    unset: bool,
    /// Keep a variable encrypted and out of logs. One with KEY, TOKEN, SECRET, PASS, CREDENTIAL or AUTH in its name always is
    #[arg(long, requires = "key", conflicts_with = "unset")]
    secret: bool,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let (console, host) = (&context.console, context.host()?);
    let plugin = context.plugin(&host, &args.id).await?;
    let Some(key) = &args.key else { return list(console, &host, &plugin) };
    let mut setting = declaration(&host, &plugin, key)?;
    setting.is_secret |= args.secret;
    let setting = &setting;
    let change = match args.value.as_deref() {
        _ if args.unset => Some(Value::Null),
        Some("-") => Some(read_value(console, &host, setting).await?.into()),
        Some(value) => Some(value.into()),
        None if setting.is_secret => {
            // Empty input only asks whether it is set, and must not wipe it.
            Some(read_value(console, &host, setting).await?)
                .filter(|it| !it.is_empty())
                .map(Value::from)
        }
        None => None,
    };
    let current = || {
        let now = host.settings(plugin.id())?.into_iter().find(|it| it.setting.key == *key);
        now.ok_or_else(|| unknown(&host, &plugin, key))
    };
    let Some(value) = change else {
        let now = current()?;
        return console.result(&SettingSummary::from(&now), |_| escape::text(&shown(&now)));
    };
    // A folder and its installed copy have their own settings, so this says whose it was.
    let name = format!("{key} of {}", label(&plugin));
    let sentence = match &value {
        Value::Null => format!("Unset {name}"),
        _ if setting.is_secret => format!("Set {name} to {MASK}"),
        _ => format!("Set {name} to {}", text(&value)),
    };
    let is_set = !value.is_null();
    match args.secret {
        true => host.set_secret(plugin.id(), key, value)?,
        false => host.set_setting(plugin.id(), key, value)?,
    }
    // Reading back fails while any other secret is encrypted with a lost key, but the change was made.
    let now = current().map_or_else(
        |_| json!({"key": key, "isSet": is_set}),
        |now| json!(SettingSummary::from(&now)),
    );
    console.done(&now, &sentence)
}

fn declaration(host: &Host, plugin: &PluginInfo, key: &str) -> Result<Setting> {
    host.setting(plugin.id(), key)?.ok_or_else(|| unknown(host, plugin, key))
}

fn unknown(host: &Host, plugin: &PluginInfo, key: &str) -> Failure {
    let keys: Vec<_> = match plugin.has_manifest() {
        true => plugin.manifest().settings.iter().map(|it| it.key.clone()).collect(),
        false => {
            host.settings(plugin.id()).into_iter().flatten().map(|it| it.setting.key).collect()
        }
    };
    let has = if keys.is_empty() { "none".into() } else { keys.join(", ") };
    Failure::new(
        ErrorKind::NotFound,
        format!("{} has no setting {key:?}; it has {has}", label(plugin)),
    )
}

async fn read_value(console: &Console, host: &Host, setting: &Setting) -> Result<String> {
    if setting.is_secret && io::IsTerminal::is_terminal(&io::stdin()) {
        console
            .note(&escape::line(&format!("Type {}, or Enter to keep it as it is.", setting.key)));
        // This blocks on purpose: were Ctrl-C to end the process first, the echo would stay off.
        return rpassword::prompt_password("Secret (hidden): ").map_err(|error| {
            match error.kind() {
                io::ErrorKind::Interrupted => Failure::Interrupted,
                _ => {
                    Failure::usage(format!("the secret cannot be read: {error}; pipe it to stdin"))
                }
            }
        });
    }
    let text = run::read_text(Path::new("-"), host.limits().call.max_payload_bytes).await?;
    Ok(text.trim_end_matches(['\r', '\n']).to_owned())
}

fn list(console: &Console, host: &Host, plugin: &PluginInfo) -> Result {
    let settings = host.settings(plugin.id())?;
    if settings.is_empty() && !console.is_json() {
        let more = if plugin.has_manifest() {
            ""
        } else {
            " Any that you set is an environment variable."
        };
        console.note(&escape::line(&format!("{} has no settings.{more}", label(plugin))));
        return Ok(());
    }
    console.result(&Vec::from_iter(settings.iter().map(SettingSummary::from)), |screen| {
        let mut table = Table::new();
        for it in &settings {
            let value = match (it.is_set, &it.value) {
                (true, _) => shown(it),
                (false, Some(_)) => format!("{} (default)", shown(it)),
                (false, None) => "(not set)".into(),
            };
            table.row([(style::STRONG, &it.setting.key), (style::PLAIN, &value)]);
            table.row([(style::PLAIN, ""), (style::FAINT, &about(&it.setting))]);
        }
        table.render(screen)
    })
}

fn shown(it: &SettingValue) -> String {
    match &it.value {
        _ if it.setting.is_secret && it.is_set => MASK.into(),
        Some(value) => text(value),
        None => String::new(),
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// What a setting is for, and what it takes.
pub(super) fn about(setting: &Setting) -> String {
    let takes = match setting.value_type {
        _ if setting.is_secret => "secret".into(),
        SettingType::Select => setting.choices().map(text).collect::<Vec<_>>().join(" | "),
        _ => wording::setting_type(setting.value_type).into(),
    };
    let purpose = setting.description.as_ref().unwrap_or(&setting.label);
    format!("{purpose} [{takes}]").trim_start().to_owned()
}
