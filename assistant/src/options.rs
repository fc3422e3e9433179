//! What the user sets for the assistant: `[assistant]` in `config.toml`.

use std::num::NonZeroUsize;

use serde::Deserialize;

/// Text is measured in bytes, since each model has a tokenizer of its own.
const BYTES_PER_TOKEN: usize = 4;

/// How an [`Assistant`](crate::Assistant) behaves.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AssistantOptions {
    /// Added to the system prompt.
    pub instructions: String,
    /// How often the model is asked in one turn. By default, 10.
    pub max_steps: NonZeroUsize,
    /// What a request is trimmed to. By default, 16,000.
    pub context_tokens: NonZeroUsize,
    /// The channels whose messages are answered. By default, none.
    pub channels: Vec<ChannelRule>,
    /// The extensions whose cron jobs are answered. By default, none.
    pub cron: Vec<CronRule>,
}

/// Whom the assistant answers on one channel, and with what.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ChannelRule {
    /// The extension's id. Another extension could take the channel's name, and claim any sender.
    pub plugin: String,
    /// The channel's name.
    pub channel: String,
    /// Exactly as the extension reports them.
    pub senders: Vec<String>,
    /// The only tools that the model gets. It calls them without approval.
    #[serde(default)]
    pub tools: Vec<String>,
}

/// How the assistant answers the cron jobs of one extension.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CronRule {
    /// The extension's id.
    pub plugin: String,
    /// The only tools that the model gets. It calls them without approval.
    #[serde(default)]
    pub tools: Vec<String>,
    /// A channel that gets the answer.
    pub channel: Option<String>,
    /// The extension that must have that channel. By default, the job's own.
    pub channel_plugin: Option<String>,
    /// The chat on that channel.
    #[serde(default)]
    pub chat_id: String,
}

impl Default for AssistantOptions {
    fn default() -> Self {
        Self {
            instructions: String::new(),
            max_steps: const { NonZeroUsize::new(10).unwrap() },
            context_tokens: const { NonZeroUsize::new(16_000).unwrap() },
            channels: Vec::new(),
            cron: Vec::new(),
        }
    }
}

impl AssistantOptions {
    pub(crate) fn context_bytes(&self) -> usize {
        self.context_tokens.get().saturating_mul(BYTES_PER_TOKEN)
    }

    /// The most that one text from a plugin may take of the context.
    pub(crate) fn part_bytes(&self) -> usize {
        self.context_bytes() / 4
    }
}
