//! Finding the device.

use async_trait::async_trait;
pub use chattree_wit::host::location::{Access, Accuracy, Position, SystemPermission};

use crate::{Caller, ServiceError};

/// Finds the device's position.
#[async_trait]
pub trait LocationProvider: Send + Sync + 'static {
    /// The position. The host replaces a `time` of 0 with the current time, and refuses coordinates
    /// that are out of range.
    async fn current(
        &self,
        caller: &Caller,
        accuracy: Option<Accuracy>,
    ) -> Result<Position, ServiceError>;

    /// Whether the system lets the host read the location. The default suits a system that has no
    /// such permission.
    async fn access(&self, _caller: &Caller) -> Result<Access, ServiceError> {
        Ok(Access { service_enabled: true, permission: SystemPermission::Granted })
    }
}
