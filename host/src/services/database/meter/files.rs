//! A VFS that is the system's own, except that writes pass the thread's meter and the time is the
//! host's. Only plugins' connections ask for it.
#![allow(unsafe_code, reason = "rusqlite has no interface to a VFS")]

use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use rusqlite::ffi::{self, sqlite3_file, sqlite3_io_methods, sqlite3_vfs};

use super::{Resource, Shortage, adjust, charge, has_room};
use crate::services::database::clock;

/// The system's VFS under another name. SQLite's pointer to `base` is also one to the whole.
#[repr(C)]
struct Vfs {
    base: sqlite3_vfs,
    system: *mut sqlite3_vfs,
}

/// Replaces one open file's method table, so that the file's pointer to its methods also leads to
/// its size.
#[repr(C)]
struct MeteredFile {
    methods: sqlite3_io_methods,
    system: *const sqlite3_io_methods,
    /// None for the database and its log, which the page limit bounds.
    resource: Option<Resource>,
    size: i64,
}

/// The name to open a database with. Call it before a meter runs.
pub(in crate::services::database) fn file_system() -> &'static CStr {
    static NAME: LazyLock<&CStr> = LazyLock::new(register);
    &NAME
}

/// Several copies of this library can share one SQLite, which keeps its list of VFSes after a copy is
/// unloaded. So the entry and its name are leaked on the heap, where SQLite can still walk past them,
/// and the name has the entry's address in it, so that no other copy ever opens a file through it.
fn register() -> &'static CStr {
    let entry = Box::leak(Box::<Vfs>::new_uninit());
    let name = CString::new(format!("chattree-metered-{entry:p}")).unwrap_or_default();
    let name = Box::leak(name.into_boxed_c_str());
    // SAFETY: both functions lock the list, and the entry and its name are never freed. The default
    // VFS lives as long as SQLite. Its `pNext`, which another thread may be changing, is not read.
    unsafe {
        let system = ffi::sqlite3_vfs_find(null());
        if !system.is_null() {
            let base = sqlite3_vfs {
                zName: name.as_ptr(),
                pNext: null_mut(),
                xOpen: Some(open),
                xCurrentTimeInt64: Some(clock::now),
                ..*system
            };
            ffi::sqlite3_vfs_register(
                std::ptr::from_mut(entry.write(Vfs { base, system })).cast(),
                0,
            );
        }
    }
    name
}

unsafe extern "C" fn open(
    vfs: *mut sqlite3_vfs,
    name: ffi::sqlite3_filename,
    file: *mut sqlite3_file,
    flags: c_int,
    opened_flags: *mut c_int,
) -> c_int {
    let resource = match flags {
        _ if flags & ffi::SQLITE_OPEN_SUBJOURNAL != 0 => Some(Resource::StatementJournal),
        _ if flags & ffi::SQLITE_OPEN_DELETEONCLOSE != 0 => Some(Resource::TemporaryFiles),
        _ => None,
    };
    // SAFETY: `vfs` is the one registered above, whose files have the size of the system's. A file
    // that has methods gets exactly one `close`, which frees its `MeteredFile`.
    unsafe {
        let system = (*vfs.cast::<Vfs>()).system;
        let code = (*system)
            .xOpen
            .map_or(ffi::SQLITE_CANTOPEN, |open| open(system, name, file, flags, opened_flags));
        if let Some(system) = (*file).pMethods.as_ref() {
            let mut methods = sqlite3_io_methods {
                xWrite: Some(write),
                xTruncate: Some(truncate),
                xClose: Some(close),
                ..*system
            };
            if resource.is_some() {
                // Later versions let the sorter map a file and grow it without writing.
                methods.iVersion = 1;
            }
            (*file).pMethods =
                Box::into_raw(Box::new(MeteredFile { methods, system, resource, size: 0 })).cast();
        }
        code
    }
}

unsafe extern "C" fn write(
    file: *mut sqlite3_file,
    data: *const c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    // SAFETY: only a file that `open` gave a `MeteredFile` has this method, and one thread uses it
    // at a time.
    unsafe {
        let metered = (*file).pMethods.cast::<MeteredFile>().cast_mut();
        if !(*metered).resize((*metered).size.max(offset + i64::from(length))) {
            adjust(|meter| meter.shortage = Some(Shortage::TemporarySpace));
            return ffi::SQLITE_FULL;
        }
        let code = (*(*metered).system)
            .xWrite
            .map_or(ffi::SQLITE_IOERR, |write| write(file, data, length, offset));
        if code == ffi::SQLITE_FULL {
            adjust(|meter| meter.shortage = Some(Shortage::Disk));
        }
        code
    }
}

unsafe extern "C" fn truncate(file: *mut sqlite3_file, size: i64) -> c_int {
    // SAFETY: as in `write`.
    unsafe {
        let metered = (*file).pMethods.cast::<MeteredFile>().cast_mut();
        (*metered).resize((*metered).size.min(size));
        (*(*metered).system).xTruncate.map_or(ffi::SQLITE_IOERR, |truncate| truncate(file, size))
    }
}

unsafe extern "C" fn close(file: *mut sqlite3_file) -> c_int {
    // SAFETY: as in `write`. The file gets its own methods back, so nothing reaches the
    // `MeteredFile` again.
    unsafe {
        let mut metered = Box::from_raw((*file).pMethods.cast::<MeteredFile>().cast_mut());
        metered.resize(0);
        (*file).pMethods = metered.system;
        (*metered.system).xClose.map_or(ffi::SQLITE_OK, |close| close(file))
    }
}

impl MeteredFile {
    /// Charges the meter for a new size. False, with nothing charged, if there is no room for it.
    fn resize(&mut self, size: i64) -> bool {
        let Some(resource) = self.resource else { return true };
        let fits = has_room(resource, size - self.size);
        if fits {
            charge(resource, size - self.size);
            self.size = size;
        }
        fits
    }
}
