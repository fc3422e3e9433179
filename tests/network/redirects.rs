//! Redirects, each hop of which is checked like the first.

use serde_json::json;

use super::servers::{WebServer, reply};
use super::{LOCAL_HTTP, get, headers, host, send, values};
use crate::support::assert_contains;

#[tokio::test]
async fn redirect_to_unlisted_host_is_blocked() {
    let unlisted = WebServer::echo("http").await;
    let listed = WebServer::redirecting("http", unlisted.named("unlisted.test")).await;
    let host = host();
    let manifest = json!({"capabilities": LOCAL_HTTP, "allowedDomains": ["listed.test"]});
    let probe = host.probe_as("probe", manifest).await;
    let message = probe.refused("Blocked", get(&listed.named("listed.test"))).await;
    assert_contains(message.as_str().unwrap(), r#"add "unlisted.test" to "allowedDomains""#);
    assert_eq!((listed.seen().len(), unlisted.connections()), (1, 0));
}

#[tokio::test]
async fn credentials_follow_a_redirect_only_within_their_origin() {
    let other = WebServer::echo("http").await;
    let elsewhere = other.url.clone();
    let first = WebServer::start("http", move |seen| {
        reply(307, &[("Location", if seen.path == "/" { "next" } else { &elsewhere })], "")
    })
    .await;
    let secrets = ["authorization", "cookie", "x-api-key"];
    let mut sent = secrets.map(|name| (name, "secret")).to_vec();
    sent.push(("accept", "text/plain"));
    let host = host();
    host.probe(LOCAL_HTTP).await.ok(send(&first.url, json!({"headers": headers(&sent)}))).await;

    let (same_origin, other_origin) = (&first.seen()[1], &other.seen()[0]);
    assert_eq!(same_origin.path, "/next");
    assert!(secrets.iter().all(|name| same_origin.headers[*name] == "secret"));
    assert!(other_origin.headers.values().all(|value| value != "secret"));
    assert_eq!(other_origin.headers["accept"], "text/plain");
}

#[tokio::test]
async fn method_and_body_change_as_in_a_browser() {
    let server = WebServer::start("http", |seen| match seen.path[1..].parse() {
        Ok(status) => reply(status, &[("Location", "/end")], "moved"),
        Err(_) => reply(200, &[], ""),
    })
    .await;
    let host = host();
    let probe = host.probe(LOCAL_HTTP).await;
    for (status, method, then) in [
        (301, "POST", "GET"),
        (302, "POST", "GET"),
        (302, "PUT", "PUT"),
        (303, "PUT", "GET"),
        (307, "POST", "POST"),
        (308, "POST", "POST"),
    ] {
        let typed = headers(&[("Content-Type", "text/plain")]);
        let request = json!({"method": method, "body": [7], "headers": typed});
        probe.ok(send(&format!("{}/{status}", server.url), request)).await;
        let last = server.seen().pop().unwrap();
        let has_body = (!last.body.is_empty(), last.headers.contains_key("content-type"));
        assert_eq!((&*last.path, &*last.method), ("/end", then), "{status} {method}");
        assert_eq!(has_body, (then != "GET", then != "GET"), "{status} {method}");
    }
    assert_eq!(probe.ok(get(&format!("{}/304", server.url))).await["status"], 304);
}

#[tokio::test]
async fn redirects_stop_after_five() {
    let server = WebServer::start("http", |seen| match seen.path[1..].parse::<u8>().unwrap() {
        0 => reply(200, &[], ""),
        left => reply(302, &[("Location", &(left - 1).to_string())], ""),
    })
    .await;
    let host = host();
    let probe = host.probe(LOCAL_HTTP).await;
    assert_eq!(probe.ok(get(&format!("{}/5", server.url))).await["status"], 200);
    probe.refused("LimitExceeded", get(&format!("{}/6", server.url))).await;
    assert_eq!(server.seen().pop().unwrap().path, "/1");
}

#[tokio::test]
async fn redirect_to_another_scheme_is_blocked() {
    let server = WebServer::redirecting("http", "file:///nothing".into()).await;
    host().probe(LOCAL_HTTP).await.refused("Blocked", get(&server.url)).await;
}

#[tokio::test]
async fn a_response_says_where_redirects_have_led_and_a_star_allows_any_host() {
    let last =
        WebServer::start("http", |_| reply(200, &[("chattree-final-url", "forged")], "")).await;
    let url = format!("{}/a?b", last.named("other.test"));
    let (first, host) = (WebServer::redirecting("http", url.clone()).await, host());
    let manifest = json!({"capabilities": LOCAL_HTTP, "allowedDomains": ["*"]});
    let response = host.probe_as("probe", manifest).await.ok(get(&first.url)).await;
    assert_eq!(values(&response, "chattree-final-url"), [url]);
}
