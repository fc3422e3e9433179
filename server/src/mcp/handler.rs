//! The answers to a client's requests.

use std::sync::Arc;

use chattree_assistant::ModelTool;
use chattree_assistant::remedies::{self, Remedies};
use chattree_host::{Error, Host, Json, Output, Session};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ProtocolVersion,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::files::Files;
use super::queue::{QueueSlot, Queues};
use super::{ToolList, output, results};

const INSTRUCTIONS: &str = "These tools are the user's Chattree plugins. A card's button with a \
    command, such as `[1] Undo → /tally add x -1`, is pressed by calling that command's tool with \
    the whole line as `input`. When a call is denied, show the user the command in its result: \
    granting a capability is their decision.";

pub(super) struct Handler {
    host: Host,
    tools: Arc<ToolList>,
    queues: Arc<Queues>,
    output: output::Output,
    files: Files,
    remedies: Box<dyn Remedies>,
    session: Session,
}

impl Handler {
    pub(super) fn new(
        host: Host,
        tools: Arc<ToolList>,
        queues: Arc<Queues>,
        output: output::Output,
        remedies: Box<dyn Remedies>,
    ) -> Self {
        let mut session = Session::new("mcp").with_channel("mcp");
        if let Ok(folder) = std::env::current_dir() {
            session = session.with_working_dir(folder.to_string_lossy());
        }
        Self { files: Files::new(host.clone()), host, tools, queues, output, remedies, session }
    }

    async fn invoke(
        &self,
        tool: &ModelTool,
        arguments: Json,
        slot: Option<QueueSlot>,
    ) -> Result<Output, Error> {
        let _place = match slot {
            Some(slot) => slot.await?,
            None => {
                self.queues
                    .enqueue(&self.host.plugin(&tool.tool().plugin)?, arguments.as_str().len())
                    .await?
            }
        };
        self.output.has_room().await;
        self.host.invoke(tool.json_request(arguments).session(self.session.clone())).await
    }

    async fn call(
        &self,
        request: CallToolRequestParams,
        arguments: Option<Json>,
        slot: Option<QueueSlot>,
        takes_links: bool,
    ) -> Result<CallToolResult, ErrorData> {
        let tool = ModelTool::find(&self.host, &request.name).await.map_err(internal)?;
        let tool = &tool.ok_or_else(|| {
            let message =
                format!("there is no tool \"{:.80}\"; list the tools again", request.name);
            ErrorData::invalid_params(message, None)
        })?;
        let arguments =
            arguments.unwrap_or_else(|| Json::from(&request.arguments.unwrap_or_default().into()));
        let output = match self.invoke(tool, arguments, slot).await {
            Ok(output) => output,
            Err(error) => return Ok(results::failure(&error, self.hint(&error, tool).as_deref())),
        };
        let mut result = results::success(&output);
        result.content.extend(self.denial_notice(&output).map(ContentBlock::text));
        for resource in output.files.iter().map(|file| self.files.offer(file)) {
            result.content.push(match takes_links {
                true => ContentBlock::resource_link(resource),
                false => ContentBlock::resource(self.files.read(&resource.uri).await?),
            });
        }
        Ok(result)
    }

    fn denial_notice(&self, output: &Output) -> Option<String> {
        let plugin = self.host.plugin(&output.plugin).ok()?;
        remedies::denial_notice(&output.denied_capabilities, &plugin, &*self.remedies)
    }

    fn hint(&self, error: &Error, tool: &ModelTool) -> Option<String> {
        remedies::hint(error, &self.host.plugin(&tool.tool().plugin).ok()?, &*self.remedies)
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_resources().enable_tools();
        ServerConfig::new(capabilities.enable_tool_list_changed().build())
            .with_server_info(Implementation::new("chattree", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let _turn = self.output.turn_to_answer().await;
        self.tools.list().await.map(ListToolsResult::with_all_items).map_err(internal)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let takes_links =
            context.protocol_version().is_none_or(|it| it >= ProtocolVersion::V_2025_06_18);
        let arguments = context.extensions.remove::<Option<Json>>().flatten();
        let call =
            self.call(request, arguments, context.extensions.remove::<QueueSlot>(), takes_links);
        let cancelled =
            || Ok(CallToolResult::error(vec![ContentBlock::text("the call was cancelled")]));
        context.ct.run_until_cancelled(call).await.unwrap_or_else(cancelled).map(Into::into)
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let _turn = self.output.turn_to_answer().await;
        Ok(ListResourcesResult::with_all_items(self.files.list()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let _turn = self.output.turn_to_answer().await;
        Ok(ReadResourceResult::new(vec![self.files.read(&request.uri).await?]).into())
    }

    /// A client that sent `initialize` is notified of changes without subscribing.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.tools.changes();
        while changes.changed().await.is_ok()
            && context.peer.notify_tool_list_changed().await.is_ok()
        {}
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    /// From protocol version 2026-07-28 on, a client subscribes to them.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.tools.changes();
        let announce = async {
            while changes.changed().await.is_ok() {
                // It refuses what the client did not ask for.
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        context.request_context().ct.run_until_cancelled(announce).await;
        Ok(())
    }
}

fn internal(error: Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
