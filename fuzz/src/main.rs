//! Feeds libFuzzer's input to the target that `CHATTREE_FUZZ` names. All targets share a binary,
//! since each binary links wasmtime.
#![no_main]
#![allow(clippy::unwrap_used, reason = "a panic is how a target reports")]

mod post;
mod rig;

use std::sync::{LazyLock, Once};

use chattree_host::{ErrorKind, Package, Request};
use serde_json::{Value, json};

use crate::rig::Rig;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("CHATTREE_FUZZ").unwrap());
static RIG: LazyLock<Rig> = LazyLock::new(Rig::new);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    match TARGET.as_str() {
        "package" => package(input, &text),
        "request" => request(&text),
        "output" => output(&text),
        "vdir" => vdir(input),
        "imap" => mail(input, [("inbox", json!({})), ("read", json!({"id": "1"}))]),
        "smtp" => mail(input, [("send", json!({"to": "b@example.org", "body": "."}))]),
        other => panic!("there is no target {other}"),
    }
});

/// Archives, and manifests with their filters, domains and schemas.
fn package(archive: &[u8], manifest: &str) {
    for package in [Package::from_archive(archive), Package::from_parts(manifest, RIG.echo.clone())]
    {
        if let Err(error) = package {
            assert!(!error.to_string().contains('\x1b'), "an escape reaches the terminal");
        }
    }
}

/// What a legacy module passes to `host_call`.
fn request(text: &str) {
    let output = RIG.relay(text);
    if let Some(reply) = output.strip_prefix(['=', '~']) {
        assert!(reply.starts_with(r#"{"success":"#), "{reply}");
        serde_json::from_str::<&serde_json::value::RawValue>(reply).unwrap();
    }
}

/// What a legacy module returns, cards included.
fn output(text: &str) {
    match RIG.invoke(Request::text("echo", text)) {
        Ok(output) => assert!(output.to_json().is_object()),
        Err(error) => assert!(
            matches!(error.kind(), ErrorKind::Plugin | ErrorKind::PermissionDenied),
            "{error}"
        ),
    }
}

/// Calendar and contact files.
fn vdir(file: &[u8]) {
    RIG.replace_files(file);
    let year = json!({"start": "2026-01-01", "end": "2026-12-31"});
    for (api, operation, payload) in
        [("calendar", "events", year), ("contacts", "search", json!({"query": "a"}))]
    {
        let request = json!({"api": api, "operation": operation, "payload": payload});
        let reply: Value = serde_json::from_str(&RIG.relay(&request.to_string())[1..]).unwrap();
        assert_eq!(reply["success"], true, "one bad file must not fail the query: {reply}");
    }
}

/// All that a mail server says on one connection. libFuzzer stops at a panic before the host can
/// turn it into an error.
fn mail<const N: usize>(speech: &[u8], operations: [(&str, Value); N]) {
    static ACCOUNT: Once = Once::new();
    ACCOUNT.call_once(|| {
        let port = RIG.post.port;
        let account = json!({
            "email": "a@example.org", "password": "secret",
            "imapHost": "127.0.0.1", "imapPort": port, "smtpHost": "127.0.0.1", "smtpPort": port,
        });
        let logins: [&[u8]; 2] = [b"* PREAUTH\r\n", b"220\r\n250\r\n"];
        assert_eq!(RIG.mail("config", account, &logins)["success"], true);
    });
    for (operation, payload) in operations {
        assert!(RIG.mail(operation, payload, &[speech])["success"].is_boolean());
    }
}
