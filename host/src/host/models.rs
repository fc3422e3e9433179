//! What keeps a model in check: the user's approval of its calls, and budgets of tokens.

use std::time::Duration;

use super::Host;
use crate::providers::{ChatModel, ChatReply, ChatRequest, TextSink, ToolCall};
use crate::services::ai::budget::{UncountedText, estimate};
use crate::{Capability, Error, ErrorKind, Result, TokenBudget, Tool};

impl Host {
    /// Lets a model call `tool` without the user being asked, or takes that back. It lapses when an
    /// update changes the plugin's capabilities or widens their scope.
    pub fn allow_tool(&self, tool: &Tool, is_allowed: bool) -> Result<()> {
        Ok(self.0.store.blocking_writer()?.allow_tool(&tool.plugin, &tool.id, is_allowed)?)
    }

    /// Whether the user has allowed `tool` for good.
    pub fn is_tool_allowed(&self, tool: &Tool) -> Result<bool> {
        Ok(self.0.store.is_tool_allowed(&tool.plugin, &tool.id)?)
    }

    /// The assistant's budget, and then that of each installed plugin that can use a model.
    pub fn token_budgets(&self) -> Result<Vec<TokenBudget>> {
        let is_for_models =
            |(it, _)| matches!(it, Capability::AiContext | Capability::AiEmbeddings);
        let plugins = self.plugins()?;
        let users = plugins.iter().filter(|plugin| plugin.capabilities().any(is_for_models));
        let spenders = [None].into_iter().chain(users.map(|plugin| Some(plugin.id())));
        spenders.map(|plugin| self.0.services.ai.budgets.get(plugin)).collect()
    }

    /// What the assistant and all plugins have used today, against `limits.ai.daily_tokens`.
    pub fn tokens_used_today(&self) -> Result<u64> {
        self.0.services.ai.budgets.used_today()
    }

    /// Sets the daily tokens of a plugin, or with none the assistant's. No number goes back to the
    /// default in `limits.ai`.
    pub fn set_token_budget(
        &self,
        plugin: Option<&str>,
        tokens: Option<u64>,
    ) -> Result<TokenBudget> {
        let plugin = plugin.map(|name| self.plugin(name)).transpose()?;
        let (budgets, id) = (&self.0.services.ai.budgets, plugin.as_ref().map(|it| it.id()));
        budgets.set(id, tokens)?;
        budgets.get(id)
    }

    /// Has `model` write one reply, within the assistant's budget and `limits.ai.reply_timeout_ms`.
    pub async fn ask_model(
        &self,
        model: &dyn ChatModel,
        request: &ChatRequest,
        on_text: &TextSink<'_>,
    ) -> Result<ChatReply> {
        let budgets = &self.0.services.ai.budgets;
        let (input, written) = (request.bytes(), UncountedText::new(budgets));
        let on_text = |text: &str| {
            written.add(text);
            on_text(text);
        };
        let ms = self.limits().ai.reply_timeout_ms;
        let reply = async {
            let reply = model.reply(request, &on_text);
            tokio::time::timeout(Duration::from_millis(ms), reply).await.map_err(|_| {
                let message = format!(
                    "the model did not finish its reply within {ms} ms; check its server, or raise \
                     limits.ai.reply_timeout_ms"
                );
                Error::new(ErrorKind::Model, message)
            })?
        };
        let cost = |reply: &Result<ChatReply>| match (reply, written.take_bytes()) {
            (Ok(reply), _) => reply.tokens.unwrap_or_else(|| {
                let calls: usize = reply.tool_calls.iter().map(ToolCall::bytes).sum();
                estimate(input + reply.text.len() + calls)
            }),
            (Err(_), 0) => 0,
            (Err(_), written) => estimate(input + written),
        };
        budgets.spend(None, estimate(input), reply, cost).await?
    }
}
