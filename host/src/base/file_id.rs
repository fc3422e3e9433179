//! A file's identity, apart from its name.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// The same for all descriptors of one file, and different for another that has taken its name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FileId(u64, u64);

#[cfg(unix)]
impl FileId {
    pub(crate) fn of(file: &File) -> io::Result<Self> {
        file.metadata().map(|metadata| Self::from_metadata(&metadata))
    }

    /// It does not open the file, since closing it would release SQLite's locks.
    pub(crate) fn at(path: &Path) -> io::Result<(Self, Metadata)> {
        path.metadata().map(|metadata| (Self::from_metadata(&metadata), metadata))
    }

    fn from_metadata(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self(metadata.dev(), metadata.ino())
    }
}

#[cfg(windows)]
impl FileId {
    #[allow(unsafe_code, reason = "the standard library gives a file's index only on nightly")]
    pub(crate) fn of(file: &File) -> io::Result<Self> {
        use std::os::windows::io::AsRawHandle;

        use windows_sys::Win32::Storage::FileSystem::GetFileInformationByHandle;

        let mut about = Default::default();
        // SAFETY: the handle is open, and `about` can be written to.
        if unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut about) } == 0 {
            return Err(io::Error::last_os_error());
        }
        let index = u64::from(about.nFileIndexHigh) << 32 | u64::from(about.nFileIndexLow);
        Ok(Self(about.dwVolumeSerialNumber.into(), index))
    }

    pub(crate) fn at(path: &Path) -> io::Result<(Self, Metadata)> {
        // With no rights, it is in no other program's way.
        let file = std::os::windows::fs::OpenOptionsExt::access_mode(&mut File::options(), 0)
            .open(path)?;
        Ok((Self::of(&file)?, file.metadata()?))
    }
}
