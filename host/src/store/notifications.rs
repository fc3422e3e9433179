//! When each plugin sent its notifications, for its quota.

use chattree_wit::host::notifications::Receipt;
use rusqlite::params;

use super::{Result, Writer, events};
use crate::{PluginId, ServiceError};

const MINUTE_MS: i64 = 60_000;
const HOUR_MS: i64 = 60 * MINUTE_MS;
/// How long a notification can be withdrawn.
const REMEMBERED_MS: i64 = 7 * 24 * HOUR_MS;

impl Writer<'_> {
    /// Gives a notification its id, unless the plugin has sent `quota` in the last hour. With its title
    /// and body as `text`, it is also logged as an event, whose id is given too.
    pub(crate) fn add_notification(
        self,
        plugin: &PluginId,
        text: Option<(&str, &str)>,
        quota: usize,
    ) -> Result<(Receipt, Option<u64>)> {
        let (store, now) = (self.store, self.store.clock.millis());
        // A refusal is the inner result, so that the tidying before it is committed.
        self.commit_and_signal(|db| {
            // Without this, a clock that was a year ahead would use up the quota for a year.
            let rewind = "UPDATE notifications SET sent = ?2 WHERE plugin = ?1 AND sent > ?2";
            db.execute(rewind, params![plugin, now])?;
            let prune = "DELETE FROM notifications WHERE plugin = ? AND sent <= ?";
            db.execute(prune, params![plugin, now - REMEMBERED_MS])?;
            let usage = "SELECT count(*), min(sent) FROM notifications WHERE plugin = ? AND sent > ?";
            let (used, oldest): (usize, Option<i64>) =
                db.query_row(usage, params![plugin, now - HOUR_MS], |row| row.try_into())?;
            if used >= quota {
                let minutes = (oldest.unwrap_or(now) + HOUR_MS - now + MINUTE_MS - 1) / MINUTE_MS;
                return Ok(Err(ServiceError::LimitExceeded(format!(
                    "a plugin may send {quota} notifications in any hour; try again in {minutes} min"
                )).into()));
            }
            let insert = "INSERT INTO notifications(plugin, sent) VALUES(?, ?) RETURNING id";
            let id = db.query_row(insert, params![plugin, now], |row| row.get(0))?;
            let event = text.map(|text| events::log_notification(store, db, (plugin, id), text));
            let remaining_quota = (quota - used - 1).try_into().unwrap_or(u32::MAX);
            Ok(Ok((Receipt { id, remaining_quota }, event.transpose()?)))
        })?
    }

    /// Gives the id of its event, if the plugin had such a notification on show.
    pub(crate) fn withdraw_notification(self, plugin: &PluginId, id: u32) -> Result<Option<u64>> {
        const WITHDRAW: &str =
            "UPDATE notifications SET withdrawn = 1 WHERE id = ? AND plugin = ? AND NOT withdrawn";
        let store = self.store;
        self.commit_and_signal(|db| {
            let was_there = db.execute(WITHDRAW, params![id, plugin])? > 0;
            was_there.then(|| events::log_withdrawal(store, db, (plugin, id))).transpose()
        })
    }
}
