//! Slash text for a tool whose `intentContract` has examples.

use serde_json::json;

use super::model::Model;
use super::{home, said};
use crate::cli::{Chattree, finish};
use crate::support::assert_contains;

fn home_with_examples() -> (Chattree, Model) {
    let (cli, model) = home("");
    let schema = json!({"properties": {"dice": {"maximum": 9}}});
    cli.add_echo_tool(json!({"inputSchema": schema, "intentContract": {
        "validIntents": ["roll", "rest"],
        "examples": [{"input": "throw two dice", "output": {"intent": "roll", "dice": 2}}],
        "maxResponseTokens": 64,
    }}));
    (cli, model)
}

#[test]
fn the_model_turns_the_text_into_arguments() {
    let (cli, model) = home_with_examples();
    for (args, stdin) in [(&["ask", "/echo three dice"][..], ""), (&["chat"], "/echo three dice\n")]
    {
        model.says("```json\n{\"intent\": \"roll\", \"dice\": 3}\n```");
        assert_contains(finish(&mut cli.command(args), stdin).expect(0).stdout, r#""dice":3"#);
        let asked = model.asked().remove(0);
        assert_eq!(said(&asked, "user"), ["throw two dice", "three dice"]);
        assert_eq!(said(&asked, "assistant"), [r#"{"intent":"roll","dice":2}"#]);
        assert!(asked["max_tokens"] == 64 || asked["max_completion_tokens"] == 64, "{asked}");
    }
}

#[test]
fn the_text_goes_as_it_is_if_the_model_fails() {
    let (cli, model) = home_with_examples();
    model.says("I cannot.").says(r#"{"intent": "fly"}"#).fails(401, "invalid_api_key", "bad key");
    model.says(r#"{"intent": "roll", "dice": 10}"#);
    for _ in 0..4 {
        let run = cli.run(&["ask", "/echo three dice"]).expect(0);
        assert_eq!(run.stdout, "three dice\n");
        assert_contains(run.stderr, "as it is");
    }
}

#[test]
fn a_bare_command_json_other_tools_and_run_never_ask_the_model() {
    let (cli, model) = home_with_examples();
    cli.ok(&["ask", "/echo"]);
    assert_contains(cli.ok(&["ask", r#"/echo {"dice":9}"#]), r#""dice":9"#);
    assert_eq!(cli.ok(&["ask", "/hello you"]), "Hello, you\n");
    assert_eq!(cli.ok(&["run", "echo", "three dice"]), "three dice\n");
    assert!(model.asked().is_empty());
}
