//! What counts as a mail address.

use url::Host;

use crate::ServiceError;
use crate::base::text::quoted;
use crate::providers::Result;

// RFC 5321, section 4.5.3.1.
const LOCAL_PART_BYTES: usize = 64;
const ADDRESS_BYTES: usize = 254;

/// The domain of a bare address, in lower case and in Punycode.
pub(crate) fn domain_of(address: &str) -> Result<String> {
    let is_special = |c: char| c.is_control() || c.is_whitespace() || "<>()[]\\,;:\"%".contains(c);
    let domain = address.split_once('@').and_then(|(local, domain)| {
        let fits = (1..=LOCAL_PART_BYTES).contains(&local.len()) && address.len() <= ADDRESS_BYTES;
        (fits && !address.contains(is_special)).then(|| Host::parse(domain).ok()).flatten()
    });
    domain.map(|domain| domain.to_string()).ok_or_else(|| malformed(address))
}

pub(super) fn malformed(address: &str) -> ServiceError {
    ServiceError::InvalidArgument(format!(
        "{} is not a mail address; give one such as ada@example.com",
        quoted(address)
    ))
}
