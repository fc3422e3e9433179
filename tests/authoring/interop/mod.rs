//! Each template with its real toolchain, in a folder outside the checkout.
//!
//! `CHATTREE_BIN` may name an installed binary to use in place of the one that cargo built.

mod plugins;
mod released;
mod sdks;
mod slow;
mod templates;
mod tutorial;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::edit_manifest;
use crate::cli::{BINARY, Chattree, Finished, finish};
use crate::support::{assert_contains, files_under, guests, repository};

/// A shell in which `chattree` is the binary under test. It keeps the user's environment, which
/// package managers need.
struct Shell {
    cli: Chattree,
    folder: PathBuf,
}

impl Shell {
    fn new() -> Self {
        let cli = Chattree::new();
        let binary = std::env::var_os("CHATTREE_BIN").map_or_else(|| BINARY.into(), PathBuf::from);
        std::fs::create_dir(cli.path("bin")).unwrap();
        std::os::unix::fs::symlink(binary.canonicalize().unwrap(), cli.path("bin/chattree"))
            .unwrap();
        Self { folder: cli.path("."), cli }
    }

    fn run(&self, line: &str) -> Finished {
        finish(&mut self.command(line), "")
    }

    fn command(&self, line: &str) -> Command {
        let mut shell = Command::new("sh");
        guests::use_guest_toolchain(&mut shell)
            .args(["-c", &format!("PATH=\"$BIN:$PATH\"; {line}")])
            .current_dir(&self.folder)
            .env("BIN", self.cli.path("bin"))
            .env("CHATTREE_HOME", self.cli.home())
            // The SDK's dependencies are then compiled once for all tests.
            .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("templates"));
        shell
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        self.run(line).expect(0).stdout
    }

    /// Creates `./demo`, enters it, and installs its tools in the way that `create` says.
    fn with_project(template: &str) -> Self {
        let mut shell = Self::new();
        let created = shell.run(&format!("chattree create plugin demo --template {template}"));
        shell.folder.push("demo");
        let steps = created.expect(0).stderr;
        let steps = steps.split_once("cd demo\n").unwrap().1.lines().map(str::trim);
        // The test scripts have seen to Rust's target, with or without rustup.
        for step in steps.filter(|it| !it.starts_with("chattree") && !it.starts_with("rustup")) {
            shell.ok(step);
        }
        shell
    }

    /// Copies a folder of the repository into the project, without what a build has left in it.
    fn copy(&self, from: &str) {
        let from = repository().join(from);
        let is_built = |name: &str| {
            ["bindings", "chattree-sdk", "node_modules", "plugin.wasm", "wit", ".venv"]
                .contains(&name)
        };
        for file in files_under(&from) {
            let path = file.strip_prefix(&from).unwrap().to_str().unwrap();
            if !path.split('/').any(is_built) {
                self.cli.write(&format!("demo/{path}"), std::fs::read(&file).unwrap());
            }
        }
    }

    /// Replaces a part of one of the project's files.
    #[track_caller]
    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = std::fs::read_to_string(self.folder.join(name)).unwrap();
        assert_contains(&text, old);
        std::fs::write(self.folder.join(name), text.replace(old, new)).unwrap();
    }

    fn manifest(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.folder.join("plugin.json")).unwrap()).unwrap()
    }

    /// Takes the project from source to installed, and gives what `install` wrote to stderr.
    fn ship(&self, kind: &str) -> String {
        assert_contains(self.ok("chattree build"), kind);
        self.ok("chattree test");
        self.ok("chattree validate --strict");
        self.ok("chattree package");
        let installed = self.run("chattree install org.example.demo-v0.1.0.chattree-plugin");
        assert_eq!(self.ok("chattree run /demo Zoë 🌍"), "Hello, Zoë 🌍\n");
        installed.expect(0).stderr
    }

    /// A second process can know the name only from storage.
    fn assert_remembers(&self) {
        assert_eq!(self.ok("chattree run /demo"), "Hello, Zoë 🌍\n");
    }

    /// The plugin passes the host's error on.
    fn assert_denied_without_storage(&self) {
        edit_manifest(&self.cli, "demo", json!({"capabilities": []}));
        let denied = self.json("chattree run . Ada", 1);
        assert_eq!(denied["missingCapabilities"], json!(["storage.private"]));
    }

    #[track_caller]
    fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).expect(status).stdout).unwrap()
    }
}
