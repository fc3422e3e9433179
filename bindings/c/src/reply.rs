//! An answer as C sees it.

use std::ffi::c_char;

use crate::answer::Answer;

/// A response, or one part of a stream. Free it with `chattree_free`.
///
/// A stream's first reply has an empty body, and says that it is open. Each later one is the JSON of one
/// event. The last has the status 204, or that of a failure.
#[repr(C)]
pub struct Reply {
    /// As in HTTP. From 400 on, the body is the API's JSON for a failure.
    pub status: u16,
    /// Whether another reply follows.
    pub more: bool,
    /// `length` bytes and then a zero. It is never NULL.
    pub body: *const c_char,
    /// The number of bytes in `body`.
    pub length: usize,
    /// For "/v1/events?after=". It is empty if this is no event or has no id.
    pub event_id: *const c_char,
}

/// Starts with the reply, so that both have one address.
#[repr(C)]
struct Owned {
    reply: Reply,
    /// What the reply points into.
    _buffers: [Vec<u8>; 2],
}

impl Reply {
    pub(crate) fn new(Answer { status, more, body, event_id }: Answer) -> *mut Self {
        let length = body.len();
        let buffers = [body, event_id.into_bytes()].map(|mut bytes| {
            bytes.reserve_exact(1);
            bytes.push(0);
            bytes
        });
        let [body, event_id] = buffers.each_ref().map(|bytes| bytes.as_ptr().cast());
        let reply = Self { status, more, body, length, event_id };
        Box::into_raw(Box::new(Owned { reply, _buffers: buffers })).cast()
    }

    /// # Safety
    ///
    /// `reply` is null, or came from [`Self::new`] and is not used again.
    pub(crate) unsafe fn free(reply: *mut Self) {
        if !reply.is_null() {
            // SAFETY: the caller's promise.
            drop(unsafe { Box::from_raw(reply.cast::<Owned>()) });
        }
    }
}
