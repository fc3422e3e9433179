//! Binaries without a manifest, and their folders, hosts and variables.

use serde_json::{Value, json};

use super::Server;
use crate::cli::Chattree;
use crate::components::binaries::{CAT, module};
use crate::support::{assert_contains, guests};

#[test]
fn a_binary_installs_by_its_name_and_is_granted_folders_and_variables() {
    let cli = Chattree::new();
    cli.write("papers/a.txt", "inside");
    let (server, papers) = (Server::start(&cli), cli.path("papers").canonicalize().unwrap());
    assert_contains(server.request("POST", "/v1/plugins", module(CAT)).expect(400), "?name=");
    let plugin = server.request("POST", "/v1/plugins?name=cat.wasm", module(CAT)).expect(200);
    assert_eq!((&plugin["id"], &plugin["kind"]), (&json!("local.cat"), &json!("command")));

    let folders = "/v1/plugins/cat/folders";
    for (path, expected) in [("papers".into(), "relative"), (cli.home(), "the home")] {
        assert_contains(
            server.request("POST", folders, json!({"path": path}).to_string()).expect(400),
            expected,
        );
    }
    let granted = server.ok("POST", folders, json!({"path": papers}));
    assert_eq!(granted["folders"], json!([{"path": papers, "writable": false}]));
    assert_eq!(server.ok("POST", "/v1/invoke", json!({"line": "/cat a.txt"}))["text"], "inside");
    let revoked = server.ok("DELETE", &format!("{folders}?path={}", papers.display()), Value::Null);
    assert_eq!(revoked["folders"], json!([]));

    server.ok("PUT", "/v1/plugins/cat/settings/PIN", json!({"value": "1234", "isSecret": true}));
    let settings = server.get("/v1/plugins/cat/settings").to_string();
    assert!(settings.contains("PIN") && !settings.contains("1234"), "{settings}");
}

#[test]
fn a_host_is_added_and_taken_away() {
    let cli = Chattree::with_shared_cache();
    let server = Server::start(&cli);
    server.request("POST", "/v1/plugins?name=probe.wasm", guests::wasm("guest-probe")).expect(200);
    let granted = server.ok("PUT", "/v1/plugins/probe/domains/a.test", Value::Null);
    assert_eq!(granted["domains"], json!(["a.test"]));
    assert_contains(&granted["capabilities"], "(only a.test)");
    assert_eq!(
        server.ok("DELETE", "/v1/plugins/probe/domains/a.test", Value::Null)["domains"],
        json!([])
    );
}
