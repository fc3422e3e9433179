//! The session's two streams, as rmcp uses them.

use std::io;
use std::sync::Arc;

use chattree_assistant::ModelTool;
use chattree_host::{Host, PluginKind};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::AsyncRead;

use super::call::Prepared;
use super::input::{self, HeldArguments, MAX_PARSED_BYTES};
use super::output::Output;
use super::shared::Shared;

struct Streams<T> {
    lines: T,
    arguments: HeldArguments,
    output: Output,
    host: Host,
    shared: Arc<Shared>,
}

pub(super) fn new(
    input: impl AsyncRead + Send + Unpin + 'static,
    output: Output,
    host: Host,
    shared: Arc<Shared>,
) -> impl Transport<RoleServer, Error = io::Error> + 'static {
    // With room to spare, an input that is too large fails as a call, which says why.
    let max_line = host.limits().call.max_payload_bytes.saturating_mul(2).max(2 * MAX_PARSED_BYTES);
    let arguments = HeldArguments::default();
    let input = input::prepared(input, max_line, arguments.clone());
    let lines = AsyncRwTransport::new_server(input, output.as_writer())
        .with_max_line_length(MAX_PARSED_BYTES);
    Streams { lines, arguments, output, host, shared }
}

impl<T: Transport<RoleServer, Error = io::Error>> Transport<RoleServer> for Streams<T> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    /// A call gets its arguments back, and for a legacy plugin its place in the queue. rmcp gives each
    /// request a task of its own, so their order is known only here.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.output.has_room().await;
        let (Shared { queues, input_closed, .. }, host) = (&*self.shared, &self.host);
        let Some(mut message) = self.lines.receive().await else {
            input_closed.cancel();
            return None;
        };
        let arguments = self.arguments.take();
        if let ClientJsonRpcMessage::Request(request) = &mut message
            && let ClientRequest::CallToolRequest(call) = &mut request.request
            && call.params.request_state.is_none()
        {
            let tool = ModelTool::find_declared(host, &call.params.name).ok().flatten();
            let plugin = tool.as_ref().and_then(|tool| host.plugin(&tool.tool().plugin).ok());
            let bytes = arguments.as_ref().map_or(0, |json| json.as_str().len());
            let legacy = plugin.filter(|plugin| plugin.kind() == PluginKind::Legacy);
            let slot = legacy.map(|plugin| queues.enqueue(&plugin, bytes));
            call.extensions.insert(Prepared { arguments, tool, slot });
        }
        Some(message)
    }

    async fn close(&mut self) -> io::Result<()> {
        self.lines.close().await
    }
}
