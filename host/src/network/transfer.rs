//! HTTP for the user's own downloads and uploads of packages.

use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use http::{Method, Response};
use hyper::body::{Body, Incoming};
use tokio_util::either::Either;
use url::Url;

use super::{Access, Connector, Outgoing, Reach, Result, Target, client};
use crate::ServiceError;
use crate::limits::TransferLimits;

/// Enough of a refusal to say why.
const ERROR_BYTES: usize = 64 * 1024;

/// How near a server is. It may send a transfer on to one that is as far away or farther, so that a
/// stranger's server cannot aim the host at the user's own network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zone {
    /// Also where an address comes from when the user gives it.
    Loopback,
    Private,
    Public,
}

/// The last response, after any redirects.
pub(crate) struct Reply {
    pub(crate) response: Response<Vec<u8>>,
    pub(crate) url: Url,
    pub(crate) zone: Zone,
}

/// How much of a download has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes so far.
    pub received: u64,
    /// All of them, if the server has said how many there are.
    pub total: Option<u64>,
}

pub(crate) type OnProgress<'a> = &'a (dyn Fn(Progress) + Send + Sync);

pub(crate) struct TransferClient {
    connector: Arc<Connector>,
    limits: TransferLimits,
}

impl TransferClient {
    pub(crate) fn new(connector: Arc<Connector>, limits: TransferLimits) -> Self {
        Self { connector, limits }
    }

    /// Sends a request to an address that came from `named_by`. Any status is a success.
    pub(crate) async fn send(
        &self,
        mut request: Outgoing,
        mut named_by: Zone,
        max_bytes: usize,
        on_progress: OnProgress<'_>,
    ) -> Result<Reply> {
        for _ in 0..=self.limits.redirects {
            let target = Target::of(&request.url)?;
            let access = access_to(&target, request.url.scheme(), named_by)?;
            let start = async {
                let opened = self.connector.open_for_http(access, &request.url).await?;
                let socket = match &opened.0 {
                    Either::Left(plain) => plain,
                    Either::Right(secure) => secure.get_ref().0,
                };
                let zone = zone_of(&target, opened.1, socket.peer_addr().ok().map(|it| it.ip()));
                Ok::<_, ServiceError>((client::exchange(opened, &target, &request).await?, zone))
            };
            let periods = 1 + request.body_len() / self.limits.min_bytes.max(1);
            let time = self.period().saturating_mul(periods.try_into().unwrap_or(u32::MAX));
            let ((_connection, response), zone) =
                tokio::time::timeout(time, start).await.map_err(|_| stalled(&target))??;
            named_by = zone;
            if let Some(location) = client::location(&response) {
                let origin = request.url.origin();
                request.redirect(response.status(), location)?;
                if request.method == Method::POST
                    && request.body_len() > 0
                    && request.url.origin() != origin
                {
                    return Err(ServiceError::Blocked(format!(
                        "{target} redirects a login to another server; that is never followed"
                    )));
                }
                continue;
            }
            let response = match response.status().is_success() {
                true => self.read(response, &target, max_bytes, on_progress).await?,
                false => self.read_refusal(response, &target).await,
            };
            return Ok(Reply { response, url: request.url, zone: named_by });
        }
        Err(client::too_many_redirects(self.limits.redirects))
    }

    /// Whether the server at `url` is on this machine and speaks no TLS.
    pub(crate) async fn is_plain_loopback(&self, url: &Url) -> Result<bool> {
        let target = Target::of(url)?;
        if !target.is_loopback() {
            return Ok(false);
        }
        let handshake = async {
            let (stream, _) = self.connector.connect(Access::User, &target).await?;
            Ok(self.connector.secure_if_spoken(&target, stream).await?.is_none())
        };
        tokio::time::timeout(self.period(), handshake).await.map_err(|_| stalled(&target))?
    }

    async fn read(
        &self,
        response: Response<Incoming>,
        target: &Target,
        max_bytes: usize,
        on_progress: OnProgress<'_>,
    ) -> Result<Response<Vec<u8>>> {
        let (total, so_far) = (response.body().size_hint().exact(), AtomicU64::new(0));
        let report = |received| {
            so_far.store(received, Relaxed);
            on_progress(Progress { received, total });
        };
        let mut reading = pin!(async {
            let response = client::read_reporting(response, target, max_bytes, report).await?;
            client::decode(response, target, max_bytes).await
        });
        loop {
            let due = so_far.load(Relaxed).saturating_add(self.limits.min_bytes.max(1) as u64);
            match tokio::time::timeout(self.period(), &mut reading).await {
                Ok(Err(ServiceError::LimitExceeded(_))) => {
                    return Err(ServiceError::LimitExceeded(format!(
                        "{target} sends more than the {} MB that are allowed; check the address",
                        max_bytes >> 20
                    )));
                }
                Ok(outcome) => return outcome,
                Err(_) if so_far.load(Relaxed) < due => return Err(stalled(target)),
                Err(_) => {}
            }
        }
    }

    /// The status and the headers count, so a body that cannot be read is left out.
    async fn read_refusal(
        &self,
        response: Response<Incoming>,
        target: &Target,
    ) -> Response<Vec<u8>> {
        let (head, body) = response.into_parts();
        let response = Response::from_parts(head.clone(), body);
        let read = self.read(response, target, ERROR_BYTES, &|_| {}).await;
        read.unwrap_or_else(|_| Response::from_parts(head, Vec::new()))
    }

    fn period(&self) -> Duration {
        Duration::from_millis(self.limits.period_ms)
    }
}

/// What can be decided without a lookup. The connector checks the addresses that a name has.
fn access_to(target: &Target, scheme: &str, named_by: Zone) -> Result<Access<'static>> {
    let is_loopback = target.is_loopback();
    if is_loopback && named_by != Zone::Loopback {
        return Err(ServiceError::Blocked(format!(
            "a server elsewhere sent the request on to {target}, which is this machine; that is never followed"
        )));
    }
    if scheme == "http" && !is_loopback {
        return Err(ServiceError::Blocked(format!(
            "{target} would be reached by plain HTTP, which is only for this machine; use https"
        )));
    }
    Ok(if named_by == Zone::Public { Access::PublicServer } else { Access::User })
}

/// A name counts as private if any of its addresses is, so the `peer` that has answered matters too.
fn zone_of(target: &Target, reach: Reach, peer: Option<IpAddr>) -> Zone {
    match (reach, peer.map(Reach::of)) {
        (Reach::Public, _) | (_, Some(Reach::Public) | None) => Zone::Public,
        _ if target.is_loopback() => Zone::Loopback,
        _ => Zone::Private,
    }
}

fn stalled(target: &Target) -> ServiceError {
    ServiceError::Timeout(format!(
        "{target} is too slow, or has stopped answering; check your connection and try again"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_server_does_not_become_private_by_announcing_a_private_address_too() {
        let target = Target::new("example.com", 443).unwrap();
        let zone = |peer: &str| zone_of(&target, Reach::Private, peer.parse().ok());
        assert_eq!([zone("11.0.0.1"), zone("10.0.0.1")], [Zone::Public, Zone::Private]);
    }

    #[test]
    fn plain_http_and_this_machine_are_reached_only_from_this_machine() {
        use Zone::*;
        for (url, allowed) in [
            ("http://127.0.0.1:5000", &[Loopback][..]),
            ("http://[::1]", &[Loopback]),
            ("https://localhost", &[Loopback]),
            ("http://localhost.example.com", &[]),
            ("http://10.0.0.1", &[]),
            ("https://example.com", &[Loopback, Private, Public]),
        ] {
            let url = Url::parse(url).unwrap();
            let passes =
                |zone: &Zone| access_to(&Target::of(&url).unwrap(), url.scheme(), *zone).is_ok();
            assert_eq!(
                Vec::from_iter([Loopback, Private, Public].into_iter().filter(passes)),
                allowed,
                "{url}"
            );
        }
    }
}
