//! `config.toml`.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;

use chattree_host::Limits;
use serde::Deserialize;

use super::device;
use crate::failure::{Failure, Result};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    pub(super) time_zone: Option<String>,
    pub(super) limits: Limits,
    pub(super) ai: super::ai::AiConfig,
    pub(super) network: super::network::NetworkConfig,
    pub(super) email: super::network::EmailConfig,
    pub(super) calendar: device::Calendar,
    pub(super) contacts: device::Contacts,
    pub(super) camera: Option<device::Camera>,
    pub(super) location: Option<device::Location>,
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self> {
        match std::fs::read_to_string(path) {
            Ok(text) => Self::parse(&text),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Self::default()),
            Err(error) => Err(format!("it cannot be read: {error}")),
        }
        .map_err(|problem| Failure::usage(format!("{}: {problem}", path.display())))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let config: Self = toml::from_str(text).map_err(|mut error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            // Without the input, the error names the key instead of quoting a line that may hold a secret.
            error.set_input(None);
            let problem = error.to_string().trim_end().replace('\n', " ");
            format!("line {}: {problem}", before.matches('\n').count() + 1)
        })?;
        match &config.time_zone {
            Some(name) if jiff::tz::TimeZone::get(name).is_err() => Err(format!(
                "`time_zone` is {name:?}, which is not a time zone; give an IANA name, such as Europe/Madrid"
            )),
            _ => Ok(config),
        }
    }
}
