//! The tools of one turn, and the model's calls of them.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc;

use chattree_host::providers::ChatTool;
use chattree_host::{Audience, Error, ErrorKind, Host, Json, Output, Result, Session};
use futures::stream::{self, BoxStream, StreamExt};
use tokio::sync::mpsc::UnboundedSender;

use crate::remedies::{AskTheUser, denial_notice};
use crate::results::cut;
use crate::tidy::{Call, require_listed_keys};
use crate::{Catalog, ModelTool, Turn, TurnEvent, failure_text, result_text, shown_text};

const MAX_CALLS_PER_STEP: usize = 32;

pub(crate) struct Toolbox<'a> {
    host: &'a Host,
    catalog: Catalog,
    /// The names of the tools that the user is not asked about.
    allowed: HashSet<String>,
    session: Session,
    events: &'a UnboundedSender<TurnEvent>,
    max_result_bytes: usize,
}

impl<'a> Toolbox<'a> {
    pub(crate) async fn new(
        host: &'a Host,
        turn: Turn,
        events: &'a UnboundedSender<TurnEvent>,
        max_result_bytes: usize,
    ) -> Result<Self> {
        let mut catalog = Catalog::new(match turn.tools {
            Some(tools) => tools,
            None => host.tools().await?,
        });
        let name = |given: &String| catalog.require(given).map(|tool| tool.name().to_owned());
        let mut allowed = turn.allowed.iter().map(name).collect::<Result<HashSet<_>>>()?;
        if let Some(only) = turn.only {
            let warn = |error: Error| tracing::warn!("{error}");
            let only: HashSet<_> =
                only.iter().filter_map(|it| name(it).map_err(warn).ok()).collect();
            catalog.retain(|tool| only.contains(tool.name()));
            allowed = only;
        }
        Ok(Self { host, catalog, allowed, session: turn.session, events, max_result_bytes })
    }

    /// A tool of more than `max_bytes` is left out, so that one plugin cannot fail every turn.
    pub(crate) fn offered(&self, max_bytes: usize) -> Vec<ChatTool> {
        let offer = |tool: &ModelTool| {
            let (name, description) = (tool.name(), tool.description());
            let schema = Json::from(&tool.input_schema().into());
            if description.len() + schema.as_str().len() > max_bytes {
                tracing::warn!(
                    "the model does not get the tool {name}, whose description and schema would take \
                     half its context; raise assistant.context_tokens, or disable the plugin"
                );
                return None;
            }
            Some(ChatTool::new(name, description, schema))
        };
        self.catalog.tools().iter().filter_map(offer).collect()
    }

    /// Makes the calls, and gives each one's position and the text for the model as it ends.
    ///
    /// They run side by side, except that calls to a plugin keep their order if one of them may change
    /// something.
    pub(crate) fn run(&self, calls: Vec<Call>) -> BoxStream<'_, (usize, String)> {
        let tool = |it: &Call| self.catalog.find(&it.call.name).map(ModelTool::tool);
        let writers = calls.iter().filter_map(tool).filter(|tool| !tool.effects.is_read_only);
        let mut queues: HashMap<_, _> = writers.map(|tool| (&tool.plugin, Vec::new())).collect();
        let mut alone = Vec::new();
        for (at, call) in calls.into_iter().enumerate() {
            let queue = tool(&call).and_then(|tool| queues.get_mut(&tool.plugin));
            let run = stream::once(async move { (at, self.call(at, call).await) }).boxed();
            queue.unwrap_or(&mut alone).push(run);
        }
        alone.extend(queues.into_values().map(|queue| stream::iter(queue).flatten().boxed()));
        stream::select_all(alone).boxed()
    }

    async fn call(&self, position: usize, Call { call, arguments }: Call) -> String {
        _ = self.events.send(TurnEvent::ToolCall(call.clone()));
        // Lets the call be shown before any question about it.
        tokio::task::yield_now().await;
        let (on_shown, shown) = mpsc::channel();
        let outcome = if position < MAX_CALLS_PER_STEP {
            self.invoke(&call.name, arguments, on_shown).await
        } else {
            let message = format!("not called: make at most {MAX_CALLS_PER_STEP} calls at a time");
            Err(Error::new(ErrorKind::Usage, message))
        };
        let plugin = self.catalog.find(&call.name).map(|tool| tool.tool().plugin.clone());
        let info = plugin.as_ref().and_then(|id| self.host.plugin(id.as_str()).ok());
        let mut parts = match &outcome {
            Ok(output) => {
                let denied = &output.denied_capabilities;
                let notice = info.and_then(|info| denial_notice(denied, &info, &AskTheUser));
                notice.into_iter().chain(describe(output)).collect()
            }
            Err(error) => {
                vec![format!("Error: {}", failure_text(error, info.as_ref(), &AskTheUser))]
            }
        };
        parts.extend(shown.try_iter().map(|text| format!("[The user was also shown:]\n{text}")));
        _ = self.events.send(TurnEvent::ToolResult { call, plugin, outcome: outcome.into() });
        cut(&parts.join("\n"), self.max_result_bytes)
    }

    async fn invoke(
        &self,
        name: &str,
        arguments: Result<Json>,
        on_shown: mpsc::Sender<String>,
    ) -> Result<Output> {
        let tool = self.catalog.require(name)?;
        let (events, plugin) = (self.events.clone(), tool.tool().plugin.clone());
        let arguments = arguments?;
        require_listed_keys(tool, &arguments)?;
        let request = tool.json_request(arguments).session(self.session.clone()).validate();
        let request = request.on_shown(move |shown| {
            _ = on_shown.send(shown_text(&shown));
            _ = events.send(TurnEvent::Shown { plugin: plugin.clone(), shown });
        });
        let is_allowed = self.allowed.contains(tool.name());
        self.host.invoke(if is_allowed { request } else { request.ask_approval() }).await
    }
}

/// Notes go before the result's text, which may be cut.
fn describe(output: &Output) -> Vec<String> {
    let files = output.files.iter().map(|file| format!("[The user has the file {}.]", file.name));
    let seen = (output.audience == Audience::User)
        .then(|| "[The user has already been shown this result. Do not repeat it.]".to_owned());
    files.chain(seen).chain([result_text(output)]).collect()
}
