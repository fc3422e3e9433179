//! Writes messages to the client. rmcp could, but it takes structured content only as a parsed value.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use rmcp::model::{CallToolResult, RequestId, ServerJsonRpcMessage, ServerResult};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, watch};
use tokio_util::io::{CopyToBytes, SinkWriter};

/// While this much waits for the client to read it, no further request is read and no call starts.
const MAX_UNSENT_BYTES: usize = 32 << 20;
/// What an answer takes beside its text while it waits, for its task.
const ANSWER_BYTES: usize = 2048;
const TEXT_KEY: &str = "jsonText";

#[derive(Clone)]
pub(super) struct Output {
    writer: Arc<Mutex<Box<dyn AsyncWrite + Send + Unpin>>>,
    unsent_bytes: watch::Sender<usize>,
    next_answer: Arc<Mutex<()>>,
}

/// Structured content that is JSON text. It travels through rmcp as a string under [`TEXT_KEY`], and
/// [`Output::send`] writes it as the JSON that it spells.
pub(super) fn structured_content(json: String) -> Value {
    Value::Object([(TEXT_KEY.into(), json.into())].into_iter().collect())
}

impl Output {
    pub(super) fn new(writer: impl AsyncWrite + Send + Unpin + 'static) -> Self {
        Self {
            writer: Arc::new(Mutex::new(Box::new(writer))),
            unsent_bytes: watch::Sender::new(0),
            next_answer: Arc::default(),
        }
    }

    pub(super) fn send(
        &self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + use<> {
        let writing = encode(message).map(|line| self.write(line.into()));
        async move { writing?.await }
    }

    /// Waits until the client has read most of what it was sent.
    pub(super) async fn has_room(&self) {
        // `self` holds the sender, so the channel cannot close.
        let _ = self.unsent_bytes.subscribe().wait_for(|bytes| *bytes < MAX_UNSENT_BYTES).await;
    }

    /// As [`Self::has_room`], for large answers that no queue holds back. They are made one at a time.
    pub(super) async fn turn_to_answer(&self) -> impl Sized {
        let turn = self.next_answer.lock().await;
        // The last answer has yet to be counted.
        tokio::task::yield_now().await;
        self.has_room().await;
        turn
    }

    /// For rmcp's own answers to malformed lines, each of which it writes whole.
    pub(super) fn as_writer(&self) -> impl AsyncWrite + Send + Unpin + use<> {
        let write = |output: Self, line| async move { output.write(line).await.map(|()| output) };
        SinkWriter::new(CopyToBytes::new(Box::pin(futures::sink::unfold(self.clone(), write))))
    }

    fn write(&self, line: Bytes) -> impl Future<Output = io::Result<()>> + use<> {
        let size = line.len() + ANSWER_BYTES;
        self.unsent_bytes.send_modify(|bytes| *bytes += size);
        let (writer, unsent) = (self.writer.clone(), Unsent(self.unsent_bytes.clone(), size));
        async move {
            let (mut writer, _unsent) = (writer.lock().await, unsent);
            writer.write_all(&line).await?;
            writer.flush().await
        }
    }
}

/// Counts a line's bytes until it has been written, or given up.
struct Unsent(watch::Sender<usize>, usize);

impl Drop for Unsent {
    fn drop(&mut self) {
        self.0.send_modify(|bytes| *bytes -= self.1);
    }
}

fn encode(mut message: ServerJsonRpcMessage) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Response<'a> {
        jsonrpc: &'static str,
        id: &'a RequestId,
        result: StructuredResult<'a>,
    }

    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct StructuredResult<'a> {
        #[serde(flatten)]
        rest: &'a CallToolResult,
        structured_content: &'a RawValue,
    }

    let mut line = if let ServerJsonRpcMessage::Response(response) = &mut message
        && let ServerResult::CallToolResult(rest) = &mut response.result
        && let Some(mut content) = rest.structured_content.take_if(|it| it[TEXT_KEY].is_string())
        && let Value::String(json) = content[TEXT_KEY].take()
    {
        let result = StructuredResult { rest, structured_content: serde_json::from_str(&json)? };
        serde_json::to_vec(&Response { jsonrpc: "2.0", id: &response.id, result })?
    } else {
        serde_json::to_vec(&message)?
    };
    line.push(b'\n');
    Ok(line)
}
