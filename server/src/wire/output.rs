//! A call's result.

use chattree_host::{self as host, Attachment, Content, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::card::Card;
use super::common::one_of;
use super::failure::Denials;

/// A call's result. Its text comes from the plugin: escape it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Output(OutputKind);

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline, transform = one_of)]
enum OutputKind {
    Text(TextOutput),
    Card(CardOutput),
    Data(DataOutput),
}

#[derive(Debug, Serialize, JsonSchema)]
struct TextOutput {
    #[schemars(extend("const" = "text"))]
    r#type: &'static str,
    /// Markdown.
    text: String,
    /// Set in a stored outcome that had more than 256 KiB, of which this is the start.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    #[serde(flatten)]
    common: CommonKeys,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CardOutput {
    #[schemars(extend("const" = "card"))]
    r#type: &'static str,
    /// To show above the card, or in its place.
    text: String,
    card: Card,
    /// If it was asked for: the text and the card as plain lines, for a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    model_text: Option<String>,
    #[serde(flatten)]
    common: CommonKeys,
}

#[derive(Debug, Serialize, JsonSchema)]
struct DataOutput {
    #[schemars(extend("const" = "data"))]
    r#type: &'static str,
    /// Any JSON.
    #[schemars(with = "Value")]
    data: Json,
    #[serde(flatten)]
    common: CommonKeys,
}

#[derive(Debug, Serialize, JsonSchema)]
struct CommonKeys {
    /// Whether to show it as it is, or to give it to the model.
    audience: Audience,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<File>,
    #[serde(flatten)]
    denials: Denials,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
enum Audience {
    User,
    Model,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct File {
    name: String,
    /// Where it is on the server.
    path: String,
    size: u64,
    mime_type: String,
    /// For /v1/files, for as long as the file is kept.
    handle: String,
}

impl Output {
    /// Only a card needs it.
    pub(crate) fn with_model_text(mut self, text: impl FnOnce() -> String) -> Self {
        if let OutputKind::Card(card) = &mut self.0 {
            card.model_text = Some(text());
        }
        self
    }

    pub(crate) fn with_remedy(mut self, remedy: Option<String>) -> Self {
        let (OutputKind::Text(TextOutput { common, .. })
        | OutputKind::Card(CardOutput { common, .. })
        | OutputKind::Data(DataOutput { common, .. })) = &mut self.0;
        common.denials.set_remedy(remedy);
        self
    }
}

impl From<&host::Output> for Output {
    fn from(output: &host::Output) -> Self {
        let common = CommonKeys {
            audience: match output.audience {
                host::Audience::User => Audience::User,
                host::Audience::Model => Audience::Model,
            },
            files: output.files.iter().map(File::from).collect(),
            denials: Denials::new(&output.denied_capabilities),
        };
        Self(match &output.content {
            Content::Card { text, card } => {
                let (text, card) = (text.clone(), card.into());
                OutputKind::Card(CardOutput {
                    r#type: "card",
                    text,
                    card,
                    model_text: None,
                    common,
                })
            }
            Content::Data(data) => {
                OutputKind::Data(DataOutput { r#type: "data", data: data.into(), common })
            }
            Content::Json(data) => {
                OutputKind::Data(DataOutput { r#type: "data", data: data.clone(), common })
            }
            _ => OutputKind::Text(TextOutput {
                r#type: "text",
                text: output.text().into(),
                truncated: false,
                common,
            }),
        })
    }
}

impl From<&Attachment> for File {
    fn from(file: &Attachment) -> Self {
        let Attachment { name, path, size, mime_type, handle, .. } = file.clone();
        Self { name, path: path.to_string_lossy().into(), size, mime_type, handle }
    }
}
