//! What a person should know of a package before installing it.

use chattree_host::{InstallReview, Package};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{consent, wording};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ReviewQuery {
    /// As for an install.
    pub(crate) name: Option<String>,
    /// As for an install.
    pub(crate) source: Option<String>,
    /// Review what an update of this plugin would install, in place of a body or a `source`.
    pub(crate) plugin: Option<String>,
}

/// A package that has not been installed. Its text comes from its author: escape it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Review {
    id: String,
    name: String,
    version: String,
    description: String,
    /// The fingerprint of the key that signed it. Null if it is unsigned.
    signer: Option<String>,
    /// Give this to the install or the update.
    digest: String,
    /// All that it declares.
    capabilities: Vec<RequestedCapability>,
    /// Faults in its manifest that do not stop it.
    warnings: Vec<String>,
    /// That of the plugin that it would replace.
    previous_version: Option<String>,
    /// That plugin is this very package.
    is_unchanged: bool,
    /// Its version is lower, so installing it needs `force`.
    is_downgrade: bool,
    /// It lacks the pinned key, so installing it needs `trustNewKey`.
    has_new_key: bool,
    /// It would get none of that plugin's grants and secrets. Without a new key, `keepGrants` changes that.
    drops_grants: bool,
    /// It would get them all, though nothing shows that it has the same author. `dropGrants` changes that.
    inherits_unverified: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RequestedCapability {
    name: &'static str,
    /// `normal`, `sensitive` or `critical`.
    level: &'static str,
    /// What it allows, in words for a consent dialog.
    description: String,
    /// Whether to ask the user now. If not, it is harmless, was decided before, or waits for a host.
    needs_consent: bool,
}

impl Review {
    pub(crate) fn new(package: &Package, review: &InstallReview, is_downgrade: bool) -> Self {
        let (manifest, open) = (package.manifest(), consent::to_decide(package, review));
        let capabilities =
            package.capabilities().into_iter().map(|capability| RequestedCapability {
                name: capability.name(),
                level: wording::level(capability.level()),
                description: wording::describe_capability(capability, Some(manifest)),
                needs_consent: open.contains(&capability),
            });
        Self {
            id: manifest.id.clone(),
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            description: manifest.description.clone(),
            signer: package.signer().map(str::to_owned),
            digest: package.digest(),
            capabilities: capabilities.collect(),
            warnings: package.warnings().to_vec(),
            previous_version: review.previous.as_ref().map(|old| old.manifest().version.clone()),
            is_unchanged: review.is_unchanged,
            is_downgrade,
            has_new_key: review.has_new_key,
            drops_grants: review.drops_grants,
            inherits_unverified: review.inherits_unverified,
        }
    }
}
