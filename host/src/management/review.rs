//! Whether a package may be installed, and what it inherits from the plugin that has its id.

use super::{InstallOptions, PluginManager};
use crate::store::{Forfeit, PluginRow};
use crate::{
    Capability, Error, ErrorKind, Manifest, Package, PluginId, PluginInfo, Result, Source,
    permissions,
};

/// What installing a package would do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InstallReview {
    /// The plugin that it would replace.
    pub previous: Option<PluginInfo>,
    /// That plugin has the same binary, manifest and signer.
    pub is_unchanged: bool,
    /// It would replace the pinned key, with another or with none.
    pub has_new_key: bool,
    /// It would get none of that plugin's grants, folders, hosts and secrets, nor its mail account.
    pub drops_grants: bool,
    /// It would get all of those, though neither a key nor a source shows that it has the same author.
    pub inherits_unverified: bool,
    /// The capabilities that the previous version did not declare, or that now reach further.
    pub new_capabilities: Vec<Capability>,
}

impl PluginManager {
    pub(crate) fn review(
        &self,
        package: &Package,
        options: InstallOptions,
    ) -> Result<InstallReview> {
        let id = PluginId::new(&package.manifest().id, None);
        self.require_allowed_signer(package)?;
        if options.is_shared == Some(true) {
            self.require_server()?;
        }
        let (row, pinned) = (self.store.plugin(&id)?, self.store.pinned_key(&id)?);
        let forfeit = decide(&id, row.as_ref(), pinned.as_deref(), package, options)?;
        let previous = self.try_find(&id)?;
        let is_unchanged = previous.as_ref().is_some_and(|old| old.is_same_as(package));
        let declared = package.manifest().declared_for(package.kind);
        let (drops_grants, covered) = match (&row, forfeit) {
            (Some(old), Forfeit::Grants(lost)) => {
                (false, old.manifest.declared_for(old.kind) - lost)
            }
            _ => (row.is_some(), Default::default()),
        };
        let is_unverified =
            |old: &PluginRow| old.signer.is_none() && !has_same_source(old, package);
        Ok(InstallReview {
            previous: previous.map(PluginInfo),
            is_unchanged,
            drops_grants,
            has_new_key: pinned.is_some() && pinned != package.signer,
            inherits_unverified: !drops_grants && row.as_ref().is_some_and(is_unverified),
            new_capabilities: (declared - covered).to_vec(),
        })
    }

    pub(super) fn require_allowed_signer(&self, package: &Package) -> Result<()> {
        let Some(allowed) = &self.allowed_signers else { return Ok(()) };
        let id = &package.manifest().id;
        let message = match package.signer() {
            Some(key) if allowed.allows(key, self.store.now()) => return Ok(()),
            Some(key) => format!(
                "{id} is signed by {key}, which the allowed signers do not have, or not for plugins \
                 today; if you trust its author, add their public key to that file"
            ),
            None => format!(
                "{id} is not signed, and this home takes only packages of its allowed signers; ask \
                 one of them to run `chattree package --sign KEY`"
            ),
        };
        Err(Error::new(ErrorKind::Untrusted, message))
    }
}

/// Refuses another key and a downgrade, and names what does not carry over. A key stays `pinned`
/// when nothing is `installed`, since the data does too.
pub(super) fn decide(
    id: &PluginId,
    installed: Option<&PluginRow>,
    pinned: Option<&str>,
    package: &Package,
    options: InstallOptions,
) -> Result<Forfeit> {
    let new = package.manifest();
    let replaced_key = pinned.filter(|pinned| package.signer() != Some(pinned));
    if let Some(pinned) = replaced_key.filter(|_| !options.trusts_new_key) {
        return Err(other_key(id, package, pinned));
    }
    let Some(installed) = installed else { return Ok(Forfeit::Everything) };
    // A file's name says nothing of who made it, nor of its version. An address does say who.
    let is_named_by_file = !installed.has_manifest || !package.has_manifest;
    let is_vouched_for = options.keeps_grants
        || installed.sha256 == package.sha256
        || has_same_source(installed, package) && package.source().and_then(Source::path).is_none();
    if !options.force && !is_named_by_file && is_older(new, &installed.manifest) {
        let message = format!(
            "{} {} is installed, which is newer than {}; to go back, install it with --force",
            installed.id, installed.manifest.version, new.version
        );
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    Ok(
        match replaced_key.is_some() || options.drops_grants || is_named_by_file && !is_vouched_for
        {
            true => Forfeit::Everything,
            false => Forfeit::Grants(permissions::lost_by_update(&installed.manifest, new)),
        },
    )
}

fn other_key(id: &PluginId, package: &Package, pinned: &str) -> Error {
    let now = package.signer().map_or("is not signed".into(), |key| format!("is signed by {key}"));
    let remedy = match id.as_str() == package.manifest().id {
        true => "install or update this plugin with --trust-new-key (trustNewKey over HTTP), which gives it the plugin's data and none of its grants or secrets".into(),
        // It runs from its path.
        false => format!("delete what the other has left with `chattree uninstall {id} --purge`"),
    };
    let message = format!(
        "{id} was signed by {pinned}, but this package {now}, so it may be someone else's; if you are sure of it, {remedy}"
    );
    Error::new(ErrorKind::Untrusted, message)
}

fn has_same_source(installed: &PluginRow, package: &Package) -> bool {
    installed
        .source
        .as_ref()
        .zip(package.source())
        .is_some_and(|(old, new)| old.has_same_owner(new))
}

fn is_older(new: &Manifest, old: &Manifest) -> bool {
    let version = |manifest: &Manifest| semver::Version::parse(&manifest.version).ok();
    version(new).zip(version(old)).is_some_and(|(new, old)| new.cmp_precedence(&old).is_lt())
}
