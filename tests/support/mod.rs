//! A host in a temporary folder, and plugins through which tests call it.

pub(crate) mod guests;
mod probe;
mod relay;

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use chattree_host::{
    Capability, Clock, Events, Host, HostBuilder, HostEvent, InstallOptions, Limits, Package,
    PluginId, Runtime, SecretKey,
};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) use probe::Probe;
pub(crate) use relay::{Relay, relay_wat};

/// Where a test's manual clock starts.
pub(crate) const START: &str = "2026-01-15T12:00:00Z";

/// One for all tests, so that each guest is compiled once.
pub(crate) static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::builder().cache_dir(code_cache()).build().unwrap());

pub(crate) fn code_cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("code-cache")
}

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn time(rfc3339: &str) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis(rfc3339) as u64)
}

pub(crate) fn millis(rfc3339: &str) -> i64 {
    rfc3339.parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

/// The manifest of `org.example.<command>`, with `extra`'s keys over it. Its limits are high, so
/// that a loaded machine fails no test.
pub(crate) fn manifest(command: &str, extra: Value) -> Value {
    let mut manifest = json!({
        "id": format!("org.example.{command}"), "version": "1.0.0", "name": command, "primaryCommand": command,
        "timeoutMs": 60_000, "fuelLimit": 10_000_000_000_u64, "maxMemoryPages": 1024,
    });
    manifest.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    manifest
}

/// A package of a binary or of WebAssembly text.
pub(crate) fn package(command: &str, code: impl AsRef<[u8]>, extra: Value) -> Package {
    Package::from_parts(
        &manifest(command, extra).to_string(),
        wat::parse_bytes(code.as_ref()).unwrap(),
    )
    .unwrap()
}

/// A host in UTC with a manual clock and a secret key. It dereferences to [`Host`].
pub(crate) struct TestHost {
    host: Host,
    pub(crate) clock: Clock,
    folder: Arc<TempDir>,
}

impl TestHost {
    pub(crate) fn new() -> Self {
        Self::with(|builder| builder)
    }

    pub(crate) fn with(configure: impl FnOnce(HostBuilder) -> HostBuilder) -> Self {
        Self::open(Arc::new(TempDir::new().unwrap()), Clock::manual(time(START)), configure)
    }

    pub(crate) fn with_limits(change: impl FnOnce(&mut Limits)) -> Self {
        let mut limits = Limits::default();
        change(&mut limits);
        Self::with(|builder| builder.limits(limits))
    }

    /// Another host on the same home and clock, which shares no state in memory: a restart, or a
    /// second process.
    pub(crate) fn reopen(&self) -> Self {
        self.reopen_with(|builder| builder)
    }

    pub(crate) fn reopen_with(&self, configure: impl FnOnce(HostBuilder) -> HostBuilder) -> Self {
        Self::open(self.folder.clone(), self.clock.clone(), configure)
    }

    fn open(
        folder: Arc<TempDir>,
        clock: Clock,
        configure: impl FnOnce(HostBuilder) -> HostBuilder,
    ) -> Self {
        let builder =
            Host::builder(folder.path().join("home")).runtime(&RUNTIME).clock(clock.clone());
        let host = configure(builder.time_zone("UTC").secret_key(SecretKey::from([7; 32])))
            .build()
            .unwrap();
        Self { host, clock, folder }
    }

    /// A folder beside the home, for the test's own files.
    pub(crate) fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// Installs a package with all that it declares granted.
    pub(crate) async fn add(&self, package: &Package) -> PluginId {
        let options = InstallOptions::new().grant(Capability::ALL.iter().copied());
        self.install_with(package, options).await.unwrap().id().clone()
    }

    /// The files under the home that have `marker` in them.
    pub(crate) fn files_containing(&self, marker: &str) -> Vec<PathBuf> {
        files_under(self.home()).into_iter().filter(|file| file_contains(file, marker)).collect()
    }
}

impl Deref for TestHost {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.host
    }
}

/// A program that ends with the test, by a signal that lets it take its own children along.
#[cfg(target_os = "linux")]
pub(crate) struct Running(pub(crate) std::process::Child);

#[cfg(target_os = "linux")]
impl Drop for Running {
    fn drop(&mut self) {
        std::process::Command::new("sh")
            .arg("-c")
            .arg(format!("kill {}", self.0.id()))
            .status()
            .unwrap();
        self.0.wait().unwrap();
    }
}

pub(crate) fn file_contains(path: &Path, marker: &str) -> bool {
    std::fs::read(path)
        .is_ok_and(|bytes| bytes.windows(marker.len()).any(|w| w == marker.as_bytes()))
}

pub(crate) fn files_under(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The events that are waiting, without `PluginsChanged`.
pub(crate) fn drain(events: &mut Events) -> Vec<HostEvent> {
    std::iter::from_fn(|| events.try_next())
        .filter(|event| *event != HostEvent::PluginsChanged)
        .collect()
}

/// Waits for something that another task or process is about to do. The limit only turns a hang
/// into a failure.
pub(crate) async fn eventually(what: &str, mut is_done: impl AsyncFnMut() -> bool) {
    for _ in 0..6000 {
        if is_done().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("never happened: {what}");
}

#[track_caller]
pub(crate) fn assert_contains(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected {part:?} in: {text}");
}

/// The parameters of `initialize`, from an MCP client with no capabilities.
pub(crate) fn mcp_hello() -> Value {
    let me = json!({"name": "test", "version": "1"});
    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me})
}

/// A command that runs the current test alone, after the shell's `prelude` if there is one.
pub(crate) fn this_test(prelude: &str) -> Command {
    let program = std::env::current_exe().unwrap();
    let mut command = Command::new(&program);
    if !prelude.is_empty() {
        command = Command::new("sh");
        command.args(["-c", &format!("{prelude}\nexec \"$@\""), "sh"]).arg(program);
    }
    command.args(["--exact", std::thread::current().name().unwrap()]);
    command
}
