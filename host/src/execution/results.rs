//! Checks what a guest returned.

use chattree_wit::host::calls;

use super::Executor;
use crate::base::off_worker_if_large;
use crate::{Caller, Capability, Content, Error, ErrorKind, Output, Result, ServiceError};

impl Executor {
    /// Turns what a guest returned into a result that is safe to hand on.
    pub(super) fn accept(
        &self,
        caller: &Caller,
        answer: Result<calls::Output, ServiceError>,
    ) -> Result<Output> {
        let output = answer.map_err(|error| self.services.reported(caller, error));
        let checked = output.and_then(|output| self.check(caller, output));
        checked.map_err(|error| error.with_denied(caller.denied()))
    }

    fn check(&self, caller: &Caller, output: calls::Output) -> Result<Output> {
        let (id, limit) = (caller.plugin_id(), caller.plugin().budget.payload_bytes);
        let (calls::Content::Text(text)
        | calls::Content::Data(text)
        | calls::Content::Card(calls::CardContent { text, .. })) = &output.content;
        if text.len() > limit {
            let message = format!(
                "{id} returned {} bytes and may return {limit}; return less, or {}",
                text.len(),
                caller.plugin().budget.remedies.payload
            );
            return Err(Error::new(ErrorKind::Abi, message));
        }
        let content = match output.content {
            calls::Content::Text(text) => Content::Text(text),
            calls::Content::Card(calls::CardContent { text, card }) => {
                caller.require_now(Capability::UiComponents, "returning a card").map_err(Error::from_service)?;
                Content::Card { text, card: self.services.ui.fit_to_limits(card) }
            }
            calls::Content::Data(json) => Content::Json(off_worker_if_large(&json, || json.parse()).map_err(|error| {
                Error::new(ErrorKind::Abi, format!("{id} returned data that is not JSON ({error}); return it as text instead"))
            })?),
        };
        let files = self.services.file_store.attachments(id, &output.files);
        let (audience, denied_capabilities) = (output.audience, caller.denied().to_vec());
        Ok(Output { plugin: id.clone(), content, files, audience, denied_capabilities })
    }
}
