//! Links WASI 0.2 for components.

use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::WasiView;
use wasmtime_wasi::cli::{WasiCli, WasiCliCtxView, WasiCliView};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksCtxView, WasiClocksView};
use wasmtime_wasi::filesystem::{WasiFilesystem, WasiFilesystemCtxView, WasiFilesystemView};
use wasmtime_wasi::p2::bindings;
use wasmtime_wasi::random::{WasiRandom, WasiRandomCtx};
use wasmtime_wasi_http::WasiHttpView;
use wasmtime_wasi_http::p2::bindings::http::types::{self, HostOutgoingRequest};

use super::{Sandbox, config, preview2_files};

const REQUEST_PART_BYTES: usize = 1024;

pub(in crate::runtime) fn add_to_linker(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    bound_request_parts(linker.allow_shadowing(true))?;
    add_pure_reads(linker)?;
    preview2_files::guard(linker)?;
    config::add_to_linker(linker.allow_shadowing(false))
}

/// Links the interfaces that only read once more, so that they do not count as effects as the rest do.
fn add_pure_reads(linker: &mut Linker<Sandbox>) -> wasmtime::Result<()> {
    fn clocks(sandbox: &mut Sandbox) -> WasiClocksCtxView<'_> {
        sandbox.wasi().context.clocks()
    }
    fn random(sandbox: &mut Sandbox) -> &mut WasiRandomCtx {
        sandbox.wasi().context.ctx().ctx.random()
    }
    fn cli(sandbox: &mut Sandbox) -> WasiCliCtxView<'_> {
        sandbox.wasi().context.cli()
    }
    fn filesystem(sandbox: &mut Sandbox) -> WasiFilesystemCtxView<'_> {
        sandbox.wasi().context.filesystem()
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
pub(in crate::runtime) fn provides(import: &str) -> bool {
    let Some((interface, version)) = import.strip_prefix("wasi:").and_then(|it| it.split_once('@'))
    else {
        return false;
    };
    let is_released = version.starts_with("0.2.") && !version.contains('-');
    let package = interface.split('/').next().unwrap_or_default();
    config::INTERFACES.contains(&import)
        || is_released
            && matches!(
                package,
                "cli" | "clocks" | "filesystem" | "http" | "io" | "random" | "sockets"
            )
}
