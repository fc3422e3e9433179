//! The device's notifications in memory, and the handles of their buttons.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;

use chattree_wit::host::notifications::{ActionTarget, DeviceNotification};

use crate::ServiceError;
use crate::base::random;
use crate::limits::NotificationLimits;
use crate::providers::Result;

/// One posting of a notification. An update is another, with the same logical id.
pub(crate) type Posting = Arc<DeviceNotification>;

pub(crate) struct Board {
    limits: NotificationLimits,
    /// In the order of posting, as is `recent`.
    active: VecDeque<Shown>,
    recent: VecDeque<Posting>,
    /// The most recently used handles, to tell a handle that was already used from one that
    /// expired.
    used: VecDeque<String>,
}

struct Shown {
    posting: Posting,
    /// One for each of the posting's actions.
    buttons: Vec<Button>,
}

#[derive(Default)]
struct Button {
    /// Oldest first. There are at most two, however often plugins ask.
    handles: Vec<Handle>,
    is_pressed: bool,
}

struct Handle {
    text: String,
    expires: i64,
}

/// A button that was just pressed, and cannot be pressed again.
pub(crate) struct Press {
    pub(crate) posting: Posting,
    pub(crate) index: u32,
    pub(crate) handle: String,
}

impl Button {
    /// Returns a handle with at least half of its lifetime left, so that the plugin has time to use
    /// it. A pressed button keeps its last handle.
    fn handle(&mut self, now: i64, lifetime: i64) -> String {
        let is_fresh = |handle: &&Handle| handle.expires.saturating_sub(now) > lifetime / 2;
        if let Some(handle) = self.handles.last().filter(|last| self.is_pressed || is_fresh(last)) {
            return handle.text.clone();
        }
        self.handles.drain(..self.handles.len().saturating_sub(1));
        let text = random::id("act_");
        self.handles.push(Handle { text: text.clone(), expires: now.saturating_add(lifetime) });
        text
    }
}

impl Board {
    pub(crate) fn new(limits: NotificationLimits) -> Self {
        Self { limits, active: VecDeque::new(), recent: VecDeque::new(), used: VecDeque::new() }
    }

    pub(crate) fn find(&self, logical_id: &str) -> Option<&Posting> {
        self.active().find(|posting| posting.logical_id == logical_id)
    }

    /// Puts a notification on show in place of its last posting, and says whether it had one.
    pub(crate) fn post(&mut self, posting: &Posting) -> bool {
        let replaced = self.remove(&posting.logical_id);
        if let Some(replaced) = &replaced {
            self.recent.retain(|recent| !Arc::ptr_eq(recent, replaced));
        }
        if !posting.is_ongoing {
            push(&mut self.recent, posting.clone(), self.limits.recent);
        }
        let buttons = posting.actions.iter().map(|_| Button::default()).collect();
        push(&mut self.active, Shown { posting: posting.clone(), buttons }, self.limits.active);
        replaced.is_some()
    }

    pub(crate) fn remove(&mut self, logical_id: &str) -> Option<Posting> {
        let at = self.active.iter().position(|shown| shown.posting.logical_id == logical_id)?;
        self.active.remove(at).map(|shown| shown.posting)
    }

    pub(crate) fn remove_all(&mut self) -> Vec<Posting> {
        self.active.drain(..).map(|shown| shown.posting).collect()
    }

    pub(crate) fn active(&self) -> impl Iterator<Item = &Posting> {
        self.active.iter().map(|shown| &shown.posting)
    }

    pub(crate) fn recent(&self) -> impl Iterator<Item = &Posting> {
        self.recent.iter()
    }

    pub(crate) fn is_active(&self, posting: &Posting) -> bool {
        self.active().any(|active| Arc::ptr_eq(active, posting))
    }

    /// A posting as plugins get it. While it is on show its actions have handles; afterwards it has
    /// no actions and takes no reply.
    pub(crate) fn present(&mut self, posting: &Posting, now: i64) -> DeviceNotification {
        let lifetime = self.limits.action_lifetime_ms.try_into().unwrap_or(i64::MAX);
        let mut notification = DeviceNotification::clone(posting);
        match self.active.iter_mut().find(|shown| Arc::ptr_eq(&shown.posting, posting)) {
            Some(shown) => {
                for (action, button) in notification.actions.iter_mut().zip(&mut shown.buttons) {
                    action.handle = button.handle(now, lifetime);
                }
            }
            None => (notification.can_reply, notification.actions) = (false, Vec::new()),
        }
        notification
    }

    /// The notification on show that `target` belongs to.
    pub(crate) fn owner(&self, target: &ActionTarget) -> Option<&Posting> {
        self.locate(target).map(|(shown, ..)| &self.active[shown].posting)
    }

    fn locate(&self, target: &ActionTarget) -> Option<(usize, usize, &Handle)> {
        self.active.iter().enumerate().find_map(|(at, Shown { posting, buttons })| {
            buttons.iter().zip(&posting.actions).enumerate().find_map(|(nth, (button, action))| {
                let handle = match target {
                    ActionTarget::Handle(text) => button.handles.iter().find(|it| it.text == *text),
                    ActionTarget::Position(position) => button.handles.last().filter(|_| {
                        position.logical_id == posting.logical_id && position.index == action.index
                    }),
                };
                Some((at, nth, handle?))
            })
        })
    }

    /// Marks a button as pressed. It cannot be pressed again until the device reposts the
    /// notification.
    pub(crate) fn press(&mut self, target: &ActionTarget, now: i64) -> Result<Press> {
        const USED: &str = "ACTION_ALREADY_USED: an action works once";
        const EXPIRED: &str = "ACTION_EXPIRED: the handle is unknown or too old, or its \
            notification has changed; list the active notifications for a new one";
        const UNKNOWN: &str =
            "no notification on show has that id and action; list the active ones";
        let refuse = |reason: &str| Err(ServiceError::NotFound(reason.into()));
        let Some((at, nth, handle)) = self.locate(target) else {
            return refuse(match target {
                ActionTarget::Handle(text) if self.used.contains(text) => USED,
                ActionTarget::Handle(_) => EXPIRED,
                ActionTarget::Position(_) => UNKNOWN,
            });
        };
        let (handle, expires) = (handle.text.clone(), handle.expires);
        let Shown { posting, buttons } = &mut self.active[at];
        if buttons[nth].is_pressed || now >= expires {
            return refuse(if buttons[nth].is_pressed { USED } else { EXPIRED });
        }
        buttons[nth].is_pressed = true;
        push(&mut self.used, handle.clone(), self.limits.active);
        Ok(Press { posting: posting.clone(), index: posting.actions[nth].index, handle })
    }
}

/// Sorts by the time of posting, and then by arrival, newest first.
pub(crate) fn newest_first(mut postings: Vec<Posting>) -> Vec<Posting> {
    postings.reverse();
    postings.sort_by_key(|posting| Reverse(posting.post_time));
    postings
}

fn push<T>(queue: &mut VecDeque<T>, item: T, max: usize) {
    queue.push_back(item);
    queue.drain(..queue.len().saturating_sub(max));
}
