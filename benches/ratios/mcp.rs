//! One `tools/call` after another over stdio, to `chattree mcp` and to a server on the official Python SDK.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::interpreted::{LANGUAGES, install};
use crate::plugins::{GREETING, Installation};
use crate::process::chattree;
use crate::stopwatch::{Work, blocking, compare};
use crate::{Row, repository};

struct Session {
    server: Child,
    answers: BufReader<ChildStdout>,
    requests: u64,
}

impl Session {
    fn start(server: &mut Command) -> Self {
        let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut session = Self { server, answers, requests: 0 };
        let client = json!({"name": "ratios", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        session.request("initialize", &hello.to_string());
        session.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#.into());
        session.request("tools/list", "{}");
        session
    }

    fn send(&mut self, line: String) {
        self.server.stdin.as_mut().unwrap().write_all((line + "\n").as_bytes()).unwrap();
    }

    fn request(&mut self, method: &str, params: &str) -> String {
        self.requests += 1;
        let id = self.requests;
        self.send(format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#
        ));
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        answer
    }

    fn greeting(&mut self, tool: &str, arguments: Value) -> Work<'_> {
        let params = json!({"name": tool, "arguments": arguments}).to_string();
        blocking(move || {
            let answer = self.request("tools/call", &params);
            assert!(answer.contains(GREETING), "{answer}");
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // This closes its input first.
        self.server.wait().unwrap();
    }
}

pub(crate) fn round_trips() -> Vec<Row> {
    let plugins = Installation::new();
    plugins.add_hellos();
    let home = plugins.close();
    for language in LANGUAGES {
        install(&home, &language.greeter());
    }
    let mut ours = Session::start(chattree(&home).arg("mcp"));
    let mut python = Command::new(repository().join("target/bench-python/bin/python"));
    let mut theirs = Session::start(python.arg(repository().join("benches/python/mcp_server.py")));

    let mut row = |kind: &str, factor, tool, argument: &str| {
        let times = compare(
            ours.greeting(tool, json!({argument: "World"})),
            theirs.greeting("greet", json!({"name": "World"})),
        );
        Row::faster(&format!("MCP round trip, {kind}"), factor, "the Python SDK's server", times)
    };
    let mut rows = vec![row("legacy", 12.0, "hello", "input")];
    rows.extend(LANGUAGES.map(|language| row(language.name, 1.0, language.template, "name")));
    rows
}
