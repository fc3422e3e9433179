//! A call's result, its files and its trace.

use chattree_host::{Attachment, Content, Output, Trace};
use indicatif::{HumanBytes, HumanCount};

use super::{Screen, Table, capabilities, card, escape, markdown, style};

pub(crate) fn render(screen: Screen, output: &Output) -> String {
    match &output.content {
        Content::Data(_) | Content::Json(_) => json(&output.text(), screen.width.is_some()),
        Content::Card { text, card } if card.hide_text || text.trim().is_empty() => {
            card::render(screen, card)
        }
        Content::Card { text, card } => {
            format!("{}\n{}", markdown::render(screen, text).trim_end(), card::render(screen, card))
        }
        _ => markdown::render(screen, &output.text()),
    }
}

/// JSON text, escaped. With `pretty` it is indented, unless it is more than anybody would read.
pub(super) fn json(text: &str, pretty: bool) -> String {
    const MAX_INDENTED_BYTES: usize = 256 * 1024;
    let value =
        (pretty && text.len() <= MAX_INDENTED_BYTES).then(|| serde_json::from_str(text).ok());
    value.flatten().map_or_else(|| escape::json_text(text), |value| escape::json(&value, true))
}

/// Not wrapped, so that the path can be copied.
pub(crate) fn attachment(screen: Screen, file: &Attachment) -> String {
    let about = format!("{} ({})", escape::line(&file.name), HumanBytes(file.size));
    let path = escape::line(&file.path.to_string_lossy());
    format!("{}: {path}", screen.paint(style::STRONG, &about))
}

pub(crate) fn trace(screen: Screen, trace: &Trace) -> String {
    let calls = trace.calls();
    let mut table = Table::new();
    for call in &calls {
        let time = format!("{:.1?}", call.time);
        let (style, about) = match &capabilities::names(&call.denied_capabilities)[..] {
            [] => (style::FAINT, time),
            denied => (style::WARNING, format!("{time}, denied {}", denied.join(", "))),
        };
        table.row([(style::ACCENT, call.function), (style, &about)]);
    }
    let listed = match trace.call_count() > calls.len() as u64 {
        true => format!(" (the first {} are listed)", HumanCount(calls.len() as u64)),
        false => String::new(),
    };
    let summary = format!(
        "host calls: {}{listed}, fuel: {}, memory: {}",
        HumanCount(trace.call_count()),
        HumanCount(trace.fuel()),
        HumanBytes(trace.memory_bytes())
    );
    [table.lines(screen), screen.lines(style::FAINT, &summary)].concat().join("\n")
}
