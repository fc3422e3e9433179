//! From a binary to a program: out of memory, out of the disk cache, or through the compiler.

use std::sync::Arc;

use super::programs::{CodeSlot, LoadedProgram};
use super::{Executable, Program, Runtime, effort, exports};
use crate::base::blocking;
use crate::limits::LoadingLimits;
use crate::package::tools;
use crate::registry::Budget;
use crate::{Error, ErrorKind, Limits, Package, PluginKind, Result};

impl Runtime {
    /// Compiles a package and checks it against its manifest. The limits on loading apply unless its
    /// binary `is_installed` already.
    pub(crate) async fn check(
        &self,
        package: &Package,
        limits: &Limits,
        is_installed: bool,
    ) -> Result<LoadedProgram> {
        let (unchecked, loading) = (package.clone(), limits.loading);
        let slot = self.0.programs.slot(&package.sha256, package.kind);
        let effort = match is_installed || *slot.passed.lock() == Some(loading) {
            true => None,
            false => Some(
                blocking(move || {
                    let estimate = effort::estimate(unchecked.wasm(), &loading)?;
                    exports::check(&unchecked, &estimate.types).map(|()| estimate.effort)
                })
                .await?,
            ),
        };
        if effort.is_some() {
            *slot.passed.lock() = Some(loading);
        }
        let (manifest, kind, wasm) = (package.manifest(), package.kind, package.wasm.clone());
        let loaded = self.load(&package.sha256, kind, effort, move || Ok(wasm.clone())).await?;
        let budget = Budget::new(manifest, package.has_manifest, kind, &limits.call);
        Executable::new(&loaded, manifest, &tools::declared(manifest, kind), &budget)?;
        Ok(loaded)
    }

    /// The code of an installed binary, which no limit on loading refuses. `read_binary` runs only if it
    /// has to be compiled.
    pub(crate) async fn program(
        &self,
        sha256: &str,
        kind: PluginKind,
        read_binary: impl Fn() -> Result<Arc<[u8]>> + Clone + Send + 'static,
    ) -> Result<LoadedProgram> {
        self.load(sha256, kind, None, read_binary).await
    }

    /// Removes a binary's code from the disk cache.
    pub(crate) fn discard(&self, sha256: &str) {
        self.0.compiler.discard(sha256);
    }

    async fn load(
        &self,
        sha256: &str,
        kind: PluginKind,
        effort: Option<u64>,
        read_binary: impl Fn() -> Result<Arc<[u8]>> + Clone + Send + 'static,
    ) -> Result<LoadedProgram> {
        let slot = self.0.programs.slot(sha256, kind);
        let loading = slot.loading.clone().lock_owned().await;
        if let Some(loaded) = slot.loaded() {
            return Ok(loaded);
        }
        // The lock and the permit move into the closures, which go on if this future is dropped.
        let (runtime, its_slot) = (self.clone(), slot.clone());
        let (cached, loading) = blocking(move || {
            let program = runtime.0.compiler.cached(&its_slot);
            (program.map(|program| runtime.keep(its_slot, program?)), loading)
        })
        .await;
        if let Some(loaded) = cached {
            return loaded;
        }
        let effort = match effort {
            Some(effort) => effort,
            None => {
                let read_binary = read_binary.clone();
                let estimate = move || effort::estimate(&read_binary()?, &LoadingLimits::default());
                blocking(move || estimate().map_or(u64::MAX, |it| it.effort)).await
            }
        };
        let (runtime, permit) = (self.clone(), self.0.lanes.enter(effort).await);
        blocking(move || {
            let _held = (loading, permit);
            let program = runtime.0.compiler.compile(&slot.sha256, kind, &read_binary()?)?;
            runtime.keep(slot, program)
        })
        .await
    }

    fn keep(&self, slot: Arc<CodeSlot>, program: Program) -> Result<LoadedProgram> {
        if program.slots > self.0.capacity.calls {
            let message = format!(
                "it takes {} slots, and the runtime has {}; give the runtime more",
                program.slots, self.0.capacity.calls
            );
            return Err(Error::new(ErrorKind::InvalidModule, message));
        }
        Ok(self.0.programs.keep(slot, program, &self.0.compiler))
    }
}
