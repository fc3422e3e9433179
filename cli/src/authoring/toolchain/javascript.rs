//! Builds with jco.

use std::path::Path;

use super::SDK;
use super::tool::{Invocation, JCO};
use crate::failure::{Failure, Result};

const BUNDLE_CONFIG: &str = "rolldown.config.js";

/// The command for a project on the raw bindings, up to its output.
pub(super) fn plain(folder: &Path, entry: &str) -> Result<Invocation> {
    let config = folder.join(BUNDLE_CONFIG).is_file().then_some(BUNDLE_CONFIG);
    componentize(folder, entry, config)
}

/// The command for a project on the SDK, up to its output. The SDK's configuration finds the sources.
pub(super) fn with_sdk(folder: &Path) -> Result<Invocation> {
    let (entry, config) = (format!("{SDK}runtime/exports.ts"), format!("{SDK}{BUNDLE_CONFIG}"));
    let command = componentize(folder, &entry, Some(&config))?;
    // jco may be on the `PATH`, and the SDK's own packages cannot.
    if !folder.join("node_modules").is_dir() {
        return Err(Failure::usage(
            "its packages are not installed; in its folder, run: npm install",
        ));
    }
    Ok(command.reporting())
}

fn componentize(folder: &Path, entry: &str, config: Option<&str>) -> Result<Invocation> {
    let command = JCO.find(folder)?.args(["componentize", entry, "--wit", "wit", "--bundle"]);
    Ok(command.args(config.iter().flat_map(|it| ["--bundle-config", it])).args(["--out"]))
}
