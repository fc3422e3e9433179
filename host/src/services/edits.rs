//! The author's files as they are now, for a plugin that interprets them.

use chattree_wit::host::edits::SourceFile;

use super::{Dependencies, Service, bind};
use crate::Caller;

bind!(edits {
    sync fn get() -> Option<Vec<SourceFile>> = [];
});

pub(crate) struct Edits;

impl Service for Edits {
    fn new(_: &Dependencies) -> Self {
        Self
    }
}

impl Edits {
    fn get(&self, caller: &Caller) -> Option<Vec<SourceFile>> {
        caller.plugin().edits.as_deref().map(<[_]>::to_vec)
    }
}
