//! Users' tokens, and what they may not do.

use serde_json::{Value, json};

use super::{share_probe, sharing_probe};
use crate::cli::Chattree;
use crate::cli::resident::until;
use crate::serve::access::routes;
use crate::serve::questions::results;
use crate::serve::{Server, is_on_disk};
use crate::support::assert_contains;

#[test]
fn a_token_is_shown_once_and_its_revocation_ends_its_streams() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let (ada, operator) = (server.add_user("ada"), server.under("ada"));
    let made = operator.ok("POST", "/v1/tokens", json!({"name": "phone"}));
    let phone = ada.with_token(made["token"].as_str().unwrap());
    let mut events = phone.follow("/v1/events");

    let listed = operator.items("/v1/tokens");
    assert!(listed.iter().any(|it| it["id"] == made["id"] && it["name"] == "phone"));
    assert!(!json!(listed).to_string().contains(&phone.token));
    assert!(!is_on_disk(&cli, &phone.token));

    let path = format!("/v1/tokens/{}", made["id"].as_str().unwrap());
    server.add_user("bob");
    server.under("bob").request("DELETE", &path, "").error(404, "not-found");
    operator.ok("DELETE", &path, Value::Null);
    assert_eq!(events.next_of_any_type(), None);
    phone.request("GET", "/v1/plugins", "").error(401, "unauthorized");
    ada.get("/v1/plugins");
}

#[test]
fn a_token_expires_and_then_frees_its_place() {
    let cli = Chattree::new();
    cli.write("home/config.toml", "limits.users.tokens = 2");
    let server = Server::start(&cli);
    let (ada, operator) = (server.add_user("ada"), server.under("ada"));
    for (wanted, cause) in [
        (json!({"expiresAt": "2001-01-01T00:00:00Z"}), "expired already"),
        (json!({"expiresAt": "2101-01-01T00:00:00Z", "expiresIn": 5}), "not both"),
        (json!({"name": "x".repeat(101)}), "100 characters"),
    ] {
        let answer = operator.request("POST", "/v1/tokens", wanted.to_string());
        assert_contains(answer.error(400, "usage"), cause);
    }
    let brief = operator.ok("POST", "/v1/tokens", json!({"expiresIn": 1}));
    let brief = ada.with_token(brief["token"].as_str().unwrap());
    // This returns at once if it has expired already, and else when that ends the stream.
    std::io::copy(&mut brief.begin("GET", "/v1/events", ""), &mut std::io::sink()).unwrap();
    until("it expires", || (brief.request("GET", "/v1/plugins", "").status == 401).then_some(()));

    operator.ok("POST", "/v1/tokens", json!({"expiresAt": "2101-01-01T00:00:00Z"}));
    assert_contains(operator.request("POST", "/v1/tokens", "").json(), "revoke");
}

#[test]
fn these_routes_under_a_user_are_the_operators() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let ada = server.with_token(&server.add_user("user").token);
    let mut refused = Vec::new();
    for (method, template, operation) in routes(&server) {
        let Some(rest) = template.strip_prefix("/v1/users/{user}") else { continue };
        let mut status = [0; 12];
        let mut answer = ada.begin(&method, &template.replace(['{', '}'], ""), "");
        std::io::Read::read_exact(&mut answer, &mut status).unwrap();
        let is_refused = status.ends_with(b"403");
        assert_eq!(
            is_refused,
            !operation["security"].to_string().contains("userToken"),
            "{template}"
        );
        refused.extend(is_refused.then(|| format!("{method} {rest}")));
    }
    refused.sort();
    let expected = [
        "DELETE ",
        "DELETE /tokens/{id}",
        "GET /export",
        "GET /tokens",
        "POST /import",
        "POST /plugins",
        "POST /plugins/{plugin}/folders",
        "POST /plugins/{plugin}/update",
        "POST /reviews",
        "POST /tokens",
        "PUT ",
        "PUT /budgets",
        "PUT /plugins/{plugin}/domains/{domain}",
    ];
    assert_eq!(refused, expected);
}

#[test]
fn only_the_operator_lets_a_users_plugin_into_the_servers_network() {
    let cli = sharing_probe("", &[]);
    share_probe(&cli, json!({"capabilities": ["network.http", "network.local"]}));
    let server = Server::start(&cli);
    let (ada, operator) = (server.add_user("ada"), server.under("ada"));
    let (grants, url) = ("/v1/plugins/probe/grants", format!("http://{}/health", server.address));
    let fetch = json!([["network.send", {"method": "GET", "url": url, "headers": [], "body": []}]]);
    ada.ok("PUT", &format!("{grants}/network.http"), Value::Null);

    let for_good = ada.request("PUT", &format!("{grants}/network.local"), "");
    assert_contains(for_good.error(403, "permission-denied"), "only the server's operator");
    let once = json!({"target": "probe", "text": fetch.to_string(), "grant": ["network.local"]});
    ada.request("POST", "/v1/invoke", once.to_string()).error(403, "permission-denied");
    // Whoever makes the call, the user could answer its question. So there is none.
    for caller in [&ada, &operator] {
        assert_contains(results(caller.begin_asking(fetch.clone())), "PermissionDenied");
    }

    assert_eq!(operator.ok("POST", "/v1/invoke", once)["data"][0]["Ok"]["status"], 200);
    operator.ok("PUT", &format!("{grants}/network.local"), Value::Null);
    assert_eq!(ada.probe("probe", fetch.clone())[0]["Ok"]["status"], 200);
    ada.ok("DELETE", &format!("{grants}/network.local"), Value::Null);
    assert_contains(results(ada.begin_asking(fetch)), "PermissionDenied");
}
