//! What a call gives back.

use std::path::PathBuf;

pub use chattree_wit::host::calls::Audience;
use serde_json::{Value, json};

use super::{off_worker_if_large, text};
use crate::ui::{Alert, Card, card_to_json};
use crate::{Capability, Error, ErrorKind, Json, PluginId, Result};

/// A call's result. All text in it comes from the plugin: escape it for wherever you show it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// The plugin that answered.
    pub plugin: PluginId,
    /// The answer.
    pub content: Content,
    /// Files that the plugin attached.
    pub files: Vec<Attachment>,
    /// Whether to show it as it is, or to give it to the model.
    pub audience: Audience,
    /// The capabilities that the plugin was denied during the call. Many plugins answer as if
    /// nothing had happened, so tell the user.
    pub denied_capabilities: Vec<Capability>,
}

/// The answer in an [`Output`].
#[derive(Clone, Debug, PartialEq)]
#[allow(
    clippy::large_enum_variant,
    reason = "there is one for each call, and a box would get in the way of matching"
)]
#[non_exhaustive]
pub enum Content {
    /// Markdown.
    Text(String),
    /// A card that is within the limits.
    Card {
        /// To show above the card, or in its place.
        text: String,
        /// The card.
        card: Card,
    },
    /// Structured data.
    Data(Value),
    /// Structured data as text. A host from [`Host::with_json_text`](crate::Host::with_json_text)
    /// gives this in place of `Data`, and no other host does.
    Json(Json),
}

/// What a tool shows while it runs, apart from its result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shown {
    /// A card.
    Card(Box<Card>),
    /// An alert or a notice.
    Alert(Alert),
    /// Something for the user to pass on.
    #[non_exhaustive]
    Share {
        /// Its text.
        text: Option<String>,
        /// Its file.
        file: Option<Attachment>,
    },
}

/// How a caller gets structured data. Inside the host it is always text.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DataForm {
    Text,
    Parsed { max_values: usize },
}

impl DataForm {
    pub(crate) fn apply(self, mut output: Output) -> Result<Output> {
        if let (Self::Parsed { max_values }, Content::Json(json)) = (self, &output.content) {
            let too_many = || {
                let message = format!(
                    "{} returned data with more than {max_values} values; return less, raise limits.call.json_nodes, or take it as text through `Host::with_json_text`",
                    output.plugin
                );
                Error::new(ErrorKind::Abi, message)
                    .with_denied(output.denied_capabilities.iter().copied().collect())
            };
            output.content = Content::Data(
                off_worker_if_large(json.as_str(), || json.to_value(max_values))
                    .ok_or_else(too_many)?,
            );
        }
        Ok(output)
    }
}

/// A file of a plugin's, on the host's disk.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attachment {
    /// The handle that the plugin knows it by.
    pub handle: String,
    /// Its name, which has no path separator.
    pub name: String,
    /// Where it is. It is never overwritten, and is deleted after some days.
    pub path: PathBuf,
    /// Its size in bytes.
    pub size: u64,
    /// Its media type, guessed from its name.
    pub mime_type: String,
}

impl Output {
    /// The answer as text: Markdown, a card's accompanying text, or data as JSON.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        match &self.content {
            Content::Text(text) | Content::Card { text, .. } => text.into(),
            Content::Data(data) => data.to_string().into(),
            Content::Json(json) => json.as_str().into(),
        }
    }

    /// The object that `chattree run --json` prints.
    pub fn to_json(&self) -> Value {
        let mut object = match &self.content {
            Content::Text(text) => json!({"type": "text", "text": text}),
            Content::Card { text, card } => {
                json!({"type": "card", "text": text, "card": card_to_json(card)})
            }
            Content::Data(data) => json!({"type": "data", "data": data}),
            Content::Json(json) => json!({"type": "data", "data": json.to_value(usize::MAX)}),
        };
        self.add_common_keys(&mut object);
        object
    }

    /// The text of [`Self::to_json`], without parsing data that is text already.
    pub(crate) fn to_json_text(&self) -> String {
        let Content::Json(json) = &self.content else { return self.to_json().to_string() };
        let mut common = json!({});
        self.add_common_keys(&mut common);
        format!(r#"{{"type":"data","data":{json},{}"#, &common.to_string()[1..])
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        let card = match &self.content {
            Content::Card { card, .. } => text::debug_len(card),
            _ => 0,
        };
        self.text().len() + card + text::debug_len(&self.files)
    }

    fn add_common_keys(&self, object: &mut Value) {
        object["audience"] = if self.audience == Audience::User { "user" } else { "model" }.into();
        if !self.files.is_empty() {
            object["files"] = self.files.iter().map(Attachment::to_json).collect();
        }
        add_denied(object, &self.denied_capabilities);
    }
}

/// Gives a result's JSON its `deniedCapabilities`, if there are any.
pub(super) fn add_denied(result: &mut Value, denied: &[Capability]) {
    if !denied.is_empty() {
        result["deniedCapabilities"] = denied.iter().map(|capability| capability.name()).collect();
    }
}

impl Attachment {
    /// An element of `files` in [`Output::to_json`].
    pub fn to_json(&self) -> Value {
        let Self { handle, name, path, size, mime_type } = self;
        json!({"name": name, "path": path.to_string_lossy(), "size": size, "mimeType": mime_type, "handle": handle})
    }
}
