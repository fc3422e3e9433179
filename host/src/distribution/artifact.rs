//! How a plugin is laid out as an OCI artifact.

use std::collections::HashMap;

use bytes::Bytes;
use serde::Deserialize;
use serde_json::json;

use super::registry::{self, MANIFEST_TYPE, Registry};
use super::{Download, Published};
use crate::base::text::quoted;
use crate::network::OnProgress;
use crate::package::{Place, Reference, is_sha256};
use crate::{Error, ErrorKind, Manifest, Result, Source};

const ARTIFACT_TYPE: &str = "application/vnd.chattree.plugin.v1";
const PACKAGE_TYPE: &str = "application/vnd.chattree.plugin.v1+zip";
/// The CNCF layout's, and then those that older tools write.
const BINARY_TYPES: [&str; 4] = [
    "application/wasm",
    "application/vnd.wasm.component.v1",
    "application/vnd.wasm.component.v1+wasm",
    "application/vnd.wasm.content.layer.v1+wasm",
];
const EMPTY_TYPE: &str = "application/vnd.oci.empty.v1+json";
const EMPTY: &[u8] = b"{}";
const FILE_NAME: &str = "org.opencontainers.image.title";
const DEFAULT_TAG: &str = "latest";

/// An artifact's manifest has layers, and an index has manifests.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    layers: Vec<Descriptor>,
    manifests: Vec<Descriptor>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: String,
    annotations: Option<HashMap<String, String>>,
    platform: Option<Platform>,
}

#[derive(Deserialize)]
struct Platform {
    architecture: String,
}

impl Descriptor {
    /// It becomes part of a URL.
    fn checked_digest(&self) -> Result<&str> {
        match self.digest.strip_prefix("sha256:") {
            Some(hex) if is_sha256(hex) => Ok(&self.digest),
            _ => {
                Err(not_a_plugin(&format!("it has {} in place of a SHA-256", quoted(&self.digest))))
            }
        }
    }

    /// `oras push` gives a file no type of its own unless it is told one, but keeps its name.
    fn has_file_name_ending(&self, ending: &str) -> bool {
        let name = self.annotations.as_ref().and_then(|it| it.get(FILE_NAME));
        name.is_some_and(|name| name.ends_with(ending))
    }

    fn is_package(&self) -> bool {
        self.media_type == PACKAGE_TYPE || self.has_file_name_ending(".chattree-plugin")
    }

    fn is_binary(&self) -> bool {
        BINARY_TYPES.contains(&&*self.media_type) || self.has_file_name_ending(".wasm")
    }

    fn runs_as_wasm(&self) -> bool {
        self.platform.as_ref().is_none_or(|platform| platform.architecture.starts_with("wasm"))
    }
}

pub(super) async fn pull(
    registry: &mut Registry<'_>,
    reference: &Reference,
    on_progress: OnProgress<'_>,
) -> Result<Download> {
    let version = reference.digest.as_deref().or(reference.tag.as_deref()).unwrap_or(DEFAULT_TAG);
    let mut listing = parse(&registry.manifest(version).await?)?;
    let entry = listing.manifests.iter().find(|entry| entry.runs_as_wasm());
    if let Some(entry) = entry {
        listing = parse(&registry.manifest(entry.checked_digest()?).await?)?;
    }
    let layer = plugin_layer(&listing.layers)?;
    let has_policy = listing.layers.iter().any(|layer| layer.media_type.contains("policy"));
    Ok(Download {
        name: reference.repository.rsplit('/').next().unwrap_or_default().to_owned(),
        bytes: registry.blob(layer.checked_digest()?, on_progress).await?,
        warning: has_policy.then(|| {
            "the policy that comes with it is ignored; grant it folders and hosts yourself".into()
        }),
    })
}

fn parse(manifest: &[u8]) -> Result<Listing> {
    serde_json::from_slice(manifest)
        .map_err(|error| not_a_plugin("it has no OCI manifest").with_source(error))
}

fn plugin_layer(layers: &[Descriptor]) -> Result<&Descriptor> {
    for is_wanted in [Descriptor::is_package, Descriptor::is_binary] {
        match Vec::from_iter(layers.iter().filter(|layer| is_wanted(layer)))[..] {
            [] => {}
            [only] => return Ok(only),
            _ => return Err(not_a_plugin("it has several packages or binaries")),
        }
    }
    Err(not_a_plugin("none of its layers is a package or WebAssembly, as in a container's image"))
}

fn not_a_plugin(cause: &str) -> Error {
    let message = format!("{cause}; name what `chattree publish` or `wkg oci push` has published");
    Error::new(ErrorKind::InvalidPackage, message)
}

pub(super) async fn push(
    registry: &mut Registry<'_>,
    reference: &Reference,
    plugin: &Manifest,
    archive: Bytes,
) -> Result<Published> {
    let Manifest { id, version, description, .. } = plugin;
    let size = archive.len();
    let config = registry.put_blob(Bytes::from_static(EMPTY)).await?;
    let layer = registry.put_blob(archive).await?;
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST_TYPE,
        "artifactType": ARTIFACT_TYPE,
        "config": {"mediaType": EMPTY_TYPE, "digest": config, "size": EMPTY.len()},
        "layers": [{
            "mediaType": PACKAGE_TYPE,
            "digest": layer,
            "size": size,
            "annotations": {FILE_NAME: format!("{id}-v{version}.chattree-plugin")},
        }],
        "annotations": {
            "org.opencontainers.image.version": version,
            "org.opencontainers.image.description": description,
        },
    });
    let manifest = Bytes::from(manifest.to_string());
    let address =
        |tag, digest| Source(Place::Registry(Reference { tag, digest, ..reference.clone() }));
    let mut tagged = Vec::new();
    for tag in reference.tag.clone().map_or_else(|| tags_of(version), |tag| vec![tag]) {
        registry.put_manifest(&tag, manifest.clone()).await?;
        tagged.push(address(Some(tag), None));
    }
    Ok(Published { tagged, exact: address(None, Some(registry::digest(&manifest))) })
}

/// A pre-release does not become the version that people get unasked.
fn tags_of(version: &str) -> Vec<String> {
    let is_release = semver::Version::parse(version).is_ok_and(|it| it.pre.is_empty());
    // A tag cannot have a plus sign.
    [version.replace('+', "_")]
        .into_iter()
        .chain(is_release.then(|| DEFAULT_TAG.to_owned()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_also_the_latest_and_a_pre_release_is_not() {
        assert_eq!(tags_of("1.2.0+build.7"), ["1.2.0_build.7", "latest"]);
        assert_eq!(tags_of("2.0.0-rc.1"), ["2.0.0-rc.1"]);
    }
}
