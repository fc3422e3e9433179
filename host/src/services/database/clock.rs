//! Makes `'now'` and `'localtime'` in a plugin's SQL follow the host's clock and time zone.
//!
//! SQLite asks for both through functions that are told nothing of the connection, so the clock
//! and the zone are kept in a thread-local while a statement runs.
#![allow(unsafe_code, reason = "rusqlite has no interface to SQLite's time")]

use std::cell::RefCell;
use std::ffi::{c_int, c_void};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::ffi;

use crate::Clock;

/// The Julian day of 1970-01-01, in milliseconds.
const UNIX_EPOCH: i64 = 210_866_760_000_000;

#[derive(Clone)]
pub(super) struct SqlClock {
    pub(super) clock: Clock,
    pub(super) zone: TimeZone,
}

thread_local! {
    static CURRENT: RefCell<Option<SqlClock>> = const { RefCell::new(None) };
}

impl SqlClock {
    /// Makes this the thread's clock until the guard is dropped.
    pub(super) fn enter(&self) -> impl Drop + use<> {
        struct Entered;

        impl Drop for Entered {
            fn drop(&mut self) {
                CURRENT.take();
            }
        }

        CURRENT.set(Some(self.clone()));
        Entered
    }
}

/// None outside a plugin's statement, and while the thread is ending.
fn current<T>(read: impl FnOnce(&SqlClock) -> T) -> Option<T> {
    CURRENT.try_with(|current| current.borrow().as_ref().map(read)).ok().flatten()
}

/// The `xCurrentTimeInt64` of plugins' VFS.
pub(super) unsafe extern "C" fn now(_: *mut ffi::sqlite3_vfs, julian_millis: *mut i64) -> c_int {
    let now = current(|it| it.clock.now()).unwrap_or_else(Timestamp::now);
    // SAFETY: SQLite passes a place for the answer.
    unsafe { julian_millis.write(UNIX_EPOCH + now.as_millisecond()) };
    ffi::SQLITE_OK
}

/// Puts [`local_time`] in place of the C library's `localtime`, for every connection. SQLite has
/// no setting for one connection, only this test control.
///
/// # Safety
///
/// No other thread may be using SQLite, and this code must stay loaded for as long as SQLite does.
pub(super) unsafe fn replace_local_time() {
    /// The mode of the control that takes a replacement function.
    const REPLACE: c_int = 2;
    let function: unsafe extern "C" fn(*const c_void, *mut c_void) -> c_int = local_time;
    if cfg!(target_pointer_width = "64") {
        // SAFETY: the control takes a mode and a function of this type, and only stores them. The
        // caller rules out a race, and keeps the function loaded.
        unsafe {
            ffi::sqlite3_test_control(ffi::SQLITE_TESTCTRL_LOCALTIME_FAULT, REPLACE, function)
        };
    }
}

/// An application's own connections get the system's zone, as they would from the C library.
unsafe extern "C" fn local_time(time: *const c_void, tm: *mut c_void) -> c_int {
    // SAFETY: `time` points to a `time_t`, which has 64 bits wherever this function is installed.
    let seconds = unsafe { time.cast::<i64>().read() };
    let Ok(time) = Timestamp::from_second(seconds) else { return ffi::SQLITE_ERROR };
    let wall = current(|it| it.zone.clone()).unwrap_or_else(TimeZone::system).to_datetime(time);
    let fields: [c_int; 6] = [
        wall.second().into(),
        wall.minute().into(),
        wall.hour().into(),
        wall.day().into(),
        c_int::from(wall.month()) - 1,
        c_int::from(wall.year()) - 1900,
    ];
    // SAFETY: `tm` points to a `struct tm`, which starts with these six fields. SQLite reads no others.
    unsafe { tm.cast::<[c_int; 6]>().write(fields) };
    ffi::SQLITE_OK
}
