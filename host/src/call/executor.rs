//! Runs one call: loads the code, admits the call, gives it a fresh sandbox, and checks its output.

use std::pin::pin;
use std::sync::Arc;

use chattree_wit::host::calls::{self, Trigger};
use jiff::tz::TimeZone;

use super::{Admission, Caller, Circumstances, Content, Output};
use crate::permissions::{CapabilitySet, Gate};
use crate::registry::{Plugin, rows};
use crate::runtime::{Executable, Runtime, Sandbox, fault};
use crate::services::{Services, blocking};
use crate::store::{Slot, Store, StoreError, create_private_dir, open_shared};
use crate::{Capability, Error, ErrorKind, Result, ServiceError};

pub(crate) struct Executor {
    pub(crate) runtime: Runtime,
    pub(crate) services: Arc<Services>,
    pub(crate) store: Arc<Store>,
    pub(crate) gate: Arc<Gate>,
    pub(crate) admission: Admission,
    pub(crate) zone: TimeZone,
}

/// A call whose plugin and tool are settled.
pub(crate) struct Job {
    pub(crate) plugin: Arc<Plugin>,
    pub(crate) tool: Target,
    pub(crate) trigger: Trigger,
    pub(crate) attempt: u32,
    pub(crate) circumstances: Circumstances,
}

pub(crate) enum Target {
    /// An index into the plugin's tools.
    Declared(usize),
    /// A tool that an extension registered under this name.
    Registered(String),
    /// The `installed` or `updated` call.
    Lifecycle,
}

impl Job {
    pub(crate) fn new(
        plugin: Arc<Plugin>,
        tool: usize,
        trigger: Trigger,
        circumstances: Circumstances,
    ) -> Self {
        Self { plugin, tool: Target::Declared(tool), trigger, attempt: 1, circumstances }
    }

    /// The tool's id and its command.
    pub(crate) fn names(&self) -> (&str, &str) {
        self.tool.names(&self.plugin)
    }
}

impl Target {
    fn names<'a>(&'a self, plugin: &'a Plugin) -> (&'a str, &'a str) {
        match self {
            Self::Declared(index) => (&plugin.tools[*index].id, &plugin.tools[*index].command),
            Self::Registered(name) => (name, name),
            Self::Lifecycle => ("", ""),
        }
    }
}

pub(crate) fn busy(whose: &str) -> Error {
    Error::new(
        ErrorKind::Busy,
        format!("{whose} has too many calls running and queued; try again shortly"),
    )
}

impl Executor {
    pub(crate) async fn run(&self, job: Job) -> Result<Output> {
        let mut denied = CapabilitySet::EMPTY;
        if job.plugin.announcement.is_some() {
            denied = Box::pin(self.announce(&job.plugin, &job.circumstances)).await?;
        }
        self.run_fresh(job, denied).await
    }

    /// The plugin's compiled code, from memory, the disk cache or the compiler.
    pub(crate) async fn executable<'p>(&self, plugin: &'p Plugin) -> Result<&'p Executable> {
        if let Some(executable) = plugin.executable.get() {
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
            store.read(|db| rows::binary(db, &id, &sha256))?.map(Arc::from).ok_or_else(replaced)
        };
        let program =
            Box::pin(self.runtime.program(&plugin.sha256, plugin.kind, read_binary)).await?;
        let executable =
            Executable::new(program.clone(), &plugin.manifest, &plugin.tools, &plugin.budget)?;
        *plugin.live.program.lock() = Some(program);
        Ok(plugin.executable.get_or_init(|| executable))
    }

    /// Makes the `installed` or `updated` call. Other calls, in any process, wait for the lock. If
    /// it fails, so does the call that led to it, and the next one tries again. Gives what
    /// it was denied.
    pub(crate) async fn announce(
        &self,
        plugin: &Arc<Plugin>,
        circumstances: &Circumstances,
    ) -> Result<CapabilitySet> {
        if plugin.announcement.is_none() {
            return Ok(CapabilitySet::EMPTY);
        }
        let folder = plugin.live.folder.clone();
        let turn = plugin.live.announcing.clone().lock_owned().await;
        let _lock = blocking(move || {
            create_private_dir(&folder)?;
            let file = open_shared(&folder.join("lifecycle.lock"))?;
            file.lock()?;
            Ok::<_, StoreError>((file, turn))
        })
        .await?;
        let announced = self.store.read(|db| rows::announced_version(db, &plugin.id))?;
        let Some(trigger) = rows::announcement(&plugin.manifest, plugin.kind, announced) else {
            return Ok(CapabilitySet::EMPTY);
        };
        let circumstances =
            Circumstances { extra_grants: circumstances.extra_grants, ..Circumstances::default() };
        let job = Job {
            plugin: plugin.clone(),
            tool: Target::Lifecycle,
            trigger,
            attempt: 1,
            circumstances,
        };
        let output = self.run_fresh(job, CapabilitySet::EMPTY).await.map_err(|error| {
            error.map_message(|message| {
                format!(
                    "{} could not set itself up after being installed or updated: {message}",
                    plugin.id
                )
            })
        })?;
        self.store.change(&[Slot::REGISTRY], |db| {
            rows::set_announced(db, &plugin.id, &plugin.manifest.version)
        })?;
        Ok(output.denied_capabilities.into_iter().collect())
    }

    /// `denied` is what a lifecycle call that this job set off was denied, which counts as its own.
    async fn run_fresh(&self, job: Job, denied: CapabilitySet) -> Result<Output> {
        let Job { plugin, tool, trigger, attempt, circumstances } = job;
        let executable = self.executable(&plugin).await?;
        let call = self.wit_call(&plugin, tool.names(&plugin), trigger, attempt, &circumstances)?;
        let tool = if let Target::Declared(index) = tool { Some(index) } else { None };
        let caller = Caller::new(plugin.clone(), self.gate.clone(), circumstances);
        if !denied.is_empty() {
            caller.record_denial(denied);
        }
        let _turn = self.admit(&caller, executable).await?;
        let mut sandbox = Sandbox::new(&self.runtime, self.services.clone(), caller.clone());
        let answer = self
            .runtime
            .supervise(&caller, pin!(executable.invoke(&mut sandbox, tool, call, &self.zone)))
            .await;
        let answer = Sandbox::conclude(&mut sandbox, answer);
        drop(sandbox);
        self.accept(&caller, answer?)
    }

    pub(crate) fn wit_call(
        &self,
        plugin: &Plugin,
        (tool_id, command): (&str, &str),
        trigger: Trigger,
        attempt: u32,
        circumstances: &Circumstances,
    ) -> Result<calls::Call> {
        let limit = plugin.budget.payload_bytes;
        if let Trigger::Text(input) | Trigger::Arguments(input) = &trigger
            && input.len() > limit
        {
            let message = format!(
                "the input has {} bytes and {} takes {limit}; send less, or {}",
                input.len(),
                plugin.id,
                plugin.budget.remedies.payload
            );
            return Err(Error::new(ErrorKind::InputTooLarge, message));
        }
        Ok(calls::Call {
            tool_id: tool_id.to_owned(),
            command: command.to_owned(),
            trigger,
            attempt,
            session: circumstances.session.to_wit(),
            language: circumstances.session.details().language.clone(),
            time_zone: self.zone.iana_name().unwrap_or("UTC").to_owned(),
        })
    }

    /// Queues for the plugin first, so that one plugin's backlog never stands in the others' way.
    async fn admit<'a>(
        &'a self,
        caller: &'a Caller,
        executable: &Executable,
    ) -> Result<impl Sized + use<'a>> {
        let turn = async {
            let of_plugin = caller
                .plugin()
                .live
                .admission
                .enter()
                .await
                .ok_or_else(|| busy(caller.plugin_id()))?;
            let of_host = self.admission.enter().await.ok_or_else(|| busy("the host"))?;
            Ok((of_plugin, of_host, self.runtime.reserve_call(&executable.program).await))
        };
        caller
            .deadline()
            .limit(turn)
            .await
            .unwrap_or_else(|| Err(fault::timed_out_in_queue(caller)))
    }

    /// Turns what a guest returned into a result that is safe to hand on.
    pub(crate) fn accept(
        &self,
        caller: &Caller,
        answer: Result<calls::Output, ServiceError>,
    ) -> Result<Output> {
        let output = answer.map_err(|error| self.services.reported(caller, error));
        let checked = output.and_then(|output| self.check(caller, output));
        checked.map_err(|error| error.with_denied(caller.denied()))
    }

    fn check(&self, caller: &Caller, output: calls::Output) -> Result<Output> {
        let (id, limit) = (caller.plugin_id(), caller.plugin().budget.payload_bytes);
        let (calls::Content::Text(text)
        | calls::Content::Data(text)
        | calls::Content::Card(calls::CardContent { text, .. })) = &output.content;
        if text.len() > limit {
            let message = format!(
                "{id} returned {} bytes and may return {limit}; return less, or {}",
                text.len(),
                caller.plugin().budget.remedies.payload
            );
            return Err(Error::new(ErrorKind::Abi, message));
        }
        let content = match output.content {
            calls::Content::Text(text) => Content::Text(text),
            calls::Content::Card(calls::CardContent { text, card }) => {
                caller.require_now(Capability::UiComponents, "returning a card").map_err(Error::from_service)?;
                Content::Card { text, card: self.services.ui.tidy(card) }
            }
            calls::Content::Data(json) => Content::Data(serde_json::from_str(&json).map_err(|error| {
                Error::new(ErrorKind::Abi, format!("{id} returned data that is not JSON ({error}); return it as text instead"))
            })?),
        };
        let files = self.services.file_store.attachments(id, &output.files);
        let (audience, denied_capabilities) = (output.audience, caller.denied().to_vec());
        Ok(Output { plugin: id.clone(), content, files, audience, denied_capabilities })
    }
}
