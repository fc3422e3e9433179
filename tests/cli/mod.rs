//! Tests of the `chattree` binary, and the helper that drives it.

mod background;
mod escaping;
mod home;
mod manage;
mod published;
#[cfg(unix)]
pub(crate) mod resident;
mod run;
mod settings;
#[cfg(target_os = "linux")]
pub(crate) mod terminal;

use std::ffi::OsStr;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::support::{manifest, relay_wat};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_chattree");

pub(crate) const ECHO: &str = include_str!("../support/echo.wat");

/// Part of what every front end says when `/jot` hides its denial.
pub(crate) const JOT_REMEDY: &str = "denied database.sql, so its answer may be wrong; to allow it, run: chattree grant org.example.jot database.sql";

/// The binary with a home and a working folder of its own, in UTC, and cut off from the desktop.
pub(crate) struct Chattree {
    folder: TempDir,
}

/// A process that has ended.
#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Chattree {
    pub(crate) fn new() -> Self {
        Self { folder: TempDir::new().unwrap() }
    }

    /// A path in the working folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.path("home")
    }

    /// Writes a file in the working folder, such as `home/config.toml`.
    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Any program, in the working folder and with next to nothing of the user's environment.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env_clear();
        // Windows' sockets need the second, and its temporary files the third.
        for name in ["PATH", "SYSTEMROOT", "TEMP"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command.env("TZ", "UTC").env("CHATTREE_HOME", self.home());
        // Without an address, a notification would look for the user's own session bus.
        command
            .env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.path("bus").display()));
        command
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Finished {
        finish(&mut self.command(args), "")
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, args: &[&str]) -> String {
        self.run(args).expect(0).stdout
    }

    /// What a command prints with `--json`, when it must exit with `status`.
    #[track_caller]
    pub(crate) fn json(&self, args: &[&str], status: i32) -> Value {
        serde_json::from_str(&self.run(&[&["--json"], args].concat()).expect(status).stdout)
            .unwrap()
    }

    /// The message of a command that must fail with this status and code.
    #[track_caller]
    pub(crate) fn error(&self, args: &[&str], status: i32, code: &str) -> String {
        let result = self.json(args, status);
        assert_eq!(result["error"]["code"], code, "{result}");
        result["error"]["message"].as_str().unwrap().to_owned()
    }

    /// Writes `org.example.<command>` into the folder `./<command>`, from a binary or from text.
    pub(crate) fn plugin(&self, command: &str, code: impl AsRef<[u8]>, extra: Value) {
        let wasm = wat::parse_bytes(code.as_ref()).unwrap();
        let mut manifest = manifest(command, extra);
        let keys = manifest.as_object_mut().unwrap();
        keys.entry("wasmSha256").or_insert(hex::encode(Sha256::digest(&wasm)).into());
        self.write(&format!("{command}/plugin.json"), manifest.to_string());
        self.write(&format!("{command}/plugin.wasm"), wasm);
    }

    /// Writes `./echo`.
    pub(crate) fn echo(&self, mut extra: Value) {
        extra["entrypoint"] = "run".into();
        extra["outputOffset"] = 0x20_0000.into();
        self.plugin("echo", ECHO, extra);
    }

    /// Installs `/jot`, which is like a published plugin, without granting its `database.sql`.
    pub(crate) fn add_jotter(&self) {
        let manifest =
            json!({"entrypoint": "run", "capabilities": ["database.sql", "ui.components"]});
        self.plugin("jot", include_str!("../support/jotter.wat"), manifest);
        self.ok(&["install", "./jot"]);
    }

    /// Writes `./relay`, which takes a [`request`] as its text.
    pub(crate) fn relay(&self, extra: Value) {
        self.plugin("relay", relay_wat(1 << 20), extra);
    }

    /// The host's reply to an operation, through a relay.
    #[track_caller]
    pub(crate) fn reply(&self, run: &[&str], operation: &str, payload: Value) -> Value {
        let output = self.ok(&[&["run"], run, &[&request(operation, payload)]].concat());
        serde_json::from_str(&output[1..]).unwrap()
    }
}

/// The relay's text for an operation such as `storage.get`.
pub(crate) fn request(operation: &str, payload: Value) -> String {
    let (api, operation) = operation.rsplit_once('.').unwrap();
    format!(">{}", json!({"api": api, "operation": operation, "payload": payload}))
}

/// Runs a command to its end, with a short `stdin`.
pub(crate) fn finish(command: &mut Command, stdin: impl AsRef<[u8]>) -> Finished {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A command need not read its input.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    let output = child.wait_with_output().unwrap();
    Finished {
        status: output.status.code().unwrap_or_else(|| panic!("killed: {output:?}")),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Finished {
    #[track_caller]
    pub(crate) fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }
}
