//! `chattree package`.

use std::path::{Path, PathBuf, is_separator};

use chattree_host::Package;
use indicatif::HumanBytes;
use serde_json::json;

use super::Context;
use crate::authoring::{self, Project, archive};
use crate::failure::Result;
use crate::terminal::Console;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The plugin's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The file to write, or the folder to put it in [default: ID-vVERSION.chattree-plugin]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Sign it with this OpenSSH key, or with the agent's key of this public file
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
}

pub(super) fn execute(context: &Context, args: Args) -> Result {
    let console = &context.console;
    let (archive, package) = pack(console, &args.path, args.sign.as_deref())?;
    let (id, version) = (&package.manifest().id, &package.manifest().version);
    let name = format!("{id}-v{version}.chattree-plugin");
    let path = match args.output {
        Some(it) if it.is_dir() || it.to_string_lossy().ends_with(is_separator) => it.join(name),
        Some(file) => file,
        None => name.into(),
    };
    authoring::write(&path, &archive)?;
    let (size, signer) = (archive.len() as u64, package.signer());
    let signed = signer.map(|key| format!(", signed by {key}")).unwrap_or_default();
    console.done(
        &json!({
            "id": id, "version": version, "path": path.to_string_lossy(), "size": size, "signer": signer,
        }),
        &format!("Wrote {} ({}){signed}", path.display(), HumanBytes(size)),
    )
}

/// The archive of a plugin's folder, and what a host reads from it.
pub(super) fn pack(
    console: &Console,
    folder: &Path,
    key: Option<&Path>,
) -> Result<(Vec<u8>, Package)> {
    let project = Project::open(folder)?;
    let package = Package::open(project.folder())?;
    project.require_fresh(&package)?;
    package.warnings().iter().for_each(|warning| console.warn(warning));
    archive::pack(&project, &package, key)
}
