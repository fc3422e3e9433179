//! `chattree ask`.

use std::path::Path;

use chattree_assistant::{Assistant, Conversation, Turn};
use chattree_host::extensions::{Hook, HookEvent};
use chattree_host::{Host, Message, Session};

use super::Context;
use super::context::session;
use super::run::{read_text, showing_events};
use crate::assistant;
use crate::chat::first_word;
use crate::failure::Result;
use crate::terminal::prompts;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The message, or - to read it from stdin
    #[arg(required = true)]
    text: Vec<String>,
    /// Let the model call this tool without asking. May be repeated
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    allow: Vec<String>,
    /// The chat's language, such as es
    #[arg(long, value_name = "CODE")]
    lang: Option<String>,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let console = &context.console;
    let host = context.host_with(|providers| prompts::add_providers(console, providers))?;
    let assistant = context.home()?.assistant(&host)?;
    let assistant = assistant.ok_or_else(|| assistant::no_model("`ask`", &host))?;
    let text = match args.text.join(" ") {
        text if text == "-" => {
            read_text(Path::new("-"), host.limits().call.max_payload_bytes).await?
        }
        text => text,
    };
    let (text, session) = (text.trim(), session("cli", args.lang.as_deref()));
    let turn = async {
        host.start_session(&session).await?;
        let outcome = if text.starts_with('/') {
            run_command(context, &host, &assistant, &session, text).await
        } else {
            let turn = Turn::new(text).session(session.clone()).allow(args.allow);
            assistant::answer(
                context,
                &host,
                &assistant,
                &mut Conversation::default(),
                turn,
                |_| {},
            )
            .await
        };
        outcome.and(host.end_session(&session).await.map_err(Into::into))
    };
    let outcome = console.busy("Thinking", showing_events(console, &host, Box::pin(turn))).await;
    host.stop_extensions().await;
    outcome
}

async fn run_command(
    context: &Context,
    host: &Host,
    assistant: &Assistant,
    session: &Session,
    line: &str,
) -> Result {
    let session = session.clone().with_message(Message::new("user", line));
    host.submit_prompt(&session, line).await?;
    let (command, text) = first_word(line);
    let plugin = host.plugin_for(command).await?;
    let request = assistant::slash_request(
        &context.console,
        Some(assistant),
        &plugin,
        (command, command),
        text,
    )
    .await;
    let outcome = host.invoke(request.session(session.clone())).await;
    host.fire(Hook::new(HookEvent::AgentStop, &session)).await.map(drop)?;
    context.show_result(&outcome.map_err(|error| context.with_remedy(error, &plugin))?, &plugin)
}
