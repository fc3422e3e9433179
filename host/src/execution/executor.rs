//! Runs one call: loads the code, admits the call, runs it fresh or resident, and checks its
//! output.

use std::pin::pin;
use std::sync::Arc;

use futures::future::BoxFuture;
use jiff::tz::TimeZone;
use tokio::sync::SemaphorePermit;
use tracing::Instrument;

use super::call_log::CallLog;
use super::plugin_state::PluginState;
use super::recording::Recording;
use super::spares::{NextInstance, Sandboxes, Spares};
use super::{Activation, Job, Target};
use crate::base::{Admission, CapabilitySet, PerPlugin};
use crate::caller::PermissionGate;
use crate::registry::Plugin;
use crate::runtime::{CodeSlot, Executable, Program, Runtime, Sandbox, Turns, fault};
use crate::services::Services;
use crate::store::{CallStore, Store, UpdateLock};
use crate::{Caller, Error, ErrorKind, Output, PluginId, PluginKind, Result, UserId};

pub(crate) struct Executor {
    pub(crate) runtime: Runtime,
    pub(crate) services: Arc<Services>,
    pub(crate) gate: Arc<PermissionGate>,
    pub(crate) store: Arc<Store>,
    /// The server's, for a user's home.
    pub(crate) calls: Arc<CallLog>,
    pub(crate) user: Option<UserId>,
    /// For a user's home: the executor that has the shared plugins' binaries, and keeps their code loaded.
    pub(crate) server: Option<Arc<Self>>,
    pub(crate) spares: Spares,
    admission: Admission,
    pub(super) turns: Turns,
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
        user_of_server: Option<(UserId, Arc<Self>)>,
    ) -> Self {
        let (limits, (user, server)) = (&services.limits.call, user_of_server.unzip());
        let own_log = || CallLog::new(CallStore::new(gate.store.home(), services.limits.log));
        Self {
            calls: server.as_ref().map_or_else(own_log, |server| server.calls.clone()),
            admission: Admission::new(
                limits.running_per_host,
                limits.queued_per_host,
                limits.queued_bytes_per_host,
            ),
            turns: server.as_ref().map_or_else(Turns::default, |it| Turns::within(&it.turns)),
            spares: Spares::new(user.is_some()),
            user,
            server,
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
                    let state = self.state(&job.plugin);
                    let waiting =
                        enter(&state.preparing, &job.plugin.id, job.input_bytes()).await?;
                    let denied = self.run_lifecycle(&job.plugin, &job.context).await?;
                    drop(waiting);
                    self.run_fresh(job, denied).await
                };
                Box::pin(with_lifecycle.instrument(span))
            }
            _ => Box::pin(self.run_fresh(job, CapabilitySet::EMPTY).instrument(span)),
        }
    }

    /// Runs a job in a new sandbox. `denied` holds the denials of the lifecycle call that this job
    /// triggered, which are reported as the job's own.
    pub(super) async fn run_fresh(&self, job: Job, denied: CapabilitySet) -> Result<Output> {
        let mut recording = self.begin_recording(&job);
        let result = self.run_in_sandbox(job, denied, &mut recording).await;
        recording.end(&result);
        result
    }

    async fn run_in_sandbox(
        &self,
        mut job: Job,
        denied: CapabilitySet,
        recording: &mut Recording<'_>,
    ) -> Result<Output> {
        let state = self.state(&job.plugin);
        let bytes = job.input_bytes();
        let (executable, program) = match state.executable(&job.plugin) {
            Some(loaded) => loaded,
            None => {
                // The call that set a lifecycle call off has a place already.
                let _waiting = match job.tool {
                    Target::Lifecycle => None,
                    _ => Some(enter(&state.preparing, &job.plugin.id, bytes).await?),
                };
                self.executable(&state, &job.plugin).await?
            }
        };
        let call = job.take_call(&self.zone)?;
        let tool = if let Target::Declared(index) = job.tool { Some(index) } else { None };
        let caller = self.gate.caller(job.plugin, job.context);
        recording.follow(&caller);
        if !denied.is_empty() {
            caller.record_denial(denied);
        }
        let _permits = self.admit(&state, &caller, &program, bytes).await?;
        let (executable, program) = (&executable, &program);
        let sandboxes =
            Sandboxes { executor: self, slot: &state.spare, executable, program, caller: &caller };
        let mut lock = None;
        let answer = loop {
            let run = caller.reads().begin(lock);
            let (mut sandbox, handler) = sandboxes.take();
            let answer = {
                let guest = pin!(executable.invoke(
                    program,
                    &mut sandbox,
                    handler,
                    tool,
                    &call,
                    &self.zone
                ));
                self.runtime.supervise(&caller, &[&state.turns, &self.turns], guest).await
            };
            if !caller.reads().must_run_again() {
                let answer = Sandbox::conclude(&mut sandbox, answer);
                sandboxes.put_away(sandbox);
                break answer;
            }
            let held = caller.reads().take_lock();
            drop((sandbox, run));
            lock = Some(Box::pin(self.prepare_to_run_again(&caller, held)).await?);
        };
        drop(call);
        self.accept(&caller, answer.inspect_err(|error| self.log_crash(&caller, error))?)
    }

    /// Gets the update lock for a call that another has got ahead of, unless it is `held` already.
    ///
    /// The wait and the next run each get a whole deadline, as the call would have ended in time alone.
    /// That is given once, so that steady interference still ends in a timeout.
    async fn prepare_to_run_again(
        &self,
        caller: &Caller,
        held: Option<UpdateLock>,
    ) -> Result<UpdateLock> {
        let (is_first, timeout) =
            (caller.reads().count_run_again() == 1, caller.plugin().budget.timeout);
        let restart = || is_first.then(|| caller.deadline().restart(timeout));
        restart();
        let lock = match held {
            Some(lock) => Some(Ok(lock)),
            None => caller.deadline().limit(self.store.lock_updates(caller.plugin_id())).await,
        };
        restart();
        Ok(lock.filter(|_| !caller.time_left().is_zero()).ok_or_else(|| {
            let message = format!(
                "{} waited {} ms for its other calls that change its storage; try again, or {}",
                caller.plugin_id(),
                timeout.as_millis(),
                caller.plugin().budget.remedies.time
            );
            Error::new(ErrorKind::Timeout, message)
        })??)
    }

    async fn run_resident(&self, job: Job, residents: &impl Residents) -> Result<Output> {
        let mut recording = self.begin_recording(&job);
        let result = self.run_on_instance(job, residents, &mut recording).await;
        recording.end(&result);
        result
    }

    /// If the instance has ended, this waits for its replacement, so that the call after a crash
    /// works.
    async fn run_on_instance(
        &self,
        mut job: Job,
        residents: &impl Residents,
        recording: &mut Recording<'_>,
    ) -> Result<Output> {
        let bytes = job.input_bytes();
        let call = Arc::new(job.take_call(&self.zone)?);
        let state = self.state(&job.plugin);
        let _permit = enter(&state.admission, &job.plugin.id, bytes).await?;
        loop {
            let ResidentTool { plugin, activation, handler } = residents.locate(&job).await?;
            let caller = activation.caller(&plugin, job.context.clone());
            recording.follow(&caller);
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
        input_bytes: usize,
    ) -> Result<impl Sized + use<'a>> {
        let permits = async {
            let of_plugin = enter(&state.admission, caller.plugin_id(), input_bytes).await?;
            let of_host = enter(&self.admission, "the host", input_bytes).await?;
            Ok((of_plugin, of_host, self.runtime.reserve_call(program).await))
        };
        let permits = caller.deadline().limit(pin!(permits)).await;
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
    ) -> Result<(Arc<Executable>, Arc<Program>)> {
        if let Some(executable) = state.executable(plugin) {
            return Ok(executable);
        }
        let owner = self.server.as_deref().filter(|_| plugin.is_shared).unwrap_or(self);
        let (store, id, sha256) = (owner.store.clone(), plugin.id.clone(), plugin.sha256.clone());
        let read_binary = move || {
            let replaced = || {
                Error::new(
                    ErrorKind::Busy,
                    format!("{id} was updated or removed just now; try again"),
                )
            };
            store.binary(&id, &sha256)?.map(Arc::from).ok_or_else(replaced)
        };
        let loaded =
            Box::pin(self.runtime.program(&plugin.sha256, plugin.kind, read_binary)).await?;
        let executable =
            Arc::new(Executable::new(&loaded, &plugin.manifest, &plugin.tools, &plugin.budget)?);
        owner.keep_code(plugin, loaded.slot.clone());
        state.keep_code(loaded.slot);
        state.keep_executable(plugin, &executable);
        Ok((executable, loaded.program))
    }

    /// Keeps the code that an install has just compiled, for the plugin's first call.
    pub(crate) fn keep_code(&self, plugin: &Plugin, slot: Arc<CodeSlot>) {
        self.state(plugin).keep_code(slot);
    }

    /// Frees the instance that was made ahead for a plugin that has changed since.
    pub(crate) fn drop_spare(&self, plugin: &PluginId) {
        if let Some(slot) = self.plugins.peek(plugin, |state| state.spare.clone()) {
            *slot.lock() = NextInstance::None;
        }
    }

    /// Frees the code and the queues of a plugin that is gone.
    pub(crate) fn forget(&self, plugin: &PluginId) {
        self.plugins.remove(plugin);
    }
}

async fn enter<'a>(
    admission: &'a Admission,
    whose: &str,
    bytes: usize,
) -> Result<SemaphorePermit<'a>> {
    admission.enter(bytes).await.ok_or_else(|| {
        let message = format!("{whose} has too many calls running and queued; try again shortly");
        Error::new(ErrorKind::Busy, message)
    })
}
