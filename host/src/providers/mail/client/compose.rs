//! Turns a plugin's message into the text that goes to the server.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use lettre::message::header::{self, ContentTransferEncoding, ContentType};
use lettre::message::{Mailbox, Mailboxes, SinglePart};
use lettre::{Address, Message, address::Envelope};

use crate::ServiceError;
use crate::base::random;
use crate::providers::mail::address::{domain_of, malformed};
use crate::providers::{OutgoingMail, Result};

pub(super) struct EncodedMail {
    pub(super) sender: Address,
    pub(super) recipients: BTreeSet<Address>,
    /// Every line ends in CRLF, the last too.
    pub(super) text: String,
}

pub(super) fn encode(from: &str, mail: OutgoingMail, now_ms: i64) -> Result<EncodedMail> {
    let mailboxes =
        |all: &[String]| all.iter().map(|it| mailbox(it)).collect::<Result<Mailboxes>>();
    let (from, to, cc) = (mailbox(from)?, mailboxes(&mail.to)?, mailboxes(&mail.cc)?);
    let sender = from.email.clone();
    let recipients: BTreeSet<_> = to.iter().chain(cc.iter()).map(|it| it.email.clone()).collect();
    let envelope = Envelope::new(Some(sender.clone()), recipients.iter().cloned().collect());

    let mut message = Message::builder()
        .envelope(envelope.map_err(cannot_build)?)
        .message_id(Some(format!("<{}@{}>", random::id(""), sender.domain())))
        .date(SystemTime::UNIX_EPOCH + Duration::from_millis(now_ms.try_into().unwrap_or(0)))
        .from(from)
        .header(header::To::from(to))
        .subject(mail.subject);
    if !mail.cc.is_empty() {
        message = message.header(header::Cc::from(cc));
    }
    let message = message.singlepart(text_part(&mail.body)).map_err(cannot_build)?;
    Ok(EncodedMail {
        sender,
        recipients,
        text: String::from_utf8(message.formatted()).map_err(cannot_build)?,
    })
}

/// With its domain in Punycode, which every server takes.
fn mailbox(text: &str) -> Result<Mailbox> {
    let Mailbox { name, email } = text.parse().map_err(|_| malformed(text))?;
    let email = Address::new(email.user(), domain_of(email.as_ref())?);
    Ok(Mailbox::new(name, email.map_err(|_| malformed(text))?))
}

fn text_part(body: &str) -> SinglePart {
    // Servers disagree about a lone CR or LF, which lets one end a message early and start another.
    let body = body.replace("\r\n", "\n").replace('\r', "\n").replace('\n', "\r\n");
    let part = SinglePart::builder().header(ContentType::TEXT_PLAIN);
    match body.contains('\0') {
        true => part.header(ContentTransferEncoding::Base64).body(body),
        false => part.body(body),
    }
}

fn cannot_build(error: impl std::error::Error) -> ServiceError {
    ServiceError::InvalidArgument(format!(
        "the message cannot be built: {error}; check its addresses"
    ))
}
