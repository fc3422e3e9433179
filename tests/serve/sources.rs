//! Installing from an address, updating, and pinned keys.

use serde_json::{Value, json};

use super::{Answer, Server};
use crate::cli::Chattree;
use crate::distribution::{AUTHOR, Files, STRANGER, Site, version};
use crate::support::assert_contains;

#[tokio::test(flavor = "multi_thread")]
async fn a_plugin_is_installed_from_an_address_checked_and_updated() {
    let (cli, site) = (Chattree::new(), Site::with(version("1.0.0").signed(AUTHOR).zip()).await);
    let server = Server::start(&cli);
    let plugin = server.ok("POST", &format!("/v1/plugins?source={}", site.url()), Value::Null);
    assert_eq!([&plugin["source"], &plugin["signer"]], [&site.url(), &AUTHOR.fingerprint()]);
    let update =
        |query: &str| server.request("POST", &format!("/v1/plugins/relay/update{query}"), "");
    assert_eq!(update("").expect(200)["state"], "current");

    site.put(Files::relay("1.1.0", json!({"capabilities": ["email.send"]})).signed(AUTHOR).zip());
    let checked = update("?check=true").expect(200);
    assert_eq!(
        [&checked["state"], &checked["newCapabilities"][0]["name"]],
        ["available", "email.send"]
    );
    assert_eq!(server.get("/v1/plugins/relay")["version"], "1.0.0");
    assert_eq!(update("?grantAll=true").expect(200)["state"], "updated");
    assert_eq!(server.get("/v1/plugins/relay")["capabilities"][1]["state"], "granted");

    let stranger = version("2.0.0").signed(STRANGER).zip();
    site.put(stranger.clone());
    update("").error(403, "untrusted");
    server
        .request("POST", &format!("/v1/plugins?source={}", site.url()), "")
        .error(403, "untrusted");
    server.request("POST", "/v1/plugins?force=true", &stranger).error(403, "untrusted");
    assert_eq!(update("?trustNewKey=true").expect(200)["signer"], STRANGER.fingerprint());
    let uploaded = server.request("POST", "/v1/plugins?trustNewKey=true", version("3.0.0").zip());
    assert_eq!(uploaded.expect(200)["source"], Value::Null);
    assert_contains(update("").error(400, "usage"), "not known where");
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_fetched_without_the_token_and_no_path_is_a_source() {
    let (cli, site) = (Chattree::new(), Site::with(version("1.0.0").zip()).await);
    let server = Server::start(&cli);
    let path = format!("/v1/plugins?source={}", site.url());
    Answer::read(server.send("POST", &path, "", "")).error(401, "unauthorized");
    server.request("POST", &path, "a body").error(400, "usage");
    assert_eq!(site.server.connections(), 0);
    cli.echo(json!({}));
    for source in ["echo", "file:///echo", cli.path("echo").to_str().unwrap()] {
        server.request("POST", &format!("/v1/plugins?source={source}"), "").error(400, "usage");
    }
    server.request("POST", "/v1/plugins?source=http://plain.test/a", "").error(502, "network");
}
