//! One turn, through `chattree ask`.

use std::process::Stdio;

use serde_json::json;

use super::{home, input, said, with_amount};
use crate::cli::resident::{Gate, text_tool};
use crate::cli::{Chattree, finish, request};
use crate::support::assert_contains;

#[test]
fn a_result_for_the_user_is_shown_and_one_for_the_model_is_worded_by_it() {
    let (cli, model) = home("time_zone = 'Asia/Tokyo'\nassistant.instructions = 'Be brief.'");
    cli.add_extension("sky", &["tools.register"], text_tool("get_weather", json!({}), "RAW 21C"));
    model.calls(&[("hello", input("Ada")), ("get_weather", json!({}))]).says("It is warm.");

    let run = cli.run(&["ask", "--lang", "es", "Greet", "Ada"]).expect(0);
    assert_eq!(run.stdout, "Hello, Ada lang=es\nIt is warm.\n");
    assert_contains(run.stderr, r#"→ hello {"input":"Ada"}"#);
    let asked = model.asked();
    for part in ["Be brief.", "language is es", "Asia/Tokyo, UTC+09:00"] {
        assert_contains(said(&asked[0], "system")[0], part);
    }
    assert_eq!(said(&asked[0], "user"), ["Greet Ada"]);
    let results = said(&asked[1], "tool");
    assert!(results[0].contains("already been shown") && results[0].ends_with("Ada lang=es"));
    assert_eq!(results[1], "RAW 21C");
}

#[test]
fn whatever_is_wrong_with_a_call_goes_back_to_the_model() {
    let (cli, model) = home("");
    cli.add_echo_tool(with_amount());
    cli.add_probe(json!({}));
    let calls = [
        ("echo", json!({"amount": "many"})),
        ("echo", json!("{\"amount\": ")),
        ("ecko", json!({})),
        ("probe", input(json!([["trap"]]))),
        ("echo", json!({"amount": "3"})),
        ("hello", json!({"name": "Ada"})),
        ("hello", json!({"input": 5})),
    ];
    model.calls(&calls).says("Done.");

    let answer = cli.json(&["ask", "Go"], 0);
    assert_eq!(
        [&answer["type"], &answer["text"], &answer["ending"]],
        ["answer", "Done.", "finished"]
    );
    let asked = model.asked();
    assert_eq!(
        asked[0]["tools"][0]["function"]["parameters"]["properties"]["amount"],
        json!({"type": "integer"})
    );
    let results = said(&asked[1], "tool");
    let expected = [
        "`amount` is not of type",
        "no JSON object",
        "are: echo, hello, probe",
        "crashed",
        r#""amount":3"#,
        "takes only `input`",
        "`input` is no string",
    ];
    results.iter().zip(expected).for_each(|(result, part)| assert_contains(result, part));
    assert_contains(cli.error(&["run", "probe", r#"[["trap"]]"#], 1, "trap"), "backtrace");
    assert!(!results[3].contains("backtrace"), "{}", results[3]);
    // Servers refuse a conversation that has broken arguments in it.
    assert_eq!(asked[1]["messages"][2]["tool_calls"][1]["function"]["arguments"], "{}");
}

#[test]
fn calls_to_different_plugins_overlap_and_those_to_one_keep_their_order() {
    let ((cli, model), gate) = (home(""), Gate::new());
    cli.add_relay();
    cli.add(
        "other",
        crate::support::relay_wat(1 << 20),
        json!({"capabilities": ["network.http", "network.local"]}),
    );
    let set = request("storage.set", json!({"key": "k", "value": "written"}));
    let get = request("storage.get", json!({"key": "k"}));
    let calls = [("relay", gate.text()), ("relay", set), ("relay", get), ("other", gate.text())];
    model.calls(&calls.map(|(tool, text)| (tool, input(text)))).says("Done.");

    let mut ask = cli.command(&["ask", "--allow", "relay,other", "Go"]);
    let ask = ask.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    [gate.hold(), gate.hold()].into_iter().for_each(|held| held.release());
    assert!(ask.wait_with_output().unwrap().status.success());
    let asked = model.asked();
    let results = said(&asked[1], "tool");
    for (at, part) in [(0, "released"), (2, "written"), (3, "released")] {
        assert_contains(results[at], part);
    }
}

#[test]
fn a_turn_that_does_not_finish_says_why() {
    let (cli, model) = home("assistant.max_steps = 2");
    for _ in 0..2 {
        model.calls(&[("hello", input("again"))]);
    }
    assert_contains(cli.run(&["ask", "Loop"]).expect(1).stderr, "assistant.max_steps");
    assert_eq!(model.asked().len(), 2);

    model.streams([json!({"content": "Once upon"})], Some("length"));
    assert_eq!(cli.json(&["ask", "Tell"], 1)["ending"], "cutShort");
    model.streams([json!({"content": "Once upon"})], None);
    let run = cli.run(&["ask", "Tell"]).expect(1);
    assert_eq!(run.stdout, "Once upon\n");
    assert_contains(run.stderr, "broke off");
    model.streams([json!({"content": "Once upon"})], Some("abort"));
    assert_contains(cli.error(&["ask", "Tell"], 1, "model"), "gave up");
    model.sends("error: {\"code\": 500, \"message\": \"no context shift\"}\n\ndata: [DONE]\n\n");
    assert_contains(cli.error(&["ask", "Tell"], 1, "model"), "no context shift");
    model.fails(404, "model_not_found", "model 'small' not found");
    assert_contains(cli.error(&["ask", "Tell"], 1, "model"), "small");
}

#[test]
fn a_models_text_cannot_steer_the_terminal() {
    let (cli, model) = home("");
    model.calls(&[("\u{1b}[2J", json!({"a": "\u{9b}2J"}))]).says("a \u{1b}]0;title\u{7} b");
    let run = finish(&mut cli.command(&["ask", "-"]), "From stdin\n").expect(0);
    assert_eq!(run.stdout, "a \\u{1b}]0;title\\u{7} b\n");
    assert!(!run.stderr.contains(['\u{1b}', '\u{9b}']), "{run:?}");
    assert_eq!(said(&model.asked()[0], "user"), ["From stdin"]);
}

#[test]
fn the_daily_budget_is_counted_shown_and_kept() {
    let (cli, model) = home("");
    model.says("One.");
    cli.ok(&["ask", "Hi"]);
    assert_eq!(
        cli.json(&["budget"], 0),
        json!([{"plugin": null, "dailyTokens": 2_000_000, "usedToday": 1000}])
    );

    cli.ok(&["budget", "--set", "1010"]);
    assert_contains(cli.error(&["ask", "Hi"], 1, "budget"), "1000 of its 1010");
    assert_contains(cli.run(&["ask", "Hi"]).expect(1).stderr, "run: chattree budget --set");
    assert_contains(cli.error(&["budget", "hello", "--set", "1"], 2, "usage"), "uses no model");
    assert_eq!(model.asked().len(), 1);
    cli.ok(&["budget", "--reset"]);
    model.says("Two.");
    assert_eq!(cli.ok(&["ask", "Hi"]), "Two.\n");
}

#[test]
fn a_plugin_has_a_budget_of_its_own() {
    let (cli, model) = (Chattree::with_shared_cache(), super::Model::start());
    cli.write(
        "home/config.toml",
        format!("[ai.completion]\nurl = '{}'\nmodel = 'small'", model.url()),
    );
    cli.relay(json!({"capabilities": ["ai.context"]}));
    cli.ok(&["install", "./relay", "--grant-all"]);
    let complete = || cli.reply(&["relay"], "ai.complete", json!({"prompt": "Count to ten"}));

    model.answers_whole("1 2 3");
    assert_contains(complete(), "1 2 3");
    let used = cli.json(&["budget", "relay", "--set", "1"], 0)[0]["usedToday"].as_u64().unwrap();
    assert_eq!(cli.json(&["budget", "relay"], 0)[0]["dailyTokens"], 1);
    assert!(used > 1 && cli.json(&["budget"], 0)[0]["usedToday"] == 0);
    assert_contains(complete(), "of its 1 tokens");
    assert_eq!(model.asked().len(), 1);
}

#[test]
fn without_a_model_the_remedy_is_named() {
    let cli = Chattree::new();
    for args in [&["ask", "Hi"][..], &["chat", "--continue"], &["chat", "--allow", "x"]] {
        assert_contains(cli.error(args, 2, "usage"), "[ai.chat]");
    }
    finish(&mut cli.command(&["chat"]), "Hi\n").expect(0);
    assert!(!cli.path("home/conversation.json").exists());
}

#[test]
fn run_checks_arguments_only_when_asked_to() {
    let cli = Chattree::new();
    cli.add_echo_tool(with_amount());
    let run = ["run", "echo", "--args", r#"{"amount": "many"}"#];
    assert_contains(cli.ok(&run), "many");
    assert_contains(cli.error(&[&run[..], &["--validate"]].concat(), 2, "usage"), "`amount`");
}

#[test]
fn a_broken_schema_is_a_warning_and_is_not_enforced() {
    let cli = Chattree::new();
    cli.add_echo_tool(json!({"inputSchema": {"type": "object", "properties": {"a": {"type": "text"}}, "required": ["b"]}}));
    assert_contains(cli.json(&["validate", "./echo"], 0), "properties.a.type");
    cli.ok(&["run", "echo", "--args", "{}", "--validate"]);
}
