//! The user's approval of a model's call. What a model asks for may come from text that an attacker
//! wrote, such as a web page that another tool fetched.

use std::sync::Arc;

use super::{Dispatcher, input_json};
use crate::caller::Consent;
use crate::execution::{Job, Target};
use crate::registry::Plugin;
use crate::{AuditAction, Error, ErrorKind, Result};

impl Dispatcher {
    pub(super) async fn require_approval(&self, job: &mut Job) -> Result<()> {
        let (plugin, gate, (id, name)) = (&job.plugin, &self.executor.gate, job.names());
        let declared =
            if let Target::Declared(at) = job.tool { plugin.tools.get(at) } else { None };
        if !plugin.effects(declared).needs_approval || gate.store.is_tool_allowed(&plugin.id, id)? {
            return Ok(());
        }
        let arguments = input_json(&job.trigger).parse().map_err(|error| {
            Error::new(ErrorKind::Usage, format!("the arguments are not JSON: {error}"))
        })?;
        let caller = gate.caller(plugin.clone(), job.context.clone());
        let detail = format!("a model's call of {id}");
        let answer = gate.approve(&caller, name, arguments).await;
        let outcome = match answer {
            Some(Consent::Once | Consent::Always) => self.still_the_same(plugin)?.ok_or(
                "its plugin was changed or disabled while the user was being asked; call it again",
            ),
            Some(_) => Err("the user did not approve it; do not try it another way"),
            None => Err(
                "it needs the user's approval, and nobody can be asked here; the user can allow the tool",
            ),
        };
        let current = match outcome {
            Ok(current) => current,
            Err(reason) => {
                gate.record(&plugin.id, AuditAction::Denied, detail).await;
                let message = format!("{name} was not called: {reason}");
                return Err(Error::new(ErrorKind::NotApproved, message));
            }
        };
        if matches!(answer, Some(Consent::Always)) {
            let (plugin, id) = (plugin.id.clone(), id.to_owned());
            let allow = gate.store.write_to_completion(move |it| it.allow_tool(&plugin, &id, true));
            if let Err(error) = allow.await {
                tracing::warn!("the approval of {name} holds for this call only: {error}");
            }
        } else {
            gate.record(&plugin.id, AuditAction::GrantedOnce, detail).await;
        }
        job.plugin = current;
        Ok(())
    }

    /// The plugin with the grants that it has now, unless the user would be approving other code.
    fn still_the_same(&self, asked: &Plugin) -> Result<Option<Arc<Plugin>>> {
        let is_same = |now: &Arc<Plugin>| {
            now.enabled && now.sha256 == asked.sha256 && now.manifest == asked.manifest
        };
        Ok(self.plugins.try_find(&asked.id)?.filter(is_same))
    }
}
