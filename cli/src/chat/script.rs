//! Lines from a pipe or a file.

use chattree_host::ErrorKind;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Stdin};

use crate::failure::{Failure, Result};

pub(super) struct Script {
    stdin: BufReader<Stdin>,
    max_bytes: usize,
    number: u64,
}

impl Script {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { stdin: BufReader::new(tokio::io::stdin()), max_bytes, number: 0 }
    }

    /// The next line, or what is wrong with it; none at the end. It fails if no more can be read.
    pub(super) async fn next(&mut self) -> Result<Option<Result<String>>> {
        let mut chunk = self.read_chunk().await?;
        if chunk.is_empty() {
            return Ok(None);
        }
        self.number += 1;
        let name = format!("line {} of stdin", self.number);
        if self.is_truncated(&chunk) {
            while self.is_truncated(&chunk) {
                chunk = self.read_chunk().await?;
            }
            let message = format!("{name} has more than {} bytes; send less", self.max_bytes);
            return Ok(Some(Err(Failure::new(ErrorKind::InputTooLarge, message))));
        }
        // What follows a line of UTF-16 would be misaligned, so reading stops.
        let line = std::str::from_utf8(&chunk).map_err(|error| {
            Failure::usage(format!("{name} is not text ({error}); save it as UTF-8"))
        })?;
        if line.trim_end().contains('\r') {
            let message = format!("{name} has a lone carriage return; end lines with LF or CRLF");
            return Ok(Some(Err(Failure::usage(message))));
        }
        Ok(Some(Ok(line.trim_start_matches('\u{feff}').to_owned())))
    }

    /// A line, or as much of it as shows that it is too long.
    async fn read_chunk(&mut self) -> Result<Vec<u8>> {
        let mut chunk = Vec::new();
        let mut source = (&mut self.stdin).take((self.max_bytes as u64).saturating_add(1));
        match source.read_until(b'\n', &mut chunk).await {
            Ok(_) => Ok(chunk),
            Err(error) => Err(Failure::usage(format!("stdin cannot be read: {error}"))),
        }
    }

    fn is_truncated(&self, chunk: &[u8]) -> bool {
        chunk.len() > self.max_bytes && !chunk.ends_with(b"\n")
    }
}
