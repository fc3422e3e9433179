//! Runs a plugin's folder as it is now, without building it.
//!
//! No program is started and no configuration is read here. The author's files are only handed to the
//! binary, which interprets them in its sandbox.

use std::path::{Path, PathBuf};

use chattree_host::{Host, Package, PluginInfo};

use super::project::with_catalog;
use super::sources::{self, Record, Role, Sources};
use super::{Project, Toolchain};
use crate::failure::Result;
use crate::terminal::Console;

/// A plugin as it was built, and the files that it would interpret now if those differ.
pub(crate) struct Draft {
    path: PathBuf,
    pub(crate) built: Package,
    edited: Option<sources::Files>,
}

impl Draft {
    /// Takes a folder, a package or a binary. Warns of changes that only a build can bring in.
    pub(crate) fn open(path: &Path, console: &Console) -> Result<Self> {
        let (built, mut edited) = (Package::open(path)?, None);
        if let Some((record, toolchain)) = Record::of_binary(built.wasm()).zip(Toolchain::of(path))
        {
            let sources = Sources::read(path, toolchain)?;
            let now = sources.record();
            if now.compiled != record.compiled {
                let what = if toolchain.has_sdk { "its dependencies" } else { "its sources" };
                let path = path.display();
                console.warn(&format!(
                    "{path}: {what} have changed since `chattree build`; run that again"
                ));
            }
            edited = (now.interpreted != record.interpreted).then_some(sources.interpreted);
        }
        Ok(Self { path: path.to_owned(), built, edited })
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.edited.is_some()
    }

    /// The package with the edits, and with the tools that those declare. No file is changed.
    pub(crate) async fn package(&self, host: &Host) -> Result<Package> {
        let Some(mut files) = self.edited.clone() else { return Ok(self.built.clone()) };
        let catalog =
            Project::describe(host, &self.built.clone().with_edits(files.clone())).await?;
        // TypeScript is slow to translate in the sandbox, so the calls get what this one made of it.
        for (path, text) in catalog["translated"].as_object().into_iter().flatten() {
            files.insert(path.clone(), text.as_str().unwrap_or_default().into());
        }
        let manifest = with_catalog(&Project::open(&self.path)?.manifest_text()?, &catalog)?;
        Ok(Package::from_parts(&manifest, self.built.wasm())?.with_edits(files))
    }

    pub(crate) async fn load(&self, host: &Host) -> Result<PluginInfo> {
        Ok(host.load_as(&self.package(host).await?, &self.path).await?)
    }
}

/// The files of a folder whose edits take effect without a build.
pub(crate) fn interpreted_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let toolchain = Toolchain::of(folder).filter(|toolchain| toolchain.has_sdk);
    (toolchain.into_iter().flat_map(|toolchain| sources::list(folder, toolchain)))
        .filter(|(_, role, _)| *role == Role::Interpreted)
        .map(|(.., entry)| entry.into_path())
}
