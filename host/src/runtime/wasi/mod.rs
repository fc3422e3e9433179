//! WASI, closed: clocks, randomness and guarded HTTP, with stdout and stderr going to the plugin's log.
//! A guest gets only the folders and variables that the user has named, and no sockets.

mod config;
mod files;
mod log_stream;
pub(super) mod preview1;
pub(super) mod preview2;
mod preview2_files;

use std::collections::HashMap;
use std::time::Duration;

use chattree_wit::host::core::LogLevel;
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::{HostWallClock, WasiCtxBuilder, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::Sandbox;
use crate::base::{FileId, off_worker};
use crate::services::Imports;
use crate::{Caller, Clock, Error, Result};
use files::FileGuard;
use log_stream::LogStream;

const RANDOM_BYTES: u64 = 1 << 20;

pub(super) struct Wasi {
    /// Serves both previews: it is preview 2's context and table, with preview 1's descriptors on top.
    context: WasiP1Ctx,
    http: WasiHttpCtx,
    streams: [LogStream; 2],
    files: FileGuard,
    /// The folder of each listing in the table, by its index there.
    listings: HashMap<u32, FileId>,
    variables: Vec<(String, String)>,
}

impl Wasi {
    /// `open` may add to what the guest gets.
    fn new(imports: &Imports, open: impl FnOnce(&mut WasiCtxBuilder)) -> Box<Self> {
        let stream = |level| LogStream::new(imports, level);
        let (stdout, stderr) = (stream(LogLevel::Info), stream(LogLevel::Warning));
        let mut builder = WasiCtxBuilder::new();
        builder
            .stdout(stdout.clone())
            .stderr(stderr.clone())
            .wall_clock(WallClock(imports.services.logs.clock.clone()))
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(RANDOM_BYTES);
        open(&mut builder);
        let mut context = builder.build_p1();
        context.ctx().table.set_max_capacity(imports.services.limits.call.wasi_resources);
        Box::new(Self {
            context,
            http: WasiHttpCtx::new(),
            streams: [stdout, stderr],
            files: FileGuard::new(imports),
            listings: HashMap::new(),
            variables: Vec::new(),
        })
    }

    pub(super) fn set_caller(&self, caller: &Caller) {
        self.files.set_caller(caller);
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
    /// Gives the guest its folders and variables, if it has any. This must come before it runs.
    #[inline]
    pub(super) fn open_wasi(&mut self) -> Result<()> {
        let plugin = self.imports.caller.plugin();
        match plugin.takes_variables() || plugin.folders().next().is_some() {
            true => self.open_wasi_with(|_| {}),
            false => Ok(()),
        }
    }

    /// As [`Self::open_wasi`], with what `add` gives it too.
    pub(super) fn open_wasi_with(&mut self, add: impl FnOnce(&mut WasiCtxBuilder)) -> Result<()> {
        let (imports, plugin) = (&self.imports, self.imports.caller.plugin());
        let variables = match plugin.takes_variables() {
            true => imports.services.settings.0.variables(plugin).map_err(Error::from_service)?,
            false => Vec::new(),
        };
        let mut folders = Ok(Vec::new());
        let mut wasi = Wasi::new(imports, |builder| {
            add(builder.envs(&variables));
            if plugin.folders().next().is_some() {
                folders = off_worker(|| files::preopen(builder, imports));
            }
        });
        files::require_same(&mut wasi.context, &folders?)?;
        wasi.variables = variables;
        self.wasi = Some(wasi);
        self.review_folders()
    }

    /// Comes before each call, and before each callback of an extension.
    pub(super) fn review_folders(&self) -> Result<()> {
        let (services, plugin) = (&self.imports.services, self.imports.caller.plugin());
        let Some(wasi) = self.wasi.as_ref().filter(|_| plugin.folders().next().is_some()) else {
            return Ok(());
        };
        off_worker(|| services.folders.review(plugin).and_then(|()| wasi.files.begin()))
    }

    fn wasi(&mut self) -> &mut Wasi {
        self.wasi.get_or_insert_with(|| Wasi::new(&self.imports, |_| {}))
    }

    /// For a function that may leave a trace, after which the call cannot be run again.
    fn wasi_with_effect(&mut self) -> &mut Wasi {
        self.imports.caller.reads().note_effect();
        self.wasi()
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.wasi_with_effect().context.ctx()
    }
}

impl WasiHttpView for Sandbox {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.imports.caller.reads().note_effect();
        let wasi = &mut **self.wasi.get_or_insert_with(|| Wasi::new(&self.imports, |_| {}));
        WasiHttpCtxView {
            hooks: &mut self.imports,
            table: wasi.context.ctx().table,
            ctx: &mut wasi.http,
        }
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
