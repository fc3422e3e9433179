//! Makes guests that compute for long take turns, so that they cannot crowd out other work.
//!
//! tokio gives every task that is ready the same share, so 64 spinning calls would each get a slice
//! before a new request got its first. Instead, a guest that has used up a slice waits here, and only
//! about as many as there are cores are ready at a time.

use std::sync::{Arc, LazyLock};

use tokio::sync::Semaphore;

/// Its own queue, and then those that it lies within.
pub(crate) struct Turns(Vec<Arc<Semaphore>>);

impl Turns {
    /// A queue whose guests then wait in `outer` too. However many users' hosts compute, they so take
    /// no more turns than one does, and each gets an equal share of those.
    pub(crate) fn within(outer: &Self) -> Self {
        Self([&Self::default().0[..], &outer.0].concat())
    }
}

impl Default for Turns {
    fn default() -> Self {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        // Two at least, so that one call which its caller has stopped polling cannot hold up the rest.
        Self(vec![Arc::new(Semaphore::new(CORES.max(2)))])
    }
}

/// Waits in each of `queues` in order, and gives what lets a guest run one more slice. With a plugin's
/// queue before its host's, a plugin's share does not depend on how many calls it has.
pub(super) async fn wait(queues: &[&Turns]) -> Box<dyn Send> {
    let mut turn = Vec::with_capacity(queues.len());
    for turns in queues {
        for queue in &turns.0 {
            turn.push(queue.clone().acquire_owned().await);
        }
    }
    // tokio runs a task that was just woken at once. This lets it poll sockets and timers first.
    tokio::task::yield_now().await;
    Box::new(turn)
}
