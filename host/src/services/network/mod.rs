//! HTTP requests, through `network.send` and through `wasi:http`.

mod wasi;

use std::collections::HashMap;
use std::sync::Arc;

use chattree_wit::host::network::{Request, Response};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Dependencies, Result, Service, bind};
use crate::base::{CapabilitySet, check};
use crate::limits::HttpLimits;
use crate::network::{Access, HttpClient, Outgoing, headers, timeout_of, within};
use crate::{Caller, Capability, PluginId, ServiceError};

bind!(network {
    async fn send(request: Request) -> Result<Response> = [NetworkHttp] or_maybe [NetworkLocal];
});

pub(crate) struct Network {
    client: HttpClient,
    limits: HttpLimits,
    request_permits: Mutex<HashMap<PluginId, Arc<Semaphore>>>,
}

impl Service for Network {
    fn new(dependencies: &Dependencies) -> Self {
        let limits = dependencies.limits.http;
        let client = HttpClient::new(dependencies.connector.clone(), limits);
        Self { client, limits, request_permits: Mutex::default() }
    }

    fn release(&self, plugin: &PluginId, held: CapabilitySet) {
        if !held.contains(Capability::NetworkHttp) {
            self.client.close_idle(plugin);
        }
        self.request_permits.lock().retain(|_, semaphore| Arc::strong_count(semaphore) > 1);
    }
}

impl Network {
    async fn send(&self, caller: &Caller, request: Request) -> Result<Response> {
        let Request { method, url, headers, body, timeout_ms } = request;
        check::bytes("a request's body", body.len(), self.limits.request_bytes)?;
        let request = Outgoing::new(&method, &url, headers::parse(&headers)?, body.into())?;
        let _permit = self.acquire_permit(caller)?;
        let timeout_ms = timeout_ms.map(u64::from);
        let response = self.exchange(caller, "network.send", request, timeout_ms).await?;
        Ok(Response {
            status: response.status().as_u16(),
            headers: headers::list(response.headers()),
            body: response.into_body(),
        })
    }

    /// Counts a request against the plugin, over all its calls, until the permit is dropped.
    fn acquire_permit(&self, caller: &Caller) -> Result<OwnedSemaphorePermit> {
        let most = self.limits.concurrent_requests.min(Semaphore::MAX_PERMITS);
        let mut all = self.request_permits.lock();
        let semaphore = all.entry(caller.plugin_id().clone());
        let semaphore = semaphore.or_insert_with(|| Arc::new(Semaphore::new(most)));
        semaphore.clone().try_acquire_owned().map_err(|_| {
            ServiceError::LimitExceeded(format!(
                "the plugin has its limit of {most} requests at once; let one finish first"
            ))
        })
    }

    async fn exchange(
        &self,
        caller: &Caller,
        action: &'static str,
        request: Outgoing,
        timeout_ms: Option<u64>,
    ) -> Result<http::Response<Vec<u8>>> {
        let access = Access::Plugin { caller, action };
        // Boxed, because a TLS handshake would otherwise enlarge the future of every legacy call.
        let response = Box::pin(self.client.send(access, request, self.limits.response_bytes));
        within(caller, timeout_of(timeout_ms, &self.limits), "the request", response).await
    }
}
