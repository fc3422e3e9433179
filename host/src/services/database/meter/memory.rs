//! Passes SQLite's allocations through the thread's meter, on their way to its own allocator.
#![allow(unsafe_code, reason = "rusqlite has no interface to SQLite's allocator")]

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use rusqlite::ffi;

use super::Resource::Memory;
use super::{charge, has_room, is_running, is_too_deep};
use crate::services::database::clock;

struct Allocator {
    allocate: unsafe extern "C" fn(c_int) -> *mut c_void,
    resize: unsafe extern "C" fn(*mut c_void, c_int) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    size: unsafe extern "C" fn(*mut c_void) -> c_int,
}

static INNER: OnceLock<Allocator> = OnceLock::new();

// SQLite takes an allocator only before its first use and while no other thread can reach it. An
// application may use SQLite before it builds a host, so the one sure moment is as the program loads.
// SAFETY: these sections hold pointers to functions for the loader to call, and `install` needs
// nothing of Rust's runtime.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
static INSTALL: extern "C" fn() = install;

extern "C" fn install() {
    // SAFETY: no other thread runs yet.
    unsafe { clock::replace_local_time() };
    let mut methods = current_methods();
    let (Some(allocate), Some(resize), Some(free), Some(size)) =
        (methods.xMalloc, methods.xRealloc, methods.xFree, methods.xSize)
    else {
        return;
    };
    INNER.get_or_init(|| Allocator { allocate, resize, free, size });
    methods.xMalloc = Some(metered_allocate);
    methods.xRealloc = Some(metered_resize);
    methods.xFree = Some(metered_free);
    // SAFETY: the option takes a pointer to methods, which it copies. No other thread runs yet.
    unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &raw const methods) };
}

/// All empty if SQLite is already in use.
fn current_methods() -> ffi::sqlite3_mem_methods {
    // SAFETY: every field is a pointer or an optional function, for which zero is valid. The option
    // takes a pointer to methods, which it fills.
    unsafe {
        let mut methods: ffi::sqlite3_mem_methods = std::mem::zeroed();
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_GETMALLOC, &raw mut methods);
        methods
    }
}

/// Whether SQLite's allocations reach the meter. An application can set an allocator of its own.
pub(super) fn is_metered() -> bool {
    let mut meter =
        super::Meter { room: [0; 3], stack: (0, 0), is_enforced: false, shortage: None };
    // SAFETY: allocating has no precondition.
    let block = meter.measure(|| unsafe { ffi::sqlite3_malloc(1) });
    // SAFETY: the block is SQLite's or null, and is not used again.
    unsafe { ffi::sqlite3_free(block) };
    meter.room[Memory as usize] < 0
}

unsafe extern "C" fn metered_allocate(bytes: c_int) -> *mut c_void {
    let Some(inner) = INNER.get().filter(|_| has_room(Memory, bytes.into()) && !is_too_deep())
    else {
        return null_mut();
    };
    // SAFETY: SQLite's request goes to its own allocator, and the block is null or from there.
    unsafe {
        let block = (inner.allocate)(bytes);
        charge(Memory, inner.measure(block));
        block
    }
}

unsafe extern "C" fn metered_resize(block: *mut c_void, bytes: c_int) -> *mut c_void {
    let Some(inner) = INNER.get() else { return null_mut() };
    // SAFETY: SQLite passes a live block of the inner allocator's, which stays live on a failure.
    unsafe {
        let before = inner.measure(block);
        if !has_room(Memory, i64::from(bytes) - before) {
            return null_mut();
        }
        let resized = (inner.resize)(block, bytes);
        if !resized.is_null() {
            charge(Memory, inner.measure(resized) - before);
        }
        resized
    }
}

unsafe extern "C" fn metered_free(block: *mut c_void) {
    let Some(inner) = INNER.get() else { return };
    // SAFETY: SQLite passes a live block of the inner allocator's.
    unsafe {
        charge(Memory, -inner.measure(block));
        (inner.free)(block);
    }
}

impl Allocator {
    /// A block's size, or zero where nothing is counted.
    ///
    /// # Safety
    ///
    /// `block` must be null or a live block of this allocator's.
    unsafe fn measure(&self, block: *mut c_void) -> i64 {
        // SAFETY: the caller vouches for the block.
        if block.is_null() || !is_running() { 0 } else { unsafe { (self.size)(block) }.into() }
    }
}
