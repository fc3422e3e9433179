//! The assistant: its turns, what it may call unasked, and budgets of tokens.

use axum::http::StatusCode;
use chattree_assistant::{Catalog, Conversation, Turn};
use chattree_host::providers::Role;
use futures::channel::mpsc;
use futures::{FutureExt, StreamExt, future, stream};

use crate::api::input::{Body, Path};
use crate::api::reply::{EventStream, Json};
use crate::api::share::Resource;
use crate::api::{Api, ApiError, Result};
use crate::wire::TokenBudget;
use crate::wire::assistant::{BudgetChange, Chat, ChatEvent};
use crate::wire::common::List;

pub(super) async fn chat(api: Api, Body(mut chat): Body<Chat>) -> Result<EventStream<ChatEvent>> {
    let assistant = api.assistant.as_ref().map(|it| it.for_host(&api.host)).ok_or_else(|| {
        let message = "there is no model to talk to; add [ai.chat] to config.toml, and restart";
        ApiError::new(StatusCode::NOT_IMPLEMENTED, "no-model", message)
    })?;
    let last =
        chat.messages.pop().filter(|it| it.role == Role::User && !it.content.trim().is_empty());
    let last = last.ok_or_else(|| ApiError::usage("end `messages` with the user's new message"))?;
    let mut conversation = Conversation::from_messages(chat.messages)?;
    if !chat.allow.is_empty() {
        // The turn checks this too, but only after the response's status has gone out.
        Catalog::new(api.host.tools().await?).require_all(&chat.allow)?;
    }
    let share = api.user.as_ref().map(|(user, _)| api.home.share.take(user, Resource::Turns));
    let share = share.transpose()?;
    let permit = api.turns.clone().try_acquire_owned();
    let permit = permit.map_err(|_| ApiError::busy("turns in progress"))?;
    let (session, questions) = api.host.questions(chat.session.into());
    let questions = (chat.ask != Some(false)).then_some(questions);
    let turn = Turn::new(last.content).session(session).allow(chat.allow);

    let ((sender, events), state) = (mpsc::unbounded(), api.clone());
    let run = async move {
        let _held = (permit, share);
        let send = |event| _ = sender.unbounded_send(event);
        let on_event = |event| ChatEvent::from_turn(event).into_iter().for_each(send);
        let answer = Box::pin(assistant.answer(&mut conversation, turn, on_event));
        let ending = match questions {
            Some(questions) => {
                let on_question = |question: &_| send(ChatEvent::Question(Into::into(question)));
                state.home.questions.attend(questions, answer, on_question).await
            }
            None => answer.await,
        };
        send(ChatEvent::last(ending, &conversation));
        // All of it, so that the user's home stays open for the turn.
        drop(state);
    };
    // The response drives the turn, so hanging up cancels it, and a slow reader holds it back.
    let run = run.into_stream().filter_map(|()| future::ready(None));
    let events_first = |(): &mut ()| stream::PollNext::Left;
    Ok(EventStream::new(&api, stream::select_with_strategy(events, run, events_first)))
}

pub(super) async fn allow(api: Api, Path(name): Path) -> Result<()> {
    set_allowed(api, &name, true).await
}

pub(super) async fn disallow(api: Api, Path(name): Path) -> Result<()> {
    set_allowed(api, &name, false).await
}

async fn set_allowed(api: Api, name: &str, is_allowed: bool) -> Result<()> {
    let tool = Catalog::new(api.host.tools().await?).require(name)?.tool().clone();
    Ok(api.on_thread(move |host| host.allow_tool(&tool, is_allowed)).await??)
}

pub(super) async fn budgets(api: Api, (): ()) -> Result<Json<List<TokenBudget>>> {
    Ok(super::list(&api.host.token_budgets()?))
}

pub(super) async fn set_budget(
    api: Api,
    Body(change): Body<BudgetChange>,
) -> Result<Json<TokenBudget>> {
    let write = api.on_thread(move |host| {
        host.set_token_budget(change.plugin.as_deref(), change.daily_tokens)
    });
    Ok(Json((&write.await??).into()))
}
