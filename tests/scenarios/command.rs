//! Which files run, in what surroundings, and what is printed.

use serde_json::{Value, json};

use super::Author;
use crate::cli::{Chattree, finish, request};
use crate::support::{assert_contains, files_under};

const PASSING: &str = "[[step]]\nrun = \"/echo a\"\nexpect.text = \"a\"\n";
const FAILING: &str = "name = \"it says b\"\n[[step]]\nrun = \"/echo a\"\nexpect.text = \"b\"\n";

/// As it reads outside Windows, whether it is text or JSON.
fn with_slashes(output: impl ToString) -> String {
    output.to_string().replace(r"\\", "/").replace('\\', "/")
}

#[test]
fn every_file_runs_in_order_and_one_failure_fails_the_command() {
    let author = Author::echo();
    author.write("echo/tests/b.TOML", PASSING);
    for ignored in ["._a.toml", "notes.md", "fixtures/config.toml"] {
        author.write(&format!("echo/tests/{ignored}"), [0xff]);
    }
    assert_eq!(
        with_slashes(author.fails(FAILING)),
        "FAIL echo/tests/a.toml: it says b
     step 1 of 1: run /echo a
     echo/tests/a.toml:4: expect.text does not match
       - expected  + actual
       - b
       + a
ok   echo/tests/b.TOML

1 passed, 1 failed
"
    );
    assert_eq!(
        with_slashes(author.json(&["test", "echo"], 1)).parse::<Value>().unwrap(),
        json!({"passed": 1, "failed": 1, "scenarios": [
            {
                "file": "echo/tests/a.toml", "name": "it says b", "passed": false, "step": 1, "log": [],
                "failures": [{"line": 4, "message": "expect.text does not match", "expected": "b", "actual": "a"}],
            },
            {"file": "echo/tests/b.TOML", "name": null, "passed": true},
        ]})
    );
    let one_file = author.ok(&["test", "echo", "--scenarios", "echo/tests/b.TOML"]);
    assert_contains(one_file, "1 passed, 0 failed");
}

#[test]
fn a_plugin_without_scenarios_is_told_how_to_write_one() {
    let message = Author::echo().error(&["test", "echo"], 2, "not-found");
    assert_contains(with_slashes(&message), "no scenarios in echo/tests");
    assert_contains(&message, "[[step]]");
}

#[test]
fn it_runs_in_the_plugins_folder_and_needs_no_home() {
    let author = Author::echo();
    author.write("echo/tests/a.toml", PASSING);
    let mut command = author.command(&["test"]);
    command.current_dir(author.path("echo")).env_remove("CHATTREE_HOME");
    assert_eq!(
        with_slashes(finish(&mut command, "").expect(0).stdout),
        "ok   tests/a.toml\n\n1 passed, 0 failed\n"
    );
}

#[test]
fn scenarios_share_no_data_and_leave_only_compiled_code() {
    let chattree = Chattree::new();
    chattree.relay(json!({"capabilities": ["storage.private"]}));
    let scenario = format!(
        "[[step]]\nrun = '/relay {}'\nexpect.text.not.contains = 'marker'\n\
         [[step]]\nrun = '/relay {}'\n\
         [[step]]\nrun = '/relay {0}'\nexpect.text.contains = 'marker'",
        request("storage.get", json!({"key": "k"})),
        request("storage.set", json!({"key": "k", "value": "marker"})),
    );
    chattree.write("relay/tests/a.toml", &scenario);
    chattree.write("relay/tests/b.toml", &scenario);
    std::fs::create_dir(chattree.path("tmp")).unwrap();
    let run = || {
        finish(chattree.command(&["test", "relay"]).env("TMPDIR", chattree.path("tmp")), "")
            .expect(0);
        files_under(&chattree.home())
    };
    let kept = run();
    assert!(
        !kept.is_empty() && kept.iter().all(|it| it.starts_with(chattree.home().join("cache")))
    );
    assert_eq!(std::fs::read_dir(chattree.path("tmp")).unwrap().count(), 0);
    assert_eq!(run(), kept);
}

#[test]
fn input_makes_one_call_and_prints_as_run_does() {
    let author = Author::echo();
    assert_eq!(author.ok(&["test", "echo", "--input", "-5 apples"]), "-5 apples\n");
    assert_eq!(author.json(&["test", "echo", "--input", "a"], 0)["text"], "a");
    let probe = Author::probe(&["network.http"]);
    assert_contains(
        probe.test("", &["--input", r#"[["trap"]]"#, "--json"]).expect(1).stdout,
        "trap",
    );
    let send = r#"[["network.send", {"method": "GET", "url": "https://a.test/", "headers": [], "body": []}]]"#;
    let finished = probe.test("", &["--input", send]).expect(0);
    assert_contains(finished.stdout, "a test has no network");
    assert_contains(finished.stderr, "`chattree run` uses the real one");
}

#[test]
fn a_plugins_text_cannot_steer_the_terminal_through_a_report() {
    let report =
        Author::echo().fails("[[step]]\nrun = \"/echo a\\u001b[2Jb\"\nexpect.text = \"a\"");
    assert!(!report.contains('\u{1b}'), "{report}");
    assert_contains(report, r"+ a\u{1b}[2Jb");
}
