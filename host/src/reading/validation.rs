//! Everything that is wrong with a plugin, for its author.

use std::path::Path;

use super::PackageReport;
use crate::base::blocking;
use crate::package::tools;
use crate::registry::Budget;
use crate::{Error, Limits, Package, Result, Runtime};

/// Everything that [`Runtime::validate`] has to say of a plugin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// The package, or all that would stop it from being installed: one error or more.
    pub package: Result<Package, Vec<Error>>,
    /// What looks wrong, but would not stop it.
    pub warnings: Vec<String>,
}

impl Runtime {
    /// Checks the folder, archive or binary at `path` as installing it would, but goes on past errors in
    /// the manifest to those in the binary.
    pub async fn validate(&self, path: impl AsRef<Path>, limits: &Limits) -> Validation {
        let path = path.as_ref().to_owned();
        let PackageReport { package, mut errors, mut warnings } =
            match blocking(move || PackageReport::open(&path)).await {
                Ok(report) => report,
                Err(error) => {
                    return Validation { package: Err(vec![error]), warnings: Vec::new() };
                }
            };
        if let Some(package) = &package {
            warnings.extend(tools::warnings(package.manifest(), package.kind()));
            warnings.extend(Budget::warnings(package.manifest(), package.kind(), &limits.call));
            match self.inspect(package, limits).await {
                Ok(inspection) => warnings.extend(inspection.warnings()),
                Err(error) => errors.push(error),
            }
        }
        Validation { package: package.filter(|_| errors.is_empty()).ok_or(errors), warnings }
    }
}
