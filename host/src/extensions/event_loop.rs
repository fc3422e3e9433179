//! What a supervisor does for an active extension: its notices, settings, channels and cron jobs.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use chattree_wit::host::listeners::PluginError;
use serde_json::Value;

use super::dependencies::Readiness;
use super::handle::StartState;
use super::supervisor::Supervisor;
use crate::base::clock::LONGEST_STEP_BACK_MS;
use crate::caller::CallContext;
use crate::execution::Activation;
use crate::execution::InstanceEnd;
use crate::registrations::{Handler, Hook, HookEvent, Notice, Registrations, fit_spans};
use crate::registry::Plugin;
use crate::{Caller, HostEvent, Result, Session};

/// The wait before a channel that failed to start is tried again.
const CHANNEL_RETRY_MS: i64 = 30_000;

pub(super) enum End {
    Failed(PluginError),
    /// A callback was cancelled, which makes the instance unusable.
    Interrupted,
    /// It was stopped, or its code, grants or dependencies changed.
    Outdated,
}

pub(super) struct EventLoop<'a> {
    supervisor: &'a mut Supervisor,
    activation: &'a Activation,
    registrations: &'a Registrations,
    start_state: &'a StartState,
    /// The settings that the extension was last given.
    config: Option<Value>,
    /// How many times in a row the settings have changed. It ends the loop of a config listener
    /// that changes them itself.
    config_depth: u8,
    /// When the timers were last looked at.
    checked_at: i64,
}

impl<'a> EventLoop<'a> {
    pub(super) fn new(
        supervisor: &'a mut Supervisor,
        activation: &'a Activation,
        start_state: &'a StartState,
        config: Option<Value>,
    ) -> Self {
        Self {
            checked_at: supervisor.manager.clock.millis(),
            supervisor,
            activation,
            registrations: &activation.registrations,
            start_state,
            config,
            config_depth: 0,
        }
    }

    pub(super) async fn run(mut self, failure: Option<PluginError>) -> End {
        if let Some(failure) = failure {
            let handlers = self.registrations.items.lock().error_listeners.clone();
            for handler in handlers {
                let caller = self.caller(&self.start_state.plugin, 0);
                self.logged(
                    &caller,
                    "the error callback",
                    self.activation.on_plugin_error(&caller, handler, failure.clone()).await,
                );
            }
        }
        loop {
            match self.activation.end() {
                Some(InstanceEnd::Failed(failure)) => return End::Failed(failure.clone()),
                Some(InstanceEnd::Interrupted) => return End::Interrupted,
                None => {}
            }
            let has_dependencies_met = |plugin: &Arc<Plugin>| {
                matches!(
                    self.supervisor.manager.dependencies(plugin),
                    Ok(Readiness::Ready | Readiness::Recovering)
                )
            };
            let Some(plugin) = self
                .supervisor
                .current()
                .filter(|plugin| self.start_state.is_valid_for(plugin))
                .filter(has_dependencies_met)
            else {
                return End::Outdated;
            };
            self.recover_from_clock();
            // Do one step in each iteration, so that each callback runs with the current grants.
            if self.deliver_config_change(&plugin).await || self.review_channel(&plugin).await {
                continue;
            }
            self.fire_jobs();
            // A notice stays in the queue until it can run, so that a repeated render still merges with it.
            if self.registrations.mailbox.has_work() {
                self.activation.wait_until_free().await;
            }
            match self.registrations.mailbox.take() {
                Some(notice) => self.deliver(&plugin, notice).await,
                None => self.wait_for_work().await,
            }
            // Yield now and then, or callbacks that never wait would occupy this worker until the
            // queue is empty.
            tokio::task::coop::consume_budget().await;
        }
    }

    async fn wait_for_work(&mut self) {
        let (clock, next) = (self.supervisor.manager.clock.clone(), self.next_timer());
        tokio::select! {
            () = self.registrations.mailbox.wake.notified() => {}
            () = self.supervisor.changed() => {}
            () = clock.sleep_until(next.unwrap_or(0), self.checked_at), if next.is_some() => {}
        }
    }

    fn is_leader(&self) -> bool {
        self.supervisor.manager.is_leader.load(SeqCst)
    }

    fn next_timer(&self) -> Option<i64> {
        let (items, is_leader) = (self.registrations.items.lock(), self.is_leader());
        let jobs =
            items.jobs.iter().filter(|job| is_leader || !job.needs_leader).map(|job| job.next_run);
        jobs.chain(
            items.channels.iter().filter(|_| is_leader).filter_map(|channel| channel.review_at),
        )
        .min()
    }

    fn caller(&self, plugin: &Arc<Plugin>, depth: u8) -> Caller {
        self.activation.caller(plugin, CallContext { depth, ..CallContext::default() })
    }

    /// Nobody waits for these callbacks, so their errors go to the plugin's log.
    fn logged<T>(&self, caller: &Caller, what: &str, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.supervisor.manager.log_failure(caller, what, error)).ok()
    }

    async fn deliver(&self, plugin: &Arc<Plugin>, notice: Notice) {
        match notice {
            Notice::Event { event, depth, ephemeral } => {
                for handler in self.registrations.topic_handlers(&event.topic) {
                    let caller = self
                        .activation
                        .caller(plugin, CallContext { depth, ephemeral, ..CallContext::default() });
                    self.logged(
                        &caller,
                        "a listener",
                        self.activation.on_event(&caller, handler, event.clone()).await,
                    );
                }
            }
            Notice::Hook { hook, depth } => {
                for handler in self.registrations.hook_handlers(&hook) {
                    let caller = self.caller(plugin, depth);
                    self.logged(
                        &caller,
                        "a hook",
                        self.activation.on_hook(&caller, handler, hook.clone()).await,
                    );
                }
            }
            Notice::Render { widget, depth } => {
                self.render(&self.caller(plugin, depth), &widget).await
            }
            Notice::Flush { .. } => {}
        }
    }

    /// A render that fails leaves the last one in place.
    async fn render(&self, caller: &Caller, id: &str) {
        let manager = &self.supervisor.manager;
        let width = manager.directory.widget_width.load(SeqCst);
        let Some(index) =
            self.registrations.items.lock().widgets.iter().position(|(widget, _)| widget.id == id)
        else {
            return;
        };
        let handler = self.registrations.items.lock().widgets[index].1;
        let Some(spans) = self.logged(
            caller,
            "a widget",
            self.activation.render_widget(caller, handler, width).await,
        ) else {
            return;
        };
        let max_chars = manager.executor.services.limits.extensions.widget_chars;
        let spans =
            fit_spans(spans, if width == 0 { max_chars } else { max_chars.min(width as usize) });
        let shown = &mut self.registrations.items.lock().widgets[index].0.spans;
        if *shown != spans {
            *shown = spans;
            manager.events.send(HostEvent::InterfaceChanged);
        }
    }

    /// Tells the config listeners if the settings have changed, and returns whether they had.
    async fn deliver_config_change(&mut self, plugin: &Arc<Plugin>) -> bool {
        let Some(config) =
            self.supervisor.config(plugin).filter(|config| Some(config) != self.config.as_ref())
        else {
            self.config_depth = 0;
            self.supervisor.confirm_settings();
            return false;
        };
        let text = config.to_string();
        self.config = Some(config);
        self.config_depth = self.config_depth.saturating_add(1);
        let handlers = {
            let mut items = self.registrations.items.lock();
            items.channels.iter_mut().for_each(|channel| channel.review_at = Some(i64::MIN));
            items.config_listeners.clone()
        };
        if self.config_depth <= self.supervisor.manager.executor.services.limits.events.depth {
            for handler in handlers {
                let caller = self.caller(plugin, self.config_depth);
                self.logged(
                    &caller,
                    "a config listener",
                    self.activation.on_config_changed(&caller, handler, text.clone()).await,
                );
            }
        }
        true
    }

    /// Takes one channel that is due for review and starts or stops it as needed. Returns whether
    /// one was due.
    async fn review_channel(&self, plugin: &Arc<Plugin>) -> bool {
        let (now, is_leader) = (self.supervisor.manager.clock.millis(), self.is_leader());
        let due = self.registrations.items.lock().channels.iter().enumerate().find_map(
            |(index, channel)| {
                let is_due = if is_leader {
                    channel.review_at.is_some_and(|time| time <= now)
                } else {
                    channel.is_running
                };
                is_due.then(|| (index, channel.handler.clone(), channel.is_running))
            },
        );
        let Some((index, handler, was_running)) = due else { return false };
        let caller = self.caller(plugin, 0);
        let switched = self.switch_channel(&caller, &handler, was_running, is_leader).await;
        let is_running = self.logged(&caller, &format!("the channel {}", handler.name), switched);
        let channel = &mut self.registrations.items.lock().channels[index];
        channel.is_running = is_running.unwrap_or(was_running && is_leader);
        channel.review_at = match is_running {
            _ if !is_leader => Some(i64::MIN),
            Some(_) => None,
            None => Some(now + CHANNEL_RETRY_MS),
        };
        true
    }

    /// Starts or stops the channel as its settings and the leadership require, and returns whether
    /// it now runs.
    async fn switch_channel(
        &self,
        caller: &Caller,
        handler: &Handler,
        is_running: bool,
        is_leader: bool,
    ) -> Result<bool> {
        let config = self.config.as_ref().map_or_else(|| "{}".to_owned(), Value::to_string);
        let should_run = is_leader
            && self.activation.channel_is_enabled(caller, handler.id, config.clone()).await?;
        match (is_running, should_run) {
            (false, true) => self.activation.channel_start(caller, handler.id, config).await?,
            (true, false) => self.activation.channel_stop(caller, handler.id).await?,
            _ => {}
        }
        Ok(should_run)
    }

    pub(super) async fn stop_channels(&self, plugin: &Arc<Plugin>) {
        let running: Vec<_> = self
            .registrations
            .items
            .lock()
            .channels
            .iter()
            .filter(|channel| channel.is_running)
            .map(|channel| channel.handler.id)
            .collect();
        for handler in running {
            let caller = self.caller(plugin, 0);
            self.logged(
                &caller,
                "stopping a channel",
                self.activation.channel_stop(&caller, handler).await,
            );
        }
    }

    /// Brings forward the timers that were set under a clock that was more than a day ahead.
    fn recover_from_clock(&mut self) {
        let manager = &self.supervisor.manager;
        let (now, timetable) =
            (manager.clock.millis(), &manager.executor.services.scheduler.timetable);
        let (horizon, items) = (now + LONGEST_STEP_BACK_MS, &mut *self.registrations.items.lock());
        for job in items.jobs.iter_mut().filter(|job| job.planned_at > horizon) {
            job.next_run = timetable.replan(&job.timing, job.planned_at, job.next_run, now);
            job.planned_at = now;
        }
        for review_at in items.channels.iter_mut().flat_map(|channel| &mut channel.review_at) {
            *review_at = (*review_at).min(now + CHANNEL_RETRY_MS);
        }
        self.checked_at = now;
    }

    fn fire_jobs(&self) {
        let manager = &self.supervisor.manager;
        let (now, is_leader) = (manager.clock.millis(), self.is_leader());
        let mut fired = Vec::new();
        self.registrations.items.lock().jobs.retain_mut(|job| {
            if job.next_run > now || job.needs_leader && !is_leader {
                return true;
            }
            fired.push((job.id.clone(), job.message.clone(), job.depth));
            manager
                .executor
                .services
                .scheduler
                .timetable
                .next(&job.timing, job.next_run, now)
                .map(|next| (job.next_run, job.planned_at) = (next, now))
                .is_some()
        });
        for (job, message, depth) in fired {
            manager.directory.queue_hook(
                Hook::new(HookEvent::CronFired, &Session::default()).prompt(&message),
                depth.saturating_add(1),
            );
            manager.events.send(HostEvent::CronMessage {
                plugin: self.start_state.plugin.id.clone(),
                job,
                message,
            });
        }
    }
}
