//! `chattree validate`.

use std::path::{Path, PathBuf};

use chattree_host::{Error, ErrorKind};
use serde_json::json;

use super::Context;
use super::context::existing;
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin's folder, a .chattree-plugin file or a .wasm file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let (console, path) = (&context.console, existing(&args.path)?);
    let host = context.host()?;
    let validating = host.runtime().validate(path, host.limits());
    let validation = console.busy(&format!("Compiling {}", path.display()), validating).await;
    let warnings = validation.warnings;
    warnings.iter().for_each(|warning| console.warn(warning));
    let package = validation.package.map_err(|errors| together(path, &errors))?;
    let (manifest, kind) = (package.manifest(), package.kind().name());
    let plugin = format!("{} {}", manifest.id, manifest.version);
    let verdict = match warnings.len() {
        0 => format!("{plugin} is valid"),
        1 => format!("{plugin} is valid, with 1 warning"),
        count => format!("{plugin} is valid, with {count} warnings"),
    };
    if args.strict && !warnings.is_empty() {
        let message = format!("{verdict}, and --strict allows none");
        return Err(Failure::new(ErrorKind::InvalidManifest, message));
    }
    let summary =
        json!({"id": manifest.id, "version": manifest.version, "kind": kind, "warnings": warnings});
    console.done(&summary, &verdict)
}

/// One failure, with the code that installing would give.
fn together(path: &Path, errors: &[Error]) -> Failure {
    let kind = errors.first().map_or(ErrorKind::InvalidPackage, Error::kind);
    let lines: String = errors.iter().map(|error| format!("\n{error}")).collect();
    Failure::new(kind, format!("{} is not a valid plugin{lines}", path.display()))
}
