//! `chattree update`, and `install --build`.

use super::*;
use crate::cli::Chattree;
use crate::support::assert_contains;

fn asking(version: &str, capabilities: &[&str], domains: &[&str]) -> Vec<u8> {
    Files::relay(version, json!({"capabilities": capabilities, "allowedDomains": domains})).zip()
}

fn installed_version(cli: &Chattree) -> Value {
    cli.json(&["inspect", "relay"], 0)["version"].take()
}

fn state(cli: &Chattree, name: &str) -> Value {
    let plugin = cli.json(&["inspect", "relay"], 0);
    plugin["capabilities"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["state"].clone()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_update_shows_only_what_is_new_and_keeps_the_data_and_a_check_only_shows() {
    let cli = Chattree::new();
    let site = Site::with(asking("1.0.0", &["network.http", "calendar.read"], &["a.test"])).await;
    cli.ok(&["install", &site.url(), "--grant-all"]);
    cli.reply(&["relay"], "storage.set", json!({"key": "k", "value": "kept"}));
    assert_eq!(cli.ok(&["update"]), "org.example.relay is up to date\n");

    site.put(asking(
        "1.1.0",
        &["network.http", "calendar.read", "email.send"],
        &["a.test", "b.test"],
    ));
    let news = "org.example.relay 1.1.0 is available (you have 1.0.0), and newly wants to:\n  \
                sensitive  send requests to the internet (only a.test, b.test)\n  \
                sensitive  send mail as you\n";
    assert_eq!(cli.ok(&["update", "--check"]), news);
    let checked = &cli.json(&["update", "relay", "--check"], 0)[0];
    assert_eq!(
        [&checked["state"], &checked["previousVersion"], &checked["version"]],
        ["available", "1.0.0", "1.1.0"]
    );
    assert_eq!(installed_version(&cli), "1.0.0");

    let updated = cli.run(&["update", "relay", "--grant", "email.send"]).expect(0);
    assert_contains(updated.stderr, news);
    assert_eq!(updated.stdout, "Updated org.example.relay from 1.0.0 to 1.1.0: /relay\n");
    let states = ["calendar.read", "email.send", "network.http"].map(|name| state(&cli, name));
    assert_eq!(states, ["granted", "granted", "undecided"]);
    assert_contains(cli.reply(&["relay"], "storage.get", json!({"key": "k"})), "kept");
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn on_a_terminal_a_yes_grants_only_what_was_shown() {
    let (cli, site) = (Chattree::new(), Site::with(asking("1.0.0", &["calendar.read"], &[])).await);
    let update = |typed| crate::cli::terminal::on_terminal(&cli, "NO_COLOR=1", "update", typed);
    cli.ok(&["install", &site.url()]);
    site.put(asking("1.1.0", &["calendar.read", "email.send"], &[]));
    assert!(!update("n\n").expect(2).stdout.contains("read your calendars"));
    assert_eq!(installed_version(&cli), "1.0.0");
    update("y\n").expect(0);
    assert_eq!(
        ["calendar.read", "email.send"].map(|name| state(&cli, name)),
        ["undecided", "granted"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_update_that_is_broken_older_or_someone_elses_changes_nothing() {
    let (cli, site) = (Chattree::new(), Site::with(version("1.0.0").signed(AUTHOR).zip()).await);
    cli.ok(&["install", &site.url()]);
    let before = cli.json(&["list"], 0);
    let other =
        Files::relay("2.0.0", json!({"id": "org.example.other", "primaryCommand": "other"}));
    for (file, code, named) in [
        (version("2.0.0").signed(AUTHOR).zip()[..200].to_vec(), "invalid-package", "not a ZIP"),
        (version("0.9.0").signed(AUTHOR).zip(), "conflict", "newer than 0.9.0"),
        (other.signed(AUTHOR).zip(), "conflict", "now has org.example.other"),
        (version("2.0.0").zip(), "untrusted", "--trust-new-key"),
        (version("2.0.0").signed(STRANGER).zip(), "untrusted", "--trust-new-key"),
    ] {
        site.put(file);
        assert_contains(cli.error(&["update", "relay"], 2, code), named);
        assert_eq!(cli.json(&["list"], 0), before);
    }
    cli.error(&["update", "--trust-new-key"], 2, "usage");
    cli.ok(&["update", "relay", "--trust-new-key"]);
    assert_eq!(cli.json(&["list"], 0)[0]["signer"], STRANGER.fingerprint());
}

#[tokio::test(flavor = "multi_thread")]
async fn updating_all_goes_on_past_a_failure_and_skips_what_cannot_have_changed() {
    let (cli, site) = (Chattree::new(), Site::with(bare(1)).await);
    cli.ok(&["install", &format!("{}/broken.wasm", site.server.url)]);
    cli.ok(&["install", &format!("{}/pinned.wasm#sha256={}", site.server.url, sha256(&bare(1)))]);
    site.put(b"<html>".into());
    cli.write("papers/a.txt", "");
    for name in ["calc.wasm", "gone.wasm"] {
        cli.write(name, bare(1));
        cli.ok(&["install", name, "--folder", "papers"]);
    }
    std::fs::remove_file(cli.path("gone.wasm")).unwrap();
    cli.write("calc.wasm", bare(2));
    let results = cli.json(&["update"], 2);
    assert_eq!(
        [0, 1, 2, 3].map(|it| results[it]["state"].clone()),
        ["failed", "updated", "skipped", "skipped"]
    );
    assert_eq!(results[0]["failure"]["error"]["code"], "invalid-package");
    // Any download may land at that path, so a file that has changed is a stranger.
    let calc = cli.json(&["inspect", "local.calc"], 0);
    assert_eq!([&calc["sha256"], &calc["folders"]], [&json!(sha256(&bare(2))), &json!([])]);
    cli.ok(&["grant", "local.calc", "--folder", "papers"]);
    cli.write("calc.wasm", bare(3));
    cli.ok(&["update", "local.calc", "--keep-grants"]);
    assert_contains(&cli.json(&["inspect", "local.calc"], 0)["folders"], "papers");
    cli.error(&["update", "local.gone"], 2, "not-found");
}

#[test]
fn install_builds_first_when_asked_to() {
    let cli = Chattree::new();
    cli.ok(&["create", "plugin", "demo", "--template", "wat"]);
    cli.ok(&["build", "demo"]);
    let source = std::fs::read_to_string(cli.path("demo/plugin.wat")).unwrap();
    cli.write("demo/plugin.wat", source.replace("Hello", "Howdy"));
    assert_eq!(cli.json(&["install", "--build", "demo"], 0)["id"], "org.example.demo");
    cli.write("demo/plugin.wat", "(module");
    cli.error(&["install", "--build", "demo"], 2, "invalid-module");
    assert_eq!(cli.ok(&["run", "/demo", "Ada"]), "Howdy, Ada\n");
}
