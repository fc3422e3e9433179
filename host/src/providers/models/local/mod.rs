//! A sentence-transformers model that runs in this process.

mod encoder;
mod hub;
mod layout;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use sha2::{Digest, Sha256};
use tokio::sync::{Mutex, OnceCell};

use crate::base::blocking;
use crate::base::text::quoted;
use crate::network::NetworkOptions;
use crate::providers::{EmbeddingProvider, Result};
use crate::{Caller, Error, ServiceError};
use encoder::Encoder;
use hub::{Hub, ModelName};
use layout::Layout;

/// A sentence-transformers model of the BERT family, run on the CPU.
///
/// It is loaded, and downloaded if need be, when a plugin first uses it. Like compiling, that does
/// not count against the call's time.
#[must_use]
pub struct LocalEmbeddings {
    id: String,
    origin: Origin,
    network: NetworkOptions,
    /// One passage keeps every core busy, so passages take turns.
    encoder: OnceCell<Arc<Mutex<Encoder>>>,
}

enum Origin {
    Hub(ModelName),
    Folder(PathBuf),
}

impl LocalEmbeddings {
    /// The model with a name such as `sentence-transformers/all-MiniLM-L6-v2`.
    ///
    /// It shares the cache of Hugging Face's own clients, and follows their variables: `HF_HOME`,
    /// `HF_HUB_CACHE`, `HF_ENDPOINT`, `HF_TOKEN`, `HF_HUB_OFFLINE`, `HF_HUB_ETAG_TIMEOUT`,
    /// `HF_HUB_DOWNLOAD_TIMEOUT` and `SSL_CERT_FILE`.
    pub fn from_hugging_face(name: &str) -> Result<Self, Error> {
        Ok(Self::new(name.to_owned(), Origin::Hub(ModelName::parse(name)?)))
    }

    /// The model that sentence-transformers saved in `folder`.
    pub fn from_folder(folder: impl Into<PathBuf>) -> Self {
        let folder: PathBuf = folder.into().components().collect();
        // Plugins see the id. The hash tells folders of one name apart without showing the path.
        let hash = hex::encode(&Sha256::digest(folder.as_os_str().as_encoded_bytes())[..4]);
        let id = format!("{}@{hash}", folder.file_name().unwrap_or_default().display());
        Self::new(id, Origin::Folder(folder))
    }

    fn new(id: String, origin: Origin) -> Self {
        Self { id, origin, network: NetworkOptions::new(), encoder: OnceCell::new() }
    }

    /// Sets the certificate authorities and the resolver for downloading.
    pub fn network(self, network: NetworkOptions) -> Self {
        Self { network, ..self }
    }

    async fn encoder(&self, caller: &Caller) -> Result<&Arc<Mutex<Encoder>>> {
        if let Some(encoder) = self.encoder.get() {
            return Ok(encoder);
        }
        // This counts against the call's deadline, so that a wrong name or an unreachable hub is
        // reported promptly.
        let (folder, download) = match &self.origin {
            Origin::Folder(folder) => (folder.clone(), None),
            Origin::Hub(name) => Hub::locate(name, &self.network, caller.time_left() / 2).await?,
        };
        let _paused = caller.deadline().pause();
        let load = async {
            if let Some(download) = &download {
                download.fetch(&layout::FILES).await?;
            }
            // Before the weights, so that a model which cannot run costs no large download.
            let layout = self.read(&folder, Layout::read).await?;
            if let Some(download) = &download {
                download.fetch(&encoder::FILES).await?;
                download.finish().await?;
            }
            let encoder = self.read(&folder, |folder| Encoder::load(folder, layout)).await?;
            Ok(Arc::new(Mutex::new(encoder)))
        };
        self.encoder.get_or_try_init(|| load).await
    }

    async fn read<T: Send + 'static>(
        &self,
        folder: &Path,
        read: impl FnOnce(&Path) -> Result<T, String> + Send + 'static,
    ) -> Result<T> {
        let path = folder.to_owned();
        blocking(move || read(&path)).await.map_err(|fault| {
            ServiceError::Unsupported(format!(
                "the embedding model in {} cannot be used: {fault}; configure a complete \
                 sentence-transformers model of the BERT family, such as \
                 sentence-transformers/all-MiniLM-L6-v2",
                folder.display()
            ))
        })
    }
}

#[async_trait]
impl EmbeddingProvider for LocalEmbeddings {
    fn model_id(&self) -> &str {
        &self.id
    }

    async fn embed(&self, caller: &Caller, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let encoder = self.encoder(caller).await?;
        let mut vectors = Vec::with_capacity(texts.len());
        // One at a time, so that a call which ends leaves at most one passage being worked on.
        for text in texts {
            let (encoder, text) = (encoder.clone().lock_owned().await, text.clone());
            vectors.push(blocking(move || encoder.encode(&text)).await.map_err(|fault| {
                ServiceError::Failed(format!(
                    "the embedding model {} failed: {fault}; check that its files belong together",
                    quoted(&self.id)
                ))
            })?);
        }
        Ok(vectors)
    }
}

impl fmt::Debug for LocalEmbeddings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalEmbeddings").field("id", &self.id).finish_non_exhaustive()
    }
}
