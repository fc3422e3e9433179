//! Shows an author what a call wrote to the log before it failed.

use chattree_host::{Host, PluginInfo};

use crate::terminal::{Console, escape, style};

const MAX_LINES: usize = 60;

/// The end of a plugin's log before a call.
pub(crate) struct CallLog<'a> {
    host: &'a Host,
    plugin: &'a PluginInfo,
    last_line: Option<String>,
}

impl<'a> CallLog<'a> {
    /// None for an installed plugin, whose user is not its author.
    pub(crate) fn begin(host: &'a Host, plugin: &'a PluginInfo) -> Option<Self> {
        plugin.path()?;
        Some(Self { host, plugin, last_line: host.logs(plugin.id(), 1).ok()?.pop() })
    }

    /// Prints the lines that have been added, without their times.
    pub(crate) fn show(self, console: &Console) {
        let lines = self.host.logs(self.plugin.id(), MAX_LINES).unwrap_or_default();
        let is_old = |line: &String| Some(line) == self.last_line.as_ref();
        for line in &lines[lines.iter().rposition(is_old).map_or(0, |index| index + 1)..] {
            let entry = line.split_once(' ').map_or(line.as_str(), |(_, entry)| entry);
            // The error that follows says the same.
            if entry.starts_with("ERROR the call was stopped: ") {
                continue;
            }
            console.note(&console.stderr().paint(style::FAINT, &escape::line(entry)));
        }
    }
}
