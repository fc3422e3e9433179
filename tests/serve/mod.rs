//! `chattree serve`, over real sockets. Every answer and event is held against the server's own
//! OpenAPI description.

mod access;
mod bad_input;
mod bridge;
mod calls;
mod chat;
mod client;
mod conformance;
mod console;
pub(crate) mod device;
mod extensions;
mod foreign;
mod interop;
mod lifetime;
mod login;
mod mcp;
#[cfg(target_os = "linux")]
mod memory;
mod plugins;
mod questions;
mod replay;
mod review;
mod sources;
mod users;
mod watching;
mod webhooks;

use std::ops::Deref;
use std::process::Command;
use std::sync::Arc;

use crate::cli::Chattree;
use crate::cli::resident::Resident;
use crate::support::{file_contains, files_under};
use client::{Answer, Client, EventStream};

/// The process, and the operator's client of it.
pub(crate) struct Server {
    process: Resident,
    client: Client,
}

fn serve_command(cli: &Chattree) -> Command {
    cli.command(&["serve", "--json", "--listen", "127.0.0.1:0"])
}

/// Whether any file of the home, other than compiled code, has this text.
fn is_on_disk(cli: &Chattree, text: &str) -> bool {
    let files = files_under(&cli.home());
    let mut own = files.iter().filter(|file| !file.starts_with(cli.home().join("cache")));
    own.any(|file| file_contains(file, text))
}

impl Server {
    pub(crate) fn start(cli: &Chattree) -> Self {
        // On a loaded machine, a test can be slow to send.
        Self::with(cli, &["--client-timeout", "600"])
    }

    fn with(cli: &Chattree, options: &[&str]) -> Self {
        Self::launch(serve_command(cli).args(options), None)
    }

    fn launch(command: &mut Command, token: Option<&str>) -> Self {
        let process = Resident::start(command);
        let started = process.next_json();
        let stored = || std::fs::read_to_string(started["tokenFile"].as_str().unwrap()).unwrap();
        let token = token.map_or_else(stored, str::to_owned).trim().to_owned();
        let address = started["url"].as_str().unwrap().replace("http://", "");
        let mut client =
            Client { address, token, description: Arc::default(), prefix: "/v1/".into() };
        client.description = Answer::read(client.begin("GET", "/openapi.json", "")).json().into();
        Self { process, client }
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}
