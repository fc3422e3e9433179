//! Nothing of one home is reached from another, by any route.

use std::io::Read;

use serde_json::{Value, json};

use super::{share_probe, sharing_probe};
use crate::cli::Chattree;
use crate::cli::resident::{returning, until};
use crate::distribution::Files;
use crate::network::servers::SocketServer;
use crate::serve::access::routes;
use crate::serve::{Answer, Client, EventStream, Server};
use crate::support::assert_contains;

/// It is in everything that Ada and the operator have.
const MARK: &str = "marked";
const CAPABILITIES: [&str; 14] = [
    "storage.private",
    "database.sql",
    "files.read",
    "files.write",
    "scheduler.task",
    "notifications.send",
    "notifications.query",
    "chattree.notes.create",
    "chattree.notes.search",
    "chattree.reminders.create",
    "chattree.reminders.read",
    "network.websocket",
    "network.local",
    "network.webhook_inbound",
];

/// What one would have to guess, to ask for a home's things.
struct Keys {
    file: String,
    socket: Value,
    question: String,
    mcp_session: String,
    webhook_secret: String,
    _waiting_call: std::net::TcpStream,
}

fn sharing_all_kinds() -> Chattree {
    let cli = sharing_probe("", &[]);
    share_probe(
        &cli,
        json!({
            "capabilities": ([&CAPABILITIES[..], &["chat.history.read"]].concat()),
            "settings": [{"key": "city", "defaultValue": "Lima"}],
            "allowedNotificationPackages": ["com.chat"],
            "inboundWebhooks": [{"id": "in", "path": "/in", "authType": "bearer", "eventType": "alert"}],
        }),
    );
    let activate = json!([
        ["hooks.add-enricher", "facts", 1],
        ["widgets.contribute", "left", "statusBarLeft", null, 2],
        ["widgets.register-web-action", "left", 1],
        returning(1, json!("plain")),
    ]);
    cli.add_extension("ext", &["context.enrich", "ui.contribute"], activate);
    cli.ok(&["install", "./ext", "--shared"]);
    cli
}

/// `operator` has the operator's token. The history stays undecided, so that a call can ask for it.
fn grant(operator: &Client) {
    for plugin in ["probe", "ext"] {
        operator.ok("PATCH", &format!("/v1/plugins/{plugin}"), json!({"enabled": true}));
    }
    for capability in CAPABILITIES {
        operator.ok("PUT", &format!("/v1/plugins/probe/grants/{capability}"), Value::Null);
    }
    operator.grant_all("ext");
}

fn in_session(home: &Client, target: &str, steps: Value) -> Value {
    let call = json!({"target": target, "text": steps.to_string(), "session": {"id": "chat"}});
    home.ok("POST", "/v1/invoke", call)["data"].take()
}

fn fill(home: &Client, socket_url: &str) -> Keys {
    grant(home);
    let own = Files::relay("1.0.0", json!({"id": "org.example.marked"}));
    home.request("POST", "/v1/plugins", own.zip()).expect(200);
    home.request("POST", "/v1/invoke", r#"{"line": "/relay"}"#);
    home.ok("PUT", "/v1/plugins/probe/settings/city", json!({"value": MARK}));
    let of_device = json!({"logicalId": "n1", "packageName": "com.chat", "title": MARK});
    home.ok("POST", "/v1/bridge/notifications", of_device);
    let results = home.probe("probe", json!([
        ["files.write", MARK, MARK.as_bytes()],
        ["websocket.connect", {"url": format!("{socket_url}/{MARK}"), "headers": [], "protocols": []}],
        ["storage.set", "k", MARK],
        ["database.execute", format!("CREATE TABLE {MARK}(a)")],
        ["notes.create", "note", MARK],
        ["reminders.create", MARK],
        ["notifications.send", MARK],
        ["core.log", "Warning", MARK],
    ]));
    home.schedule(MARK, json!({"Every": 86_400_000}));
    home.ok("POST", "/v1/plugins/probe/tasks/marked/run", Value::Null);
    in_session(home, "ext", json!([["values.set", "k", "\"marked\""], returning(1, json!(MARK))]));

    let asking =
        json!({"line": r#"/probe [["context.history"]]"#, "ask": true, "session": {"id": MARK}});
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    Keys {
        file: text(&results[0]["Ok"]["handle"]),
        socket: results[1]["Ok"]["id"].clone(),
        _waiting_call: home.begin("POST", "/v1/invoke", asking.to_string()),
        question: text(&home.question()["id"]),
        mcp_session: home.mcp_session(),
        webhook_secret: text(&home.items("/v1/plugins/probe/webhooks")[0]["secret"]),
    }
}

/// What a home shows in each place that [`fill`] has marked.
fn look(home: &Client, keys: &Keys) -> Vec<String> {
    let filter =
        json!({"can_reply_only": false, "exclude_ongoing": false, "exclude_from_me": false});
    let mut seen = Vec::from(
        [
            json!(["storage.get", "k"]),
            json!(["database.tables"]),
            json!(["files.read", keys.file]),
            json!(["notes.search", "note"]),
            json!(["reminders.list-reminders", false]),
            json!(["scheduler.list-tasks"]),
            json!(["websocket.list-sockets"]),
            json!(["websocket.status", keys.socket]),
            json!(["notifications.get-active", filter, false]),
        ]
        .map(|step| home.step(step)),
    );
    seen.extend(
        [
            "/v1/plugins",
            "/v1/plugins/probe/settings",
            "/v1/plugins/probe/logs",
            "/v1/tasks",
            "/v1/outcomes",
            "/v1/questions",
            "/v1/audit?plugin=org.example.marked",
        ]
        .map(|path| home.get(path)),
    );
    seen.extend([
        in_session(home, "ext", json!([["values.get", "k"]])),
        home.ok("POST", "/v1/enrich", json!({})),
        home.ok("POST", "/v1/plugins/ext/widgets/left/actions", json!({"action": "a"})),
    ]);
    let download = home.request("GET", &format!("/v1/files/{}", keys.file), "").body;
    seen.iter().map(Value::to_string).chain(String::from_utf8(download)).collect()
}

/// The events up to a notification that is sent now.
fn events_so_far(home: &Client, mut events: EventStream) -> String {
    let last = format!("last of {}", fastrand::u64(..));
    home.step(json!(["notifications.send", last]));
    let all = std::iter::from_fn(|| events.next_of_any_type());
    all.take_while(|event| event["title"] != last).map(|event| event.to_string()).collect()
}

/// A request for each route that names Ada's things, and is well formed, so that it reaches its handler.
fn request_for(template: &str, operation: &Value, keys: &Keys, user: &str) -> (String, Vec<u8>) {
    let id = operation["operationId"].as_str().unwrap().trim_end_matches("ForUser");
    let plugin = if id == "sendWebAction" { "ext" } else { "probe" };
    let names = [
        ("{user}", user),
        ("{plugin}", plugin),
        ("{handle}", &keys.file),
        ("{id}", &keys.question),
        ("{task}", MARK),
        ("{key}", "city"),
        ("{capability}", "storage.private"),
        ("{domain}", "example.com"),
        ("{event}", "SessionEnd"),
        ("{widget}", "left"),
        ("{logicalId}", "n1"),
        ("{name}", "probe"),
    ];
    let path = names.iter().fold(template.to_owned(), |path, (name, it)| path.replace(name, it));
    let steps = json!([["websocket.close", keys.socket], ["storage.delete", "k"]]);
    let (query, body) = match id {
        "installPlugin" | "reviewPlugin" => return (path, Files::relay("2.0.0", json!({})).zip()),
        "uninstallPlugin" => ("?purge=true", Value::Null),
        "revokeFolder" => ("?path=/", Value::Null),
        "attachDevice" => ("?providers=calendar", Value::Null),
        "importUser" => ("?force=true", Value::Null),
        "invoke" => ("", json!({"target": "probe", "text": steps.to_string()})),
        "changePlugin" => ("", json!({"enabled": false})),
        "grantFolder" => ("", json!({"path": crate::support::repository().join("docs")})),
        "setSetting" => ("", json!({"value": "Oslo"})),
        "setBudget" => ("", json!({"dailyTokens": 1})),
        "answerQuestion" => ("", json!({"answer": "always"})),
        "chat" => ("", json!({"messages": [{"role": "user", "content": "Hello"}]})),
        "fireHook" => ("", json!({"session": {"id": "chat"}})),
        "sendWebAction" => ("", json!({"action": "a"})),
        "sendToChannel" => ("", json!({"chatId": "c", "content": "Hello"})),
        "setBridgeStatus" => ("", json!({"status": "disconnected"})),
        "postNotification" => ("", json!({"logicalId": "n1", "packageName": "com.chat"})),
        "sendMcpMessage" => ("", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})),
        _ => ("", Value::Null),
    };
    let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
    (format!("{}{query}", path.replace(['{', '}'], "")), body)
}

/// The status and the body, which is left out for a stream and unpacked for an export.
fn send(
    client: &Client,
    method: &str,
    (path, body): &(String, Vec<u8>),
    keys: &Keys,
) -> (u16, String) {
    let headers = format!(
        "{}{}Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n",
        client.authorization(),
        keys.mcp_session
    );
    let (mut stream, mut head) = (client.send(method, path, &headers, body), Vec::new());
    while !head.ends_with(b"\r\n\r\n") {
        assert_eq!((&mut stream).take(1).read_to_end(&mut head).unwrap(), 1);
    }
    let (head, mut body) = (String::from_utf8(head).unwrap(), Vec::new());
    if !head.contains("text/event-stream") {
        stream.read_to_end(&mut body).unwrap();
    }
    if head.contains("application/zip") {
        let mut export =
            zip::ZipArchive::new(std::io::Cursor::new(std::mem::take(&mut body))).unwrap();
        (0..export.len())
            .for_each(|it| _ = export.by_index(it).unwrap().read_to_end(&mut body).unwrap());
    }
    (head[9..12].parse().unwrap(), String::from_utf8_lossy(&body).into_owned())
}

#[test]
fn no_route_lets_one_user_reach_another_or_the_servers_own_home() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (cli, sockets) = (sharing_all_kinds(), runtime.block_on(SocketServer::start("ws")));
    let server = Server::start(&cli);
    let (ada, mut bob) = (server.add_user("ada"), server.add_user("bob"));
    grant(&server.under("bob"));
    let (adas_events, bobs_events) = (ada.follow("/v1/events"), bob.follow("/v1/events"));
    let homes = [server.under("ada"), server.client.clone()].map(|home| {
        let keys = fill(&home, &sockets.url);
        let seen = look(&home, &keys);
        seen.iter().for_each(|place| assert_contains(place, MARK));
        (home, keys, seen)
    });
    let has_calls = |home: &Client| home.get("/v1/calls?limit=1000").to_string().contains(MARK);
    until("the calls are recorded", || has_calls(&ada).then_some(()));
    assert!(!has_calls(&bob));

    assert_contains(events_so_far(&ada, adas_events), MARK);
    assert_contains(events_so_far(&ada, ada.resume("0")), MARK);
    for events in [bobs_events, bob.resume("0")] {
        assert!(!events_so_far(&bob, events).contains(MARK));
    }

    for (home, keys, _) in &homes {
        // An error may quote the name of the task that was asked for.
        let leaks = |text: &str| {
            text.replace("\\\"marked\\\"", "").contains(MARK) || text.contains(&keys.webhook_secret)
        };
        let bobs = look(&bob, keys);
        assert!(!bobs.iter().any(|place| place.contains(MARK)), "{bobs:#?}");
        let hook = bob.with_token(&keys.webhook_secret).begin("POST", "/v1/webhooks/in", "{}");
        Answer::read(hook).error(401, "unauthorized");

        for (method, template, operation) in routes(&server) {
            // The one opens no home, and the other tells Bob only who he is.
            if operation["security"] == json!([]) || template == "/v1/login" {
                continue;
            }
            // Bob's token, on every path but his own.
            let adas = request_for(template, operation, keys, "ada");
            let (status, body) = send(&server.with_token(&bob.token), &method, &adas, keys);
            assert!(status == 403 && !leaks(&body), "{method} {template}: {status} {body}");
            if !template.starts_with("/v1/users/{user}") {
                continue;
            }
            // Bob's path, with the keys to another's things.
            let bobs = request_for(template, operation, keys, "bob");
            for token in [bob.token.clone(), server.token.clone()] {
                let (status, body) = send(&server.with_token(&token), &method, &bobs, keys);
                assert!(!leaks(&body), "{method} {template}: {body}");
                // A shared plugin has no source of its own to be updated from.
                let has_fitted = status != 400 || template.ends_with("/update");
                assert!(has_fitted, "{method} {template} needs a request that fits: {body}");
                let names_a_key =
                    ["{handle}", "{id}", "{task}", "/mcp"].iter().any(|it| template.contains(it));
                assert!(!names_a_key || status >= 403, "{method} {template}: {status}");
            }
            if method != "GET" {
                bob = server.add_user("bob");
                grant(&server.under("bob"));
            }
        }
        assert_eq!(home.mcp(&keys.mcp_session, "ping", json!({})).status, 200);
    }
    for (home, keys, seen) in &homes {
        assert_eq!(&look(home, keys), seen);
        assert_eq!(home.items("/v1/plugins/probe/webhooks")[0]["secret"], *keys.webhook_secret);
    }
}
