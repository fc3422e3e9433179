//! `[network]` and `[email]` in the command's `config.toml`.

use serde_json::json;

use super::servers::Post;
use super::{ADDRESS, PASSWORD};
use crate::cli::Chattree;
use crate::network::servers::{CERTIFICATES, WebServer};
use crate::support::assert_contains;

const ROOTS: &str = "[network]\nroot_certificates = [\"ca.pem\"]\n";

// The servers run on a worker while the test waits for the command.
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn authority_and_private_mail_server_come_from_the_file() {
    let (web, post) = (WebServer::echo("https").await, Post::start(true).await);
    let chattree = Chattree::new();
    chattree.relay(json!({"capabilities": ["network.http", "network.local", "email.read"]}));
    let run = ["--grant-all", "./relay"];
    let fetch = || chattree.reply(&run, "network.http_request", json!({"url": web.url}));
    let setup = json!({"email": ADDRESS, "password": PASSWORD, "imapHost": "127.0.0.1", "imapPort": post.imap.port});
    let log_in = || chattree.reply(&run, "email.config", setup.clone());
    assert_contains(&fetch()["error"], "root certificates");

    chattree.write("home/ca.pem", &CERTIFICATES.authority);
    chattree.write("home/config.toml", ROOTS);
    assert_eq!(fetch()["data"]["statusCode"], 200);
    assert_contains(&log_in()["error"], "private");

    let config = format!("\u{feff}{ROOTS}[email]\nprivate_hosts = [\"127.0.0.1\"]\n");
    chattree.write("home/config.toml", config.replace('\n', "\r\n"));
    assert_eq!(log_in()["data"]["configured"], true);
    assert_eq!(chattree.reply(&run, "email.inbox", json!({}))["data"]["account"], ADDRESS);

    chattree.write(
        "home/config.toml",
        format!("{config}login_names = {{ 'Ada@example.test' = 'ada' }}"),
    );
    assert_contains(&log_in()["error"], "refused the login");
    assert!(post.was_told("LOGIN \"ada\" "));
}

#[test]
fn mistakes_in_the_file_are_named() {
    let chattree = Chattree::new();
    chattree.write("home/key.pem", &CERTIFICATES.server_key);
    for (config, cause) in [
        (ROOTS, "ca.pem, but it cannot be read"),
        (&ROOTS.replace("ca.pem", "key.pem"), "BEGIN CERTIFICATE"),
        ("[network]\nproxies = 1", "root_certificates"),
        ("[network]\nproxy = 'socks5://127.0.0.1:1'", "not an http:// URL"),
        ("[email]\nprivate_hosts = [\"mail.internal:993\"]", "a port"),
    ] {
        chattree.write("home/config.toml", config);
        let message = chattree.error(&["list"], 2, "usage");
        assert_contains(&message, "config.toml");
        assert_contains(&message, cause);
    }
}
