//! One `tools/call`, from its place in the queue to its result.

use std::convert::Infallible;
use std::sync::mpsc;
use std::time::Duration;

use chattree_assistant::ModelTool;
use chattree_host::{Error, ErrorKind, Json, Output, Question, Questions, Shown};
use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ElicitRequest, InputRequest, InputRequiredResult,
    ProgressNotificationParam, ProtocolVersion,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use tokio_util::task::AbortOnDropHandle;

use super::queue::QueueSlot;
use super::shared::Shared;
use super::source::OpenHost;
use super::{apps, elicitation, results};

const PROGRESS_PERIOD: Duration = Duration::from_secs(1);
/// The key of the one question in `inputRequests`.
const QUESTION_KEY: &str = "question";

/// A call that has started. Dropping it cancels it.
pub(super) struct Call {
    /// As the client gave it.
    name: String,
    tool: ModelTool,
    work: BoxFuture<'static, chattree_host::Result<Output>>,
    /// None if the client cannot be asked.
    questions: Option<Questions>,
    shown: mpsc::Receiver<Shown>,
}

impl Call {
    pub(super) fn name(&self) -> &str {
        &self.name
    }
}

/// What the transport has taken out of a request, found or reserved for it.
#[derive(Clone, Default)]
pub(super) struct Prepared {
    pub(super) arguments: Option<Json>,
    pub(super) tool: Option<ModelTool>,
    pub(super) slot: Option<QueueSlot>,
}

/// A request for a call, which may be the first of several.
pub(super) struct Exchange<'a> {
    pub(super) shared: &'a Shared,
    pub(super) open: &'a OpenHost,
    pub(super) context: &'a RequestContext<RoleServer>,
}

impl Exchange<'_> {
    pub(super) async fn answer(
        &self,
        request: CallToolRequestParams,
        prepared: Prepared,
    ) -> Result<CallToolResponse, ErrorData> {
        let answer = async {
            match request.request_state {
                Some(_) => self.resume(request).await,
                None => self.start(request, prepared).await,
            }
        };
        tokio::select! {
            biased;
            response = answer => response,
            never = self.report_progress() => match never {},
        }
    }

    async fn start(
        &self,
        request: CallToolRequestParams,
        Prepared { arguments, tool, slot }: Prepared,
    ) -> Result<CallToolResponse, ErrorData> {
        let (host, session, name) =
            (&self.open.host, &self.shared.session, request.name.into_owned());
        let tool = match tool {
            None => ModelTool::find(host, &name).await.map_err(super::handler::internal)?,
            found => found,
        };
        let tool = tool.ok_or_else(|| {
            let message = format!("there is no tool \"{name:.80}\"; list the tools again");
            ErrorData::invalid_params(message, None)
        })?;
        let arguments =
            arguments.unwrap_or_else(|| Json::from(&request.arguments.unwrap_or_default().into()));
        // A parked call gives its place up, since its client may never come back.
        let _place = match self.wait_for_turn(&tool, arguments.as_str().len(), slot).await {
            Ok(place) => place,
            Err(error) => return self.complete(&tool, Err(error), Vec::new()).await,
        };
        let (session, questions) = match self.takes_forms().then(|| host.questions(session.clone()))
        {
            Some((session, questions)) => (session, Some(questions)),
            None => (session.clone(), None),
        };
        let (on_shown, shown) = mpsc::channel();
        let request = tool.json_request(arguments).session(session).validate();
        let request = request.on_shown(move |it| _ = on_shown.send(it));
        let work = self.open.clone().invoke(request).boxed();
        self.run(Call { name, tool, work, questions, shown }).await
    }

    async fn wait_for_turn(
        &self,
        tool: &ModelTool,
        bytes: usize,
        slot: Option<QueueSlot>,
    ) -> chattree_host::Result<impl Sized + use<>> {
        let (Shared { queues, output, .. }, host) = (self.shared, &self.open.host);
        let place = match slot {
            Some(slot) => slot.await?,
            None => queues.enqueue(&host.plugin(&tool.tool().plugin)?, bytes).await?,
        };
        if let Some(output) = output {
            output.has_room().await;
        }
        Ok(place)
    }

    async fn resume(&self, request: CallToolRequestParams) -> Result<CallToolResponse, ErrorData> {
        let state = request.request_state.unwrap_or_default();
        let (call, question) = self.shared.parked.take(&state, &request.name).ok_or_else(|| {
            let message = "no call waits under this requestState: it was answered, has expired, or \
                           the server has restarted. The call was not made again";
            ErrorData::invalid_params(message, None)
        })?;
        let response = request.input_responses.and_then(|mut all| all.remove(QUESTION_KEY));
        if let Some(result) = response.and_then(|it| serde_json::from_value(it).ok()) {
            elicitation::answer(&question, result);
        } else if question.closed().now_or_never().is_none()
            && let Some(form) = elicitation::request(&question, self.shared.is_local())
        {
            return Ok(self.park(call, question, form));
        }
        self.run(call).await
    }

    async fn run(&self, mut call: Call) -> Result<CallToolResponse, ErrorData> {
        tokio::select! {
            biased;
            outcome = &mut call.work => {
                let shown = call.shown.try_iter().collect();
                self.complete(&call.tool, outcome, shown).await
            }
            (question, form) = self.attend(call.questions.as_mut()) => {
                call.work = in_background(call.work);
                Ok(self.park(call, question, form))
            }
        }
    }

    /// Asks the client the call's questions. It returns only with one for which the call must be parked.
    async fn attend(&self, questions: Option<&mut Questions>) -> (Question, ElicitRequest) {
        let Some(questions) = questions else { return std::future::pending().await };
        loop {
            // A question that is dropped counts as one that nobody could be asked.
            let question = questions.next().await;
            let Some(form) = elicitation::request(&question, self.shared.is_local()) else {
                continue;
            };
            if self.version() >= ProtocolVersion::V_2026_07_28 {
                return (question, form);
            }
            tokio::select! {
                result = elicitation::send(&self.context.peer, form) => {
                    if let Some(result) = result {
                        elicitation::answer(&question, result);
                    }
                }
                () = question.closed() => {}
                () = self.shared.input_closed.cancelled() => {}
            }
        }
    }

    fn park(&self, call: Call, question: Question, form: ElicitRequest) -> CallToolResponse {
        let requests = [(QUESTION_KEY.to_owned(), InputRequest::Elicitation(form))].into();
        let state = self.shared.parked.park(call, question);
        CallToolResponse::InputRequired(InputRequiredResult::new(Some(requests), Some(state)))
    }

    async fn complete(
        &self,
        tool: &ModelTool,
        outcome: chattree_host::Result<Output>,
        shown: Vec<Shown>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (host, version) = (&self.open.host, self.version());
        let meta = apps::result_meta(self.context, host, outcome.as_ref().ok(), &shown).await;
        let mut result =
            results::describe(self.shared, host, tool.tool(), outcome, shown, &version).await?;
        result.meta = meta;
        Ok(result.into())
    }

    /// Plugins do not say how far they are, so this counts seconds. It also keeps a client from timing
    /// out while its user thinks about a question.
    async fn report_progress(&self) -> Infallible {
        if let Some(token) = self.context.meta.get_progress_token() {
            for seconds in 1..=u32::MAX {
                tokio::time::sleep(PROGRESS_PERIOD).await;
                let progress = ProgressNotificationParam::new(token.clone(), seconds.into());
                let progress = progress.with_message(format!("Running for {seconds} s"));
                _ = self.context.peer.notify_progress(progress).await;
            }
        }
        std::future::pending().await
    }

    fn version(&self) -> ProtocolVersion {
        self.context.protocol_version().unwrap_or_default()
    }

    /// An `elicitation` capability that names no mode stands for forms.
    fn takes_forms(&self) -> bool {
        let elicitation = self.context.client_capabilities().and_then(|it| it.elicitation);
        elicitation.is_some_and(|it| it.form.is_some() || it.url.is_none())
    }
}

/// Lets a parked call notice that its question has timed out, and free what it holds.
fn in_background(
    work: BoxFuture<'static, chattree_host::Result<Output>>,
) -> BoxFuture<'static, chattree_host::Result<Output>> {
    let failed = |error| Err(Error::new(ErrorKind::Trap, format!("the call failed: {error}")));
    AbortOnDropHandle::new(tokio::spawn(work))
        .map(move |ended| ended.unwrap_or_else(failed))
        .boxed()
}
