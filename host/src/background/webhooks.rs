//! Checks webhook requests and stores them in the journal. The embedder provides the HTTP server.

use chattree_wit::host::types::Event;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::BackgroundWork;
use crate::base::off_worker_if_large;
use crate::events::new_event;
use crate::manifest::{Webhook, WebhookAuth};
use crate::registrations::{Hook, HookEvent};
use crate::registry::Plugin;
use crate::store::{Claim, Delivery, Intake};
use crate::{Capability, Result, Session};

/// Where and how a service posts to a plugin.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct WebhookEndpoint {
    /// What the manifest says of it.
    pub webhook: Webhook,
    /// The bearer token, or the text that is the HMAC key.
    pub secret: String,
}

impl std::fmt::Debug for WebhookEndpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WebhookEndpoint").field("webhook", &self.webhook).finish_non_exhaustive()
    }
}

/// What became of a webhook request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WebhookReply {
    /// The event is in the journal.
    Accepted,
    /// Its delivery id was accepted before, so nothing runs.
    Repeated,
    /// The credential is missing or wrong.
    Unauthorized,
    /// The plugin is disabled, or does not hold `network.webhook_inbound`.
    Forbidden,
    /// No installed plugin has this path.
    NotFound,
    /// The body is over the limit.
    TooLarge,
    /// The plugin's journal is full; the sender should retry later.
    Full,
}

impl WebhookReply {
    /// The HTTP status to answer with.
    pub fn status(self) -> u16 {
        match self {
            Self::Accepted => 202,
            Self::Repeated => 200,
            Self::Unauthorized => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::TooLarge => 413,
            Self::Full => 503,
        }
    }
}

impl BackgroundWork {
    /// Makes the secrets that are missing, or with `rotate` all of them.
    pub(crate) fn webhook_endpoints(
        &self,
        plugin: &str,
        rotate: bool,
    ) -> Result<Vec<WebhookEndpoint>> {
        let plugin = self.plugins.find(plugin)?;
        let webhooks = &plugin.manifest.inbound_webhooks;
        let secrets =
            self.store.blocking_writer()?.ensure_webhook_secrets(&plugin.id, webhooks, rotate)?;
        let endpoints = webhooks.iter().cloned().zip(secrets);
        Ok(endpoints.map(|(webhook, secret)| WebhookEndpoint { webhook, secret }).collect())
    }

    pub(crate) fn receive_webhook<'h>(
        &self,
        path: &str,
        header: impl Fn(&str) -> Option<&'h str>,
        body: &[u8],
    ) -> Result<WebhookReply> {
        let holder = self.store.holder_of(Claim::WebhookPath, path)?;
        let Some(plugin) = holder.map(|id| self.plugins.try_find(&id)).transpose()?.flatten()
        else {
            return Ok(WebhookReply::NotFound);
        };
        let Some(webhook) =
            plugin.manifest.inbound_webhooks.iter().find(|webhook| webhook.path == path)
        else {
            return Ok(WebhookReply::NotFound);
        };
        if body.len() > self.services.limits.events.webhook_bytes {
            return Ok(WebhookReply::TooLarge);
        }
        let secret = self.store.webhook_secret(&plugin.id, webhook)?;
        if secret.and_then(|secret| is_authentic(webhook.auth_type, &secret, &header, body))
            != Some(true)
        {
            return Ok(WebhookReply::Unauthorized);
        }
        if !plugin.enabled || !plugin.grants.held.contains(Capability::NetworkWebhookInbound) {
            return Ok(WebhookReply::Forbidden);
        }
        let delivery_id =
            header(webhook.idempotency_header.as_deref().unwrap_or("x-chattree-delivery-id"));
        let reply =
            self.journal_webhook(&plugin, webhook, delivery_id.filter(|id| !id.is_empty()), body)?;
        if reply == WebhookReply::Accepted {
            let hook = Hook::new(HookEvent::WebhookReceived, &Session::default())
                .tool(&webhook.event_type);
            self.extensions.directory.queue_hook(hook, 0);
        }
        Ok(reply)
    }

    fn journal_webhook(
        &self,
        plugin: &Plugin,
        webhook: &Webhook,
        delivery_id: Option<&str>,
        body: &[u8],
    ) -> Result<WebhookReply> {
        let (data, text) = event_data(body);
        let event = Event {
            source: format!("webhook:{}", webhook.id),
            data: text,
            ..new_event(&self.clock, &webhook.event_type, &Value::Null)
        };
        let delivery = |tool: usize| Delivery {
            plugin: plugin.id.clone(),
            tool: Some(plugin.tools[tool].id.clone()),
            task: None,
            event: event.clone(),
            origin: Default::default(),
        };
        let tools =
            off_worker_if_large(&event.data, || plugin.consumers(&webhook.event_type, &data));
        let deliveries: Vec<_> = tools.into_iter().map(delivery).collect();
        let receipt =
            delivery_id.map(|id| Sha256::digest(json!([webhook.id, id]).to_string()).to_vec());
        let (writer, max_pending) =
            (self.store.blocking_writer()?, self.services.limits.events.pending);
        Ok(
            match writer.accept_webhook(&plugin.id, receipt.as_deref(), &deliveries, max_pending)? {
                Intake::Accepted => WebhookReply::Accepted,
                Intake::Repeated => WebhookReply::Repeated,
                Intake::JournalFull => WebhookReply::Full,
            },
        )
    }
}

/// Returns the body parsed, for consumers' filters, and as JSON text for the plugin. The original
/// text is kept because parsing would round its numbers.
fn event_data(body: &[u8]) -> (Value, String) {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let text = String::from_utf8_lossy(body);
    match serde_json::from_slice(body) {
        Ok(data) => (data, text.trim().to_owned()),
        Err(_) => {
            let data = json!({"body": text});
            let text = data.to_string();
            (data, text)
        }
    }
}

/// Compares in constant time. Returns `None` if the credential is missing or malformed.
fn is_authentic<'h>(
    auth: WebhookAuth,
    secret: &str,
    header: impl Fn(&str) -> Option<&'h str>,
    body: &[u8],
) -> Option<bool> {
    match auth {
        WebhookAuth::Bearer => {
            let (scheme, token) = header("authorization")?.split_once(' ')?;
            Some(
                scheme.eq_ignore_ascii_case("bearer")
                    && token.trim().as_bytes().ct_eq(secret.as_bytes()).into(),
            )
        }
        WebhookAuth::HmacSha256Raw => {
            let signature =
                hex::decode(header("x-chattree-signature-256")?.trim().strip_prefix("sha256=")?)
                    .ok()?;
            Some(
                Hmac::<Sha256>::new_from_slice(secret.as_bytes())
                    .ok()?
                    .chain_update(body)
                    .verify_slice(&signature)
                    .is_ok(),
            )
        }
    }
}
