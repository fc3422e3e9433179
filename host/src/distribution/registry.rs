//! The requests of the OCI distribution protocol, for one repository.

use bytes::Bytes;
use http::header::{
    ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION,
};
use http::{Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::login::{self, Logins};
use super::{check_sha256, failed, from_network, request};
use crate::base::text::quoted;
use crate::network::{OnProgress, Reply, TransferClient, Zone};
use crate::package::{Reference, signature};
use crate::{Error, ErrorKind, Package, Result};

pub(super) const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const MANIFEST_TYPES: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";
/// The most that the specification asks a registry to take.
const MANIFEST_BYTES: usize = 4 << 20;

pub(super) struct Registry<'a> {
    client: &'a TransferClient,
    logins: &'a Logins,
    /// As the user knows it, and logs in to it.
    name: &'a str,
    /// The repository's address, with a slash at its end.
    base: Url,
    scope: String,
    authorization: Option<HeaderValue>,
}

struct Exchange<'a> {
    method: &'static str,
    url: Url,
    named_by: Zone,
    header: Option<(HeaderName, &'static str)>,
    body: Bytes,
    max_bytes: usize,
    on_progress: OnProgress<'a>,
}

impl<'a> Registry<'a> {
    /// `actions` are what a token is asked for, such as `pull`.
    pub(super) async fn open(
        client: &'a TransferClient,
        logins: &'a Logins,
        reference: &'a Reference,
        actions: &str,
    ) -> Result<Self> {
        let (name, repository) = (reference.registry.as_str(), &reference.repository);
        // Docker Hub's name is not that of its server.
        let server = if name == "docker.io" { "registry-1.docker.io" } else { name };
        let base = |scheme| {
            Url::parse(&format!("{scheme}://{server}/v2/{repository}/")).map_err(|error| {
                Error::new(ErrorKind::Usage, format!("the registry's name is malformed ({error})"))
            })
        };
        let is_plain = client.is_plain_loopback(&base("https")?).await.map_err(from_network)?;
        let base = base(if is_plain { "http" } else { "https" })?;
        let scope = format!("repository:{repository}:{actions}");
        Ok(Self { client, logins, name, base, scope, authorization: None })
    }

    /// The manifest with this tag or digest.
    pub(super) async fn manifest(&mut self, version: &str) -> Result<Vec<u8>> {
        let get = self.exchange("GET", &format!("manifests/{version}"))?;
        let reply = self.send(Exchange { header: Some((ACCEPT, MANIFEST_TYPES)), ..get }).await?;
        let manifest = body(reply.response)?;
        version.strip_prefix("sha256:").map_or(Ok(()), |hex| check_sha256(&manifest, hex))?;
        Ok(manifest)
    }

    pub(super) async fn blob(
        &mut self,
        digest: &str,
        on_progress: OnProgress<'_>,
    ) -> Result<Vec<u8>> {
        let get = self.exchange("GET", &format!("blobs/{digest}"))?;
        let max_bytes = Package::MAX_BYTES as usize;
        let blob = body(self.send(Exchange { max_bytes, on_progress, ..get }).await?.response)?;
        check_sha256(&blob, digest.trim_start_matches("sha256:"))?;
        Ok(blob)
    }

    /// Uploads `content` unless the repository has it, and gives its digest.
    pub(super) async fn put_blob(&mut self, content: Bytes) -> Result<String> {
        let digest = digest(&content);
        let known = self.send(self.exchange("HEAD", &format!("blobs/{digest}"))?).await?;
        if known.response.status().is_success() {
            return Ok(digest);
        }
        let Reply { response, url, zone } =
            self.send(self.exchange("POST", "blobs/uploads/")?).await?;
        let location =
            response.headers().get(LOCATION).and_then(|it| url.join(it.to_str().ok()?).ok());
        body(response)?;
        let mut url = location
            .ok_or_else(|| failed("the registry did not say where to upload; tell its operator"))?;
        url.query_pairs_mut().append_pair("digest", &digest);
        let header = Some((CONTENT_TYPE, "application/octet-stream"));
        let put =
            Exchange { url, named_by: zone, header, body: content, ..self.exchange("PUT", "")? };
        body(self.send(put).await?.response)?;
        Ok(digest)
    }

    pub(super) async fn put_manifest(&mut self, tag: &str, manifest: Bytes) -> Result<()> {
        let put = self.exchange("PUT", &format!("manifests/{tag}"))?;
        let put = Exchange { header: Some((CONTENT_TYPE, MANIFEST_TYPE)), body: manifest, ..put };
        body(self.send(put).await?.response).map(drop)
    }

    fn exchange(&self, method: &'static str, path: &str) -> Result<Exchange<'static>> {
        let url = self.base.join(path).map_err(|error| failed(error.to_string()))?;
        Ok(Exchange {
            method,
            url,
            named_by: Zone::Loopback,
            header: None,
            body: Bytes::new(),
            max_bytes: MANIFEST_BYTES,
            on_progress: &|_| {},
        })
    }

    /// Logs in when the registry asks for that, which it does again once a token has expired.
    async fn send(&mut self, exchange: Exchange<'_>) -> Result<Reply> {
        let reply = self.send_once(&exchange).await?;
        // A server that the registry redirects to is not one that the login is meant for.
        if reply.response.status() != StatusCode::UNAUTHORIZED || !self.owns(&reply.url) {
            return Ok(reply);
        }
        // Public artifacts need no login, so one that cannot be looked up matters only if it is needed.
        let login = self.logins.find(self.name).await;
        let known = login.as_ref().ok().and_then(Option::as_ref);
        // Nor should one that has expired keep them out of reach.
        let (attempts, mut refusal) =
            (if known.is_some() { vec![known, None] } else { vec![None] }, None);
        for login in attempts {
            self.authorization =
                login::answer_challenge(self.client, &reply, login, &self.scope).await?;
            if self.authorization.is_some() {
                let reply = self.send_once(&exchange).await?;
                if !matches!(reply.response.status().as_u16(), 401 | 403) || !self.owns(&reply.url)
                {
                    return Ok(reply);
                }
                refusal.get_or_insert(reply);
            }
        }
        let words = words(&refusal.unwrap_or(reply).response);
        let cause = match login {
            Ok(Some(_)) => format!("the registry refused your login{words}, or has no such name"),
            Ok(None) => format!("the registry wants a login{words}, or has no such name"),
            Err(error) => format!("the registry wants a login, and {error}"),
        };
        Err(failed(format!(
            "{cause}; check the address, or run `docker login {0}` or `oras login {0}`",
            self.name
        )))
    }

    async fn send_once(&self, exchange: &Exchange<'_>) -> Result<Reply> {
        let Exchange { method, url, named_by, header, body, max_bytes, on_progress } = exchange;
        let mut headers = HeaderMap::new();
        headers.extend(header.clone().map(|(name, value)| (name, HeaderValue::from_static(value))));
        let authorization = self.authorization.clone().filter(|_| self.owns(url));
        headers.extend(authorization.map(|value| (AUTHORIZATION, value)));
        let request = request(method, url, headers, body.clone())?;
        self.client.send(request, *named_by, *max_bytes, *on_progress).await.map_err(from_network)
    }

    fn owns(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }
}

pub(super) fn digest(content: &[u8]) -> String {
    format!("sha256:{}", signature::sha256(content))
}

/// The body of a success, or else what is wrong.
fn body(response: Response<Vec<u8>>) -> Result<Vec<u8>> {
    let status = response.status();
    if status.is_success() {
        return Ok(response.into_body());
    }
    let (kind, remedy) = match status {
        StatusCode::NOT_FOUND => (ErrorKind::NotFound, "check the name and the tag"),
        _ => (ErrorKind::Network, "try again, or ask its operator"),
    };
    let words = words(&response);
    Err(Error::new(kind, format!("the registry answered {status}{words}; {remedy}")))
}

/// The registry's own words for a refusal, if it has any, to put in a message.
fn words(response: &Response<Vec<u8>>) -> String {
    let answer = serde_json::from_slice::<Value>(response.body()).unwrap_or_default();
    answer["errors"][0]["message"]
        .as_str()
        .map(|it| format!(" ({})", quoted(it)))
        .unwrap_or_default()
}
