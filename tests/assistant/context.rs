//! What is trimmed to fit the model.

use serde_json::json;

use super::{home, input, said};
use crate::cli::finish;
use crate::support::assert_contains;

const TOO_LONG: (&str, &str) = ("context_length_exceeded", "maximum context length is 512 tokens");

#[test]
fn the_user_sees_a_whole_result_and_the_model_what_fits() {
    let (cli, model) = home("assistant.context_tokens = 4000");
    cli.add_probe(json!({}));
    let output =
        json!({"content": {"Text": {"$repeat": ["é", 50_000]}}, "files": [], "audience": "User"});
    model.calls(&[("probe", input(json!([["return", {"Ok": output}]])))]).says("Done.");

    assert_eq!(cli.ok(&["ask", "Go"]).matches('é').count(), 50_000);
    let asked = model.asked();
    let result = said(&asked[1], "tool")[0];
    assert!(result.len() < 4100 && result.starts_with("[The user has already"), "{result}");
    assert_contains(result, "did not fit");
}

#[test]
fn a_request_that_the_model_finds_too_long_is_sent_again_with_less() {
    let (cli, model) = home("");
    model.says(&"long".repeat(500)).fails(400, TOO_LONG.0, TOO_LONG.1).says("Short.");
    finish(&mut cli.command(&["chat"]), "One\nTwo\n").expect(0);
    let asked = model.asked();
    assert_eq!(
        [said(&asked[1], "user"), said(&asked[2], "user")],
        [vec!["One", "Two"], vec!["Two"]]
    );
    assert_contains(std::fs::read_to_string(cli.path("home/conversation.json")).unwrap(), "One");

    model.fails(400, TOO_LONG.0, TOO_LONG.1);
    assert_contains(cli.error(&["ask", "Hi"], 1, "input-too-large"), "a longer context");
}

#[test]
fn a_tool_that_would_fill_the_context_is_left_out() {
    let (cli, model) = home("");
    cli.add_echo_tool(
        json!({"inputSchema": {"properties": {"a": {"description": "x".repeat(40_000)}}}}),
    );
    model.says("Hi.");
    assert_contains(cli.run(&["ask", "Hi"]).expect(0).stderr, "does not get the tool echo");
    assert_eq!(model.asked()[0]["tools"].as_array().unwrap().len(), 1);
}

#[test]
fn a_call_that_was_cut_off_before_its_arguments_is_not_made() {
    let (cli, model) = home("");
    let call = json!({"index": 0, "id": "a", "function": {"name": "hello", "arguments": ""}});
    model.streams([json!({"tool_calls": [call]})], Some("length")).says("Sorry.");
    assert_eq!(cli.ok(&["ask", "Hi"]), "Sorry.\n");
    assert_contains(said(&model.asked()[1], "tool")[0], "ended before the arguments");
}
