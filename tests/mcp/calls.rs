use base64::prelude::{BASE64_STANDARD, Engine};
use chattree_server::McpServer;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::{Client, text};
use crate::cli::resident::{Gate, attach};
use crate::cli::{BINARY, Chattree, finish, request};
use crate::support::{TestHost, assert_contains, guests, mcp_hello};

#[test]
fn a_card_is_readable_text_and_structured_content() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({"capabilities": ["ui.components"]}));
    let elements = json!([{"KeyValues": [{"label": "Wind", "value": "NW"}]}]);
    let card = json!({"title": "Weather", "hide_text": false, "elements": elements});
    let output = json!({"content": {"Card": {"text": "Today:", "card": card}}, "files": [], "audience": "User"});
    let steps = json!([["return", {"Ok": output}]]).to_string();

    let result = Client::connect(&cli).call("probe", &steps);
    assert_eq!(text(&result), "Today:\n\nWeather\n---\nWind  NW");
    assert_eq!(result["structuredContent"], cli.json(&["run", "probe", &steps], 0));
}

#[test]
fn a_blank_result_is_not_an_empty_block() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({}));
    let output = json!({"content": {"Text": " "}, "files": [], "audience": "User"});
    let result = Client::connect(&cli).call("probe", json!([["return", {"Ok": output}]]));
    assert_eq!(text(&result), "(no text)");
}

#[test]
fn big_integers_survive_arguments_and_data() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({}));
    let arguments = json!({"n": [(1_i64 << 53) + 1, i64::MIN, i64::MAX]});
    let result =
        Client::connect(&cli).ask("tools/call", json!({"name": "probe", "arguments": arguments}));
    let call = &result["structuredContent"]["data"];
    assert_eq!(call["trigger"]["Arguments"], arguments.to_string());
    assert_eq!(call["session"]["channel"], "mcp");
    assert_eq!(serde_json::from_str::<Value>(text(&result)).unwrap(), *call);
}

#[test]
fn files_are_resources_with_every_byte_intact() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({"capabilities": ["files.write"]}));
    let (mut client, bytes) = (Client::connect(&cli), Vec::from_iter(0..=255));
    let link = client.call("probe", attach("all.bin", &bytes))["content"][1].take();
    assert_eq!([&link["type"], &link["name"]], ["resource_link", "all.bin"]);
    let read = client.ask("resources/read", json!({"uri": link["uri"]}));
    assert_eq!(read["contents"][0]["blob"], BASE64_STANDARD.encode(&bytes));
    assert_eq!(client.ask("resources/list", json!({}))["resources"][0]["uri"], link["uri"]);
    for uri in ["chattree://files/f_0", "chattree://files/../secret.key", "file:///secret.key"] {
        assert_eq!(client.error("resources/read", json!({"uri": uri}))["code"], -32002);
    }

    // Links came with 2025-06-18.
    let result =
        Client::connect_as(&cli, "2025-03-26").call("probe", attach("a.txt", "é".as_bytes()));
    let embedded = &result["content"][1]["resource"];
    assert_eq!([&embedded["text"], &embedded["mimeType"]], ["é", "text/plain"]);
}

#[test]
fn a_failure_sets_is_error_and_the_next_call_works() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({}));
    let mut client = Client::connect(&cli);
    for step in [json!(["return", {"Err": {"Failed": "no luck"}}]), json!(["panic", "no luck"])] {
        let result = client.call("probe", json!([step]));
        assert_eq!(result["isError"], true);
        assert_contains(text(&result), "no luck");
    }
    assert_eq!(client.call("probe", "[]")["isError"], false);
}

#[test]
fn a_denial_names_a_command_that_works_from_any_terminal() {
    let cli = Chattree::with_shared_cache();
    cli.add("tally", guests::wasm("tally"), json!({"capabilities": ["storage.private"]}));
    cli.ok(&["revoke", "tally", "storage.private"]);
    let mut client = Client::connect(&cli);
    let denied = client.call("tally", "add tea");
    assert_eq!(denied["isError"], true);
    assert_contains(text(&denied), "run: chattree grant org.example.tally storage.private");

    let words = text(&denied).split_once("run: chattree").unwrap().1;
    let mut shell = cli.program("sh");
    shell.env_remove("CHATTREE_HOME").args(["-c", &format!("'{BINARY}'{words}")]);
    finish(&mut shell, "").expect(0);
    assert_eq!(text(&client.call("tally", "add tea")), "tea: 1");
}

#[test]
fn what_a_guest_prints_goes_to_its_log_and_not_to_the_client() {
    let cli = Chattree::with_shared_cache();
    cli.add("wasi", guests::wasm("guest-wasi-probe"), json!({}));
    // The client fails on any line that is not JSON.
    let result = Client::connect(&cli).call("wasi", json!([{"stdout": "stray words\n"}]));
    assert_eq!(result["isError"], false);
    assert_contains(cli.ok(&["logs", "wasi"]), "stray words");
}

#[test]
fn calls_to_one_legacy_plugin_run_in_order_and_hold_up_no_other() {
    let (cli, gate) = (Chattree::new(), Gate::new());
    cli.add_relay();
    cli.add_echo(json!({}));
    let mut client = Client::connect(&cli);
    let first = client.begin("relay", gate.text());
    let held = gate.hold();
    let mut set_and_get = |n: u32| {
        client
            .begin("relay", request("storage.set", json!({"key": "k", "value": format!("<{n}>")})));
        client.begin("relay", request("storage.get", json!({"key": "k"})))
    };
    let reads: Vec<_> = (0..150).map(&mut set_and_get).collect();
    assert_eq!(text(&client.call("echo", "free")), "free");
    assert_eq!(client.inbox, [] as [Value; 0]);

    held.release();
    assert_contains(text(&client.result(first)), "released");
    for (n, id) in reads.into_iter().enumerate() {
        assert_contains(text(&client.result(id)), &format!("<{n}>"));
    }
}

#[test]
fn a_full_queue_is_an_error_for_the_call_that_does_not_fit() {
    let (cli, gate) = (Chattree::new(), Gate::new());
    cli.write("home/config.toml", "[limits.call]\nqueued_per_plugin = 1");
    cli.add_relay();
    let (mut client, get) = (Client::connect(&cli), request("storage.get", json!({"key": "k"})));
    client.begin("relay", gate.text());
    let (held, queued) = (gate.hold(), client.begin("relay", &get));
    assert_contains(text(&client.call("relay", &get)), "too many calls");
    held.release();
    assert_eq!(client.result(queued)["isError"], false);
}

#[test]
fn cancelling_stops_a_running_call_and_drops_a_queued_one() {
    let (cli, gate) = (Chattree::new(), Gate::new());
    cli.add_relay();
    let mut client = Client::connect(&cli);
    let running = client.begin("relay", gate.text());
    let held = gate.hold();
    let queued =
        client.begin("relay", request("storage.set", json!({"key": "k", "value": "written"})));
    for id in [queued, running] {
        client.notify("notifications/cancelled", json!({"requestId": id}));
    }
    held.assert_abandoned();
    let read = client.call("relay", request("storage.get", json!({"key": "k"})));
    assert_contains(text(&read), r#""success":true"#);
    assert!(!text(&read).contains("written"), "{read}");
}

/// On one thread, the server reads both cancellations before either call runs again. The queued call
/// then wakes with its turn and its cancellation at once.
#[tokio::test]
async fn a_cancelled_call_does_not_start_when_its_turn_comes_at_the_same_moment() {
    let (host, gate) = (TestHost::new(), Gate::new());
    let capabilities = ["storage.private", "network.http", "network.local"];
    host.relay_as("relay", json!({"capabilities": capabilities})).await;
    let (client, server) = tokio::io::duplex(1 << 16);
    let (input, output) = tokio::io::split(server);
    tokio::spawn(McpServer::new(&host).serve(input, output, std::future::pending()));
    let (answers, mut requests) = tokio::io::split(client);
    let mut send = async |messages: &[Value]| {
        let lines: String = messages.iter().map(|message| format!("{message}\n")).collect();
        requests.write_all(lines.as_bytes()).await.unwrap();
    };
    let call = |id: &str, input: String| {
        let params = json!({"name": "relay", "arguments": {"input": input}});
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
    };
    let cancel = |id: &str| {
        let params = json!({"requestId": id});
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})
    };

    send(&[
        json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": mcp_hello()}),
        call("running", gate.text()),
        call("queued", request("storage.set", json!({"key": "k", "value": "written"}))),
    ])
    .await;
    let _held = tokio::task::spawn_blocking(move || gate.hold()).await.unwrap();
    let read = call("read", request("storage.get", json!({"key": "k"})));
    send(&[cancel("running"), cancel("queued"), read]).await;

    let mut answers = BufReader::new(answers).lines();
    let _hello = answers.next_line().await.unwrap();
    let read: Value = serde_json::from_str(&answers.next_line().await.unwrap().unwrap()).unwrap();
    assert_eq!(read["id"], "read");
    assert_contains(read["result"]["content"][0]["text"].as_str().unwrap(), r#""exists":false"#);
}

#[test]
fn a_published_plugins_button_works_and_its_hidden_denial_is_a_second_block() {
    let cli = Chattree::new();
    cli.add_jotter();
    let mut client = Client::connect(&cli);
    let card = client.call("jot", "");
    assert_contains(text(&card), "Refresh → /jot");
    assert_eq!(client.call("jot", "/jot"), card);
    for arguments in [json!(null), json!({"input": null})] {
        assert_eq!(client.ask("tools/call", json!({"name": "jot", "arguments": arguments})), card);
    }

    let denied = client.call("jot", "milk");
    assert_eq!((text(&denied), &denied["isError"]), ("Saved", &json!(false)));
    assert_contains(&denied["content"][1]["text"], crate::cli::JOT_REMEDY);
    cli.ok(&["grant", "jot", "database.sql"]);
    assert_eq!(client.call("jot", "milk")["content"], json!([{"type": "text", "text": "Saved"}]));
}

#[test]
fn null_is_dropped_only_where_the_tools_schema_does_not_allow_it() {
    let cli = Chattree::new();
    let filter =
        json!({"properties": {"tag": {"type": "string"}, "due": {"type": ["string", "null"]}}});
    cli.add_echo(
        json!({"tools": [{"command": "echo", "inputSchema": {"properties": {"filter": filter}}}]}),
    );
    let arguments = json!({"filter": {"tag": null, "due": null}});
    let call = json!({"name": "echo", "arguments": arguments, "_meta": {"progressToken": null}});
    let result = Client::connect(&cli).ask("tools/call", call);
    assert_eq!(result["structuredContent"]["data"]["payload"], json!({"filter": {"due": null}}));
}
