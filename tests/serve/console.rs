//! The console's files. What they do is tested in a browser.

use serde_json::json;

use super::{Answer, Server};
use crate::cli::Chattree;
use crate::support::assert_contains;

#[test]
fn anyone_gets_the_page_under_a_strict_policy_and_only_once() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let page = Answer::read(server.send("GET", "/", "", ""));
    assert_eq!(page.status, 200);
    assert_contains(&page.head, "content-security-policy: default-src 'none'; script-src 'self';");
    assert!(!page.head.contains("unsafe"), "{}", page.head);

    let etag = page.head.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap();
    let again =
        |path| Answer::read(server.send("GET", path, &format!("If-None-Match: W/{etag}\r\n"), ""));
    assert_eq!([again("/").status, again("/chattree-card.js").status], [304, 200]);
}

#[test]
fn nothing_else_of_the_web_folder_is_served() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    for path in ["/web/package.json", "/web/console/../../Cargo.toml", "/web/vendor/README.md"] {
        Answer::read(server.begin("GET", path, "")).error(404, "not-found");
    }
}

#[test]
fn a_webhook_may_have_the_path_of_a_file() {
    let cli = Chattree::new();
    let webhook =
        json!({"id": "in", "path": "/chattree-card.js", "authType": "bearer", "eventType": "in"});
    cli.add_echo(json!({
        "capabilities": ["network.webhook_inbound"],
        "inboundWebhooks": [webhook],
        "eventConsumers": [{"id": "c", "eventTypes": ["in"], "targetAction": "echo"}],
    }));
    let server = Server::start(&cli);
    let secret = server.get("/v1/plugins/echo/webhooks")["items"][0]["secret"].take();
    let headers = format!("Authorization: Bearer {}\r\n", secret.as_str().unwrap());
    assert_eq!(Answer::read(server.send("POST", "/chattree-card.js", &headers, "{}")).status, 202);
}
