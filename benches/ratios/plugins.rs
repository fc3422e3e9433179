//! A host as an embedder gets it, and the plugins that are measured.

use chattree_host::{Capability, Content, Host, InstallOptions, Limits, Package, Request, Runtime};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::guests;
use crate::stopwatch::{TOKIO, Work, giving};

pub(crate) const GREETING: &str = "Hello, World";
pub(crate) const HELLO: &str = include_str!("../../examples/hello/plugin.wat");
pub(crate) const READER: &str = include_str!("../guests/reader.wat");
pub(crate) const ECHO: &str = include_str!("../guests/echo.wat");

pub(crate) struct Installation {
    pub(crate) host: Host,
    pub(crate) home: TempDir,
}

impl Installation {
    pub(crate) fn new() -> Self {
        Self::with_limits(Limits::default())
    }

    pub(crate) fn with_limits(limits: Limits) -> Self {
        // The system's temporary folder may be in memory.
        let home = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut host = Host::builder(&home).limits(limits);
        if crate::has_pagemap_scan() {
            std::fs::write(home.path().join("config.toml"), "runtime.pagemap_scan = true").unwrap();
            host = host.runtime(&Runtime::builder().pagemap_scan(true).build().unwrap());
        }
        Self { host: host.build().unwrap(), home }
    }

    /// Installs a [`package`] with all that it declares.
    pub(crate) fn add(&self, name: &str, code: impl AsRef<[u8]>, manifest: Value) -> &Self {
        let options = InstallOptions::new().grant(Capability::ALL.iter().copied());
        TOKIO.block_on(self.host.install_with(&package(name, code, manifest), options)).unwrap();
        self
    }

    pub(crate) fn add_legacy(&self, name: &str, wat: &str) -> &Self {
        let entrypoint = (wat != ECHO).then_some("hello");
        self.add(name, wat, json!({"primaryCommand": name, "entrypoint": entrypoint}))
    }

    pub(crate) fn add_hellos(&self) -> &Self {
        TOKIO.block_on(self.host.install(&guests::example("hello-component"))).unwrap();
        self.add_legacy("hello", HELLO)
    }

    pub(crate) fn add_resident(&self) -> &Self {
        let manifest = json!({"capabilities": ["commands.register"]});
        self.add("extension", guests::wasm("bench-resident"), manifest)
    }

    pub(crate) fn add_worker(&self) -> &Self {
        let tools = ["echo", "sql", "get", "set", "query", "sort"]
            .map(|command| json!({"command": command}));
        self.add(
            "worker",
            guests::wasm("bench-worker"),
            json!({"tools": tools, "capabilities": ["storage.private", "database.sql"]}),
        )
    }

    /// Leaves the home to other processes. The last one to close a database has more to do.
    pub(crate) fn close(self) -> TempDir {
        self.home
    }

    pub(crate) fn greeting(&self, command: &'static str) -> Work<'_> {
        giving(GREETING, async move || self.call(command, "World").await)
    }

    pub(crate) async fn call(&self, command: &str, text: &str) -> String {
        text_of(&self.host, Request::text(command, text)).await
    }
}

/// `org.example.<name>`, from a binary or WebAssembly text.
pub(crate) fn package(name: &str, code: impl AsRef<[u8]>, mut manifest: Value) -> Package {
    let identity = json!({"id": format!("org.example.{name}"), "version": "1.0.0", "name": name});
    manifest.as_object_mut().unwrap().extend(identity.as_object().unwrap().clone());
    Package::from_parts(&manifest.to_string(), wat::parse_bytes(code.as_ref()).unwrap()).unwrap()
}

pub(crate) async fn text_of(host: &Host, request: Request) -> String {
    match host.invoke(request).await.unwrap().content {
        Content::Text(text) => text,
        other => panic!("not text: {other:?}"),
    }
}
