//! What the sessions of one server have in common.

use std::sync::Arc;

use chattree_assistant::remedies::Remedies;
use chattree_host::{Host, Limits, Session};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::files::Files;
use super::output::Output;
use super::parked::ParkedCalls;
use super::queue::Queues;
use super::source::HostSource;
use super::tool_list::ToolList;

pub(super) struct Shared {
    pub(super) source: HostSource,
    pub(super) tools: Arc<ToolList>,
    pub(super) queues: Queues,
    pub(super) files: Files,
    pub(super) parked: ParkedCalls,
    pub(super) remedies: Box<dyn Remedies>,
    pub(super) session: Session,
    /// The stream to a client that started this process. None over HTTP.
    pub(super) output: Option<Output>,
    /// Cancelled when no client can send anything more.
    pub(super) input_closed: CancellationToken,
}

impl Shared {
    pub(super) fn new(
        source: HostSource,
        limits: &Limits,
        remedies: Box<dyn Remedies>,
        output: Option<Output>,
        input_closed: CancellationToken,
    ) -> Self {
        let mut session = Session::new("mcp").with_channel("mcp");
        if let Some(folder) = output.as_ref().and_then(|_| std::env::current_dir().ok()) {
            session = session.with_working_dir(folder.to_string_lossy());
        }
        Self {
            tools: Arc::new(ToolList::new(output.is_none())),
            queues: Queues::new(limits.call),
            files: Files::default(),
            parked: ParkedCalls::new(limits),
            source,
            remedies,
            session,
            output,
            input_closed,
        }
    }

    /// Drop the handle with the server. Left running, the task would start the extensions again to
    /// list their tools.
    pub(super) fn watch_tools(&self, host: &Host) -> AbortOnDropHandle<()> {
        AbortOnDropHandle::new(tokio::spawn(self.tools.clone().watch(host.clone(), host.events())))
    }

    /// Whether the client's user may read this machine's disk.
    pub(super) fn is_local(&self) -> bool {
        self.output.is_some()
    }

    /// See [`Output::turn_to_answer`].
    pub(super) async fn turn_to_answer(&self) -> Option<impl Sized> {
        Some(self.output.as_ref()?.turn_to_answer().await)
    }
}
