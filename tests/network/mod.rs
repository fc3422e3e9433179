//! HTTP and WebSockets, against servers on loopback.

mod addresses;
mod http;
mod intercepted;
mod loose_replies;
mod proxy;
mod redirects;
mod self_signed;
pub(crate) mod servers;
mod wasi;
mod wasi_http;
mod websocket;
mod websocket_lifetime;

use serde_json::{Value, json};

use crate::support::TestHost;

const LOCAL_HTTP: &[&str] = &["network.http", "network.local"];
const LOCAL_SOCKETS: &[&str] = &["network.websocket", "network.local"];
const MIB: usize = 1 << 20;

/// A host that trusts the test authority, and finds every `.test` name on loopback.
fn host() -> TestHost {
    TestHost::with(|builder| builder.network(servers::options()))
}

/// `base` with `extra`'s keys over it.
pub(crate) fn merged(mut base: Value, extra: Value) -> Value {
    base.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    base
}

/// The probe's step for a request, a GET unless `extra` says otherwise.
fn send(url: &str, extra: Value) -> Value {
    json!([
        "network.send",
        merged(json!({"method": "GET", "url": url, "headers": [], "body": []}), extra)
    ])
}

fn get(url: &str) -> Value {
    send(url, json!({}))
}

fn headers(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

/// The values of a header in a response that the probe got.
fn values<'a>(response: &'a Value, name: &str) -> Vec<&'a str> {
    let named = response["headers"].as_array().unwrap().iter().filter(|h| h["name"] == name);
    named.map(|header| header["value"].as_str().unwrap()).collect()
}

/// The probe's step that opens a socket.
fn connect(url: &str, extra: Value) -> Value {
    json!(["websocket.connect", merged(json!({"url": url, "headers": [], "protocols": []}), extra)])
}
