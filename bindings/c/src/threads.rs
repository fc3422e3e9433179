//! The threads that a host owns: tokio's, and one for the application's callbacks.

use std::io;
use std::panic::resume_unwind;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use tokio::runtime::Runtime;

use crate::answer::Answer;
use crate::call::Reader;

/// Each running call may take one to wait for the home's write lock. They start only when they are needed.
const BLOCKING_THREADS: usize = 2048;

pub(crate) fn runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_name("chattree")
        .max_blocking_threads(BLOCKING_THREADS)
        .on_thread_start(block_sigpipe)
        .build()
}

/// Runs `work` on a thread of ours, since the application's may have as little as musl's 128 KiB.
pub(crate) fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap_or_else(|panic| resume_unwind(panic)))
}

/// A Rust program ignores SIGPIPE, but a C program dies of it, as when a server hangs up on a plugin.
fn block_sigpipe() {
    // SAFETY: the set is initialised before it is used, and only this thread's mask changes.
    #[cfg(unix)]
    unsafe {
        let mut signals = std::mem::MaybeUninit::uninit();
        libc::sigemptyset(signals.as_mut_ptr());
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}

/// Runs callbacks apart from tokio's workers, since one may block, as Python's do for the GIL.
#[derive(Clone)]
pub(crate) struct Callbacks(mpsc::Sender<(Reader, Answer)>);

impl Callbacks {
    /// The thread ends when every clone has been dropped and all callbacks have run.
    pub(crate) fn start() -> io::Result<(Self, JoinHandle<()>)> {
        let (sender, receiver) = mpsc::channel::<(Reader, Answer)>();
        let run_all = move || receiver.into_iter().for_each(|(reader, answer)| reader(answer));
        Ok((Self(sender), thread::Builder::new().name("chattree-reply".into()).spawn(run_all)?))
    }

    pub(crate) fn run(&self, reader: Reader, answer: Answer) {
        _ = self.0.send((reader, answer));
    }
}
