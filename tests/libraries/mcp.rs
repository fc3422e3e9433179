use chattree_server::McpServer;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::jotter;
use crate::support::{TestHost, assert_contains, mcp_hello};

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
    ask("initialize", mcp_hello()).await;
    assert_eq!(ask("tools/list", json!({})).await["tools"][0]["name"], "jot");
    let result = ask("tools/call", json!({"name": "jot", "arguments": {"input": "x"}})).await;
    assert_eq!(result["content"][0]["text"], "Saved");
    assert_contains(&result["content"][1]["text"], "must grant database.sql to org.example.jot");

    drop(client);
    session.await.unwrap().unwrap();
}
