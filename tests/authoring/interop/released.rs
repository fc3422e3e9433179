//! Projects that release 1.0.0 created, which are on the raw bindings.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::{Shell, edit_manifest};
use crate::support::{assert_contains, repository};

impl Shell {
    pub(super) fn with_released_project(language: &str) -> Self {
        let shell = Self::with_project(language);
        shell.ok("rm -r chattree-sdk wit");
        shell.copy(&format!("tests/authoring/released/{language}"));
        let contract = repository().join("tests/compatibility/1.0.0/contract.wit");
        shell.cli.write("demo/wit/deps/contract.wit", std::fs::read(contract).unwrap());
        let world = "package local:plugin; world app { include chattree:plugin/plugin@1.0.0; }";
        shell.cli.write("demo/wit/world.wit", world);
        shell
    }
}

#[test]
#[ignore = "interop"]
fn a_js_project_builds_and_its_fetch_reaches_loopback_only_with_both_capabilities() {
    const FETCHING: &str = r#"
        import type { Call, Output } from "chattree:plugin/calls@1.0.0";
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

    let shell = Shell::with_released_project("js");
    shell.cli.write("demo/src/index.ts", FETCHING);
    edit_manifest(&shell.cli, "demo", json!({"capabilities": ["network.http", "network.local"]}));
    shell.ok("chattree build");
    assert_eq!(shell.manifest().get("tools"), None);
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
