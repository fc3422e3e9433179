//! Listing and calling tools.

use std::sync::Arc;
use std::time::Duration;

use super::Host;
use crate::base::Asker;
use crate::{
    CallRecord, CallWatch, Output, PluginInfo, Questions, Request, Result, Session, Tool, UserId,
};

impl Host {
    /// Calls a tool, with extensions' hooks around it. Dropping the future cancels the call.
    ///
    /// The call sees every write, grant and revocation that any process committed before it began.
    pub async fn invoke(&self, request: impl Into<Request>) -> Result<Output> {
        let request = request.into();
        self.2.may_grant(request.one_time_grants())?;
        self.1.apply(self.0.dispatcher.invoke(request).await?)
    }

    /// The last `limit` calls on record, oldest first: of one plugin, which may be the id of one that is
    /// gone, or of all. A server's own home also has those of its users, unless `user` names one. This
    /// blocks on the disk.
    ///
    /// Another process's calls show within a second of their end.
    pub fn calls(
        &self,
        user: Option<&UserId>,
        plugin: Option<&str>,
        limit: usize,
    ) -> Result<Vec<CallRecord>> {
        let executor = &self.0.dispatcher.executor;
        let (user, plugin) =
            (executor.user.as_ref().or(user), self.0.plugins.id_on_record(plugin)?);
        executor
            .calls
            .with_store(|store| store.read(user.map(|id| &**id), plugin.as_deref(), limit))
    }

    /// Shows `watcher` the record of each call as it ends, in this host and in those of its users. It runs
    /// on the call's thread, so it must be quick.
    pub fn watch_calls(&self, watcher: impl Fn(&CallRecord) + Send + Sync + 'static) -> CallWatch {
        let executor = &self.0.dispatcher.executor;
        let user = executor.user.clone();
        executor.calls.watch(Arc::new(move |call: &CallRecord| {
            if user.is_none() || user == call.user {
                watcher(call);
            }
        }))
    }

    /// Makes the calls and hooks of `session` put their questions to you, and not to the consent
    /// provider or the file picker. Each waits for its answer, and so is never run twice.
    ///
    /// ```no_run
    /// # use chattree_host::{Answer, Host, Output, Request, Result, Session};
    /// # async fn example(host: Host) -> Result<Output> {
    /// let (session, mut questions) = host.questions(Session::new("chat-7"));
    /// let mut call = std::pin::pin!(host.invoke(Request::line("/weather Oslo").session(session)));
    /// loop {
    ///     tokio::select! {
    ///         output = &mut call => return output,
    ///         question = questions.next() => {
    ///             println!("{question}");
    ///             question.answer(Answer::No)?;
    ///         }
    ///     }
    /// }
    /// # }
    /// ```
    ///
    /// Once [`Questions`] is dropped, nobody can be asked in that session.
    pub fn questions(&self, session: Session) -> (Session, Questions) {
        let timeout = Duration::from_millis(self.limits().call.question_timeout_ms);
        let (asker, questions) = Asker::new(timeout);
        (session.with_asker(Some(asker.into())), questions)
    }

    /// The plugin that a request with this target would go to. Unlike [`Self::plugin`], this knows
    /// the tools that extensions register, and may start them to find out.
    pub async fn plugin_for(&self, target: &str) -> Result<PluginInfo> {
        self.0.dispatcher.plugin_for(target).await
    }

    /// The tools of all installed plugins that are enabled, without hidden ones. This starts the
    /// extensions that may register tools, and compiles nothing else.
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        self.0.dispatcher.tools().await
    }

    /// Those of [`Self::tools`] that belong to extensions. Its cost does not depend on other plugins.
    pub async fn extension_tools(&self) -> Result<Vec<Tool>> {
        self.0.dispatcher.extension_tools().await
    }

    /// The tools of one plugin, the main one first. Those that an extension registers are included
    /// only while it runs; this does not start it.
    pub fn tools_of(&self, plugin: &str) -> Result<Vec<Tool>> {
        self.0.dispatcher.tools_of(plugin)
    }
}
