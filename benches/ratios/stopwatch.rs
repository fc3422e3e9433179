//! Times pieces of work in short turns, so that a machine whose speed drifts slows all of them alike.

use std::fmt;
use std::sync::{Barrier, LazyLock};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

pub(crate) static TOKIO: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

const TURN: Duration = Duration::from_millis(20);
const ROUNDS: usize = 51;

/// Does something the given number of times, and says how long that took.
pub(crate) type Work<'a> = Box<dyn FnMut(u32) -> Duration + 'a>;

/// In nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Time(pub(crate) f64);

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

/// The quartiles of a figure that each round gives.
#[derive(Clone, Copy)]
pub(crate) struct Ratio {
    pub(crate) low: f64,
    pub(crate) median: f64,
    pub(crate) high: f64,
}

impl Ratio {
    pub(crate) fn over<R>(rounds: &[R], figure: impl Fn(&R) -> f64) -> Self {
        let mut figures = Vec::from_iter(rounds.iter().map(figure));
        figures.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 2, 3].map(|quarter| figures[figures.len() * quarter / 4]);
        Self { low, median, high }
    }

    pub(crate) fn inverse(self) -> Self {
        Self { low: self.high.recip(), median: self.median.recip(), high: self.low.recip() }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    pub(crate) ours: Time,
    /// Our time over the other's.
    pub(crate) ratio: Ratio,
}

impl Comparison {
    /// Each round has our time and the other's.
    pub(crate) fn of(rounds: &[[f64; 2]]) -> Self {
        Self {
            ours: Time(Ratio::over(rounds, |[ours, _]| *ours).median),
            ratio: Ratio::over(rounds, |[ours, other]| ours / other),
        }
    }

    /// For one step of `steps`.
    pub(crate) fn per(self, steps: u32) -> Self {
        Self { ours: Time(self.ours.0 / f64::from(steps)), ..self }
    }
}

pub(crate) fn compare(ours: Work<'_>, other: Work<'_>) -> Comparison {
    Comparison::of(&take_turns([ours, other]))
}

/// For each round, the nanoseconds that each piece of work took once.
pub(crate) fn take_turns<const N: usize>(works: [Work<'_>; N]) -> Vec<[f64; N]> {
    let mut turns = works.map(|mut work| (times_in_a_turn(&mut work), work));
    let turn =
        |(times, work): &mut (u32, Work<'_>)| work(*times).as_nanos() as f64 / f64::from(*times);
    (0..ROUNDS).map(|_| turns.each_mut().map(turn)).collect()
}

/// Finding this out also warms the work up.
fn times_in_a_turn(work: &mut Work<'_>) -> u32 {
    work(1);
    let mut times = 1;
    loop {
        let took = work(times);
        if took >= TURN {
            return (f64::from(times) * TURN.div_duration_f64(took)).ceil() as u32;
        }
        times *= 2;
    }
}

/// Work that checks its own results.
pub(crate) fn blocking<'a>(mut step: impl FnMut() + 'a) -> Work<'a> {
    Box::new(move |times| timed(|| (0..times).for_each(|_| step())))
}

/// Work that must give `expected`.
pub(crate) fn giving<'a>(expected: &str, mut step: impl AsyncFnMut() -> String + 'a) -> Work<'a> {
    let answer = TOKIO.block_on(step());
    assert!(answer == expected, "expected {expected:.200}, and got {answer:.200}");
    Box::new(move |times| timed(|| repeat(times, &mut step)))
}

/// Work that a second thread does at the same time.
pub(crate) fn in_pairs<'a>(step: impl AsyncFn() -> String + Sync + 'a) -> Work<'a> {
    Box::new(move |times| {
        let both = Barrier::new(2);
        // A new thread's first call sets up its stack for signals.
        let run = || {
            repeat(1, &step);
            both.wait();
            timed(|| repeat(times, &step))
        };
        std::thread::scope(|scope| {
            let second = scope.spawn(run);
            run().max(second.join().unwrap())
        })
    })
}

pub(crate) fn timed(run: impl FnOnce()) -> Duration {
    let start = Instant::now();
    run();
    start.elapsed()
}

fn repeat(times: u32, mut step: impl AsyncFnMut() -> String) {
    TOKIO.block_on(async {
        for _ in 0..times {
            std::hint::black_box(step().await);
        }
    });
}
