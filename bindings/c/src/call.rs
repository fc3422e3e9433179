//! Hands a request's answers from the task that makes them to whoever reads them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::answer::Answer;
use crate::threads::Callbacks;

pub(crate) type Reader = Box<dyn FnOnce(Answer) + Send>;

/// It holds one answer at most, so a stream that nobody reads does not grow.
#[derive(Default)]
pub(crate) struct Call {
    state: Mutex<State>,
    arrived: Condvar,
    taken: Notify,
    pub(crate) cancelled: CancellationToken,
}

#[derive(Default)]
struct State {
    ready: Option<Answer>,
    /// Empty while an answer is ready.
    readers: VecDeque<Reader>,
    /// Whether `ready` is all that will come.
    has_ended: bool,
    /// None for a call that has no host, and once it is cancelled.
    callbacks: Option<Callbacks>,
}

impl Call {
    pub(crate) fn new(callbacks: Option<Callbacks>) -> Self {
        Self { state: Mutex::new(State { callbacks, ..State::default() }), ..Self::default() }
    }

    /// Offers one answer of a stream, and waits until there is room for the next.
    pub(crate) async fn stream(&self, answer: Answer) {
        self.offer(answer);
        while self.state.lock().ready.is_some() {
            self.taken.notified().await;
        }
    }

    pub(crate) fn offer(&self, answer: Answer) {
        let mut state = self.state.lock();
        if state.has_ended {
            return;
        }
        state.has_ended = !answer.more;
        match (state.readers.pop_front(), &state.callbacks) {
            (Some(reader), Some(callbacks)) => callbacks.run(reader, answer),
            _ => state.ready = Some(answer),
        }
        drop(state);
        self.arrived.notify_all();
    }

    fn take(&self, state: &mut State) -> Option<Answer> {
        let ready = state.ready.take().inspect(|_| self.taken.notify_one());
        ready.or_else(|| state.has_ended.then(Answer::cancelled))
    }

    /// None if the time is up first.
    pub(crate) fn wait(&self, timeout: Option<Duration>) -> Option<Answer> {
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        let mut state = self.state.lock();
        loop {
            if let Some(answer) = self.take(&mut state) {
                return Some(answer);
            }
            match deadline {
                Some(deadline) if Instant::now() >= deadline => return None,
                Some(deadline) => _ = self.arrived.wait_until(&mut state, deadline),
                None => self.arrived.wait(&mut state),
            }
        }
    }

    pub(crate) fn on_answer(&self, reader: Reader) {
        let mut state = self.state.lock();
        match (self.take(&mut state), &state.callbacks) {
            (None, _) => state.readers.push_back(reader),
            (Some(answer), Some(callbacks)) => callbacks.run(reader, answer),
            (Some(answer), None) => {
                drop(state);
                reader(answer);
            }
        }
    }

    /// Stops the request if it still runs, and tells all who wait for it.
    pub(crate) fn end(&self) {
        self.cancelled.cancel();
        let ended = State { has_ended: true, ..State::default() };
        let State { readers, callbacks, .. } = std::mem::replace(&mut *self.state.lock(), ended);
        self.arrived.notify_all();
        if let Some(callbacks) = callbacks {
            readers.into_iter().for_each(|reader| callbacks.run(reader, Answer::cancelled()));
        }
    }
}
