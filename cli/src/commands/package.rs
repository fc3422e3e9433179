//! `chattree package`.

use std::path::{PathBuf, is_separator};

use chattree_host::Package;
use indicatif::HumanBytes;
use serde_json::json;

use super::Context;
use crate::authoring::{self, Project, archive};
use crate::failure::Result;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The plugin's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The file to write, or the folder to put it in [default: ID-vVERSION.chattree-plugin]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
}

pub(super) fn execute(context: &Context, args: Args) -> Result {
    let (console, project) = (&context.console, Project::open(&args.path)?);
    let package = Package::open(project.folder())?;
    project.require_fresh(&package)?;
    package.warnings().iter().for_each(|warning| console.warn(warning));
    let archive = archive::pack(&project, &package)?;

    let (id, version) = (&package.manifest().id, &package.manifest().version);
    let name = format!("{id}-v{version}.chattree-plugin");
    let path = match args.output {
        Some(it) if it.is_dir() || it.to_string_lossy().ends_with(is_separator) => it.join(name),
        Some(file) => file,
        None => name.into(),
    };
    authoring::write(&path, &archive)?;
    let size = archive.len() as u64;
    console.done(
        &json!({"id": id, "version": version, "path": path.to_string_lossy(), "size": size}),
        &format!("Wrote {} ({})", path.display(), HumanBytes(size)),
    )
}
