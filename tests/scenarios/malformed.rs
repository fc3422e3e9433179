//! Files with mistakes, and files as editors save them.

use std::path::MAIN_SEPARATOR;

use super::Author;
use crate::support::{assert_contains, repository};

#[test]
fn every_files_mistake_is_reported_with_its_line_and_remedy() {
    let cases = [
        ("", "1: it has no steps; add one"),
        ("[[steps]]\nrun = 'a'", "1: a scenario has no key `steps`; did you mean `step`?"),
        ("[[step]]\nrun = /echo", "2: this is not TOML"),
        ("[[step]]\nrun = 1", "2: `run`: invalid type: integer `1`, expected a string"),
        ("[[step]]\nrun = 'a'\nargs.a = 1", "3: a step with `run` has no key `args`"),
        ("[[step]]\nrun = 'a'\nadvance = '1s'", "3: `advance`: this step has `run` already"),
        ("[[step]]\nrun = 'a'\nexpect = 'a'", "3: `expect`: give a table"),
        (
            "[[step]]\nrun = 'a'\n\nexpect.txet = 'a'",
            "4: `expect` has no key `txet`; did you mean `text`?",
        ),
        ("[[step]]\nrun = 'a'\nexpect.text = 3", "3: `text`: give text in quotes"),
        (
            "[[step]]\nrun = 'a'\nexpect.text.not.contain = 'a'",
            "3: `text`: `contain` is not a test for it; did you mean `contains`?",
        ),
        ("[[step]]\nrun = 'a'\nexpect.text.matches = '('", "3: `text`: regex parse error"),
        ("[[step]]\nrun = 'a'\nexpect.data = nan", "3: `data`: JSON has no inf or nan"),
        ("[[step]]\ncall = 'a'\nargs = '{'", "3: `args`: this text is not JSON"),
        ("[[step]]\nadvance = 60", "2: `advance`: give a length of time with its unit"),
        ("[[step]]\nadvance = '-1h'", "2: `advance`: give a length of time"),
        ("[[step]]\nhook = 'Pre'", "2: `hook`: \"Pre\" is no hook event; use one of PreToolUse"),
        (
            "[[step]]\nnotification = { packageName = 'a', titel = 'b' }",
            "2: `notification`: there is no key `titel`; did you mean `title`?",
        ),
        ("[[step]]\nexpect.text = 'a'\n[[step]]\n", "3: this step does nothing"),
        ("now = 2026-01-01T09:00:00", "1: `now`: give a time with its offset"),
        ("time_zone = 'Madrid'", "1: `time_zone`: give an IANA name"),
        ("deny = ['network.http']", "1: `deny`: org.example.echo does not declare network.http"),
        ("[session]\nid = 'a'\nlang = 'es'", "3: `session`: unknown field `lang`"),
        (
            "[[http]]\n[[http]]\nbody = 'a'\njson = 1",
            "2: give only one of `body`, `json` and `file`",
        ),
        ("[[http]]\nstatus = 200\nfail = 'timeout'", "1: give an answer or `fail`, not both"),
        ("[[http]]\nfile = 'gone.json'", "2: `file`: echo/tests/gone.json cannot be read"),
        ("[[ai]]\nprompt = 'a'", "1: give `reply` or `fail`"),
        ("device.location.latitude = 91", "1: give `latitude` within ±90"),
    ];
    let author = Author::echo();
    for (index, (text, _)) in cases.iter().enumerate() {
        author.write(&format!("echo/tests/{index}.toml"), text);
    }
    author.write("echo/tests/utf-16.toml", [0xff, 0xfe, b'#', 0]);
    let message = author.error(&["test", "echo"], 2, "usage");
    for (index, (_, problem)) in cases.iter().enumerate() {
        let expected = format!("echo/tests/{index}.toml:{problem}");
        assert_contains(
            message.replace(MAIN_SEPARATOR, "/"),
            &expected.replace(MAIN_SEPARATOR, "/"),
        );
    }
    assert_contains(&message, "utf-16.toml: it is not UTF-8 text; save it as UTF-8");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let scenario = "\u{feff}[[step]]\nrun = \"/echo a\\nb\"\nexpect.text = '''\na\nb'''\n";
    Author::echo().passes(&scenario.replace('\n', "\r\n"));
}

#[test]
fn the_manuals_examples_are_well_formed() {
    let manual = std::fs::read_to_string(repository().join("docs/testing.md")).unwrap();
    let author = Author::echo();
    let blocks: Vec<_> = manual.split("```toml").skip(1).collect();
    for (index, block) in blocks.iter().enumerate() {
        author.write(&format!("echo/tests/{index}.toml"), block.split_once("```").unwrap().0);
    }
    let report = author.json(&["test", "echo"], 1);
    assert_eq!(report["scenarios"].as_array().unwrap().len(), blocks.len());
}
