use chattree_server::McpServer;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::jotter;
use crate::cli::request;
use crate::cli::resident::Gate;
use crate::support::{TestHost, assert_contains};

fn hello() -> Value {
    let me = json!({"name": "test", "version": "1"});
    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me})
}

#[tokio::test]
async fn a_session_runs_on_streams_in_memory_and_names_what_to_grant() {
    let host = TestHost::new();
    host.install(&jotter()).await.unwrap();
    let (client, server) = tokio::io::duplex(1 << 16);
    let (input, output) = tokio::io::split(server);
    let session = tokio::spawn(McpServer::new(&host).serve(input, output, std::future::pending()));

    let mut client = BufReader::new(client);
    let mut ask = async |method: &str, params: Value| {
        let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        client.write_all(format!("{request}\n").as_bytes()).await.unwrap();
        let mut line = String::new();
        client.read_line(&mut line).await.unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    };
    ask("initialize", hello()).await;
    assert_eq!(ask("tools/list", json!({})).await["tools"][0]["name"], "jot");
    let result = ask("tools/call", json!({"name": "jot", "arguments": {"input": "x"}})).await;
    assert_eq!(result["content"][0]["text"], "Saved");
    assert_contains(&result["content"][1]["text"], "must grant database.sql to org.example.jot");

    drop(client);
    session.await.unwrap().unwrap();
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
        json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": hello()}),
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
