//! Scenarios: files of steps and expectations, run on the real host with a scripted network and device.
//!
//! `file` reads them, `harness` runs a step with the answers in `script`, `observe` turns what
//! happened into JSON, and `expect` compares that with the step's patterns.

mod expect;
mod file;
mod folders;
mod harness;
mod observe;
mod pattern;
pub(crate) mod report;
mod script;

use chattree_host::{HostEvent, Output, Package, Request, Runtime};

use crate::failure::Result;
use file::Start;
pub(crate) use file::{Scenario, read_all};
use harness::Harness;
use report::{Finding, Report, StepFailure};

/// Runs a scenario up to its first step that fails. An error means that it could not begin.
pub(crate) async fn run<'a>(
    runtime: &Runtime,
    package: &Package,
    scenario: &'a Scenario,
) -> Result<Report<'a>> {
    let mut harness = Harness::open(runtime, package, &scenario.start).await?;
    let (mut failure, mut warnings) = (None, Vec::new());
    for (index, step) in scenario.steps.iter().enumerate() {
        // As part of the first step, so that a refusal comes with its line.
        let setups = [&scenario.setup, &step.setup];
        let findings = match harness.perform(&setups[index.min(1)..], step).await {
            Ok(observed) => {
                warnings.extend(expect::hidden_denial(step, &observed));
                expect::check(step, &observed)
            }
            Err(finding) => vec![finding],
        };
        if !findings.is_empty() {
            failure = Some(StepFailure { index, findings, log: harness.log() });
            break;
        }
    }
    harness.close().await;
    Ok(Report { scenario, failure, warnings })
}

/// What came of a call outside any scenario.
pub(crate) struct Call {
    pub(crate) result: chattree_host::Result<Output>,
    pub(crate) events: Vec<HostEvent>,
    /// What it wanted of the network, a model or the device.
    pub(crate) unscripted: Vec<String>,
}

/// Calls the main tool as an empty scenario would, at the present time.
pub(crate) async fn call_once(runtime: &Runtime, package: &Package, text: &str) -> Result<Call> {
    let start = Start { now: std::time::SystemTime::now(), ..Start::default() };
    let mut harness = Harness::open(runtime, package, &start).await?;
    let result = harness.invoke(Request::text(harness.plugin.as_str(), text)).await;
    harness.host.flush().await;
    let unscripted = harness.script.take_record().unscripted;
    let call = Call {
        result,
        events: std::iter::from_fn(|| harness.events.try_next()).collect(),
        unscripted: unscripted.into_iter().map(|it| it.problem).collect(),
    };
    harness.close().await;
    Ok(call)
}

impl Finding {
    /// The host refused what a line of the file asked of it.
    fn refusal(line: usize) -> impl Fn(chattree_host::Error) -> Self {
        move |error| Self::new(line, error.to_string())
    }
}
