//! A failure names the party that caused it, and the host's own costs one request.

use async_trait::async_trait;
use chattree_host::providers::{ClipboardProvider, Consent, ConsentProvider, Providers};
use chattree_host::{Caller, Capability, ServiceError};
use serde_json::json;

use crate::support::{Probe, TestHost, assert_contains, guests, package};

#[tokio::test]
async fn remedy_names_the_ceiling_once_the_manifest_has_reached_it() {
    let spin = r#"(module (memory (export "memory") 1)
        (func (export "run") (param i32 i32) (result i32) (loop (br 0)) (i32.const 0)))"#;
    let host = TestHost::with_limits(|limits| limits.call.max_fuel = 1_000);
    for (command, fuel, remedy) in [
        ("below", 999, "raise fuelLimit in its manifest"),
        ("at", 1_000, "limits.call.max_fuel"),
        ("above", 5_000, "limits.call.max_fuel"),
    ] {
        host.add(&package(command, spin, json!({"entrypoint": "run", "fuelLimit": fuel}))).await;
        assert_contains(host.invoke(command).await.unwrap_err(), remedy);
    }
}

struct Faulty;

#[async_trait]
impl ClipboardProvider for Faulty {
    async fn read(&self, _: &Caller) -> Result<String, ServiceError> {
        panic!("the user's own text")
    }

    async fn write(&self, _: &Caller, _: String) -> Result<(), ServiceError> {
        Ok(())
    }
}

#[async_trait]
impl ConsentProvider for Faulty {
    async fn request(&self, _: &Caller, _: &[Capability], _: &str) -> Consent {
        panic!("no window")
    }

    async fn confirm(&self, _: &Caller, _: &str) -> bool {
        panic!("no window")
    }
}

#[tokio::test]
async fn panic_in_a_provider_fails_only_its_own_request() {
    let host =
        TestHost::with(|it| it.providers(Providers::new().clipboard(Faulty).consent(Faulty)));
    let manifest = json!({"capabilities": ["clipboard.*"]});
    let installed = host.install(&package("probe", guests::wasm("guest-probe"), manifest)).await;
    let probe = Probe::new(&host, installed.unwrap().id().clone());
    probe.refused("PermissionDenied", json!(["clipboard.read"])).await;

    host.grant("probe", [Capability::ClipboardRead]).unwrap();
    let results = probe.run(json!([["clipboard.read"], ["clipboard.write", "next"]])).await;
    let failure = results[0]["Err"]["Failed"].to_string();
    assert!(failure.contains("a fault in the host") && !failure.contains("own text"), "{failure}");
    assert_eq!(results[1], json!({"Ok": null}));
}

/// Lowers the limit one descriptor at a time, so that each step of a call gets to run out.
#[cfg(target_os = "linux")]
#[test]
fn running_out_of_descriptors_is_not_the_plugins_fault() {
    use crate::cli::{BINARY, Chattree, finish};

    let cli = Chattree::new();
    cli.add_jotter();
    let mut has_named_it = false;
    for limit in 12..=32 {
        let script = format!("ulimit -n {limit}; exec \"$0\" run jot");
        let told = finish(cli.program("sh").args(["-c", &script, BINARY]), "").stderr;
        assert!(!told.contains("fault in the plugin"), "{limit}: {told}");
        has_named_it |= told.contains("ulimit -n");
    }
    assert!(has_named_it);
}
