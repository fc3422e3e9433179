//! Users' bearer tokens, of which only digests are stored.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, Row, params};
use sha2::{Digest, Sha256};

use super::{Result, Store, UserRow, Writer, users};
use crate::base::clock::system_time;
use crate::base::random;
use crate::{Error, ErrorKind, UserId};

const COLUMNS: &str = "user_tokens.id AS token, name, user_tokens.created AS made, expires";

/// What is known of a user's bearer token. Its text is not.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UserToken {
    /// What it is revoked by.
    pub id: String,
    /// What the operator calls it; may be empty.
    pub name: String,
    /// When it was made.
    pub created: SystemTime,
    /// When it stops working, if ever.
    pub expires: Option<SystemTime>,
}

impl Store {
    /// The user whose token has this text, unless it has expired.
    pub(crate) fn user_with_token(&self, text: &str) -> Result<Option<(UserRow, UserToken)>> {
        let select = format!(
            "SELECT {}, {COLUMNS} FROM user_tokens JOIN users ON users.id = user
             WHERE digest = ? AND coalesce(expires > ?, true)",
            users::COLUMNS
        );
        let values = (digest(text), self.clock.millis());
        self.read(|db| {
            let both = |row: &Row<'_>| Ok((users::from_row(row)?, from_row(row)?));
            Ok(db.prepare_cached(&select)?.query_row(values, both).optional()?)
        })
    }

    /// Those that still work, oldest first.
    pub(crate) fn user_tokens(&self, user: &UserId) -> Result<Vec<UserToken>> {
        let select = format!(
            "SELECT {COLUMNS} FROM user_tokens WHERE user = ? AND coalesce(expires > ?, true) ORDER BY created"
        );
        self.read(|db| {
            let mut query = db.prepare(&select)?;
            let tokens = query.query_map(params![&**user, self.clock.millis()], from_row)?;
            Ok(tokens.collect::<Result<_, _>>()?)
        })
    }
}

impl Writer<'_> {
    /// Gives the token's text, and what is stored of it.
    pub(crate) fn add_user_token(
        self,
        user: &UserId,
        name: &str,
        expires: Option<i64>,
        max_tokens: usize,
    ) -> Result<(String, UserToken)> {
        const COUNT: &str = "SELECT count(*) FROM user_tokens WHERE user = ?";
        let insert = format!(
            "INSERT INTO user_tokens(digest, id, user, name, created, expires) VALUES(?, ?, ?, ?, ?, ?) RETURNING {COLUMNS}"
        );
        let (user, now) = (&**user, self.store.clock.millis());
        let text = random::id("ctu_") + &random::id("");
        self.commit(|db| {
            db.execute(
                "DELETE FROM user_tokens WHERE user = ? AND expires <= ?",
                params![user, now],
            )?;
            if db.query_row(COUNT, [user], |row| row.get::<_, usize>(0))? >= max_tokens {
                let message = format!(
                    "a user may have {max_tokens} tokens; revoke one, or raise limits.users.tokens"
                );
                return Err(Error::new(ErrorKind::Conflict, message).into());
            }
            let values = params![digest(&text), random::id("t_"), user, name, now, expires];
            Ok(db.query_row(&insert, values, from_row)?)
        })
        .map(|token| (text, token))
    }

    /// Says whether there was one.
    pub(crate) fn revoke_user_token(self, user: &UserId, id: &str) -> Result<bool> {
        const DELETE: &str = "DELETE FROM user_tokens WHERE user = ? AND id = ?";
        self.commit(|db| Ok(db.execute(DELETE, [user, id])? > 0))
    }
}

/// A token is 256 random bits, so a slow hash would add nothing.
fn digest(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

fn from_row(row: &Row<'_>) -> rusqlite::Result<UserToken> {
    Ok(UserToken {
        id: row.get("token")?,
        name: row.get("name")?,
        created: system_time(row.get("made")?),
        expires: row.get::<_, Option<i64>>("expires")?.map(system_time),
    })
}
