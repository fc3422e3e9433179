//! Plugins as they are shipped: a manifest and a binary.

mod allowed_signers;
mod binary;
mod domains;
mod effects;
mod filter;
mod lifecycle;
pub mod manifest;
mod schema;
pub mod signature;
mod source;
pub(crate) mod tools;
mod topics;

use std::sync::Arc;

use sha2::{Digest, Sha256};

use chattree_wit::host::edits::SourceFile;

pub use allowed_signers::AllowedSigners;
pub use binary::PluginKind;
pub(crate) use binary::{
    MODULE_START, embeds_interpreter, exported_names, imported_names, is_run, outer_sections,
};
pub(crate) use domains::{Domains, Rule};
pub use effects::Effects;
pub(crate) use filter::Filter;
pub(crate) use lifecycle::pending_lifecycle_call;
pub use manifest::Manifest;
pub use schema::Schema;
pub use source::Source;
pub(crate) use source::{Place, Reference, is_sha256};
pub(crate) use topics::{TASK_TOPIC, host_topic_capability, is_host_topic};

use crate::Capability;

/// What `edits.get` gives a plugin.
pub(crate) type Edits = Arc<[SourceFile]>;

/// A plugin that has been read and whose manifest and checksum are valid, ready to install.
#[derive(Clone, Debug)]
pub struct Package {
    pub(crate) manifest: Arc<Manifest>,
    /// With all that follows from the binary, for a library or a command.
    pub(crate) manifest_text: String,
    pub(crate) has_manifest: bool,
    pub(crate) wasm: Arc<[u8]>,
    pub(crate) sha256: String,
    pub(crate) kind: PluginKind,
    pub(crate) warnings: Vec<String>,
    pub(crate) edits: Option<Edits>,
    pub(crate) source: Option<Source>,
    pub(crate) signer: Option<String>,
}

impl Package {
    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// False for a binary that came alone. [`Self::manifest`] then follows from it and its name.
    pub fn has_manifest(&self) -> bool {
        self.has_manifest
    }

    /// The SHA-256 of its binary, in hexadecimal.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// A SHA-256 in hex of its binary, its manifest and its signer together. It tells whether two fetches
    /// gave the same package.
    pub fn digest(&self) -> String {
        let parts = [&*self.sha256, self.signer().unwrap_or_default(), &self.manifest_text];
        hex::encode(Sha256::digest(parts.join("\n")))
    }

    /// Where it was opened or fetched. One that was made from bytes has none.
    pub fn source(&self) -> Option<&Source> {
        self.source.as_ref()
    }

    /// The fingerprint of the key that has signed all of its files, as `ssh-keygen -l` prints it. Only an
    /// archive can be signed.
    pub fn signer(&self) -> Option<&str> {
        self.signer.as_deref()
    }

    /// Its WebAssembly binary.
    pub fn wasm(&self) -> &[u8] {
        &self.wasm
    }

    /// Where the binary belongs in the plugin's folder or archive, with `/` between the parts.
    pub fn wasm_path(&self) -> String {
        self.manifest.wasm_path()
    }

    /// Which ABI the binary uses.
    pub fn kind(&self) -> PluginKind {
        self.kind
    }

    /// The capabilities that it may be granted.
    pub fn capabilities(&self) -> Vec<Capability> {
        self.manifest.declared_for(self.kind).iter().collect()
    }

    /// Whether its code declares its tools, so that [`Host::describe`](crate::Host::describe) works.
    pub fn has_catalog(&self) -> bool {
        exported_names(&self.wasm).any(|name| name.starts_with("chattree:plugin/catalog@1."))
    }

    /// Adds the author's current files, as paths and contents, for a binary that carries an
    /// interpreter to run in place of those that were built in. It reads them with `edits.get`.
    ///
    /// They are not stored: they hold in the host that is given this package, while it is open.
    #[must_use]
    pub fn with_edits(self, files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let files = files.into_iter().map(|(path, content)| SourceFile { path, content });
        Self { edits: Some(files.collect()), ..self }
    }

    /// What looks wrong in the manifest but does not stop the plugin from running.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// A relative path with `/` between its parts, or none if it would leave the root.
pub(crate) fn normalize(path: &str) -> Option<String> {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let has_drive = parts.first().is_some_and(|first| first.as_bytes().get(1) == Some(&b':'));
    (!path.starts_with(['/', '\\']) && !has_drive && !parts.contains(&".."))
        .then(|| parts.join("/"))
}
