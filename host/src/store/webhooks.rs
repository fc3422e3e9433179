//! Webhooks' secrets, and the delivery ids that have been accepted.

use rusqlite::{Connection, OptionalExtension, params};

use super::{Delivery, Result, Store, Writer, deliveries};
use crate::PluginId;
use crate::base::random;
use crate::manifest::Webhook;

/// How many of a plugin's delivery ids are remembered.
const RECEIPTS: u32 = 10_000;

/// What became of a webhook's event.
pub(crate) enum Intake {
    Accepted,
    Repeated,
    JournalFull,
}

impl Store {
    pub(crate) fn webhook_secret(
        &self,
        plugin: &PluginId,
        webhook: &Webhook,
    ) -> Result<Option<String>> {
        self.read(|db| secret(self, db, plugin, webhook))
    }
}

impl Writer<'_> {
    /// The secret of each webhook. It is made anew if it is missing, or with `rotate`.
    pub(crate) fn ensure_webhook_secrets(
        self,
        plugin: &PluginId,
        webhooks: &[Webhook],
        rotate: bool,
    ) -> Result<Vec<String>> {
        let store = self.store;
        self.commit(|db| {
            let ensure = |webhook| {
                let known = if rotate { None } else { secret(store, db, plugin, webhook)? };
                known.map_or_else(|| new_secret(store, db, plugin, webhook), Ok)
            };
            webhooks.iter().map(ensure).collect()
        })
    }

    /// Journals one request's deliveries, unless its `receipt` has been seen before.
    pub(crate) fn accept_webhook(
        self,
        plugin: &PluginId,
        receipt: Option<&[u8]>,
        new_deliveries: &[Delivery],
        max_pending: usize,
    ) -> Result<Intake> {
        const IS_KNOWN: &str = "SELECT 1 FROM webhook_receipts WHERE plugin = ? AND hash = ?";
        const INSERT: &str = "INSERT INTO webhook_receipts(plugin, hash) VALUES(?, ?)";
        const PRUNE: &str = "DELETE FROM webhook_receipts WHERE plugin = ?1
             AND id <= (SELECT id FROM webhook_receipts WHERE plugin = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)";
        self.metered().commit_and_signal(|db| {
            if db.prepare_cached(IS_KNOWN)?.exists(params![plugin, receipt])? {
                return Ok(Intake::Repeated);
            }
            if deliveries::count(db, plugin)? + new_deliveries.len() > max_pending {
                return Ok(Intake::JournalFull);
            }
            if receipt.is_some() {
                db.execute(INSERT, params![plugin, receipt])?;
                db.execute(PRUNE, params![plugin, RECEIPTS])?;
            }
            new_deliveries.iter().try_for_each(|delivery| deliveries::add(db, delivery))?;
            Ok(Intake::Accepted)
        })
    }
}

fn secret(
    store: &Store,
    db: &Connection,
    plugin: &PluginId,
    webhook: &Webhook,
) -> Result<Option<String>> {
    let (name, label) = secret_names(plugin, webhook);
    let sql = "SELECT sealed FROM secrets WHERE plugin = ? AND name = ?";
    let sealed: Option<Vec<u8>> =
        db.query_row(sql, params![plugin, name], |row| row.get(0)).optional()?;
    Ok(sealed.map(|sealed| store.vault.open(&label, &sealed)).transpose()?)
}

fn new_secret(
    store: &Store,
    db: &Connection,
    plugin: &PluginId,
    webhook: &Webhook,
) -> Result<String> {
    let ((name, label), secret) =
        (secret_names(plugin, webhook), random::id(&random::id("whsec_")));
    let sealed = store.vault.seal(&label, &secret)?;
    db.execute(
        "INSERT OR REPLACE INTO secrets(plugin, name, sealed) VALUES(?, ?, ?)",
        params![plugin, name, sealed],
    )?;
    Ok(secret)
}

/// A secret's name in the store, and its label in the vault.
fn secret_names(plugin: &PluginId, webhook: &Webhook) -> (String, String) {
    (format!("webhook:{}", webhook.id), format!("the webhook \"{}\" of {plugin}", webhook.id))
}
