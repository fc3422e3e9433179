//! Asks a package that is not installed for the tools that its code declares.

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;

use chattree_adapter::Fault;

use super::Executor;
use crate::caller::CallContext;
use crate::registry::Plugin;
use crate::runtime::Sandbox;
use crate::store::{Decisions, PluginRow};
use crate::{Error, ErrorKind, Json, Manifest, Package, PluginId, Result};

impl Executor {
    pub(crate) async fn describe(&self, package: &Package) -> Result<Json> {
        let is_known = !self.store.plugins_with_binary(&package.sha256)?.is_empty();
        let loaded = self.runtime.check(package, &self.services.limits, is_known).await?;
        let plugin = Arc::new(self.unprivileged(package));
        // The package is likely to be run next.
        self.keep_code(&plugin, loaded.slot);
        let context = CallContext { ephemeral: true, ..CallContext::default() };
        let caller = self.gate.caller(plugin, context);
        let _slots = self.runtime.reserve_call(&loaded.program).await;
        let mut sandbox = Sandbox::new(&loaded.program, self.services.clone(), caller.clone());
        let answer = {
            let guest = pin!(loaded.program.describe(&mut sandbox));
            self.runtime.supervise(&caller, &[&self.turns], guest).await
        };
        let answer = Sandbox::conclude(&mut sandbox, answer.map(|it| it.map_err(Fault::Wasm)))?;
        let text = answer.map_err(|error| self.services.reported(&caller, error))?;
        let limit = caller.plugin().budget.payload_bytes;
        if text.len() > limit {
            let message = format!("its `catalog.describe` gave over {limit} bytes; declare less");
            return Err(Error::new(ErrorKind::Abi, message));
        }
        text.parse().map_err(|error| {
            let message = format!("its `catalog.describe` gave no JSON ({error}); correct that");
            Error::new(ErrorKind::Abi, message)
        })
    }

    /// The package as a plugin that has no capabilities and no settings. Its id is that of an empty
    /// path, which no other plugin can have, so it reaches nobody's data.
    fn unprivileged(&self, package: &Package) -> Plugin {
        let Manifest { id, timeout_ms, max_memory_pages, fuel_limit, .. } =
            package.manifest().clone();
        let row = PluginRow {
            source: None,
            signer: None,
            is_shared: false,
            id: PluginId::new(&id, Some(Path::new(""))),
            manifest: Manifest {
                id,
                timeout_ms,
                max_memory_pages,
                fuel_limit,
                ..Manifest::default()
            },
            has_manifest: package.has_manifest,
            kind: package.kind,
            sha256: package.sha256.clone(),
            enabled: true,
            path: None,
            decisions: Decisions::default(),
            access: Vec::new(),
            announced_version: None,
        };
        let mut plugin = Plugin::new(row, &self.services.limits);
        plugin.edits.clone_from(&package.edits);
        plugin
    }
}
