//! A process writes, backs up or restores until it is killed or its disk is full. `CHATTREE_KILLS` sets how often.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use chattree_host::backup::{self, BackupOptions, RestoreOptions};
use chattree_host::{Capability, Host, InstallOptions, Package, Request};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::{CHILD, setting, this_test_again};
use crate::support::{RUNTIME, Relay, TestHost, files_under, package};

/// The last round in which each kind of write was acknowledged.
type Acknowledged = HashMap<String, u64>;

/// A plugin whose version, command and code all tell which of its releases it is.
fn release(round: u64) -> Package {
    let side = round % 2;
    let code = format!(
        r#"(module (memory (export "memory") 1) (data (i32.const 1024) "{side}") (func (export "run") (param i32 i32) (result i32) (i32.const 1)))"#
    );
    let manifest = json!({"version": format!("1.0.{round}"), "primaryCommand": format!("side{side}"), "entrypoint": "run"});
    package("updated", code, manifest)
}

async fn set_up() -> (TestHost, Relay) {
    let host = TestHost::new();
    let relay = host.relay(&["database.sql", "scheduler.task"]).await;
    relay
        .ok("database.execute", json!({"sql": "CREATE TABLE ledger(round, amount, filler)"}))
        .await;
    (host, relay)
}

/// The last round whose write to the plugin's database the child has acknowledged.
static WRITTEN: AtomicU64 = AtomicU64::new(0);

fn back_up_until_killed(home: &Path) {
    loop {
        let round = WRITTEN.load(SeqCst);
        backup::create(home, home.with_extension("zip"), BackupOptions::new()).unwrap();
        if round > 0 {
            println!("\ndone backup {round}");
        }
    }
}

/// The child's part. It ends at the first write that fails.
async fn write_until_stopped(home: &Path) -> Option<()> {
    let first: u64 = setting("FIRST_ROUND", 0);
    let host = Host::builder(home).build().ok()?;
    let call = async |api: &str, operation: &str, payload: Value| {
        let request = json!({"api": api, "operation": operation, "payload": payload});
        let output = host.invoke(Request::text("relay", format!(">{request}"))).await.ok()?;
        output.text()[1..].starts_with(r#"{"success":true"#).then_some(())
    };
    if setting("WITH_BACKUPS", 0) == 1 {
        let home = home.to_owned();
        std::thread::spawn(move || back_up_until_killed(&home));
    }
    for round in first.. {
        let acknowledge = |what: &str| println!("\ndone {what} {round}");
        call("storage", "set", json!({"key": "round", "value": round})).await?;
        acknowledge("storage");
        let entry = |amount: i64| json!({"sql": "INSERT INTO ledger VALUES(?, ?, randomblob(20000))", "params": [round, amount]});
        call("database", "transaction", json!({"statements": [entry(1), entry(-1)]})).await?;
        acknowledge("sql");
        WRITTEN.store(round, SeqCst);
        if round % 5 == 0 {
            host.purge("org.example.updated").await.ok();
            acknowledge("purge");
        }
        host.install_with(
            &release(round),
            InstallOptions::new().grant([Capability::StoragePrivate]),
        )
        .await
        .ok()?;
        acknowledge("install");
        let task = json!({"taskId": round.to_string(), "targetAction": "relay", "scheduledAt": "2020-01-01T00:00:00Z"});
        call("scheduler", "schedule", task).await?;
        acknowledge("task");
        host.run_due().await.ok()?;
    }
    Some(())
}

async fn check(home: &Path, relay: &Relay, acknowledged: &Acknowledged) {
    let host = Host::builder(home).runtime(&RUNTIME).build().unwrap();
    let relay = Relay::new(&host, relay.id.clone());
    let last = |what: &str| acknowledged.get(what).copied();
    for path in files_under(host.home())
        .iter()
        .filter(|path| path.extension().is_some_and(|e| e == "sqlite"))
    {
        let verdict: String = Connection::open(path)
            .unwrap()
            .query_row("PRAGMA integrity_check", [], |row| row.get(0))
            .unwrap();
        assert_eq!(verdict, "ok", "{}", path.display());
    }

    let stored = relay.ok("storage.get", json!({"key": "round"})).await;
    assert!(
        stored["value"].as_str().map(|text| text.parse().unwrap()) >= last("storage"),
        "{stored}"
    );
    let ledger = relay
        .ok(
            "database.query",
            json!({"sql": "SELECT total(amount) = 0 AS whole, max(round) AS last FROM ledger"}),
        )
        .await;
    assert!(
        ledger["rows"][0]["whole"] == 1 && ledger["rows"][0]["last"].as_u64() >= last("sql"),
        "{ledger}"
    );

    match host.plugin("org.example.updated") {
        Ok(plugin) => {
            let round: u64 = plugin.manifest().version[4..].parse().unwrap();
            assert!(Some(round) >= last("install"));
            assert_eq!(
                host.invoke(format!("/side{}", round % 2)).await.unwrap().text(),
                (round % 2).to_string()
            );
            assert!(host.plugin(&format!("side{}", 1 - round % 2)).is_err());
        }
        // Only a purge removes it, and that comes between these two.
        Err(error) => {
            assert!(last("install").is_none() || last("sql") > last("install"), "{error}")
        }
    }

    host.run_due().await.unwrap();
    let delivered = host
        .outcomes(Some("relay"), 100)
        .unwrap()
        .into_iter()
        .filter(|outcome| outcome.result["type"] != "error");
    assert!(delivered.filter_map(|outcome| outcome.task?.parse().ok()).max() >= last("task"));
}

/// Runs the child, and if there is a `lifetime`, kills it so long after its first write.
fn run_child(
    home: &Path,
    prelude: &str,
    first_round: u64,
    lifetime: Option<Duration>,
    acknowledged: &mut Acknowledged,
) {
    let mut command = this_test_again(prelude, home);
    let mut child =
        command.env("FIRST_ROUND", first_round.to_string()).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut writes = lines.filter_map(|line| {
        let (what, round) = line.strip_prefix("done ")?.split_once(' ')?;
        Some((what.to_owned(), round.parse().ok()?))
    });
    if let Some(lifetime) = lifetime {
        acknowledged.extend([writes.next().expect("the child writes")]);
        std::thread::sleep(lifetime);
        child.kill().unwrap();
    }
    acknowledged.extend(writes);
    // A killed process has no code, except on Windows.
    let planned = if lifetime.is_none() { Some(0) } else { cfg!(windows).then_some(1) };
    assert_eq!(child.wait().unwrap().code(), planned, "it must end only as planned");
}

#[tokio::test]
async fn nothing_acknowledged_is_lost_to_kill_9() {
    if let Some(home) = std::env::var_os(CHILD) {
        return write_until_stopped(home.as_ref()).await.unwrap();
    }
    let ((host, relay), mut acknowledged) = (set_up().await, Acknowledged::new());
    let mut random = fastrand::Rng::with_seed(setting("CHATTREE_SEED", 1));
    for kill in 1..=setting("CHATTREE_KILLS", 20) {
        let lifetime = Duration::from_micros(random.u64(..150_000));
        if kill % 4 == 0 {
            // A backup takes longer than a round, and kills should meet every part of it.
            let prelude = "export WITH_BACKUPS=1";
            run_child(host.home(), prelude, kill * 1000 + 1, Some(5 * lifetime), &mut acknowledged);
            check_backup(host.home(), &relay, acknowledged.get("backup")).await;
        } else {
            run_child(host.home(), "", kill * 1000 + 1, Some(lifetime), &mut acknowledged);
        }
        check(host.home(), &relay, &acknowledged).await;
        relay.ok("database.execute", json!({"sql": "UPDATE ledger SET filler = NULL"})).await;
    }
    backup::create(host.home(), host.home().with_extension("zip"), BackupOptions::new()).unwrap();
    let drafts = files_under(host.scratch()).into_iter().filter(|path| path.ends_with("draft"));
    assert_eq!(drafts.count(), 0, "a backup removes what killed ones have left");
}

/// The backup, if there is one, is whole and has all that was written before the last one began.
async fn check_backup(home: &Path, relay: &Relay, round: Option<&u64>) {
    let (file, copy) = (home.with_extension("zip"), tempfile::tempdir().unwrap());
    if file.exists() || round.is_some() {
        backup::restore(file, &copy, RestoreOptions::new()).unwrap();
        let written =
            ["storage", "sql"].into_iter().filter_map(|what| Some((what.to_owned(), *round?)));
        check(copy.path(), relay, &written.collect()).await;
    }
}

#[tokio::test]
async fn a_killed_restore_leaves_one_backup_whole() {
    let backup_of = |home: &Path, side: u64| home.with_extension(format!("{side}.zip"));
    if let Some(home) = std::env::var_os(CHILD) {
        for round in setting("FIRST_ROUND", 0).. {
            let options = RestoreOptions::new().force(true);
            backup::restore(backup_of(home.as_ref(), round % 2), &home, options).unwrap();
            println!("\ndone restore {round}");
        }
    }
    let (source, relay) = set_up().await;
    let home = source.scratch().join("restored");
    for side in 0..2 {
        relay.ok("storage.set", json!({"key": "side", "value": side})).await;
        relay
            .ok(
                "database.execute",
                json!({"sql": format!("INSERT INTO ledger VALUES({side}, 0, NULL)")}),
            )
            .await;
        std::fs::write(source.home().join("config.toml"), format!("# {side}")).unwrap();
        backup::create(source.home(), backup_of(&home, side), BackupOptions::new()).unwrap();
    }
    let mut random = fastrand::Rng::with_seed(setting("CHATTREE_SEED", 1));
    for _ in 0..setting("CHATTREE_KILLS", 20).div_ceil(2) {
        let lifetime = Duration::from_micros(random.u64(..60_000));
        run_child(&home, "", random.u64(..2), Some(lifetime), &mut Acknowledged::new());
        let relay =
            Relay::new(&Host::builder(&home).runtime(&RUNTIME).build().unwrap(), relay.id.clone());
        let in_storage = relay.ok("storage.get", json!({"key": "side"})).await["value"].take();
        let rows = relay
            .ok("database.query", json!({"sql": "SELECT max(round) AS side FROM ledger"}))
            .await;
        let in_file = std::fs::read_to_string(home.join("config.toml")).unwrap();
        assert_eq!(
            [&rows["rows"][0]["side"].to_string(), &in_file[2..]],
            [in_storage.as_str().unwrap(); 2]
        );
    }
}

/// A limit on the size of files stands in for the disk, since mounting a small one takes root.
#[cfg(unix)]
#[tokio::test]
async fn nothing_acknowledged_is_lost_to_a_full_disk() {
    if let Some(home) = std::env::var_os(CHILD) {
        write_until_stopped(home.as_ref()).await;
        return;
    }
    let mut random = fastrand::Rng::with_seed(setting("CHATTREE_SEED", 1));
    let mut has_written = false;
    for _ in 0..setting("CHATTREE_KILLS", 20) {
        let ((host, relay), mut acknowledged) = (set_up().await, Acknowledged::new());
        let prelude = format!("trap '' XFSZ; ulimit -f {}", random.u32(800..3000));
        run_child(host.home(), &prelude, 1, None, &mut acknowledged);
        has_written |= acknowledged.contains_key("task");
        check(host.home(), &relay, &acknowledged).await;
    }
    assert!(has_written, "the disk was always full from the start");
}
