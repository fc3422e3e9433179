//! What happened in a step, as the JSON that patterns are matched against.

use chattree_host::ui::card_to_json;
use chattree_host::{
    Attachment, Error, Host, HostEvent, Outcome, Output, PluginId, Result, Severity, Timing,
};
use chattree_server::wording;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::script::Unscripted;
use crate::terminal::capabilities;

#[derive(Default)]
pub(super) struct Observed {
    /// An object, by the keys of `expect`.
    pub(super) facts: Value,
    /// What the result was, in words.
    pub(super) gist: String,
    pub(super) call_error: Option<Error>,
    /// The first task or event that failed.
    pub(super) background_error: Option<(String, Error)>,
    pub(super) extension_error: Option<String>,
    /// An event was sent, and nothing was called for it.
    pub(super) went_unheard: bool,
    pub(super) unscripted: Vec<Unscripted>,
}

impl Observed {
    /// The step's result is that of its own call, or else its last outcome's.
    pub(super) fn new(call: Option<&Result<Output>>, outcomes: &[Outcome]) -> Self {
        let main = call.or(outcomes.last().map(|outcome| &outcome.result));
        let mut facts = main.map_or_else(|| json!({}), result);
        facts["outcomes"] = outcomes.iter().map(outcome).collect();
        let failed = |outcome: &Outcome| {
            let source = match &outcome.task {
                Some(task) => format!("the task {task}"),
                None => format!("the event {}", outcome.topic),
            };
            Some((source, outcome.result.as_ref().err()?.clone()))
        };
        Self {
            facts,
            gist: match main {
                None => "the step made no call".into(),
                Some(Err(error)) => format!("the call failed ({}): {error}", error.kind().code()),
                Some(Ok(output)) => format!("the result is {:.500}", output.to_json().to_string()),
            },
            call_error: call.and_then(|result| result.as_ref().err().cloned()),
            background_error: outcomes.iter().find_map(failed),
            ..Self::default()
        }
    }

    /// Adds the plugin's current state.
    pub(super) fn add_state(&mut self, host: &Host, plugin: &PluginId) -> Result<()> {
        let facts = &mut self.facts;
        let tasks = host.tasks()?.into_iter().filter(|task| task.plugin == *plugin).map(|task| {
            let next_run = Timestamp::try_from(task.next_run).unwrap_or_default().to_string();
            let mut json =
                json!({"id": task.id, "target": task.target_action, "next_run": next_run});
            match task.timing {
                Timing::Cron(expression) => json["cron"] = expression.into(),
                Timing::Every(millis) => json["every_ms"] = millis.into(),
                Timing::At(_) => {}
            }
            json
        });
        facts["tasks"] = tasks.collect();
        facts["tools"] = host.tools_of(plugin)?.into_iter().map(|tool| tool.name).collect();
        let settings =
            host.settings(plugin)?.into_iter().map(|it| (it.setting.key, json!(it.value)));
        facts["settings"] = settings.collect::<Map<_, _>>().into();
        let widgets = host.widgets()?.into_iter().filter(|it| it.plugin == *plugin).map(|widget| {
            (widget.id, widget.spans.into_iter().map(|span| span.text).collect::<String>().into())
        });
        facts["widgets"] = widgets.collect::<Map<_, _>>().into();
        Ok(())
    }
}

fn result(result: &Result<Output>) -> Value {
    match result {
        Ok(output) => {
            let mut json = output.to_json();
            json["text"] = output.text().into();
            json["files"] = output.files.iter().map(file).collect();
            if !output.denied_capabilities.is_empty() {
                json["denied"] = capabilities::names(&output.denied_capabilities).into();
            }
            json
        }
        Err(error) => {
            let mut json = json!({"error": error.to_string(), "error_code": error.kind().code()});
            if let Some(denial) = error.denial() {
                json["denied"] = json!(denial.missing_capabilities);
            } else if !error.denied_capabilities().is_empty() {
                json["denied"] = capabilities::names(error.denied_capabilities()).into();
            }
            json
        }
    }
}

fn outcome(outcome: &Outcome) -> Value {
    let mut json = result(&outcome.result);
    json["topic"] = json!(outcome.topic);
    json["task"] = json!(outcome.task);
    json["time"] = Timestamp::try_from(outcome.time).unwrap_or_default().to_string().into();
    json["attempt"] = outcome.attempt.into();
    json
}

fn file(file: &Attachment) -> Value {
    let text = std::fs::read_to_string(&file.path).ok();
    json!({"name": file.name, "size": file.size, "mime_type": file.mime_type, "text": text})
}

/// None for the host's own bookkeeping. This list is closed: a kind added later would break every
/// scenario that lists a step's events.
pub(super) fn event(event: &HostEvent) -> Option<Value> {
    Some(match event {
        HostEvent::Card { card, .. } => json!({"type": "card", "card": card_to_json(card)}),
        HostEvent::Alert { alert, .. } => {
            shown("alert", alert.severity, alert.title.as_deref(), &alert.message)
        }
        HostEvent::Notice { severity, title, message, .. } => {
            shown("notice", *severity, Some(title), message)
        }
        HostEvent::Sound { sound, .. } => json!({"type": "sound", "sound": sound}),
        HostEvent::Notification { id, title, body, .. } => {
            json!({"type": "notification", "id": id, "title": title, "body": body})
        }
        HostEvent::NotificationCancelled { id, .. } => {
            json!({"type": "notification_cancelled", "id": id})
        }
        HostEvent::ReminderDue { title, .. } => json!({"type": "reminder", "title": title}),
        HostEvent::Share { subject, text, file: shared, .. } => {
            json!({"type": "share", "subject": subject, "text": text, "file": shared.as_ref().map(file)})
        }
        HostEvent::CronMessage { message, .. } => json!({"type": "cron", "message": message}),
        HostEvent::ChannelMessage { channel, message, .. } => json!({
            "type": "channel", "channel": channel, "sender": message.sender,
            "chat_id": message.chat_id, "text": message.content,
        }),
        HostEvent::Missed(count) => json!({"type": "missed", "count": count}),
        _ => return None,
    })
}

fn shown(kind: &str, severity: Severity, title: Option<&str>, message: &str) -> Value {
    let severity = wording::severity(severity);
    json!({"type": kind, "severity": severity, "title": title, "message": message})
}
