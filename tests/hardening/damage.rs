//! A home whose files are changed from outside, while it is in use or between uses.

use std::fs;
use std::path::Path;

use chattree_host::{Capability, ErrorKind, Host, HostEvent};
use rusqlite::Connection;
use serde_json::json;

use crate::cli::Chattree;
#[cfg(target_os = "linux")]
use crate::cli::{BINARY, finish, request};
use crate::support::{TestHost, assert_contains, eventually};

type Damage = fn(&Path);

fn truncate(file: &Path) {
    // In another process, since closing a file here would drop this process's locks on it.
    assert!(
        std::process::Command::new("sh")
            .args(["-c", ": > \"$0\""])
            .arg(file)
            .status()
            .unwrap()
            .success()
    );
}

#[tokio::test]
async fn no_damage_to_the_generations_file_hides_a_change() {
    let replace: Damage = |file| {
        fs::write(file.with_extension("new"), "").unwrap();
        fs::rename(file.with_extension("new"), file).unwrap();
    };
    for damage in [replace, |file| fs::remove_file(file).unwrap(), truncate] {
        let host = TestHost::new();
        let probe = host.probe(&["database.sql", "storage.private"]).await;
        probe
            .run(json!([["storage.set", "k", "old"], ["storage.get", "k"], ["database.tables"]]))
            .await;
        let _background = host.start().unwrap();
        tokio::task::yield_now().await;
        damage(&host.home().join("generations"));

        let other = host.reopen();
        probe.on(&other).ok(json!(["storage.set", "k", "new"])).await;
        other.revoke("probe", [Capability::DatabaseSql]).unwrap();
        probe.refused("PermissionDenied", json!(["database.tables"])).await;
        assert_eq!(probe.ok(json!(["storage.get", "k"])).await, "new");

        // A host that makes no call still hears of changes, the second as well as the first.
        let mut events = host.events();
        for change in [Host::disable, Host::enable] {
            change(&other, "probe").unwrap();
            eventually("it is woken", async || {
                events.try_next() == Some(HostEvent::PluginsChanged)
            })
            .await;
        }
    }
}

#[tokio::test]
async fn no_write_is_acknowledged_once_the_home_is_gone() {
    let damages: [(Damage, &str); 5] = [
        (|home| fs::rename(home, home.with_extension("moved")).unwrap(), "moved or deleted"),
        (|home| fs::remove_dir_all(home).unwrap(), "moved or deleted"),
        (
            |home| fs::remove_file(home.join("state.sqlite-wal")).unwrap(),
            "state.sqlite-wal was moved",
        ),
        (|home| truncate(&home.join("state.sqlite")), "state.sqlite was emptied"),
        (|home| truncate(&home.join("state.sqlite-wal")), "state.sqlite-wal was emptied"),
    ];
    for (damage, cause) in damages {
        let host = TestHost::new();
        let capabilities = ["database.sql", "storage.private", "files.write"];
        let probes = [host.probe(&capabilities).await, host.extension("resident", json!([])).await];
        let writes = json!([
            ["core.log", "Info", "x"],
            ["storage.set", "k", "v"],
            ["database.execute", "CREATE TABLE IF NOT EXISTS t(x)"],
            ["files.write", "a.txt", []]
        ]);
        for probe in &probes {
            assert!(probe.run(writes.clone()).await[1..].iter().all(|it| it.get("Ok").is_some()));
        }
        damage(host.home());
        let was_there = host.home().exists();
        for probe in &probes {
            // The call fails as a whole if it is the one that notices.
            let results = probe.try_run(writes.clone()).await.unwrap_or_default();
            assert!(results.iter().skip(1).all(|it| it.get("Err").is_some()), "{results:?}");
        }
        assert_contains(host.check_home().unwrap_err(), cause);
        assert_eq!(host.invoke("/probe []").await.unwrap_err().kind(), ErrorKind::Home);
        assert_eq!(host.home().exists(), was_there);
    }
}

#[tokio::test]
async fn writes_after_a_plugins_log_was_lost_reach_the_disk() {
    for damage in [(|file| fs::remove_file(file).unwrap()) as Damage, truncate] {
        let host = TestHost::new();
        let probe = host.probe(&["database.sql"]).await;
        probe.ok(json!(["database.execute", "CREATE TABLE before(x)"])).await;
        let folder = host.home().join("plugins/org.example.probe");
        damage(&folder.join("database.sqlite-wal"));
        probe.ok(json!(["database.execute", "CREATE TABLE after(x)"])).await;
        // A copy of the files is what a kill would leave.
        let copy = std::process::Command::new("cp")
            .arg("-r")
            .arg(folder)
            .arg(host.scratch().join("copy"))
            .status();
        assert!(copy.unwrap().success());
        let db = Connection::open(host.scratch().join("copy/database.sqlite")).unwrap();
        db.execute("INSERT INTO after VALUES(1)", []).unwrap();
    }
}

#[tokio::test]
async fn a_home_that_is_moved_back_works_again() {
    let host = TestHost::new();
    let (probe, away) = (host.probe(&["storage.private"]).await, host.scratch().join("away"));
    fs::rename(host.home(), &away).unwrap();
    assert_eq!(host.disable("probe").unwrap_err().kind(), ErrorKind::Home);
    fs::rename(&away, host.home()).unwrap();
    probe.ok(json!(["storage.set", "k", "v"])).await;
}

#[test]
fn a_used_home_without_its_database_is_reported_and_left_alone() {
    for (damage, cause) in
        [(truncate as Damage, "is empty"), (|file| fs::remove_file(file).unwrap(), "is missing")]
    {
        let cli = Chattree::new();
        cli.ok(&["list"]);
        damage(&cli.path("home/state.sqlite"));
        assert_contains(cli.error(&["list"], 2, "home"), cause);
        assert_eq!(fs::metadata(cli.path("home/state.sqlite")).map_or(0, |it| it.len()), 0);
    }
}

#[test]
fn a_database_that_is_a_link_is_no_damage() {
    let cli = Chattree::new();
    cli.add_echo(json!({}));
    fs::rename(cli.path("home/state.sqlite"), cli.path("elsewhere.sqlite")).unwrap();
    std::os::unix::fs::symlink(cli.path("elsewhere.sqlite"), cli.path("home/state.sqlite"))
        .unwrap();
    assert_eq!(cli.json(&["disable", "/echo"], 0)["enabled"], false);
}

#[test]
fn databases_that_a_copy_took_out_of_wal_mode_are_put_back() {
    let cli = Chattree::new();
    cli.relay(json!({"capabilities": ["database.sql"]}));
    cli.ok(&["install", "./relay", "--grant-all"]);
    let query = || cli.reply(&["/relay"], "database.query", json!({"sql": "SELECT 1"}));
    let set_mode = |change: &str| {
        ["home/state.sqlite", "home/plugins/org.example.relay/database.sqlite"].map(|file| {
            let db = Connection::open(cli.path(file)).unwrap();
            db.query_row(&format!("PRAGMA journal_mode{change}"), [], |row| row.get::<_, String>(0))
                .unwrap()
        })
    };
    query();
    assert_eq!(set_mode(" = DELETE"), ["delete"; 2]);
    query();
    assert_eq!(set_mode(""), ["wal"; 2]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "interop: it mounts a small disk, as root or in a user namespace"]
fn interop_purging_works_on_a_full_disk() {
    const SCRIPT: &str = r#"set -e; mkdir disk; mount -t tmpfs -o size=16m tmpfs disk; export CHATTREE_HOME=disk/home
        "$0" install ./relay --grant-all; for request; do "$0" run /relay "$request" | grep -q '"success":true'; done
        cat /dev/zero > disk/filler || true
        for _ in $(seq 20); do "$0" list; cat /dev/zero >> disk/filler || true; done
        "$0" backup home.zip
        "$0" uninstall relay --purge
        test ! -e disk/home/plugins/org.example.relay; "$0" --json list"#;
    let entries =
        (0..20).map(|key| request("storage.set", json!({"key": key, "value": "x".repeat(50_000)})));
    let table =
        request("database.execute", json!({"sql": "CREATE TABLE t AS SELECT randomblob(2000000)"}));
    for requests in [entries.collect(), vec![table]] {
        let cli = Chattree::new();
        cli.relay(json!({"capabilities": ["database.sql", "storage.private"]}));
        let mut command = cli.program("unshare");
        let shell = command
            .args(["--map-root-user", "--mount", "sh", "-c", SCRIPT, BINARY])
            .args(&requests);
        let printed = finish(shell, "").expect(0).stdout;
        assert_contains(&printed, "Removed org.example.relay and its data");
        assert!(!printed.lines().last().unwrap().contains("relay"), "{printed}");
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "interop: it mounts a file, as root or in a user namespace"]
fn interop_a_restore_that_cannot_replace_a_mounted_file_leaves_the_old_home() {
    const SCRIPT: &str =
        r#"mount --bind home/config.toml home/config.toml; "$0" restore home.zip --force"#;
    let cli = Chattree::new();
    cli.write("home/config.toml", "");
    cli.ok(&["list"]);
    cli.ok(&["backup", "home.zip"]);
    cli.add_echo(json!({}));
    let mut shell = cli.program("unshare");
    let refused =
        finish(shell.args(["--map-root-user", "--mount", "sh", "-c", SCRIPT, BINARY]), "");
    assert_contains(refused.expect(2).stderr, "config.toml cannot be moved");
    assert_eq!(cli.ok(&["run", "/echo", "still here"]).trim(), "still here");
}
