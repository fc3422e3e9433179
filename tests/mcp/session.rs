use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::{Client, text};
use crate::cli::resident::until;
use crate::cli::{Chattree, finish};
use crate::support::{assert_contains, mcp_hello};

#[test]
fn it_exits_with_0_when_stdin_closes_or_on_sigterm() {
    let cli = Chattree::new();
    assert_eq!(cli.ok(&["mcp"]), "");

    cli.add_echo(json!({}));
    let mut client = Client::connect(&cli);
    let last = client.begin("echo", "bye");
    drop(client.server.child.stdin.take());
    assert_eq!(text(&client.result(last)), "bye");
    assert_eq!(client.server.status(), Some(0));

    let mut client = Client::connect(&cli);
    client.server.terminate();
    assert_eq!(client.server.status(), Some(0));
}

#[test]
fn malformed_and_oversized_messages_leave_the_session_working() {
    let cli = Chattree::new();
    cli.write("home/config.toml", "[limits.call]\nmax_payload_bytes = 1000");
    cli.add_echo(json!({}));
    let mut client = Client::connect(&cli);
    for line in ["not JSON", "[1, 2]", "{\"jsonrpc\": \"2.0\"", ""] {
        client.write(line);
    }
    assert_contains(text(&client.call("echo", "x".repeat(2000))), "send less");
    let huge = json!({"name": "echo", "arguments": {"input": "x".repeat(2 << 20)}});
    assert_eq!(client.error("tools/call", huge)["code"], -32600);
    assert!(client.error("tools/call", json!({"name": "echo", "arguments": [1]}))["code"].is_i64());
    assert_eq!(text(&client.call("echo", "still here")), "still here");
}

#[test]
fn due_tasks_run_beside_the_session() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({"capabilities": ["scheduler.task", "storage.private"]}));
    let mut client = Client::connect(&cli);
    let task = json!({"id": "soon", "target_action": "probe", "timing": {"At": 1}});
    client.call("probe", json!([["scheduler.schedule", task]]));
    until("the task runs", || {
        text(&client.call("probe", json!([["storage.get", "seen"]]))).contains("soon").then_some(())
    });
}

#[test]
fn an_error_that_the_client_gets_is_not_logged_too() {
    let cli = Chattree::new();
    let lines = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": mcp_hello()}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "absent"}}),
    ];
    let stdin = lines.map(|line| format!("{line}\n")).concat();
    let finished = finish(&mut cli.command(&["mcp"]), stdin).expect(0);
    assert_contains(&finished.stdout, "there is no tool");
    assert_eq!(finished.stderr, "");
}

fn initialize() -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": mcp_hello()})
}

#[test]
fn it_speaks_over_a_socket_and_leaves_that_blocking() {
    let cli = Chattree::new();
    let (ours, theirs) = UnixStream::pair().unwrap();
    let end = || OwnedFd::from(theirs.try_clone().unwrap());
    let mut server = cli.command(&["mcp"]).stdin(end()).stdout(end()).spawn().unwrap();
    writeln!(&ours, "{}", initialize()).unwrap();
    assert_contains(BufReader::new(&ours).lines().next().unwrap().unwrap(), "serverInfo");
    assert!(!rustix::fs::fcntl_getfl(&theirs).unwrap().contains(rustix::fs::OFlags::NONBLOCK));
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    assert!(server.wait().unwrap().success());
}

#[test]
fn it_reads_and_writes_files() {
    let cli = Chattree::new();
    cli.write("requests", format!("{}\n", initialize()));
    let (input, output) = (File::open(cli.path("requests")), File::create(cli.path("answers")));
    assert!(
        cli.command(&["mcp"])
            .stdin(input.unwrap())
            .stdout(output.unwrap())
            .status()
            .unwrap()
            .success()
    );
    assert_contains(std::fs::read_to_string(cli.path("answers")).unwrap(), "serverInfo");
}
