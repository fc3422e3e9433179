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
