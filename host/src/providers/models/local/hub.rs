//! Finds a model in Hugging Face's cache, or downloads it there.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use http::header::{AUTHORIZATION, CONTENT_RANGE, RANGE};
use http::{Request, Response, StatusCode};
use serde::Deserialize;
use tempfile::NamedTempFile;

use super::{encoder, layout};
use crate::base::blocking;
use crate::base::text::{is_name, quoted};
use crate::network::{EndpointClient, NetworkOptions};
use crate::providers::Result;
use crate::{Error, ErrorKind, ServiceError};

const FILE_BYTES: usize = 2_000 << 20;
/// A file is downloaded in chunks, each with its own timeout, so that a slow connection works and a
/// dead one fails.
const CHUNK_BYTES: usize = 4 << 20;

/// `owner/model`, and safe as a part of a path or a URL.
pub(super) struct ModelName(String);

impl ModelName {
    pub(super) fn parse(name: &str) -> Result<Self, Error> {
        let is_part =
            |part: &str| is_name(&part.to_ascii_lowercase(), 96, "-_.") && !part.starts_with('.');
        match name.split_once('/') {
            Some((owner, model)) if is_part(owner) && is_part(model) => Ok(Self(name.to_owned())),
            _ => Err(Error::new(
                ErrorKind::Usage,
                format!(
                    "{} is not the name of a model; write it with its owner, as in \
                     sentence-transformers/all-MiniLM-L6-v2",
                    quoted(name)
                ),
            )),
        }
    }
}

/// One model on the hub.
pub(super) struct Hub {
    name: String,
    endpoint: String,
    client: EndpointClient,
}

/// The files of one commit, on their way into the cache.
pub(super) struct Download {
    hub: Hub,
    cache: PathBuf,
    commit: String,
}

#[derive(Deserialize)]
struct Revision {
    sha: String,
}

impl Hub {
    /// The model's folder, and the download that fills it unless it is complete. A cached model is
    /// never updated, because its vectors must stay comparable.
    pub(super) async fn locate(
        ModelName(name): &ModelName,
        network: &NetworkOptions,
        max_wait: Duration,
    ) -> Result<(PathBuf, Option<Download>)> {
        let cache = cache_root()?.join(format!("models--{}", name.replace('/', "--")));
        let searched = cache.clone();
        if let Some(folder) = blocking(move || complete_snapshot(&searched)).await {
            return Ok((folder, None));
        }
        let is_on = |value: String| matches!(&*value.to_lowercase(), "1" | "on" | "true" | "yes");
        if variable("HF_HUB_OFFLINE").is_some_and(is_on) {
            return Err(ServiceError::Unsupported(format!(
                "the model {name} has not been downloaded, and HF_HUB_OFFLINE is set; unset it once"
            )));
        }
        let endpoint = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let client = EndpointClient::new(with_extra_roots(network.clone()).await?);
        let hub =
            Self { name: name.clone(), endpoint: endpoint.trim_end_matches('/').into(), client };
        let commit = hub.latest_commit(seconds("HF_HUB_ETAG_TIMEOUT", 10).min(max_wait)).await?;
        Ok((snapshot(&cache, &commit), Some(Download { hub, cache, commit })))
    }

    async fn latest_commit(&self, timeout: Duration) -> Result<String> {
        let path = format!("api/models/{}/revision/main", self.name);
        let response = self.get(&path, None, timeout).await?;
        let revision = serde_json::from_slice::<Revision>(response.body()).ok();
        let commit = revision.map(|revision| revision.sha).filter(|sha| is_commit(sha));
        commit.ok_or_else(|| self.failed("the hub named no commit", "check HF_ENDPOINT"))
    }

    async fn file(&self, commit: &str, file: &str) -> Result<Vec<u8>> {
        let path = format!("{}/resolve/{commit}/{file}", self.name);
        let timeout = seconds("HF_HUB_DOWNLOAD_TIMEOUT", 60);
        let mut content = Vec::new();
        loop {
            let response = self.get(&path, Some(content.len()), timeout).await?;
            if response.status() != StatusCode::PARTIAL_CONTENT {
                return Ok(response.into_body());
            }
            let size = total_size(&response, content.len()).filter(|size| *size <= FILE_BYTES);
            let size = size.ok_or_else(|| {
                self.failed(
                    &format!("{file} is damaged or over 2 GB"),
                    "try again, or a smaller model",
                )
            })?;
            content.extend(response.into_body());
            if content.len() >= size {
                return Ok(content);
            }
        }
    }

    async fn get(
        &self,
        path: &str,
        from: Option<usize>,
        timeout: Duration,
    ) -> Result<Response<Vec<u8>>> {
        let mut request = Request::get(format!("{}/{path}", self.endpoint));
        if let Some(from) = from {
            request = request.header(RANGE, format!("bytes={from}-{}", from + CHUNK_BYTES - 1));
        }
        if let Some(token) = variable("HF_TOKEN") {
            request = request.header(AUTHORIZATION, format!("Bearer {token}"));
        }
        let request = (request.body(Vec::new()))
            .map_err(|error| self.failed(&error.to_string(), "check HF_ENDPOINT and HF_TOKEN"))?;
        let response = tokio::time::timeout(timeout, self.client.send(request, FILE_BYTES)).await;
        let response = response.map_err(|_| {
            ServiceError::Timeout(format!(
                "Hugging Face took too long to send the model {}; check your connection and try again",
                self.name
            ))
        })?;
        let response = response.map_err(|error| {
            let (name, cause) = (&self.name, error.message());
            ServiceError::Failed(format!("the model {name} cannot be downloaded: {cause}"))
        })?;
        match response.status().as_u16() {
            200 | 206 => Ok(response),
            // The hub does not tell an unauthorised client whether a model is private or missing.
            status @ (401 | 403 | 404) => Err(ServiceError::Unsupported(format!(
                "Hugging Face has no {path} (HTTP {status}); check that {} names a \
                 sentence-transformers model, and set HF_TOKEN if it is private",
                self.name
            ))),
            status => {
                Err(self.failed(&format!("the hub answered HTTP {status}"), "try again later"))
            }
        }
    }

    fn failed(&self, cause: &str, remedy: &str) -> ServiceError {
        ServiceError::Failed(format!(
            "the model {} cannot be downloaded: {cause}; {remedy}",
            self.name
        ))
    }
}

impl Download {
    /// Gets those of `files` that are missing.
    pub(super) async fn fetch(&self, files: &[&str]) -> Result<()> {
        for file in files {
            let path = snapshot(&self.cache, &self.commit).join(file);
            if !path.is_file() {
                tracing::info!("downloading {file} of the model {}", self.hub.name);
                self.save(path, self.hub.file(&self.commit, file).await?).await?;
            }
        }
        Ok(())
    }

    /// Makes this commit the one that the cache offers.
    pub(super) async fn finish(&self) -> Result<()> {
        self.save(self.cache.join("refs/main"), self.commit.clone().into()).await
    }

    /// A file appears whole or not at all, whoever else is downloading it.
    async fn save(&self, path: PathBuf, content: Vec<u8>) -> Result<()> {
        let write = move || -> io::Result<()> {
            let folder = path.parent().expect("the file is inside the cache");
            std::fs::create_dir_all(folder)?;
            let file = NamedTempFile::new_in(folder)?;
            std::fs::write(&file, content)?;
            file.as_file().sync_all()?;
            Ok(file.persist(&path).map(drop)?)
        };
        blocking(write).await.map_err(|error| {
            let cause = format!("{} cannot be written ({error})", self.cache.display());
            self.hub.failed(&cause, "free some space, or set HF_HOME to another folder")
        })
    }
}

/// The size of the whole file, if `response` is a piece of it that starts at `from`.
fn total_size(response: &Response<Vec<u8>>, from: usize) -> Option<usize> {
    let last = from + response.body().len().checked_sub(1)?;
    let range = response.headers().get(CONTENT_RANGE)?.to_str().ok()?;
    range.strip_prefix(&format!("bytes {from}-{last}/"))?.parse().ok()
}

fn complete_snapshot(cache: &Path) -> Option<PathBuf> {
    let commit = std::fs::read_to_string(cache.join("refs/main")).ok()?;
    let folder = snapshot(cache, Some(commit.trim()).filter(|commit| is_commit(commit))?);
    let mut files = layout::FILES.iter().chain(&encoder::FILES);
    files.all(|file| folder.join(file).is_file()).then_some(folder)
}

fn snapshot(cache: &Path, commit: &str) -> PathBuf {
    cache.join("snapshots").join(commit)
}

fn is_commit(text: &str) -> bool {
    is_name(text, 64, "")
}

fn cache_root() -> Result<PathBuf> {
    let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let caches = || folder("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let home = || folder("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    folder("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub"))).ok_or_else(|| {
        ServiceError::Unsupported("there is no folder to keep models in; set HF_HOME".into())
    })
}

async fn with_extra_roots(network: NetworkOptions) -> Result<NetworkOptions> {
    let Some(path) = variable("SSL_CERT_FILE") else { return Ok(network) };
    let unusable = |cause: &dyn std::fmt::Display| {
        ServiceError::Failed(format!("SSL_CERT_FILE names {path}, which is unusable: {cause}"))
    };
    let pem = tokio::fs::read(&path).await.map_err(|error| unusable(&error))?;
    network.root_certificates(pem).map_err(|error| unusable(&error))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn seconds(name: &str, default: u64) -> Duration {
    Duration::from_secs(variable(name).and_then(|value| value.parse().ok()).unwrap_or(default))
}
