//! Stdin and stdout for a program that talks to this one.
//!
//! tokio's own hand each read and each write to another thread, which takes longer than a small call does.
//! Sockets on Unix, and pipes on Linux, need no thread.

use tokio::io::{AsyncRead, AsyncWrite};

pub(crate) fn stdin() -> Box<dyn AsyncRead + Send + Unpin> {
    #[cfg(unix)]
    if let Some(pipe) = unix::Pipe::new(std::io::stdin(), unix::Receiver::from_file_unchecked) {
        return Box::new(pipe);
    }
    Box::new(tokio::io::stdin())
}

pub(crate) fn stdout() -> Box<dyn AsyncWrite + Send + Unpin> {
    #[cfg(unix)]
    if let Some(pipe) = unix::Pipe::new(std::io::stdout(), unix::Sender::from_file_unchecked) {
        return Box::new(pipe);
    }
    Box::new(tokio::io::stdout())
}

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::{self, ErrorKind::WouldBlock};
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;
    use std::pin::Pin;
    use std::task::{Context, Poll, ready};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::io::{read, retry_on_intr, write};
    use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
    pub(super) use tokio::net::unix::pipe::{Receiver, Sender};

    /// `PIPE_BUF`: a pipe that has any room takes this much without blocking.
    const WRITE_BYTES: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

    /// It stays a blocking descriptor, since stderr and other processes may share that flag. So each read
    /// and write first asks whether it would block.
    pub(super) struct Pipe<End>(End);

    impl<End> Pipe<End> {
        /// None for a file, a terminal or a named pipe, whose end is not reported reliably.
        pub(super) fn new(stream: impl AsFd, watch: fn(File) -> io::Result<End>) -> Option<Self> {
            let file = File::from(stream.as_fd().try_clone_to_owned().ok()?);
            let is_socket = file.metadata().ok()?.file_type().is_socket();
            (is_socket || is_unnamed_pipe(&file)).then(|| watch(file).ok().map(Self))?
        }
    }

    /// Only Linux tells one from a named pipe, by its file system.
    fn is_unnamed_pipe(file: &File) -> bool {
        const PIPEFS_MAGIC: i128 = 0x5049_5045;
        cfg!(target_os = "linux")
            && rustix::fs::fstatfs(file)
                .is_ok_and(|system| i128::from(system.f_type) == PIPEFS_MAGIC)
    }

    fn when_ready(
        end: &impl AsFd,
        event: PollFlags,
        transfer: impl FnMut() -> rustix::io::Result<usize>,
    ) -> io::Result<usize> {
        match retry_on_intr(|| poll(&mut [PollFd::new(end, event)], Some(&Timespec::default())))? {
            0 => Err(WouldBlock.into()),
            _ => Ok(retry_on_intr(transfer)?),
        }
    }

    impl AsyncRead for Pipe<Receiver> {
        fn poll_read(
            self: Pin<&mut Self>,
            context: &mut Context<'_>,
            buffer: &mut ReadBuf<'_>,
        ) -> Poll<io::Result<()>> {
            let end = &self.0;
            loop {
                ready!(end.poll_read_ready(context))?;
                let transfer = || read(end, buffer.initialize_unfilled());
                match end.try_io(|| when_ready(end, PollFlags::IN, transfer)) {
                    Err(error) if error.kind() == WouldBlock => {}
                    length => return Poll::Ready(length.map(|length| buffer.advance(length))),
                }
            }
        }
    }

    impl AsyncWrite for Pipe<Sender> {
        fn poll_write(
            self: Pin<&mut Self>,
            context: &mut Context<'_>,
            bytes: &[u8],
        ) -> Poll<io::Result<usize>> {
            let (end, piece) = (&self.0, &bytes[..bytes.len().min(WRITE_BYTES)]);
            loop {
                ready!(end.poll_write_ready(context))?;
                match end.try_io(|| when_ready(end, PollFlags::OUT, || write(end, piece))) {
                    Err(error) if error.kind() == WouldBlock => {}
                    length => return Poll::Ready(length),
                }
            }
        }

        fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
            Poll::Ready(Ok(()))
        }

        fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
            Poll::Ready(Ok(()))
        }
    }
}
