//! `chattree webhooks`.

use chattree_host::manifest::WebhookAuth;
use chattree_host::{Capability, GrantState, PluginInfo, WebhookEndpoint};
use chattree_server::wire::Webhook;

use super::Context;
use super::context::label;
use crate::failure::Result;
use crate::terminal::{Screen, escape, style};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's id, command or folder
    id: String,
    /// Make new secrets; the old ones stop working at once
    #[arg(long)]
    rotate: bool,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let (console, host) = (&context.console, context.host()?);
    let plugin = context.plugin(&host, &args.id).await?;
    let endpoints = match args.rotate {
        true => host.rotate_webhooks(plugin.id())?,
        false => host.webhooks(plugin.id())?,
    };
    if endpoints.is_empty() && !console.is_json() {
        console.note(&escape::line(&format!("{} has no webhooks.", label(&plugin))));
        return Ok(());
    }
    if let Some(obstacle) = obstacle(context, &plugin).filter(|_| !endpoints.is_empty()) {
        console.warn(&format!("these webhooks receive nothing until {obstacle}"));
    }
    console.result(&Vec::from_iter(endpoints.iter().cloned().map(Webhook::from)), |screen| {
        endpoints.iter().map(|endpoint| render(screen, endpoint)).collect::<Vec<_>>().join("\n\n")
    })
}

fn obstacle(context: &Context, plugin: &PluginInfo) -> Option<String> {
    let needed = Capability::NetworkWebhookInbound;
    let run = |verb, rest| format!("you run: {}", context.suggest(verb, plugin, rest));
    match plugin.capabilities().find(|(capability, _)| *capability == needed) {
        _ if plugin.path().is_some() => {
            Some("the plugin is installed, with secrets of its own".into())
        }
        None => Some(format!("its author adds {needed} to \"capabilities\" in plugin.json")),
        Some((_, GrantState::Granted)) if plugin.is_enabled() => None,
        Some((_, GrantState::Granted)) => Some(run("enable", &[])),
        Some(_) => Some(run("grant", &[needed.name()])),
    }
}

/// Not wrapped, so that the path and the secret can be copied.
fn render(screen: Screen, WebhookEndpoint { webhook, secret, .. }: &WebhookEndpoint) -> String {
    let credential = match webhook.auth_type {
        WebhookAuth::HmacSha256Raw => {
            format!("X-Chattree-Signature-256: sha256=<hex HMAC of the body>\n  HMAC key: {secret}")
        }
        _ => format!("Authorization: Bearer {secret}"),
    };
    let id = screen.paint(style::STRONG, &escape::line(&webhook.id));
    format!("{id}\n  POST {}\n  {credential}", escape::line(&webhook.path))
}
