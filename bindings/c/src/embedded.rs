//! An open home with its service, its background work and its threads.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use bytes::Bytes;
use chattree_home::Home;
use chattree_host::Host;
use chattree_host::users::Users;
use chattree_server::http::{Request, Response, header};
use chattree_server::{ResponseBody, Service, ServiceBuilder};
use futures::FutureExt;
use http_body_util::Full;
use tokio::runtime::Runtime;
use tokio_util::task::TaskTracker;
use tracing_subscriber::EnvFilter;

use crate::answer::Answer;
use crate::background::Background;
use crate::call::Call;
use crate::threads::{self, Callbacks};

/// How long closing waits for what cannot be stopped, such as a compilation.
const BLOCKING_WORK_TIMEOUT: Duration = Duration::from_secs(30);
const LOG_VARIABLE: &str = "CHATTREE_LOG";

pub(crate) struct Embedded {
    service: Service,
    requests: TaskTracker,
    pub(crate) background: Arc<Background>,
    host: Host,
    runtime: Runtime,
    callbacks: Callbacks,
    callback_thread: JoinHandle<()>,
    process: u32,
}

impl Embedded {
    pub(crate) fn open(home: Option<&str>) -> Result<Self, Answer> {
        start_logging();
        let home = match home {
            Some("") => return Err(Answer::usage("the home's path is empty; name a folder")),
            Some(path) if Path::new(path).starts_with("~") => {
                return Err(Answer::usage("only a shell expands ~; give the home's whole path"));
            }
            Some(path) => Home::at(path)?,
            None => Home::find()?,
        };
        let no_threads = |error| Answer::internal(format!("threads cannot be started: {error}"));
        let runtime = threads::runtime().map_err(no_threads)?;
        let _entered = runtime.enter();
        let host = home.open()?;
        let (assistant, users) = (home.assistant(&host)?, Users::new(&host.with_json_text()));
        // The application is trusted with its own load, and the host queues the calls.
        let service = Service::builder(&host).users(users.clone()).max_requests(u16::MAX);
        let service = assistant.iter().cloned().fold(service, ServiceBuilder::assistant);
        let background = Background::new(host.clone(), users, assistant, runtime.handle().clone());
        let (callbacks, callback_thread) = Callbacks::start().map_err(no_threads)?;
        Ok(Self {
            service: service.build().trusted(),
            requests: TaskTracker::new(),
            background: Arc::new(background),
            host,
            runtime,
            callbacks,
            callback_thread,
            process: std::process::id(),
        })
    }

    /// A forked process has none of the threads, so its requests would wait for ever.
    pub(crate) fn require_this_process(&self) -> Result<(), Answer> {
        let message =
            "the host was opened before this process was forked; open one in this process";
        if self.process == std::process::id() { Ok(()) } else { Err(Answer::usage(message)) }
    }

    pub(crate) fn callbacks(&self) -> Option<Callbacks> {
        self.require_this_process().ok().map(|()| self.callbacks.clone())
    }

    pub(crate) fn send(&self, request: Request<Full<Bytes>>) -> Result<Arc<Call>, Answer> {
        self.require_this_process()?;
        let call = Arc::new(Call::new(Some(self.callbacks.clone())));
        let (service, started) = (self.service.clone(), call.clone());
        let task = async move {
            let work = async { read(service.handle(request).await, &call).await };
            let work = AssertUnwindSafe(work).catch_unwind();
            if let Some(last) = call.cancelled.run_until_cancelled(work).await {
                call.offer(last.unwrap_or_else(Answer::panicked));
            }
        };
        self.requests.spawn_on(task, self.runtime.handle());
        Ok(started)
    }

    /// Its background work and its calls must have been ended. The thread that it gives ends after the last callback.
    pub(crate) fn close(self) -> JoinHandle<()> {
        let Self { service, requests, host, runtime, callback_thread, .. } = self;
        runtime.block_on(async move {
            service.shutdown();
            requests.close();
            requests.wait().await;
            host.flush().await;
        });
        runtime.shutdown_timeout(BLOCKING_WORK_TIMEOUT);
        callback_thread
    }
}

/// Gives the last answer, after it has passed on those before it.
async fn read(response: Response<ResponseBody>, call: &Call) -> Answer {
    let (head, mut body) = response.into_parts();
    let broken = |error| Answer::internal(format!("the response was cut short: {error}"));
    if head.headers.get(header::CONTENT_TYPE).is_none_or(|kind| kind != "text/event-stream") {
        return body
            .bytes()
            .await
            .map_or_else(broken, |it| Answer::whole(head.status.as_u16(), it.into()));
    }
    call.stream(Answer::start_of_stream()).await;
    loop {
        match body.chunk().await.map(|block| block.map(|it| Answer::event(&it))) {
            Ok(Some(Some(event))) => call.stream(event).await,
            Ok(Some(None)) => {}
            Ok(None) => return Answer::end_of_stream(),
            Err(error) => return broken(error),
        }
    }
}

/// A library keeps off stderr unless it is asked. The lines are JSON, so that a plugin's text stays text.
fn start_logging() {
    if let Ok(filter) = EnvFilter::try_from_env(LOG_VARIABLE) {
        // It fails only when an earlier host has started the log.
        _ = tracing_subscriber::fmt()
            .json()
            .with_env_filter(filter)
            .with_writer(std::io::stderr)
            .try_init();
    }
}
