//! Each plugin's log: one text file a day, one line an entry.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use chattree_wit::host::core::{LogField, LogLevel};
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::settings::SettingStore;
use crate::base::text;
use crate::limits::LogLimits;
use crate::registry::Plugin;
use crate::store::layout;
use crate::{Caller, Clock};

pub(crate) struct Logs {
    pub(crate) settings: SettingStore,
    pub(crate) limits: LogLimits,
    pub(crate) clock: Clock,
    pub(crate) zone: TimeZone,
}

impl Logs {
    /// Logs for a call, unless that call must leave no trace on the disk.
    pub(crate) fn write(
        &self,
        caller: &Caller,
        level: LogLevel,
        message: &str,
        fields: &[LogField],
    ) {
        if !caller.context().ephemeral {
            self.write_for(caller.plugin(), level, message, fields);
        }
    }

    pub(crate) fn write_for(
        &self,
        plugin: &Plugin,
        level: LogLevel,
        message: &str,
        fields: &[LogField],
    ) {
        let mut entry = message.to_owned();
        for LogField { key, value } in fields {
            // Writing to a `String` cannot fail.
            let _ = write!(entry, " {key}={value}");
        }
        let entry = self.without_secrets(plugin, entry);
        let now = self.clock.now();
        let level = match level {
            LogLevel::Debug => "DEBUG",
            LogLevel::Info => "INFO ",
            LogLevel::Warning => "WARN ",
            LogLevel::Error => "ERROR",
        };
        let mut line = format!("{:.3} {level} ", now.display_with_offset(self.zone.to_offset(now)));
        for character in text::prefix(&entry, self.limits.line_bytes).chars() {
            match character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') {
                true => line.extend(character.escape_default()),
                false => line.push(character),
            }
        }
        line.truncate(line.floor_char_boundary(self.limits.line_bytes));
        if let Err(error) =
            self.append(&self.folder(plugin), self.zone.to_datetime(now).date(), &line)
        {
            tracing::warn!("{}: {line} (its own log cannot be written: {error})", plugin.id);
        }
    }

    /// `text` with the values of the plugin's secret settings redacted.
    pub(crate) fn without_secrets(&self, plugin: &Plugin, text: String) -> String {
        self.settings
            .secrets(plugin)
            .iter()
            .fold(text, |text, secret| text.replace(secret, "[secret]"))
    }

    /// Opens the file for each line, so that processes can share it and idle plugins hold nothing.
    fn append(&self, folder: &Path, today: Date, line: &str) -> io::Result<()> {
        let open =
            || File::options().append(true).create(true).open(folder.join(format!("{today}.log")));
        let create_folder = || self.settings.store.create_folder(folder).map_err(io::Error::other);
        let mut file = open().or_else(|_| create_folder().and_then(|()| open()))?;
        let size = file.metadata()?.len();
        if size == 0 {
            self.remove_old(folder, today)?;
        }
        let (store, bytes) = (&self.settings.store, line.len() as u64);
        let is_over_quota = matches!(store.disk_room(), Ok(Some(..=0)));
        if is_over_quota || size + bytes >= self.limits.day_bytes {
            return Ok(());
        }
        store.note_disk_use(bytes);
        file.write_all(format!("{line}\n").as_bytes())
    }

    fn remove_old(&self, folder: &Path, today: Date) -> io::Result<()> {
        let is_old = |day: &Date| {
            today.duration_since(*day).as_hours() >= 24 * i64::from(self.limits.keep_days)
        };
        days(folder)?
            .into_iter()
            .filter(|(day, _)| is_old(day))
            .try_for_each(|(_, path)| fs::remove_file(path))
    }

    /// The last `limit` lines, oldest first.
    pub(crate) fn read(&self, plugin: &Plugin, limit: usize) -> io::Result<Vec<String>> {
        let mut lines = Vec::new();
        for (_, path) in days(&self.folder(plugin))?.into_iter().rev() {
            if lines.len() < limit {
                let wanted = limit - lines.len();
                lines.extend(
                    String::from_utf8_lossy(&fs::read(path)?)
                        .lines()
                        .rev()
                        .take(wanted)
                        .map(str::to_owned),
                );
            }
        }
        lines.reverse();
        Ok(lines)
    }

    fn folder(&self, plugin: &Plugin) -> PathBuf {
        self.settings.store.plugin_folder(&plugin.id).join(layout::LOGS)
    }
}

/// The log files in a folder, oldest first.
fn days(folder: &Path) -> io::Result<Vec<(Date, PathBuf)>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let dated = |path: PathBuf| {
        Some((path.file_name()?.to_str()?.strip_suffix(".log")?.parse().ok()?, path))
    };
    let mut days: Vec<_> = entries.flatten().filter_map(|entry| dated(entry.path())).collect();
    days.sort();
    Ok(days)
}
