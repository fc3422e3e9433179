use std::io::Read;
use std::net::TcpStream;

use serde_json::json;

use super::{Answer, Server};
use crate::cli::Chattree;
use crate::cli::resident::{Gate, Held};
use crate::support::assert_contains;

/// A server, and a call that is in progress.
fn busy(cli: &Chattree) -> (Server, TcpStream, Held) {
    cli.add_relay();
    let (server, gate) = (Server::start(cli), Gate::new());
    let call = server.begin(
        "POST",
        "/v1/invoke",
        json!({"target": "relay", "text": gate.text()}).to_string(),
    );
    (server, call, gate.hold())
}

#[test]
fn a_client_that_hangs_up_cancels_its_call() {
    let cli = Chattree::new();
    let (server, call, held) = busy(&cli);
    drop(call);
    held.assert_abandoned();
    server.ok("POST", "/v1/invoke", json!({"line": "/relay >{}"}));
}

#[test]
fn sigterm_finishes_the_calls_in_flight_and_exits_with_0() {
    let cli = Chattree::new();
    let (mut server, call, held) = busy(&cli);
    let (_idle, mut events) = (server.raw(""), server.follow("/v1/events"));
    server.process.terminate();
    assert_eq!(events.try_next("card"), None);
    held.release();
    assert_contains(Answer::read(call).expect(200), "released");
    drop(events);
    assert_eq!(server.process.status(), Some(0));
}

#[test]
fn a_second_signal_does_not_wait() {
    let cli = Chattree::new();
    let (mut server, _call, _held) = busy(&cli);
    let mut events = server.follow("/v1/events");
    server.process.terminate();
    assert_eq!(events.try_next("card"), None);
    server.process.terminate();
    drop(events);
    assert_eq!(server.process.status(), Some(130));
}

#[test]
fn a_client_that_stops_reading_is_dropped() {
    let cli = Chattree::new();
    // Each zero byte of its output takes six in JSON, which is more than a socket holds.
    let zeros = r#"(module (memory (export "memory") 64) (func (export "run") (param i32 i32) (result i32) (i32.const 3000000)))"#;
    cli.add("zeros", zeros, json!({"entrypoint": "run"}));
    let mut server = Server::with(&cli, &["--client-timeout", "2"]);
    let mut call = server.begin("POST", "/v1/invoke", r#"{"line": "/zeros"}"#);
    let mut start = [0; 12];
    call.read_exact(&mut start).unwrap();
    assert_eq!(&start, b"HTTP/1.1 200");
    server.process.terminate();
    assert_eq!(server.process.status(), Some(0));
}

#[test]
fn health_tells_when_the_home_is_gone() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    std::fs::rename(cli.home(), cli.path("away")).unwrap();
    assert_contains(server.request("GET", "/health", "").error(503, "home"), "moved or deleted");
    std::fs::rename(cli.path("away"), cli.home()).unwrap();
    assert_eq!(server.get("/health")["status"], "ok");
}
