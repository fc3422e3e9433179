//! Decides which compilations run at once, so that a costly one never holds up a cheaper one.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Each compilation already spreads over all cores, and a large one takes a gigabyte.
const AT_ONCE_IN_A_LANE: usize = 2;
/// The most effort in each lane but the last. A compilation waits only for others in its own lane.
const CEILINGS: [u64; 3] = [100_000, 1_000_000, 10_000_000];

pub(super) struct Lanes([Arc<Semaphore>; CEILINGS.len() + 1]);

impl Lanes {
    pub(super) fn new() -> Self {
        Self(std::array::from_fn(|_| Arc::new(Semaphore::new(AT_ONCE_IN_A_LANE))))
    }

    /// Waits until a compilation of this effort may start.
    pub(super) async fn enter(&self, effort: u64) -> Option<OwnedSemaphorePermit> {
        let lane = CEILINGS.partition_point(|ceiling| *ceiling < effort);
        self.0[lane].clone().acquire_owned().await.ok()
    }
}

/// Runs `compile` with threads of its own. On rayon's shared ones, it would start only after every
/// function of an earlier compilation.
pub(super) fn on_own_threads<T: Send>(
    prepare_thread: impl Fn() + Sync,
    compile: impl FnOnce() -> T + Send,
) -> Result<T, impl std::error::Error> {
    let threads = rayon::ThreadPoolBuilder::new().thread_name(|_| "chattree-compile".into());
    let run = |thread: rayon::ThreadBuilder| {
        prepare_thread();
        thread.run();
    };
    threads.build_scoped(run, |pool| pool.install(compile))
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn costly_compilations_fill_their_own_lane_only() {
        let lanes = Lanes::new();
        let enter = |effort| lanes.enter(effort).now_or_never().flatten();
        let costly = [enter(u64::MAX), enter(60_000_000), enter(60_000_000)];
        assert_eq!(costly.each_ref().map(Option::is_some), [true, true, false]);
        assert!([0, 500_000, 5_000_000].into_iter().all(|effort| enter(effort).is_some()));
    }
}
