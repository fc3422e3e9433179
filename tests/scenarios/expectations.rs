//! Patterns, and what fails a step.

use serde_json::{Value, json};

use super::{Author, shared_home};
use crate::support::assert_contains;

/// Runs `action` in a scenario for each expectation, and compares the verdicts.
#[track_caller]
fn judge(author: &Author, action: &str, holding: &[&str], failing: &[&str]) {
    let cases = [holding, failing].concat();
    for (index, case) in cases.iter().enumerate() {
        let scenario = format!("[[step]]\n{action}\nexpect.{case}");
        author.write(&format!("{}/tests/{index:02}.toml", author.plugin), scenario);
    }
    let report = author.json(&["--home", &shared_home(), "test", author.plugin], 1);
    for (index, case) in cases.iter().enumerate() {
        let scenario = &report["scenarios"][index];
        assert_eq!(scenario["passed"], index < holding.len(), "{case}: {scenario}");
    }
}

/// A step in which the probe returns this.
fn returning(result: Value) -> String {
    format!("run = '/probe {}'", json!([["return", result]]))
}

fn data(data: Value) -> String {
    returning(
        json!({"Ok": {"content": {"Data": data.to_string()}, "files": [], "audience": "Model"}}),
    )
}

#[test]
fn text_is_equal_or_passes_its_tests() {
    let holding = [
        "text = 'añejo 12'",
        "text = { starts_with = 'añ', ends_with = '12', length = 8 }",
        r"text.matches = '\d+$'",
        "text.not.contains = 'x'",
        "text.all = [{ contains = 'a' }, { contains = '1' }]",
        "card.exists = false",
    ];
    let failing = [
        "text = 'añejo'",
        "text = { starts_with = 'añ', ends_with = 'añ' }",
        "text.starts_with = '12'",
        "text.length.max = 7",
        r"text.matches = '^\d'",
        "text.not.contains = 'a'",
        "text.all = [{ contains = 'a' }, { contains = 'x' }]",
        "card = {}",
        "error.not.contains = 'x'",
        "denied = []",
    ];
    judge(&Author::echo(), "run = '/echo añejo 12'", &holding, &failing);
}

#[test]
fn data_matches_in_the_parts_that_are_named() {
    let value = json!({"n": 2.0, "big": 9_007_199_254_740_993_u64, "none": null, "length": {"contains": 1}, "list": ["a", {"b": 1}]});
    let (exact, inexact) = (format!("exact_data = '{value}'"), r#"exact_data = '{"n": 2}'"#);
    let holding = [
        "data = { n = 2, big = 9007199254740993 }",
        "data.n = { min = 1, max = 2 }",
        "data.length.contains = 1",
        "data.list = ['a', {}]",
        "data.list = { length = 2, contains.b = 1 }",
        "data = { none.exists = false, absent.exists = false, length.exists = true }",
        "text.json.n = 2",
        &exact,
    ];
    let failing = [
        "data.big = 9007199254740992",
        "data.n = '2'",
        "data.n.min = 3",
        "data.list = ['a']",
        "data.list.contains = 'b'",
        "data.list.not.contians = 'a'",
        "data.absent = {}",
        "data.length.exists = false",
        "text.json.n = 3",
        inexact,
    ];
    judge(&Author::probe(&[]), &data(value), &holding, &failing);
}

#[test]
fn a_diff_shows_only_what_is_wrong() {
    let action = data(json!({"id": "random", "items": [{"name": "tea", "n": 1}], "total": 1}));
    let report = Author::probe(&[]).fails(&format!(
        "[[step]]\n{action}\nexpect.data = {{ items = [{{ name.contains = 't', n = 2 }}], total = 1 }}"
    ));
    let changed: Vec<_> = (report.lines().map(str::trim_start))
        .filter(|line| line.starts_with(['-', '+']))
        .map(|line| line.split_whitespace().collect::<String>())
        .collect();
    assert_eq!(changed, ["-expected+actual", r#"-"n":2,"#, r#"+"n":1,"#], "{report}");

    let report = Author::echo().fails("[[step]]\nrun = '/echo a'\nexpect.text = 'a '");
    assert_contains(report, "- \"a \"\n       + \"a\"");
    let report = Author::echo().fails("[[step]]\nrun = '/echo a b'\nexpect.text = 'a\u{a0}b'");
    assert_contains(report, r"- a\u{a0}b");
}

#[test]
fn a_failed_call_fails_its_step_unless_it_is_expected() {
    let author = Author::probe(&[]);
    let steps =
        r#"[["core.log", "Info", "about to", []], ["return", {"Err": {"Failed": "no luck"}}]]"#;
    let step = format!("[[step]]\nrun = '/probe {steps}'\n");
    let report = author.fails(&format!("{step}{step}"));
    assert_contains(&report, "step 1 of 2");
    assert_contains(&report, "a.toml:1: the call failed (plugin): no luck");
    assert_contains(&report, "INFO  about to");
    author.passes(&format!("{step}expect.error = 'no luck'\n{step}expect.error_code = 'plugin'"));
}

#[test]
fn each_step_sees_its_own_events_and_log() {
    Author::probe(&["ui.components", "notifications.send", "files.write", "share.file"]).passes(
        r#"
        [[step]]
        run = '''/probe [["core.log", "Info", "one", []], ["notifications.send", "Tea", "is ready"],
                         ["ui.show-alert", {"message": "Mind", "severity": "Warning"}]]'''
        expect.log = "INFO  one"
        expect.events = [
            { type = "notification", title = "Tea", body = "is ready" },
            { type = "alert", severity = "warning", message = "Mind" },
        ]
        [[step]]
        advance = "400 days"
        [[step]]
        run = '''/probe [["core.log", "Info", "two", []], ["files.write", "a.txt", [104, 105]],
                         ["share.file", {"$step": [1, "/Ok/handle"]}]]'''
        expect.log = "INFO  two"
        expect.events = [{ type = "share", file = { name = "a.txt", size = 2, text = "hi" } }]
        "#,
    );
}

#[test]
fn grants_settings_and_the_session_hold_from_their_step_on() {
    let settings = json!([{"key": "size", "label": "Size", "type": "number", "defaultValue": "3"}]);
    let manifest =
        json!({"capabilities": ["clipboard.read", "chat.history.read"], "settings": settings});
    let author = Author::of("guest-probe", manifest);
    author.passes(
        r#"
        grant = ["chat.history.read"]
        settings.size = 5
        session = { language = "es", history = [{ role = "user", content = "hola" }] }
        [[step]]
        run = '/probe [["clipboard.read"], ["context.history"]]'
        expect.settings.size = 5
        expect.data = [
            { Err.PermissionDenied.missing_capabilities = ["clipboard.read"] },
            { Ok.messages = [{ content = "hola" }] },
        ]
        [[step]]
        grant = ["clipboard.read"]
        deny = ["chat.history.read"]
        settings.size = 7
        session.id = "other"
        [[step]]
        run = '/probe [["clipboard.read"], ["context.history"], ["settings.get-all"], ["call"]]'
        expect.data = [
            { Ok = "" }, { Err.PermissionDenied = {} }, { Ok.json.size = 7 },
            { language = "es", session.id = "other" },
        ]
        "#,
    );
    let report = author.fails("\nsettings.sise = 1\n[[step]]\nrun = '/probe []'");
    assert_contains(&report, "a.toml:2: ");
    assert_contains(&report, "sise");
}

#[test]
fn hidden_denial_is_a_warning_unless_it_is_expected() {
    let author = Author::probe(&[]);
    let step = r#"[[step]]
run = '/probe [["storage.get", "k"]]'
"#;
    assert_contains(author.test(step, &[]).expect(0).stderr, "a.toml:1: the plugin was denied");
    let expected = format!("{step}expect.denied = ['storage.private']");
    assert!(!author.test(expected, &[]).expect(0).stderr.contains("denied"));
}
