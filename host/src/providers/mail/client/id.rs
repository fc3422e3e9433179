//! A message's id. It is the IMAP UID, until the server numbers the inbox anew and gives old UIDs to
//! other messages. From then on it also names the numbering, as `UID-UIDVALIDITY`.

use std::fmt;

#[derive(Clone, Copy)]
pub(super) struct MessageId {
    pub(super) uid: u32,
    /// The UIDVALIDITY, or None if it is still the first that the host saw for this inbox.
    pub(super) numbering: Option<u32>,
}

impl MessageId {
    pub(super) fn parse(id: &str) -> Option<Self> {
        let (uid, numbering) = match id.trim().split_once('-') {
            Some((uid, numbering)) => (uid, Some(numbering.parse().ok()?)),
            None => (id.trim(), None),
        };
        Some(Self { uid: uid.parse().ok().filter(|uid| *uid > 0)?, numbering })
    }
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.uid)?;
        self.numbering.map_or(Ok(()), |numbering| write!(f, "-{numbering}"))
    }
}
