//! Runs one call: loads the code, admits the call, runs it fresh or resident, and checks its
//! output.

use std::pin::pin;
use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::tz::TimeZone;
use tokio::sync::SemaphorePermit;
use tracing::Instrument;

use super::plugin_state::PluginState;
use super::{Activation, Job, Target};
use crate::base::{Admission, CapabilitySet, PerPlugin};
use crate::caller::PermissionGate;
use crate::registry::Plugin;
use crate::runtime::{Executable, Program, Runtime, Sandbox, fault};
use crate::services::Services;
use crate::store::Store;
use crate::{Caller, Error, ErrorKind, Output, PluginId, PluginKind, Result};

pub(crate) struct Executor {
    pub(crate) runtime: Runtime,
    pub(crate) services: Arc<Services>,
    pub(crate) gate: Arc<PermissionGate>,
    pub(super) store: Arc<Store>,
    admission: Admission,
    zone: TimeZone,
    plugins: PerPlugin<PluginState>,
}

/// Finds extensions' instances, which their supervisors start and replace.
pub(crate) trait Residents: Sync {
    /// Waits for any restart that is under way.
    fn locate(&self, job: &Job) -> impl Future<Output = Result<ResidentTool>> + Send;
}

pub(crate) struct ResidentTool {
    /// The plugin as it is now.
    pub(crate) plugin: Arc<Plugin>,
    pub(crate) activation: Arc<Activation>,
    /// None for a tool of the manifest.
    pub(crate) handler: Option<u32>,
}

impl Executor {
    pub(crate) fn new(
        runtime: Runtime,
        services: Arc<Services>,
        gate: Arc<PermissionGate>,
        zone: TimeZone,
    ) -> Self {
        let limits = &services.limits.call;
        Self {
            admission: Admission::new(limits.running_per_host, limits.queued_per_host),
            store: gate.store.clone(),
            plugins: PerPlugin::default(),
            runtime,
            services,
            gate,
            zone,
        }
    }

    /// Runs a job. The future is boxed to keep callers' futures small, and so cheap to move.
    pub(crate) fn run<'a>(
        &'a self,
        job: Job,
        residents: &'a impl Residents,
    ) -> BoxFuture<'a, Result<Output>> {
        let span =
            tracing::debug_span!("call", plugin = job.plugin.id.as_str(), tool = job.names().1);
        match job.plugin.kind {
            PluginKind::Extension => Box::pin(self.run_resident(job, residents).instrument(span)),
            _ if job.plugin.pending_lifecycle.is_some() => {
                let with_lifecycle = async move {
                    let denied = self.run_lifecycle(&job.plugin, job.context.extra_grants).await?;
                    self.run_fresh(job, denied).await
                };
                Box::pin(with_lifecycle.instrument(span))
            }
            _ => Box::pin(self.run_fresh(job, CapabilitySet::EMPTY).instrument(span)),
        }
    }

    /// Runs a job in a new sandbox. `denied` holds the denials of the lifecycle call that this job
    /// triggered, which are reported as the job's own.
    pub(super) async fn run_fresh(&self, mut job: Job, denied: CapabilitySet) -> Result<Output> {
        let state = self.state(&job.plugin);
        let executable = self.executable(&state, &job.plugin).await?;
        let call = job.take_call(&self.zone)?;
        let tool = if let Target::Declared(index) = job.tool { Some(index) } else { None };
        let caller = self.gate.caller(job.plugin, job.context);
        if !denied.is_empty() {
            caller.record_denial(denied);
        }
        let _permits = self.admit(&state, &caller, &executable.program).await?;
        let mut sandbox = Sandbox::new(&self.runtime, self.services.clone(), caller.clone());
        let answer = self
            .runtime
            .supervise(&caller, pin!(executable.invoke(&mut sandbox, tool, call, &self.zone)))
            .await;
        let answer = Sandbox::conclude(&mut sandbox, answer);
        drop(sandbox);
        self.accept(&caller, answer?)
    }

    /// If the instance has ended, this waits for its replacement, so that the call after a crash
    /// works.
    async fn run_resident(&self, mut job: Job, residents: &impl Residents) -> Result<Output> {
        let call = Arc::new(job.take_call(&self.zone)?);
        let state = self.state(&job.plugin);
        let _permit = enter(&state.admission, &job.plugin.id).await?;
        loop {
            let ResidentTool { plugin, activation, handler } = residents.locate(&job).await?;
            let caller = activation.caller(&plugin, job.context.clone());
            if let Some(answer) = activation.call_tool(&caller, handler, call.clone()).await? {
                return self.accept(&caller, answer);
            }
        }
    }

    /// Takes the plugin's permit, then the host's, then room in the pool. In that order, one
    /// plugin's backlog never delays other plugins.
    async fn admit<'a>(
        &'a self,
        state: &'a PluginState,
        caller: &Caller,
        program: &Program,
    ) -> Result<impl Sized + use<'a>> {
        let permits = async {
            let of_plugin = enter(&state.admission, caller.plugin_id()).await?;
            let of_host = enter(&self.admission, "the host").await?;
            Ok((of_plugin, of_host, self.runtime.reserve_call(program).await))
        };
        let permits = caller.deadline().limit(permits).await;
        permits.unwrap_or_else(|| Err(fault::timed_out_in_queue(caller)))
    }

    pub(super) fn state(&self, plugin: &Plugin) -> Arc<PluginState> {
        self.plugins.get_or_insert_with(&plugin.id, || PluginState::new(&self.services.limits.call))
    }

    /// The plugin's compiled code, from memory, the disk cache or the compiler.
    pub(super) async fn executable(
        &self,
        state: &PluginState,
        plugin: &Arc<Plugin>,
    ) -> Result<Arc<Executable>> {
        if let Some(executable) = state.executable(plugin) {
            return Ok(executable);
        }
        let (store, id, sha256) = (self.store.clone(), plugin.id.clone(), plugin.sha256.clone());
        let read_binary = move || {
            let replaced = || {
                Error::new(
                    ErrorKind::Busy,
                    format!("{id} was updated or removed just now; try again"),
                )
            };
            store.binary(&id, &sha256)?.map(Arc::from).ok_or_else(replaced)
        };
        let program =
            Box::pin(self.runtime.program(&plugin.sha256, plugin.kind, read_binary)).await?;
        let executable =
            Arc::new(Executable::new(program, &plugin.manifest, &plugin.tools, &plugin.budget)?);
        state.keep_executable(plugin, &executable);
        Ok(executable)
    }

    /// Keeps the code that an install has just compiled, for the plugin's first call.
    pub(crate) fn keep_program(&self, plugin: &Plugin, program: Arc<Program>) {
        self.state(plugin).keep_program(program);
    }

    /// Frees the code and the queues of every plugin for which `keep` returns false.
    pub(crate) fn retain(&self, keep: impl Fn(&PluginId) -> bool) {
        self.plugins.retain(keep);
    }
}

async fn enter<'a>(admission: &'a Admission, whose: &str) -> Result<SemaphorePermit<'a>> {
    admission.enter().await.ok_or_else(|| {
        let message = format!("{whose} has too many calls running and queued; try again shortly");
        Error::new(ErrorKind::Busy, message)
    })
}
