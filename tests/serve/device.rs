//! The application as the device.

use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Answer, Client, Server};
use crate::cli::Chattree;
use crate::cli::resident::until;
use crate::support::assert_contains;

const REQUESTS: &str = "/v1/device/requests";
const ALL: &str =
    "calendar,camera,clipboard,completion,contacts,location,notes,notifier,opener,reminders";

/// What the probe needs to use every provider.
pub(crate) fn capabilities() -> Vec<&'static str> {
    "ai.context calendar.create calendar.delete calendar.read calendar.update camera.capture \
     chattree.notes.create chattree.notes.delete chattree.notes.read chattree.notes.search \
     chattree.notes.update chattree.reminders.complete chattree.reminders.create \
     chattree.reminders.delete chattree.reminders.read chattree.reminders.update clipboard.read \
     clipboard.write contacts.create contacts.read contacts.update files.pick files.read \
     location.current notifications.send open.url scheduler.task storage.private ui.components"
        .split(' ')
        .collect()
}

fn serve(config: &str, timeout_ms: u32) -> (Chattree, Server) {
    let cli = Chattree::with_shared_cache();
    cli.write("home/config.toml", config);
    cli.add_probe(json!({"capabilities": capabilities(), "timeoutMs": timeout_ms}));
    let server = Server::start(&cli);
    (cli, server)
}

fn attach(providers: &str) -> String {
    format!("{REQUESTS}?providers={providers}")
}

fn begin(client: &Client, step: &Value) -> TcpStream {
    let call =
        json!({"target": "probe", "text": json!([step]).to_string(), "session": {"id": "chat"}});
    client.begin("POST", "/v1/invoke", call.to_string())
}

fn finish(call: TcpStream) -> Value {
    Answer::read(call).expect(200)["data"][0].take()
}

fn answer(client: &Client, request: &Value, answer: Value) -> Answer {
    let path = format!("{REQUESTS}/{}", request["id"].as_str().unwrap());
    client.request("POST", &path, answer.to_string())
}

/// The bindings' tests run the same cases. An object under `gives` has only the keys that never vary.
#[test]
fn every_method_of_every_provider_reaches_the_application() {
    let (_cli, server) = serve("", 30_000);
    let mut requests = server.follow(&attach(ALL));
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../bindings/providers.json")).unwrap();
    for case in cases {
        let call = begin(&server, &case["step"]);
        for expected in case["requests"].as_array().unwrap() {
            let request = requests.next("request");
            assert_eq!([&request["method"], &request["arguments"]], [&expected[0], &expected[1]]);
            assert_eq!([&request["plugin"], &request["session"]], ["org.example.probe", "chat"]);
            assert_eq!(answer(&server, &request, json!({"result": expected[2]})).status, 204);
        }
        let mut result = finish(call);
        if let (Some(given), Some(expected)) =
            (result["Ok"].as_object_mut(), case["gives"].as_object())
        {
            given.retain(|key, _| expected.contains_key(key));
        }
        assert_eq!(result, json!({"Ok": case["gives"]}), "{}", case["step"]);
    }
}

#[test]
fn an_application_stands_in_for_the_homes_providers_while_its_stream_is_the_newest() {
    let (_cli, server) = serve("[location]\nlatitude = 1.5\nlongitude = 2.5", 30_000);
    let (locate, own) = (json!(["location.current"]), || server.step(json!(["location.current"])));
    let mut old = server.follow(&attach("location"));
    let cut_off = begin(&server, &locate);
    old.next("request");

    let mut new = server.follow(&attach("location,clipboard"));
    assert_eq!(old.try_next("request"), None);
    assert_contains(&finish(cut_off)["Err"]["Failed"], "disconnected");
    let call = begin(&server, &locate);
    answer(&server, &new.next("request"), json!({"result": {"latitude": 9, "longitude": 9}}));
    assert_eq!(finish(call)["Ok"]["latitude"], 9.0);
    assert_eq!(server.step(json!(["calendar.calendars"]))["Ok"][0]["id"], "default");

    drop(new);
    until("it is detached", || (own()["Ok"]["latitude"] == 1.5).then_some(()));
}

#[test]
fn a_provider_that_never_answers_costs_one_call_its_deadline() {
    let (_cli, server) = serve("[limits.call]\nquestion_timeout_ms = 100", 1500);
    let (mut requests, read) =
        (server.follow(&attach("clipboard,camera")), json!(["clipboard.read"]));
    let ignored_call = begin(&server, &read);
    let ignored = requests.next("request");
    Answer::read(ignored_call).error(504, "timeout");
    assert_eq!(requests.next("cancelled")["id"], ignored["id"]);
    answer(&server, &ignored, json!({"result": "late"})).error(404, "not-found");

    // The deadline is paused for a photo, so that has a limit of its own.
    assert_contains(&server.step(json!(["camera.capture"]))["Err"]["Timeout"], "no photo");
    requests.next("cancelled");

    let call = begin(&server, &read);
    answer(&server, &requests.next("request"), json!({"result": "Tea"}));
    assert_eq!(finish(call), json!({"Ok": "Tea"}));
}

#[test]
fn an_error_reaches_the_plugin_and_a_malformed_result_fails_both_sides() {
    let (_cli, server) = serve("", 30_000);
    let (mut requests, search) =
        (server.follow(&attach("contacts")), json!(["contacts.search", ""]));
    let call = begin(&server, &search);
    let request = requests.next("request");
    // The request stays open after an answer that is not one at all.
    answer(&server, &request, json!({"error": {"code": "sad", "message": ""}})).error(400, "usage");
    answer(&server, &request, json!({"error": {"code": "blocked", "message": "x".repeat(5000)}}));
    assert_eq!(finish(call)["Err"]["Blocked"], "x".repeat(1000));

    for (result, cause) in [
        (json!([{"id": "c1", "displayName": 7}]), "[0].displayName"),
        (json!([{"id": "c1", "display_name": "Ada"}]), "unknown field `display_name`"),
        (Value::Null, "expected a sequence"),
    ] {
        let call = begin(&server, &search);
        let refusal = answer(&server, &requests.next("request"), json!({"result": result}));
        assert_contains(refusal.error(400, "usage"), cause);
        assert_contains(&finish(call)["Err"]["Failed"], "contacts.search is malformed");
    }
    assert_contains(
        server.request("GET", &attach("calender"), "").error(400, "usage"),
        "`calendar`",
    );
}

#[test]
fn a_denied_plugin_never_reaches_the_application() {
    let (_cli, server) = serve("", 30_000);
    server.ok("DELETE", "/v1/plugins/probe/grants/clipboard.read", Value::Null);
    let mut requests = server.follow(&attach("clipboard"));
    assert_contains(server.step(json!(["clipboard.read"])), "PermissionDenied");
    let _call = begin(&server, &json!(["clipboard.write", "Tea"]));
    assert_eq!(requests.next("request")["method"], "clipboard.write");
}

#[test]
fn each_user_is_the_device_of_their_own_home_alone() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({"capabilities": ["clipboard.read"], "timeoutMs": 30_000}));
    cli.ok(&["install", "./probe", "--shared"]);
    let server = Server::start(&cli);
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    for user in [&ada, &bob] {
        user.ok("PUT", "/v1/plugins/probe/grants/clipboard.read", Value::Null);
    }
    let (mut requests, read) = (ada.follow(&attach("clipboard")), json!(["clipboard.read"]));
    assert_contains(&bob.step(read.clone())["Err"]["Unsupported"], "no clipboard");

    let call = begin(&ada, &read);
    let request = requests.next("request");
    answer(&bob, &request, json!({"result": "Bob's"})).error(404, "not-found");
    answer(&ada, &request, json!({"result": "Ada's"}));
    assert_eq!(finish(call), json!({"Ok": "Ada's"}));
}
