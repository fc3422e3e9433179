//! Keeps a plugin's text from becoming a header or a command, whichever provider is in use.

use chattree_wit::host::email::OutgoingMail;

use crate::ServiceError;
use crate::base::check;
use crate::limits::EmailLimits;
use crate::providers::mail::address::domain_of;
use crate::services::Result;

// A header can be folded only between words, so these limits keep the longest possible word within
// the 998 bytes of a line (RFC 5322).
const RECIPIENT_BYTES: usize = 512;
const SUBJECT_CHARS: usize = 900;

const PASSWORD_BYTES: usize = 512;

pub(super) fn password(password: &str) -> Result<()> {
    if password.is_empty() {
        return Err(ServiceError::InvalidArgument(
            "the password is empty; give it each time that the account is configured".into(),
        ));
    }
    check::bytes("a password", password.len(), PASSWORD_BYTES)?;
    one_line("the password", password)
}

pub(super) fn outgoing(mail: &OutgoingMail, limits: &EmailLimits) -> Result<()> {
    let OutgoingMail { to, cc, subject, body } = mail;
    if to.is_empty() {
        return Err(ServiceError::InvalidArgument(
            "the message has no recipient; give an address in `to`".into(),
        ));
    }
    check::amount("a message", to.len() + cc.len(), limits.recipients, "recipients")?;
    check::bytes("a message's body", body.len(), limits.send_bytes)?;
    check::chars("a subject", subject, SUBJECT_CHARS)?;
    one_line("the subject", subject)?;
    for recipient in to.iter().chain(cc) {
        check::bytes("a recipient", recipient.len(), RECIPIENT_BYTES)?;
        one_line("a recipient", recipient)?;
        let recipient = recipient.trim();
        let named = recipient.strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
        domain_of(named.map_or(recipient, |(_, address)| address))?;
    }
    Ok(())
}

pub(super) fn one_line(what: &str, text: &str) -> Result<()> {
    match text.contains(|c: char| c.is_control() && c != '\t') {
        true => Err(ServiceError::InvalidArgument(format!(
            "{what} has a line break or another control character; remove it"
        ))),
        false => Ok(()),
    }
}
