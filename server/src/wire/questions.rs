//! The questions of calls in progress, and their answers.

use chattree_host::{self as host, Answer, Ask, Json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a call waits on. Its text comes from a plugin or a model: escape it.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub(crate) struct Question {
    id: String,
    plugin: String,
    /// The id that came with the call, or empty.
    session: String,
    /// The whole question, for a person.
    text: String,
    /// `consent`, `confirmation` or `approval`, which take once, always or no; or `file`, which takes
    /// a file or no.
    kind: &'static str,
    #[serde(flatten)]
    details: Details,
}

#[derive(Default, Serialize, JsonSchema)]
struct Details {
    /// For consent: what the plugin needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    capabilities: Option<Vec<&'static str>>,
    /// For a file: the endings that the plugin wants, without a dot. Empty for any.
    #[serde(skip_serializing_if = "Option::is_none")]
    extensions: Option<Vec<String>>,
    /// For approval: the tool that the model wants to call.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    /// For approval: what the tool would get.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    arguments: Option<Json>,
}

impl From<&host::Question> for Question {
    fn from(question: &host::Question) -> Self {
        let mut details = Details::default();
        let kind = match question.ask().clone() {
            Ask::Consent { capabilities, .. } => {
                details.capabilities = Some(capabilities.iter().map(|it| it.name()).collect());
                "consent"
            }
            Ask::File { extensions, .. } => {
                details.extensions = Some(extensions);
                "file"
            }
            Ask::Approval { tool, arguments, .. } => {
                (details.tool, details.arguments) = (Some(tool), Some(arguments));
                "approval"
            }
            _ => "confirmation",
        };
        Self {
            id: question.id().to_owned(),
            plugin: question.plugin().to_string(),
            session: question.session().to_owned(),
            text: question.to_string(),
            kind,
            details,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct FileName {
    /// Answers with a file of this name, whose content is the body.
    pub(crate) name: Option<String>,
}

/// The user's answer to a question.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Choice {
    answer: Word,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
enum Word {
    Once,
    Always,
    No,
}

impl From<Choice> for Answer {
    fn from(choice: Choice) -> Self {
        match choice.answer {
            Word::Once => Self::Once,
            Word::Always => Self::Always,
            Word::No => Self::No,
        }
    }
}
