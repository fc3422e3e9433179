//! The user and their device.

use std::path::PathBuf;

use async_trait::async_trait;
use chattree_host::providers::{
    Accuracy, CameraProvider, ClipboardProvider, Consent, ConsentProvider, FilePicker,
    LocationProvider, NotificationSource, Opener, Photo, PhotoRequest, Position,
};
use chattree_host::{Caller, Capability, ServiceError};
use serde_json::{Value, json};

use super::mail::InboxMessage;
use super::{Result, Script};

/// The keys of `device`. An inner none is `false`: the user cancels, or there is no position.
#[derive(Clone, Default)]
pub(in crate::scenario) struct Device {
    pub(in crate::scenario) clipboard: Option<String>,
    pub(in crate::scenario) confirm: Option<bool>,
    pub(in crate::scenario) location: Option<Option<Position>>,
    pub(in crate::scenario) camera: Option<Option<Photo>>,
    pub(in crate::scenario) pick: Option<Option<PathBuf>>,
    pub(in crate::scenario) inbox: Option<Vec<InboxMessage>>,
    pub(in crate::scenario) calendar: Option<Vec<u8>>,
    pub(in crate::scenario) contacts: Option<Vec<u8>>,
}

impl Device {
    /// These keys, and those of `earlier` that are not given again.
    pub(super) fn over(self, earlier: Self) -> Self {
        Self {
            clipboard: self.clipboard.or(earlier.clipboard),
            confirm: self.confirm.or(earlier.confirm),
            location: self.location.or(earlier.location),
            camera: self.camera.or(earlier.camera),
            pick: self.pick.or(earlier.pick),
            inbox: self.inbox.or(earlier.inbox),
            ..self
        }
    }
}

impl Script {
    pub(super) fn note(&self, request: Value) -> Result<()> {
        self.state().record.add(|record| &mut record.device, request)
    }

    fn ask<T>(
        &self,
        request: Value,
        answer: fn(&Device) -> Option<T>,
        remedy: &'static str,
    ) -> Result<T> {
        let problem =
            format!("a test has no device, and nothing answers {:.300}", request.to_string());
        self.note(request)?;
        let mut state = self.state();
        answer(&state.answers.device).ok_or_else(|| state.record.refuse(problem, remedy))
    }
}

#[async_trait]
impl ConsentProvider for Script {
    async fn request(&self, _: &Caller, _: &[Capability], _: &str) -> Consent {
        Consent::NotNow
    }

    async fn confirm(&self, _: &Caller, question: &str) -> bool {
        let request = json!({"type": "confirm", "question": question});
        self.ask(request, |device| device.confirm, "set device.confirm to true or false")
            .unwrap_or(false)
    }
}

#[async_trait]
impl FilePicker for Script {
    async fn pick(
        &self,
        _: &Caller,
        title: Option<&str>,
        extensions: &[String],
    ) -> Result<Option<PathBuf>> {
        let request = json!({"type": "pick", "title": title, "extensions": extensions});
        self.ask(request, |device| device.pick.clone(), "set device.pick to a path, or false")
    }
}

#[async_trait]
impl CameraProvider for Script {
    async fn capture(&self, _: &Caller, _: PhotoRequest) -> Result<Option<Photo>> {
        let remedy = "set device.camera to a picture's path, or false";
        self.ask(json!({"type": "camera"}), |device| device.camera.clone(), remedy)
    }
}

#[async_trait]
impl LocationProvider for Script {
    async fn current(&self, _: &Caller, _: Option<Accuracy>) -> Result<Position> {
        let remedy = "set device.location to { latitude = …, longitude = … }, or false";
        self.ask(json!({"type": "location"}), |device| device.location.clone(), remedy)?
            .ok_or_else(|| ServiceError::Failed("the device has no position".into()))
    }
}

#[async_trait]
impl ClipboardProvider for Script {
    async fn read(&self, _: &Caller) -> Result<String> {
        Ok(self.state().answers.device.clipboard.clone().unwrap_or_default())
    }

    async fn write(&self, _: &Caller, text: String) -> Result<()> {
        self.note(json!({"type": "copy", "text": text}))?;
        self.state().answers.device.clipboard = Some(text);
        Ok(())
    }
}

#[async_trait]
impl Opener for Script {
    async fn open(&self, _: &Caller, uri: &str) -> Result<()> {
        self.note(json!({"type": "open", "url": uri}))
    }
}

#[async_trait]
impl NotificationSource for Script {
    async fn reply(&self, _: &Caller, id: &str, message: &str) -> Result<()> {
        self.note(json!({"type": "reply", "id": id, "text": message}))
    }

    async fn dismiss(&self, _: &Caller, id: &str) -> Result<()> {
        self.note(json!({"type": "dismiss", "id": id}))
    }

    async fn invoke_action(&self, _: &Caller, id: &str, index: u32) -> Result<()> {
        self.note(json!({"type": "action", "id": id, "index": index}))
    }
}
