//! Users, their tokens, and what an MCP client needs to sign one in.

use std::num::{NonZeroU16, NonZeroU32};
use std::time::{Duration, SystemTime};

use chattree_host::backup::Summary;
use chattree_host::{Error, ErrorKind, users};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::common::{or_default, timestamp, with};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct User {
    id: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    created_at: Timestamp,
    /// Null for the server's.
    time_zone: Option<String>,
    limits: UserLimits,
}

/// The limits in force for a user.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UserLimits {
    /// Calls at once, and likewise requests.
    calls: u16,
    disk_bytes: u64,
    /// Of the assistant and all plugins together.
    daily_tokens: u64,
}

impl From<&users::User> for User {
    fn from(user: &users::User) -> Self {
        Self {
            id: user.id().to_string(),
            created_at: timestamp(user.created()),
            time_zone: user.time_zone().map(str::to_owned),
            limits: UserLimits {
                calls: user.calls(),
                disk_bytes: user.disk_bytes(),
                daily_tokens: user.daily_tokens(),
            },
        }
    }
}

/// What is left out stays as it is, and null goes back to the server's default.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct UserChange {
    /// An IANA name, such as `Europe/Madrid`.
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    time_zone: Option<Option<String>>,
    #[serde(default, deserialize_with = "or_default")]
    limits: LimitChange,
}

/// What is left out stays as it is, and null goes back to the server's default.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct LimitChange {
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    calls: Option<Option<NonZeroU16>>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    disk_bytes: Option<Option<u64>>,
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    daily_tokens: Option<Option<u64>>,
}

/// Tells a member that is null from one that is left out.
fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(member: D) -> Result<Option<T>, D::Error> {
    T::deserialize(member).map(Some)
}

impl From<UserChange> for users::UserChange {
    fn from(UserChange { time_zone, limits }: UserChange) -> Self {
        let mut change = with(Self::new(), time_zone, Self::time_zone);
        change = with(change, limits.calls.map(|calls| calls.map(u16::from)), Self::calls);
        change = with(change, limits.disk_bytes, Self::disk_bytes);
        with(change, limits.daily_tokens, Self::daily_tokens)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct UserQuery {
    /// The last id of the page before.
    pub(crate) after: String,
    /// A page with fewer is the last.
    pub(crate) limit: u16,
}

impl Default for UserQuery {
    fn default() -> Self {
        Self { after: String::new(), limit: 1000 }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ExportQuery {
    /// Include the key of this user's secrets, which they need to open anywhere else.
    pub(crate) with_key: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ImportQuery {
    /// Replace a home that has been used.
    pub(crate) force: bool,
}

/// What a backup held.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Imported {
    plugins: usize,
    /// Unpacked.
    bytes: u64,
    /// Without the key they open only if the backup is of this very user. Otherwise, enter them again.
    secrets: usize,
    has_key: bool,
}

impl From<Summary> for Imported {
    fn from(Summary { plugins, bytes, secrets, has_key, .. }: Summary) -> Self {
        Self { plugins, bytes, secrets, has_key }
    }
}

/// Without an expiry, the token works until it is revoked.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct TokenRequest {
    /// To know it by, such as `phone`.
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) name: String,
    #[serde(default)]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    expires_at: Option<Timestamp>,
    /// Seconds from now, in place of `expiresAt`.
    expires_in: Option<NonZeroU32>,
}

impl TokenRequest {
    pub(crate) fn expires(&self) -> Result<Option<SystemTime>, Error> {
        match (self.expires_at, self.expires_in) {
            (Some(_), Some(_)) => {
                Err(Error::new(ErrorKind::Usage, "give `expiresAt` or `expiresIn`, not both"))
            }
            (Some(time), None) => Ok(Some(time.try_into().unwrap_or(SystemTime::UNIX_EPOCH))),
            (None, seconds) => {
                Ok(seconds.map(|it| SystemTime::now() + Duration::from_secs(it.get().into())))
            }
        }
    }
}

/// A user's token, without its text.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Token {
    /// What it is revoked by.
    id: String,
    name: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    created_at: Timestamp,
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    expires_at: Option<Timestamp>,
}

impl From<users::UserToken> for Token {
    fn from(users::UserToken { id, name, created, expires, .. }: users::UserToken) -> Self {
        Self { id, name, created_at: timestamp(created), expires_at: expires.map(timestamp) }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct NewToken {
    /// For `Authorization: Bearer`. It is given this once.
    pub(crate) token: String,
    #[serde(flatten)]
    pub(crate) stored: Token,
}

/// Whose token or cookie a request has.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Login {
    /// Null for the operator.
    pub(crate) user: Option<String>,
    /// Whether /v1/chat has a model to answer with.
    pub(crate) has_model: bool,
}

/// Protected resource metadata, as RFC 9728 lays down.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ResourceMetadata {
    pub(crate) resource: String,
    pub(crate) authorization_servers: Vec<String>,
    pub(crate) bearer_methods_supported: Vec<&'static str>,
}
