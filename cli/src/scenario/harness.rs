//! A host in a temporary home, on which steps run.

use std::time::SystemTime;

use chattree_host::extensions::{ExtensionState, Hook, HookEvent, Verdict};
use chattree_host::network::NetworkOptions;
use chattree_host::providers::AttachedSource;
use chattree_host::{
    Access, Clock, Error, ErrorKind, Events, Host, HostEvent, InstallOptions, Outcome, Output,
    Package, PluginId, PluginKind, Request, Result, Runtime, Session, Stepper,
};
use hmac::{Hmac, KeyInit, Mac};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde_json::{Map, Value, json};
use sha2::Sha256;
use tempfile::TempDir;

use super::file::{Action, Conversation, HookStep, Setup, Start, Step};
use super::folders::Folders;
use super::observe::{self, Observed};
use super::report::Finding;
use super::script::Script;
use crate::authoring::temporary_home;

/// How often one `advance` may stop for due work. A week of a task that runs every minute fits.
const MAX_STOPS: usize = 20_000;

pub(super) struct Harness {
    pub(super) host: Host,
    pub(super) plugin: PluginId,
    pub(super) script: Script,
    pub(super) events: Events,
    folders: Folders,
    is_extension: bool,
    stepper: Stepper,
    clock: Clock,
    zone: TimeZone,
    conversation: Conversation,
    /// The log, and whether the extension was off, when the last step ended.
    logged: Vec<String>,
    was_down: bool,
    _device: AttachedSource,
    /// Last, so that nothing has it open when it is deleted.
    _folder: TempDir,
}

/// What a step has led to so far.
#[derive(Default)]
struct Effects {
    call: Option<Result<Output>>,
    outcomes: Vec<Outcome>,
    events: Vec<Value>,
    has_crashed: bool,
    /// The host's answer to a hook or a webhook, by the keys of `expect`.
    answer: Vec<(&'static str, Value)>,
}

impl Harness {
    /// Installs the plugins. None of their code runs yet.
    pub(super) async fn open(runtime: &Runtime, package: &Package, start: &Start) -> Result<Self> {
        let (folder, builder) = temporary_home(runtime)?;
        let (script, clock) = (Script::new(folder.path()), Clock::manual(start.now));
        let host = builder
            .clock(clock.clone())
            .time_zone(start.time_zone.iana_name().unwrap_or("UTC"))
            .providers(script.providers())
            .network(NetworkOptions::new().intercept_http(script.clone()))
            .build()?;
        for other in &start.plugins {
            host.install_with(other, InstallOptions::new().grant(other.capabilities())).await?;
        }
        let grants = start.grant.clone().unwrap_or_else(|| package.capabilities());
        let plugin = host.install_with(package, InstallOptions::new().grant(grants)).await?;
        let folders = Folders::create(folder.path(), &start.folders).map_err(unusable_folders)?;
        if !start.folders.is_empty() {
            host.grant_access(plugin.id(), folders.access())?;
        }
        Ok(Self {
            folders,
            // Before the stepper listens, so that plugins do not hear the device connect.
            _device: host.notification_hub().attach(script.clone()),
            stepper: host.stepper()?,
            events: host.events(),
            plugin: plugin.id().clone(),
            is_extension: plugin.kind() == PluginKind::Extension,
            zone: start.time_zone.clone(),
            conversation: Conversation::default(),
            logged: Vec::new(),
            was_down: false,
            _folder: folder,
            host,
            script,
            clock,
        })
    }

    pub(super) async fn close(self) {
        self.host.stop_extensions().await;
    }

    pub(super) fn log(&self) -> Vec<String> {
        self.host.logs(&self.plugin, usize::MAX).unwrap_or_default()
    }

    fn session(&self) -> Session {
        self.conversation.at(self.clock.time())
    }

    pub(super) async fn invoke(&self, request: Request) -> Result<Output> {
        self.host.invoke(request.session(self.session())).await
    }

    pub(super) async fn perform(
        &mut self,
        setups: &[&Setup],
        step: &Step,
    ) -> Result<Observed, Finding> {
        for setup in setups {
            self.prepare(setup, step.line)?;
        }
        let mut effects = Effects::default();
        let performance = async {
            self.catch_up(&mut effects).await?;
            if let Some(action) = &step.action {
                self.act(action, &mut effects).await?;
                self.catch_up(&mut effects).await?;
            }
            self.observe(step, effects).await
        };
        performance.await.map_err(Finding::refusal(step.line))
    }

    fn prepare(&mut self, setup: &Setup, line: usize) -> Result<(), Finding> {
        let (host, plugin) = (&self.host, &self.plugin);
        self.script.add(&setup.answers).map_err(|error| {
            Finding::new(line, format!("the device's files cannot be written: {error}"))
        })?;
        self.conversation = setup.session.clone().over(std::mem::take(&mut self.conversation));
        for (line, key, value) in &setup.settings {
            host.set_setting(plugin, key, self.folders.json_with_paths(value))
                .map_err(Finding::refusal(*line))?;
        }
        if !setup.domains.is_empty() {
            let domains = setup.domains.iter().cloned().map(Access::Domain);
            host.grant_access(plugin, domains).map_err(Finding::refusal(line))?;
        }
        if let Some(grant) = &setup.grant {
            host.grant(plugin, grant.iter().copied()).map_err(Finding::refusal(line))?;
        }
        if !setup.deny.is_empty() {
            host.revoke(plugin, setup.deny.iter().copied()).map_err(Finding::refusal(line))?;
        }
        Ok(())
    }

    async fn act(&mut self, action: &Action, effects: &mut Effects) -> Result<()> {
        let (host, plugin) = (&self.host, &self.plugin);
        match action {
            Action::Run(line) => {
                effects.call =
                    Some(self.invoke(Request::line(&self.folders.with_paths(line))).await)
            }
            Action::Call { tool, args } => {
                effects.call = Some(
                    self.invoke(Request::arguments(tool, self.folders.json_with_paths(args))).await,
                );
            }
            Action::Event { topic, data } => {
                effects.outcomes.extend(host.send_event(plugin, topic, data.clone()).await?);
            }
            Action::Task(id) => effects.outcomes.extend(host.run_task(plugin, id).await?),
            Action::Webhook { id, data } => {
                effects.answer.push(("status", self.post(id, data)?.into()))
            }
            Action::Notification(notification) => {
                let posted = host.notification_hub().post(notification.as_ref().clone());
                posted.map_err(|error| usage(error.message()))?;
            }
            Action::Hook(hook) => effects.answer = self.fire(hook).await?,
            Action::Advance(span) => self.advance(*span, effects).await?,
        }
        Ok(())
    }

    /// Posts to a webhook with the credentials of either kind, and gives the status.
    fn post(&self, id: &str, data: &Value) -> Result<u16> {
        let endpoints = self.host.webhooks(&self.plugin)?;
        let endpoint = endpoints.iter().find(|it| it.webhook.id == id).ok_or_else(|| {
            usage(format!(
                "there is no webhook `{id}`; give an id from \"inboundWebhooks\" in plugin.json"
            ))
        })?;
        let body = data.to_string();
        let mac = Hmac::<Sha256>::new_from_slice(endpoint.secret.as_bytes())
            .map_err(|error| usage(error.to_string()))?;
        let signature =
            format!("sha256={}", hex::encode(mac.chain_update(&body).finalize().into_bytes()));
        let bearer = format!("Bearer {}", endpoint.secret);
        let headers = [("authorization", &bearer), ("x-chattree-signature-256", &signature)];
        let header = |wanted: &str| {
            headers
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
                .map(|(_, it)| it.as_str())
        };
        Ok(self.host.receive_webhook(&endpoint.webhook.path, header, body.as_bytes())?.status())
    }

    async fn fire(&self, step: &HookStep) -> Result<Vec<(&'static str, Value)>> {
        let session = self.session();
        let mut hook = Hook::new(step.event, &session);
        hook = step.tool.as_deref().into_iter().fold(hook, Hook::tool);
        hook = step.args.iter().fold(hook, Hook::input);
        hook = step.output.as_deref().into_iter().fold(hook, Hook::output);
        hook = step.error.as_deref().into_iter().fold(hook, Hook::error);
        hook = step.prompt.as_deref().into_iter().fold(hook, Hook::prompt);
        let verdict = match step.event {
            HookEvent::SessionEnd => {
                self.host.end_session(&session).await.map(|()| Verdict::Allow)?
            }
            _ => self.host.fire(hook).await?,
        };
        Ok(match verdict {
            Verdict::Deny { reason, .. } => {
                vec![("verdict", "deny".into()), ("reason", reason.into())]
            }
            Verdict::Defer => vec![("verdict", "defer".into())],
            _ => vec![("verdict", "allow".into())],
        })
    }

    /// Stops wherever something is due, since the host merges the runs that one jump would miss.
    async fn advance(&mut self, span: Span, effects: &mut Effects) -> Result<()> {
        let too_far = |_| usage("that is past the year 9999; advance by less");
        let now = Timestamp::try_from(self.clock.time()).map_err(too_far)?;
        let end = now.to_zoned_datetime(self.zone.clone()).checked_add(span).map_err(too_far)?;
        let end = SystemTime::try_from(end.timestamp()).map_err(too_far)?;
        for _ in 0..MAX_STOPS {
            let Some(due) = self.stepper.next_due().await?.filter(|due| *due < end) else {
                self.clock.set(end);
                return Ok(());
            };
            self.clock.set(due);
            self.catch_up(effects).await?;
            // Calls that never wait would keep Ctrl-C from being seen.
            tokio::task::yield_now().await;
        }
        Err(usage(format!("work fell due over {MAX_STOPS} times in this step; advance by less")))
    }

    async fn catch_up(&mut self, effects: &mut Effects) -> Result<()> {
        effects.outcomes.extend(self.stepper.catch_up().await?);
        while let Some(event) = self.events.try_next() {
            effects.events.extend(observe::event(&event));
            if let HostEvent::ExtensionChanged { plugin, state: ExtensionState::Error, .. } = event
            {
                effects.has_crashed |= plugin == self.plugin;
            }
        }
        Ok(())
    }

    async fn observe(&mut self, step: &Step, mut effects: Effects) -> Result<Observed> {
        // Enrichers are the plugin's code, so they run only for a step that asks about them.
        if step.expects("sections") {
            let sections = self.host.enrich(&self.session()).await?.into_iter();
            let own =
                sections.filter(|it| it.plugin == self.plugin).map(|it| (it.name, it.text.into()));
            effects.answer.push(("sections", own.collect::<Map<_, _>>().into()));
            self.catch_up(&mut effects).await?;
        }
        let mut observed = Observed::new(effects.call.as_ref(), &effects.outcomes);
        observed.add_state(&self.host, &self.plugin)?;
        observed.went_unheard = effects.outcomes.is_empty()
            && !self.is_extension
            && matches!(
                step.action,
                Some(Action::Event { .. } | Action::Webhook { .. } | Action::Notification(_))
            );
        if self.is_extension {
            observed.extension_error = self.extension_error(effects.has_crashed)?;
            let state = if observed.extension_error.is_some() { "failed" } else { "active" };
            effects.answer.push(("extension", state.into()));
        }
        let record = self.script.take_record();
        observed.unscripted = record.unscripted;
        let lists = [
            ("events", effects.events),
            ("http", record.http),
            ("ai", record.ai),
            ("device", record.device),
        ];
        let lists = lists.into_iter().map(|(subject, list)| (subject, Value::from(list)));
        for (subject, value) in lists.chain(effects.answer) {
            observed.facts[subject] = value;
        }
        observed.facts["log"] = json!(self.new_log_lines().join("\n"));
        if step.expects("folders") {
            observed.facts["folders"] = self.folders.contents().map_err(unusable_folders)?;
        }
        self.folders.hide_paths(&mut observed.facts);
        Ok(observed)
    }

    fn extension_error(&mut self, has_crashed: bool) -> Result<Option<String>> {
        let status = self.host.extensions()?.into_iter().find(|it| it.plugin == self.plugin);
        let error = status.and_then(|status| status.error).map(|error| error.to_string());
        // The event of a failure that the last step already saw may have come in this one.
        let was_down = std::mem::replace(&mut self.was_down, error.is_some());
        let restarted = || "it crashed and was restarted; its log has the cause".to_owned();
        Ok(error.or_else(|| (has_crashed && !was_down).then(restarted)))
    }

    /// Without their timestamps.
    fn new_log_lines(&mut self) -> Vec<&str> {
        let log = self.log();
        // The host deletes old days as the clock advances.
        let kept = self.logged.iter().skip_while(|line| Some(*line) != log.first()).count();
        self.logged = log;
        let new = self.logged.iter().skip(kept);
        new.map(|line| line.split_once(' ').map_or(line.as_str(), |(_, entry)| entry)).collect()
    }
}

fn unusable_folders(error: std::io::Error) -> Error {
    usage(format!("the scenario's folders cannot be used: {error}")).with_source(error)
}

fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message)
}
