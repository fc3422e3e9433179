//! Replies as messages to a Dart isolate. A callback would crash the process if its isolate had ended, as
//! one does at each of Flutter's hot restarts. A message to it only fails.

use std::ffi::c_void;

use crate::reply::Reply;
use crate::{CallId, contained, handles};

/// `Dart_CObject_kInt64`.
const INTEGER: i32 = 3;

/// A `Dart_CObject` that holds an integer, padded to the size of its union.
#[repr(C)]
struct Message(i32, [i64; 5]);

/// For the Dart package: as `chattree_on_reply`, but it posts the reply's address to a native port. If
/// the port is closed, it frees the reply and cancels the call.
///
/// # Safety
///
/// `post` is NULL or Dart's `NativeApi.postCObject`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chattree_post_reply(
    call: CallId,
    post: Option<unsafe extern "C" fn(port: i64, message: *mut c_void) -> bool>,
    port: i64,
) {
    let Some(post) = post else { return };
    let reader = move |answer| {
        let reply = Reply::new(answer);
        let mut message = Message(INTEGER, [reply.expose_provenance() as i64, 0, 0, 0, 0]);
        // SAFETY: the caller's promise. Dart copies the message, and has not seen the reply if it fails.
        unsafe {
            if !post(port, (&raw mut message).cast()) {
                Reply::free(reply);
                handles::cancel(call);
            }
        }
    };
    _ = contained(|| handles::on_answer(call, Box::new(reader)));
}
