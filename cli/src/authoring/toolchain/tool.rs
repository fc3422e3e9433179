//! Finds and runs other people's programs. Nothing is ever downloaded on the author's behalf.

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

use super::broken;
use crate::failure::{Failure, Result};

const VENV: &str = ".venv";
const LOCAL_FOLDERS: [&str; 3] = ["node_modules/.bin", ".venv/bin", ".venv/Scripts"];
/// The Python and TypeScript SDKs put this on both sides of what the author needs to read.
const REPORT_MARK: &str = "--- chattree ---";
const SUFFIXES: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };

pub(super) struct Tool {
    program: &'static str,
    remedy: &'static str,
}

const RUSTUP: &str = "install Rust from https://rustup.rs";
pub(super) const CARGO: Tool = Tool { program: "cargo", remedy: RUSTUP };
pub(super) const RUSTC: Tool = Tool { program: "rustc", remedy: RUSTUP };
pub(super) const COMPONENTIZE_PY: Tool = Tool {
    program: "componentize-py",
    remedy: match cfg!(windows) {
        true => {
            r"in the plugin's folder, run: py -m venv .venv && .venv\Scripts\pip install componentize-py"
        }
        false => {
            "in the plugin's folder, run: python3 -m venv .venv && .venv/bin/pip install componentize-py"
        }
    },
};
pub(super) const JCO: Tool = Tool {
    program: "jco",
    remedy: "in the plugin's folder, run: npm install --save-dev @bytecodealliance/jco",
};
pub(super) const ASC: Tool = Tool {
    program: "asc",
    remedy: "in the plugin's folder, run: npm install --save-dev assemblyscript",
};

impl Tool {
    /// The copy that the project installed, or else one on `PATH`.
    pub(super) fn find(&self, project: &Path) -> Result<Invocation> {
        let Self { program, remedy } = *self;
        let search_path = env::var_os("PATH").unwrap_or_default();
        let path = (LOCAL_FOLDERS.iter().map(|folder| project.join(folder)))
            .chain(env::split_paths(&search_path).filter(|folder| folder.is_absolute()))
            .flat_map(|folder| SUFFIXES.iter().map(move |it| folder.join(format!("{program}{it}"))))
            .find(|path| path.is_file())
            .ok_or_else(|| Failure::usage(format!("{program} is not installed; {remedy}")))?;
        let mut command = Command::new(path);
        command.current_dir(project).stdin(Stdio::null()).kill_on_drop(true);
        if project.join(VENV).is_dir() {
            // This is how componentize-py finds the plugin's dependencies.
            command.env("VIRTUAL_ENV", project.join(VENV));
        }
        Ok(Invocation { program, command })
    }
}

pub(super) struct Invocation {
    program: &'static str,
    command: Command,
}

impl Invocation {
    pub(super) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Holds its diagnostics back. If it fails with a report from the SDK, only that is shown, since
    /// the rest is then a backtrace of the compiler.
    pub(super) fn reporting(mut self) -> Self {
        self.command.stderr(Stdio::piped());
        self
    }

    /// Gives what the program printed. Its progress and diagnostics go straight to stderr.
    pub(super) async fn run(mut self) -> Result<String> {
        let program = self.program;
        let unstartable = |error| Failure::usage(format!("{program} cannot be run: {error}"));
        let child = self.command.stdout(Stdio::piped()).spawn().map_err(unstartable)?;
        let output = child.wait_with_output().await.map_err(unstartable)?;
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        if output.status.success() {
            return Ok(printed);
        }
        let diagnostics = String::from_utf8_lossy(&output.stderr);
        if let Some(report) = diagnostics.split(REPORT_MARK).nth(1) {
            // jco's engine starts every line, and so that of the second mark, with a place in its bundle.
            let (report, prefix) = report.rsplit_once('\n').unwrap_or((report, ""));
            let report = report.replace(&format!("\n{prefix}"), "\n");
            return Err(broken(format!("its code does not load{report}")));
        }
        // cargo's stdout is JSON for programs; the others may explain themselves there.
        let said = printed.lines().filter(|line| !line.starts_with('{')).chain(diagnostics.lines());
        let said: String = said.map(|line| format!("\n{line}")).collect();
        Err(broken(format!("{program} failed ({}); see its messages{said}", output.status)))
    }
}
