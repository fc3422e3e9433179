//! The default browser and apps.

use async_trait::async_trait;

use super::{is_set, require_display};
use crate::base::blocking;
use crate::providers::desktop::cause;
use crate::providers::{Opener, Result};
use crate::{Caller, ServiceError};

/// Opens addresses with the system's default programs, which outlive the call and the host.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SystemOpener;

impl SystemOpener {
    /// The system's opener.
    pub fn new() -> Self {
        Self
    }
}

#[async_trait]
impl Opener for SystemOpener {
    async fn open(&self, _: &Caller, uri: &str) -> Result<()> {
        // WSL and remote editors open addresses on a desktop that is not this system's.
        if !is_set("BROWSER") && !is_set("WSL_DISTRO_NAME") {
            require_display("opening addresses")?;
        }
        let uri = uri.to_owned();
        blocking(move || open::that_detached(uri)).await.map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => ServiceError::Unsupported(
                "the system has no program that opens addresses; install xdg-utils".into(),
            ),
            _ => ServiceError::Failed(format!(
                "the address was not opened ({}); install or choose a default app for it",
                cause(&error)
            )),
        })
    }
}
