//! Several turns, through `chattree chat`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{home, input, journal, said};
use crate::cli::finish;
use crate::cli::resident::{Gate, Resident, returning};
use crate::support::assert_contains;

#[test]
fn continue_resumes_a_conversation_that_a_failure_has_not_lost() {
    let (cli, model) = home("");
    assert_contains(cli.error(&["chat", "--continue"], 2, "usage"), "no conversation yet");
    model.says("Hi, Ada.").fails(401, "invalid_api_key", "bad key");
    let lines = "I am Ada\n/hello you\n /hello secret\nWho am I?\n";
    assert_contains(finish(&mut cli.command(&["chat"]), lines).expect(1).stderr, "key");
    let file = cli.path("home/conversation.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    finish(&mut cli.command(&["chat"]), "/hello in between\n").expect(0);
    model.says("Ada.");
    assert_eq!(
        finish(&mut cli.command(&["chat", "--continue"]), "Well?\n").expect(0).stdout,
        "Ada.\n"
    );
    let last = model.asked().pop().unwrap();
    assert_eq!(said(&last, "user"), ["I am Ada", "/hello you", "Who am I?\n\nWell?"]);
    assert_eq!(said(&last, "assistant"), ["Hi, Ada.", "", "(no reply)"]);
    assert_eq!(said(&last, "tool"), ["Hello, you"]);

    model.says("Who?");
    finish(&mut cli.command(&["chat", "--continue"]), "/new\nAnd now?\n").expect(0);
    assert_eq!(said(&model.asked()[0], "user"), ["And now?"]);
    std::fs::write(file, "{\"messages\": [").unwrap();
    assert_contains(
        cli.error(&["chat", "--continue"], 2, "usage"),
        "conversation.json cannot be read",
    );
}

#[test]
fn an_interrupt_cancels_the_call_and_leaves_a_conversation_that_can_go_on() {
    let ((cli, model), gate) = (home(""), Gate::new());
    cli.add_relay();
    model.calls(&[("relay", input(gate.text()))]);
    let mut chat = Resident::start(&mut cli.command(&["chat", "--allow", "relay"]));
    chat.child.stdin.as_mut().unwrap().write_all(b"Fetch it\n").unwrap();
    let held = gate.hold();
    chat.signal("INT");
    held.assert_abandoned();
    assert_eq!(chat.status(), Some(130));

    model.says("Fine.");
    finish(&mut cli.command(&["chat", "--continue"]), "Never mind\n").expect(0);
    assert_contains(said(&model.asked()[1], "tool")[0], "cancelled");
}

#[test]
fn a_turn_fires_its_hooks_and_takes_enrichers() {
    let (cli, model) = home("assistant.context_tokens = 1000");
    let events = ["SessionStart", "UserPromptSubmit", "PreCompact", "PostCompact", "AgentStop"];
    let mut steps: Vec<_> = events.map(|event| json!(["hooks.subscribe", event, "", 1])).into();
    steps.push(json!(["hooks.subscribe", "PostToolUse", "hello", 1]));
    steps
        .extend([json!(["hooks.add-enricher", "facts", 2]), returning(2, json!("Ada likes tea."))]);
    cli.add_extension("ext", &["hooks.subscribe", "context.enrich"], steps.into());
    model.calls(&[("hello", input("Ada"))]).says(&"long".repeat(1000)).says("Short.");

    let lines = "Greet Ada\nAgain\n/ext [[\"journal\"]]\n";
    let seen = journal(&finish(&mut cli.command(&["chat"]), lines).expect(0).stdout);
    let fired: Vec<_> = seen.iter().filter_map(|it| it["args"][0]["event"].as_str()).collect();
    let first = ["SessionStart", "UserPromptSubmit", "PostToolUse", "AgentStop"];
    let second = ["UserPromptSubmit", "PreCompact", "PostCompact", "AgentStop", "UserPromptSubmit"];
    assert_eq!(fired, [&first[..], &second].concat());
    let asked = model.asked();
    assert_contains(said(&asked[0], "system")[0], "Ada likes tea.");
    assert_eq!(said(&asked[2], "user"), ["Again"]);
}

#[test]
fn a_prompt_that_a_hook_denies_never_reaches_the_model() {
    let (cli, model) = home("");
    let deny = json!([
        ["hooks.subscribe", "UserPromptSubmit", "", 1],
        returning(1, json!({"Deny": "not today"}))
    ]);
    cli.add_extension("ext", &["hooks.subscribe"], deny);
    assert_contains(finish(&mut cli.command(&["chat"]), "Hi\n").expect(1).stderr, "not today");
    assert!(model.asked().is_empty() && !cli.path("home/conversation.json").exists());
    assert_contains(cli.ok(&["audit"]), "UserPromptSubmit");
}

#[test]
fn a_plugin_in_development_is_offered_in_place_of_the_installed_one() {
    let (cli, model) = home("");
    cli.plugin("hello", crate::cli::ECHO, json!({"entrypoint": "run", "outputOffset": 0x20_0000}));
    model.calls(&[("hello", input("echoed"))]).says("Done.");
    let run = finish(&mut cli.command(&["chat", "--dev", "./hello"]), "Go\n").expect(0);
    assert_eq!(run.stdout, "echoed\nDone.\n");
    assert_eq!(model.asked()[0]["tools"].as_array().unwrap().len(), 1);
}

#[test]
fn the_model_learns_where_a_reply_was_cut_off_or_cancelled() {
    let (cli, model) = home("");
    model.streams([json!({"content": "Once upon"})], None);
    finish(&mut cli.command(&["chat"]), "Tell\n").expect(1);
    model.asked();
    // The model has nothing to say, so the turn waits until it is cancelled.
    let mut chat = Resident::start(&mut cli.command(&["chat", "--continue"]));
    chat.child.stdin.as_mut().unwrap().write_all(b"Wipe it\n").unwrap();
    model.until_asked();
    chat.signal("INT");
    assert_eq!(chat.status(), Some(130));

    model.says("Fine.");
    finish(&mut cli.command(&["chat", "--continue"]), "Hi\n").expect(0);
    let asked = model.asked();
    let replies = said(&asked[0], "assistant");
    assert!(
        replies[0].starts_with("Once upon\n[") && replies[1].contains("cancelled"),
        "{replies:?}"
    );
}
