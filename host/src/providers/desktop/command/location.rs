//! A position from a program such as `termux-location`, or one that never changes.

use std::ffi::OsString;
use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;

use super::Program;
use crate::Caller;
use crate::providers::{Accuracy, LocationProvider, Position, Result};

const OUTPUT_BYTES: usize = 64 * 1024;

/// Finds the position by running a program, without a shell.
///
/// The program prints a JSON object with `latitude`, `longitude` and optionally `accuracy` and
/// `provider`, or just the two numbers. `{accuracy}` in an argument becomes `low`, `medium` or
/// `high`.
#[derive(Clone, Debug)]
pub struct CommandLocation(Program);

/// A position that never changes, for a computer that never moves.
#[derive(Clone, Copy, Debug)]
pub struct FixedLocation {
    latitude: f64,
    longitude: f64,
}

#[derive(Deserialize)]
struct Reading {
    #[serde(alias = "lat")]
    latitude: f64,
    #[serde(alias = "lon", alias = "lng")]
    longitude: f64,
    accuracy: Option<f64>,
    provider: Option<String>,
}

impl CommandLocation {
    /// Runs `program`, which is a path or a name on `PATH`.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self(Program::new("location", program, arguments))
    }

    /// Sets how long the program may run, which is a minute by default. The call's deadline holds
    /// as well.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self(Program { timeout, ..self.0 })
    }
}

impl FixedLocation {
    /// In degrees, with north and east positive.
    pub fn new(latitude: f64, longitude: f64) -> Self {
        Self { latitude, longitude }
    }
}

#[async_trait]
impl LocationProvider for CommandLocation {
    async fn current(&self, _: &Caller, accuracy: Option<Accuracy>) -> Result<Position> {
        let accuracy = match accuracy {
            Some(Accuracy::Low) => "low",
            Some(Accuracy::Medium) | None => "medium",
            Some(Accuracy::High) => "high",
        };
        let printed = self.0.run(&[("{accuracy}", accuracy)], OUTPUT_BYTES).await?;
        let text = String::from_utf8_lossy(&printed.output);
        let reading = serde_json::from_str(&text).ok().or_else(|| two_numbers(&text));
        let Reading { latitude, longitude, accuracy, provider } = reading.ok_or_else(|| {
            self.0.failed("printed neither JSON with latitude and longitude, nor those two numbers")
        })?;
        let provider = provider.unwrap_or_else(|| "command".into());
        Ok(Position { latitude, longitude, accuracy_meters: accuracy, time: 0, provider })
    }
}

fn two_numbers(text: &str) -> Option<Reading> {
    let words: Vec<_> =
        text.split([',', ' ', '\t', '\r', '\n']).filter(|it| !it.is_empty()).collect();
    let [latitude, longitude] = words[..] else { return None };
    let (latitude, longitude) = (latitude.parse().ok()?, longitude.parse().ok()?);
    Some(Reading { latitude, longitude, accuracy: None, provider: None })
}

#[async_trait]
impl LocationProvider for FixedLocation {
    async fn current(&self, _: &Caller, _: Option<Accuracy>) -> Result<Position> {
        let Self { latitude, longitude } = *self;
        Ok(Position {
            latitude,
            longitude,
            accuracy_meters: None,
            time: 0,
            provider: "fixed".into(),
        })
    }
}
