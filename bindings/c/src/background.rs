//! What goes on beside requests, as in `chattree serve`: tasks, extensions, and the assistant's answers to them.

use chattree_assistant::Assistant;
use chattree_host::Host;
use chattree_host::users::Users;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub(crate) struct Background {
    /// None once it has been started or stopped.
    waiting: Mutex<Option<(Host, Users, Option<Assistant>)>>,
    running: TaskTracker,
    stop: CancellationToken,
    runtime: Handle,
}

impl Background {
    pub(crate) fn new(
        host: Host,
        users: Users,
        assistant: Option<Assistant>,
        runtime: Handle,
    ) -> Self {
        let waiting = Mutex::new(Some((host, users, assistant)));
        Self { waiting, running: TaskTracker::new(), stop: CancellationToken::new(), runtime }
    }

    pub(crate) fn start(&self) {
        // Held throughout, so that `stop` finds the work either waiting or running.
        let mut waiting = self.waiting.lock();
        let Some((host, users, assistant)) = waiting.take() else { return };
        let _entered = self.runtime.enter();
        let answering = assistant.map(|assistant| (assistant, host.events()));
        let started =
            [host.start(), users.start()].map(|it| it.expect("a runtime has been entered"));
        let stop = self.stop.clone();
        self.running.spawn(async move {
            if let Some((assistant, events)) = answering {
                stop.run_until_cancelled(assistant.respond(events, |_, _| {})).await;
            }
            stop.cancelled().await;
            futures::future::join_all(started.map(chattree_host::Background::shutdown)).await;
        });
    }

    /// Blocks until the tasks that are running have ended.
    pub(crate) fn stop(&self) {
        self.waiting.lock().take();
        self.stop.cancel();
        self.running.close();
        self.runtime.block_on(self.running.wait());
    }
}
