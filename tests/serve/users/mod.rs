//! Many users on one server.

mod homes;
mod identity;
mod interop;
mod isolation;
mod places;
mod quotas;
mod shared;
mod tokens;
mod transfer;
mod waking;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Client, Server};
use crate::cli::Chattree;
use crate::cli::resident::until;
use crate::support::guests;

/// The configuration under which a home closes as soon as nothing uses it.
const CLOSE_AT_ONCE: &str = "limits.users.idle_ms = 0";
const NOTHING: [Value; 0] = [];

/// A home that shares `/probe`, which declares these capabilities.
fn sharing_probe(config: &str, capabilities: &[&str]) -> Chattree {
    let cli = Chattree::with_shared_cache();
    cli.write("home/config.toml", config);
    share_probe(&cli, json!({"capabilities": capabilities}));
    cli
}

fn share_probe(cli: &Chattree, manifest: Value) {
    cli.plugin("probe", guests::wasm("guest-probe"), manifest);
    cli.ok(&["install", "./probe", "--shared"]);
}

/// The folders of the users' homes.
fn user_folders(cli: &Chattree) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(cli.home().join("user-homes")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

impl Client {
    /// Sends the same token to this user's routes.
    pub(super) fn under(&self, user: &str) -> Self {
        Self { prefix: format!("/v1/users/{user}/"), ..self.clone() }
    }

    pub(super) fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    /// Adds a user, and gives a client with their own token.
    pub(crate) fn add_user(&self, user: &str) -> Self {
        self.ok("PUT", &format!("/v1/users/{user}"), json!({}));
        let made = self.under(user).ok("POST", "/v1/tokens", json!({}));
        self.under(user).with_token(made["token"].as_str().unwrap())
    }

    /// Grants a plugin all that it declares.
    pub(super) fn grant_all(&self, plugin: &str) -> &Self {
        let path = format!("/v1/plugins/{plugin}");
        for capability in self.get(&path)["capabilities"].as_array().unwrap() {
            let name = capability["name"].as_str().unwrap();
            self.ok("PUT", &format!("{path}/grants/{name}"), Value::Null);
        }
        self
    }

    /// The result of one step of `/probe`.
    pub(crate) fn step(&self, step: Value) -> Value {
        self.probe("probe", json!([step]))[0].take()
    }

    /// Has `/probe` schedule a task.
    pub(super) fn schedule(&self, id: &str, timing: Value) {
        let task = json!({"id": id, "target_action": "probe", "timing": timing});
        let result = self.step(json!(["scheduler.schedule", task]));
        assert!(result.get("Ok").is_some(), "{result}");
    }

    pub(super) fn items(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.get(path)["items"].take()).unwrap()
    }
}

impl Server {
    fn until_all_homes_are_closed(&self) {
        until("the homes close", || (self.metric("chattree_open_homes") == 0.0).then_some(()));
    }
}
