//! Installing from addresses, updating, publishing, and signatures.

#[cfg(target_os = "linux")]
mod interop;
mod registry;
mod signatures;
mod trust;
mod update;
mod web;

use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use chattree_host::signature::{self, CHECKSUMS_FILE, NAMESPACE, SIGNATURE_FILE};
use chattree_host::{Error, Host, Package};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::network::merged;
use crate::network::servers::{self, WebServer, reply};
use crate::support::{TestHost, manifest, relay_wat};

pub(crate) const ID: &str = "org.example.relay";

/// An author's key, made from one byte.
#[derive(Clone, Copy)]
pub(crate) struct Key(u8);

pub(crate) const AUTHOR: Key = Key(1);
pub(crate) const STRANGER: Key = Key(2);

impl Key {
    fn private(self) -> PrivateKey {
        Ed25519Keypair::from_seed(&[self.0; 32]).into()
    }

    pub(crate) fn fingerprint(self) -> String {
        self.private().fingerprint(HashAlg::Sha256).to_string()
    }

    fn allowed_line(self) -> String {
        format!("author@example.test {}\n", self.private().public_key().to_openssh().unwrap())
    }

    fn sign(self, namespace: &str, message: &[u8]) -> Vec<u8> {
        let signature = self.private().sign(namespace, HashAlg::Sha512, message).unwrap();
        signature.to_pem(LineEnding::LF).unwrap().into()
    }
}

/// The files of a package, by name.
#[derive(Clone)]
pub(crate) struct Files(Vec<(String, Vec<u8>)>);

impl Files {
    /// The relay at this version, with `extra` in its manifest.
    pub(crate) fn relay(version: &str, extra: Value) -> Self {
        let wasm = wat::parse_str(relay_wat(1 << 20)).unwrap();
        let own = json!({"version": version, "wasmSha256": sha256(&wasm)});
        let manifest = manifest("relay", merged(own, extra)).to_string();
        Self(vec![("plugin.json".into(), manifest.into()), ("plugin.wasm".into(), wasm)])
    }

    fn with(self, name: &str, content: impl Into<Vec<u8>>) -> Self {
        let mut files = self.without(name);
        files.0.push((name.into(), content.into()));
        files
    }

    fn without(mut self, name: &str) -> Self {
        self.0.retain(|(other, _)| other != name);
        self
    }

    fn get(&self, name: &str) -> Vec<u8> {
        self.0.iter().find(|(other, _)| other == name).unwrap().1.clone()
    }

    pub(crate) fn signed(self, key: Key) -> Self {
        let files = Vec::from_iter(self.0.iter().map(|(name, content)| (&name[..], &content[..])));
        let list = signature::checksums(&files);
        self.with(SIGNATURE_FILE, key.sign(NAMESPACE, list.as_bytes())).with(CHECKSUMS_FILE, list)
    }

    pub(crate) fn zip(&self) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in &self.0 {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(content).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    fn package(&self) -> Package {
        Package::from_archive(&self.zip()).unwrap()
    }
}

pub(crate) fn version(number: &str) -> Files {
    Files::relay(number, json!({}))
}

/// A WASI command without a manifest. Each `number` gives another binary.
fn bare(number: u8) -> Vec<u8> {
    let text = format!(
        r#"(module (memory (export "memory") 1) (func (export "_start")) (data "{number}"))"#
    );
    wat::parse_str(text).unwrap()
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A web server that has one file, at every path.
pub(crate) struct Site {
    pub(crate) server: WebServer,
    file: Arc<Mutex<Vec<u8>>>,
}

impl Site {
    pub(crate) async fn with(file: Vec<u8>) -> Self {
        let file = Arc::new(Mutex::new(file));
        let shared = file.clone();
        let server =
            WebServer::start("http", move |_| reply(200, &[], shared.lock().unwrap().clone()));
        Self { server: server.await, file }
    }

    pub(crate) fn put(&self, file: Vec<u8>) {
        *self.file.lock().unwrap() = file;
    }

    pub(crate) fn url(&self) -> String {
        format!("{}/relay.chattree-plugin", self.server.url)
    }
}

/// A host that trusts the test authority, and finds every `.test` name on loopback.
fn host() -> TestHost {
    TestHost::with(|builder| builder.network(servers::options()))
}

async fn fetch(host: &Host, address: &str) -> Result<Package, Error> {
    host.fetch(&address.parse()?, |_| {}).await
}
