//! Reviewing, installing and updating plugins. These are the only routes that make the server fetch anything.

use axum::http::request::Parts;
use chattree_host::{Error, ErrorKind, InstallOptions, Package, Source};

use super::plugins::parse_capabilities;
use crate::api::input::{Archive, Head, Path, Query};
use crate::api::reply::Json;
use crate::api::{Api, ApiError, Result, Trusted};
use crate::wire::common::with;
use crate::wire::install::{InstallQuery, Update, UpdateQuery};
use crate::wire::plugins::Plugin;
use crate::wire::review::{Review, ReviewQuery};

pub(super) async fn install(
    api: Api,
    ((Query(query), Head(head)), Archive(bytes)): ((Query<InstallQuery>, Head), Archive),
) -> Result<Json<Plugin>> {
    let named = parse_capabilities(query.grant.split_terminator(','))?;
    let package = obtain(&api, &head, bytes, query.name, query.source).await?;
    require_digest(&package, query.digest)?;
    let options = InstallOptions::new()
        .grant(if query.grant_all { package.capabilities() } else { named })
        .force(query.force)
        .keep_grants(query.keep_grants)
        .drop_grants(query.drop_grants)
        .trust_new_key(query.trust_new_key);
    let options = with(options, query.shared, InstallOptions::shared);
    Ok(Json(api.host.install_with(&package, options).await?.into()))
}

pub(super) async fn review(
    api: Api,
    ((Query(query), Head(head)), Archive(bytes)): ((Query<ReviewQuery>, Head), Archive),
) -> Result<Json<Review>> {
    let package = match query.plugin {
        Some(_) if !bytes.is_empty() || query.name.is_some() || query.source.is_some() => {
            return Err(ApiError::usage("`plugin` comes alone; send it, a `source` or a body"));
        }
        Some(plugin) => api.host.fetch_update(&plugin, |_| {}).await?,
        None => obtain(&api, &head, bytes, query.name, query.source).await?,
    };
    let options = InstallOptions::new().trust_new_key(true);
    let review = api.host.review_install(&package, options.force(true))?;
    let is_downgrade = api.host.review_install(&package, options).is_err();
    // Nobody should weigh up a plugin that then turns out to be broken.
    api.host.runtime().inspect(&package, api.host.limits()).await?;
    Ok(Json(Review::new(&package, &review, is_downgrade)))
}

/// The package at the `source`, or else the one in the body.
async fn obtain(
    api: &Api,
    head: &Parts,
    body: Vec<u8>,
    name: Option<String>,
    source: Option<String>,
) -> Result<Package> {
    // A user's source is likely to be their own text, which the application has passed on.
    let may_name_a_file = head.extensions.get::<Trusted>().is_some() && api.user.is_none();
    match source {
        Some(_) if !body.is_empty() || name.is_some() => {
            Err(ApiError::usage("`source` comes without a body or a name; send one or the other"))
        }
        Some(path) if may_name_a_file && !Source::is_address(&path) => {
            Ok(api.on_thread(|_| Package::open(path)).await??)
        }
        Some(address) => Ok(api.host.fetch(&address.parse()?, |_| {}).await?),
        None => unpack(body, name).await,
    }
}

fn require_digest(package: &Package, reviewed: Option<String>) -> Result<()> {
    if reviewed.is_some_and(|digest| digest != package.digest()) {
        let message = "the package has changed since its review; review it again";
        return Err(Error::new(ErrorKind::Conflict, message).into());
    }
    Ok(())
}

async fn unpack(bytes: Vec<u8>, name: Option<String>) -> Result<Package> {
    let unpacking = tokio::task::spawn_blocking(move || match name {
        Some(name) => Package::from_binary(&name, bytes),
        None if bytes.starts_with(b"\0asm") => Err(Error::new(
            ErrorKind::Usage,
            "a binary without a manifest needs a name; add one such as ?name=calc.wasm",
        )),
        None => Package::from_archive(&bytes),
    });
    Ok(unpacking.await.map_err(ApiError::panicked)??)
}

pub(super) async fn update(
    api: Api,
    (Path(plugin), Query(query)): (Path, Query<UpdateQuery>),
) -> Result<Json<Update>> {
    let named = parse_capabilities(query.grant.split_terminator(','))?;
    let package = api.host.fetch_update(&plugin, |_| {}).await?;
    require_digest(&package, query.digest)?;
    let options = InstallOptions::new()
        .grant(if query.grant_all { package.capabilities() } else { named })
        .force(query.force)
        .keep_grants(query.keep_grants)
        .drop_grants(query.drop_grants)
        .trust_new_key(query.trust_new_key);
    let review = api.host.review_install(&package, options)?;
    if !query.check && !review.is_unchanged {
        api.host.install_with(&package, options).await?;
    }
    Ok(Json(Update::new(&package, &review, !query.check)))
}
