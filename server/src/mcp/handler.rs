//! The answers to a client's requests.

use std::sync::{Arc, OnceLock};

use chattree_assistant::{Catalog, ModelTool};
use chattree_host::{Error, Json};
use http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::task::AbortOnDropHandle;
use tracing::{Instrument, Span};

use super::call::{Exchange, Prepared};
use super::files::Files;
use super::shared::Shared;
use super::source::{HostSource, OpenHost};
use super::{apps, tool_list};

const INSTRUCTIONS: &str = "These tools are the user's Chattree plugins. A card's button with a \
    command, such as `[1] Undo → /tally add x -1`, is pressed by calling that command's tool with \
    the whole line as `input`. When a call is denied, show the user the command in its result: \
    granting a capability is their decision.";

/// One session, or one request of a client that has none.
pub(super) struct Handler {
    shared: Arc<Shared>,
    /// Tells the client of changes to the tools, until the session ends.
    notifier: OnceLock<AbortOnDropHandle<()>>,
}

impl Handler {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, notifier: OnceLock::new() }
    }

    async fn open(&self) -> Result<OpenHost, ErrorData> {
        self.shared.source.open().await.map_err(internal)
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_resources().enable_tools();
        let mut capabilities = capabilities.enable_tool_list_changed().build();
        capabilities.extensions = Some(apps::server_capabilities());
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("chattree", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let _turn = self.shared.turn_to_answer().await;
        let open = self.open().await?;
        let tools = match self.shared.source {
            HostSource::Own(_) => self.shared.tools.list(&open.host).await,
            HostSource::User(..) => open.host.tools().await,
        };
        let has_view = apps::is_supported(&context);
        let describe = |tool: &ModelTool| {
            let mut described = tool_list::describe(tool);
            described.meta = has_view.then(|| apps::tool_meta(&open.host, tool.tool())).flatten();
            described
        };
        let catalog = Catalog::new(tools.map_err(internal)?);
        Ok(ListToolsResult::with_all_items(catalog.tools().iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (prepared, span) = match context.extensions.remove::<Parts>() {
            Some(mut head) => {
                let arguments = head.extensions.remove::<Option<Json>>().flatten();
                (Prepared { arguments, ..Prepared::default() }, head.extensions.remove())
            }
            None => (context.extensions.remove().unwrap_or_default(), None),
        };
        let open = self.open().await?;
        let exchange = Exchange { shared: &self.shared, open: &open, context: &context };
        // Boxed, since rmcp and tokio copy this function's future a dozen times.
        let answer = Box::pin(exchange.answer(request, prepared));
        // `run_until_cancelled` would poll the call first. That starts a cancelled call whose turn
        // has just come, and one poll can be enough to run it to its end.
        tokio::select! {
            biased;
            () = context.ct.cancelled() => {
                Ok(CallToolResult::error(vec![ContentBlock::text("the call was cancelled")]).into())
            }
            response = answer.instrument(span.unwrap_or_else(Span::none)) => response,
        }
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let _turn = self.shared.turn_to_answer().await;
        let mut resources = self.shared.files.list(&self.open().await?.host);
        resources.extend(apps::is_supported(&context).then(apps::resource));
        Ok(ListResourcesResult::with_all_items(resources))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let _turn = self.shared.turn_to_answer().await;
        let contents = match request.uri.as_str() {
            apps::VIEW_URI => apps::contents(),
            uri => Files::read(&self.open().await?.host, uri).await?,
        };
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    /// A client that sent `initialize` is notified of changes without subscribing.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.shared.tools.changes();
        let notify = async move {
            while changes.changed().await.is_ok()
                && context.peer.notify_tool_list_changed().await.is_ok()
            {}
        };
        self.notifier.get_or_init(|| AbortOnDropHandle::new(tokio::spawn(notify)));
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    /// From protocol version 2026-07-28 on, a client subscribes to them.
    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.shared.tools.changes();
        let announce = async {
            while changes.changed().await.is_ok() {
                // It refuses what the client did not ask for.
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        let announce = self.shared.input_closed.run_until_cancelled(announce);
        context.request_context().ct.run_until_cancelled(announce).await;
        Ok(())
    }
}

pub(super) fn internal(error: Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
