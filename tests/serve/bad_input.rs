use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use super::{Answer, Client, Server};
use crate::cli::Chattree;
use crate::cli::resident::{Gate, until};
use crate::support::assert_contains;

const INVOKE: &str = "/v1/invoke";

impl Client {
    /// Starts a POST, and waits until the server asks for its body.
    pub(super) fn stall(&self, path: &str, headers: &str, length: usize) -> TcpStream {
        let path = self.path(path);
        let head = format!(
            "POST {path} HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        let (mut stream, mut asked) = (self.raw(head), [0; 25]);
        stream.read_exact(&mut asked).unwrap();
        assert_eq!(String::from_utf8_lossy(&asked), "HTTP/1.1 100 Continue\r\n\r\n");
        stream
    }
}

#[test]
fn a_malformed_body_gets_400_with_the_cause() {
    let cli = Chattree::new();
    cli.add_echo(json!({}));
    let server = Server::start(&cli);
    let deep = format!(
        r#"{{"target": "echo", "arguments": {{"a": {}{}}}}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    for (body, cause) in [
        (&b"{\"line\": "[..], "EOF"),
        (b"line=/echo", "line 1"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
        (br#"{"lime": "/echo"}"#, "`lime`"),
        (br#"{"target": "echo", "arguments": [1]}"#, "must be a JSON object"),
        (br#"{"target": "echo", "text": "", "arguments": {}}"#, "at most one"),
        (br#"{"line": "/echo", "session": {"tenantId": "7"}}"#, "expected i64"),
        (b"", "give `line`"),
        (deep.as_bytes(), "recursion"),
    ] {
        assert_contains(server.request("POST", INVOKE, body).error(400, "usage"), cause);
    }
    let as_windows_saves_it = "\u{feff}{\r\n  \"line\": \"/echo é\"\r\n}\r\n";
    assert_eq!(server.request("POST", INVOKE, as_windows_saves_it).expect(200)["text"], "é");
}

#[test]
fn malformed_http_gets_a_4xx() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let token = server.authorization();
    for (request, status) in [
        ("\u{16}\u{3}\u{1}hello\r\n\r\n".to_owned(), 400),
        ("GET /health HTTP/1.1\r\nno colon\r\n\r\n".into(), 400),
        (format!("POST {INVOKE} HTTP/1.1\r\nContent-Length: -1\r\n\r\n"), 400),
        (format!("POST {INVOKE} HTTP/1.1\r\n{token}Transfer-Encoding: chunked\r\n\r\nzz\r\n"), 400),
        (format!("GET /health HTTP/1.1\r\nX: {}\r\n\r\n", "x".repeat(100_000)), 431),
    ] {
        assert_eq!(Answer::read(server.raw(&request)).status, status, "{request:.80}");
    }
    server.request("GET", "/v1/plugins/%FF", "").error(400, "usage");
    server.request("GET", "/v1/plugins/echo/logs?limit=many", "").error(400, "usage");
}

#[test]
fn an_oversized_body_gets_413_whether_or_not_it_is_sent() {
    let cli = Chattree::new();
    cli.write("home/config.toml", "[limits.call]\nmax_payload_bytes = 1024");
    let server = Server::start(&cli);
    for path in [INVOKE, "/v1/plugins"] {
        let head = format!(
            "POST {path} HTTP/1.1\r\n{}Content-Length: 99999999999\r\n\r\n",
            server.authorization()
        );
        Answer::read(server.raw(head)).error(413, "input-too-large");
    }
    server.request("POST", INVOKE, vec![b' '; 8 << 20]).error(413, "input-too-large");
}

#[test]
fn a_slow_request_gets_408_and_gives_its_place_back() {
    let cli = Chattree::new();
    let server = Server::with(&cli, &["--client-timeout", "2", "--max-requests", "1"]);
    let (idle, slow_head) = (server.raw(""), server.raw("GET /health HTTP/1.1\r\nHost: te"));
    let slow_body = server.stall(INVOKE, &server.authorization(), 1_000_000);
    let mut drip = slow_body.try_clone().unwrap();
    std::thread::spawn(move || {
        while drip.write_all(b" ").is_ok() {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
    });
    for stream in [slow_body, slow_head] {
        Answer::read(stream).error(408, "request-timeout");
    }
    assert_eq!((&idle).read(&mut [0]).unwrap(), 0);
    server.get("/v1/plugins");
}

#[test]
fn too_many_requests_get_503_while_health_and_streams_go_on() {
    let (cli, gate) = (Chattree::new(), Gate::new());
    cli.add_relay();
    let server = Server::with(&cli, &["--max-requests", "1"]);
    let _stream = server.follow("/v1/events");
    let call =
        server.begin("POST", INVOKE, json!({"target": "relay", "text": gate.text()}).to_string());
    let held = gate.hold();
    server.request("GET", "/v1/plugins", "").error(503, "busy");
    server.get("/health");
    held.release();
    Answer::read(call).expect(200);
    server.get("/v1/plugins");
}

#[test]
fn too_many_connections_get_503() {
    let cli = Chattree::new();
    let server = Server::with(&cli, &["--max-requests", "1", "--client-timeout", "600"]);
    let health = || Answer::read(server.send("GET", "/health", "", ""));
    let mut idle: Vec<_> = (0..500).map(|_| server.raw("")).collect();
    let refused = until("they are too many", || {
        idle.push(server.raw(""));
        Some(health()).filter(|answer| answer.status != 200)
    });
    assert_contains(refused.error(503, "busy"), "connections");
    assert!(idle.len() < 600, "{}", idle.len());
    drop(idle);
    until("there is room", || (health().status == 200).then_some(()));
}

#[test]
fn bodies_in_progress_share_128_mib() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let part = vec![b' '; 16 << 20];
    let mut uploads: Vec<_> =
        (0..8).map(|_| server.stall(INVOKE, &server.authorization(), part.len() + 1)).collect();
    uploads.iter_mut().for_each(|upload| upload.write_all(&part).unwrap());
    // While the last bytes are on their way, a small body may take their room, and an upload then
    // gets the 503.
    let is_refused = |mut upload: &TcpStream| {
        upload.set_nonblocking(true).unwrap();
        let mut start = [0; 12];
        upload.read(&mut start).is_ok() && start.ends_with(b"503")
    };
    let status = || server.request("POST", "/v1/enrich", "{}").status;
    until("the memory is taken", || {
        (status() == 503 || uploads.iter().any(is_refused)).then_some(())
    });
    drop(uploads);
    until("there is room", || (status() == 200).then_some(()));
}
