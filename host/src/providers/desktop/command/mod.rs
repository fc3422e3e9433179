//! Providers that run a program of the user's choice.

mod camera;
mod location;

use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

pub use camera::CommandCamera;
pub use location::{CommandLocation, FixedLocation};

use super::cause;
use crate::ServiceError;
use crate::base::text::quoted;
use crate::providers::Result;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const STDERR_BYTES: u64 = 16 * 1024;

/// A program and its arguments, which no shell ever sees.
#[derive(Clone, Debug)]
struct Program {
    /// What it serves, for messages.
    role: &'static str,
    path: OsString,
    arguments: Vec<String>,
    timeout: Duration,
}

struct ProgramOutput {
    output: Vec<u8>,
    /// The last line on its standard error.
    last_error_line: Option<String>,
}

impl Program {
    fn new(
        role: &'static str,
        path: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { role, path: path.into(), arguments, timeout: DEFAULT_TIMEOUT }
    }

    /// Runs it to a successful end, with each placeholder in its arguments replaced.
    async fn run(&self, placeholders: &[(&str, &str)], max_bytes: usize) -> Result<ProgramOutput> {
        let fill = |argument: &String| {
            placeholders
                .iter()
                .fold(argument.clone(), |text, (name, value)| text.replace(name, value))
        };
        let mut command = Command::new(&self.path);
        command.args(self.arguments.iter().map(fill)).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        command.process_group(0);
        let mut running = KillOnDrop(command.spawn().map_err(|error| {
            ServiceError::Unsupported(
                self.message(&format!("cannot be started ({})", cause(&error))),
            )
        })?);
        let finished = tokio::time::timeout(self.timeout, self.finish(&mut running.0, max_bytes));
        finished.await.unwrap_or_else(|_| {
            Err(ServiceError::Timeout(
                self.message(&format!("did not end within {:?}", self.timeout)),
            ))
        })
    }

    async fn finish(&self, child: &mut Child, max_bytes: usize) -> Result<ProgramOutput> {
        let (Some(stdout), Some(mut stderr)) = (child.stdout.take(), child.stderr.take()) else {
            return Err(self.failed("has no output"));
        };
        let read_stderr = async {
            let text = self.read(&mut stderr, STDERR_BYTES).await?;
            // Drain the rest, or the program would block on a full pipe.
            let _ = tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await;
            Ok(String::from_utf8_lossy(&text).trim().lines().next_back().map(quoted))
        };
        let (output, last_error_line) =
            tokio::try_join!(self.read_all(stdout, max_bytes), read_stderr)?;
        let status = child.wait().await.map_err(|error| self.failed(&cause(&error)))?;
        match (status.success(), last_error_line) {
            (true, last_error_line) => Ok(ProgramOutput { output, last_error_line }),
            (false, Some(last_error_line)) => {
                Err(self.failed(&format!("failed with {last_error_line}")))
            }
            (false, None) => Err(self.failed(&format!("failed ({status})"))),
        }
    }

    async fn read_all(&self, from: impl AsyncRead + Unpin, max_bytes: usize) -> Result<Vec<u8>> {
        let bytes = self.read(from, (max_bytes as u64).saturating_add(1)).await?;
        match bytes.len() <= max_bytes {
            true => Ok(bytes),
            false => Err(ServiceError::LimitExceeded(
                self.message(&format!("gave over {max_bytes} bytes")),
            )),
        }
    }

    async fn read(&self, from: impl AsyncRead + Unpin, max_bytes: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = from.take(max_bytes).read_to_end(&mut bytes).await;
        read.map(|_| bytes).map_err(|error| self.failed(&format!("broke off ({})", cause(&error))))
    }

    fn failed(&self, what: &str) -> ServiceError {
        ServiceError::Failed(self.message(what))
    }

    fn message(&self, what: &str) -> String {
        let (role, path) = (self.role, self.path.display());
        format!("the {role} command {path} {what}; check it in the host's configuration")
    }
}

/// Kills a program that is still running, with its process group, because it is often a script that
/// starts others.
struct KillOnDrop(Child);

#[cfg(unix)]
impl Drop for KillOnDrop {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // It may have ended by itself just now.
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}
