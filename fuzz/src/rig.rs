//! A host in a temporary folder, with legacy modules that hand it the fuzzer's input.

use std::fs;

use chattree_host::network::NetworkOptions;
use chattree_host::providers::Providers;
use chattree_host::providers::desktop::{VdirCalendars, VdirContacts};
use chattree_host::{
    Capability, Host, InstallOptions, Output, Package, Request, Result, SecretKey,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::post::Post;

/// Nothing that leaves the folder, since a generated address could be anyone's.
const CAPABILITIES: &[&str] = &[
    "calendar.*",
    "chat.history.read",
    "chattree.*",
    "contacts.*",
    "database.sql",
    "files.*",
    "notifications.*",
    "scheduler.task",
    "ui.components",
];

pub(crate) struct Rig {
    host: Host,
    tokio: tokio::runtime::Runtime,
    folder: TempDir,
    pub(crate) echo: Vec<u8>,
    pub(crate) post: Post,
}

impl Rig {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let vdir = folder.path().join("vdir");
        let providers =
            Providers::new().calendar(VdirCalendars::new(&vdir)).contacts(VdirContacts::new(&vdir));
        let builder = Host::builder(folder.path().join("home")).providers(providers);
        let post = Post::start();
        let network = NetworkOptions::new().root_certificates(&post.certificate).unwrap();
        let builder = builder
            .network(network.private_mail_host("127.0.0.1"))
            .secret_key(SecretKey::from([7; 32]));
        let host = tokio.block_on(async { builder.time_zone("Europe/Madrid").build().unwrap() });

        let echo = wat::parse_str(include_str!("../../tests/support/echo.wat")).unwrap();
        let relay = include_str!("../../tests/support/relay.wat").replace("REPLY_BYTES", "8000000");
        let relay = wat::parse_str(relay).unwrap();
        for (command, entrypoint, wasm, capabilities) in [
            ("echo", "run", echo.clone(), CAPABILITIES),
            ("relay", "chattree_dispatch", relay.clone(), CAPABILITIES),
            // Its requests are fixed, and name only `post`.
            ("mail", "chattree_dispatch", relay, &["email.*"]),
        ] {
            let manifest = json!({
                "id": format!("org.example.{command}"), "version": "1.0.0", "name": command,
                "primaryCommand": command, "entrypoint": entrypoint, "capabilities": capabilities,
                "outputOffset": 0x20_0000, "maxMemoryPages": 1024, "maxPayloadSizeBytes": 16 << 20,
            });
            let package = Package::from_parts(&manifest.to_string(), wasm).unwrap();
            let options = InstallOptions::new().grant(Capability::ALL.iter().copied());
            tokio.block_on(host.install_with(&package, options)).unwrap();
        }
        Self { host, tokio, folder, echo, post }
    }

    pub(crate) fn invoke(&self, request: Request) -> Result<Output> {
        self.tokio.block_on(self.host.invoke(request))
    }

    /// A mark, and the reply to `request`; nothing if the call ran into a limit.
    pub(crate) fn relay(&self, request: &str) -> String {
        let output = self.invoke(Request::text("relay", format!(">{request}")));
        output.map(|output| output.text().into_owned()).unwrap_or_default()
    }

    /// The reply to an operation of `email`, with what the server says on each connection.
    pub(crate) fn mail(&self, operation: &str, payload: Value, speeches: &[&[u8]]) -> Value {
        self.post.will_say(speeches);
        let request = json!({"api": "email", "operation": operation, "payload": payload});
        let output = self.invoke(Request::text("mail", format!(">{request}"))).unwrap();
        serde_json::from_str(&output.text()[1..]).unwrap()
    }

    /// Makes `content` the only calendar file and the only contact file.
    pub(crate) fn replace_files(&self, content: &[u8]) {
        let collection = self.folder.path().join("vdir/main");
        fs::create_dir_all(&collection).unwrap();
        for name in ["a.ics", "a.vcf"] {
            // A new inode, so that the change is seen however fine the file system's clock is.
            fs::write(collection.join("new"), content).unwrap();
            fs::rename(collection.join("new"), collection.join(name)).unwrap();
        }
    }
}
