use serde_json::Value;
use sha2::{Digest, Sha256};

use super::shared_home;
use crate::cli::Chattree;
use crate::support::{guests, repository};

#[test]
fn the_examples_pass_their_scenarios_and_tally_proves_its_port() {
    let (chattree, examples) = (Chattree::new(), repository().join("examples"));
    let built = |name: &str| {
        let manifest = std::fs::read(examples.join(name).join("plugin.json")).unwrap();
        let mut manifest: Value = serde_json::from_slice(&manifest).unwrap();
        manifest["wasmSha256"] = hex::encode(Sha256::digest(guests::wasm(name))).into();
        chattree.write(&format!("{name}/plugin.json"), manifest.to_string());
        chattree.write(&format!("{name}/plugin.wasm"), guests::wasm(name));
        chattree.path(name)
    };
    for (plugin, scenarios, count) in [
        (examples.join("hello"), "hello", 1),
        (built("hello-component"), "hello-component", 1),
        (built("tally"), "tally", 3),
        (built("tally-legacy"), "tally", 3),
        (built("uptime"), "uptime", 1),
        (built("guard"), "guard", 2),
    ] {
        let scenarios = examples.join(scenarios).join("tests");
        let [plugin, scenarios] = [&plugin, &scenarios].map(|path| path.to_str().unwrap());
        let report =
            chattree.ok(&["--home", &shared_home(), "test", plugin, "--scenarios", scenarios]);
        assert!(report.ends_with(&format!("\n{count} passed, 0 failed\n")), "{report}");
    }
}
