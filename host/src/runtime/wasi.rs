//! WASI 0.2, closed: clocks, randomness and guarded HTTP, with stdout and stderr going to the
//! plugin's log. There are no arguments, environment, folders or sockets.

use std::time::Duration;

use chattree_wit::host::core::LogLevel;
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource, ResourceTable};
use wasmtime_wasi::cli::{WasiCli, WasiCliCtxView};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksCtxView};
use wasmtime_wasi::filesystem::{WasiFilesystem, WasiFilesystemCtxView};
use wasmtime_wasi::p2::bindings;
use wasmtime_wasi::random::{WasiRandom, WasiRandomCtx};
use wasmtime_wasi::{HostWallClock, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::p2::bindings::http::types::{self, HostOutgoingRequest};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::Sandbox;
use super::log_stream::LogStream;
use crate::services::Imports;
use crate::{Caller, Clock};

const REQUEST_PART_BYTES: usize = 1024;
const RANDOM_BYTES: u64 = 1 << 20;

pub(super) fn add_to_linker(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    bound_request_parts(linker.allow_shadowing(true))?;
    add_pure_reads(linker)?;
    linker.allow_shadowing(false);
    Ok(())
}

/// Links the interfaces that only read once more, so that they do not count as effects as the rest do.
fn add_pure_reads(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    fn clocks(sandbox: &mut Sandbox) -> WasiClocksCtxView<'_> {
        let wasi = sandbox.wasi();
        WasiClocksCtxView { ctx: wasi.context.clocks(), table: &mut wasi.table }
    }
    fn random(sandbox: &mut Sandbox) -> &mut WasiRandomCtx {
        sandbox.wasi().context.random()
    }
    fn cli(sandbox: &mut Sandbox) -> WasiCliCtxView<'_> {
        let wasi = sandbox.wasi();
        WasiCliCtxView { ctx: wasi.context.cli(), table: &mut wasi.table }
    }
    fn filesystem(sandbox: &mut Sandbox) -> WasiFilesystemCtxView<'_> {
        let wasi = sandbox.wasi();
        WasiFilesystemCtxView { ctx: wasi.context.filesystem(), table: &mut wasi.table }
    }
    bindings::clocks::wall_clock::add_to_linker::<_, WasiClocks>(linker, clocks)?;
    bindings::clocks::monotonic_clock::add_to_linker::<_, WasiClocks>(linker, clocks)?;
    bindings::random::random::add_to_linker::<_, WasiRandom>(linker, random)?;
    bindings::random::insecure::add_to_linker::<_, WasiRandom>(linker, random)?;
    bindings::random::insecure_seed::add_to_linker::<_, WasiRandom>(linker, random)?;
    bindings::cli::environment::add_to_linker::<_, WasiCli>(linker, cli)?;
    // These give a stream. Using one is `wasi:io`, and an effect.
    bindings::cli::stdin::add_to_linker::<_, WasiCli>(linker, cli)?;
    bindings::cli::stdout::add_to_linker::<_, WasiCli>(linker, cli)?;
    bindings::cli::stderr::add_to_linker::<_, WasiCli>(linker, cli)?;
    bindings::cli::terminal_stdin::add_to_linker::<_, WasiCli>(linker, cli)?;
    bindings::cli::terminal_stdout::add_to_linker::<_, WasiCli>(linker, cli)?;
    bindings::cli::terminal_stderr::add_to_linker::<_, WasiCli>(linker, cli)?;
    bindings::filesystem::preopens::add_to_linker::<_, WasiFilesystem>(linker, filesystem)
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
        let stream = |level| LogStream::new(imports, level);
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
            stream.set_caller(caller);
        }
    }

    /// Logs lines that never got their newline.
    pub(super) fn flush(&self) {
        for stream in &self.streams {
            stream.end_line();
        }
    }
}

impl Sandbox {
    fn wasi(&mut self) -> &mut Wasi {
        self.wasi.get_or_insert_with(|| Wasi::new(&self.imports))
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.imports.caller.reads().note_effect();
        let wasi = self.wasi();
        WasiCtxView { ctx: &mut wasi.context, table: &mut wasi.table }
    }
}

impl WasiHttpView for Sandbox {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.imports.caller.reads().note_effect();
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
