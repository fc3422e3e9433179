//! Users, their tokens, and their homes as a whole.

use std::io;

use chattree_host::{Error, ErrorKind, users};
use tokio::io::AsyncWriteExt;

use crate::api::body::Chunks;
use crate::api::input::{Body, Path, Query, Upload};
use crate::api::reply::{Download, Json};
use crate::api::{Api, ApiError, Result};
use crate::wire::common::List;
use crate::wire::users::{
    ExportQuery, ImportQuery, Imported, NewToken, Token, TokenRequest, User, UserChange, UserQuery,
};

fn find(api: &Api, id: &str) -> Result<users::User> {
    Ok(api.users()?.get(&id.parse()?)?)
}

pub(super) async fn list(api: Api, Query(query): Query<UserQuery>) -> Result<Json<List<User>>> {
    Ok(super::list(&api.users()?.list(&query.after, query.limit.into())?))
}

pub(super) async fn put(
    api: Api,
    (Path(id), Body(change)): (Path, Body<UserChange>),
) -> Result<Json<User>> {
    Ok(Json((&api.users()?.put(&id.parse()?, change.into()).await?).into()))
}

pub(super) async fn get(api: Api, Path(id): Path) -> Result<Json<User>> {
    Ok(Json((&find(&api, &id)?).into()))
}

pub(super) async fn delete(api: Api, Path(id): Path) -> Result<()> {
    let user = find(&api, &id)?;
    // Its open questions would otherwise keep their calls waiting.
    api.user_states.end(&user);
    Ok(api.users()?.delete(&user).await?)
}

pub(super) async fn export(
    api: Api,
    (Path(id), Query(query)): (Path, Query<ExportQuery>),
) -> Result<Download> {
    let file = api.users()?.export(&find(&api, &id)?, query.with_key).await?;
    let size = file.metadata().map_err(disk_failed)?.len();
    Ok(Download {
        name: format!("{id}.zip"),
        mime_type: "application/zip".into(),
        size,
        file: file.into(),
    })
}

pub(super) async fn import(
    api: Api,
    (Path(id), (Query(query), upload)): (Path, (Query<ImportQuery>, Upload)),
) -> Result<Json<Imported>> {
    let user = find(&api, &id)?;
    let import = api.users()?.import(&user, query.force)?;
    let limit = import.max_bytes().try_into().unwrap_or(usize::MAX);
    let mut chunks = Chunks::new(upload.into_body(), limit, api.limits.client_timeout)?;
    let mut file = tokio::fs::File::create(import.path()).await.map_err(disk_failed)?;
    while let Some(chunk) = chunks.next().await? {
        file.write_all(&chunk).await.map_err(disk_failed)?;
    }
    file.flush().await.map_err(disk_failed)?;
    let summary = import.finish().await?;
    api.user_states.end(&user);
    Ok(Json(summary.into()))
}

fn disk_failed(error: io::Error) -> ApiError {
    let message =
        format!("the archive cannot be kept in the server's home: {error}; check its free space");
    Error::new(ErrorKind::Home, message).into()
}

pub(super) async fn tokens(api: Api, Path(id): Path) -> Result<Json<List<Token>>> {
    Ok(super::list(api.users()?.tokens(&find(&api, &id)?)?))
}

pub(super) async fn add_token(
    api: Api,
    (Path(id), Body(wanted)): (Path, Body<TokenRequest>),
) -> Result<Json<NewToken>> {
    let (token, stored) =
        api.users()?.add_token(&find(&api, &id)?, &wanted.name, wanted.expires()?)?;
    Ok(Json(NewToken { token, stored: stored.into() }))
}

pub(super) async fn revoke_token(
    api: Api,
    Path((id, token)): Path<(String, String)>,
) -> Result<()> {
    let user = find(&api, &id)?;
    api.users()?.revoke_token(&user, &token)?;
    api.user_states.of(&user).revocations.send_replace(());
    Ok(())
}
