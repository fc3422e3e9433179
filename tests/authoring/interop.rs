//! Each template with its real toolchain, in a folder outside the checkout.
//!
//! `CHATTREE_BIN` may name an installed binary to use in place of the one that cargo built.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{edit_manifest, read};
use crate::cli::{BINARY, Chattree, Finished, finish};
use crate::support::{assert_contains, guests, repository};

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
        let mut shell = Command::new("sh");
        guests::use_guest_toolchain(&mut shell)
            .args(["-c", &format!("PATH=\"$BIN:$PATH\"; {line}")])
            .current_dir(&self.folder)
            .env("BIN", self.cli.path("bin"))
            .env("CHATTREE_HOME", self.cli.home())
            // The SDK's dependencies are then compiled once for all tests.
            .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("templates"));
        finish(&mut shell, "")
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

#[test]
#[ignore = "interop"]
fn rust_template_ships() {
    let shell = Shell::with_project("rust");
    shell.ship("component");
    shell.assert_remembers();
    shell.assert_denied_without_storage();
    assert!(shell.cli.path("demo/plugin.wasm").metadata().unwrap().len() < 60_000);

    shell.cli.write("demo/src/lib.rs", "fn broken(");
    assert_contains(shell.run("chattree build").expect(2).stderr, "src/lib.rs:1");
    shell.cli.write("demo/src/lib.rs", "#[unsafe(no_mangle)] extern \"C\" fn demo() {}");
    assert_contains(shell.ok("chattree build"), "legacy");
}

#[test]
#[ignore = "interop"]
fn python_template_ships() {
    let shell = Shell::with_project("python");
    assert_contains(shell.ship("component"), "Compiling Demo");
    shell.assert_remembers();
    shell.assert_denied_without_storage();
    shell.ok(".venv/bin/ruff check && .venv/bin/ruff format --check && .venv/bin/mypy");

    shell.cli.write("demo/app.py", read(&shell.cli, "demo/app.py").replace("'name'", "7"));
    assert_contains(shell.run(".venv/bin/mypy").expect(1).stdout, "arg-type");
    shell.cli.write("demo/app.py", "def broken(");
    assert_contains(shell.run("chattree build").expect(2).stderr, "SyntaxError");
}

#[test]
#[ignore = "interop"]
fn js_template_ships() {
    let shell = Shell::with_project("js");
    shell.ok("npm run check");
    assert_contains(shell.ship("component"), "Compiling Demo");
    shell.assert_remembers();
    shell.assert_denied_without_storage();

    let mistyped = read(&shell.cli, "demo/src/index.js").replace("get(\"name\")", "get(7)");
    shell.cli.write("demo/src/index.js", mistyped);
    assert_contains(shell.run("npm run check").stdout, "TS2345");
}

#[test]
#[ignore = "interop"]
fn js_fetch_reaches_loopback_only_with_both_capabilities() {
    const FETCHING: &str = r#"
        import type { Call, Output } from "chattree:plugin/calls@1.1.0";
        export const handler = {
          async invoke({ trigger }: Call): Promise<Output> {
            const url = trigger.tag === "text" ? trigger.val : "";
            if (!url) throw { tag: "failed", val: "Give a URL." };
            console.log("fetching");
            const val = await fetch(url).then((response) => response.text(), () => "refused");
            return { content: { tag: "text", val }, files: [], audience: "user" };
          },
        };"#;
    let (runtime, requests) =
        (tokio::runtime::Runtime::new().unwrap(), Arc::new(AtomicUsize::new(0)));
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let (address, counter) = (listener.local_addr().unwrap(), requests.clone());
    let answer =
        move || async move { format!("request {}", counter.fetch_add(1, Ordering::SeqCst)) };
    runtime.spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());

    let shell = Shell::with_project("js");
    shell.cli.write("demo/src/index.ts", FETCHING);
    edit_manifest(&shell.cli, "demo", json!({"capabilities": ["network.http", "network.local"]}));
    shell.ok("chattree build");
    let fetch = |grants: &str| shell.ok(&format!("chattree run . http://{address}/ {grants}"));
    for grants in ["", "--grant network.http", "--grant network.local"] {
        assert_eq!(fetch(grants), "refused\n", "{grants}");
    }
    assert_eq!(requests.load(Ordering::SeqCst), 0);
    assert_eq!(fetch("--grant network.http,network.local"), "request 0\n");
    assert_contains(shell.ok("chattree logs ."), "fetching");
    assert_eq!(shell.json("chattree run .", 1)["error"]["message"], "Give a URL.");

    edit_manifest(&shell.cli, "demo", json!({"allowedDomains": ["example.test"]}));
    assert_eq!(fetch("--grant-all"), "refused\n");
    assert_eq!(requests.load(Ordering::SeqCst), 1);
}

#[test]
#[ignore = "interop"]
fn wat_template_ships() {
    Shell::with_project("wat").ship("legacy");
}

#[test]
#[ignore = "interop"]
fn assemblyscript_template_ships_and_its_bindings_reach_the_host() {
    const STORING: &str = r#"
        import { call, output } from "./chattree";
        export { chattree_allocate } from "./chattree";
        export function run(address: usize, length: i32): u64 {
          call("storage", "set", '{"key":"k","value":"é"}');
          return output(call("storage", "get", '{"key":"k"}')!);
        }"#;
    let shell = Shell::with_project("assemblyscript");
    shell.ok("npm run check");
    shell.ship("legacy");
    assert_eq!(shell.ok("chattree run /demo Ada --lang es"), "Hello, Ada\n");

    shell.cli.write("demo/assembly/index.ts", STORING);
    shell.ok("chattree build");
    assert_contains(shell.ok("chattree run ."), r#""value":"é""#);
}

/// A `console` block is commands and their output. A block of any other language but `sh` is
/// the whole of the file that the line above it names last.
#[test]
#[ignore = "interop"]
fn tutorial_works_word_for_word() {
    let tutorial = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let parts: Vec<_> = tutorial.split("```").collect();
    let mut shell = Shell::new();
    for [prose, block] in parts.as_chunks().0 {
        match block.split_once('\n').unwrap() {
            ("sh", _) => {}
            ("console", session) => {
                for step in format!("\n{session}").split("\n$ ").skip(1) {
                    let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
                    if let Some(folder) = line.strip_prefix("cd ") {
                        shell.folder.push(folder);
                        continue;
                    }
                    let shown = shell.run(&format!("{line} 2>&1"));
                    assert!(shown.status == 0 || expected.contains("error:"), "{line}: {shown:?}");
                    // Sizes, paths and the compiler's progress are left out with an ellipsis.
                    for part in expected.split('…') {
                        assert_contains(&shown.stdout, part.trim());
                    }
                }
            }
            (_, content) => {
                let name = prose.rsplit('`').nth(1).unwrap();
                std::fs::write(shell.folder.join(name), content).unwrap();
            }
        }
    }
    assert!(shell.folder.join("plugin.wasm").is_file());
}
