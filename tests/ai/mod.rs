//! Completion, embeddings and search, and the models that ship.

mod completion;
mod config;
mod embeddings;
#[cfg(feature = "local-embeddings")]
mod local;
pub(crate) mod mock;
pub(crate) mod models;
mod openai;
mod refusals;
mod search;

use chattree_host::Limits;
use chattree_host::providers::Providers;
use serde_json::{Value, json};

use crate::support::{Probe, TestHost};

const AI: &[&str] = &["ai.context", "ai.embeddings"];

fn host(providers: Providers) -> TestHost {
    host_with(providers, |_| {})
}

fn host_with(providers: Providers, change: impl FnOnce(&mut Limits)) -> TestHost {
    let mut limits = Limits::default();
    change(&mut limits);
    TestHost::with(|builder| builder.providers(providers).limits(limits))
}

fn repeat(text: &str, times: usize) -> Value {
    json!({"$repeat": [text, times]})
}

async fn index(probe: &Probe, id: &str, content: &str) -> Value {
    probe.ok(json!(["ai.index-document", id, "", content])).await
}

/// The ids of the passages that are at all like `query`, best first.
async fn found(probe: &Probe, query: &str) -> Vec<String> {
    let passages = probe.ok(json!(["ai.search", query, 20, 0.01])).await;
    let id = |passage: &Value| passage["id"].as_str().unwrap().to_owned();
    passages.as_array().unwrap().iter().map(id).collect()
}
