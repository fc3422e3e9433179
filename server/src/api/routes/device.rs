//! The application as the device: it follows what plugins ask of its providers, and answers.

use tokio::sync::oneshot;

use crate::api::device::{Delivery, Device};
use crate::api::input::{Body, Path, Query};
use crate::api::reply::EventStream;
use crate::api::{Api, ApiError, Result};
use crate::wire::device::{DeviceAnswer, DeviceEvent, DeviceQuery};

pub(super) async fn attach(
    api: Api,
    Query(query): Query<DeviceQuery>,
) -> Result<EventStream<DeviceEvent>> {
    let kinds = query.kinds().map_err(ApiError::usage)?;
    api.home.device.connect(&api, |client| {
        api.host.attach_providers(Device::new(client, &api.host).providers(&kinds))
    })
}

pub(super) async fn answer(
    api: Api,
    (Path(id), Body(answer)): (Path, Body<DeviceAnswer>),
) -> Result<()> {
    let (complaint, complained) = oneshot::channel();
    api.home.device.answer(&id, Delivery { answer, complaint })?;
    complained.await.map_or(Ok(()), |message| Err(ApiError::usage(message)))
}
