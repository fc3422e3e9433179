//! Sends requests to a server, and reads its answers and events.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use serde_json::{Value, json};

use super::conformance;
use crate::cli::resident::PATIENCE;

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) address: String,
    pub(crate) token: String,
    pub(crate) description: Arc<Value>,
    /// What it sends in place of `/v1/` at the start of a path.
    pub(super) prefix: String,
}

pub(super) struct Answer {
    pub(super) status: u16,
    /// In lower case.
    pub(super) head: String,
    pub(super) body: Vec<u8>,
}

pub(super) struct EventStream<'a> {
    /// The id of the last event that was read.
    pub(super) last_id: String,
    pub(super) lines: std::io::Lines<BufReader<TcpStream>>,
    schema: &'a Value,
    description: &'a Value,
}

impl Client {
    pub(super) fn path(&self, path: &str) -> String {
        path.strip_prefix("/v1/").map_or(path.to_owned(), |rest| format!("{}{rest}", self.prefix))
    }

    /// Connects, and sends exactly these bytes.
    pub(super) fn raw(&self, bytes: impl AsRef<[u8]>) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(bytes.as_ref()).unwrap();
        stream
    }

    pub(super) fn authorization(&self) -> String {
        format!("Authorization: Bearer {}\r\n", self.token)
    }

    /// Sends a request with these header lines, and no token unless they have it.
    pub(super) fn send(
        &self,
        method: &str,
        path: &str,
        headers: &str,
        body: impl AsRef<[u8]>,
    ) -> TcpStream {
        let (path, length) = (self.path(path), body.as_ref().len());
        let head = format!(
            "{method} {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        self.raw([head.as_bytes(), body.as_ref()].concat())
    }

    pub(super) fn begin(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> TcpStream {
        self.send(method, path, &self.authorization(), body)
    }

    pub(super) fn request(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Answer {
        let answer = Answer::read(self.begin(method, path, body));
        conformance::check_answer(&self.description, method, &self.path(path), &answer);
        answer
    }

    /// The JSON of a request that must succeed, or null for 204. A null `body` sends none.
    #[track_caller]
    pub(super) fn ok(&self, method: &str, path: &str, body: Value) -> Value {
        if !body.is_null() {
            conformance::check_request(&self.description, method, &self.path(path), &body);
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
    pub(super) fn get(&self, path: &str) -> Value {
        self.ok("GET", path, Value::Null)
    }

    /// The results of the probe's steps.
    #[track_caller]
    pub(super) fn probe(&self, target: &str, steps: Value) -> Value {
        self.ok("POST", "/v1/invoke", json!({"target": target, "text": steps.to_string()}))["data"]
            .take()
    }

    pub(super) fn follow(&self, path: &str) -> EventStream<'_> {
        self.stream("GET", path, "", "")
    }

    /// The events after the one with this id.
    pub(super) fn resume(&self, id: &str) -> EventStream<'_> {
        self.stream("GET", "/v1/events", &format!("Last-Event-ID: {id}\r\n"), "")
    }

    /// HTTP/1.0 spares the tests from decoding chunks.
    pub(super) fn stream(
        &self,
        method: &str,
        path: &str,
        headers: &str,
        body: &str,
    ) -> EventStream<'_> {
        let (path, authorization, length) = (self.path(path), self.authorization(), body.len());
        let head =
            format!("{method} {path} HTTP/1.0\r\n{authorization}{headers}Content-Length: {length}");
        let stream = self.raw(format!("{head}\r\n\r\n{body}"));
        let mut lines = BufReader::new(stream).lines();
        let head: String =
            lines.by_ref().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
        assert!(head.contains("200 OK") && head.contains("text/event-stream"), "{head}");
        let operation = conformance::operation(&self.description, method, &path);
        let content = &operation["responses"]["200"]["content"];
        EventStream {
            last_id: String::new(),
            lines,
            schema: &content["text/event-stream"]["x-itemSchema"],
            description: &self.description,
        }
    }
}

impl Answer {
    pub(super) fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let end = bytes.windows(4).position(|it| it == b"\r\n\r\n").expect("an answer");
        let head = String::from_utf8_lossy(&bytes[..end]).to_lowercase();
        Self { status: head[9..12].parse().unwrap(), head, body: bytes.split_off(end + 4) }
    }

    pub(super) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("no JSON after {}", self.head))
    }

    #[track_caller]
    pub(super) fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:.500}", String::from_utf8_lossy(&self.body));
        self.json()
    }

    /// The message of an answer that must have this status and code.
    #[track_caller]
    pub(super) fn error(&self, status: u16, code: &str) -> String {
        let json = self.expect(status);
        assert_eq!(json["error"]["code"], code, "{json}");
        assert_eq!(self.head.contains("retry-after: 1"), status == 503, "{}", self.head);
        json["error"]["message"].as_str().unwrap().to_owned()
    }
}

impl EventStream<'_> {
    /// The next event; none at the end of the stream.
    pub(super) fn next_of_any_type(&mut self) -> Option<Value> {
        let (mut name, mut event, start) = (String::new(), None, std::time::Instant::now());
        for line in self.lines.by_ref().map(Result::unwrap) {
            // The comments that keep a stream alive would keep a failing test alive too.
            assert!(start.elapsed() < PATIENCE, "no event came");
            match line.split_once(": ") {
                Some(("id", given)) => self.last_id = given.to_owned(),
                Some(("event", given)) => name = given.to_owned(),
                Some(("data", data)) => event = serde_json::from_str::<Value>(data).unwrap().into(),
                _ if line.is_empty() && event.is_some() => break,
                _ => {}
            }
        }
        event.inspect(|event| {
            conformance::check(self.description, self.schema, event);
            assert_eq!(event["type"], name);
        })
    }

    /// The next event of this type; none at the end of the stream.
    pub(super) fn try_next(&mut self, kind: &str) -> Option<Value> {
        std::iter::from_fn(|| self.next_of_any_type()).find(|event| event["type"] == kind)
    }

    pub(super) fn next(&mut self, kind: &str) -> Value {
        self.try_next(kind).unwrap()
    }
}
