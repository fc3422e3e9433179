//! What extensions add to a front end: widgets, themes and channels.

use chattree_host::extensions::OutboundMessage;

use crate::api::input::{Body, Path};
use crate::api::reply::Json;
use crate::api::{Api, Result};
use crate::wire::common::List;
use crate::wire::extensions::{
    Channel, ChannelReply, Extension, Theme, WebAction, WebActionResult, Widget,
};

pub(super) async fn list(api: Api, (): ()) -> Result<Json<List<Extension>>> {
    Ok(super::list(api.host.extensions()?))
}

pub(super) async fn widgets(api: Api, (): ()) -> Result<Json<List<Widget>>> {
    Ok(super::list(api.host.widgets()?))
}

pub(super) async fn act(
    api: Api,
    (Path((plugin, widget)), Body(asked)): (Path<(String, String)>, Body<WebAction>),
) -> Result<Json<WebActionResult>> {
    let WebAction { action, data, session } = asked;
    let result = api.host.web_action(&session.into(), &plugin, &widget, &action, &data).await?;
    Ok(Json(WebActionResult { result }))
}

pub(super) async fn themes(api: Api, (): ()) -> Result<Json<List<Theme>>> {
    Ok(super::list(api.host.themes()?))
}

pub(super) async fn channels(api: Api, (): ()) -> Result<Json<List<Channel>>> {
    Ok(super::list(api.host.channels()?))
}

pub(super) async fn send(
    api: Api,
    (Path(channel), Body(reply)): (Path, Body<ChannelReply>),
) -> Result<()> {
    let ChannelReply { chat_id, content, media, metadata } = reply;
    let message =
        OutboundMessage { chat_id, content, media, metadata: metadata.map(|it| it.to_string()) };
    Ok(api.host.send_to_channel(&channel, message).await?)
}
