//! Sets of capabilities, small enough to check on every host call.

use std::ops::{BitAnd, BitOr, Sub};

use super::Capability;

/// One bit for each capability. The bits are never stored: the database holds names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CapabilitySet(u128);

const _: () = assert!(Capability::ALL.len() <= u128::BITS as usize);

impl CapabilitySet {
    pub(crate) const EMPTY: Self = Self(0);

    pub(crate) const fn of(capabilities: &[Capability]) -> Self {
        match capabilities {
            [] => Self::EMPTY,
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    pub(crate) fn contains(self, capability: Capability) -> bool {
        self.0 & 1 << capability as u32 != 0
    }

    pub(crate) fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Capability> {
        Capability::ALL.iter().copied().filter(move |capability| self.contains(*capability))
    }

    /// Costs next to nothing for the empty set, which nearly every call has.
    pub(crate) fn to_vec(self) -> Vec<Capability> {
        if self.is_empty() { Vec::new() } else { self.iter().collect() }
    }
}

impl From<Capability> for CapabilitySet {
    fn from(capability: Capability) -> Self {
        Self::of(&[capability])
    }
}

impl FromIterator<Capability> for CapabilitySet {
    fn from_iter<I: IntoIterator<Item = Capability>>(capabilities: I) -> Self {
        capabilities.into_iter().fold(Self::EMPTY, |set, capability| set | capability.into())
    }
}

impl BitOr for CapabilitySet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for CapabilitySet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for CapabilitySet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
