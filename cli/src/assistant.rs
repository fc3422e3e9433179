//! The assistant in a terminal: what `chat`, `ask`, `serve` and `mcp` have in common.

use std::convert::Infallible;

use chattree_assistant::{Assistant, Conversation, Ending, Turn, TurnEvent, failure_text};
use chattree_host::providers::ToolCall;
use chattree_host::{Audience, Error, ErrorKind, Events, Host, Output, PluginInfo, Request};
use chattree_server::wire::Answered;

use crate::commands::context::Context;
use crate::failure::{Failure, Result};
use crate::terminal::{Console, escape, event, output, style};

/// For a command or a flag that is of no use without a model.
pub(crate) fn no_model(what: &str, host: &Host) -> Failure {
    Failure::usage(format!(
        "{what} needs a model; name one in {}, such as:\n\n[ai.chat]\n\
         url = \"http://localhost:11434/v1\"\nmodel = \"qwen3:8b\"",
        host.home().join("config.toml").display()
    ))
}

/// Runs a turn, and shows it as it goes: text and results on stdout, and calls on stderr.
/// `on_shown` gets each result that the user has seen.
pub(crate) async fn answer(
    context: &Context,
    host: &Host,
    assistant: &Assistant,
    conversation: &mut Conversation,
    turn: Turn,
    on_shown: impl Fn(&Output),
) -> Result {
    let console = &context.console;
    let (mut answered, mut printed, mut has_shown) = (Answered::default(), Ok(()), false);
    let on_event = |event: TurnEvent| {
        if console.is_json() {
            return answered.record(&event);
        }
        if let TurnEvent::ToolResult { outcome, .. } = &event
            && let Ok(result) = &**outcome
            && result.audience == Audience::User
        {
            has_shown = true;
            on_shown(result);
        }
        has_shown |= matches!(event, TurnEvent::Text(_));
        if printed.is_ok() {
            printed = show(context, host, event);
        }
    };
    let ending = assistant.answer(conversation, turn, on_event).await;
    console.end_line();
    let ending = printed.and(ending.map_err(|error| {
        let raise = || format!("run: {} TOKENS", context.command_line(&["budget", "--set"]));
        Failure::Error { hint: (error.kind() == ErrorKind::Budget).then(raise), error }
    }))?;
    if console.is_json() {
        console.print_json(&answered.ended(ending, conversation))?;
    } else if !has_shown && ending == Ending::Finished {
        console.warn("the model wrote nothing");
    }
    ending.notice().map_or(Ok(()), |notice| {
        console.warn(notice);
        Err(Failure::Reported)
    })
}

fn show(context: &Context, host: &Host, event: TurnEvent) -> Result {
    let console = &context.console;
    match event {
        TurnEvent::Text(text) => console.stream(&escape::text(&text))?,
        TurnEvent::ToolCall(call) => {
            console.end_line();
            show_call(console, &call.name, &call.arguments);
        }
        TurnEvent::ToolResult { call, plugin, outcome, .. } => {
            let plugin = plugin.and_then(|id| host.plugin(&id).ok());
            match *outcome {
                Ok(result) => show_result(context, &result, plugin.as_ref())?,
                Err(error) => show_failure(context, &call, &error, plugin.as_ref()),
            }
        }
        // What a tool shows beside its result comes as a host event too.
        _ => {}
    }
    Ok(())
}

fn show_call(console: &Console, name: &str, arguments: &str) {
    const MAX_CHARS: usize = 200;
    let more = if arguments.chars().nth(MAX_CHARS).is_some() { "…" } else { "" };
    let text = format!("→ {name:.64} {arguments:.MAX_CHARS$}{more}");
    console.note(&console.stderr().row([(style::FAINT, &*text)]));
}

fn show_result(context: &Context, result: &Output, plugin: Option<&PluginInfo>) -> Result {
    if result.audience == Audience::User {
        context.console.print(&output::render(context.console.stdout(), result))?;
    }
    context.list_files(result);
    plugin.into_iter().for_each(|it| context.warn_of_denials(&result.denied_capabilities, it));
    Ok(())
}

fn show_failure(context: &Context, call: &ToolCall, error: &Error, plugin: Option<&PluginInfo>) {
    let console = &context.console;
    let mut text = failure_text(error, plugin, context);
    if error.kind() == ErrorKind::NotApproved {
        text = match console.can_ask() {
            true => format!("{} was not called", call.name),
            false => format!(
                "{0} was not called, since it needs your approval; add --allow {0}, or run: {1}",
                call.name,
                context.command_line(&["allow", &call.name])
            ),
        };
    }
    console.note(&crate::failure::labelled(console.stderr(), style::WARNING, "failed", &text));
}

/// The call for `text` after a slash command, with the arguments that the model makes of it if the
/// tool has examples for that.
pub(crate) async fn slash_request(
    console: &Console,
    assistant: Option<&Assistant>,
    plugin: &PluginInfo,
    (target, command): (&str, &str),
    text: &str,
) -> Request {
    let Some(assistant) = assistant else { return Request::text(target, text) };
    match assistant.interpret(plugin, command, text).await {
        Ok(Some(arguments)) => {
            show_call(console, command, arguments.as_str());
            return Request::json_arguments(target, arguments);
        }
        Ok(None) => {}
        Err(error) => console.warn(&format!("the text goes to the plugin as it is: {error}")),
    }
    Request::text(target, text)
}

/// Answers the channels and cron jobs that `config.toml` names, for as long as it is polled.
pub(crate) async fn respond(
    console: &Console,
    assistant: Option<&Assistant>,
    events: Events,
) -> Infallible {
    if let Some(assistant) = assistant {
        let show = |plugin: &_, answer: &str| {
            let text = format!("to {plugin}: {answer}");
            console.note(&event::labelled(console.stderr(), style::ACCENT, "assistant", &text));
        };
        assistant.respond(events, show).await;
    } else {
        drop(events);
    }
    std::future::pending().await
}
