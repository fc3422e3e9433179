//! The server's own service as a C library. `include/chattree.h` is generated from this crate's comments.
#![allow(unsafe_code, reason = "it exports C functions, which take pointers")]

mod answer;
mod background;
mod call;
mod dart;
mod embedded;
mod handles;
mod reply;
mod threads;

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bytes::Bytes;
use chattree_server::http::{Method, Request, Uri};
use http_body_util::Full;

use answer::Answer;
pub use dart::chattree_post_reply;
use embedded::Embedded;
use reply::Reply;

/// An open home. It is never 0.
pub type HostId = u64;

/// A request whose last reply has not been read. It is never 0.
pub type CallId = u64;

/// Gets the `data` that came with it, and a reply, which it must free.
pub type Callback = Option<unsafe extern "C" fn(data: *mut c_void, reply: *mut Reply)>;

/// The library's version, such as "1.1.0". Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn chattree_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Opens the home in this folder, or for NULL the one that the `chattree` command uses. It blocks on
/// the disk.
///
/// Returns NULL and sets `*host`, or else returns why it failed and sets `*host` to 0.
///
/// # Safety
///
/// `home` is NULL or ends with a zero. `host` is NULL or can be written to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chattree_open(home: *const c_char, host: *mut HostId) -> *mut Reply {
    let opened = contained(|| {
        if host.is_null() {
            return Err(Answer::usage("`host` is NULL; give the address of a chattree_host"));
        }
        // SAFETY: the caller's promises, and `host` is not null.
        unsafe {
            host.write(0);
            let home = (!home.is_null()).then(|| text("home", home)).transpose()?;
            host.write(handles::add_host(threads::with_large_stack(|| Embedded::open(home))?));
        }
        Ok(())
    });
    opened.flatten().err().map_or(null_mut(), Reply::new)
}

/// Starts the host's tasks, reminders and extensions. Attach your providers first, since a task may be
/// overdue. It does nothing the second time.
#[unsafe(no_mangle)]
pub extern "C" fn chattree_start(host: HostId) {
    _ = contained(|| threads::with_large_stack(|| handles::background(host).map(|it| it.start())));
}

/// Waits for the tasks that are running, which your providers can still answer. It then cancels the
/// host's calls, and frees all that it holds.
///
/// The host's callbacks have all returned by then, unless one of them is the caller, or another thread is
/// closing it too.
#[unsafe(no_mangle)]
pub extern "C" fn chattree_close(host: HostId) {
    _ = contained(|| {
        let callbacks = threads::with_large_stack(|| {
            handles::background(host)?.stop();
            handles::remove_host(host).map(Embedded::close)
        });
        callbacks.filter(|it| it.thread().id() != thread::current().id()).map(JoinHandle::join)
    });
}

/// Sends a request, such as "POST" to "/v1/invoke", and blocks until its reply is there. That is never
/// NULL. To cancel a request or to read a stream, use `chattree_send`.
///
/// # Safety
///
/// As for `chattree_send`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chattree_request(
    host: HostId,
    method: *const c_char,
    path: *const c_char,
    body: *const c_void,
    length: usize,
) -> *mut Reply {
    // SAFETY: the caller's promises.
    let call = unsafe { chattree_send(host, method, path, body, length) };
    let answer = contained(|| match handles::wait(call, None) {
        Some(answer) if !answer.more => answer,
        _ => {
            handles::cancel(call);
            Answer::usage("this route gives a stream; read it with chattree_send")
        }
    });
    Reply::new(answer.unwrap_or_else(|panic| panic))
}

/// Starts a request and returns at once. `path` is percent-encoded, and may have a query. All of the
/// arguments are copied.
///
/// Whatever goes wrong comes as a reply. Read the call until a reply has no `more`, or cancel it.
///
/// # Safety
///
/// `method` and `path` are NULL or end with a zero. `body` is NULL or has `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chattree_send(
    host: HostId,
    method: *const c_char,
    path: *const c_char,
    body: *const c_void,
    length: usize,
) -> CallId {
    // SAFETY: the caller's promises.
    let started =
        contained(|| handles::send(host, unsafe { request(method, path, body, length) }?));
    started.flatten().unwrap_or_else(|refusal| handles::add_refused(host, refusal))
}

/// Blocks until the call's next reply is there. Returns NULL if `timeout_ms` pass first, and the call
/// goes on. A negative timeout is none.
#[unsafe(no_mangle)]
pub extern "C" fn chattree_wait(call: CallId, timeout_ms: i32) -> *mut Reply {
    let timeout = u64::try_from(timeout_ms).ok().map(Duration::from_millis);
    contained(|| handles::wait(call, timeout)).unwrap_or_else(Some).map_or(null_mut(), Reply::new)
}

/// Has `callback` called exactly once, with the call's next reply, even if the call is cancelled. For a
/// stream, ask again for each reply. A NULL callback does nothing.
///
/// A host's callbacks run one at a time on a thread of their own, and may use any function here. For a
/// call that is over, or whose host is closed, the callback runs before this returns.
///
/// # Safety
///
/// `callback` may be called with `data` on another thread, and does not throw or jump out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chattree_on_reply(call: CallId, callback: Callback, data: *mut c_void) {
    let Some(callback) = callback else { return };
    let data = data.expose_provenance();
    // SAFETY: the caller's promise.
    let reader = move |answer| unsafe {
        callback(std::ptr::with_exposed_provenance_mut(data), Reply::new(answer))
    };
    _ = contained(|| handles::on_answer(call, Box::new(reader)));
}

/// Ends a call or a stream, and stops its plugin. Whoever waits for it gets the status 499.
#[unsafe(no_mangle)]
pub extern "C" fn chattree_cancel(call: CallId) {
    _ = contained(|| handles::cancel(call));
}

/// Frees a reply. NULL is ignored.
///
/// # Safety
///
/// `reply` is NULL, or came from this library and has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chattree_free(reply: *mut Reply) {
    // SAFETY: the caller's promise.
    unsafe { Reply::free(reply) }
}

/// A panic that reached C would abort the process.
fn contained<T>(work: impl FnOnce() -> T) -> Result<T, Answer> {
    catch_unwind(AssertUnwindSafe(work)).map_err(Answer::panicked)
}

/// # Safety
///
/// As for [`chattree_send`].
unsafe fn request(
    method: *const c_char,
    path: *const c_char,
    body: *const c_void,
    length: usize,
) -> Result<Request<Full<Bytes>>, Answer> {
    // SAFETY: the caller's promises.
    let (method, path) = unsafe { (text("method", method)?, text("path", path)?) };
    let body = match length {
        0 => &[],
        _ if body.is_null() || isize::try_from(length).is_err() => {
            return Err(Answer::usage(
                "`body` is NULL or `length` is negative; give the body's bytes",
            ));
        }
        // SAFETY: the caller's promise, and `body` is not null.
        _ => unsafe { std::slice::from_raw_parts(body.cast::<u8>(), length) },
    };
    let mut request = Request::new(Full::new(Bytes::copy_from_slice(body)));
    *request.method_mut() = (method.parse::<Method>())
        .map_err(|_| Answer::usage("the method is malformed; give one such as GET or POST"))?;
    *request.uri_mut() =
        path.parse::<Uri>().ok().filter(|_| path.starts_with('/')).ok_or_else(|| {
            Answer::usage(
                "the path is malformed; start it with /, and percent-encode spaces and the like",
            )
        })?;
    Ok(request)
}

/// # Safety
///
/// `pointer` is null, or leads to bytes that end with a zero and last for `'a`.
unsafe fn text<'a>(name: &str, pointer: *const c_char) -> Result<&'a str, Answer> {
    // SAFETY: the caller's promise, and it is not null.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str().ok());
    text.flatten().ok_or_else(|| Answer::usage(format!("`{name}` is NULL or not UTF-8; give text")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_is_what_cbindgen_makes_of_the_source() {
        let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
        let header = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs");
        let mut generated = Vec::new();
        header.generate().unwrap().write(&mut generated);
        if std::env::var_os("CHATTREE_WRITE_HEADER").is_some() {
            std::fs::write("include/chattree.h", &generated).unwrap();
        }
        let committed = std::fs::read("include/chattree.h").unwrap();
        assert!(committed == generated, "it is outdated; its first lines say how to make it again");
    }

    #[test]
    fn a_panic_becomes_a_reply() {
        let answer = contained(|| panic!("out of {}", "luck")).unwrap_err();
        let failure: serde_json::Value = serde_json::from_slice(&answer.body).unwrap();
        assert_eq!((answer.status, &failure["error"]["code"]), (500, &"internal".into()));
        assert!(failure["error"]["message"].as_str().unwrap().contains("out of luck"));
    }
}
