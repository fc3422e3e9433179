//! Capabilities on a screen.

use anstyle::Style;
use chattree_host::{Capability, GrantState, Level, Manifest};
use chattree_server::wording;

use super::{Screen, style};

pub(crate) fn level(capability: Capability) -> (Style, &'static str) {
    let style = match capability.level() {
        Level::Normal => style::FAINT,
        Level::Sensitive => style::WARNING,
        _ => style::ERROR.bold(),
    };
    (style, wording::level(capability.level()))
}

pub(crate) fn state(state: GrantState) -> (Style, &'static str) {
    let style = match state {
        GrantState::Granted => style::SUCCESS,
        GrantState::Revoked => style::ERROR,
        _ => style::WARNING,
    };
    (style, wording::grant_state(state))
}

pub(crate) fn names(capabilities: &[Capability]) -> Vec<&'static str> {
    capabilities.iter().map(|capability| capability.name()).collect()
}

/// "`who` wants to:", and the [`lines`] of the capabilities.
pub(crate) fn request(
    screen: Screen,
    who: &str,
    capabilities: &[Capability],
    manifest: Option<&Manifest>,
) -> String {
    let heading = screen.lines(style::STRONG, &format!("{} wants to:", super::escape::line(who)));
    [heading, lines(screen, capabilities, manifest)].concat().join("\n")
}

/// A line for each capability, the most dangerous first.
pub(crate) fn lines(
    screen: Screen,
    capabilities: &[Capability],
    manifest: Option<&Manifest>,
) -> Vec<String> {
    let mut lines = Vec::new();
    let mut capabilities = capabilities.to_vec();
    capabilities.sort_by_key(|capability| std::cmp::Reverse(capability.level()));
    for capability in capabilities {
        let (style, level) = level(capability);
        let lead = format!("  {}  ", screen.paint(style, &format!("{level:9}")));
        lines.extend(screen.hanging(
            &lead,
            style::PLAIN,
            &wording::describe_capability(capability, manifest),
        ));
    }
    lines
}
