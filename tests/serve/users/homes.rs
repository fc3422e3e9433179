//! Adding, changing, listing and deleting users, and what their homes get of the server.

use serde_json::{Value, json};

use super::{CLOSE_AT_ONCE, NOTHING, share_probe, sharing_probe, user_folders};
use crate::cli::Chattree;
use crate::cli::resident::until;
use crate::serve::mcp::first_message;
use crate::serve::{Answer, Server, is_on_disk};
use crate::support::assert_contains;

#[test]
fn a_change_keeps_what_it_leaves_out_and_null_restores_the_default() {
    let cli = Chattree::new();
    cli.write("home/config.toml", "limits.users.calls = 7");
    let server = Server::start(&cli);
    let put = |change: Value| server.ok("PUT", "/v1/users/ada", change);
    let added = put(json!({"timeZone": "Asia/Tokyo", "limits": {"calls": 2, "diskBytes": 500}}));
    assert_eq!(added["limits"], json!({"calls": 2, "diskBytes": 500, "dailyTokens": 200_000}));
    assert_eq!(put(Value::Null), added);

    let changed = put(json!({"limits": {"calls": null}}));
    assert_eq!(changed["limits"], json!({"calls": 7, "diskBytes": 500, "dailyTokens": 200_000}));
    assert_eq!(
        [&changed["timeZone"], &changed["createdAt"]],
        [&added["timeZone"], &added["createdAt"]]
    );
    assert_eq!(server.get("/v1/users/ada"), changed);

    for (change, cause) in [
        (json!({"timeZone": "Mars/Olympus"}), "Mars/Olympus"),
        (json!({"limits": {"calls": 0}}), "nonzero"),
        (json!({"limits": {"disk": 1}}), "diskBytes"),
    ] {
        let answer = server.request("PUT", "/v1/users/bob", change.to_string());
        assert_contains(answer.error(400, "usage"), cause);
    }
    assert_contains(
        server.under("bob").request("GET", "/v1/plugins", "").error(404, "not-found"),
        "bob",
    );
}

#[test]
fn users_are_listed_in_pages() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    ["cy", "ada", "bob"].iter().for_each(|id| drop(server.add_user(id)));
    let ids = |query: &str| {
        Vec::from_iter(server.items(&format!("/v1/users{query}")).iter().map(|it| it["id"].clone()))
    };
    assert_eq!(ids(""), ["ada", "bob", "cy"]);
    assert_eq!(ids("?limit=2"), ["ada", "bob"]);
    assert_eq!(ids("?after=bob"), ["cy"]);
}

#[test]
fn an_id_is_any_short_text_and_never_becomes_a_path() {
    let cli = sharing_probe("", &["storage.private"]);
    let server = Server::start(&cli);
    let longest = "%C3%A9".repeat(128);
    let ids = ["Ada", "ada", "auth0%7C17", "a%20b@example.com", "..%5C..", "...", "CON", &longest];
    for id in ids {
        let user = server.add_user(id);
        assert_eq!(user.grant_all("probe").step(json!(["storage.get", "k"])), json!({"Ok": null}));
        user.step(json!(["storage.set", "k", id]));
    }
    let folders = user_folders(&cli);
    assert_eq!(folders.len(), ids.len());
    for name in folders.iter().map(|folder| folder.file_name().unwrap().to_str().unwrap()) {
        assert!(name.len() > 16 && name.bytes().all(|it| it.is_ascii_hexdigit()), "{name}");
    }
    for id in [".", "..", "%2E%2E", "a%2Fb", "a%00", "a%0Ab", "%FF", &"x".repeat(129)] {
        server.request("PUT", &format!("/v1/users/{id}"), "").error(400, "usage");
    }
}

#[test]
fn a_daily_task_follows_its_users_time_zone() {
    let cli = sharing_probe("", &["scheduler.cron"]);
    let server = Server::start(&cli);
    let ada = server.add_user("ada");
    server.ok("PUT", "/v1/users/ada", json!({"timeZone": "Asia/Tokyo"}));
    ada.grant_all("probe").schedule("morning", json!({"Cron": "30 9 * * *"}));
    assert_contains(&ada.items("/v1/tasks")[0], "T00:30:00Z");
}

#[test]
fn a_deleted_user_leaves_nothing_to_the_next_of_that_id() {
    let cli = sharing_probe("", &["storage.private", "files.write", "chat.history.read"]);
    let server = Server::start(&cli);
    let ada = server.add_user("ada");
    for capability in ["storage.private", "files.write"] {
        ada.ok("PUT", &format!("/v1/plugins/probe/grants/{capability}"), Value::Null);
    }
    ada.probe(
        "probe",
        json!([["storage.set", "k", "adas-own"], ["files.write", "f", b"adas-own"]]),
    );
    let (mut events, waiting) =
        (ada.follow("/v1/events"), ada.begin_asking(json!([["context.history", 1]])));
    ada.question();

    server.ok("DELETE", "/v1/users/ada", Value::Null);
    assert_contains(Answer::read(waiting).json(), "PermissionDenied");
    assert_eq!(events.try_next("outcome"), None);
    assert!(user_folders(&cli).is_empty());
    assert!(!is_on_disk(&cli, "adas-own"));
    server.request("DELETE", "/v1/users/ada", "").error(404, "not-found");

    let again = server.add_user("ada");
    ada.request("GET", "/v1/plugins", "").error(401, "unauthorized");
    assert_eq!(again.items("/v1/calls"), NOTHING);
    assert_eq!(again.grant_all("probe").step(json!(["storage.get", "k"])), json!({"Ok": null}));
}

#[test]
fn a_user_gets_none_of_the_operators_devices() {
    let config = "[location]\nlatitude = 52.5\nlongitude = 13.4";
    let cli = sharing_probe(config, &["location.current"]);
    let server = Server::start(&cli);
    let locate = json!(["location.current"]);
    assert_eq!(server.grant_all("probe").step(locate.clone())["Ok"]["latitude"], 52.5);
    assert_contains(server.add_user("ada").grant_all("probe").step(locate), "Unsupported");
}

#[test]
fn a_webhook_opens_a_closed_home_and_takes_only_that_users_secret() {
    let cli = sharing_probe(CLOSE_AT_ONCE, &[]);
    // The path of one of a user's own routes.
    share_probe(
        &cli,
        json!({
            "capabilities": ["network.webhook_inbound"],
            "inboundWebhooks": [{"id": "in", "path": "/invoke", "authType": "bearer", "eventType": "alert"}],
            "eventConsumers": [{"id": "c", "eventTypes": ["alert"], "targetAction": "probe"}],
        }),
    );
    let server = Server::start(&cli);
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    let listed = |user: &super::Client| {
        user.grant_all("probe").items("/v1/plugins/probe/webhooks").remove(0)
    };
    let (adas, bobs) = (listed(&ada), listed(&bob));
    assert_eq!(adas["path"], "/v1/users/ada/webhooks/invoke");
    server.until_all_homes_are_closed();

    let post = |path: &str, secret: &Value| {
        let sender = server.with_token(secret.as_str().unwrap());
        Answer::read(sender.begin("POST", path, r#"{"from": "outside"}"#))
    };
    let path = adas["path"].as_str().unwrap();
    for wrong in [&bobs["secret"], &json!(ada.token), &json!(server.token)] {
        post(path, wrong).error(401, "unauthorized");
    }
    let unknown = post("/v1/users/cy/webhooks/invoke", &adas["secret"]).error(404, "not-found");
    assert_eq!(
        unknown,
        post("/v1/users/ada/webhooks/other", &adas["secret"]).error(404, "not-found")
    );
    post(path, &adas["secret"]).expect(202);
    assert_contains(&ada.resume("0").next("outcome")["result"], "outside");
    assert_eq!(bob.items("/v1/outcomes"), NOTHING);
}

#[test]
fn an_mcp_session_and_a_stream_outlast_the_closing_of_their_home() {
    let cli = sharing_probe(CLOSE_AT_ONCE, &["storage.private", "notifications.send"]);
    let server = Server::start(&cli);
    let ada = server.add_user("ada");
    ada.grant_all("probe").step(json!(["storage.set", "k", "kept"]));
    let (session, mut events) = (ada.mcp_session(), ada.follow("/v1/events"));
    server.until_all_homes_are_closed();

    let steps = json!([["storage.get", "k"], ["notifications.send", "Hello again"]]);
    let call = json!({"name": "probe", "arguments": {"input": steps.to_string()}});
    assert_contains(first_message(&ada.mcp(&session, "tools/call", call).body[..]), "kept");
    assert_eq!(events.next("notification")["title"], "Hello again");
}

#[test]
fn a_second_server_takes_the_users_over_only_when_the_first_has_stopped() {
    let cli = sharing_probe("", &["storage.private"]);
    let mut first = Server::start(&cli);
    first.add_user("ada").grant_all("probe").step(json!(["storage.set", "k", "v"]));

    let second = Server::start(&cli);
    second.get("/v1/plugins");
    for path in ["/ready", "/v1/users/ada/plugins"] {
        assert_contains(second.request("GET", path, "").error(503, "busy"), "another process");
    }
    first.process.terminate();
    assert_eq!(first.process.status(), Some(0));
    until("it is ready", || (second.request("GET", "/ready", "").status == 200).then_some(()));
    assert_eq!(second.under("ada").step(json!(["storage.get", "k"])), json!({"Ok": "v"}));
}
