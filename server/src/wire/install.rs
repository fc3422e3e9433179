//! Installing and updating plugins.

use chattree_host::{InstallReview, Package};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wording;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct InstallQuery {
    /// Capabilities to grant in the same step, separated by commas. Undeclared ones are ignored.
    pub(crate) grant: String,
    /// Grant every capability that it declares.
    pub(crate) grant_all: bool,
    /// Let a lower version replace a higher one.
    pub(crate) force: bool,
    /// Set this if the body is a component or a WASI command that has no manifest. With `calc.wasm`, its id
    /// is `local.calc`.
    pub(crate) name: Option<String>,
    /// Let such a binary keep the grants and secrets of another that it replaces.
    pub(crate) keep_grants: bool,
    /// Give it the data of the plugin that it replaces, but none of its grants and secrets.
    pub(crate) drop_grants: bool,
    /// An `https://` or `oci://` address to fetch, in place of a body. With no socket, also a path.
    pub(crate) source: Option<String>,
    /// Take a package that is unsigned or has another key than the pinned one. It gets the plugin's
    /// data, and none of its grants and secrets.
    pub(crate) trust_new_key: bool,
    /// Give it to every user, or with false take it from them. Left out, an update changes neither. Its
    /// grants here are none of theirs.
    pub(crate) shared: Option<bool>,
    /// That of a review. Any other package is refused, so that the user gets what they agreed to.
    pub(crate) digest: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct UpdateQuery {
    /// Only tell what there is, and install nothing.
    pub(crate) check: bool,
    /// As for an install.
    pub(crate) grant: String,
    /// As for an install.
    pub(crate) grant_all: bool,
    /// As for an install.
    pub(crate) force: bool,
    /// As for an install.
    pub(crate) keep_grants: bool,
    /// As for an install.
    pub(crate) drop_grants: bool,
    /// As for an install.
    pub(crate) trust_new_key: bool,
    /// As for an install.
    pub(crate) digest: Option<String>,
}

/// What was found at a plugin's source.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    id: String,
    /// `current`, `available` if it was only checked, or `updated`.
    state: &'static str,
    /// The one that was installed before.
    previous_version: Option<String>,
    /// The one at the source. A changed package may have kept its version.
    version: String,
    /// The fingerprint of the key that signed that one.
    signer: Option<String>,
    /// Whether that one gets none of the previous one's grants and secrets.
    drops_grants: bool,
    /// What that one declares and the previous did not, or now takes further.
    new_capabilities: Vec<NewCapability>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct NewCapability {
    name: &'static str,
    /// `normal`, `sensitive` or `critical`.
    level: &'static str,
    /// What it allows, in words for a consent dialog.
    description: String,
}

impl Update {
    /// `review` is that of `package`, from before any install.
    pub fn new(package: &Package, review: &InstallReview, is_installed: bool) -> Self {
        let manifest = package.manifest();
        let new_capabilities = review.new_capabilities.iter().map(|&capability| NewCapability {
            name: capability.name(),
            level: wording::level(capability.level()),
            description: wording::describe_capability(capability, Some(manifest)),
        });
        Self {
            id: manifest.id.clone(),
            state: match (review.is_unchanged, is_installed) {
                (true, _) => "current",
                (false, false) => "available",
                (false, true) => "updated",
            },
            previous_version: review.previous.as_ref().map(|old| old.manifest().version.clone()),
            version: manifest.version.clone(),
            signer: package.signer().map(str::to_owned),
            drops_grants: review.drops_grants,
            new_capabilities: new_capabilities.collect(),
        }
    }
}
