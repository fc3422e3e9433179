//! What the API keeps for a home beside its host. A user's outlasts the closing of their home.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use chattree_host::users::User;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::device::Delivery;
use super::link::Link;
use super::questions::Board;
use super::share::Share;
use crate::mcp;
use crate::wire::bridge::CommandResult;

/// The users whose MCP sessions are kept while they have no request in progress.
const MAX_WITH_SESSIONS: usize = 1024;

pub(super) struct HomeState {
    pub(super) questions: Board,
    pub(super) bridge: Link<CommandResult>,
    pub(super) device: Link<Delivery>,
    /// Made at the first request, since it starts a task.
    pub(super) mcp: OnceLock<mcp::Endpoint>,
    pub(super) share: Share,
    /// Changes when one of the user's tokens is revoked.
    pub(super) revocations: watch::Sender<()>,
    /// Cancelled when the server stops, or the home is deleted or replaced.
    pub(super) stop: CancellationToken,
}

impl HomeState {
    pub(super) fn new(stop: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            questions: Board::new(stop.clone()),
            bridge: Link::default(),
            device: Link::default(),
            mcp: OnceLock::new(),
            share: Share::default(),
            revocations: watch::Sender::new(()),
            stop,
        })
    }
}

/// Each lives for as long as a request, a stream or an MCP session needs it.
pub(super) struct UserStates {
    known: Mutex<Known>,
    stop: CancellationToken,
}

#[derive(Default)]
struct Known {
    by_home: HashMap<String, Weak<HomeState>>,
    /// The size at which the entries that have gone are next cleared out.
    sweep_at: usize,
    /// The longest silent first.
    with_sessions: VecDeque<Arc<HomeState>>,
}

impl UserStates {
    pub(super) fn new(stop: CancellationToken) -> Self {
        Self { known: Mutex::default(), stop }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn of(&self, user: &User) -> Arc<HomeState> {
        let Known { by_home, sweep_at, .. } = &mut *self.known();
        if let Some(state) = by_home.get(user.home_name()).and_then(Weak::upgrade) {
            return state;
        }
        if by_home.len() >= *sweep_at {
            by_home.retain(|_, state| state.strong_count() > 0);
            *sweep_at = 2 * by_home.len();
        }
        let state = HomeState::new(self.stop.child_token());
        by_home.insert(user.home_name().to_owned(), Arc::downgrade(&state));
        state
    }

    /// Keeps a user's MCP sessions, in place of those of the user who has been silent longest.
    pub(super) fn keep_sessions(&self, state: &Arc<HomeState>) {
        let kept = &mut self.known().with_sessions;
        kept.retain(|other| !Arc::ptr_eq(other, state));
        kept.push_back(state.clone());
        if kept.len() > MAX_WITH_SESSIONS {
            kept.pop_front();
        }
    }

    /// Ends the streams and the sessions of a home that has been deleted or replaced.
    pub(super) fn end(&self, user: &User) {
        let mut known = self.known();
        if let Some(state) = known.by_home.remove(user.home_name()).and_then(|it| it.upgrade()) {
            state.stop.cancel();
            known.with_sessions.retain(|other| !Arc::ptr_eq(other, &state));
        }
    }
}
