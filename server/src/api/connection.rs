//! Accepts connections, limits their number, and closes those that stall.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{Sleep, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{ApiError, RequestLimits};

/// Connections beyond the API requests in progress and the users' streams: idle ones, the operator's
/// streams and webhooks. With the default limits, all fit in the usual 1,024 file descriptors.
const SPARE_CONNECTIONS: usize = 128;
/// Connections that are being answered with 503. Further ones wait in the kernel's queue.
const MAX_REJECTING: usize = 64;
const MAX_HEAD_BYTES: usize = 32 * 1024;
const LINGER: Duration = Duration::from_secs(2);
const ACCEPT_RETRY: Duration = Duration::from_millis(250);

/// Returns once `stop` is cancelled and the requests in progress have been answered.
pub(crate) async fn accept_all(
    listener: TcpListener,
    router: Router,
    limits: RequestLimits,
    stop: CancellationToken,
) {
    let connections =
        Arc::new(Semaphore::new(limits.max_requests + limits.max_streams + SPARE_CONNECTIONS));
    let rejecting = Arc::new(Semaphore::new(MAX_REJECTING));
    let tasks = TaskTracker::new();
    let accepting = async {
        while let Ok(rejecting_permit) = rejecting.clone().acquire_owned().await {
            let stream = accept(&listener).await;
            let Ok(permit) = connections.clone().try_acquire_owned() else {
                tasks.spawn(async move {
                    close(stream, Some(ApiError::busy("connections"))).await;
                    drop(rejecting_permit);
                });
                continue;
            };
            let (router, stop) = (router.clone(), stop.clone());
            tasks.spawn(async move {
                serve(stream, router, limits.client_timeout, stop).await;
                drop(permit);
            });
        }
    };
    stop.run_until_cancelled(accepting).await;
    drop(listener);
    tasks.close();
    tasks.wait().await;
}

/// Retries, since its failures are temporary: a client gave up early, or descriptors ran out for a moment.
async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::warn!("a connection could not be accepted: {error}");
                sleep(ACCEPT_RETRY).await;
            }
        }
    }
}

/// When the client hangs up, hyper drops the handler, and that cancels its call.
async fn serve(
    stream: TcpStream,
    router: Router,
    client_timeout: Duration,
    stop: CancellationToken,
) {
    // If this fails, events only arrive a little later.
    let _ = stream.set_nodelay(true);
    let socket = TokioIo::new(WriteTimeoutStream { stream, client_timeout, stalled: None });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(client_timeout)
        .max_header_size(MAX_HEAD_BYTES)
        .serve_connection(socket, TowerToHyperService::new(router));
    let outcome = match stop.run_until_cancelled(&mut connection).await {
        Some(outcome) => outcome,
        None => {
            Pin::new(&mut connection).graceful_shutdown();
            (&mut connection).await
        }
    };
    let http1::Parts { io, read_buf, .. } = connection.into_parts();
    // The same timer ends an idle connection, which has asked nothing and gets no answer.
    let is_mid_request = outcome.is_err_and(|error| error.is_timeout()) && !read_buf.is_empty();
    close(io.into_inner().stream, is_mid_request.then(ApiError::request_timeout)).await;
}

/// Closing a socket with unread data resets it, and the client would lose the answer that says why
/// its request was refused. So what it still sends is read and dropped, for a moment.
async fn close(mut stream: TcpStream, error: Option<ApiError>) {
    let closing = async {
        if let Some(error) = error {
            stream.write_all(error.to_raw_response().as_bytes()).await?;
        }
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    // It is closed either way.
    let _ = timeout(LINGER, closing).await;
}

/// A socket that gives up on a client that has stopped reading.
struct WriteTimeoutStream {
    stream: TcpStream,
    client_timeout: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl AsyncRead for WriteTimeoutStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for WriteTimeoutStream {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, client_timeout, stalled } = self.get_mut();
        if let Poll::Ready(written) = Pin::new(stream).poll_write(cx, bytes) {
            *stalled = None;
            return Poll::Ready(written);
        }
        ready!(stalled.get_or_insert_with(|| Box::pin(sleep(*client_timeout))).as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
