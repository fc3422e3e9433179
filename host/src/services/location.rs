//! Where the device is.

use chattree_wit::host::location::{Access, Accuracy, Position, SystemPermission};

use super::{Dependencies, Result, Service, bind};
use crate::providers::CurrentProviders;
use crate::{Caller, Clock, ServiceError};

bind!(location {
    async fn current(accuracy: Option<Accuracy>) -> Result<Position> = [LocationCurrent];
    async fn permission_status() -> Result<Access> = [LocationCurrent];
});

pub(crate) struct Location {
    providers: CurrentProviders,
    clock: Clock,
}

impl Service for Location {
    fn new(dependencies: &Dependencies) -> Self {
        Self { providers: dependencies.providers.clone(), clock: dependencies.clock.clone() }
    }
}

impl Location {
    async fn current(&self, caller: &Caller, accuracy: Option<Accuracy>) -> Result<Position> {
        let message = "this host has no source of its position; set a command or a fixed position for location in its configuration";
        let provider = self.providers.get(|it| &it.location);
        let provider = provider.ok_or_else(|| ServiceError::Unsupported(message.into()))?;
        let mut position = provider.current(caller, accuracy).await?;
        if !(position.latitude.abs() <= 90.0 && position.longitude.abs() <= 180.0) {
            let message = "the host's source gave a position off the globe; check that latitude is within ±90 and longitude within ±180";
            return Err(ServiceError::Failed(message.into()));
        }
        position.accuracy_meters.take_if(|meters| !(0.0..f64::INFINITY).contains(meters));
        if position.time == 0 {
            position.time = self.clock.millis();
        }
        Ok(position)
    }

    async fn permission_status(&self, caller: &Caller) -> Result<Access> {
        match self.providers.get(|it| &it.location) {
            Some(provider) => provider.access(caller).await,
            None => Ok(Access { service_enabled: false, permission: SystemPermission::Denied }),
        }
    }
}
