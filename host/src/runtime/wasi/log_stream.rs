//! A guest's stdout and stderr, which go to its log line by line.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use chattree_wit::host::core::LogLevel;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::Caller;
use crate::services::Imports;

const WRITE_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub(super) struct LogStream(Arc<Mutex<Lines>>);

impl LogStream {
    pub(super) fn new(imports: &Imports, level: LogLevel) -> Self {
        Self(Arc::new(Mutex::new(Lines {
            imports: imports.clone(),
            level,
            unfinished: Vec::new(),
        })))
    }

    pub(super) fn set_caller(&self, caller: &Caller) {
        self.0.lock().imports.caller = caller.clone();
    }

    /// Logs a line that never got its newline.
    pub(super) fn end_line(&self) {
        self.0.lock().end_line();
    }
}

struct Lines {
    imports: Imports,
    level: LogLevel,
    unfinished: Vec<u8>,
}

impl Lines {
    fn push(&mut self, bytes: &[u8]) {
        self.imports.caller.reads().note_effect();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.imports.caller.time_left().is_zero() {
                return;
            }
            // Keep far more of each end than is ever shown, because a secret must be whole to be
            // redacted before the line is cut.
            self.unfinished.extend(piece);
            if self.unfinished.len() > 3 * WRITE_BYTES {
                self.unfinished.drain(WRITE_BYTES..self.unfinished.len() - WRITE_BYTES);
            }
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        let Imports { services, caller } = &self.imports;
        let line = String::from_utf8_lossy(self.unfinished.trim_ascii_end());
        if !line.is_empty() {
            services.logs.write(caller, self.level, &line, &[]);
            if self.level == LogLevel::Warning {
                caller.add_error_output(
                    &services.logs.without_secrets(caller.plugin(), line.into_owned()),
                );
            }
        }
        self.unfinished.clear();
    }
}

impl IsTerminal for LogStream {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for LogStream {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    // The default would write from a task of its own, which could outlive the call.
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for LogStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > WRITE_BYTES {
            return Err(StreamError::trap("it wrote more to a stream than check-write permitted"));
        }
        self.0.lock().push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

#[async_trait::async_trait]
impl Pollable for LogStream {
    async fn ready(&mut self) {}
}

impl AsyncWrite for LogStream {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<std::io::Result<usize>> {
        self.0.lock().push(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<std::io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
