//! What plugins show beside their results.

use anstyle::Style;
use chattree_host::{HostEvent, Severity};
use chattree_server::wording;

use super::{Console, Screen, card, escape, output, style};

/// Writes an event to stderr, if it has anything to show.
pub(crate) fn show(console: &Console, event: &HostEvent) {
    if let Some(text) = render(console.stderr(), event) {
        console.note(&text);
    }
}

/// None for an event that has nothing to show.
pub(crate) fn render(screen: Screen, event: &HostEvent) -> Option<String> {
    let message = |(style, label): (Style, &str), title: &str, body: &str| {
        let text = match (title, body) {
            ("", text) | (text, "") => text.to_owned(),
            _ => format!("{title}: {body}"),
        };
        labelled(screen, style, label, &text)
    };
    Some(match event {
        HostEvent::Card { card, .. } => card::render(screen, card),
        HostEvent::Alert { alert, .. } => message(
            severity_label(alert.severity),
            alert.title.as_deref().unwrap_or(""),
            &alert.message,
        ),
        HostEvent::Notice { severity, title, message: body, .. } => {
            message(severity_label(*severity), title, body)
        }
        HostEvent::Notification { title, body, .. } => {
            message((style::ACCENT, "notification"), title, body)
        }
        HostEvent::ReminderDue { title, .. } => message((style::ACCENT, "reminder"), title, ""),
        HostEvent::Share { subject, text, file, .. } => {
            let heading = message((style::ACCENT, "shared"), subject.as_deref().unwrap_or(""), "");
            let text = text.as_deref().map(escape::text);
            let file = file.as_ref().map(|file| output::attachment(screen, file));
            [Some(heading), text, file].into_iter().flatten().collect::<Vec<_>>().join("\n")
        }
        HostEvent::Missed(count) => message(
            severity_label(Severity::Warning),
            "",
            &format!("{count} events came too fast to show"),
        ),
        _ => return None,
    })
}

/// `[label] text`, for a label that is safe.
pub(crate) fn labelled(screen: Screen, style: Style, label: &str, text: &str) -> String {
    let lead = screen.paint(style.bold(), &format!("[{label}] "));
    screen.hanging(&lead, style::PLAIN, text).join("\n")
}

fn severity_label(severity: Severity) -> (Style, &'static str) {
    let style = match severity {
        Severity::Info => style::INFO,
        Severity::Success => style::SUCCESS,
        Severity::Warning => style::WARNING,
        Severity::Error => style::ERROR,
    };
    (style, wording::severity(severity))
}
