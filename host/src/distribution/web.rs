//! Downloads from a web address.

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use percent_encoding::percent_decode_str;
use url::Url;

use super::{Download, check_sha256, failed, from_network, request};
use crate::network::{OnProgress, TransferClient, Zone};
use crate::{Error, ErrorKind, Package, Result};

pub(super) async fn download(
    client: &TransferClient,
    url: &Url,
    checksum: Option<&str>,
    on_progress: OnProgress<'_>,
) -> Result<Download> {
    let request = request("GET", url, HeaderMap::new(), Bytes::new())?;
    let reply = client.send(request, Zone::Loopback, Package::MAX_BYTES as usize, on_progress);
    let response = reply.await.map_err(from_network)?.response;
    match response.status() {
        StatusCode::OK => {}
        status @ (StatusCode::NOT_FOUND | StatusCode::GONE) => {
            let message = format!("the server answered {status}; check the address");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        status => {
            return Err(failed(format!(
                "the server answered {status}; try again, or download the file yourself and install that"
            )));
        }
    }
    let bytes = response.into_body();
    if bytes.trim_ascii_start().starts_with(b"<") {
        let message =
            "it is a web page; give the address of the .chattree-plugin or .wasm file itself";
        return Err(Error::new(ErrorKind::InvalidPackage, message));
    }
    checksum.map_or(Ok(()), |expected| check_sha256(&bytes, expected))?;
    let name = url.path().rsplit('/').find(|part| !part.is_empty()).unwrap_or_default();
    Ok(Download { name: percent_decode_str(name).decode_utf8_lossy().into(), bytes, warning: None })
}
