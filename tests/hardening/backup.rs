//! Backing a home up, and restoring it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use chattree_host::backup::{self, BackupOptions, RestoreOptions};
use chattree_host::{ErrorKind, Host};
use rusqlite::Connection;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::cli::Chattree;
use crate::support::{RUNTIME, TestHost, assert_contains, files_under, repository};

/// A home with a stored value, a row, a file, a secret, a configuration and a token.
fn used_home() -> Chattree {
    let cli = Chattree::new();
    let secret = json!({"key": "token", "label": "Token", "type": "string", "isSecret": true});
    cli.relay(json!({"capabilities": ["database.sql", "storage.private", "files.write"], "settings": [secret]}));
    cli.write("home/config.toml", "time_zone = \"Asia/Tokyo\"");
    cli.write("home/uv.lock", "the user's own");
    cli.write("home/api.token", "a-token-of-some-length");
    cli.ok(&["install", "./relay", "--grant-all"]);
    for (operation, payload) in [
        ("storage.set", json!({"key": "k", "value": "saved"})),
        ("storage.set", json!({"key": "token", "value": "hunter2"})),
        ("database.execute", json!({"sql": "CREATE TABLE t AS SELECT 7 AS x"})),
        ("files.write", json!({"name": "code.cwasm", "content": "text"})),
    ] {
        assert_eq!(cli.reply(&["/relay"], operation, payload)["success"], true, "{operation}");
    }
    cli
}

fn stored(cli: &Chattree, key: &str) -> Value {
    cli.reply(&["/relay"], "storage.get", json!({"key": key}))["data"]["value"].take()
}

fn names_in(archive: &Path) -> Vec<String> {
    let mut archive = ZipArchive::new(fs::File::open(archive).unwrap()).unwrap();
    let indices = 0..archive.len();
    let name =
        |index| String::from_utf8(archive.by_index(index).unwrap().name_raw().to_vec()).unwrap();
    let mut names: Vec<_> = indices.map(name).collect();
    names.sort();
    names
}

fn contents(home: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let mut files: Vec<_> =
        files_under(home).into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect();
    files.sort();
    files
}

/// A copy of `home.zip` as `changed.zip`, without the entry `dropped` and with what `add` writes.
fn changed_backup(cli: &Chattree, dropped: &str, add: impl FnOnce(&mut ZipWriter<fs::File>)) {
    let mut archive = ZipArchive::new(fs::File::open(cli.path("home.zip")).unwrap()).unwrap();
    let mut changed = ZipWriter::new(fs::File::create(cli.path("changed.zip")).unwrap());
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).unwrap();
        if entry.name_raw() != dropped.as_bytes() {
            changed.raw_copy_file(entry).unwrap();
        }
    }
    add(&mut changed);
    changed.finish().unwrap();
}

fn entry(name: &str, content: &[u8]) -> impl FnOnce(&mut ZipWriter<fs::File>) {
    move |zip| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
}

#[test]
fn a_backup_is_private_and_has_the_key_and_the_token_only_on_request() {
    let cli = used_home();
    assert_contains(cli.run(&["backup", "home.zip"]).expect(0).stderr, "--with-key");
    assert_eq!(fs::metadata(cli.path("home.zip")).unwrap().permissions().mode() & 0o777, 0o600);
    let names = names_in(&cli.path("home.zip"));
    let last_parts: Vec<_> = names.iter().map(|name| name.rsplit('/').next().unwrap()).collect();
    assert_eq!(
        last_parts,
        [
            "chattree-backup.json",
            "config.toml",
            "database.sqlite",
            "code.cwasm",
            "state.sqlite",
            "uv.lock"
        ]
    );

    assert_eq!(cli.json(&["backup", "home.zip", "--with-key"], 0)["hasKey"], true);
    let added: Vec<_> =
        names_in(&cli.path("home.zip")).into_iter().filter(|name| !names.contains(name)).collect();
    assert_eq!(added, ["api.token", "secret.key"]);
    let other = Chattree::new();
    assert_eq!(other.json(&["restore", cli.path("home.zip").to_str().unwrap()], 0)["plugins"], 1);
    assert_eq!([stored(&other, "k"), stored(&other, "token")], ["saved", "hunter2"]);
    assert_eq!(
        other.reply(&["/relay"], "database.query", json!({"sql": "SELECT x FROM t"}))["data"]["rows"],
        json!([{"x": 7}])
    );
    assert!(
        files_under(&other.home())
            .iter()
            .any(|path| path.ends_with("code.cwasm") && fs::read(path).unwrap() == b"text")
    );
    assert_eq!(
        fs::metadata(other.path("home/secret.key")).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_used_home_is_replaced_only_by_force_and_keeps_its_key_however_broken_it_is() {
    let cli = used_home();
    cli.ok(&["backup", "home.zip"]);
    cli.write("home/notes.txt", "mine");
    cli.write("home/plugins/org.example.later/database.sqlite", "");
    cli.write("home/config.toml", "not toml");
    cli.write("home/state.sqlite", "");
    assert_contains(cli.error(&["restore", "home.zip"], 2, "conflict"), "--force");
    cli.ok(&["restore", "home.zip", "--force"]);
    assert_eq!([stored(&cli, "k"), stored(&cli, "token")], ["saved", "hunter2"]);
    assert_eq!(
        ["notes.txt", "plugins/org.example.later"].map(|name| cli.home().join(name).exists()),
        [true, false]
    );
}

#[test]
fn a_home_in_use_is_not_restored_and_no_backup_goes_into_a_home_or_comes_from_nothing() {
    let cli = used_home();
    let host = Host::builder(cli.home()).runtime(&RUNTIME).build().unwrap();
    cli.ok(&["backup", "home.zip"]);
    assert_contains(cli.error(&["restore", "home.zip", "--force"], 2, "conflict"), "in use");
    drop(host);
    cli.ok(&["restore", "home.zip", "--force"]);

    assert_contains(cli.error(&["backup", "home/inside.zip"], 2, "usage"), "inside the home");
    let good = fs::read(cli.path("home.zip")).unwrap();
    assert_contains(
        cli.error(&["backup", "home.zip", "--home", "typo"], 2, "not-found"),
        "no home",
    );
    assert!(fs::read(cli.path("home.zip")).unwrap() == good && !cli.path("typo").exists());
}

#[test]
fn an_archive_that_no_backup_would_be_changes_nothing() {
    let cli = used_home();
    cli.ok(&["backup", "home.zip"]);
    let state_with = |sql: &str| {
        fs::copy(cli.path("home/state.sqlite"), cli.path("copy.sqlite")).unwrap();
        Connection::open(cli.path("copy.sqlite")).unwrap().execute_batch(sql).unwrap();
        fs::read(cli.path("copy.sqlite")).unwrap()
    };
    let (newer, escaping) = (
        state_with("PRAGMA user_version = 999"),
        state_with("INSERT INTO owners(id) VALUES('../..')"),
    );
    let before = contents(&cli.home());
    let refusal = |options: RestoreOptions| {
        let [old, new] = ["home", "new"].map(|home| {
            backup::restore(cli.path("changed.zip"), cli.path(home), options.force(true))
        });
        assert!(contents(&cli.home()) == before && new.is_err() && !cli.path("new").exists());
        old.unwrap_err()
    };
    for (dropped, name, content, problem) in [
        ("", "../outside", &b""[..], "points outside"),
        ("", "/absolute", b"", "points outside"),
        ("", r"a\..\..\outside", b"", "points outside"),
        ("", "Cache/code", b"", "compiled code"),
        ("", "elsewhere/code.cwasm", b"", "compiled code"),
        ("", "state.sqlite-wal", b"", "running host"),
        ("", "restore.ready/x", b"", "running host"),
        ("state.sqlite", "state.sqlite", &[7; 8192], "damaged"),
        ("state.sqlite", "state.sqlite", b"", "damaged"),
        ("state.sqlite", "state.sqlite", &newer, "newer release"),
        ("state.sqlite", "state.sqlite", &escaping, "is no id"),
        ("state.sqlite", "other", b"", "has no state.sqlite"),
        ("chattree-backup.json", "other", b"", "not a backup"),
    ] {
        changed_backup(&cli, dropped, entry(name, content));
        assert_contains(refusal(RestoreOptions::new()), problem);
    }
    changed_backup(&cli, "", |zip| {
        zip.add_symlink("plugins/link", "/", SimpleFileOptions::default()).unwrap()
    });
    assert_contains(refusal(RestoreOptions::new()), "is a link");
    changed_backup(&cli, "", entry("zeros", &vec![0; 4 << 20]));
    assert_eq!(refusal(RestoreOptions::new().max_bytes(4 << 20)).kind(), ErrorKind::InputTooLarge);

    let whole = fs::read(cli.path("home.zip")).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for bytes in [&whole[..whole.len() / 2], &flipped] {
        cli.write("changed.zip", bytes);
        assert_contains(refusal(RestoreOptions::new()), "damaged or incomplete");
    }
}

#[test]
fn a_restore_that_was_killed_at_any_step_leaves_the_old_home_or_the_new() {
    let cli = used_home();
    cli.ok(&["backup", "home.zip"]);
    for (folder, moved, expected) in [
        ("restore.partial", None, "later"),
        ("restore.ready", None, "saved"),
        ("restore.moving", Some("state.sqlite"), "saved"),
    ] {
        cli.reply(&["/relay"], "storage.set", json!({"key": "k", "value": "later"}));
        let staged = cli.home().join(folder);
        backup::restore(cli.path("home.zip"), &staged, RestoreOptions::new()).unwrap();
        if let Some(name) = moved {
            fs::remove_dir_all(cli.path("home/plugins")).unwrap();
            fs::remove_file(cli.path("home/config.toml")).unwrap();
            fs::remove_file(cli.path("home/uv.lock")).unwrap();
            fs::rename(staged.join(name), cli.home().join(name)).unwrap();
        }
        assert_eq!(stored(&cli, "k"), expected, "{folder}");
        assert_eq!(
            cli.reply(&["/relay"], "database.query", json!({"sql": "SELECT x FROM t"}))["success"],
            true
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn storage_and_database_are_of_one_moment_while_a_plugin_writes_both() {
    let host = TestHost::new();
    let probe = host.probe(&["database.sql", "storage.private"]).await;
    probe
        .run(json!([
            ["database.execute", "CREATE TABLE t AS SELECT 0 AS n, randomblob(3000000)"],
            ["database.execute", "CREATE TABLE last AS SELECT 0 AS n"],
            ["storage.set", "n", "0"]
        ]))
        .await;
    let stop = std::sync::Arc::new(AtomicBool::new(false));
    let (writer, stopped) = (probe.clone(), stop.clone());
    let writing = tokio::spawn(async move {
        for n in (1..).take_while(|_| !stopped.load(SeqCst)) {
            writer
                .run(json!([
                    ["storage.set", "n", n.to_string()],
                    ["database.execute", format!("UPDATE last SET n = {n}")]
                ]))
                .await;
        }
    });
    let mut moments = Vec::new();
    for round in 0..4 {
        let (file, copy) =
            (host.scratch().join("home.zip"), host.scratch().join(round.to_string()));
        backup::create(host.home(), &file, BackupOptions::new()).unwrap();
        backup::restore(&file, &copy, RestoreOptions::new()).unwrap();
        let probe = probe.on(&Host::builder(copy).runtime(&RUNTIME).build().unwrap());
        let in_storage: i64 =
            probe.ok(json!(["storage.get", "n"])).await.as_str().unwrap().parse().unwrap();
        let in_database = probe.ok(json!(["database.query", "SELECT n FROM last"])).await["rows"]
            [0][0]["Integer"]
            .as_i64()
            .unwrap();
        assert!((0..=1).contains(&(in_storage - in_database)), "{in_storage} and {in_database}");
        moments.push(in_storage);
    }
    stop.store(true, SeqCst);
    writing.await.unwrap();
    assert!(moments[0] < moments[3], "nothing was written meanwhile");
}

#[test]
fn a_released_home_is_backed_up_in_its_own_format_and_opens_after_a_restore() {
    let cli = Chattree::new();
    let released = fs::File::open(repository().join("tests/compatibility/1.0.0/home.zip")).unwrap();
    ZipArchive::new(released).unwrap().extract(cli.path("old")).unwrap();
    let format = |home: &str| {
        let state = Connection::open(cli.path(home).join("state.sqlite")).unwrap();
        state.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0)).unwrap()
    };
    let backed_up = cli.json(&["backup", "home.zip", "--home", "old"], 0);
    cli.ok(&["restore", "home.zip"]);
    assert_eq!([format("old"), format("home")], [6, 6]);
    assert!(backed_up["plugins"].as_u64() > Some(0));
    assert_eq!(cli.ok(&["--json", "list"]), cli.ok(&["--json", "list", "--home", "old"]));
}
