//! Serves `wasi:http/outgoing-handler` with the client, the capability and the limits of `network`.

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use tokio::sync::OwnedSemaphorePermit;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use crate::base::check;
use crate::base::panics::contain;
use crate::network::out_of_scope;
use crate::network::{Outgoing, headers};
use crate::services::Imports;
use crate::{Capability, ServiceError};

const ACTION: &str = "wasi:http";

/// What the host buffers for each body that a guest writes, whether it is ever sent or not.
const CHUNK_BYTES: usize = 16 * 1024;

/// A response with a larger body counts as a running request until it is read or dropped. Smaller
/// ones do not count, because JavaScript drops an unread body only when it collects garbage.
const UNCOUNTED_BYTES: usize = 16 * 1024;

type Done = Box<dyn Future<Output = Result<(), Error>> + Send>;

impl WasiHttpHooks for Imports {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Done,
    ) -> Box<dyn Future<Output = Result<(Response<WasiBody>, Done), Error>> + Send> {
        let imports = self.clone();
        // wasmtime runs this as a task, and aborts it when the instance is dropped. A resident
        // instance outlives the callback, so the callback's deadline is applied here too.
        Box::new(async move {
            let work = imports.fetch(request, options.unwrap_or_default());
            let response = imports.caller.deadline().limit(work).await;
            Ok((response.ok_or(Error::HttpResponseTimeout)??, Box::new(async { Ok(()) }) as Done))
        })
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        CHUNK_BYTES
    }
}

impl Imports {
    async fn fetch(
        &self,
        request: Request<WasiBody>,
        options: RequestOptions,
    ) -> Result<Response<WasiBody>, Error> {
        let (network, caller) = (&self.services.network, &self.caller);
        let _timer = caller.time_host_call(ACTION);
        let refuse = |error: ServiceError| self.explain(&error, code(&error));
        // Its user has only to name the host, which grants the capability too.
        if caller.plugin().takes_variables() && caller.plugin().domains.is_empty() {
            return Err(refuse(out_of_scope(caller, request.uri().host().unwrap_or_default())));
        }
        caller.require(Capability::NetworkHttp, ACTION).await.map_err(refuse)?;
        let permit = (network.acquire_permit(caller))
            .map_err(|error| self.explain(&error, Error::ConnectionLimitReached))?;

        let (head, body) = request.into_parts();
        headers::check_size(head.headers.iter().map(|(name, value)| (name.as_str(), value.len())))
            .map_err(|error| self.explain(&error, Error::HttpRequestHeaderSectionSize(None)))?;
        let body = self.collect(body).await?;
        let request =
            Outgoing::new(head.method.as_str(), &head.uri.to_string(), head.headers, body);
        let request = request.map_err(refuse)?;
        let response =
            contain(ACTION, network.exchange(caller, ACTION, request, timeout_ms(options))).await;
        Ok(response.map_err(refuse)?.map(|body| {
            let permit = (body.len() > UNCOUNTED_BYTES).then_some(permit);
            let body = Bytes::from_owner(UnreadBody { body, _permit: permit });
            Full::new(body).map_err(Error::from).boxed_unsync()
        }))
    }

    /// The whole body, since a redirect may need it again.
    async fn collect(&self, mut body: WasiBody) -> Result<Bytes, Error> {
        let most = self.services.network.limits.request_bytes;
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            bytes.extend_from_slice(&frame?.into_data().unwrap_or_default());
            check::bytes("a request's body", bytes.len(), most).map_err(|error| {
                self.explain(&error, Error::HttpRequestBodySize(Some(bytes.len() as u64)))
            })?;
        }
        Ok(bytes.into())
    }

    fn explain(&self, error: &ServiceError, code: Error) -> Error {
        self.explain_refusal(&format!("{ACTION}: {}", error.message()));
        code
    }
}

fn code(error: &ServiceError) -> Error {
    match error {
        ServiceError::PermissionDenied(_) | ServiceError::Blocked(_) => Error::HttpRequestDenied,
        ServiceError::Timeout(_) => Error::HttpResponseTimeout,
        other => Error::InternalError(Some(other.message())),
    }
}

/// Sums the guest's timeouts into one, since it gets a response only when that is complete. Returns
/// `None`, for the default, if the guest set no timeout on the first byte.
fn timeout_ms(options: RequestOptions) -> Option<u64> {
    let others = [options.connect_timeout, options.between_bytes_timeout].into_iter().flatten();
    let total = others.fold(options.first_byte_timeout?, std::time::Duration::saturating_add);
    Some(total.as_millis().try_into().unwrap_or(u64::MAX))
}

struct UnreadBody {
    body: Vec<u8>,
    _permit: Option<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for UnreadBody {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}
