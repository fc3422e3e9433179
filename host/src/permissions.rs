//! What a plugin holds, given what it declares and what the user has decided.

use crate::base::{Capability, CapabilitySet, Level};
use crate::package::Manifest;
use crate::store::Decisions;

/// The capabilities that reach only the hosts in a plugin's scope.
pub(crate) const SCOPED_BY_DOMAINS: CapabilitySet = CapabilitySet::of(&[
    Capability::NetworkHttp,
    Capability::NetworkWebsocket,
    Capability::NetworkLocal,
]);

/// Whether a declared capability is granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GrantState {
    /// The plugin holds it.
    Granted,
    /// The user has not decided; the consent provider is asked at first use.
    Undecided,
    /// The user took it away, and is not asked again.
    Revoked,
}

/// The capabilities that a plugin declares, and which of them are held or revoked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grants {
    pub(crate) declared: CapabilitySet,
    pub(crate) held: CapabilitySet,
    pub(crate) revoked: CapabilitySet,
}

impl Grants {
    pub(crate) fn new(declared: CapabilitySet, Decisions { granted, revoked }: Decisions) -> Self {
        let normal: CapabilitySet =
            declared.iter().filter(|capability| capability.level() == Level::Normal).collect();
        Self { declared, held: ((granted | normal) & declared) - revoked, revoked }
    }

    pub(crate) fn add_temporary(&mut self, capabilities: CapabilitySet) {
        self.held = self.held | (capabilities & self.declared);
        self.revoked = self.revoked - capabilities;
    }

    pub(crate) fn undecided(self) -> CapabilitySet {
        self.declared - self.held - self.revoked
    }

    pub(crate) fn state(self, capability: Capability) -> GrantState {
        if self.held.contains(capability) {
            GrantState::Granted
        } else if self.revoked.contains(capability) {
            GrantState::Revoked
        } else {
            GrantState::Undecided
        }
    }
}

/// The grants that do not carry over from `old` to `new`: consent covered the old scope only, and
/// a capability that is dropped must be asked for again if it ever comes back.
pub(crate) fn lost_by_update(old: &Manifest, new: &Manifest) -> CapabilitySet {
    use Capability::*;
    let mut lost = old.declared() - new.declared();
    if !old.domains().covers(&new.domains()) {
        lost = lost | SCOPED_BY_DOMAINS;
    }
    if !new.allowed_notification_packages.iter().all(|package| old.allows_notifications_of(package))
    {
        lost = lost
            | CapabilitySet::of(&[
                NotificationsRead,
                NotificationsQuery,
                NotificationsReply,
                NotificationsAction,
            ]);
    }
    lost
}
