//! A server on loopback that gives scripted replies, and records what it is asked.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub(crate) struct Asked {
    pub(crate) uri: String,
    pub(crate) authorization: Option<String>,
    pub(crate) body: Value,
}

#[derive(Default)]
struct Script {
    replies: VecDeque<Response>,
    asked: Vec<Asked>,
}

pub(crate) struct Mock {
    /// Such as `http://127.0.0.1:4000/v1`.
    pub(crate) url: String,
    script: Arc<Mutex<Script>>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Mock {
    /// A request that has no reply in the script is never answered.
    pub(crate) async fn start() -> Self {
        let script = Arc::new(Mutex::new(Script::default()));
        let shared = script.clone();
        let answer = move |uri: Uri, headers: HeaderMap, body: String| async move {
            let authorization =
                headers.get("authorization").map(|value| value.to_str().unwrap().into());
            let body = serde_json::from_str(&body).unwrap_or_default();
            shared.lock().unwrap().asked.push(Asked { uri: uri.to_string(), authorization, body });
            let reply = shared.lock().unwrap().replies.pop_front();
            match reply {
                Some(reply) => reply,
                None => std::future::pending().await,
            }
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let server = axum::serve(listener, Router::new().fallback(answer)).into_future();
        Self { url, script, _server: AbortOnDropHandle::new(tokio::spawn(server)) }
    }

    /// Adds a reply that asks for no wait before a retry.
    pub(crate) fn reply(&self, status: u16, body: impl ToString) -> &Self {
        self.reply_with(status, ("retry-after", "0"), body)
    }

    pub(crate) fn reply_with(
        &self,
        status: u16,
        header: (&str, &str),
        body: impl ToString,
    ) -> &Self {
        self.reply_bytes(status, header, body.to_string().into_bytes())
    }

    pub(crate) fn reply_bytes(&self, status: u16, header: (&str, &str), body: Vec<u8>) -> &Self {
        let reply = (StatusCode::from_u16(status).unwrap(), [header], body);
        self.script.lock().unwrap().replies.push_back(reply.into_response());
        self
    }

    /// The requests since the last time.
    pub(crate) fn take_asked(&self) -> Vec<Asked> {
        std::mem::take(&mut self.script.lock().unwrap().asked)
    }
}

pub(crate) fn chat(message: Value, finish_reason: &str) -> Value {
    json!({
        "id": "chatcmpl-1", "object": "chat.completion", "model": "small-2026",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
    })
}

pub(crate) fn answer(text: &str) -> Value {
    chat(json!({"role": "assistant", "content": text, "refusal": null}), "stop")
}

pub(crate) fn vectors(vectors: Value) -> Value {
    let items = vectors.as_array().unwrap().iter().enumerate();
    let data: Value =
        items.map(|(index, vector)| json!({"index": index, "embedding": vector})).collect();
    json!({"object": "list", "data": data, "model": "small"})
}

pub(crate) fn error(kind: &str, code: &str, param: Option<&str>, message: &str) -> Value {
    json!({"error": {"message": message, "type": kind, "param": param, "code": code}})
}
