//! `[ai]` in `config.toml`: the models that plugins and the assistant use.

use std::path::{Path, PathBuf};

use chattree_assistant::Assistant;
use chattree_host::network::NetworkOptions;
#[cfg(feature = "local-embeddings")]
use chattree_host::providers::models::LocalEmbeddings;
use chattree_host::providers::models::OpenAiModel;
use chattree_host::providers::{
    ChatModel, ChatReply, ChatRequest, Completion, CompletionProvider, CompletionRequest,
    EmbeddingProvider, Providers, TextSink, async_trait,
};
use chattree_host::{Caller, Error, ErrorKind, Host, ServiceError};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AiConfig {
    #[serde(deserialize_with = "endpoint_only")]
    completion: Option<Endpoint>,
    #[serde(deserialize_with = "endpoint_only")]
    chat: Option<Endpoint>,
    embeddings: Option<Model>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Table")]
enum Model {
    Endpoint(Endpoint),
    Local(Local),
}

#[derive(Debug)]
struct Endpoint {
    url: String,
    model: String,
    key: Option<Key>,
    extra_body: Map<String, Value>,
}

enum Key {
    Text(String),
    Variable(String),
}

#[derive(Debug)]
#[cfg_attr(not(feature = "local-embeddings"), expect(dead_code, reason = "read by that feature"))]
enum Local {
    HuggingFace(String),
    Folder(PathBuf),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    /// The base address of an OpenAI-compatible endpoint, such as `http://localhost:11434/v1`.
    url: Option<String>,
    /// The model's name there. It is required with `url`.
    model: Option<String>,
    /// The endpoint's key, if it needs one.
    // Of any type, because serde would quote a value of the wrong one.
    api_key: Option<toml::Value>,
    /// The environment variable that holds the key, in place of `api_key`.
    api_key_env: Option<String>,
    /// Further keys for each request's JSON.
    extra_body: Option<Map<String, Value>>,
    /// For embeddings only, in place of all other keys: a model to download from Hugging Face and run in
    /// this process. It needs a build with `local-embeddings`.
    hugging_face: Option<String>,
    /// As `hugging_face`, for a model that is on the disk.
    folder: Option<PathBuf>,
}

impl TryFrom<Table> for Model {
    type Error = String;

    fn try_from(table: Table) -> Result<Self, String> {
        let key = match (table.api_key, table.api_key_env) {
            (None, None) => None,
            (Some(toml::Value::String(key)), None) => Some(Key::Text(key)),
            (None, Some(name)) => Some(Key::Variable(name)),
            _ => return Err("give either `api_key` or `api_key_env`, in quotes".into()),
        };
        match (table.url, table.model, key, table.extra_body, table.hugging_face, table.folder) {
            (Some(url), Some(model), key, extra_body, None, None) => {
                Endpoint { url, model, key, extra_body: extra_body.unwrap_or_default() }.validate()
            }
            (None, None, None, None, Some(name), None) => Ok(Self::Local(Local::HuggingFace(name))),
            (None, None, None, None, None, Some(folder)) => Ok(Self::Local(Local::Folder(folder))),
            _ => Err("give both `url` and `model`, or, for an embedding model that runs in this \
                      process, only `hugging_face` or only `folder`"
                .into()),
        }
    }
}

fn endpoint_only<'de, D: Deserializer<'de>>(table: D) -> Result<Option<Endpoint>, D::Error> {
    match Model::deserialize(table)? {
        Model::Endpoint(endpoint) => Ok(Some(endpoint)),
        Model::Local(_) => {
            Err(D::Error::custom("only embeddings run in this process; give `url` and `model`"))
        }
    }
}

impl AiConfig {
    /// None without `[ai.chat]`.
    pub(crate) fn assistant(&self, host: &Host, network: NetworkOptions) -> Option<Assistant> {
        Some(match self.chat.as_ref()?.open("chat") {
            Ok(model) => Assistant::new(host, model.network(network)),
            Err(unavailable) => Assistant::new(host, unavailable),
        })
    }

    /// Adds the configured models. None connects or loads anything before a plugin uses it.
    pub(crate) fn add_to(
        &self,
        mut providers: Providers,
        home: &Path,
        network: &NetworkOptions,
    ) -> Providers {
        providers = match self.completion.as_ref().map(|endpoint| endpoint.open("completion")) {
            Some(Ok(model)) => providers.completion(model.network(network.clone())),
            Some(Err(unavailable)) => providers.completion(unavailable),
            None => providers,
        };
        match &self.embeddings {
            Some(Model::Endpoint(endpoint)) => match endpoint.open("embeddings") {
                Ok(model) => providers.embeddings(model.network(network.clone())),
                Err(unavailable) => providers.embeddings(unavailable),
            },
            Some(Model::Local(local)) => local.add_to(providers, home, network),
            None => providers,
        }
    }
}

impl Endpoint {
    fn without_key(&self) -> chattree_host::Result<OpenAiModel> {
        OpenAiModel::new(&self.url, &self.model)?.extra_body(self.extra_body.clone())
    }

    /// Checks what does not depend on the environment.
    fn validate(self) -> Result<Model, String> {
        let mut model = self.without_key();
        if let Some(Key::Text(key)) = &self.key {
            model = model.and_then(|model| model.api_key(key));
        }
        model.map(|_| Model::Endpoint(self)).map_err(|error| error.to_string())
    }

    fn open(&self, table: &str) -> Result<OpenAiModel, UnavailableModel> {
        // The message does not quote the variable's name, as people paste the key itself there.
        let unset = |_| {
            UnavailableModel(format!(
                "the environment variable that ai.{table}.api_key_env names in config.toml is not \
                 set; set it to the API key"
            ))
        };
        let model = self.without_key();
        match &self.key {
            Some(Key::Text(key)) => model.and_then(|model| model.api_key(key)),
            Some(Key::Variable(name)) => {
                let key = std::env::var(name).map_err(unset)?;
                model.and_then(|model| model.api_key(&key))
            }
            None => model,
        }
        .map_err(|error| UnavailableModel(format!("ai.{table} in config.toml: {error}")))
    }
}

impl Local {
    #[cfg(feature = "local-embeddings")]
    fn add_to(&self, providers: Providers, home: &Path, network: &NetworkOptions) -> Providers {
        let model = match self {
            Self::HuggingFace(name) => LocalEmbeddings::from_hugging_face(name),
            Self::Folder(folder) => {
                // The path is a part of the model's id, which must not vary with the working folder.
                let folder = home.join(folder);
                Ok(LocalEmbeddings::from_folder(folder.canonicalize().unwrap_or(folder)))
            }
        };
        match model {
            Ok(model) => providers.embeddings(model.network(network.clone())),
            Err(error) => providers
                .embeddings(UnavailableModel(format!("ai.embeddings in config.toml: {error}"))),
        }
    }

    #[cfg(not(feature = "local-embeddings"))]
    fn add_to(&self, providers: Providers, _: &Path, _: &NetworkOptions) -> Providers {
        let message = "this chattree cannot run an embedding model itself; build it with \
                       --features local-embeddings, or give ai.embeddings a url and a model in \
                       config.toml";
        providers.embeddings(UnavailableModel(message.into()))
    }
}

impl std::fmt::Debug for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Key")
    }
}

/// Stands in for a model that this environment or build lacks, so that only its users fail.
struct UnavailableModel(String);

#[async_trait]
impl CompletionProvider for UnavailableModel {
    async fn complete(&self, _: &Caller, _: CompletionRequest) -> Result<Completion, ServiceError> {
        Err(ServiceError::Unsupported(self.0.clone()))
    }
}

#[async_trait]
impl ChatModel for UnavailableModel {
    async fn reply(&self, _: &ChatRequest, _: &TextSink<'_>) -> chattree_host::Result<ChatReply> {
        Err(Error::new(ErrorKind::Model, self.0.clone()))
    }
}

#[async_trait]
impl EmbeddingProvider for UnavailableModel {
    fn model_id(&self) -> &str {
        "none"
    }

    async fn embed(&self, _: &Caller, _: &[String]) -> Result<Vec<Vec<f32>>, ServiceError> {
        Err(ServiceError::Unsupported(self.0.clone()))
    }
}
