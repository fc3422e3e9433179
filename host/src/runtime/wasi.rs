//! WASI 0.2, closed: clocks, randomness and guarded HTTP, with stdout and stderr going to the
//! plugin's log. There are no arguments, environment, folders or sockets.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use chattree_wit::host::core::LogLevel;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource, ResourceTable};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};
use wasmtime_wasi::{HostWallClock, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::p2::bindings::http::types::{self, HostOutgoingRequest};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::Sandbox;
use crate::services::Imports;
use crate::{Caller, Clock};

const WRITE_BYTES: usize = 64 * 1024;
const REQUEST_PART_BYTES: usize = 1024;
const RANDOM_BYTES: u64 = 1 << 20;

pub(super) fn add_to_linker(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    bound_request_parts(linker.allow_shadowing(true))?;
    linker.allow_shadowing(false);
    Ok(())
}

/// Limits the length of a request's method and authority. wasmtime would store them at any length,
/// outside the plugin's memory limit.
fn bound_request_parts(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    type Context<'a> = StoreContextMut<'a, Sandbox>;
    type Request = Resource<types::OutgoingRequest>;
    // The version must be the one that wasmtime links. With any other, these two functions would
    // hide the rest of wasmtime's interface.
    let mut http = linker.instance("wasi:http/types@0.2.12")?;
    http.func_wrap(
        "[method]outgoing-request.set-method",
        |mut store: Context<'_>, (request, method): (Request, types::Method)| match &method {
            types::Method::Other(name) if name.len() > REQUEST_PART_BYTES => Ok((Err(()),)),
            _ => Ok((store.data_mut().http().set_method(request, method)?,)),
        },
    )?;
    http.func_wrap(
        "[method]outgoing-request.set-authority",
        |mut store: Context<'_>, (request, authority): (Request, Option<String>)| match &authority {
            Some(name) if name.len() > REQUEST_PART_BYTES => Ok((Err(()),)),
            _ => Ok((store.data_mut().http().set_authority(request, authority)?,)),
        },
    )
}

/// Whether `import` is from a linked WASI package, including those whose functions only refuse.
pub(super) fn provides(import: &str) -> bool {
    let package = import.strip_prefix("wasi:").and_then(|rest| rest.split('/').next());
    import.contains("@0.2.")
        && matches!(
            package,
            Some("cli" | "clocks" | "filesystem" | "http" | "io" | "random" | "sockets")
        )
}

pub(super) struct Wasi {
    context: WasiCtx,
    http: WasiHttpCtx,
    table: ResourceTable,
    streams: [LogStream; 2],
}

impl Wasi {
    fn new(imports: &Imports) -> Box<Self> {
        let stream = |level| {
            LogStream(Arc::new(Mutex::new(Lines {
                imports: imports.clone(),
                level,
                unfinished: Vec::new(),
            })))
        };
        let (stdout, stderr) = (stream(LogLevel::Info), stream(LogLevel::Warning));
        let context = WasiCtx::builder()
            .stdout(stdout.clone())
            .stderr(stderr.clone())
            .wall_clock(WallClock(imports.services.logs.clock.clone()))
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(RANDOM_BYTES)
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(imports.services.limits.call.wasi_resources);
        Box::new(Self { context, http: WasiHttpCtx::new(), table, streams: [stdout, stderr] })
    }

    pub(super) fn set_caller(&self, caller: &Caller) {
        for stream in &self.streams {
            stream.0.lock().imports.caller = caller.clone();
        }
    }

    /// Logs lines that never got their newline.
    pub(super) fn flush(&self) {
        for stream in &self.streams {
            stream.0.lock().end_line();
        }
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let wasi = &mut **self.wasi.get_or_insert_with(|| Wasi::new(&self.imports));
        WasiCtxView { ctx: &mut wasi.context, table: &mut wasi.table }
    }
}

impl WasiHttpView for Sandbox {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let wasi = &mut **self.wasi.get_or_insert_with(|| Wasi::new(&self.imports));
        WasiHttpCtxView { hooks: &mut self.imports, table: &mut wasi.table, ctx: &mut wasi.http }
    }
}

/// The host's clock, so that a language's own date functions follow a manual one too.
struct WallClock(Clock);

impl HostWallClock for WallClock {
    fn resolution(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn now(&self) -> Duration {
        Duration::from_millis(self.0.millis().try_into().unwrap_or(0))
    }
}

#[derive(Clone)]
struct LogStream(Arc<Mutex<Lines>>);

struct Lines {
    imports: Imports,
    level: LogLevel,
    unfinished: Vec<u8>,
}

impl Lines {
    fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.imports.caller.time_left().is_zero() {
                return;
            }
            // Keep far more than a log line holds, because a secret must be whole to be redacted
            // before the line is cut.
            let room = WRITE_BYTES.saturating_sub(self.unfinished.len());
            self.unfinished.extend(piece.iter().take(room));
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
                caller.add_error_output(&line);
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
