//! `chattree build`.

use std::path::PathBuf;

use chattree_host::Package;
use indicatif::HumanBytes;
use serde_json::json;

use super::Context;
use crate::authoring::{Project, Watch};
use crate::failure::Result;
use crate::terminal::escape;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The plugin's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Build again whenever a source file changes, until Ctrl-C
    #[arg(long, short)]
    watch: bool,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let (console, project) = (&context.console, Project::open(&args.path)?);
    if !args.watch {
        return build_and_report(context, &project).await;
    }
    let mut watch = Watch::start(project.folder())?;
    loop {
        let outcome = build_and_report(context, &project).await;
        if let Err(failure) = &outcome {
            failure.report(console);
        }
        console.note("Watching for changes; Ctrl-C stops.");
        watch.changed(outcome.is_err()).await?;
    }
}

pub(super) async fn build(context: &Context, project: &Project) -> Result<Package> {
    let (console, previous) = (&context.console, project.last_checksum());
    let folder = std::path::absolute(project.folder()).unwrap_or_default();
    console.note(&escape::line(&format!("Building {}", folder.display())));
    let package = project.build(console, || context.runtime_without_home()).await?;
    if let Some(previous) = previous.filter(|it| it != package.sha256()) {
        discard_code(context, &previous);
    }
    Ok(package)
}

async fn build_and_report(context: &Context, project: &Project) -> Result {
    let (console, package) = (&context.console, build(context, project).await?);
    package.warnings().iter().for_each(|warning| console.warn(warning));
    let path = project.folder().join(package.wasm_path());
    let (kind, size) = (package.kind().name(), package.wasm().len() as u64);
    console.done(
        &json!({
            "id": package.manifest().id, "kind": kind, "path": path.to_string_lossy(), "size": size,
        }),
        &format!("Built {} ({kind}, {})", path.display(), HumanBytes(size)),
    )
}

/// A build needs no home, so one that is missing or does not open keeps the code until it is evicted.
fn discard_code(context: &Context, sha256: &str) {
    if context.home().is_ok_and(|home| home.cache_dir().is_dir())
        && let Ok(host) = context.host()
    {
        let _ = host.discard_code(sha256);
    }
}
