//! The loop: ask the model, make its calls, and ask again.

use std::fmt;
use std::pin::pin;
use std::sync::Arc;

use chattree_host::extensions::{Hook, HookEvent};
use chattree_host::providers::{ChatMessage, ChatModel, ChatReply, ChatRequest, Role};
use chattree_host::{Error, ErrorKind, Host, Message, Result, Session};
use futures::StreamExt;
use serde_json::json;
use tokio::sync::mpsc::{self, UnboundedSender};

use crate::calls::Toolbox;
use crate::tidy::{Call, tidy};
use crate::unfinished::UnfinishedReply;
use crate::window::Window;
use crate::{AssistantOptions, Conversation, Ending, Turn, TurnEvent, instructions};

/// Stands for a result until there is one, so that a cancelled turn leaves no call unanswered.
const CANCELLED: &str = "Error: the user cancelled this call. It may or may not have taken effect.";

/// A model that answers with the help of a host's plugins. Clones share it.
///
/// ```no_run
/// use chattree_assistant::{Assistant, Conversation, Turn, TurnEvent};
/// use chattree_host::providers::models::OpenAiModel;
///
/// # async fn example(host: chattree_host::Host) -> chattree_host::Result<()> {
/// let model = OpenAiModel::new("http://localhost:11434/v1", "qwen3:8b")?;
/// let (assistant, mut conversation) = (Assistant::new(&host, model), Conversation::default());
/// let show = |event| match event {
///     TurnEvent::Text(text) => print!("{text}"),
///     other => println!("{other:?}"),
/// };
/// assistant.answer(&mut conversation, Turn::new("Greet Ada"), show).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Assistant {
    pub(crate) host: Host,
    pub(crate) model: Arc<dyn ChatModel>,
    pub(crate) options: Arc<AssistantOptions>,
}

impl Assistant {
    /// An assistant with the default options.
    pub fn new(host: &Host, model: impl ChatModel) -> Self {
        Self { host: host.with_json_text(), model: Arc::new(model), options: Arc::default() }
    }

    /// Replaces the options.
    #[must_use]
    pub fn options(self, options: AssistantOptions) -> Self {
        Self { options: Arc::new(options), ..self }
    }

    /// The same model and options with the plugins and the budget of another host, such as a user's.
    #[must_use]
    pub fn for_host(&self, host: &Host) -> Self {
        Self { host: host.with_json_text(), ..self.clone() }
    }

    /// Answers one message, and adds it and all that follows to `conversation`. Dropping the future
    /// cancels the turn. The conversation keeps what was done until then, as it does after a failure.
    ///
    /// It fires every hook of a turn. `SessionStart` and `SessionEnd` are left to you.
    pub async fn answer(
        &self,
        conversation: &mut Conversation,
        turn: Turn,
        mut on_event: impl FnMut(TurnEvent),
    ) -> Result<Ending> {
        let (sender, mut events) = mpsc::unbounded_channel();
        let mut turn = pin!(self.run_turn(conversation, turn, &sender));
        let ending = loop {
            tokio::select! {
                biased;
                Some(event) = events.recv() => on_event(event),
                ending = &mut turn => break ending,
            }
        };
        std::iter::from_fn(|| events.try_recv().ok()).for_each(on_event);
        ending
    }

    async fn run_turn(
        &self,
        conversation: &mut Conversation,
        mut turn: Turn,
        events: &UnboundedSender<TurnEvent>,
    ) -> Result<Ending> {
        let text = std::mem::take(&mut turn.text);
        if text.trim().is_empty() {
            return Err(Error::new(ErrorKind::Usage, "the message is empty; write something"));
        }
        let history = conversation.history(self.host.limits().history);
        turn.session = turn.session.with_history(history).with_message(Message::new("user", &text));
        let session = turn.session.clone();
        let toolbox = Toolbox::new(&self.host, turn, events, self.options.part_bytes()).await?;
        self.host.submit_prompt(&session, &text).await?;
        conversation.forget_oldest();
        conversation.push(ChatMessage::new(Role::User, text));

        let ending = self.run_steps(conversation, &session, &toolbox, events).await;
        let stopped = self.host.fire(Hook::new(HookEvent::AgentStop, &session)).await;
        ending.and_then(|ending| stopped.map(|_| ending))
    }

    async fn run_steps(
        &self,
        conversation: &mut Conversation,
        session: &Session,
        toolbox: &Toolbox<'_>,
        events: &UnboundedSender<TurnEvent>,
    ) -> Result<Ending> {
        let mut request = ChatRequest::default();
        request.instructions = instructions::write(&self.host, &self.options, session).await?;
        request.tools = toolbox.offered(self.options.context_bytes() / 2);
        // Many tools must not leave the conversation without room. The server has the last word.
        let room = self.options.context_bytes().saturating_sub(request.bytes());
        let mut room = room.max(self.options.part_bytes());

        for _ in 0..self.options.max_steps.get() {
            let reply = self.ask(conversation, session, &mut request, &mut room, events).await?;
            let calls = tidy(reply.tool_calls, reply.is_cut_short)?;
            let mut message = ChatMessage::new(Role::Assistant, reply.text);
            message.tool_calls = calls.iter().map(|it| it.call.clone()).collect();
            if !calls.is_empty() || !message.content.trim().is_empty() {
                conversation.push(message);
            }
            if calls.is_empty() {
                return Ok(if reply.is_cut_short { Ending::CutShort } else { Ending::Finished });
            }
            make_calls(conversation, toolbox, calls).await;
        }
        Ok(Ending::StepLimit)
    }

    /// One reply. If the model finds the request too long, `room` is halved for the rest of the turn.
    async fn ask(
        &self,
        conversation: &mut Conversation,
        session: &Session,
        request: &mut ChatRequest,
        room: &mut usize,
        events: &UnboundedSender<TurnEvent>,
    ) -> Result<ChatReply> {
        let size =
            |messages: &[ChatMessage]| messages.iter().map(ChatMessage::bytes).sum::<usize>();
        let mut window = Window::new(conversation.messages(), *room);
        loop {
            self.announce_trimming(conversation, session, window.left_out).await?;
            request.messages = window.messages;
            let error = match self.stream_reply(conversation, request, events).await {
                Err(error) if error.kind() == ErrorKind::InputTooLarge => error,
                reply => return reply,
            };
            let refused = size(&request.messages);
            *room = refused.min(*room) / 2;
            window = Window::new(conversation.messages(), *room);
            if size(&window.messages) >= refused {
                let message = format!(
                    "{error}; it gets only this turn and {} tools, so give the model a longer \
                     context, disable some plugins, or write less",
                    request.tools.len()
                );
                return Err(Error::new(ErrorKind::InputTooLarge, message));
            }
        }
    }

    async fn stream_reply(
        &self,
        conversation: &mut Conversation,
        request: &ChatRequest,
        events: &UnboundedSender<TurnEvent>,
    ) -> Result<ChatReply> {
        let mut unfinished = UnfinishedReply::new(conversation);
        let on_text = |text: &str| {
            unfinished.add(text);
            _ = events.send(TurnEvent::Text(text.to_owned()));
        };
        let reply = self.host.ask_model(&*self.model, request, &on_text).await;
        unfinished.end(reply.is_ok());
        reply
    }

    /// Tells hooks when the model stops seeing messages that it saw before.
    async fn announce_trimming(
        &self,
        conversation: &mut Conversation,
        session: &Session,
        left_out: usize,
    ) -> Result<()> {
        if left_out > conversation.left_out {
            let data = json!({"messages": conversation.messages().len(), "leftOut": left_out});
            self.host.fire(Hook::new(HookEvent::PreCompact, session).data(&data)).await?;
            conversation.left_out = left_out;
            self.host.fire(Hook::new(HookEvent::PostCompact, session).data(&data)).await?;
        }
        Ok(())
    }
}

async fn make_calls(conversation: &mut Conversation, toolbox: &Toolbox<'_>, calls: Vec<Call>) {
    let first = conversation.messages.len();
    for Call { call, .. } in &calls {
        let mut result = ChatMessage::new(Role::Tool, CANCELLED);
        result.tool_call_id = Some(call.id.clone());
        conversation.push(result);
    }
    let mut results = toolbox.run(calls);
    while let Some((position, text)) = results.next().await {
        conversation.messages[first + position].content = text;
    }
}

impl fmt::Debug for Assistant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assistant").field("options", &self.options).finish_non_exhaustive()
    }
}
