//! A file's identity, apart from its name.

use std::fs::Metadata;

/// The same for all descriptors of one file, and different for another that has taken its name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FileId(u64, u64);

impl FileId {
    /// Outside Unix, the time of its creation stands for a file.
    pub(crate) fn of(metadata: &Metadata) -> Self {
        cfg_select! {
            unix => {
                use std::os::unix::fs::MetadataExt;
                Self(metadata.dev(), metadata.ino())
            }
            _ => {
                let created = metadata.created().unwrap_or(std::time::UNIX_EPOCH);
                let age = created.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
                Self(age.as_secs(), age.subsec_nanos().into())
            }
        }
    }
}
