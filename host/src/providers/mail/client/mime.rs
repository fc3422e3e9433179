//! Decodes fetched messages. Anyone can send one, so nothing here fails: what is unreadable is empty.

use mail_parser::{Addr, Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use super::html;
use super::id::MessageId;
use super::imap::{Fetched, PREVIEW_BYTES};
use crate::base::text;
use crate::providers::{Mail, MailSummary};

const SNIPPET_CHARS: usize = 200;

pub(super) fn summary(id: MessageId, fetched: Fetched) -> MailSummary {
    let (header, body) = (fetched.header.unwrap_or_default(), fetched.content.unwrap_or_default());
    let mut raw = [header.trim_ascii_end(), b"\r\n\r\n", &body].concat();
    if body.len() >= PREVIEW_BYTES {
        close_truncated_parts(&mut raw);
    }
    let Mail { id, sender, subject, date, body, .. } = decode(id, fetched.arrived, &raw);
    let mut snippet = body.split_whitespace().collect::<Vec<_>>().join(" ");
    text::shorten(&mut snippet, SNIPPET_CHARS);
    MailSummary { id, sender, subject, date, unread: !fetched.is_seen, snippet }
}

pub(super) fn mail(id: MessageId, fetched: Fetched) -> Mail {
    decode(id, fetched.arrived, &fetched.content.unwrap_or_default())
}

/// Closes the parts of a message that was cut short, because an open one is not decoded.
fn close_truncated_parts(raw: &mut Vec<u8>) {
    // Half a line may end in half a character, unless the sender wrote one endless line.
    let last_line = raw.iter().rev().take(1000).position(|byte| *byte == b'\n');
    raw.truncate(raw.len() - last_line.unwrap_or(0));
    let endings: Option<String> = with_parsed(raw, |message| {
        let types = message.parts.iter().rev().filter_map(MimeHeaders::content_type);
        let boundaries = types.filter_map(|it| it.attribute("boundary"));
        boundaries.map(|boundary| format!("\r\n--{boundary}--\r\n")).collect()
    });
    raw.extend(endings.unwrap_or_default().bytes());
}

fn decode(id: MessageId, arrived: Option<i64>, raw: &[u8]) -> Mail {
    let decoded = with_parsed(raw, |message| {
        let written = message.date().filter(|date| date.is_valid());
        Mail {
            id: id.to_string(),
            sender: people(message.from()).join(", "),
            to: people(message.to()),
            subject: message.subject().unwrap_or_default().into(),
            date: written.map(|date| date.to_timestamp() * 1000).or(arrived),
            body: body_of(message),
        }
    });
    decoded.unwrap_or_else(|| Mail {
        id: id.to_string(),
        sender: String::new(),
        to: Vec::new(),
        subject: String::new(),
        date: arrived,
        body: String::new(),
    })
}

fn body_of(message: &Message<'_>) -> String {
    // Senders of HTML often add a text part with nothing in it.
    let has_words =
        |text: &String| text.contains(|c: char| !c.is_whitespace() && !html::is_invisible(c));
    let first = message.root_part();
    // A malformed type, such as `text` alone, means plain text (RFC 2045, section 5.2).
    let is_untyped = first.content_type().is_some_and(|it| it.subtype().is_none());
    Some(text_of(message.text_bodies()))
        .filter(has_words)
        .or_else(|| Some(text_of(message.html_bodies())).filter(has_words))
        .or_else(|| {
            Some(first.text_contents().filter(|_| is_untyped)?.trim_end().replace("\r\n", "\n"))
        })
        .unwrap_or_default()
}

/// There are several parts where the sender put a picture between paragraphs.
fn text_of<'a>(parts: impl Iterator<Item = &'a MessagePart<'a>>) -> String {
    let texts = parts.filter_map(|part| match &part.body {
        PartType::Text(text) => Some(text.replace("\r\n", "\n")),
        PartType::Html(markup) => Some(html::to_text(markup)),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n").trim_end().into()
}

/// Gives none for a message without any part, on which the parser's accessors panic.
fn with_parsed<T>(raw: &[u8], read: impl FnOnce(&Message<'_>) -> T) -> Option<T> {
    let message = MessageParser::default().parse(raw).filter(|it| !it.parts.is_empty())?;
    let value = read(&message);
    // Dropping recurses into attached messages, of which a sender can nest enough to overflow the
    // stack.
    let mut parts = message.parts;
    while let Some(part) = parts.pop() {
        if let PartType::Message(attached) = part.body {
            parts.extend(attached.parts);
        }
    }
    Some(value)
}

/// Each in a form that can be a recipient of a reply.
fn people(field: Option<&Address<'_>>) -> Vec<String> {
    let describe = |person: &Addr<'_>| match (person.name(), person.address()) {
        (Some(name), Some(address)) if name.contains(|c| "()<>[]:;@\\,\"".contains(c)) => {
            Some(format!("\"{}\" <{address}>", name.replace('\\', r"\\").replace('"', "\\\"")))
        }
        (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
        (name, address) => address.or(name).map(Into::into),
    };
    field.into_iter().flat_map(Address::iter).filter_map(describe).collect()
}
