//! Settings as environment variables, and the hosts that a user adds.

use chattree_host::{Access, Capability, ErrorKind, GrantState, Package};
use serde_json::{Value, json};

use super::binaries::{both_previews, module};
use super::{bare, failure, host};
use crate::network::servers::{self, WebServer, reply};
use crate::support::Probe;
use crate::support::{TestHost, assert_contains, guests, package};

#[tokio::test]
async fn its_settings_are_its_whole_environment() {
    for wasm in both_previews("(call $show_variables (i32.const 1))") {
        let host = host();
        let id = host.add(&bare("env", wasm)).await;
        assert_eq!(host.invoke("/env").await.unwrap().text(), "");
        host.set_setting(&id, "CITY", "Málaga").unwrap();
        host.set_secret(&id, "PIN", "a=b").unwrap();
        assert_eq!(host.invoke("/env").await.unwrap().text(), "CITY=Málaga\0PIN=a=b\0");
        host.set_setting(&id, "CITY", Value::Null).unwrap();
        assert_eq!(host.invoke("/env").await.unwrap().text(), "PIN=a=b\0");

        assert_contains(host.set_setting(&id, "A=B", "c").unwrap_err(), "no name for a variable");
        assert_contains(host.set_setting(&id, "A", "b\0C=d").unwrap_err(), "null character");
    }
}

#[tokio::test]
async fn a_secret_variable_is_in_no_file_log_or_error() {
    let host = host();
    let id = host
        .add(&bare(
            "env",
            module("(call $show_variables (i32.const 2)) (call $exit (i32.const 1))"),
        ))
        .await;
    host.set_setting(&id, "GITHUB_TOKEN", "ghp-0123456789").unwrap();
    assert_eq!(host.settings(&id).unwrap()[0].value, None);
    assert_contains(failure(host.invoke("/env").await, ErrorKind::Plugin), "GITHUB_TOKEN=[secret]");
    assert!(host.files_containing("ghp-0123456789").is_empty());

    host.set_setting(
        &id,
        "PRIVATE_KEY",
        "-----BEGIN KEY-----\r\nMIIEvQIBADANBg\r\n-----END KEY-----",
    )
    .unwrap();
    assert!(!failure(host.invoke("/env").await, ErrorKind::Plugin).contains("MIIEvQ"));
    assert!(host.files_containing("MIIEvQ").is_empty());
}

#[tokio::test]
async fn with_a_manifest_its_variables_are_the_settings_of_that() {
    let host = host();
    let settings = json!({"settings": [{"key": "DAYS", "type": "number", "defaultValue": 3}]});
    let id =
        host.add(&package("env", module("(call $show_variables (i32.const 1))"), settings)).await;
    assert_eq!(host.invoke("/env").await.unwrap().text(), "DAYS=3\0");
    assert!(host.set_setting(&id, "OTHER", "1").is_err());
}

#[tokio::test]
async fn wasi_config_gives_the_same_variables() {
    let wat = r#"(component
      (import "wasi:config/store@0.2.0-draft" (instance $store
        (type $cases (variant (case "upstream" string) (case "io" string)))
        (export "error" (type $error (eq $cases)))
        (export "get" (func (param "key" string) (result (result (option string) (error $error)))))))
      (core module $heap (memory (export "memory") 1) (global $next (mut i32) (i32.const 0))
        (func (export "realloc") (param i32 i32 i32 i32) (result i32)
          (global.set $next (i32.add (global.get $next) (i32.const 256))) (global.get $next)))
      (core instance $heap (instantiate $heap))
      (core func $get (canon lower (func $store "get") (memory (core memory $heap "memory")) (realloc (core func $heap "realloc"))))
      (core module $main (import "store" "get" (func $get (param i32 i32 i32)))
        (func (export "get") (param i32 i32) (result i32) (call $get (local.get 0) (local.get 1) (i32.const 0)) (i32.const 4)))
      (core instance $main (instantiate $main (with "store" (instance (export "get" (func $get))))))
      (func (export "get") (param "key" string) (result (option string))
        (canon lift (core func $main "get") (memory (core memory $heap "memory")) (realloc (core func $heap "realloc")))))"#;
    let host = host();
    let id = host.add(&bare("config", wat)).await;
    host.set_setting(&id, "city", "Oslo").unwrap();
    assert_eq!(host.invoke("/config-get city").await.unwrap().to_json()["data"], "Oslo");
    assert_eq!(host.invoke("/config-get town").await.unwrap().text(), "null");
}

fn get(url: &str) -> Value {
    json!(["network.send", {"method": "GET", "url": url, "headers": [], "body": []}])
}

#[tokio::test]
async fn without_a_manifest_it_declares_its_imports_and_reaches_only_granted_hosts() {
    let server = WebServer::start("http", |_| reply(200, &[], "hello")).await;
    let host = TestHost::with(|builder| builder.network(servers::options()));
    let package = Package::from_binary("probe.wasm", guests::wasm("guest-probe")).unwrap();
    assert!(package.capabilities().contains(&Capability::DatabaseSql));
    let id = host.install(&package).await.unwrap().id().clone();
    let probe = Probe::new(&host, id.clone());
    probe.refused("PermissionDenied", get(&server.named("a.test"))).await;

    host.grant_access(&id, [Access::Domain("A.test".into())]).unwrap();
    let state =
        |wanted| host.plugin(&id).unwrap().capabilities().find(|(it, _)| *it == wanted).unwrap().1;
    assert_eq!(
        [Capability::NetworkHttp, Capability::NetworkLocal].map(state),
        [GrantState::Granted, GrantState::Undecided]
    );
    host.grant(&id, [Capability::NetworkLocal]).unwrap();
    assert_eq!(probe.ok(get(&server.named("a.test"))).await["status"], 200);
    assert_contains(
        probe.refused("Blocked", get(&server.named("b.test"))).await,
        "--domain b.test",
    );

    host.revoke_access(&id, [Access::Domain("a.test".into())]).unwrap();
    probe.refused("Blocked", get(&server.named("a.test"))).await;
    assert_eq!(server.seen().len(), 1);
}

#[tokio::test]
async fn a_user_adds_a_host_to_those_of_a_manifest() {
    let server = WebServer::start("http", |_| reply(200, &[], "hello")).await;
    let host = TestHost::with(|builder| builder.network(servers::options()));
    let manifest =
        json!({"capabilities": ["network.http", "network.local"], "allowedDomains": ["a.test"]});
    let probe = host.probe_as("probe", manifest).await;
    probe.refused("Blocked", get(&server.named("x.b.test"))).await;
    host.grant_access("probe", [Access::Domain("*.b.test".into())]).unwrap();
    for name in ["a.test", "x.b.test"] {
        assert_eq!(probe.ok(get(&server.named(name))).await["status"], 200);
    }
    let url = host.grant_access("probe", [Access::Domain("https://c.test/".into())]);
    assert_eq!(url.unwrap_err().kind(), ErrorKind::Usage);
}
