//! `config.toml`.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;

use chattree_assistant::AssistantOptions;
use chattree_host::{Error, ErrorKind, Limits, Result};
use serde::Deserialize;

use crate::{ai, device, network, trust};

pub(crate) const FILE: &str = "config.toml";

/// The cargo features that a table may need, and whether this build has each.
const FEATURES: Features =
    Features { email: cfg!(feature = "email"), vdir: cfg!(feature = "vdir") };

#[derive(Clone, Copy)]
struct Features {
    email: bool,
    vdir: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// An IANA name, such as `Europe/Madrid`, for cron and for dates that name no zone. By default, the
    /// system's.
    pub(crate) time_zone: Option<String>,
    pub(crate) limits: Limits,
    pub(crate) ai: ai::AiConfig,
    pub(crate) assistant: AssistantOptions,
    pub(crate) network: network::NetworkConfig,
    pub(crate) trust: trust::TrustConfig,
    pub(crate) email: network::EmailConfig,
    pub(crate) calendar: device::Calendar,
    pub(crate) contacts: device::Contacts,
    pub(crate) camera: Option<device::Camera>,
    pub(crate) location: Option<device::Location>,
    pub(crate) runtime: RuntimeConfig,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RuntimeConfig {
    /// Makes small calls of components about twice as fast on Linux, but a fault in it could show one call's
    /// memory to the next. By default, false.
    pub(crate) pagemap_scan: bool,
}

impl Config {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        match std::fs::read_to_string(path) {
            Ok(text) => Self::parse(path, &text, FEATURES),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Self::default()),
            Err(error) => {
                Err(invalid(path, format!("it cannot be read: {error}")).with_source(error))
            }
        }
    }

    fn parse(path: &Path, text: &str, features: Features) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|mut error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            // Without the input, the error names the key instead of quoting a line that may hold a secret.
            error.set_input(None);
            let problem = error.to_string().trim_end().replace('\n', " ");
            invalid(path, format!("line {line}: {problem}")).with_source(error)
        })?;
        // The host cannot tell a limit that was set to its default from one that was left out.
        let written = text.parse::<toml::Table>().unwrap_or_default();
        let is_set = |key| written.get("limits").and_then(|it| it.get("call")?.get(key)).is_some();
        let call = &mut config.limits.call;
        call.default_component_fuel = (call.default_component_fuel)
            .or(is_set("default_fuel").then_some(call.default_fuel))
            .or(is_set("max_fuel").then_some(call.max_fuel));
        if let Some(name) = &config.time_zone {
            jiff::tz::TimeZone::get(name).map_err(|error| {
                let problem = format!(
                    "`time_zone` is {name:?}, which is not a time zone; give an IANA name, such as Europe/Madrid"
                );
                invalid(path, problem).with_source(error)
            })?;
        }
        if let Some((table, feature)) = config.missing_feature(features) {
            let problem = format!(
                "[{table}] needs the cargo feature `{feature}` of chattree-home, which this program \
                 was built without; remove the table, or build with that feature"
            );
            return Err(invalid(path, problem));
        }
        Ok(config)
    }

    /// The first table that would be ignored, and the feature that it needs.
    fn missing_feature(&self, features: Features) -> Option<(&'static str, &'static str)> {
        [
            ("calendar", "vdir", features.vdir || self.calendar == Default::default()),
            ("contacts", "vdir", features.vdir || self.contacts == Default::default()),
            ("email", "email", features.email || self.email == Default::default()),
        ]
        .into_iter()
        .find_map(|(table, feature, is_usable)| (!is_usable).then_some((table, feature)))
    }
}

/// Gives `take` the content of the `file` that `key` names, from the home. An error names all three.
pub(crate) fn use_file<T>(
    home: &Path,
    key: &str,
    file: &Path,
    take: impl FnOnce(Vec<u8>) -> Result<T>,
) -> Result<T> {
    let file = home.join(file);
    let unusable = |problem: String| {
        invalid(&home.join(FILE), format!("`{key}` names {}, but {problem}", file.display()))
    };
    let content = std::fs::read(&file).map_err(|error| {
        let remedy = "give a path from the home, or a full one";
        unusable(format!("it cannot be read: {error}; {remedy}")).with_source(error)
    })?;
    take(content).map_err(|error| unusable(error.to_string()).with_source(error))
}

/// A mistake in the `config.toml` at `path`.
pub(crate) fn invalid(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, format!("{}: {problem}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str, features: Features) -> Result<Config> {
        Config::parse(Path::new(FILE), text, features)
    }

    #[test]
    fn a_table_that_needs_a_missing_feature_names_it() {
        let (only_email, only_vdir) =
            (Features { email: true, vdir: false }, Features { email: false, vdir: true });
        for (text, with, without, named) in [
            (
                "calendar.default = 'work'",
                only_vdir,
                only_email,
                "[calendar] needs the cargo feature `vdir`",
            ),
            (
                "contacts.folder = 'people'",
                only_vdir,
                only_email,
                "[contacts] needs the cargo feature `vdir`",
            ),
            (
                "email.private_hosts = ['mail']",
                only_email,
                only_vdir,
                "[email] needs the cargo feature `email`",
            ),
        ] {
            parse(text, with).unwrap();
            let message = parse(text, without).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }

    #[test]
    fn empty_tables_need_no_feature() {
        parse("[calendar]\n[contacts]\n[email]", Features { email: false, vdir: false }).unwrap();
    }
}
