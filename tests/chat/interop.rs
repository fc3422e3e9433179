//! The chat on a real terminal.

use chattree_host::Capability;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::background::{later, write_draft};
use super::tmux::Tmux;
use super::{add_echo, add_extension, answers, card_with, home, spans};
use crate::cli::Chattree;
use crate::support::{assert_contains, guests};

const CONSENT: &str = "[b]lock:";
const CONFIRM: &str = "[n]o:";
const READ_HISTORY: &str = r#"/probe [["context.history",1]]"#;

/// The probe, with the history yet to be asked for.
fn add_asking_probe(cli: &Chattree) {
    let granted = ["storage.private", "scheduler.task", "notifications.send"];
    let capabilities = [&granted[..], &["chat.history.read"]].concat();
    cli.plugin("probe", guests::wasm("guest-probe"), json!({"capabilities": capabilities}));
    cli.ok(&["install", "probe", "--grant", &granted.join(",")]);
}

fn history_grant(cli: &Chattree) -> Value {
    let plugin = cli.json(&["inspect", "org.example.probe"], 0);
    let mut capabilities = plugin["capabilities"].as_array().unwrap().iter();
    capabilities.find(|it| it["name"] == "chat.history.read").unwrap()["state"].clone()
}

#[test]
#[ignore = "interop"]
fn first_use_asks_and_always_is_remembered() {
    let cli = home();
    add_asking_probe(&cli);
    let tmux = Tmux::open(&cli, 80, "");
    tmux.enter(READ_HISTORY);
    tmux.shows("probe (org.example.probe) wants to:");
    tmux.answer(CONSENT, "n");
    tmux.shows("PermissionDenied");
    tmux.enter(READ_HISTORY);
    tmux.answer(CONSENT, "a");
    tmux.shows("max_limit");
    assert_eq!(history_grant(&cli), "granted");
    tmux.at("›");
    assert!(!std::fs::read_to_string(cli.path("home/chat-history")).unwrap().contains("\na\n"));
}

#[test]
#[ignore = "interop"]
fn a_question_from_a_task_waits_for_enter_and_takes_no_keys() {
    let cli = home();
    add_asking_probe(&cli);
    let tmux = Tmux::open(&cli, 80, "");
    tmux.enter("/probe []");
    tmux.at("›");
    let result = json!({"content": {"Text": "brewed"}, "files": [], "audience": "User"});
    tmux.enter(&later(json!([["context.history"], ["return", {"Ok": result}]]), 5000));
    tmux.shows("Press Enter to see a plugin's question.");
    tmux.enter("always");
    tmux.answer(CONSENT, "o");
    tmux.shows("[task] probe: tea");
    assert_eq!(history_grant(&cli), "undecided");
}

#[test]
#[ignore = "interop"]
fn a_command_button_runs_only_after_a_confirmation() {
    let cli = home();
    add_echo(&cli);
    let tmux = Tmux::open(&cli, 60, "");
    tmux.enter(&card_with(json!([
        {"label": "Greet", "action": "command", "payload": "/hello Zed", "confirm": "Truly?"},
        {"label": "Keep", "action": "copy", "payload": "a secret phrase"},
    ])));
    tmux.shows("[1] Greet");
    tmux.enter("1");
    tmux.shows("Truly?\nSend: /hello Zed");
    tmux.answer(CONFIRM, "n");
    tmux.enter("2");
    assert!(!tmux.shows("Asked the terminal to copy it.").contains("Hello, Zed"));
    assert_eq!(tmux.run(&["show-buffer"]), "a secret phrase");
    tmux.enter("1");
    tmux.answer(CONFIRM, "y");
    tmux.shows("Hello, Zed");
}

#[test]
#[ignore = "interop"]
fn tab_completes_and_history_outlasts_the_process() {
    let cli = home();
    let tmux = Tmux::open(&cli, 80, "");
    tmux.write("/he");
    tmux.shows("/hello  /help");
    tmux.keys(&["Tab"]);
    tmux.write("Bo");
    tmux.shows("Greets you: /hello NAME");
    tmux.keys(&["Enter"]);
    tmux.shows("› /hello Bo\nHello, Bo");
    tmux.enter(" /hello unlisted");
    tmux.at("›");
    tmux.keys(&["C-d"]);
    tmux.shows("exit 0");
    tmux.run(&["respawn-pane", "-k"]);
    tmux.at("›");
    tmux.keys(&["Up"]);
    tmux.at("› /hello Bo");
}

#[test]
#[ignore = "interop"]
fn a_line_that_wraps_leaves_the_lines_above_it() {
    let cli = home();
    let tmux = Tmux::open(&cli, 60, "");
    tmux.enter("/hello Ada");
    tmux.enter(&format!("/hello {}", "x".repeat(130)));
    assert_contains(tmux.shows("Hello,\nxxx"), "› /hello Ada\nHello, Ada\n\n› /hello x");
}

#[test]
#[ignore = "interop"]
fn ctrl_c_drops_a_line_a_call_or_a_question_and_the_chat_goes_on() {
    let cli = home();
    add_asking_probe(&cli);
    let tmux = Tmux::open(&cli, 80, "");
    tmux.write("/hello never");
    tmux.shows("Greets you");
    tmux.keys(&["C-c"]);
    tmux.enter(r#"/probe [["notifications.notify","Info","","turning"],["spin-on-host"]]"#);
    tmux.shows("[info] turning");
    tmux.keys(&["C-c"]);
    tmux.enter(READ_HISTORY);
    tmux.at(CONSENT);
    tmux.keys(&["C-c"]);
    tmux.enter("/hello Bo");
    let screen = tmux.shows("Hello, Bo");
    assert_eq!(screen.matches("Cancelled.").count(), 2, "{screen}");
    for absent in ["Hello, never", "Greets you", "PermissionDenied"] {
        assert!(!screen.contains(absent), "{screen}");
    }
}

#[test]
#[ignore = "interop"]
fn widgets_fit_the_width_and_change_below_a_half_typed_line() {
    let cli = home();
    add_extension(
        &cli,
        json!([
            answers(1, spans(&"東京 ".repeat(30))),
            ["widgets.contribute", "left", "statusBarLeft", null, 1],
            answers(2, spans("size 1")),
            ["widgets.contribute", "right", "statusBarRight", null, 2],
            [
                "script",
                3,
                [
                    answers(2, spans("size 2")),
                    ["widgets.update", "right"],
                    ["notifications.notify", "Info", "", "resized"]
                ]
            ],
            ["listeners.on-config-changed", 3],
        ]),
    );
    let tmux = Tmux::open(&cli, 60, "");
    let bar = || tmux.screen().lines().find(|row| row.contains("size ")).map(str::to_owned);
    tmux.until("the status bar", || {
        bar().is_some_and(|row| row.width() == 59 && row.contains('…'))
    });
    tmux.write("/hello B");
    cli.ok(&["config", "org.example.ext", "activate", "[]"]);
    tmux.shows("[info] resized");
    assert!(!tmux.shows("size 2").contains("size 1"));
    tmux.run(&["resize-window", "-x", "120"]);
    tmux.until("a wider bar", || bar().is_some_and(|row| row.width() == 119));
    tmux.keys(&["o", "Enter"]);
    tmux.shows("Hello, Bo");
    assert_eq!(tmux.shows("size 2").matches("size 2").count(), 1);
}

#[test]
#[ignore = "interop"]
fn an_overlay_takes_the_screen_and_the_keys_and_gives_them_back() {
    let capabilities: Vec<_> = Capability::ALL.iter().map(|capability| capability.name()).collect();
    let manifest = json!({"capabilities": capabilities, "contributes": {"ui": [{"id": "tour", "slot": "footer"}]}});
    for closing_key in ["Escape", "C-c"] {
        let cli = home();
        cli.plugin("tour", guests::wasm("guest-sdk-tour"), manifest.clone());
        let tmux = Tmux::open(&cli, 60, "--dev tour --grant-all");
        tmux.enter("/register-rest");
        assert!(!tmux.shows("59x48").contains("Loaded"));
        for (key, name) in [("Down", "down"), ("é", "é"), ("C-x", "ctrl+x")] {
            tmux.keys(&[key]);
            tmux.shows(&format!("59x48\n{name}\n"));
        }
        tmux.run(&["resize-window", "-x", "120"]);
        tmux.shows("119x48");
        tmux.keys(&[closing_key]);
        tmux.enter("/hello Bo");
        assert_contains(tmux.shows("Hello, Bo"), "Loaded");
    }
}

#[test]
#[ignore = "interop"]
fn dev_reloads_while_a_line_is_being_typed() {
    let cli = home();
    write_draft(&cli, "first");
    let tmux = Tmux::open(&cli, 80, "--dev draft");
    tmux.enter("/hello");
    tmux.shows("first");
    tmux.at("›");
    tmux.write("/hel");
    write_draft(&cli, "the second");
    tmux.shows("Reloaded org.example.draft");
    tmux.keys(&["l", "o", "Enter"]);
    tmux.shows("› /hello\nthe second");
}

#[test]
#[ignore = "interop"]
fn a_models_call_shows_its_arguments_and_waits_for_approval() {
    let (cli, model) = crate::assistant::home("");
    cli.add_echo(json!({"capabilities": ["network.http"]}));
    let tmux = Tmux::open(&cli, 80, "");
    for (word, answer) in [("first", Some("n")), ("second", Some("a")), ("third", None)] {
        model.calls(&[("echo", json!({"input": word}))]).says(&format!("After the {word}."));
        tmux.enter("Go");
        if let Some(answer) = answer {
            tmux.shows(&format!("\"input\": \"{word}\""));
            tmux.answer(CONFIRM, answer);
        }
        let screen = tmux.shows(&format!("After the {word}."));
        assert_eq!(screen.contains(&format!("\n{word}\n")), answer != Some("n"), "{screen}");
    }
    // The model has no more to say, so this waits until it is cancelled.
    tmux.enter("And now?");
    tmux.shows("Working");
    tmux.keys(&["C-c"]);
    tmux.shows("Cancelled.");
}

#[test]
#[ignore = "interop"]
fn the_model_does_not_reword_a_buttons_line() {
    let (cli, model) = crate::assistant::home("");
    let examples = json!([{"input": "two dice", "output": {"dice": 2}}]);
    let tool = json!({"intentContract": {"examples": examples}, "capabilities": ["ui.components"]});
    cli.add_echo_tool(tool);
    let tmux = Tmux::open(&cli, 80, "");
    tmux.enter(&card_with(
        json!([{"label": "Roll", "action": "command", "payload": "/echo one die"}]),
    ));
    tmux.shows("[1] Roll");
    tmux.enter("1");
    tmux.answer(CONFIRM, "y");
    tmux.shows("\none die\n");
    assert!(model.asked().is_empty());
}
