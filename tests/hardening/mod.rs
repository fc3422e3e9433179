//! Crashes, damage, load, leaks, isolation, and generated input.

#[cfg(unix)]
mod backup;
mod binaries;
#[cfg(unix)]
mod blame;
mod crashes;
#[cfg(unix)]
mod damage;
#[cfg(unix)]
mod fairness;
mod generated;
mod isolation;
#[cfg(target_os = "linux")]
mod leaks;
mod loading;
mod one_contract;
mod queues;
mod updates;

use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

/// Set in a process that a test has started to do its work.
const CHILD: &str = "CHATTREE_TEST_CHILD";

/// A number from the environment, so that a long run needs no other code.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// The current test in a process of its own, under the shell's `prelude`, with `CHILD` set to `task`.
fn this_test_again(prelude: &str, task: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = crate::support::this_test(prelude);
    command.args(["--nocapture", "--quiet"]).env(CHILD, task);
    command
}

/// Runs a check on generated values: the same ones every time, unless `CHATTREE_SEED` is set.
fn for_all<S: Strategy>(cases: u32, values: S, check: impl AsyncFn(S::Value)) {
    let rng_seed = RngSeed::Fixed(setting("CHATTREE_SEED", 1));
    let config = ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    };
    let tokio = tokio::runtime::Runtime::new().unwrap();
    let outcome = TestRunner::new(config).run(&values, |value| {
        tokio.block_on(check(value));
        Ok(())
    });
    outcome.unwrap();
}
