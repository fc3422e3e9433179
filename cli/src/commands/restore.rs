//! `chattree restore`.

use std::path::PathBuf;

use chattree_host::backup::{self, RestoreOptions};

use super::Context;
use super::backup::{describe, report, run};
use crate::failure::Result;

#[derive(clap::Args)]
pub(super) struct Args {
    /// An archive that `chattree backup` made
    file: PathBuf,
    /// Replace what the home holds. Its key and token stay, unless the archive has its own
    #[arg(long)]
    force: bool,
    /// The most that the archive may unpack to
    #[arg(long, value_name = "GIB", default_value_t = 16)]
    max_size: u32,
}

pub(super) async fn execute(context: &Context, Args { file, force, max_size }: Args) -> Result {
    let home = context.home_path()?;
    let options = RestoreOptions::new().force(force).max_bytes(u64::from(max_size) << 30);
    let paths = (file.clone(), home.clone());
    let summary =
        run(context, "Restoring", move || backup::restore(paths.0, paths.1, options)).await?;
    let sentence = format!("Restored {} to {}", describe(&summary), home.display());
    context.console.done(&report(&summary, &file, &home), &sentence)?;
    if summary.secrets > 0 && !summary.has_key {
        context.console.warn(
            "its secrets open only with the key that the home had; if that is not in place, copy its secret.key here, or enter them again",
        );
    }
    Ok(())
}
