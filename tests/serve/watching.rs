//! The record of calls, metrics and logs.

use serde_json::{Value, json};

use super::{Answer, Client, Server, is_on_disk, serve_command};
use crate::cli::Chattree;
use crate::cli::resident::until;
use crate::support::assert_contains;

impl Client {
    pub(super) fn metrics(&self) -> String {
        String::from_utf8(self.request("GET", "/metrics", "").body).unwrap()
    }

    /// The value of a series, or 0 if there is none yet.
    pub(super) fn metric(&self, series: &str) -> f64 {
        let metrics = self.metrics();
        let value = metrics.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        value.map_or(0.0, |it| it.parse().unwrap())
    }
}

pub(super) fn home(config: &str) -> Chattree {
    let cli = Chattree::with_shared_cache();
    cli.write("home/config.toml", config);
    let capabilities = ["network.http", "network.local", "storage.private"];
    cli.plugin(
        "probe",
        crate::support::guests::wasm("guest-probe"),
        json!({"capabilities": capabilities}),
    );
    cli.ok(&["install", "./probe", "--shared", "--grant", "network.http,network.local"]);
    cli.ok(&["revoke", "probe", "storage.private"]);
    cli
}

fn fail(client: &Client, steps: Value) {
    let call = json!({"target": "probe", "text": steps.to_string()});
    assert!(client.request("POST", "/v1/invoke", call.to_string()).status >= 400);
}

#[test]
fn a_call_is_recorded_with_what_it_did_and_nothing_that_it_carried() {
    let cli = home("");
    let mut server = Server::start(&cli);
    let url = format!("http://{}/health?key=payload-mark", server.address);
    let mut steps = vec![
        json!(["network.send", {"method": "GET", "url": url, "headers": [], "body": []}]),
        json!(["storage.set", "payload-mark", "payload-mark"]),
    ];
    steps.extend(vec![json!(["core.now"]); 148]);
    server.probe("probe", json!(steps));
    fail(&server, json!([["return", {"Err": {"Failed": "payload-mark"}}]]));

    let calls = server.items("/v1/calls?plugin=probe");
    assert_eq!(json!([calls[0]["outcome"], calls[1]["outcome"]]), json!(["ok", "plugin"]));
    let call = &calls[0];
    assert_eq!(
        json!([call["user"], call["plugin"], call["tool"], call["trigger"]]),
        json!([null, "org.example.probe", "probe", "request"])
    );
    assert_eq!(
        [&call["hosts"], &call["deniedCapabilities"]],
        [&json!(["127.0.0.1"]), &json!(["storage.private"])]
    );
    assert!(call["fuel"].as_u64() > calls[1]["fuel"].as_u64() && calls[1]["fuel"] != 0);
    let first = call["hostCalls"].as_array().unwrap();
    assert_eq!((first.len(), &call["hostCallCount"]), (100, &json!(150)));
    assert_eq!([&first[0]["function"], &first[99]["function"]], ["network.send", "core.now"]);
    let ms = |value: &Value| value.as_f64().unwrap();
    assert!(
        ms(&first[0]["durationMs"]) <= ms(&first[1]["startMs"])
            && ms(&first[99]["startMs"]) <= ms(&call["durationMs"])
    );

    server.process.terminate();
    server.process.status();
    assert!(!is_on_disk(&cli, "payload-mark"));
    assert_eq!(cli.json(&["calls"], 0), json!(calls));
    let table = cli.ok(&["calls", "probe", "--host-calls"]);
    ["denied storage.private; reached 127.0.0.1", "network.send"]
        .iter()
        .for_each(|it| assert_contains(&table, it));
}

#[test]
fn a_busy_user_pushes_only_their_own_calls_out_of_the_record() {
    let cli = home("limits.log.calls = 3");
    let server = Server::start(&cli);
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    ada.step(json!(["count"]));
    (0..10).for_each(|_| drop(bob.step(json!(["count"]))));
    let users = |calls: Value| {
        Vec::from_iter(calls.as_array().unwrap().iter().map(|it| it["user"].clone()))
    };
    assert_eq!(users(server.get("/v1/calls")["items"].take()), ["ada", "bob", "bob", "bob"]);
    assert_eq!(users(ada.get("/v1/calls")["items"].take()), ["ada"]);
    assert_eq!(users(cli.json(&["calls", "--user", "bob", "-n", "2"], 0)), ["bob", "bob"]);
}

#[test]
fn a_single_run_is_recorded_too_unless_the_record_is_off() {
    for (config, expected) in [("", 1), ("limits.log.calls = 0", 0)] {
        let cli = Chattree::new();
        cli.write("home/config.toml", config);
        cli.add_echo(json!({}));
        cli.ok(&["run", "echo", "hello"]);
        assert_eq!(cli.json(&["calls"], 0).as_array().unwrap().len(), expected);
    }
}

#[test]
fn a_crash_reaches_the_plugins_log() {
    let cli = home("");
    let server = Server::start(&cli);
    fail(&server, json!([["trap"]]));
    assert_contains(server.get("/v1/plugins/probe/logs"), "ERROR the call was stopped");
    assert_eq!(server.items("/v1/calls")[0]["outcome"], "trap");
}

/// A server with one user, whose calls have gone well, been denied and crashed.
pub(super) fn used_server(cli: &Chattree) -> Server {
    let server = Server::start(cli);
    let ada = server.add_user("ada-lovelace");
    ada.step(json!(["count"]));
    ada.ok("DELETE", "/v1/plugins/probe/grants/storage.private", Value::Null);
    ada.step(json!(["storage.get", "k"]));
    fail(&ada, json!([["trap"]]));
    server
}

#[test]
fn metrics_count_calls_and_requests_and_name_no_user() {
    let cli = home("");
    let server = used_server(&cli);
    Answer::read(server.begin("GET", "/made-up-by-a-stranger", "")).expect(404);
    for (series, expected) in [
        (r#"chattree_calls_total{outcome="ok",plugin="org.example.probe",trigger="request"}"#, 2.0),
        (
            r#"chattree_calls_total{outcome="trap",plugin="org.example.probe",trigger="request"}"#,
            1.0,
        ),
        (r#"chattree_call_duration_seconds_count{plugin="org.example.probe"}"#, 3.0),
        (r#"chattree_denials_total{capability="storage.private",plugin="org.example.probe"}"#, 1.0),
        (r#"chattree_http_requests_total{route="invoke",status="502"}"#, 1.0),
        ("chattree_users", 1.0),
        ("chattree_open_homes", 1.0),
    ] {
        assert_eq!(server.metric(series), expected, "{series}");
    }
    assert!(!["lovelace", "stranger"].iter().any(|it| server.metrics().contains(it)));
}

/// What the server logs for one call of a user's, which sends these headers.
fn log_of(rust_log: &str, format: &str, headers: &str) -> (String, Answer) {
    let cli = home("");
    let mut serve = serve_command(&cli);
    serve.args(["--log-format", format]).env("RUST_LOG", rust_log);
    let mut server =
        Server::launch(serve.stderr(std::fs::File::create(cli.path("log")).unwrap()), None);
    let ada = server.add_user("ada");
    let call = json!({"target": "probe", "text": r#"[["storage.get", "payload-mark"]]"#});
    let answer = Answer::read(ada.send(
        "POST",
        "/v1/invoke",
        &(ada.authorization() + headers),
        call.to_string(),
    ));
    server.process.terminate();
    until("it has stopped", || server.process.status());
    let log = std::fs::read_to_string(cli.path("log")).unwrap();
    assert!(
        ![&*ada.token, &server.token, "payload-mark"].iter().any(|it| log.contains(it)),
        "{log}"
    );
    (log, answer)
}

#[test]
fn json_logs_follow_rust_log_and_carry_the_requests_id_and_user() {
    let (log, answer) =
        log_of("info,chattree_host=trace", "json", "X-Request-Id: from-the-proxy\r\n");
    assert_contains(answer.head, "x-request-id: from-the-proxy");
    let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).expect(line));
    let of_call = Vec::from_iter(lines.filter(|line| line["spans"][0]["id"] == "from-the-proxy"));
    let last = of_call.last().unwrap();
    assert_eq!(
        json!([last["message"], last["route"], last["status"], last["spans"][0]["user"]]),
        json!(["answered", "invoke", 200, "ada"])
    );

    assert_eq!(log_of("", "json", "").0, "");
}

#[test]
fn a_request_without_a_plain_id_is_given_one() {
    let (log, answer) = log_of("chattree_server=info", "text", "X-Request-Id: two words\r\n");
    let id = answer.head.lines().find_map(|line| line.strip_prefix("x-request-id: ")).unwrap();
    assert!(log.lines().any(|line| line.contains(id) && line.contains("/ada/invoke")), "{log}");
    assert!(!log.contains("two words"));
}
