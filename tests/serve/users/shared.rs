//! Plugins that the server shares with its users.

use serde_json::{Value, json};

use super::{CLOSE_AT_ONCE, NOTHING, user_folders};
use crate::cli::{Chattree, request};
use crate::distribution::{AUTHOR, Files, STRANGER};
use crate::serve::{Client, Server};
use crate::support::{assert_contains, files_under};

const PLUGIN: &str = "/v1/plugins/relay";

fn serve() -> (Chattree, Server) {
    let cli = Chattree::new();
    cli.write("home/config.toml", CLOSE_AT_ONCE);
    let server = Server::start(&cli);
    (cli, server)
}

fn relay(version: &str, domains: &[&str]) -> Files {
    let manifest = json!({
        "capabilities": ["storage.private", "network.http"],
        "allowedDomains": domains,
        "settings": [{"key": "city", "defaultValue": "Lima"}],
    });
    Files::relay(version, manifest)
}

impl Client {
    #[track_caller]
    fn install(&self, files: &Files, query: &str) -> Value {
        self.request("POST", &format!("/v1/plugins{query}"), files.zip()).expect(200)
    }

    /// The other capability is a normal one, which everybody has.
    fn has_granted_the_network(&self) -> bool {
        let plugin = self.get(PLUGIN);
        let mut declared = plugin["capabilities"].as_array().unwrap().iter();
        declared.any(|it| it["name"] == "network.http" && it["state"] == "granted")
    }

    fn relay(&self, operation: &str, payload: Value) -> String {
        let call = json!({"target": "relay", "text": request(operation, payload)});
        self.request("POST", "/v1/invoke", call.to_string()).json().to_string()
    }

    fn keep(&self, value: &str) {
        self.grant_all("relay").relay("storage.set", json!({"key": "k", "value": value}));
        assert_contains(self.kept(), value);
    }

    fn kept(&self) -> String {
        self.relay("storage.get", json!({"key": "k"}))
    }
}

#[test]
fn it_is_stored_and_compiled_once_and_all_else_is_each_users_own() {
    let (cli, server) = serve();
    let ada = server.add_user("ada");
    server.install(&relay("1.0.0", &[]), "");
    assert_eq!(ada.items("/v1/plugins"), NOTHING);
    assert_eq!(server.install(&relay("1.0.0", &[]), "?shared=true&grantAll=true")["shared"], true);
    let compiled = files_under(&cli.home().join("cache"));

    let bob = server.add_user("bob");
    assert!(!ada.has_granted_the_network());
    ada.keep("adas-own");
    ada.ok("PUT", &format!("{PLUGIN}/settings/city"), json!({"value": "Oslo"}));
    ada.ok("PATCH", PLUGIN, json!({"enabled": false}));
    assert!(!bob.has_granted_the_network());
    assert!(!bob.grant_all("relay").kept().contains("adas-own"));
    assert_eq!(bob.items(&format!("{PLUGIN}/settings"))[0]["value"], "Lima");

    server.until_all_homes_are_closed();
    assert!(!compiled.is_empty() && files_under(&cli.home().join("cache")) == compiled);
    for folder in user_folders(&cli) {
        let db = rusqlite::Connection::open(folder.join("state.sqlite")).unwrap();
        assert_eq!(db.query_row("SELECT count(*) FROM binaries", [], |row| row.get(0)), Ok(0));
        assert!(!folder.join("cache").exists());
    }
}

#[test]
fn an_update_that_widens_a_grant_asks_again_however_long_the_home_was_closed() {
    let (_cli, server) = serve();
    server.install(&relay("1.0.0", &["a.example", "b.example"]), "?shared=true");
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    ada.keep("adas-own");
    bob.keep("bobs-own");
    server.until_all_homes_are_closed();

    server.install(&relay("1.1.0", &["a.example"]), "");
    assert!(ada.has_granted_the_network());
    server.install(&relay("1.2.0", &["a.example", "c.example"]), "?grantAll=true");
    // Beside the last version, this one is no wider.
    server.install(&relay("1.3.0", &["c.example"]), "");
    for user in [&ada, &bob] {
        assert_eq!(user.get(PLUGIN)["version"], "1.3.0");
        assert!(!user.has_granted_the_network());
    }
    assert_contains(bob.kept(), "bobs-own");
}

#[test]
fn another_authors_plugin_with_the_same_id_inherits_no_grant() {
    let (_cli, server) = serve();
    server.install(&relay("1.0.0", &[]).signed(AUTHOR), "?shared=true");
    let ada = server.add_user("ada");
    ada.keep("adas-own");
    server.until_all_homes_are_closed();
    server.install(&relay("1.0.1", &[]).signed(STRANGER), "?trustNewKey=true");
    assert!(!ada.has_granted_the_network());
}

#[test]
fn the_operator_disables_and_removes_it_for_everyone() {
    let (_cli, server) = serve();
    server.install(&relay("1.0.0", &[]), "?shared=true");
    let [ada, bob] = ["ada", "bob"].map(|id| server.add_user(id));
    ada.keep("adas-own");
    bob.ok("PATCH", PLUGIN, json!({"enabled": false}));
    let mut events = ada.follow("/v1/events");

    server.ok("PATCH", PLUGIN, json!({"enabled": false}));
    events.next("pluginsChanged");
    assert_contains(ada.kept(), "disabled");
    let refusal = ada.request("PATCH", PLUGIN, r#"{"enabled": true}"#);
    assert_contains(refusal.error(409, "disabled"), "operator");
    server.ok("PATCH", PLUGIN, json!({"enabled": true}));
    assert_contains(ada.kept(), "adas-own");
    assert_eq!(bob.get(PLUGIN)["enabled"], false);

    assert_contains(ada.request("DELETE", PLUGIN, "").error(409, "conflict"), "disable it");
    server.install(&relay("1.0.0", &[]), "?shared=false");
    assert_eq!(ada.items("/v1/plugins"), NOTHING);
    server.install(&relay("1.0.0", &[]), "?shared=true");
    assert!(!ada.has_granted_the_network());
    assert_contains(ada.grant_all("relay").kept(), "adas-own");

    ada.ok("DELETE", &format!("{PLUGIN}?purge=true"), Value::Null);
    assert!(!ada.grant_all("relay").kept().contains("adas-own"));
    ada.ok("PATCH", PLUGIN, json!({"enabled": false}));
    ada.ok("DELETE", &format!("{PLUGIN}?purge=true"), Value::Null);
    assert_eq!(ada.get(PLUGIN)["enabled"], false);
    server.ok("DELETE", PLUGIN, Value::Null);
    assert_eq!(ada.items("/v1/plugins"), NOTHING);
}

#[test]
fn a_users_own_plugin_goes_before_a_shared_one_with_its_id() {
    let (_cli, server) = serve();
    let (ada, bob, operator) =
        (server.add_user("ada"), server.add_user("bob"), server.under("ada"));
    let refusal = operator.request("POST", "/v1/plugins?shared=true", relay("9.0.0", &[]).zip());
    assert_contains(refusal.error(400, "usage"), "the server's own");
    operator.install(&relay("9.0.0", &[]), "");
    assert_eq!(bob.items("/v1/plugins"), NOTHING);

    server.install(&relay("1.0.0", &[]), "?shared=true");
    assert_eq!([&ada.get(PLUGIN)["version"], &bob.get(PLUGIN)["version"]], ["9.0.0", "1.0.0"]);
    ada.ok("DELETE", PLUGIN, Value::Null);
    assert_eq!(ada.get(PLUGIN)["version"], "1.0.0");
}
