//! A model that streams what a test tells it to, for tests that are not async.

use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::ai::mock::{Mock, answer, error};
use crate::cli::resident::until;

pub(crate) struct Model {
    mock: Mock,
    _runtime: Runtime,
}

impl Model {
    pub(crate) fn start() -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        Self { mock: runtime.block_on(Mock::start()), _runtime: runtime }
    }

    pub(crate) fn url(&self) -> &str {
        &self.mock.url
    }

    /// One piece for each word.
    pub(crate) fn says(&self, text: &str) -> &Self {
        self.streams(text.split_inclusive(' ').map(|word| json!({"content": word})), Some("stop"))
    }

    /// Each call's arguments come in two pieces. A string stands for arguments that are not JSON.
    pub(crate) fn calls(&self, calls: &[(&str, Value)]) -> &Self {
        let pieces = calls.iter().enumerate().flat_map(|(index, (name, arguments))| {
            let text = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            let (start, rest) = text.split_at(1);
            [
                json!({"index": index, "id": format!("call{index}"), "function": {"name": name, "arguments": start}}),
                json!({"index": index, "function": {"arguments": rest}}),
            ]
        });
        self.streams(pieces.map(|piece| json!({"tool_calls": [piece]})), Some("tool_calls"))
    }

    /// Without an `ending`, the stream breaks off.
    pub(crate) fn streams(
        &self,
        deltas: impl IntoIterator<Item = Value>,
        ending: Option<&str>,
    ) -> &Self {
        let mut chunks: Vec<_> =
            deltas.into_iter().map(|it| json!({"choices": [{"delta": it}]})).collect();
        chunks.extend(ending.map(|reason| {
            json!({"choices": [{"delta": {}, "finish_reason": reason}], "usage": {"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000}})
        }));
        let mut body: String = chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect();
        body.extend(ending.map(|_| "data: [DONE]\n\n"));
        self.sends(&body)
    }

    pub(crate) fn sends(&self, events: &str) -> &Self {
        self.mock.reply_with(200, ("content-type", "text/event-stream"), events.to_owned());
        self
    }

    /// Without a stream, as plugins' requests are answered.
    pub(crate) fn answers_whole(&self, text: &str) {
        self.mock.reply(200, answer(text));
    }

    pub(crate) fn fails(&self, status: u16, code: &str, message: &str) -> &Self {
        self.mock.reply(status, error("invalid_request_error", code, None, message));
        self
    }

    /// The bodies of the requests since the last time.
    pub(crate) fn asked(&self) -> Vec<Value> {
        self.mock.take_asked().into_iter().map(|asked| asked.body).collect()
    }

    /// As [`Self::asked`], once there is any.
    pub(crate) fn until_asked(&self) -> Vec<Value> {
        until("the model is asked", || Some(self.asked()).filter(|it| !it.is_empty()))
    }
}
