//! A configured proxy. This one connects nowhere: it answers in the server's place.

use std::io;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use chattree_host::network::Resolver;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use super::servers::{self, Server, WebServer, Wire, accept_tls, answer_raw, read_head};
use super::{LOCAL_HTTP, connect, get, send};
use crate::support::{TestHost, assert_contains};

const RESPONSE: &str = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok";
/// Of `ada:p@ss`.
const AUTHORIZATION: &str = "Basic YWRhOnBAc3M=";

/// As in a network where only the proxy can resolve names.
struct NoNames;

#[async_trait]
impl Resolver for NoNames {
    async fn resolve(&self, _: &str) -> io::Result<Vec<IpAddr>> {
        Err(io::Error::other("no such name"))
    }
}

async fn serve(mut wire: Wire, asked: Arc<Mutex<Vec<String>>>) -> io::Result<()> {
    let head = read_head(&mut wire).await?;
    asked.lock().unwrap().push(head.split(" HTTP/").next().unwrap().into());
    if !head.contains(AUTHORIZATION) {
        return wire.write_all(b"HTTP/1.1 407 Who?\r\nContent-Length: 0\r\n\r\n").await;
    } else if !head.starts_with("CONNECT") {
        return wire.write_all(RESPONSE.as_bytes()).await;
    }
    wire.write_all(b"HTTP/1.0 200 Connected\r\nVia: test\r\n\r\n").await?;
    if head.contains(":443") {
        return answer_raw(accept_tls(wire).await?, RESPONSE).await;
    }
    tokio_tungstenite::accept_async(wire).await.map(drop).map_err(io::Error::other)
}

async fn behind_proxy(login: &str) -> (TestHost, Server, Arc<Mutex<Vec<String>>>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let shared = asked.clone();
    let proxy = Server::start("http", move |wire| serve(wire, shared.clone())).await;
    let url = proxy.named(&format!("{login}@127.0.0.1"));
    let options =
        servers::options().resolver(NoNames).proxy(&url, &["direct.test".into()]).unwrap();
    (TestHost::with(|builder| builder.network(options)), proxy, asked)
}

#[tokio::test]
async fn http_is_forwarded_and_all_else_tunnelled_with_tls_checked() {
    let (host, _proxy, asked) = behind_proxy("ada:p%40ss").await;
    let probe = host.probe(&["network.http", "network.websocket", "network.local"]).await;
    for url in ["http://plain.test/a?b#c", "https://secure.test/"] {
        assert_eq!(probe.ok(get(url)).await["body"], json!(b"ok"));
    }
    probe.ok(connect("ws://chat.test/", json!({}))).await;
    assert_contains(
        probe.refused("Failed", get("https://other.test/")).await,
        "not valid for name",
    );

    assert_contains(probe.refused("Failed", get("http://a.direct.test/")).await, "cannot be found");
    let local = WebServer::echo("http").await;
    probe.ok(get(&local.url)).await;
    assert_eq!(local.seen()[0].headers.get("proxy-authorization"), None);
    assert_eq!(
        *asked.lock().unwrap(),
        [
            "GET http://plain.test/a?b",
            "CONNECT secure.test:443",
            "CONNECT chat.test:80",
            "CONNECT other.test:443"
        ]
    );
}

#[tokio::test]
async fn scope_and_network_local_come_before_the_proxy() {
    let (host, proxy, _) = behind_proxy("ada:p%40ss").await;
    let manifest = json!({"capabilities": ["network.http"], "allowedDomains": ["wiki.test"]});
    let probe = host.probe_as("probe", manifest).await;
    probe.refused("Blocked", get("http://other.test/")).await;
    probe.refused("PermissionDenied", get("http://wiki.test/")).await;
    assert_eq!(proxy.connections(), 0);
}

#[tokio::test]
async fn refused_login_is_the_proxys_error_and_not_the_servers_answer() {
    let (host, _proxy, _) = behind_proxy("ada:wrong").await;
    let probe = host.probe(LOCAL_HTTP).await;
    for url in ["http://plain.test/", "https://secure.test/"] {
        assert_contains(probe.refused("Failed", get(url)).await, "check the user and password");
    }
}

#[tokio::test]
async fn request_that_would_echo_the_proxys_password_is_not_sent() {
    let (host, _proxy, asked) = behind_proxy("ada:p%40ss").await;
    let probe = host.probe(LOCAL_HTTP).await;
    let trace = send("http://plain.test/", json!({"method": "trace"}));
    assert_contains(probe.refused("Blocked", trace).await, "password");
    assert!(asked.lock().unwrap().is_empty());
}
