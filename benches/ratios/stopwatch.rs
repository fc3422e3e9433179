//! Runs Criterion, and reads its medians back.

use std::fmt;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use criterion::Criterion;
use tokio::runtime::Runtime;

pub(crate) static TOKIO: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// A median, in nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Time(pub(crate) f64);

impl Time {
    /// The time of one step of `steps`.
    pub(crate) fn per(self, steps: u32) -> Self {
        Self(self.0 / f64::from(steps))
    }

    /// How this compares with `other`, as in `floor 4.0 µs, 1.50×`.
    pub(crate) fn against(self, name: &str, other: Self) -> String {
        format!("{name} {other}: **{:.2}×**", self.0 / other.0)
    }

    /// How this compares with a benchmark of `benches/extism` that has so many steps.
    pub(crate) fn against_extism(self, name: &str, steps: u32) -> String {
        match median(&format!("{name}/extism")).map(|time| time.per(steps)) {
            Some(extism) => format!("Extism {extism}: **{:.1}× as fast**", extism.0 / self.0),
            None => "Extism not measured".into(),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scale, unit) = [(1e9, "s"), (1e6, "ms")]
            .into_iter()
            .find(|(scale, _)| self.0 >= *scale)
            .unwrap_or((1e3, "µs"));
        let value = self.0 / scale;
        write!(f, "{value:.*} {unit}", usize::from(value < 100.0) + usize::from(value < 10.0))
    }
}

fn results() -> PathBuf {
    crate::repository().join("target/criterion")
}

fn median(name: &str) -> Option<Time> {
    let text =
        std::fs::read(results().join(name.replace('/', "_")).join("new/estimates.json")).ok()?;
    let estimates: serde_json::Value = serde_json::from_slice(&text).unwrap();
    estimates["median"]["point_estimate"].as_f64().map(Time)
}

/// Measures `run`, which does its work the given number of times.
fn measure(name: &str, run: impl Fn(u64)) -> Time {
    let criterion = Criterion::default().output_directory(&results()).sample_size(30);
    let mut criterion =
        criterion.warm_up_time(Duration::from_secs(1)).measurement_time(Duration::from_secs(3));
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|times| {
            let start = Instant::now();
            run(times);
            start.elapsed()
        });
    });
    median(name).unwrap()
}

fn repeat<T>(times: u64, work: &impl AsyncFn() -> T) {
    TOKIO.block_on(async {
        for _ in 0..times {
            std::hint::black_box(work().await);
        }
    });
}

/// The time of `work`, after checking what it gives.
pub(crate) fn time(name: &str, expected: &str, work: impl AsyncFn() -> String) -> Time {
    let answer = TOKIO.block_on(work());
    assert!(answer == expected, "{name} gave {answer:.200}");
    measure(name, |times| repeat(times, &work))
}

/// The time of `work` while a second thread does the same.
pub(crate) fn time_in_pairs(name: &str, work: impl AsyncFn() -> String + Sync) -> Time {
    measure(name, |times| {
        std::thread::scope(|scope| {
            scope.spawn(|| repeat(times, &work));
            repeat(times, &work);
        });
    })
}

/// The mean times of `work(0)` and `work(1)`. They take short turns, so that a machine whose speed drifts
/// slows both alike.
pub(crate) fn time_in_turns(work: impl AsyncFn(usize) -> String) -> [Time; 2] {
    const TURN: u32 = 200;
    let (mut totals, mut rounds, begun) = ([Duration::ZERO; 2], 0, Instant::now());
    while begun.elapsed() < Duration::from_secs(5) {
        for (which, total) in totals.iter_mut().enumerate() {
            let start = Instant::now();
            repeat(TURN.into(), &async || work(which).await);
            *total += start.elapsed();
        }
        rounds += 1;
    }
    totals.map(|total| Time(total.as_nanos() as f64).per(rounds * TURN))
}
