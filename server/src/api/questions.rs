//! The questions that calls in progress wait on.

use std::sync::{Mutex, MutexGuard, PoisonError};

use chattree_host::{Answer, Question, Questions};
use futures::stream::FuturesUnordered;
use futures::{Stream, StreamExt, stream};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio_util::sync::CancellationToken;

use crate::wire::events::Event;

const MAX_UNREAD_CHANGES: usize = 1024;

/// It needs no limit of its own, since each question belongs to a call in progress.
pub(super) struct Board {
    open: Mutex<Vec<Question>>,
    changes: broadcast::Sender<Change>,
    stop: CancellationToken,
}

#[derive(Clone)]
enum Change {
    Opened(Question),
    Closed(String),
}

/// Keeps a question on the board until it is dropped.
struct Posted<'a>(&'a Board, Question);

impl Board {
    pub(super) fn new(stop: CancellationToken) -> Self {
        Self { open: Mutex::default(), changes: broadcast::Sender::new(MAX_UNREAD_CHANGES), stop }
    }

    fn open(&self) -> MutexGuard<'_, Vec<Question>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Oldest first.
    pub(super) fn list(&self) -> Vec<Question> {
        self.open().clone()
    }

    pub(super) fn find(&self, id: &str) -> Option<Question> {
        self.open().iter().find(|question| question.id() == id).cloned()
    }

    /// Takes a question down. That happens by itself too, but only when its call next runs.
    pub(super) fn remove(&self, id: &str) {
        let mut open = self.open();
        if let Some(at) = open.iter().position(|question| question.id() == id) {
            open.remove(at);
            _ = self.changes.send(Change::Closed(id.to_owned()));
        }
    }

    /// Runs `work`, and keeps each of its questions on the board for as long as that is open.
    pub(super) async fn attend<T>(
        &self,
        mut questions: Questions,
        work: impl Future<Output = T>,
        on_question: impl Fn(&Question),
    ) -> T {
        let (mut work, mut posted) = (std::pin::pin!(work), FuturesUnordered::new());
        loop {
            tokio::select! {
                outcome = &mut work => return outcome,
                question = questions.next() => {
                    let question = self.post(question);
                    on_question(&question.1);
                    posted.push(question.until_closed());
                }
                Some(()) = posted.next() => {}
            }
        }
    }

    fn post(&self, question: Question) -> Posted<'_> {
        self.open().push(question.clone());
        _ = self.changes.send(Change::Opened(question.clone()));
        Posted(self, question)
    }

    /// An event for each question that opens or closes from now on.
    pub(super) fn events(&self) -> impl Stream<Item = Event> + use<> {
        stream::unfold(self.changes.subscribe(), |mut changes| async {
            let event = match changes.recv().await {
                Ok(Change::Opened(question)) => Event::Question((&question).into()),
                Ok(Change::Closed(id)) => Event::QuestionClosed { id },
                Err(RecvError::Lagged(count)) => Event::Missed { count },
                Err(RecvError::Closed) => return None,
            };
            Some((event, changes))
        })
    }
}

impl Posted<'_> {
    async fn until_closed(self) {
        // A server that is stopping takes no more answers, and waits for the call.
        if self.0.stop.run_until_cancelled(self.1.closed()).await.is_none() {
            _ = self.1.answer(Answer::No);
        }
    }
}

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        self.0.remove(self.1.id());
    }
}
