//! `chattree test`.

mod background;
mod command;
mod examples;
mod expectations;
mod malformed;
mod plugins;
mod scripts;

use std::ops::Deref;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::cli::{Chattree, Finished};
use crate::support::{guests, repository};

/// A plugin's folder, in which scenarios are written and run.
struct Author {
    chattree: Chattree,
    plugin: &'static str,
}

impl Author {
    /// `/echo`, which answers with its text.
    fn echo() -> Self {
        let chattree = Chattree::new();
        chattree.echo(json!({}));
        Self { chattree, plugin: "echo" }
    }

    /// `/probe`, from one of the guests that run the steps in their text.
    fn of(guest: &str, manifest: Value) -> Self {
        let chattree = Chattree::new();
        chattree.plugin("probe", guests::wasm(guest), manifest);
        Self { chattree, plugin: "probe" }
    }

    fn probe(capabilities: &[&str]) -> Self {
        Self::of("guest-probe", json!({"capabilities": capabilities}))
    }

    fn test(&self, scenario: impl AsRef<[u8]>, options: &[&str]) -> Finished {
        self.write(&format!("{}/tests/a.toml", self.plugin), scenario);
        self.run(&[&["--home", &shared_home(), "test", self.plugin], options].concat())
    }

    #[track_caller]
    fn passes(&self, scenario: &str) {
        let finished = self.test(scenario, &[]);
        assert_eq!(finished.status, 0, "{}{}", finished.stdout, finished.stderr);
        assert!(finished.stdout.ends_with("1 passed, 0 failed\n"), "{}", finished.stdout);
    }

    /// The report of a scenario that must fail.
    #[track_caller]
    fn fails(&self, scenario: &str) -> String {
        self.test(scenario, &[]).expect(1).stdout
    }
}

impl Deref for Author {
    type Target = Chattree;

    fn deref(&self) -> &Chattree {
        &self.chattree
    }
}

/// Runs the scenarios of one of the repository's folders on the plugin in another.
#[track_caller]
fn assert_passes(plugin: &Path, scenarios: &str, count: usize) {
    let scenarios = repository().join(scenarios).join("tests");
    let [plugin, scenarios] = [plugin, &scenarios].map(|path| path.to_str().unwrap());
    let report =
        Chattree::new().ok(&["--home", &shared_home(), "test", plugin, "--scenarios", scenarios]);
    assert!(report.ends_with(&format!("\n{count} passed, 0 failed\n")), "{report}");
}

/// As [`assert_passes`], for the manifest in one of the repository's folders with this binary.
#[track_caller]
fn assert_built_passes(folder: &str, wasm: &[u8], scenarios: &str, count: usize) {
    let manifest = std::fs::read(repository().join(folder).join("plugin.json")).unwrap();
    let mut manifest: Value = serde_json::from_slice(&manifest).unwrap();
    manifest["wasmSha256"] = hex::encode(Sha256::digest(wasm)).into();
    let built = Chattree::new();
    built.write("plugin.json", manifest.to_string());
    built.write("plugin.wasm", wasm);
    assert_passes(&built.path(""), scenarios, count);
}

/// One for all tests, so that each guest is compiled once.
fn shared_home() -> String {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("scenario-home").to_str().unwrap().to_owned()
}
