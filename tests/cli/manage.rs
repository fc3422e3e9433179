use serde_json::{Value, json};

use super::Chattree;
use crate::support::assert_contains;

fn states(plugin: &Value) -> Vec<String> {
    let state =
        |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["state"].as_str().unwrap());
    plugin["capabilities"].as_array().unwrap().iter().map(state).collect()
}

#[test]
fn list_shows_installed_plugins_only() {
    let cli = Chattree::new();
    cli.echo(json!({}));
    cli.ok(&["run", "./echo"]);
    assert_eq!(cli.json(&["list"], 0), json!([]));
    assert_contains(cli.run(&["list"]).stderr, "scripts/install-plugins");
    assert_eq!(cli.ok(&["install", "echo"]), "Installed org.example.echo 1.0.0: /echo\n");
    assert_eq!(
        cli.ok(&["list"]),
        format!(
            "ID                VERSION  KIND    STATE    COMMANDS\n\
             org.example.echo  1.0.0    legacy  enabled  /echo\n  unsigned, from {}\n",
            cli.path("echo").canonicalize().unwrap().display()
        )
    );
    let listed = &cli.json(&["list"], 0)[0];
    assert_eq!(
        json!([listed["id"], listed["version"], listed["kind"], listed["enabled"]]),
        json!(["org.example.echo", "1.0.0", "legacy", true])
    );
}

#[test]
fn a_downgrade_takes_force_and_a_taken_command_is_a_conflict() {
    let cli = Chattree::new();
    cli.echo(json!({"version": "2.0.0"}));
    cli.ok(&["install", "echo"]);
    cli.echo(json!({}));
    cli.error(&["install", "echo"], 2, "conflict");
    assert_contains(cli.ok(&["install", "echo", "--force"]), "from 2.0.0 to 1.0.0");
    cli.echo(json!({"id": "org.example.other"}));
    cli.error(&["install", "echo"], 2, "conflict");
}

#[test]
fn grants_follow_the_flags_and_families_keep_to_what_is_declared() {
    let cli = Chattree::new();
    cli.echo(
        json!({"capabilities": ["email.read", "chattree.notes.read", "chattree.notes.create"]}),
    );
    cli.error(&["install", "echo", "--grant", "email.send"], 2, "usage");
    let done = cli.run(&["install", "echo", "--grant", "chattree.notes.*"]).expect(0);
    assert_contains(done.stderr, "chattree grant org.example.echo email.read\n");
    assert_eq!(
        states(&cli.json(&["revoke", "/echo", "chattree.notes.create"], 0))[1..],
        ["email.read undecided", "chattree.notes.read granted", "chattree.notes.create revoked"]
    );
    assert_eq!(
        states(&cli.json(&["grant", "/echo", "email.*", "chattree.*"], 0))[1..],
        ["email.read granted", "chattree.notes.read granted", "chattree.notes.create granted"]
    );
    cli.error(&["grant", "/echo", "calendar.*"], 2, "usage");
}

#[test]
fn a_folder_has_grants_and_data_of_its_own() {
    let cli = Chattree::new();
    cli.relay(json!({}));
    cli.ok(&["install", "relay"]);
    cli.reply(&["/relay"], "storage.set", json!({"key": "k", "value": "v"}));
    let get = |plugin| cli.reply(&[plugin], "storage.get", json!({"key": "k"}))["data"].take();
    assert_eq!(get("./relay")["exists"], false);
    cli.ok(&["revoke", "./relay", "storage.private"]);
    assert_eq!(get("./relay")["permissionDenied"], true);
    assert_eq!(get("/relay")["value"], "v");
}

#[test]
fn a_disabled_plugin_does_not_run_until_it_is_enabled() {
    let cli = Chattree::new();
    cli.echo(json!({}));
    cli.ok(&["install", "echo"]);
    assert_eq!(cli.json(&["disable", "echo"], 0)["enabled"], false);
    cli.error(&["run", "echo"], 2, "disabled");
    assert_contains(cli.run(&["run", "echo"]).stderr, "chattree enable org.example.echo");
    cli.ok(&["enable", "org.example.echo"]);
    assert_eq!(cli.ok(&["run", "echo", "back"]), "back\n");
}

#[test]
fn data_outlives_an_uninstall_but_not_a_purge() {
    let cli = Chattree::new();
    cli.relay(json!({}));
    let has_data_after_installing = || {
        cli.ok(&["install", "relay"]);
        cli.reply(&["/relay"], "storage.get", json!({"key": "k"}))["data"]["exists"] == true
    };
    assert!(!has_data_after_installing());
    cli.reply(&["/relay"], "storage.set", json!({"key": "k", "value": "v"}));
    assert_eq!(cli.json(&["uninstall", "/relay"], 0)["id"], "org.example.relay");
    cli.error(&["uninstall", "/relay"], 2, "not-found");
    assert!(has_data_after_installing());
    cli.ok(&["uninstall", "/relay"]);
    assert_contains(cli.error(&["uninstall", "/relay", "--purge"], 2, "not-found"), "whole id");
    cli.ok(&["uninstall", "org.example.relay", "--purge"]);
    assert!(!has_data_after_installing());
}

#[test]
fn inspect_describes_a_folder_that_has_never_run() {
    let cli = Chattree::new();
    let schema = json!({"properties": {"city": {"type": "string", "description": "Where."}}, "required": ["city"]});
    cli.echo(json!({
        "capabilities": ["network.http"], "allowedDomains": ["api.example.com"], "timeoutMs": 999_999,
        "tools": [{"command": "echo", "inputSchema": schema}], "descripton": "A typo.",
    }));
    let text = cli.ok(&["inspect", "./echo"]);
    for part in
        ["city  string  Where. (required)", "undecided", "only api.example.com", "descripton"]
    {
        assert_contains(&text, part);
    }
    let report = cli.json(&["inspect", "./echo"], 0);
    assert_eq!(report["limits"]["timeoutMs"], 60_000);
    assert_eq!(report["initialMemoryPages"], 64);
    assert_contains(cli.run(&["install", "echo"]).expect(0).stderr, "descripton");
}

#[test]
fn logs_and_the_audit_show_the_latest_entries() {
    let cli = Chattree::new();
    cli.relay(json!({}));
    cli.ok(&["install", "relay"]);
    for message in ["first", "second"] {
        cli.reply(&["relay"], "core.log", json!({"level": "info", "message": message}));
        cli.reply(&["relay"], "clipboard.read", json!({}));
    }
    assert_eq!(cli.json(&["logs", "relay"], 0).as_array().unwrap().len(), 2);
    let last = cli.ok(&["logs", "relay", "-n", "1"]);
    assert!(last.ends_with("second\n") && !last.contains("first"), "{last}");

    cli.ok(&["uninstall", "relay"]);
    let audit = cli.json(&["audit", "org.example.relay"], 0);
    let actions: Value =
        audit.as_array().unwrap().iter().map(|it| json!([it["action"], it["count"]])).collect();
    assert_eq!(actions, json!([["installed", 1], ["denied", 2], ["uninstalled", 1]]));
    assert_contains(cli.ok(&["audit"]), "clipboard.read (2 times)");
}
