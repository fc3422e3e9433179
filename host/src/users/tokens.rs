//! Users' bearer tokens.

use std::time::SystemTime;

use super::{User, UserToken, Users};
use crate::base::clock::millis_of;
use crate::{Error, ErrorKind, Result};

const MAX_NAME_CHARS: usize = 100;

impl Users {
    /// Makes a token for `user`. Its text is given this once, since only a digest is stored.
    pub fn add_token(
        &self,
        user: &User,
        name: &str,
        expires: Option<SystemTime>,
    ) -> Result<(String, UserToken)> {
        let (store, expires) = (self.0.store(), expires.map(millis_of));
        if name.chars().nth(MAX_NAME_CHARS).is_some() {
            let message =
                format!("a token's name may have {MAX_NAME_CHARS} characters; shorten it");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if expires.is_some_and(|time| time <= store.clock().millis()) {
            let message = "the token would have expired already; give a later time";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let max_tokens = self.0.limits.tokens;
        Ok(store.blocking_writer()?.add_user_token(user.id(), name, expires, max_tokens)?)
    }

    /// Those that still work, oldest first.
    pub fn tokens(&self, user: &User) -> Result<Vec<UserToken>> {
        Ok(self.0.store().user_tokens(user.id())?)
    }

    /// Ends the token with this id.
    pub fn revoke_token(&self, user: &User, id: &str) -> Result<()> {
        if self.0.store().blocking_writer()?.revoke_user_token(user.id(), id)? {
            return Ok(());
        }
        // It does not quote `id`, which may be the token itself.
        let message =
            "this user has no token with that id; list their tokens, and give an `id` from there";
        Err(Error::new(ErrorKind::NotFound, message))
    }

    /// Whose token `text` is. None if it is nobody's, or has expired or been revoked.
    pub fn with_token(&self, text: &str) -> Result<Option<(User, UserToken)>> {
        Ok(self.0.store().user_with_token(text)?.map(|(row, token)| (self.0.describe(row), token)))
    }
}
