//! How a server is asked to end.

use tokio_util::sync::CancellationToken;

use crate::failure::{Failure, Result};

/// Runs a server. The first SIGTERM or Ctrl-C cancels its token, and the second gives up on it.
pub(crate) async fn gracefully(server: impl AsyncFnOnce(CancellationToken) -> Result) -> Result {
    let mut signals = Signals::listen()
        .map_err(|error| Failure::usage(format!("signals cannot be received: {error}")))?;
    let stop = CancellationToken::new();
    let second_signal = async {
        signals.next().await;
        stop.cancel();
        signals.next().await;
    };
    tokio::select! {
        outcome = server(stop.clone()) => outcome,
        () = second_signal => Err(Failure::Interrupted),
    }
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
