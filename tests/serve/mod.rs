//! `chattree serve`, over real sockets. Every answer and event is held against the server's own
//! OpenAPI description.

mod access;
mod bad_input;
mod bridge;
mod calls;
mod chat;
mod conformance;
mod extensions;
mod foreign;
mod interop;
mod lifetime;
mod mcp;
#[cfg(target_os = "linux")]
mod memory;
mod plugins;
mod questions;
mod sources;
mod webhooks;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};

use crate::cli::Chattree;
use crate::cli::resident::{PATIENCE, Resident};

pub(crate) struct Server {
    process: Resident,
    pub(crate) address: String,
    pub(crate) token: String,
    pub(crate) description: Value,
}

struct Answer {
    status: u16,
    /// In lower case.
    head: String,
    body: Vec<u8>,
}

struct EventStream<'a> {
    lines: std::io::Lines<BufReader<TcpStream>>,
    schema: &'a Value,
    description: &'a Value,
}

fn serve_command(cli: &Chattree) -> Command {
    cli.command(&["serve", "--json", "--listen", "127.0.0.1:0"])
}

impl Server {
    pub(crate) fn start(cli: &Chattree) -> Self {
        // On a loaded machine, a test can be slow to send.
        Self::with(cli, &["--client-timeout", "600"])
    }

    fn with(cli: &Chattree, options: &[&str]) -> Self {
        Self::launch(serve_command(cli).args(options), None)
    }

    fn launch(command: &mut Command, token: Option<&str>) -> Self {
        let process = Resident::start(command);
        let started = process.next_json();
        let stored = || std::fs::read_to_string(started["tokenFile"].as_str().unwrap()).unwrap();
        let token = token.map_or_else(stored, str::to_owned).trim().to_owned();
        let address = started["url"].as_str().unwrap().replace("http://", "");
        let mut server = Self { process, address, token, description: Value::Null };
        server.description = Answer::read(server.begin("GET", "/openapi.json", "")).json();
        server
    }

    /// Connects, and sends exactly these bytes.
    fn raw(&self, bytes: impl AsRef<[u8]>) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(bytes.as_ref()).unwrap();
        stream
    }

    fn authorization(&self) -> String {
        format!("Authorization: Bearer {}\r\n", self.token)
    }

    /// Sends a request with these header lines, and no token unless they have it.
    fn send(&self, method: &str, path: &str, headers: &str, body: impl AsRef<[u8]>) -> TcpStream {
        let length = body.as_ref().len();
        let head = format!(
            "{method} {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        self.raw([head.as_bytes(), body.as_ref()].concat())
    }

    fn begin(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> TcpStream {
        self.send(method, path, &self.authorization(), body)
    }

    fn request(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Answer {
        let answer = Answer::read(self.begin(method, path, body));
        conformance::check_answer(&self.description, method, path, &answer);
        answer
    }

    /// The JSON of a request that must succeed, or null for 204. A null `body` sends none.
    #[track_caller]
    fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        if !body.is_null() {
            conformance::check_request(&self.description, method, path, &body);
        }
        let answer = self.request(
            method,
            path,
            if body.is_null() { String::new() } else { body.to_string() },
        );
        match answer.status {
            204 => Value::Null,
            _ => answer.expect(200),
        }
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.ok("GET", path, Value::Null)
    }

    /// The results of the probe's steps.
    #[track_caller]
    fn probe(&self, target: &str, steps: Value) -> Value {
        self.ok("POST", "/v1/invoke", json!({"target": target, "text": steps.to_string()}))["data"]
            .take()
    }

    fn follow(&self, path: &str) -> EventStream<'_> {
        self.stream("GET", path, "")
    }

    /// HTTP/1.0 spares the tests from decoding chunks.
    fn stream(&self, method: &str, path: &str, body: &str) -> EventStream<'_> {
        let (authorization, length) = (self.authorization(), body.len());
        let head = format!("{method} {path} HTTP/1.0\r\n{authorization}Content-Length: {length}");
        let stream = self.raw(format!("{head}\r\n\r\n{body}"));
        let mut lines = BufReader::new(stream).lines();
        let head: String =
            lines.by_ref().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
        assert!(head.contains("200 OK") && head.contains("text/event-stream"), "{head}");
        let operation = &self.description["paths"][path][method.to_lowercase()];
        let content = &operation["responses"]["200"]["content"];
        EventStream {
            lines,
            schema: &content["text/event-stream"]["schema"],
            description: &self.description,
        }
    }
}

impl Answer {
    fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let end = bytes.windows(4).position(|it| it == b"\r\n\r\n").expect("an answer");
        let head = String::from_utf8_lossy(&bytes[..end]).to_lowercase();
        Self { status: head[9..12].parse().unwrap(), head, body: bytes.split_off(end + 4) }
    }

    fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("no JSON after {}", self.head))
    }

    #[track_caller]
    fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:.500}", String::from_utf8_lossy(&self.body));
        self.json()
    }

    /// The message of an answer that must have this status and code.
    #[track_caller]
    fn error(&self, status: u16, code: &str) -> String {
        let json = self.expect(status);
        assert_eq!(json["error"]["code"], code, "{json}");
        assert_eq!(self.head.contains("retry-after: 1"), status == 503, "{}", self.head);
        json["error"]["message"].as_str().unwrap().to_owned()
    }
}

impl EventStream<'_> {
    /// The next event of this type; none at the end of the stream.
    fn try_next(&mut self, kind: &str) -> Option<Value> {
        let (mut name, start) = (String::new(), std::time::Instant::now());
        for line in self.lines.by_ref().map(Result::unwrap) {
            // The comments that keep a stream alive would keep a failing test alive too.
            assert!(start.elapsed() < PATIENCE, "no {kind} event came");
            match line.split_once(": ") {
                Some(("event", given)) => name = given.to_owned(),
                Some(("data", data)) => {
                    let event: Value = serde_json::from_str(data).unwrap();
                    conformance::check(self.description, self.schema, &event);
                    assert_eq!(event["type"], name);
                    if name == kind {
                        return Some(event);
                    }
                }
                _ => {}
            }
        }
        None
    }

    fn next(&mut self, kind: &str) -> Value {
        self.try_next(kind).unwrap()
    }
}
