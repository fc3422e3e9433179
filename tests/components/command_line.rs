//! Such plugins from the terminal: installing, granting, packaging and testing.

use serde_json::{Value, json};

use super::binaries::{CAT, both_previews, module, shapes};
use crate::cli::{Chattree, finish};
use crate::support::assert_contains;

fn with_cat() -> (Chattree, String) {
    let cli = Chattree::new();
    cli.write("cat.wasm", module(CAT));
    cli.write("papers/a.txt", "inside");
    let papers = cli.path("papers").canonicalize().unwrap().to_str().unwrap().to_owned();
    (cli, papers)
}

#[test]
fn a_file_runs_where_it_is_and_installs_without_a_manifest() {
    let cli = Chattree::new();
    cli.write("shapes.wasm", shapes());
    let sum = ["--tool", "add", "--args", r#"{"a": 9007199254740992, "b": 1}"#];
    assert_eq!(cli.ok(&[&["run", "./shapes.wasm"], &sum[..]].concat()), "9007199254740993\n");

    let installed = cli.run(&["install", "shapes.wasm"]).expect(0);
    assert_contains(&installed.stdout, "Installed local.shapes: /shapes-add");
    assert_contains(&installed.stderr, "is left out");
    assert_eq!(cli.ok(&["run", "shapes-echo", "hello"]), "hello\n");
    let report = cli.json(&["inspect", "local.shapes"], 0);
    assert_eq!((&report["kind"], &report["limits"]["fuel"]), (&json!("library"), &Value::Null));
}

#[test]
fn folders_are_granted_shown_and_revoked() {
    let (cli, papers) = with_cat();
    assert_eq!(cli.ok(&["run", "./cat.wasm", "--folder", "papers", "a.txt"]), "inside\n");
    cli.error(&["run", "./cat.wasm", "a.txt"], 1, "plugin");

    cli.ok(&["install", "cat.wasm"]);
    let sentence = cli.ok(&["grant", "cat", "--folder-rw", "papers"]);
    assert_contains(
        sentence,
        &format!("Granted the folder {papers} (read and write) to local.cat"),
    );
    assert_eq!(
        cli.json(&["inspect", "cat"], 0)["folders"],
        json!([{"path": papers, "writable": true}])
    );
    assert_contains(cli.ok(&["inspect", "cat"]), &papers);
    assert_contains(cli.ok(&["audit"]), &papers);
    assert_contains(cli.error(&["grant", "cat", "--folder", "."], 2, "usage"), "the home");
    assert_contains(
        cli.error(&["grant", "cat", "--domain", "a.test"], 2, "usage"),
        "makes no connections",
    );

    assert_eq!(cli.json(&["revoke", "cat", "--folder", "papers"], 0)["folders"], json!([]));
    cli.error(&["run", "cat", "a.txt"], 1, "plugin");
}

#[test]
fn a_new_file_says_what_it_loses_unless_it_may_keep_it() {
    let (cli, papers) = with_cat();
    cli.write("new/cat.wasm", &both_previews(CAT)[1]);
    cli.ok(&["install", "cat.wasm", "--folder", "papers"]);
    cli.ok(&["install", "new/cat.wasm", "--keep-grants"]);
    assert_eq!(cli.ok(&["run", "cat", "a.txt"]), "inside\n");

    let notice = cli.run(&["install", "cat.wasm"]).expect(0).stderr;
    assert_contains(
        notice,
        &format!("no longer has the folder {papers} (read); pass --keep-grants"),
    );
    cli.error(&["run", "cat", "a.txt"], 1, "plugin");
}

#[test]
fn config_sets_variables_and_the_hosts_own_stay_hidden() {
    let cli = Chattree::new();
    cli.write("env.wasm", module("(call $show_variables (i32.const 1))"));
    cli.ok(&["install", "env.wasm"]);
    cli.ok(&["config", "env", "CITY", "Oslo"]);
    assert_contains(cli.ok(&["config", "env", "API_KEY", "k-123456"]), "to ********");
    finish(&mut cli.command(&["config", "env", "PIN", "--secret"]), "7654321\n").expect(0);
    let listed = cli.ok(&["config", "env"]);
    assert!(
        listed.contains("Oslo") && !listed.contains("k-123456") && !listed.contains("7654321"),
        "{listed}"
    );
    assert_eq!(cli.json(&["run", "env"], 0)["text"], "API_KEY=k-123456\0CITY=Oslo\0PIN=7654321\0");
}

#[test]
fn with_a_manifest_it_builds_validates_and_packages_like_any_other() {
    let cli = Chattree::new();
    cli.write("geo/shapes.wasm", shapes());
    let manifest = json!({"id": "org.example.geo", "version": "1.0.0", "name": "Geo", "wasmPath": "shapes.wasm", "timeoutMs": 90_000});
    cli.write("geo/plugin.json", manifest.to_string());
    cli.ok(&["build", "geo"]);
    let warnings = cli.json(&["validate", "geo"], 0)["warnings"].to_string();
    assert_contains(
        warnings,
        "timeoutMs: 90000 is above this host's ceiling, so a call gets 60000",
    );
    cli.ok(&["package", "geo", "--output", "geo.chattree-plugin"]);
    cli.ok(&["install", "geo.chattree-plugin"]);
    assert_eq!(cli.ok(&["run", "geo-double", "4"]), "8\n");
}

#[test]
fn a_default_for_fuel_in_the_configuration_holds_even_if_it_is_the_usual_one() {
    let cli = Chattree::new();
    cli.write("shapes.wasm", shapes());
    cli.write("home/config.toml", "[limits.call]\ndefault_fuel = 50_000_000");
    cli.error(&["run", "./shapes.wasm", "--tool", "burn", "30000000"], 1, "fuel");
}

#[test]
fn a_scenario_has_folders_of_its_own() {
    let cli = Chattree::new();
    let body = "
        (drop (call $create 'inner/copy.txt'))
        (call $say (call $opened) (i32.const 8192) (call $read (i32.const 0)))
        (call $show_first_folder)";
    cli.write("save.wasm", module(body));
    cli.write("tests/given/inner/a.txt", "from a file");
    let scenario = r#"
        folders.out = { from = "given", files."b.txt" = "inline", writable = true }

        [[step]]
        call = "save"
        args.stdin = "kept"
        expect.text = "{out}"
        expect.folders.out = { "inner/a.txt" = "from a file", "b.txt" = "inline", "inner/copy.txt" = "kept" }

        [[step]]
        run = "/save {out}/x"
        expect.folders.out."inner/copy.txt" = "{out}/x"
    "#;
    cli.write("tests/a.toml", scenario);
    assert_contains(cli.ok(&["test", "save.wasm"]), "1 passed");
    assert!(!cli.path("tests/given/inner/copy.txt").exists());

    cli.write("tests/a.toml", scenario.replace(", writable = true", ""));
    assert_contains(
        cli.run(&["test", "save.wasm"]).expect(1).stdout,
        "expect.folders does not match",
    );
    cli.write("tests/a.toml", scenario.replace("files.\"b.txt", "files.\"../b.txt"));
    assert_contains(cli.run(&["test", "save.wasm"]).expect(2).stderr, "is not inside the folder");
}
