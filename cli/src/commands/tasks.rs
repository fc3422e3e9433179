//! `chattree tasks`.

use chattree_host::{ErrorKind, Host, Json, Outcome, ScheduledTask, Timing};
use chattree_server::wire;
use jiff::SignedDuration;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::Value;

use super::Context;
use super::run::showing_events;
use crate::failure::{Failure, Result};
use crate::terminal::{Screen, Table, escape, local_time, output, prompts, style};

/// How much of a stored result the list shows.
const SUMMARY_CHARS: usize = 120;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only this plugin's tasks
    #[arg(conflicts_with = "run_due")]
    id: Option<String>,
    /// Fire the tasks and reminders that are due, deliver pending events, and exit
    #[arg(long, conflicts_with = "run")]
    run_due: bool,
    /// Fire this task now; its schedule stays as it is
    #[arg(long, value_name = "TASK")]
    run: Option<String>,
    /// How many of the latest outcomes to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    lines: usize,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let console = &context.console;
    let host = context.host_with(|providers| prompts::add_providers(console, providers))?;
    let plugin = match &args.id {
        Some(name) => Some(context.plugin(&host, name).await?.id().to_string()),
        None => None,
    };
    let plugin = plugin.as_deref();
    if !args.run_due && args.run.is_none() {
        return list(
            context,
            &tasks(&host, plugin)?,
            &host.json_outcomes(plugin, args.lines)?,
            &context.time_zone()?,
        );
    }

    let chosen = args.run.as_deref().map(|id| choose(tasks(&host, plugin)?, id)).transpose()?;
    let calls = async {
        match &chosen {
            Some(task) => host.run_task(&task.plugin, &task.id).await,
            None => host.run_due().await,
        }
    };
    let outcomes = console.busy("Running tasks", showing_events(console, &host, calls)).await;
    host.stop_extensions().await;
    let outcomes = outcomes?;
    // Whoever asks for one task wants to know if it failed. A due task that fails is retried later.
    if let Some(task) = &chosen
        && let Some(Outcome { result: Err(error), .. }) =
            outcomes.iter().rfind(|outcome| outcome.task.as_ref() == Some(&task.id))
    {
        return Err(context.with_remedy(error.clone(), &host.plugin(&task.plugin)?));
    }
    let results = outcomes.iter().map(wire::Outcome::from);
    console.result(&report(&tasks(&host, plugin)?, results), |screen| {
        outcomes.iter().map(|outcome| render_whole(screen, outcome)).collect::<Vec<_>>().join("\n")
    })?;
    for outcome in &outcomes {
        if let Ok(plugin) = host.plugin(&outcome.plugin) {
            context.warn_of_denials(outcome.denied_capabilities(), &plugin);
        }
    }
    Ok(())
}

fn tasks(host: &Host, plugin: Option<&str>) -> Result<Vec<ScheduledTask>> {
    let mut tasks = host.tasks()?;
    tasks.retain(|task| plugin.is_none_or(|plugin| task.plugin.as_str() == plugin));
    Ok(tasks)
}

fn choose(mut tasks: Vec<ScheduledTask>, id: &str) -> Result<ScheduledTask> {
    tasks.retain(|task| task.id == id);
    if let [first, second, ..] = &tasks[..] {
        let (first, second) = (&first.plugin, &second.plugin);
        let message = format!(
            "{first} and {second} both have a task {id:?}; put one of those ids before --run"
        );
        return Err(Failure::new(ErrorKind::Conflict, message));
    }
    tasks.pop().ok_or_else(|| {
        Failure::new(
            ErrorKind::NotFound,
            format!("there is no task {id:?}; `chattree tasks` lists them"),
        )
    })
}

fn list(
    context: &Context,
    tasks: &[ScheduledTask],
    outcomes: &[Outcome<Json>],
    zone: &TimeZone,
) -> Result {
    if tasks.is_empty() && !context.console.is_json() {
        context.console.note("No tasks are scheduled.");
    }
    let local = |time| local_time(zone, time);
    let results = outcomes.iter().map(wire::Outcome::from);
    context.console.result(&report(tasks, results), |screen| {
        let mut upcoming = Table::with_header(["NEXT RUN", "PLUGIN", "TASK", "ACTION", "SCHEDULE"]);
        for task in tasks {
            upcoming.row([
                (style::PLAIN, &local(task.next_run)),
                (style::PLAIN, &task.plugin),
                (style::STRONG, &task.id),
                (style::ACCENT, &task.target_action),
                (style::PLAIN, &schedule(&task.timing)),
            ]);
        }
        let mut past = Table::with_header(["TIME", "PLUGIN", "TASK OR EVENT", "STATE", "RESULT"]);
        for outcome in outcomes {
            // One at a time, and a stored result is small.
            let result = outcome.result.to_value(usize::MAX).unwrap_or_default();
            let has_failed = matches!(result["type"].as_str(), Some("error" | "permissionDenied"));
            let (style, state) = state(outcome, has_failed);
            past.row([
                (style::FAINT, &local(outcome.time)),
                (style::PLAIN, &outcome.plugin),
                (style::PLAIN, cause(outcome)),
                (style, &state),
                (style::PLAIN, &summary(&result)),
            ]);
        }
        let upcoming = (!tasks.is_empty()).then(|| upcoming.render(screen));
        let past = (!outcomes.is_empty()).then(|| past.render(screen));
        upcoming.into_iter().chain(past).collect::<Vec<_>>().join("\n\n")
    })
}

fn schedule(timing: &Timing) -> String {
    match timing {
        Timing::Cron(expression) => expression.clone(),
        Timing::Every(millis) => {
            format!(
                "every {:#}",
                SignedDuration::from_millis((*millis).try_into().unwrap_or(i64::MAX))
            )
        }
        Timing::At(_) => "once".into(),
    }
}

fn cause<R>(outcome: &Outcome<R>) -> &str {
    outcome.task.as_ref().unwrap_or(&outcome.topic)
}

fn state<R>(outcome: &Outcome<R>, has_failed: bool) -> (anstyle::Style, String) {
    match (has_failed, outcome.will_retry) {
        (false, _) => (style::SUCCESS, "done".into()),
        (true, true) => (style::WARNING, format!("attempt {} failed", outcome.attempt)),
        (true, false) => (style::ERROR, "given up".into()),
    }
}

/// The start of a stored result, on one line.
fn summary(result: &Value) -> String {
    let texts = [&result["error"]["message"], &result["text"], &result["card"]["title"]];
    let text = match texts.into_iter().filter_map(Value::as_str).find(|text| !text.is_empty()) {
        Some(text) => text.to_owned(),
        None if result["type"] == "permissionDenied" => {
            format!("lacks {}", result["missingCapabilities"])
        }
        None => result.get("data").map(Value::to_string).unwrap_or_default(),
    };
    let text = match result.get("deniedCapabilities") {
        Some(denied) if result["type"] != "permissionDenied" => format!("(denied {denied}) {text}"),
        _ => text,
    };
    match text.char_indices().nth(SUMMARY_CHARS) {
        Some((end, _)) => escape::line(&text[..end]) + "…",
        None => escape::line(&text),
    }
}

fn render_whole(screen: Screen, outcome: &Outcome) -> String {
    let (style, state) = state(outcome, outcome.result.is_err());
    let name = escape::line(&format!("{} {}:", outcome.plugin, cause(outcome)));
    let mut lines =
        vec![format!("{} {}", screen.paint(style::STRONG, &name), screen.paint(style, &state))];
    match &outcome.result {
        Ok(result) => {
            lines.extend(output::render(screen, result).lines().map(String::from));
            lines.extend(result.files.iter().map(|file| output::attachment(screen, file)));
        }
        Err(error) => lines.extend(screen.lines(style::PLAIN, &error.to_string())),
    }
    lines.join("\n")
}

#[derive(Serialize)]
struct Report {
    tasks: Vec<wire::Task>,
    outcomes: Vec<wire::Outcome>,
}

fn report(tasks: &[ScheduledTask], outcomes: impl Iterator<Item = wire::Outcome>) -> Report {
    Report { tasks: tasks.iter().map(wire::Task::from).collect(), outcomes: outcomes.collect() }
}
