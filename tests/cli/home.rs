use std::fs;

use serde_json::json;

#[cfg(target_os = "linux")]
use super::BINARY;
use super::{Chattree, finish};
use crate::support::{assert_contains, files_under};

#[test]
fn the_flag_wins_over_the_variable_and_neither_needs_a_user_home() {
    let cli = Chattree::new();
    cli.echo(json!({}));
    assert_eq!(cli.ok(&["run", "echo", "hi", "--home", "deep/other"]), "hi\n");
    assert!(cli.path("deep/other/state.sqlite").exists() && !cli.home().exists());
}

#[test]
fn a_file_cannot_be_the_home() {
    let cli = Chattree::new();
    cli.write("notes.txt", "kept");
    let message = cli.error(&["list", "--home", "notes.txt"], 2, "home");
    assert_contains(message, "notes.txt cannot be the home");
    assert_eq!(fs::read_to_string(cli.path("notes.txt")).unwrap(), "kept");
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_home_is_in_the_data_folder_or_else_an_error() {
    let cli = Chattree::new();
    let mut list = cli.command(&["list"]);
    assert_contains(finish(list.env_remove("CHATTREE_HOME"), "").expect(2).stderr, "--home");
    finish(list.env("HOME", cli.path("user")), "").expect(0);
    assert!(cli.path("user/.local/share/chattree/state.sqlite").exists());
}

#[test]
fn a_home_that_is_a_file_is_named() {
    let cli = Chattree::new();
    cli.write("home", "");
    assert_contains(cli.error(&["list"], 2, "home"), cli.home().to_str().unwrap());
}

#[test]
fn a_home_from_a_newer_release_stays_untouched() {
    let cli = Chattree::new();
    fs::create_dir(cli.home()).unwrap();
    let file = cli.path("home/state.sqlite");
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(&file).unwrap();
    assert_contains(cli.error(&["list"], 2, "home"), "newer release");
    assert_eq!(fs::read(&file).unwrap(), before);
    // Windows cannot lock the folder itself.
    let mut files = files_under(&cli.home());
    files.retain(|path| cfg!(unix) || !path.ends_with("folder.lock"));
    assert_eq!(files, [file]);
}

#[test]
fn the_configuration_applies_with_a_bom_and_crlf() {
    let cli = Chattree::new();
    cli.relay(json!({}));
    cli.write(
        "home/config.toml",
        "\u{feff}time_zone = 'Asia/Kolkata'\r\n\r\n[limits.call]\r\nmax_timeout_ms = 59000\r\n",
    );
    assert_eq!(cli.json(&["inspect", "relay"], 0)["limits"]["timeoutMs"], 59_000);
    cli.reply(&["relay"], "core.log", json!({"level": "info", "message": "m"}));
    assert_contains(cli.ok(&["logs", "relay"]), "+05:30");
}

#[test]
fn a_mistake_in_the_configuration_is_named() {
    let cli = Chattree::new();
    for (config, named) in [
        ("timezone = 'UTC'", "`timezone`"),
        ("time_zone = 3", "`time_zone`"),
        ("time_zone = 'Mars/Olympus'", "`time_zone`"),
        ("[limits.call]\nfuel = 1", "`fuel`"),
        ("[limits.storage]\nkeys = 'many'", "`limits.storage.keys`"),
        ("\n\n[limits", "line 3"),
    ] {
        cli.write("home/config.toml", config);
        let message = cli.error(&["list"], 2, "usage");
        assert_contains(&message, "config.toml");
        assert_contains(&message, named);
    }
}

#[test]
fn the_key_file_is_private_and_never_replaced() {
    let cli = Chattree::new();
    let key = cli.path("home/secret.key");
    finish(cli.command(&["list"]).env("CHATTREE_SECRET_KEY", "ab".repeat(32)), "").expect(0);
    assert!(!key.exists());
    let short = finish(cli.command(&["list"]).env("CHATTREE_SECRET_KEY", "ab"), "");
    assert_contains(short.expect(2).stderr, "CHATTREE_SECRET_KEY");

    cli.ok(&["list"]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&key.metadata().unwrap()) & 0o777, 0o600);
    fs::write(&key, "damaged").unwrap();
    assert_contains(cli.error(&["list"], 2, "home"), "secret.key");
    assert_eq!(fs::read_to_string(&key).unwrap(), "damaged");
}

#[test]
fn processes_that_start_on_a_new_home_together_agree_on_its_key() {
    let cli = Chattree::new();
    let keys = ["a", "b", "c", "d", "e", "f"];
    cli.relay(json!({"settings": keys.map(|key| json!({"key": key, "isSecret": true}))}));
    std::thread::scope(|scope| {
        for key in keys {
            let cli = &cli;
            scope.spawn(move || cli.ok(&["config", "./relay", key, &format!("secret-{key}")]));
        }
    });
    for key in keys {
        let reply = cli.reply(&["./relay"], "storage.get", json!({"key": key}));
        assert_eq!(reply["data"]["value"], format!("secret-{key}"), "{reply}");
    }
}

#[test]
fn a_broken_cache_stops_nothing() {
    let cli = Chattree::new();
    cli.echo(json!({}));
    cli.ok(&["install", "echo"]);
    let [entry] = &files_under(&cli.path("home/cache"))[..] else { panic!("not one entry") };
    let whole = fs::read(entry).unwrap();
    fs::write(entry, &whole[..whole.len() / 2]).unwrap();
    assert_eq!(cli.ok(&["run", "/echo", "truncated"]), "truncated\n");
    assert_eq!(fs::read(entry).unwrap().len(), whole.len());

    fs::remove_dir_all(cli.path("home/cache")).unwrap();
    cli.write("home/cache", "");
    let done = cli.run(&["run", "/echo", "a file"]).expect(0);
    assert_eq!(done.stdout, "a file\n");
    assert_contains(done.stderr, "warning: plugins will start slowly");
}

#[cfg(target_os = "linux")]
#[test]
fn a_call_runs_in_16_gib_of_address_space() {
    let cli = Chattree::new();
    cli.echo(json!({}));
    let script = r#"ulimit -v 16777216 && exec "$0" run echo small"#;
    let done = finish(cli.program("sh").args(["-c", script, BINARY]), "");
    assert_eq!(done.expect(0).stdout, "small\n");
}
