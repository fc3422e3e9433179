//! What an application plugs into the host: the user, and the device.
//!
//! Services check capabilities and limits before they reach a provider, so a provider only does
//! the work. Implement the traits with [`macro@async_trait`], and hand them to
//! [`HostBuilder::providers`](crate::HostBuilder::providers).

mod calendar;
mod camera;
mod chat;
mod clipboard;
mod completion;
mod contacts;
mod current;
mod embeddings;
pub(crate) mod event_times;
pub(crate) mod home;
mod location;
pub(crate) mod mail;
mod notes;
pub(crate) mod notification_hub;
mod notifier;
mod opener;
mod picker;
mod reminders;

pub mod desktop;
pub mod models;

use std::sync::Arc;

pub use async_trait::async_trait;
pub use calendar::*;
pub use camera::*;
pub use chat::*;
pub use clipboard::*;
pub use completion::*;
pub use contacts::*;
pub use current::AttachedProviders;
pub(crate) use current::CurrentProviders;
pub use embeddings::*;
pub use location::*;
pub use mail::*;
pub use notes::*;
pub use notification_hub::{AttachedSource, NotificationHub};
pub use notifier::*;
pub use opener::*;
pub use picker::*;
pub use reminders::*;

pub use crate::caller::{Consent, ConsentProvider};

type Result<T, E = crate::ServiceError> = std::result::Result<T, E>;

/// The providers of one host.
///
/// By default, notes and reminders are kept in the home, nobody is asked for consent, and what has
/// no provider answers `unsupported`.
#[derive(Clone, Default)]
#[must_use]
pub struct Providers {
    pub(crate) consent: Option<Arc<dyn ConsentProvider>>,
    pub(crate) picker: Option<Arc<dyn FilePicker>>,
    pub(crate) notes: Option<Arc<dyn NotesProvider>>,
    pub(crate) reminders: Option<Arc<dyn RemindersProvider>>,
    pub(crate) calendar: Option<Arc<dyn CalendarProvider>>,
    pub(crate) contacts: Option<Arc<dyn ContactsProvider>>,
    pub(crate) clipboard: Option<Arc<dyn ClipboardProvider>>,
    pub(crate) opener: Option<Arc<dyn Opener>>,
    pub(crate) notifier: Option<Arc<dyn Notifier>>,
    pub(crate) location: Option<Arc<dyn LocationProvider>>,
    pub(crate) camera: Option<Arc<dyn CameraProvider>>,
    pub(crate) mail: Option<Arc<dyn MailProvider>>,
    pub(crate) completion: Option<Arc<dyn CompletionProvider>>,
    pub(crate) embeddings: Option<Arc<dyn EmbeddingProvider>>,
}

impl Providers {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets who asks the user when a plugin first needs a capability.
    pub fn consent(self, provider: impl ConsentProvider) -> Self {
        Self { consent: Some(Arc::new(provider)), ..self }
    }

    /// Sets who asks the user for a file.
    pub fn picker(self, provider: impl FilePicker) -> Self {
        Self { picker: Some(Arc::new(provider)), ..self }
    }

    /// Replaces the home's notes.
    pub fn notes(self, provider: impl NotesProvider) -> Self {
        Self { notes: Some(Arc::new(provider)), ..self }
    }

    /// Replaces the home's reminders.
    pub fn reminders(self, provider: impl RemindersProvider) -> Self {
        Self { reminders: Some(Arc::new(provider)), ..self }
    }

    /// Sets where calendars are kept.
    pub fn calendar(self, provider: impl CalendarProvider) -> Self {
        Self { calendar: Some(Arc::new(provider)), ..self }
    }

    /// Sets where contacts are kept.
    pub fn contacts(self, provider: impl ContactsProvider) -> Self {
        Self { contacts: Some(Arc::new(provider)), ..self }
    }

    /// Sets the clipboard.
    pub fn clipboard(self, provider: impl ClipboardProvider) -> Self {
        Self { clipboard: Some(Arc::new(provider)), ..self }
    }

    /// Sets what opens web pages and apps.
    pub fn opener(self, provider: impl Opener) -> Self {
        Self { opener: Some(Arc::new(provider)), ..self }
    }

    /// Sets what shows system notifications. They are host events too, with or without one.
    pub fn notifier(self, provider: impl Notifier) -> Self {
        Self { notifier: Some(Arc::new(provider)), ..self }
    }

    /// Sets what finds the device's position.
    pub fn location(self, provider: impl LocationProvider) -> Self {
        Self { location: Some(Arc::new(provider)), ..self }
    }

    /// Sets what takes photos.
    pub fn camera(self, provider: impl CameraProvider) -> Self {
        Self { camera: Some(Arc::new(provider)), ..self }
    }

    /// Replaces the built-in IMAP and SMTP client.
    pub fn mail(self, provider: impl MailProvider) -> Self {
        Self { mail: Some(Arc::new(provider)), ..self }
    }

    /// Sets the language model.
    pub fn completion(self, provider: impl CompletionProvider) -> Self {
        Self { completion: Some(Arc::new(provider)), ..self }
    }

    /// Sets the embedding model.
    pub fn embeddings(self, provider: impl EmbeddingProvider) -> Self {
        Self { embeddings: Some(Arc::new(provider)), ..self }
    }
}

impl std::fmt::Debug for Providers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Providers").finish_non_exhaustive()
    }
}
