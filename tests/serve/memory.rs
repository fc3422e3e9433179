//! Large JSON passes through the server and the command at a small multiple of its size.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use super::Server;
use crate::cli::Chattree;
use crate::cli::resident::{assert_memory_follows, dense_json, peak_bytes};

#[test]
fn the_server_passes_dense_arguments_and_results_on_as_text() {
    let cli = Chattree::new();
    cli.add_large_echo();
    let server = Server::start(&cli);
    let call = |json: &str| {
        let body = format!(r#"{{"target":"echo","arguments":{{"none":null,"rows":{json}}}}}"#);
        let answer = super::Answer::read(server.begin("POST", "/v1/invoke", body));
        assert!(answer.status == 200 && String::from_utf8(answer.body).unwrap().contains(json));
    };
    call("[]");
    assert_memory_follows(server.process.child.id(), || call(&dense_json()));
}

#[test]
fn streams_that_are_not_read_share_one_budget_for_large_outcomes() {
    const STREAMS: usize = 14;
    const TEN_MIB_OF_TEXT: &str = r#"(module (memory (export "memory") 200) (func (export "run") (param i32 i32) (result i32)
        (memory.fill (i32.const 1024) (i32.const 97) (i32.const 0xa00000)) (i32.const 0xa00000)))"#;
    let cli = Chattree::new();
    cli.add(
        "big",
        TEN_MIB_OF_TEXT,
        json!({"entrypoint": "run", "capabilities": ["scheduler.task"]}),
    );
    let server = Server::start(&cli);
    let mut streams = [(); STREAMS].map(|()| server.follow("/v1/events"));
    let task = "INSERT INTO tasks(plugin, id, target_action, at, created, next_run, depth) VALUES('org.example.big', 't', 'big', 0, 0, 0, 0)";
    rusqlite::Connection::open(cli.path("home/state.sqlite")).unwrap().execute(task, []).unwrap();
    cli.ok(&["enable", "/big"]);
    // Only the line with each event's name is read, so its data stays unsent.
    let is_news = |line: &String| ["event: outcome", "event: missed"].contains(&line.as_str());
    let names = streams
        .each_mut()
        .map(|stream| stream.lines.by_ref().map(Result::unwrap).find(is_news).unwrap());
    assert_eq!(names.iter().filter(|name| name.ends_with("outcome")).count(), 128 / 10);
}

#[test]
fn the_command_prints_a_dense_result_as_text() {
    let cli = Chattree::new();
    cli.add_large_echo();
    let json = dense_json();
    // It stays alive while its output waits in the pipe.
    let peak_with = |input: &str, flags: &[&str]| {
        cli.write("input", input);
        let mut run = cli.command(&[flags, &["run", "/echo", "--input-file", "input"]].concat());
        let mut child = run.stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let peak = peak_bytes(child.id());
        assert!(child.wait_with_output().unwrap().stdout.len() >= input.len());
        peak
    };
    let base = peak_with(&json!(["x".repeat(200_000)]).to_string(), &[]);
    for flags in [&[][..], &["--json"]] {
        let growth = peak_with(&json, flags).saturating_sub(base);
        assert!(growth <= 10 * json.len(), "{growth} bytes for {}", json.len());
    }
}
