//! `chattree publish`.

use std::path::{Path, PathBuf};

use chattree_host::{ErrorKind, Package, Source};
use serde_json::json;

use super::context::existing;
use super::{Context, list, package};
use crate::failure::{Failure, Result};
use crate::terminal::escape;

#[derive(clap::Args)]
pub(super) struct Args {
    /// oci://registry/name:tag. Without a tag, it gets its version and `latest`
    address: String,
    /// The plugin's folder, or a .chattree-plugin file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Sign the folder's package with this OpenSSH key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    let (console, address) = (&context.console, args.address.parse::<Source>()?);
    let (archive, package) = match (existing(&args.path)?.is_dir(), args.sign.as_deref()) {
        (true, key) => package::pack(console, &args.path, key)?,
        (false, None) => read(&args.path)?,
        (false, Some(_)) => {
            return Err(Failure::usage(
                "a package is signed as it is made; name its folder, or leave --sign out",
            ));
        }
    };
    let (host, manifest, signer) = (context.host()?, package.manifest(), package.signer());
    let activity = format!("Publishing to {address}");
    let published = console.busy(&activity, host.publish(archive, &address)).await?;
    let addresses: Vec<_> = published.tagged.iter().map(Source::to_string).collect();
    let exact = published.exact.to_string();
    let json = json!({
        "id": manifest.id, "version": manifest.version, "signer": signer,
        "addresses": addresses, "exactAddress": exact,
    });
    console.result(&json, |_| {
        let signed = list::signature(signer);
        let heading = format!("Published {} {}, {signed}, at", manifest.id, manifest.version);
        let lines = addresses.iter().chain([&exact]).map(|address| format!("\n  {address}"));
        escape::line(&heading) + &lines.collect::<String>()
    })
}

fn read(path: &Path) -> Result<(Vec<u8>, Package)> {
    let package = Package::open(path)?;
    if !package.has_manifest() {
        let message = "only packages are published; put a plugin.json beside the binary, and name their folder";
        return Err(Failure::new(ErrorKind::InvalidPackage, message));
    }
    let unreadable = |error| Failure::usage(format!("{} cannot be read: {error}", path.display()));
    Ok((std::fs::read(path).map_err(unreadable)?, package))
}
