//! `chattree test`.

use std::path::PathBuf;

use chattree_assistant::remedies;
use chattree_host::{Error, Package, Runtime};
use chattree_server::wire;

use super::Context;
use super::context::existing;
use crate::authoring::{Draft, ScratchHost};
use crate::failure::{Failure, Result};
use crate::scenario::{self, Scenario, report};
use crate::terminal::{Console, event, output};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The plugin's folder, package or .wasm file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Make one call with this text, in place of the scenarios
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "scenarios")]
    input: Option<String>,
    /// A folder of scenarios, or one file; may be repeated [default: the plugin's tests folder]
    #[arg(long, value_name = "PATH")]
    scenarios: Vec<PathBuf>,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let (console, runtime) = (&context.console, context.runtime_without_home()?);
    let draft = Draft::open(existing(&args.path)?, console)?;
    // It keeps the binary loaded for the scenarios, once it has read the edits.
    let scratch = draft.is_edited().then(|| ScratchHost::new(&runtime)).transpose()?;
    let package = match &scratch {
        Some(scratch) => draft.package(&scratch.host).await?,
        None => draft.built,
    };
    if let Some(text) = &args.input {
        return call_once(console, &runtime, &package, text).await;
    }
    let places = match args.scenarios.is_empty() {
        true if !package.has_manifest() => vec![args.path.with_file_name("tests")],
        true => vec![args.path.strip_prefix(".").unwrap_or(&args.path).join("tests")],
        false => args.scenarios,
    };
    run_all(console, &runtime, &package, &scenario::read_all(&places, &package)?).await
}

async fn call_once(console: &Console, runtime: &Runtime, package: &Package, text: &str) -> Result {
    let activity = format!("Running {}", package.manifest().name);
    let call = console.busy(&activity, scenario::call_once(runtime, package, text)).await?;
    call.events.iter().for_each(|it| event::show(console, it));
    for request in &call.unscripted {
        console.warn(&format!("{request}; `chattree run` uses the real one"));
    }
    // A test grants all that the plugin declares.
    let denied =
        call.result.as_ref().map_or_else(Error::denied_capabilities, |it| &it.denied_capabilities);
    if let Some(notice) = remedies::undeclared_notice(denied) {
        console.warn(&notice);
    }
    let result = call.result?;
    console.result(&wire::Output::from(&result), |screen| output::render(screen, &result))?;
    for file in &result.files {
        console.warn(&format!("the file {} is not kept; `chattree run` keeps it", file.name));
    }
    Ok(())
}

async fn run_all(
    console: &Console,
    runtime: &Runtime,
    package: &Package,
    scenarios: &[Scenario],
) -> Result {
    let mut reports = Vec::new();
    for scenario in scenarios {
        let activity = format!("Running {}", scenario.path.display());
        let report = console.busy(&activity, scenario::run(runtime, package, scenario)).await?;
        if !console.is_json() {
            console.print(&report.render(console.stdout()))?;
        }
        report.warnings().for_each(|warning| console.warn(&warning));
        reports.push(report);
    }
    console.result(&report::to_json(&reports), |screen| report::summary(screen, &reports))?;
    if reports.iter().all(|report| report.failure.is_none()) {
        Ok(())
    } else {
        Err(Failure::Reported)
    }
}
