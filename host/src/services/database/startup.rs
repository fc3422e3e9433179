//! Installs the two hooks that are global to a copy of SQLite: the allocator and `localtime`.
//!
//! SQLite stores both without a lock, takes an allocator only before its first use, and calls them
//! for as long as it is loaded. An application may use SQLite before it builds a host, so they are
//! installed as this binary (a program or a shared library) loads, and only where [`may_hook`] finds
//! that sound. Everything else in this module's parent also works without them.
#![allow(unsafe_code, reason = "rusqlite has no interface to SQLite's global settings")]

use rusqlite::ffi;

use super::binary::Binary;
use super::{clock, meter};

// SAFETY: these sections hold pointers to functions for the loader to call, and `install` needs
// nothing that Rust sets up before `main`.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
static INSTALL: extern "C" fn() = install;

extern "C" fn install() {
    if !may_hook() {
        return;
    }
    // SAFETY: `may_hook` has found that no other thread can be in this copy of SQLite, and that the
    // hooks' code stays loaded for as long as it does.
    unsafe {
        // If an earlier constructor has used SQLite, it may have left a thread doing so.
        if meter::hook_allocator() {
            clock::replace_local_time();
        }
    }
}

/// Whether SQLite's global settings may be changed now, while this binary's constructors run.
///
/// - **SQLite is inside this binary**, as the bundled one is. The process may have other threads, but
///   none has been given this binary's code yet, and any other SQLite in the process has settings of
///   its own. SQLite and the hooks are unloaded together. What this cannot see is an earlier
///   constructor of the same load that starts a thread to make the first call to this SQLite, which
///   `docs/embedding.md` rules out.
/// - **SQLite is in another binary**, because the system's was linked, or because the loader bound our
///   calls to a copy that was loaded earlier. Any thread may be using it, and it may outlive a shared
///   library. So only the program itself hooks it, and only while it has one thread.
fn may_hook() -> bool {
    // The text lies in the copy that our calls reach. A function's address could be that of a stub here.
    // SAFETY: it returns a constant and touches no state, so any thread may call it at any time.
    let sqlite = Binary::containing(unsafe { ffi::sqlite3_sourceid() }.cast());
    let ours = Binary::containing((&raw const INSTALL).cast());
    sqlite == ours || (ours.is_the_program() && is_the_only_thread())
}

/// False where the system does not tell.
fn is_the_only_thread() -> bool {
    std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1)
}
