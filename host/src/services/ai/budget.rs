//! Daily budgets of tokens, for the assistant and for each plugin.
//!
//! A request's input is counted before it is sent, so that calls at the same time cannot all spend the
//! last of a budget. The count is corrected once the model has answered.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::limits::AiLimits;
use crate::services::Dependencies;
use crate::store::{Store, TokenAccount};
use crate::{Caller, Clock, Error, ErrorKind, PluginId, Result, ServiceError};

/// No plugin has this id, since it has no dot.
const ASSISTANT: &str = "assistant";

/// What the assistant or one plugin may spend on models in a day, which ends at the user's midnight.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TokenBudget {
    /// None for the assistant.
    pub plugin: Option<PluginId>,
    /// None for any number.
    pub daily_tokens: Option<u64>,
    /// As the model's server counts them, or else one for every four bytes.
    pub used_today: u64,
}

#[derive(Clone)]
pub(crate) struct Budgets {
    store: Arc<Store>,
    clock: Clock,
    zone: TimeZone,
    limits: AiLimits,
}

/// The tokens that so many bytes of text take, about.
pub(crate) fn estimate(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

/// In the store's terms. None stands for the assistant.
fn spender(plugin: Option<&PluginId>) -> &str {
    plugin.map_or(ASSISTANT, PluginId::as_str)
}

impl Budgets {
    pub(super) fn new(dependencies: &Dependencies) -> Self {
        let Dependencies { store, clock, zone, limits, .. } = dependencies;
        Self { store: store.clone(), clock: clock.clone(), zone: zone.clone(), limits: limits.ai }
    }

    pub(crate) fn get(&self, plugin: Option<&PluginId>) -> Result<TokenBudget> {
        let account = self.store.token_account(spender(plugin), &self.today())?;
        let daily_tokens = self.limit(plugin, account);
        Ok(TokenBudget { plugin: plugin.cloned(), daily_tokens, used_today: account.used })
    }

    /// By the assistant and all plugins together.
    pub(crate) fn used_today(&self) -> Result<u64> {
        Ok(self.store.tokens_used(&self.today())?)
    }

    pub(crate) fn set(&self, plugin: Option<&PluginId>, tokens: Option<u64>) -> Result<()> {
        Ok(self.store.blocking_writer()?.set_token_budget(spender(plugin), tokens)?)
    }

    /// Runs a request of about `input` tokens, if the budget has those left. `cost` gives the tokens of
    /// the whole exchange. A request that is cancelled costs its input.
    pub(crate) async fn spend<T>(
        &self,
        plugin: Option<&PluginId>,
        input: u64,
        request: impl Future<Output = T>,
        cost: impl FnOnce(&T) -> u64,
    ) -> Result<T> {
        let (day, name) = (self.today(), spender(plugin).to_owned());
        let narrow = |tokens: u64| u32::try_from(tokens).unwrap_or(u32::MAX);
        self.store.writer().await?.reserve_tokens(
            &name,
            &day,
            narrow(input),
            |account, used_by_all| {
                let exceeds = |used: u64, limit: u64| used + input.max(1) > limit;
                match (self.limit(plugin, account), self.limits.daily_tokens) {
                    (Some(limit), _) if exceeds(account.used, limit) => {
                        Err(exhausted(plugin, account.used, limit, input).into())
                    }
                    (_, Some(limit)) if exceeds(used_by_all, limit) => {
                        Err(all_exhausted(used_by_all, limit, input).into())
                    }
                    _ => Ok(()),
                }
            },
        )?;
        let answer = request.await;
        let change = i64::from(narrow(cost(&answer))) - i64::from(narrow(input));
        if change != 0
            && let Err(error) = self
                .store
                .write_to_completion(move |it| it.correct_tokens(&name, &day, change))
                .await
        {
            tracing::warn!("some tokens of {} are not counted: {error}", spender(plugin));
        }
        Ok(answer)
    }

    /// As [`Self::spend`], for a plugin's request. One that fails costs nothing.
    pub(super) async fn spend_for<T>(
        &self,
        caller: &Caller,
        input_bytes: usize,
        request: impl Future<Output = Result<T, ServiceError>>,
        output_bytes: fn(&T) -> usize,
    ) -> Result<T, ServiceError> {
        let cost = |answer: &Result<T, ServiceError>| {
            let guess = answer.as_ref().map_or(0, |it| estimate(input_bytes + output_bytes(it)));
            caller.take_reported_tokens().unwrap_or(guess)
        };
        let spent = self.spend(Some(caller.plugin_id()), estimate(input_bytes), request, cost);
        spent.await.map_err(|error| match error.kind() {
            ErrorKind::Budget => ServiceError::LimitExceeded(error.to_string()),
            _ => ServiceError::Failed(error.to_string()),
        })?
    }

    fn limit(&self, plugin: Option<&PluginId>, account: TokenAccount) -> Option<u64> {
        account.budget.or(match plugin {
            Some(_) => self.limits.plugin_daily_tokens,
            None => Some(self.limits.assistant_daily_tokens),
        })
    }

    fn today(&self) -> String {
        let now = Timestamp::from_millisecond(self.clock.millis()).unwrap_or_default();
        self.zone.to_datetime(now).date().to_string()
    }
}

/// What the assistant's model has written so far. If its reply is cancelled, this is counted all the same,
/// or a user could read any number of replies and hang up before the end of each.
pub(crate) struct UncountedText<'a> {
    budgets: &'a Budgets,
    bytes: AtomicUsize,
}

impl<'a> UncountedText<'a> {
    pub(crate) fn new(budgets: &'a Budgets) -> Self {
        Self { budgets, bytes: AtomicUsize::new(0) }
    }

    pub(crate) fn add(&self, text: &str) {
        self.bytes.fetch_add(text.len(), Relaxed);
    }

    /// Leaves the counting to the caller.
    pub(crate) fn take_bytes(&self) -> usize {
        self.bytes.swap(0, Relaxed)
    }
}

impl Drop for UncountedText<'_> {
    fn drop(&mut self) {
        let (tokens, store) = (estimate(self.take_bytes()).cast_signed(), &self.budgets.store);
        let count =
            || store.blocking_writer()?.correct_tokens(ASSISTANT, &self.budgets.today(), tokens);
        if tokens > 0
            && let Err(error) = count()
        {
            tracing::warn!("some tokens of the assistant are not counted: {error}");
        }
    }
}

fn exhausted(plugin: Option<&PluginId>, used: u64, limit: u64, input: u64) -> Error {
    let who = plugin.map_or("the assistant", PluginId::as_str);
    let message = format!(
        "{who} has used {used} of its {limit} tokens for today, and this needs about {input}; \
         wait until midnight, or raise its budget"
    );
    Error::new(ErrorKind::Budget, message)
}

fn all_exhausted(used: u64, limit: u64, input: u64) -> Error {
    let message = format!(
        "the assistant and the plugins have used {used} of their {limit} tokens for today, and this \
         needs about {input}; wait until midnight, or have the operator raise this user's daily tokens (limits.ai.daily_tokens without users)"
    );
    Error::new(ErrorKind::Budget, message)
}
