//! `chattree mcp`, through a client that speaks JSON-RPC on its stdio.

mod apps;
mod calls;
mod interop;
#[cfg(target_os = "linux")]
mod memory;
mod questions;
mod results;
mod session;
mod spares;
mod tools;

use std::io::Write;

use serde_json::{Value, json};

use crate::cli::Chattree;
use crate::cli::resident::Resident;

struct Client {
    server: Resident,
    last_id: u64,
    /// What arrived while something else was awaited.
    inbox: Vec<Value>,
}

impl Client {
    fn start(cli: &Chattree) -> Self {
        Self { server: Resident::start(&mut cli.command(&["mcp"])), last_id: 0, inbox: Vec::new() }
    }

    fn connect(cli: &Chattree) -> Self {
        Self::connect_as(cli, "2025-06-18")
    }

    fn connect_as(cli: &Chattree, version: &str) -> Self {
        Self::connect_with(cli, version, json!({}))
    }

    fn connect_with(cli: &Chattree, version: &str, capabilities: Value) -> Self {
        let mut client = Self::start(cli);
        let info = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": info});
        let answer = client.ask("initialize", hello);
        assert_eq!(answer["protocolVersion"], version);
        assert_eq!(answer["capabilities"]["tools"]["listChanged"], true);
        client.notify("notifications/initialized", json!({}));
        client
    }

    fn write(&mut self, line: impl std::fmt::Display) {
        let stdin = self.server.child.stdin.as_mut().unwrap();
        stdin.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    /// The first message whose `key` has this value.
    fn wait_for(&mut self, key: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        loop {
            if let Some(index) = self.inbox.iter().position(|message| message[key] == value) {
                return self.inbox.remove(index);
            }
            self.inbox.push(self.server.next_json());
        }
    }

    fn result(&mut self, id: u64) -> Value {
        let answer = self.wait_for("id", id);
        answer.get("result").unwrap_or_else(|| panic!("{answer}")).clone()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    fn error(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.wait_for("id", id)["error"].take()
    }

    fn names(&mut self) -> Vec<String> {
        let tools = self.ask("tools/list", json!({}))["tools"].take();
        tools.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().into()).collect()
    }

    /// Starts a call with slash text.
    fn begin(&mut self, tool: &str, input: impl ToString) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": {"input": input.to_string()}}))
    }

    fn call(&mut self, tool: &str, input: impl ToString) -> Value {
        let id = self.begin(tool, input);
        self.result(id)
    }
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}
