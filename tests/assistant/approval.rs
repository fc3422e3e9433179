//! Calls that could send or change something.

use serde_json::json;

use super::{home, input, said};
use crate::support::assert_contains;

#[test]
fn a_tool_that_reaches_out_runs_only_once_it_is_allowed() {
    let (cli, model) = home("");
    cli.add_echo(json!({"capabilities": ["network.http"]}));
    let ask = |flags: &[&str]| {
        model.calls(&[("echo", input("the secret"))]).says("Done.");
        let run = cli.run(&[&["ask", "Go"], flags].concat()).expect(0);
        let result = said(&model.asked()[1], "tool")[0].to_owned();
        (result.contains("the secret"), run.stderr)
    };

    let (has_run, notes) = ask(&[]);
    assert!(!has_run);
    assert_contains(notes, "add --allow echo, or run: chattree allow echo");
    assert_contains(cli.ok(&["audit"]), "a model's call");
    assert!(ask(&["--allow", "/echo"]).0 && !ask(&["--allow", "hello"]).0);

    assert_eq!(cli.json(&["allow", "echo"], 0)[0]["approval"], "allowed");
    assert!(ask(&[]).0);
    cli.ok(&["allow", "echo", "--remove"]);
    assert!(!ask(&[]).0);
}

#[test]
fn an_update_that_can_do_more_is_asked_about_again() {
    let (cli, _model) = home("");
    let approvals = || {
        let tools = cli.json(&["allow"], 0);
        [tools[0]["approval"].clone(), tools[1]["approval"].clone()]
    };
    cli.add_echo(json!({"capabilities": ["network.http"]}));
    cli.ok(&["allow", "echo"]);
    cli.add_echo(json!({"version": "2.0.0", "capabilities": ["network.http"]}));
    assert_eq!(approvals(), ["allowed", "not needed"]);
    cli.add_echo(json!({"version": "3.0.0", "capabilities": ["network.http", "contacts.read"]}));
    assert_eq!(approvals(), ["asks", "not needed"]);
}

#[test]
fn a_misspelt_tool_is_refused_before_the_model_is_asked() {
    let (cli, model) = home("");
    for args in
        [&["ask", "Go", "--allow", "helo"][..], &["chat", "--allow", "helo"], &["allow", "helo"]]
    {
        assert_contains(cli.error(args, 2, "not-found"), "the tools are: hello");
    }
    assert!(model.asked().is_empty());
}
