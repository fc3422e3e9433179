//! Writes the record of this version.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use chattree_host::users::{UserChange, Users};
use chattree_host::{Access, Capability, InstallOptions};
use serde_json::{Value, json};
use wit_component::WitPrinter;
use zip::write::SimpleFileOptions;

use super::{contract, folder, home, surface};
use crate::support::{Relay, START, TestHost, files_under, guests, package, relay_wat, repository};

#[tokio::test]
#[ignore = "run once for each release"]
async fn this_release() {
    let release = folder().join(env!("CARGO_PKG_VERSION"));
    fs::create_dir(&release).expect("a version is recorded once");

    let (wit, package) = contract::current();
    let mut printer = WitPrinter::default();
    printer.emit_docs(false).print(&wit, package, &[]).unwrap();
    fs::write(release.join(contract::FILE), printer.output.to_string()).unwrap();
    for name in ["hello-component", "guard"] {
        write_example(name, &release.join(name));
    }
    let lines: String = surface::current().into_iter().map(|line| line + "\n").collect();
    fs::write(release.join(surface::FILE), lines).unwrap();

    let host = home::open(&TestHost::new());
    let calls = populate(&host).await;
    let (users, token) = add_user(&host).await;
    add_choices(&host).await;
    let readings = json!({
        "host": home::host_readings(&host),
        "calls": calls,
        "choices": home::choice_readings(&host).await,
        "userToken": token,
        "user": home::user_readings(&users, &token).await,
    });
    fs::write(release.join(home::READINGS), format!("{readings:#}\n")).unwrap();
    assert_every_table_has_rows(host.home());
    pack(host.home(), &release.join(home::ARCHIVE));
}

fn write_example(name: &str, to: &Path) {
    use sha2::Digest;
    let text = fs::read(repository().join("examples").join(name).join("plugin.json")).unwrap();
    let mut manifest: Value = serde_json::from_slice(&text).unwrap();
    manifest["wasmSha256"] = hex::encode(sha2::Sha256::digest(guests::wasm(name))).into();
    fs::create_dir(to).unwrap();
    fs::write(to.join("plugin.json"), format!("{manifest:#}\n")).unwrap();
    fs::write(to.join(guests::example(name).wasm_path()), guests::wasm(name)).unwrap();
}

/// Stores something of every kind, and gives the calls that read it back.
async fn populate(host: &TestHost) -> Vec<Value> {
    let manifest = json!({
        "capabilities": [
            "database.sql", "files.*", "chattree.*", "scheduler.task", "notifications.send", "calendar.*",
            "email.*", "ai.embeddings", "network.webhook_inbound", "clipboard.read",
        ],
        "settings": [
            {"key": "city", "label": "City", "type": "string"},
            {"key": "token", "label": "Token", "type": "string", "isSecret": true},
        ],
        "inboundWebhooks": [{"id": "news", "path": home::WEBHOOK, "authType": "bearer", "eventType": "news"}],
        "eventConsumers": [{"eventTypes": ["news"], "targetAction": "relay"}],
    });
    let relay = host.relay_as("relay", manifest).await;
    host.revoke("relay", [Capability::ClipboardRead]).unwrap();
    host.set_setting("relay", "city", "Cádiz").unwrap();
    host.set_setting("relay", "token", "sealed").unwrap();
    for (operation, payload) in [
        ("files.write", json!({"name": "a.txt", "content": "kept"})),
        ("core.log", json!({"message": "written down"})),
        ("storage.set", json!({"key": "k", "value": "välue"})),
        ("database.execute", json!({"sql": "CREATE TABLE t AS SELECT 9007199254740993 AS n"})),
        ("chattree.notes.create", json!({"title": "Pets", "content": "a dog"})),
        (
            "chattree.reminders.create",
            json!({"title": "Call", "scheduledAt": "2027-01-01T09:00:00Z"}),
        ),
        (
            "scheduler.schedule",
            json!({"taskId": "daily", "targetAction": "relay", "cronExpression": "0 9 * * *"}),
        ),
        (
            "scheduler.schedule",
            json!({"taskId": "once", "targetAction": "relay", "scheduledAt": START}),
        ),
        ("notifications.send", json!({"title": "Hi", "body": "there"})),
        ("calendar.create", json!({"title": "Lunch", "start": START, "durationMinutes": 30})),
        ("email.config", json!({"email": "a@example.test", "password": "hunter2"})),
        ("ai.index_document", json!({"id": "d", "title": "Birds", "content": "an owl"})),
    ] {
        relay.ok(operation, payload).await;
    }
    host.run_due().await.unwrap();
    home::deliver(host);
    fs::write(host.home().join("secret.key"), hex::encode([7; 32])).unwrap();
    let config = "time_zone = \"Europe/Madrid\"\n\n[limits.storage]\nkeys = 5_000\n";
    fs::write(host.home().join("config.toml"), config).unwrap();

    let mut calls = Vec::new();
    for (operation, payload) in [
        ("storage.get", json!({"key": "k"})),
        ("storage.get", json!({"key": "token"})),
        ("settings.get_all", json!({})),
        ("database.query", json!({"sql": "SELECT * FROM t"})),
        ("chattree.notes.search", json!({"query": "dog"})),
        ("chattree.reminders.list", json!({})),
        ("scheduler.list", json!({})),
        ("ai.search", json!({"query": "an owl"})),
        // The provider answers with the password.
        ("email.send", json!({"to": "b@example.test", "subject": "Hi", "body": "there"})),
    ] {
        calls.push(json!([operation, payload, relay.ok(operation, payload.clone()).await]));
    }
    calls
}

/// What the user has decided beside grants.
async fn add_choices(host: &TestHost) {
    host.relay_as("fetcher", json!({"capabilities": ["network.http"]})).await;
    host.grant_access("fetcher", [Access::Domain("example.test".into())]).unwrap();
    host.allow_tool(&host.tools_of("fetcher").unwrap()[0], true).unwrap();
    host.set_token_budget(None, Some(1234)).unwrap();
    // Only a folder of the recording machine, and a deletion that was cut short, would leave these.
    let db = rusqlite::Connection::open(host.home().join("state.sqlite")).unwrap();
    db.execute_batch(
        "INSERT INTO folder_usage VALUES('org.example.fetcher', 0, 4096);
         INSERT INTO abandoned_folders VALUES('0123456789abcdef0123456789abcdef')",
    )
    .unwrap();
}

/// Adds a user who keeps a secret in a shared plugin, and gives their token.
async fn add_user(server: &TestHost) -> (Users, String) {
    let manifest = json!({
        "capabilities": ["storage.private"],
        "settings": [{"key": "token", "label": "Token", "type": "string", "isSecret": true}],
    });
    let shared = package("shared", relay_wat(4096), manifest);
    let shared = server.install_with(&shared, InstallOptions::new().shared(true)).await.unwrap();
    let users = Users::new(server);
    let change = UserChange::new().time_zone(Some("Asia/Tokyo".into())).calls(Some(3));
    let user = users.put(&"ada".parse().unwrap(), change).await.unwrap();
    let home = users.open(&user).await.unwrap();
    home.host().set_setting("shared", "token", "hers").unwrap();
    let relay = Relay::new(home.host(), shared.id().clone());
    relay.ok("storage.set", json!({"key": "k", "value": "her välue"})).await;
    let (token, _) = users.add_token(&user, "laptop", None).unwrap();
    (users, token)
}

fn assert_every_table_has_rows(home: &Path) {
    let db = rusqlite::Connection::open(home.join("state.sqlite")).unwrap();
    let mut tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
    for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap) {
        let rows = db.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0));
        assert_ne!(rows, Ok(0), "`populate` stores nothing in {table}");
    }
}

/// The host is still open, so the archive is a home as a killed process leaves it.
fn pack(home: &Path, to: &Path) {
    let mut archive = zip::ZipWriter::new(File::create(to).unwrap());
    for path in files_under(home) {
        let name = path.strip_prefix(home).unwrap();
        archive
            .start_file_from_path(name, SimpleFileOptions::default().unix_permissions(0o600))
            .unwrap();
        archive.write_all(&fs::read(path).unwrap()).unwrap();
    }
    archive.finish().unwrap();
}
