//! What a model's configuration files say about how to run it.

use std::path::Path;

use candle_transformers::models::bert::Config;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

const NETWORK: &str = "config.json";
const MODULES: &str = "modules.json";
const INPUT: &str = "sentence_bert_config.json";
const POOLING: &str = "1_Pooling/config.json";
pub(super) const FILES: [&str; 4] = [NETWORK, MODULES, INPUT, POOLING];

pub(super) struct Layout {
    pub(super) network: Config,
    pub(super) max_tokens: usize,
    pub(super) lower_case: bool,
    pub(super) pooling: Pooling,
    pub(super) normalise: bool,
}

/// How the vectors of a text's tokens become one.
pub(super) enum Pooling {
    Mean,
    FirstToken,
}

#[derive(Deserialize)]
struct Module {
    r#type: String,
}

#[derive(Deserialize)]
struct Input {
    max_seq_length: Option<usize>,
    #[serde(default)]
    do_lower_case: bool,
}

impl Layout {
    pub(super) fn read(folder: &Path) -> Result<Self, String> {
        let kind = &json::<Value>(folder, NETWORK)?["model_type"];
        if kind != "bert" {
            return Err(format!("its model_type is {kind}, not \"bert\""));
        }
        let network: Config = json(folder, NETWORK)?;
        let input: Input = json(folder, INPUT)?;
        let max_tokens =
            input.max_seq_length.unwrap_or(usize::MAX).min(network.max_position_embeddings);
        // The libraries divide by the number of heads, and subtract two special tokens from the
        // maximum.
        if network.num_attention_heads == 0 || max_tokens <= 2 {
            return Err("it has no attention heads, or no room for text".into());
        }
        let modules: Vec<Module> = json(folder, MODULES)?;
        let steps: Vec<_> =
            modules.iter().filter_map(|step| step.r#type.rsplit('.').next()).collect();
        let normalise = match steps[..] {
            ["Transformer", "Pooling"] => false,
            ["Transformer", "Pooling", "Normalize"] => true,
            _ => return Err(format!("{MODULES} has the steps {steps:?}, which cannot all be run")),
        };
        let pooling = Pooling::of(&json(folder, POOLING)?)?;
        Ok(Self { network, max_tokens, lower_case: input.do_lower_case, pooling, normalise })
    }
}

impl Pooling {
    /// The file has a flag for each mode, or else names one.
    fn of(settings: &Map<String, Value>) -> Result<Self, String> {
        let flagged = (settings.iter().filter(|(_, value)| **value == true))
            .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
        let modes: Vec<_> =
            flagged.chain(settings.get("pooling_mode").and_then(Value::as_str)).collect();
        match modes[..] {
            ["mean_tokens" | "mean"] => Ok(Self::Mean),
            ["cls_token" | "cls"] => Ok(Self::FirstToken),
            _ => Err(format!("it pools by {modes:?}, and not by the mean or the CLS token")),
        }
    }
}

pub(super) fn read_text(folder: &Path, file: &str) -> Result<String, String> {
    let text =
        std::fs::read_to_string(folder.join(file)).map_err(|error| unreadable(file, error))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub(super) fn unreadable(file: &str, error: impl std::fmt::Display) -> String {
    format!("{file} cannot be read ({error})")
}

fn json<T: DeserializeOwned>(folder: &Path, file: &str) -> Result<T, String> {
    serde_json::from_str(&read_text(folder, file)?).map_err(|error| unreadable(file, error))
}
