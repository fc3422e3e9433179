//! Passes SQLite's allocations through the thread's meter, on their way to its own allocator.
#![allow(unsafe_code, reason = "rusqlite has no interface to SQLite's allocator")]

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Once, OnceLock};

use rusqlite::ffi;

use super::Resource::Memory;
use super::{charge, has_room, is_running, is_too_deep};

struct Allocator {
    allocate: unsafe extern "C" fn(c_int) -> *mut c_void,
    resize: unsafe extern "C" fn(*mut c_void, c_int) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    size: unsafe extern "C" fn(*mut c_void) -> c_int,
}

static INNER: OnceLock<Allocator> = OnceLock::new();

/// Wraps SQLite's allocator. False, with nothing changed, if SQLite is already initialised.
///
/// # Safety
///
/// No other thread may be initialising or configuring SQLite, and this code must stay loaded for as
/// long as SQLite does.
pub(in crate::services::database) unsafe fn hook_allocator() -> bool {
    // SAFETY: every field is a pointer or an optional function, for which zero is valid.
    let mut methods: ffi::sqlite3_mem_methods = unsafe { std::mem::zeroed() };
    // SAFETY: the option takes a pointer to methods, which it fills, or leaves empty if SQLite is
    // initialised. The caller rules out a race.
    unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_GETMALLOC, &raw mut methods) };
    let (Some(allocate), Some(resize), Some(free), Some(size)) =
        (methods.xMalloc, methods.xRealloc, methods.xFree, methods.xSize)
    else {
        return false;
    };
    INNER.get_or_init(|| Allocator { allocate, resize, free, size });
    methods.xMalloc = Some(metered_allocate);
    methods.xRealloc = Some(metered_resize);
    methods.xFree = Some(metered_free);
    // SAFETY: the option takes a pointer to methods, which it copies. The caller rules out a race,
    // and keeps the functions loaded.
    unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &raw const methods) == ffi::SQLITE_OK }
}

/// Whether SQLite's allocations reach the meter. The hook may never have been installed, or the
/// application may have replaced it since. Call it while no meter runs on this thread.
pub(in crate::services::database) fn is_allocator_hooked() -> bool {
    static WARN: Once = Once::new();
    let mut meter = super::Meter {
        room: [0; 3],
        stack_start: 0,
        stack_bytes: 0,
        is_enforced: false,
        shortage: None,
    };
    // SAFETY: allocating has no precondition.
    let block = meter.measure(|| unsafe { ffi::sqlite3_malloc(1) });
    // SAFETY: the block is SQLite's or null, and is not used again.
    unsafe { ffi::sqlite3_free(block) };
    let is_hooked = meter.room[Memory as usize] < 0;
    if !is_hooked {
        WARN.call_once(|| {
            tracing::warn!(
                "SQLite has another allocator, so plugins' databases have no memory limit"
            );
        });
    }
    is_hooked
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
