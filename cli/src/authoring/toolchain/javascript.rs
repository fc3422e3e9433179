//! Builds with jco.

use std::path::Path;

use super::tool::{Invocation, JCO};
use super::{SDK, Stage};
use crate::authoring::sources::Sources;
use crate::failure::{Failure, Result};

const BUNDLE_CONFIG: &str = "rolldown.config.js";

/// The command for a project on the raw bindings, up to its output.
pub(super) fn plain(folder: &Path, entry: &str) -> Result<Invocation> {
    let config = folder.join(BUNDLE_CONFIG).is_file().then_some(BUNDLE_CONFIG);
    componentize(folder, entry, Path::new("wit"), config)
}

/// The command for a project on the SDK, up to its output. The SDK's configuration finds the sources.
pub(super) fn with_sdk(folder: &Path, sources: &Sources, stage: &Stage) -> Result<Invocation> {
    let (entry, config) = (format!("{SDK}runtime/exports.ts"), format!("{SDK}{BUNDLE_CONFIG}"));
    let command = componentize(folder, &entry, &stage.0, Some(&config))?;
    // jco may be on the `PATH`, and the SDK's own packages cannot.
    if !folder.join("node_modules").is_dir() {
        return Err(Failure::usage(
            "its packages are not installed; in its folder, run: npm install",
        ));
    }
    // jco adds to the world what the Node.js modules in a bundle need, and leaves it there.
    stage.copy(folder, sources, "wit/")?;
    Ok(command.reporting())
}

fn componentize(
    folder: &Path,
    entry: &str,
    wit: &Path,
    config: Option<&str>,
) -> Result<Invocation> {
    let command = JCO.find(folder)?.args(["componentize", entry, "--bundle", "--wit"]).args([wit]);
    Ok(command.args(config.iter().flat_map(|it| ["--bundle-config", it])).args(["--out"]))
}
