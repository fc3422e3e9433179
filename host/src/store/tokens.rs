//! Each spender's daily budget of tokens, and what it has used of that.

use rusqlite::{Connection, OptionalExtension, params};

use super::{Result, Store, Writer};

/// The spender that counts what all others use. It outlasts a purge, and no plugin has an id without a dot.
const EVERYONE: &str = "everyone";

#[derive(Clone, Copy, Default)]
pub(crate) struct TokenAccount {
    /// None unless the user has set one.
    pub(crate) budget: Option<u64>,
    pub(crate) used: u64,
}

impl Store {
    pub(crate) fn token_account(&self, spender: &str, day: &str) -> Result<TokenAccount> {
        self.read(|db| account(db, spender, day))
    }

    /// By all spenders together.
    pub(crate) fn tokens_used(&self, day: &str) -> Result<u64> {
        Ok(self.token_account(EVERYONE, day)?.used)
    }
}

impl Writer<'_> {
    /// Counts `tokens` for `day`, unless `check` refuses the account as it stands, or what all
    /// spenders have used.
    pub(crate) fn reserve_tokens(
        self,
        spender: &str,
        day: &str,
        tokens: u32,
        check: impl FnOnce(TokenAccount, u64) -> Result<()>,
    ) -> Result<()> {
        const UPSERT: &str = "INSERT INTO token_accounts(spender, day, used) VALUES(?1, ?2, ?3)
                              ON CONFLICT DO UPDATE SET day = ?2, used = ?3 + iif(day = ?2, used, 0)";
        self.commit(|db| {
            check(account(db, spender, day)?, account(db, EVERYONE, day)?.used)?;
            for spender in [spender, EVERYONE] {
                db.prepare_cached(UPSERT)?.execute(params![spender, day, tokens])?;
            }
            Ok(())
        })
    }

    /// Corrects what was reserved on `day`, unless another day has begun.
    pub(crate) fn correct_tokens(self, spender: &str, day: &str, change: i64) -> Result<()> {
        const UPDATE: &str =
            "UPDATE token_accounts SET used = max(0, used + ?) WHERE spender IN (?, ?) AND day = ?";
        self.commit(|db| {
            Ok(db
                .prepare_cached(UPDATE)?
                .execute(params![change, spender, EVERYONE, day])
                .map(drop)?)
        })
    }

    pub(crate) fn set_token_budget(self, spender: &str, tokens: Option<u64>) -> Result<()> {
        const UPSERT: &str = "INSERT INTO token_accounts(spender, budget) VALUES(?1, ?2)
                              ON CONFLICT DO UPDATE SET budget = ?2";
        let tokens = tokens.map(|tokens| i64::try_from(tokens).unwrap_or(i64::MAX));
        self.commit(|db| Ok(db.execute(UPSERT, params![spender, tokens]).map(drop)?))
    }
}

fn account(db: &Connection, spender: &str, day: &str) -> Result<TokenAccount> {
    const SELECT: &str =
        "SELECT budget, iif(day = ?, used, 0) FROM token_accounts WHERE spender = ?";
    let row =
        db.prepare_cached(SELECT)?.query_row([day, spender], |row| row.try_into()).optional()?;
    Ok(row.map(|(budget, used)| TokenAccount { budget, used }).unwrap_or_default())
}
