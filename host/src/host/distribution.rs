//! Fetching and publishing packages. No plugin can reach any of this.

use super::Host;
use super::plugins::INSTALL;
use crate::{Package, Progress, Published, Result, Source};

impl Host {
    /// Downloads and checks a package, or a binary that has no manifest. Nothing is installed, and
    /// dropping the future cancels it.
    ///
    /// Plain HTTP reaches only this machine, and a public server cannot redirect to a private one. A web
    /// address that ends in `#sha256=HEX` must give a file with that checksum.
    ///
    /// ```no_run
    /// # async fn example(host: chattree_host::Host) -> chattree_host::Result<()> {
    /// let package = host.fetch(&"oci://registry.example/team/shop:1.2.0".parse()?, |_| {}).await?;
    /// host.install(&package).await?;
    /// # Ok(()) }
    /// ```
    pub async fn fetch(
        &self,
        source: &Source,
        on_progress: impl Fn(Progress) + Send + Sync,
    ) -> Result<Package> {
        self.2.require_operator(INSTALL)?;
        Box::pin(self.0.distribution.fetch(source, &on_progress)).await
    }

    /// Fetches what is now at an installed plugin's source, which must still be that plugin.
    /// [`Self::review_install`] tells whether it has changed.
    pub async fn fetch_update(
        &self,
        plugin: &str,
        on_progress: impl Fn(Progress) + Send + Sync,
    ) -> Result<Package> {
        self.2.require_operator(INSTALL)?;
        Box::pin(self.0.distribution.fetch_update(&self.plugin(plugin)?, &on_progress)).await
    }

    /// Downloads a document of up to 1 MiB that the operator's configuration names, such as an identity
    /// provider's keys. The rules for its address are those of [`Self::fetch`].
    pub async fn fetch_document(&self, address: &str) -> Result<Vec<u8>> {
        self.2.require_operator("download a document")?;
        Box::pin(self.0.distribution.fetch_document(address)).await
    }

    /// Pushes a package's archive to an OCI registry. If the address has no tag, it gets its version and,
    /// unless that is a pre-release, `latest`.
    pub async fn publish(&self, archive: impl Into<Vec<u8>>, to: &Source) -> Result<Published> {
        self.2.require_operator(INSTALL)?;
        Box::pin(self.0.distribution.publish(archive.into(), to)).await
    }
}
