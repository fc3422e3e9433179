//! The checks of arguments that many services share, so that their refusals read alike.

use chattree_adapter::count_json_values;

use crate::ServiceError;

type Result<T> = std::result::Result<T, ServiceError>;

/// `what` names the thing, as in "a note's title".
pub(crate) fn chars(what: &str, text: &str, max: usize) -> Result<()> {
    // A character is at least a byte, so short text needs no counting.
    if text.len() <= max { Ok(()) } else { amount(what, text.chars().count(), max, "characters") }
}

pub(crate) fn bytes(what: &str, size: usize, max: usize) -> Result<()> {
    amount(what, size, max, "bytes")
}

pub(crate) fn amount(what: &str, amount: usize, max: usize, unit: &str) -> Result<()> {
    match amount <= max {
        true => Ok(()),
        false => Err(ServiceError::LimitExceeded(format!(
            "{what} may have {max} {unit}, not {amount}; use fewer"
        ))),
    }
}

/// Fails if a plugin that already has `count` of `things` may not add another.
pub(crate) fn room_for_one(things: &str, count: usize, max: usize) -> Result<()> {
    match count < max {
        true => Ok(()),
        false => Err(ServiceError::LimitExceeded(format!(
            "the plugin has its limit of {max} {things}; remove some first"
        ))),
    }
}

pub(crate) fn not_blank(what: &str, text: &str) -> Result<()> {
    match text.trim().is_empty() {
        true => Err(ServiceError::InvalidArgument(format!("{what} is empty; give some text"))),
        false => Ok(()),
    }
}

/// Checks that `text` is JSON of at most `max` bytes. It also refuses what a receiver
/// could not parse, such as `1e400` or half a surrogate pair.
pub(crate) fn json(what: &str, text: &str, max: usize) -> Result<()> {
    bytes(what, text.len(), max)?;
    count_json_values(text).map(drop).map_err(|error| not_json(what, &error))
}

pub(crate) fn not_json(what: &str, error: &serde_json::Error) -> ServiceError {
    ServiceError::InvalidArgument(format!("{what} must be JSON: {error}"))
}

/// How many results to give: what the plugin asked for, or the default, but never more than `max`.
pub(crate) fn result_count(asked: Option<u32>, default: usize, max: usize) -> usize {
    asked.map_or(default, |asked| asked as usize).min(max)
}
