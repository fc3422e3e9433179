//! `chattree backup`.

use std::path::{Path, PathBuf};

use chattree_host::backup::{self, BackupOptions, Summary};
use indicatif::HumanBytes;
use serde_json::{Value, json};

use super::Context;
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The archive to write, or to replace
    file: PathBuf,
    /// Include the secret key and the API token, with which the archive gives every secret away
    #[arg(long)]
    with_key: bool,
}

pub(super) async fn execute(context: &Context, Args { file, with_key }: Args) -> Result {
    let (home, options) = (context.home_path()?, BackupOptions::new().with_key(with_key));
    let paths = (home.clone(), file.clone());
    let summary =
        run(context, "Backing up", move || backup::create(paths.0, paths.1, options)).await?;
    let sentence = format!("Backed up {} to {}", describe(&summary), file.display());
    context.console.done(&report(&summary, &file, &home), &sentence)?;
    if with_key && !summary.has_key {
        context
            .console
            .warn("the home has no secret.key to include; keep a copy of CHATTREE_SECRET_KEY");
    } else if summary.secrets > 0 && !summary.has_key {
        context.console.warn("its secrets open only with the home's key; keep a copy of secret.key, or add --with-key");
    }
    Ok(())
}

/// Does the work on a thread, beside a spinner.
pub(super) async fn run(
    context: &Context,
    activity: &str,
    work: impl FnOnce() -> chattree_host::Result<Summary> + Send + 'static,
) -> Result<Summary> {
    let ended = context.console.busy(activity, tokio::task::spawn_blocking(work)).await;
    Ok(ended.map_err(|error| Failure::usage(error.to_string()))??)
}

pub(super) fn describe(summary: &Summary) -> String {
    let plural = if summary.plugins == 1 { "" } else { "s" };
    format!("{} plugin{plural} and {} of data", summary.plugins, HumanBytes(summary.bytes))
}

pub(super) fn report(summary: &Summary, file: &Path, home: &Path) -> Value {
    let Summary { plugins, bytes, has_key, secrets, .. } = summary;
    json!({
        "file": file.to_string_lossy(), "home": home.to_string_lossy(),
        "plugins": plugins, "bytes": bytes, "hasKey": has_key, "secrets": secrets,
    })
}
