//! Lines from a pipe.

use serde_json::{Value, json};

use super::{add_echo, add_probe, card_with, chat, home, results};
use crate::support::assert_contains;

#[test]
fn each_line_is_answered_and_nothing_prompts() {
    let cli = home();
    for stdin in [
        "/hello Ada\n\n/HELLO  Bo\n",
        "\u{feff}/hello Ada\r\n\r\n  /hello Bo",
        "/hello Ada\n/hello Bo\n/quit\n/hello Cy\n",
    ] {
        let finished = chat(&cli, &[], stdin).expect(0);
        assert_eq!([finished.stdout, finished.stderr], ["Hello, Ada\nHello, Bo\n", ""]);
    }
    assert!(!cli.path("home/chat-history").exists());
}

#[test]
fn a_failed_line_is_reported_and_the_rest_still_run() {
    let cli = home();
    let finished = chat(&cli, &[], "/helo\n/hello Bo\n").expect(1);
    assert_contains(finished.stderr, "did you mean \"hello\"?");
    assert_eq!(finished.stdout, "Hello, Bo\n");
    let results = results(&cli, &[], &["/helo", "/hello Bo"]);
    assert_eq!([&results[0]["error"]["code"], &results[1]["text"]], ["not-found", "Hello, Bo"]);
}

#[test]
fn a_line_that_is_too_long_or_not_text_is_named() {
    let cli = home();
    cli.write("home/config.toml", "[limits.call]\nmax_payload_bytes = 1024");
    let finished = chat(&cli, &[], format!("/hello {}\n/hello Bo\n", "x".repeat(5000))).expect(1);
    assert_contains(finished.stderr, "line 1 of stdin has more than 1024 bytes");
    assert_eq!(finished.stdout, "Hello, Bo\n");
    assert_contains(chat(&cli, &[], "/hello A\r/hello B\r").expect(1).stderr, "carriage return");
    let latin = chat(&cli, &[], b"/hello Bo\n/hello Zo\xeb\n").expect(2);
    assert_contains(latin.stderr, "line 2 of stdin is not text");
}

#[test]
fn help_lists_enabled_plugins_commands_and_its_own() {
    let cli = home();
    add_echo(&cli);
    cli.ok(&["disable", "echo"]);
    let help = chat(&cli, &[], "/help").expect(0).stdout;
    assert_contains(&help, "Greets you: /hello NAME");
    assert_contains(&help, "/quit");
    assert!(!help.contains("/echo"), "{help}");
    assert_contains(
        chat(&cli, &[], "/echo x").expect(1).stderr,
        "chattree enable org.example.echo",
    );
}

#[test]
fn without_a_terminal_a_button_is_not_pressed() {
    let cli = home();
    add_echo(&cli);
    let card = card_with(json!([{"label": "Greet", "action": "command", "payload": "/hello Zed"}]));
    let finished = chat(&cli, &[], format!("7\n{card}\n1\n2\n")).expect(1);
    assert_contains(&finished.stdout, "[1] Greet → /hello Zed");
    assert!(!finished.stdout.contains("Hello, Zed"));
    assert_contains(&finished.stderr, "No model reads this chat");
    assert_contains(&finished.stderr, "this one would send: /hello Zed");
    assert_contains(&finished.stderr, "no button 2");
}

#[test]
fn without_a_terminal_first_use_is_denied_with_the_remedy() {
    let cli = home();
    cli.plugin(
        "probe",
        crate::support::guests::wasm("guest-probe"),
        json!({"capabilities": ["chat.history.read"]}),
    );
    cli.ok(&["install", "probe"]);
    let line = json!([["context.history"], ["return", {"Err": {"$step": [0, "/Err"]}}]]);
    let finished = chat(&cli, &[], format!("/probe {line}\nalways\n")).expect(1);
    assert_contains(finished.stderr, "chattree grant org.example.probe chat.history.read");
}

#[test]
fn plugins_see_the_conversation_until_a_new_one_starts() {
    let cli = home();
    add_probe(&cli, &["chattree.context.read", "chat.history.read"]);
    let look = r#"/probe [["context.history"],["context.read"],["call"]]"#;
    let results =
        results(&cli, &["--lang", "es"], &["I like tea", "/hello Bo", look, "/new", look]);
    let said = |result: &Value| -> Value {
        let messages = result["data"][0]["Ok"]["messages"].as_array().unwrap().iter();
        messages.map(|message| json!([message["role"], message["content"]])).collect()
    };
    assert_eq!(
        said(&results[1]),
        json!([["user", "I like tea"], ["user", "/hello Bo"], ["assistant", results[0]["text"]]])
    );
    assert_eq!(results[1]["data"][1]["message"], look);
    assert_eq!(said(&results[2]), json!([]));
    let (first, second) = (&results[1]["data"][2], &results[2]["data"][2]);
    assert_eq!([&second["language"], &second["session"]["channel"]], ["es", "cli"]);
    assert_ne!(first["session"]["id"], second["session"]["id"]);
}

#[test]
fn an_attachment_is_shown_with_its_path() {
    let cli = home();
    add_probe(&cli, &["files.write"]);
    let output = json!({"content": {"Text": "Here"}, "files": [{"$step": [0, "/Ok/handle"]}], "audience": "User"});
    let steps = json!([["files.write", "a.txt", [104, 105]], ["return", {"Ok": output}]]);
    let finished = chat(&cli, &[], format!("/probe {steps}")).expect(0);
    let path = finished.stderr.trim_end().strip_prefix("a.txt (2 B): ").unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "hi");
}

#[test]
fn dev_needs_a_plugin_and_grants_need_dev() {
    let cli = home();
    cli.write("broken/plugin.json", "{");
    assert_contains(chat(&cli, &["--dev", "nowhere"], "").expect(2).stderr, "no plugin folder");
    assert_contains(chat(&cli, &["--dev", "broken"], "").expect(2).stderr, "plugin.json");
    assert_contains(chat(&cli, &["--grant-all"], "").expect(2).stderr, "--dev");
}

#[test]
fn a_published_plugins_button_works_and_its_hidden_denial_is_told() {
    let cli = home();
    cli.add_jotter();
    let card = results(&cli, &[], &["/jot"]).remove(0);
    let button = card["card"]["elements"][0]["buttons"][0]["payload"].as_str().unwrap();
    let answers = results(&cli, &[], &[button, "/jot milk"]);
    assert_eq!((&answers[0], &answers[1]["deniedCapabilities"]), (&card, &json!(["database.sql"])));

    let finished = chat(&cli, &[], "/jot milk").expect(0);
    assert_eq!(finished.stdout.trim(), "Saved");
    assert_contains(finished.stderr, crate::cli::JOT_REMEDY);
}
