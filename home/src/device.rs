//! The device's providers, and their tables in `config.toml`.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chattree_host::providers::Providers;
use chattree_host::providers::desktop::{CommandCamera, CommandLocation, FixedLocation};
#[cfg(feature = "desktop")]
use chattree_host::providers::desktop::{SystemClipboard, SystemNotifier, SystemOpener};
#[cfg(feature = "vdir")]
use chattree_host::providers::desktop::{VdirCalendars, VdirContacts};
use serde::Deserialize;

use crate::config::Config;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Calendar {
    /// Holds a folder of `.ics` files for each calendar. By default, `calendars`.
    folder: Option<PathBuf>,
    /// The calendar that gets a new event when the plugin names none.
    default: Option<String>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Contacts {
    /// Holds the `.vcf` files. By default, `contacts`.
    folder: Option<PathBuf>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Camera {
    /// The program that takes a picture, and its arguments. It is required.
    command: CommandLine,
    /// How long that may take. By default, 60,000.
    timeout_ms: Option<NonZeroU64>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "LocationKeys")]
pub(crate) enum Location {
    Command(CommandLine),
    Fixed(FixedLocation),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LocationKeys {
    /// The program that prints the position, and its arguments.
    command: Option<CommandLine>,
    /// A fixed position in degrees, in place of `command`.
    latitude: Option<f64>,
    /// Required with `latitude`.
    longitude: Option<f64>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) struct CommandLine {
    program: PathBuf,
    arguments: Vec<String>,
}

/// Adds the device to `providers`. Nothing is read, started or connected until a plugin asks.
pub(crate) fn add_providers(mut providers: Providers, config: &Config, home: &Path) -> Providers {
    #[cfg(feature = "vdir")]
    {
        providers = add_vdirs(providers, config, home);
    }
    #[cfg(feature = "desktop")]
    {
        providers = providers
            .clipboard(SystemClipboard::new())
            .notifier(SystemNotifier::new())
            .opener(SystemOpener::new());
    }
    if let Some(Camera { command, timeout_ms }) = &config.camera {
        let camera = CommandCamera::new(command.program(home), &command.arguments);
        providers = providers.camera(match timeout_ms {
            Some(millis) => camera.timeout(Duration::from_millis(millis.get())),
            None => camera,
        });
    }
    match &config.location {
        Some(Location::Command(command)) => {
            providers.location(CommandLocation::new(command.program(home), &command.arguments))
        }
        Some(Location::Fixed(position)) => providers.location(*position),
        None => providers,
    }
}

#[cfg(feature = "vdir")]
fn add_vdirs(providers: Providers, config: &Config, home: &Path) -> Providers {
    let folder = |named: &Option<PathBuf>, default: &str| {
        resolve(home, named.as_deref().unwrap_or(Path::new(default)))
    };
    let mut calendars = VdirCalendars::new(folder(&config.calendar.folder, "calendars"));
    let mut contacts = VdirContacts::new(folder(&config.contacts.folder, "contacts"));
    if config.calendar.folder.is_some() {
        calendars = calendars.expect_folder();
    }
    if config.contacts.folder.is_some() {
        contacts = contacts.expect_folder();
    }
    if let Some(id) = &config.calendar.default {
        calendars = calendars.default_calendar(id);
    }
    providers.calendar(calendars).contacts(contacts)
}

/// Expands `~`, and takes a relative path from the home, so that the working folder never matters.
fn resolve(home: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((rest, user)) => user.join(rest),
        None => home.join(path),
    }
}

impl CommandLine {
    /// A bare name is left for the system to find on `PATH`.
    fn program(&self, home: &Path) -> PathBuf {
        match self.program.components().count() {
            1 => self.program.clone(),
            _ => resolve(home, &self.program),
        }
    }
}

impl TryFrom<toml::Value> for CommandLine {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value.try_into::<Vec<String>>().unwrap_or_default().split_first() {
            Some((program, arguments)) if !program.is_empty() => {
                Ok(Self { program: program.into(), arguments: arguments.to_vec() })
            }
            _ => Err("no shell runs a command, so give a list of strings, such as \
                      [\"program\", \"--option\", \"1\"]"),
        }
    }
}

impl TryFrom<LocationKeys> for Location {
    type Error = &'static str;

    fn try_from(keys: LocationKeys) -> Result<Self, Self::Error> {
        match (keys.command, keys.latitude, keys.longitude) {
            (Some(command), None, None) => Ok(Self::Command(command)),
            (None, Some(latitude @ -90.0..=90.0), Some(longitude @ -180.0..=180.0)) => {
                Ok(Self::Fixed(FixedLocation::new(latitude, longitude)))
            }
            (None, Some(_), Some(_)) => {
                Err("give degrees, with `latitude` within ±90 and `longitude` within ±180")
            }
            _ => Err("give either `command`, or both `latitude` and `longitude`"),
        }
    }
}
