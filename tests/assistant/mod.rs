//! The assistant, with a scripted model on loopback.

mod approval;
mod background;
mod context;
mod conversation;
mod intents;
pub(crate) mod model;
mod turns;

use serde_json::{Value, json};

use crate::cli::Chattree;
use crate::support::repository;
use model::Model;

/// A home with `/hello` and a model. `config` is added to its `config.toml`.
pub(crate) fn home(config: &str) -> (Chattree, Model) {
    let (cli, model) = (Chattree::with_shared_cache(), Model::start());
    cli.write(
        "home/config.toml",
        format!("{config}\n[ai.chat]\nurl = '{}'\nmodel = 'small'", model.url()),
    );
    cli.ok(&["install", repository().join("examples/hello").to_str().unwrap()]);
    (cli, model)
}

/// The arguments of a tool that takes text.
pub(crate) fn input(text: impl ToString) -> Value {
    json!({"input": text.to_string()})
}

/// The declaration of a tool that takes an integer `amount`.
pub(crate) fn with_amount() -> Value {
    json!({"inputSchema": {
        "type": "object",
        "properties": {"amount": {"$ref": "#/$defs/amount"}},
        "required": ["amount"],
        "$defs": {"amount": {"type": "integer"}},
    }})
}

/// The text of a request's messages that have this role.
fn said<'a>(request: &'a Value, role: &str) -> Vec<&'a str> {
    let messages = request["messages"].as_array().unwrap().iter();
    messages
        .filter(|it| it["role"] == role)
        .map(|it| it["content"].as_str().unwrap_or(""))
        .collect()
}

/// The callbacks that the probe extension `/ext` has had since the last time, in its journal's form.
fn journal(output: &str) -> Vec<Value> {
    let results: Value = serde_json::from_str(output.lines().last().unwrap()).unwrap();
    results[0].as_array().unwrap().clone()
}
