//! The plugins in `plugins/` that are written in Rust. `authoring::interop` builds the one in Python.

use chattree_host::Package;
use chattree_host::providers::Providers;
use chattree_host::providers::desktop::VdirCalendars;
use serde_json::{Value, json};

use super::assert_built_passes;
use crate::support::{TestHost, assert_contains, guests, repository};

const SCENARIO_COUNTS: [(&str, usize); 4] =
    [("web", 4), ("memory", 2), ("agenda", 2), ("files", 4)];

fn manifest(name: &str) -> String {
    std::fs::read_to_string(repository().join(format!("plugins/{name}/plugin.json"))).unwrap()
}

fn package(name: &str) -> Package {
    Package::from_parts(&manifest(name), guests::wasm(&format!("plugin-{name}"))).unwrap()
}

#[test]
fn each_passes_its_scenarios() {
    for (name, count) in SCENARIO_COUNTS {
        let folder = format!("plugins/{name}");
        assert_built_passes(&folder, guests::wasm(&format!("plugin-{name}")), &folder, count);
    }
}

#[tokio::test]
async fn each_manifest_has_the_tools_of_its_code_and_no_warning() {
    let host = TestHost::new();
    for (name, _) in SCENARIO_COUNTS {
        let package = package(name);
        let catalog: Value =
            serde_json::from_str(host.describe(&package).await.unwrap().as_str()).unwrap();
        let essence = |tools: &Value| {
            let tools = tools.as_array().unwrap().iter();
            Vec::from_iter(
                tools.map(|it| json!([it["command"], it["description"], it["inputSchema"]])),
            )
        };
        assert_eq!(
            essence(&manifest(name).parse::<Value>().unwrap()["tools"]),
            essence(&catalog["tools"]),
            "build {name}"
        );
        let inspection = host.runtime().inspect(&package, host.limits()).await.unwrap();
        assert_eq!([package.warnings(), &inspection.warnings()].concat(), [""; 0]);
    }
}

/// Ids are random, so a scenario cannot pass one on.
#[tokio::test]
async fn a_card_shows_the_command_that_removes_each_memory_and_reminder() {
    let folder = tempfile::tempdir().unwrap();
    let providers = Providers::new().calendar(VdirCalendars::new(folder.path()));
    let host = TestHost::with(|builder| builder.providers(providers));
    let run = async |line: &str| chattree_assistant::result_text(&host.invoke(line).await.unwrap());
    host.add(&package("memory")).await;
    host.add(&package("agenda")).await;
    for (add, show, remove) in
        [("/remember Tea", "/memories", "/forget"), ("/remind 1h Tea", "/agenda", "/reminder-done")]
    {
        run(add).await;
        let card = run(show).await;
        assert_contains(run(&card[card.find(remove).unwrap()..]).await, "Tea");
        assert!(!run(show).await.contains("Tea"));
    }
}
