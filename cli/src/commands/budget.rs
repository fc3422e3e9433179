//! `chattree budget`.

use chattree_server::wire;
use indicatif::HumanCount;

use super::Context;
use crate::failure::{Failure, Result};
use crate::terminal::{Table, style};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin, for the budget of its own calls of a model. Without one, the assistant's is changed
    plugin: Option<String>,
    /// The tokens that it may use in a day
    #[arg(long, value_name = "TOKENS", group = "change")]
    set: Option<u64>,
    /// Go back to the default of limits.ai in config.toml
    #[arg(long, group = "change")]
    reset: bool,
}

pub(super) fn execute(context: &Context, args: Args) -> Result {
    let host = context.host()?;
    let mut budgets = host.token_budgets()?;
    if let Some(name) = &args.plugin {
        let plugin = host.plugin(name)?;
        budgets.retain(|budget| budget.plugin.as_ref() == Some(plugin.id()));
        if budgets.is_empty() {
            let message = format!("{} uses no model, so it needs no budget", plugin.id());
            return Err(Failure::usage(message));
        }
    }
    if args.set.is_some() || args.reset {
        budgets = vec![host.set_token_budget(args.plugin.as_deref(), args.set)?];
    }
    context.console.result(&Vec::from_iter(budgets.iter().map(wire::TokenBudget::from)), |screen| {
        let mut table = Table::with_header(["FOR", "USED TODAY", "DAILY TOKENS"]);
        for budget in &budgets {
            let is_spent = budget.daily_tokens.is_some_and(|most| budget.used_today >= most);
            let most =
                budget.daily_tokens.map_or("no limit".into(), |it| HumanCount(it).to_string());
            table.row([
                (style::ACCENT, budget.plugin.as_deref().unwrap_or("the assistant")),
                (
                    if is_spent { style::ERROR } else { style::PLAIN },
                    &HumanCount(budget.used_today).to_string(),
                ),
                (style::PLAIN, &most),
            ]);
        }
        table.render(screen)
    })
}
