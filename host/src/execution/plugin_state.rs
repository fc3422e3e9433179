//! What the executor keeps for a plugin until it is uninstalled.

use std::sync::{Arc, Weak};

use parking_lot::RwLock;

use super::spares::SpareSlot;
use crate::base::Admission;
use crate::limits::CallLimits;
use crate::registry::Plugin;
use crate::runtime::{CodeSlot, Executable, Program, Turns};

pub(super) struct PluginState {
    pub(super) admission: Admission,
    /// For the calls that wait for its code or its lifecycle call, before they are admitted.
    pub(super) preparing: Admission,
    pub(super) turns: Turns,
    /// Lets one call at a time wait for the lifecycle lock, since each waiter occupies a blocking
    /// thread.
    pub(super) lifecycle_queue: Arc<tokio::sync::Mutex<()>>,
    pub(super) spare: SpareSlot,
    code: RwLock<Code>,
}

#[derive(Default)]
struct Code {
    /// Keeps compiled code from one snapshot of the plugin to the next.
    _slot: Option<Arc<CodeSlot>>,
    /// One for each snapshot in use, so that a call which began before an update keeps its code.
    executables: Vec<(Weak<Plugin>, Arc<Executable>)>,
}

impl PluginState {
    pub(super) fn new(limits: &CallLimits) -> Self {
        let admission = || {
            Admission::new(
                limits.running_per_plugin,
                limits.queued_per_plugin,
                limits.queued_bytes_per_plugin,
            )
        };
        Self {
            admission: admission(),
            preparing: admission(),
            turns: Turns::default(),
            lifecycle_queue: Arc::default(),
            spare: SpareSlot::default(),
            code: RwLock::default(),
        }
    }

    pub(super) fn executable(
        &self,
        plugin: &Arc<Plugin>,
    ) -> Option<(Arc<Executable>, Arc<Program>)> {
        let code = self.code.read();
        let (_, found) =
            code.executables.iter().find(|(it, _)| it.as_ptr() == Arc::as_ptr(plugin))?;
        Some((found.clone(), found.program()?))
    }

    pub(super) fn keep_executable(&self, plugin: &Arc<Plugin>, executable: &Arc<Executable>) {
        let executables = &mut self.code.write().executables;
        // Concurrent first calls each build an executable for the same snapshot; keep only the
        // last.
        executables.retain(|(it, _)| it.as_ptr() != Arc::as_ptr(plugin));
        executables.push((Arc::downgrade(plugin), executable.clone()));
    }

    /// Also frees the code of snapshots that nothing uses any more.
    pub(super) fn keep_code(&self, slot: Arc<CodeSlot>) {
        let mut code = self.code.write();
        code._slot = Some(slot);
        code.executables.retain(|(plugin, _)| plugin.strong_count() > 0);
    }
}
