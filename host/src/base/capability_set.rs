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

    pub(crate) fn names(self) -> Vec<&'static str> {
        self.iter().map(Capability::name).collect()
    }

    /// Skips the scan of all capabilities for the empty set, which nearly every call has.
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

/// The capabilities that an operation requires.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Needs {
    All(CapabilitySet),
    Any(CapabilitySet),
}

impl Needs {
    #[inline]
    pub(crate) fn is_met_by(self, held: CapabilitySet) -> bool {
        match self {
            Self::All(needed) => (needed - held).is_empty(),
            Self::Any(needed) => !(needed & held).is_empty(),
        }
    }

    pub(crate) fn capabilities(self) -> CapabilitySet {
        let (Self::All(capabilities) | Self::Any(capabilities)) = self;
        capabilities
    }

    /// The capabilities that `held` lacks. For `Any` that is one of the alternatives, chosen from
    /// `preferred` if possible.
    pub(crate) fn missing(self, held: CapabilitySet, preferred: CapabilitySet) -> CapabilitySet {
        match self {
            Self::All(needed) => needed - held,
            Self::Any(needed) => (needed & preferred).iter().chain(needed.iter()).take(1).collect(),
        }
    }
}

impl From<Capability> for Needs {
    fn from(capability: Capability) -> Self {
        Self::All(capability.into())
    }
}
