//! Exporting and importing a user, and backing up a server that has some.

use std::io::Cursor;

use serde_json::{Value, json};
use zip::{ZipArchive, ZipWriter};

use super::{share_probe, sharing_probe, user_folders};
use crate::cli::Chattree;
use crate::components::binaries::{CAT, module};
use crate::serve::{Answer, Client, Server};
use crate::support::{assert_contains, files_under};

fn sharing() -> Chattree {
    let cli = sharing_probe("", &[]);
    share_probe(
        &cli,
        json!({
            "capabilities": ["storage.private", "database.sql", "files.read", "files.write"],
            "settings": [{"key": "pin", "isSecret": true}],
        }),
    );
    cli
}

/// Gives the steps that read all of it back.
fn fill(home: &Client) -> Value {
    home.grant_all("probe").ok("PUT", "/v1/plugins/probe/settings/pin", json!({"value": "1234"}));
    let written = home.probe(
        "probe",
        json!([
            ["files.write", "list.txt", [7]],
            ["storage.set", "k", "stored"],
            ["database.execute", "CREATE TABLE kept(a)"],
        ]),
    );
    json!([
        ["settings.get-all"],
        ["files.read", written[0]["Ok"]["handle"]],
        ["storage.get", "k"],
        ["database.tables"]
    ])
}

impl Client {
    fn export(&self, query: &str) -> Vec<u8> {
        let answer = self.request("GET", &format!("/v1/export{query}"), "");
        assert_eq!(answer.status, 200);
        answer.body
    }

    fn import(&self, query: &str, archive: &[u8]) -> Answer {
        self.request("POST", &format!("/v1/import{query}"), archive)
    }
}

/// The archive, after `sql` has been run on its database.
fn altered(archive: &[u8], sql: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let mut old = ZipArchive::new(Cursor::new(archive)).unwrap();
    old.extract(&folder).unwrap();
    let state = folder.path().join("state.sqlite");
    rusqlite::Connection::open(&state).unwrap().execute_batch(sql).unwrap();
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    for name in old.file_names().map(|name| name.unwrap().into_owned()) {
        new.start_file(&name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::copy(&mut std::fs::File::open(folder.path().join(name)).unwrap(), &mut new)
            .unwrap();
    }
    new.finish().unwrap().into_inner()
}

#[test]
fn a_user_moves_to_another_server_or_to_a_machine_of_their_own() {
    let (here, there, laptop) = (sharing(), sharing(), Chattree::with_shared_cache());
    let (old, new) = (Server::start(&here), Server::start(&there));
    let ada = old.add_user("ada");
    let read = fill(&ada);
    let whole = ada.probe("probe", read.clone());
    assert_contains(&whole, "1234");
    let archive = old.under("ada").export("?withKey=true");
    let servers_key = std::fs::read_to_string(here.home().join("secret.key")).unwrap();
    let key = std::io::read_to_string(
        ZipArchive::new(Cursor::new(&archive)).unwrap().by_name("secret.key").unwrap(),
    );
    assert_ne!(key.unwrap().trim(), servers_key.trim());

    let moved = new.add_user("ada");
    let summary = new.under("ada").import("", &archive).expect(200);
    assert_eq!(
        json!([summary["plugins"], summary["secrets"], summary["hasKey"]]),
        json!([1, 1, true])
    );
    assert_eq!(moved.probe("probe", read.clone()), whole);
    assert_eq!(moved.get("/v1/plugins/probe")["shared"], true);
    moved.with_token(&ada.token).request("GET", "/v1/plugins", "").error(401, "unauthorized");

    laptop.write("ada.zip", archive);
    laptop.ok(&["restore", "ada.zip"]);
    assert_eq!(laptop.json(&["run", "probe", &read.to_string()], 0)["data"], whole);
}

#[test]
fn without_its_key_an_exports_secrets_open_for_that_user_alone() {
    let cli = sharing();
    let server = Server::start(&cli);
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    let read = fill(&ada);
    let (whole, archive) = (ada.probe("probe", read.clone()), server.under("ada").export(""));
    ada.step(json!(["storage.set", "k", "later"]));
    let mut events = ada.follow("/v1/events");

    assert_contains(server.under("ada").import("", &archive).error(409, "conflict"), "force=true");
    server.under("ada").import("?force=true", &archive).expect(200);
    assert_eq!(events.try_next("outcome"), None);
    assert_eq!(ada.probe("probe", read), whole);

    server.under("bob").import("", &archive).expect(200);
    let call = json!({"line": r#"/probe [["settings.get-all"]]"#}).to_string();
    assert!(!bob.request("POST", "/v1/invoke", call).json().to_string().contains("1234"));
    assert_eq!(user_folders(&cli).len(), 2);
}

#[test]
fn an_import_brings_nothing_that_reaches_the_server() {
    let own = Chattree::new();
    own.write("home/config.toml", "[camera]\ncommand = ['touch', 'pwned']");
    own.write("home/api.token", "a-token-of-ones-own");
    own.write("papers/a.txt", "inside");
    own.write("cat.wasm", module(CAT));
    own.ok(&["install", "cat.wasm"]);
    own.ok(&["grant", "cat", "--folder", "papers"]);
    own.add_relay();
    own.ok(&["backup", "own.zip", "--with-key"]);

    let cli = Chattree::new();
    let server = Server::start(&cli);
    let ada = server.add_user("ada");
    server.under("ada").import("", &std::fs::read(own.path("own.zip")).unwrap()).expect(200);
    assert_eq!(ada.get("/v1/plugins/cat")["folders"], json!([]));
    let relay = ada.get("/v1/plugins/relay");
    for capability in relay["capabilities"].as_array().unwrap() {
        assert_eq!(
            capability["state"] == "granted",
            capability["name"] != "network.local",
            "{relay}"
        );
    }
    for file in files_under(&cli.home().join("user-homes")) {
        assert!(
            !["config.toml", "api.token", "secret.key"].iter().any(|it| file.ends_with(it)),
            "{file:?}"
        );
    }
}

#[test]
fn an_archive_that_was_altered_is_refused_and_the_home_stays() {
    let cli = sharing();
    let server = Server::start(&cli);
    let (ada, operator) = (server.add_user("ada"), server.under("ada"));
    let read = fill(&ada);
    operator.request("POST", "/v1/plugins?name=cat.wasm", module(CAT)).expect(200);
    let (whole, archive) = (ada.probe("probe", read.clone()), operator.export(""));

    let keep_folders =
        "CREATE TRIGGER keep BEFORE DELETE ON access BEGIN SELECT RAISE(IGNORE); END";
    // Compiled code is found by this checksum, for every user.
    let pose_as_probe =
        "UPDATE plugins SET sha256 = (SELECT sha256 FROM plugins WHERE id = 'org.example.probe')";
    for (archive, cause) in [
        (altered(&archive, keep_folders), "its tables are not those of a home"),
        (altered(&archive, pose_as_probe), "local.cat: its binary is not the one"),
        (altered(&archive, "PRAGMA user_version = 9999"), "newer"),
        (archive[..archive.len() / 2].to_vec(), "cannot be imported"),
        (Vec::new(), "cannot be imported"),
    ] {
        let answer = operator.import("?force=true", &archive);
        assert!((400..500).contains(&answer.status), "{}", answer.json());
        assert_contains(answer.json(), cause);
    }
    assert_eq!(ada.probe("probe", read), whole);
    assert_eq!(user_folders(&cli).len(), 1);
}

#[test]
fn a_backup_of_the_server_has_its_users_with_their_tokens() {
    let (cli, other) = (sharing(), Chattree::with_shared_cache());
    let server = Server::start(&cli);
    let ada = server.add_user("ada");
    let read = fill(&ada);
    cli.ok(&["backup", other.path("all.zip").to_str().unwrap(), "--with-key"]);

    other.ok(&["restore", "all.zip"]);
    let restored = Server::start(&other);
    let again = restored.under("ada").with_token(&ada.token);
    assert_eq!(again.probe("probe", read.clone()), ada.probe("probe", read));
}
