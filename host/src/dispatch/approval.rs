//! The user's approval of a model's call. What a model asks for may come from text that an attacker
//! wrote, such as a web page that another tool fetched.

use super::{Dispatcher, input_json};
use crate::caller::Consent;
use crate::execution::{Job, Target};
use crate::{AuditAction, Error, ErrorKind, Result};

impl Dispatcher {
    pub(super) async fn require_approval(&self, job: &Job) -> Result<()> {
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
        let reason = match gate.approve(&caller, name, arguments).await {
            Some(Consent::Once) => {
                gate.record(&plugin.id, AuditAction::GrantedOnce, detail).await;
                return Ok(());
            }
            Some(Consent::Always) => {
                let (plugin, id) = (plugin.id.clone(), id.to_owned());
                let allow =
                    gate.store.write_to_completion(move |it| it.allow_tool(&plugin, &id, true));
                if let Err(error) = allow.await {
                    tracing::warn!("the approval of {name} holds for this call only: {error}");
                }
                return Ok(());
            }
            Some(_) => "the user did not approve it; do not try it another way",
            None => {
                "it needs the user's approval, and nobody can be asked here; the user can allow the tool"
            }
        };
        gate.record(&plugin.id, AuditAction::Denied, detail).await;
        Err(Error::new(ErrorKind::NotApproved, format!("{name} was not called: {reason}")))
    }
}
