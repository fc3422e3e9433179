use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{Answer, Server, serve_command};
use crate::cli::{Chattree, finish};
use crate::support::assert_contains;

/// The method, path and description of each operation.
pub(super) fn routes(server: &Server) -> Vec<(String, &str, &Value)> {
    let mut routes = Vec::new();
    for (path, methods) in server.description["paths"].as_object().unwrap() {
        let methods = methods.as_object().unwrap().iter();
        routes.extend(
            methods.map(|(method, operation)| (method.to_uppercase(), path.as_str(), operation)),
        );
    }
    routes
}

#[test]
fn every_described_route_but_the_public_ones_refuses_a_missing_or_wrong_token() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let token = &server.token;
    let wrong = [
        String::new(),
        "Authorization: Bearer\r\n".into(),
        format!("Authorization: Bearer {}\r\n", "0".repeat(token.len())),
        format!("Authorization: Bearer {}\r\n", &token[1..]),
        format!("Authorization: Bearer {token}0\r\n"),
        format!("Authorization: Basic {token}\r\n"),
    ];
    let (public, guarded): (Vec<_>, Vec<_>) =
        routes(&server).into_iter().partition(|(.., operation)| operation["security"] == json!([]));
    let mut public = Vec::from_iter(public.iter().map(|(_, path, _)| *path));
    public.sort_unstable();
    let metadata = "/.well-known/oauth-protected-resource/v1/users/{user}/mcp";
    assert_eq!(public, [metadata, "/health", "/ready"]);
    for path in ["/health", "/ready"] {
        let answer = Answer::read(server.send("GET", path, "", ""));
        assert_eq!(answer.expect(200), json!({"status": "ok"}));
    }

    assert!(guarded.len() > 30);
    for (method, template, _) in guarded {
        let path = template.replace(['{', '}'], "");
        for headers in &wrong {
            let answer = Answer::read(server.send(&method, &path, headers, "{}"));
            answer.error(401, "unauthorized");
            assert_contains(answer.head, "www-authenticate: bearer");
        }
        // The right token gets as far as the handler, so the route is really there.
        server.ok("PUT", "/v1/users/user", json!({}));
        if path.ends_with("/events") || path.ends_with("/bridge/commands") {
            server.follow(&path);
        } else if path.ends_with("/device/requests") {
            server.follow(&format!("{path}?providers=calendar"));
        } else if path.ends_with("/mcp") {
            let answer = Answer::read(server.send(&method, &path, &server.authorization(), ""));
            assert!(matches!(answer.status, 400 | 406), "{method}: {}", answer.head);
        } else {
            let answer = server.request(&method, &path, "");
            let body = String::from_utf8_lossy(&answer.body);
            assert!(
                !matches!(answer.status, 401 | 405 | 500..)
                    && !body.contains("no such route")
                    && !body.contains("no user"),
                "{path}: {body}"
            );
        }
    }
}

#[test]
fn unknown_routes_and_methods_are_told_apart_only_with_the_token() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    for (method, path, status) in
        [("GET", "/nothing", 404), ("POST", "/v1/nothing", 404), ("GET", "/v1/invoke", 405)]
    {
        Answer::read(server.send(method, path, "", "")).error(401, "unauthorized");
        Answer::read(server.begin(method, path, "")).expect(status);
    }
    assert_contains(Answer::read(server.begin("GET", "/v1/invoke", "")).head, "allow: post");
}

#[test]
fn the_token_is_made_once_and_is_private() {
    let (cli, other) = (Chattree::new(), Chattree::new());
    let first = Server::start(&cli).client.token;
    assert_eq!(first.len(), 64);
    assert_eq!(Server::start(&cli).token, first);
    assert_ne!(Server::start(&other).token, first);
    assert_eq!(
        cli.home().join("api.token").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_token_of_ones_own_comes_from_the_file_or_the_environment() {
    let (cli, own) = (Chattree::new(), "correct-horse-battery");
    cli.write("home/api.token", format!("\u{feff}{own}\r\n"));
    Server::launch(&mut serve_command(&cli), Some(own)).get("/v1/plugins");

    let given = "from-the-environment";
    let mut server =
        Server::launch(serve_command(&cli).env("CHATTREE_API_TOKEN", given), Some(given));
    server.get("/v1/plugins");
    server.client.token = own.into();
    server.request("GET", "/v1/plugins", "").error(401, "unauthorized");

    for weak in ["", "short\n", "two words that are long enough"] {
        cli.write("home/api.token", weak);
        assert_contains(finish(&mut serve_command(&cli), "").expect(2).stdout, "at least 16");
    }
}

#[test]
fn it_listens_on_loopback_by_default_and_names_an_address_that_it_cannot_have() {
    let cli = Chattree::new();
    assert_contains(cli.ok(&["serve", "--help"]), "127.0.0.1:8765");
    let server = Server::start(&cli);
    for address in [&server.address, "8765"] {
        let message = cli.error(&["serve", "--listen", address], 2, "usage");
        assert_contains(message, &format!("cannot listen on {address}"));
    }
}
