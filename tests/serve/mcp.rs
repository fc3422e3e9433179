//! MCP's Streamable HTTP.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Answer, Client, Server};
use crate::cli::Chattree;

const ACCEPT: &str =
    "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n";

impl Client {
    /// With the `Host` that a proxy would pass on. HTTP/1.0 spares the test from decoding chunks.
    pub(super) fn begin_mcp(&self, method: &str, headers: &str, body: &str) -> TcpStream {
        let (path, length, authorization) =
            (self.path("/v1/mcp"), body.len(), self.authorization());
        self.raw(format!(
            "{method} {path} HTTP/1.0\r\nHost: tools.example.com\r\n{authorization}{ACCEPT}{headers}Content-Length: {length}\r\n\r\n{body}"
        ))
    }

    pub(super) fn mcp(&self, headers: &str, method: &str, params: Value) -> Answer {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        Answer::read(self.begin_mcp("POST", headers, &message.to_string()))
    }

    pub(super) fn initialize(&self, headers: &str) -> Answer {
        let info = json!({"name": "test", "version": "1"});
        self.mcp(
            headers,
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}),
        )
    }

    /// The header line of a new session.
    pub(super) fn mcp_session(&self) -> String {
        let head = self.initialize("").head;
        let session =
            head.lines().find(|it| it.starts_with("mcp-session-id")).unwrap().to_owned() + "\r\n";
        let ready = r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#;
        assert_eq!(Answer::read(self.begin_mcp("POST", &session, ready)).status, 202);
        session
    }
}

pub(super) fn first_message(events: impl BufRead) -> Value {
    let mut lines = events.lines().map(Result::unwrap);
    lines.find_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok()).unwrap()
}

#[test]
fn it_needs_the_token_and_an_origin_that_is_allowed() {
    let cli = Chattree::new();
    let server = Server::with(&cli, &["--allow-origin", "https://Chat.example.com/"]);
    for method in ["POST", "GET", "DELETE"] {
        Answer::read(server.send(method, "/v1/mcp", ACCEPT, "")).error(401, "unauthorized");
    }
    for origin in
        ["https://evil.example", "null", "http://localhost.evil.example", "http://chat.example.com"]
    {
        server.initialize(&format!("Origin: {origin}\r\n")).error(403, "forbidden-origin");
    }
    for origin in ["https://chat.example.com", "http://localhost:6274", "http://[::1]"] {
        let answer = server.initialize(&format!("Origin: {origin}\r\n"));
        assert!(
            answer.status == 200 && answer.head.contains("x-accel-buffering: no"),
            "{}",
            answer.head
        );
    }
}

#[test]
fn a_session_calls_tools_hears_of_changes_and_ends() {
    let cli = Chattree::new();
    cli.add_echo(json!({}));
    let mut server = Server::start(&cli);
    let session = server.mcp_session();
    let call = json!({"name": "echo", "arguments": {"n": 9_007_199_254_740_993_u64, "none": null}});
    let answer = first_message(&server.mcp(&session, "tools/call", call.clone()).body[..]);
    assert_eq!(
        answer["result"]["structuredContent"]["data"]["payload"], call["arguments"],
        "{answer}"
    );

    let mut changes = BufReader::new(server.begin_mcp("GET", &session, ""));
    changes.read_line(&mut String::new()).unwrap();
    cli.ok(&["disable", "echo"]);
    assert_eq!(first_message(&mut changes)["method"], "notifications/tools/list_changed");

    let other = server.mcp_session();
    assert_eq!(Answer::read(server.begin_mcp("DELETE", &other, "")).status, 204);
    assert_eq!(server.mcp(&other, "tools/list", json!({})).status, 404);
    // The open stream does not keep the server from stopping.
    server.process.terminate();
    assert_eq!(server.process.status(), Some(0));
}

#[test]
fn the_session_that_was_silent_longest_makes_room_for_a_new_one() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let status = |session: &str| server.mcp(session, "ping", json!({})).status;
    let (busy, silent) = (server.mcp_session(), server.mcp_session());
    assert_eq!(status(&busy), 200);
    (0..255).for_each(|_| assert_eq!(server.initialize("").status, 200));
    assert_eq!([status(&busy), status(&silent)], [200, 404]);
}
