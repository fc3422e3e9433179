//! Downloads from web addresses.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use chattree_host::network::Resolver;
use chattree_host::{ErrorKind, Limits};
use rcgen::generate_simple_self_signed;
use tokio::io::AsyncWriteExt;

use super::*;
use crate::network::servers::{Server, accept_tls_as, answer_raw, gzip, read_head};
use crate::support::assert_contains;

#[tokio::test]
async fn a_package_comes_over_https_through_a_redirect_and_reports_its_progress() {
    let archive = version("1.0.0").zip();
    let size = archive.len() as u64;
    let storage = WebServer::start("https", move |_| reply(200, &[], archive.clone())).await;
    let front = WebServer::redirecting("https", storage.named("secure.test")).await;
    let (host, seen) = (host(), Mutex::new(Vec::new()));
    let address = format!("{}/relay?token=s3cr3t", front.named("secure.test"));
    let on_progress =
        |it: chattree_host::Progress| seen.lock().unwrap().push((it.received, it.total));
    let package = host.fetch(&address.parse().unwrap(), on_progress).await.unwrap();
    assert_eq!(seen.lock().unwrap().last(), Some(&(size, Some(size))));

    host.install(&package).await.unwrap();
    let host = host.reopen_with(|builder| builder.network(servers::options()));
    let shown = host.plugin(ID).unwrap().source().unwrap().to_string();
    assert_eq!(shown, address.replace("token=s3cr3t", "…"));
    host.fetch_update(ID, |_| {}).await.unwrap();
    assert_eq!(front.seen()[1].path, "/relay?token=s3cr3t");
}

#[tokio::test]
async fn a_binary_is_named_after_its_address_and_keeps_its_secrets_only_from_there() {
    let (host, site) = (host(), Site::with(bare(1)).await);
    let install = async |path: &str| {
        let package = fetch(&host, &format!("{}/{path}/My%20Calc.wasm?v=1", site.server.url)).await;
        host.install(&package.unwrap()).await.unwrap()
    };
    assert_eq!(install("ours").await.id().as_str(), "local.my-calc");
    host.set_setting("local.my-calc", "API_KEY", "s3cr3t").unwrap();
    site.put(bare(2));
    assert_eq!(host.settings(install("ours").await.id()).unwrap().len(), 1);
    site.put(bare(3));
    assert_eq!(host.settings(install("theirs").await.id()).unwrap().len(), 0);
}

#[tokio::test]
async fn a_checksum_in_the_address_is_held_against_the_file() {
    let archive = version("1.0.0").zip();
    let (host, checksum, site) = (host(), sha256(&archive), Site::with(archive).await);
    let address = format!("{}#sha256={}", site.url(), checksum.to_uppercase());
    fetch(&host, &address).await.unwrap();
    site.put(version("1.0.1").zip());
    let error = fetch(&host, &address).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidPackage);
    assert_contains(error, "what arrived has the SHA-256");
}

#[tokio::test]
async fn a_broken_download_names_its_cause() {
    use ErrorKind::*;
    let archive = version("1.0.0").zip();
    let answer =
        |head: &str, body: &[u8]| [format!("HTTP/1.1 {head}\r\n\r\n").as_bytes(), body].concat();
    let whole = format!("200 OK\r\nContent-Length: {}", archive.len());
    for (response, kind, named) in [
        (answer("404 Not Found", b""), NotFound, "check the address"),
        (answer("503 Busy", b""), Network, "answered 503"),
        (answer("206 Partial Content", &archive), Network, "answered 206"),
        (answer(&whole, &archive[..100]), Network, "broke off"),
        (answer("200 OK", &archive[..100]), InvalidPackage, "not a ZIP"),
        (answer("200 OK", b"\n<!DOCTYPE html>"), InvalidPackage, "it is a web page"),
        (answer("200 OK\r\nContent-Length: 52428801", b""), Network, "more than the 50 MB"),
        (answer("200 OK", &vec![0; 51 << 20]), Network, "more than the 50 MB"),
        (answer("200 OK\r\nContent-Encoding: gzip", &gzip(&vec![0; 51 << 20])), Network, "50 MB"),
        (answer("302 Found\r\nLocation: /again", b""), Network, "redirected more than 10 times"),
        (answer("302 Found\r\nLocation: file:///etc/passwd", b""), Network, "never followed"),
    ] {
        let response = Arc::<[u8]>::from(response);
        let server = Server::start("http", move |wire| answer_raw(wire, response.clone())).await;
        let error = fetch(&host(), &format!("{}/a?s3cr3t", server.url)).await.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_contains(&error, &format!("{}/a?…: ", server.url));
        assert_contains(&error, named);
    }
}

#[tokio::test]
async fn a_server_that_is_silent_or_drips_is_given_up() {
    let mut limits = Limits::default();
    limits.transfers.period_ms = 200;
    let host = TestHost::with(|builder| builder.limits(limits));
    let dripping = Server::start("http", async |mut wire| {
        read_head(&mut wire).await?;
        wire.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        while wire.write_all(b"P").await.is_ok() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        io::Result::Ok(())
    });
    for server in [Server::silent("http").await, dripping.await] {
        assert_contains(fetch(&host, &server.url).await.unwrap_err(), "too slow");
        server.has_no_open_connection().await;
    }
}

#[tokio::test]
async fn plain_http_reaches_only_this_machine_and_only_from_here() {
    let (host, site) = (host(), Site::with(version("1.0.0").zip()).await);
    let elsewhere = site.server.named("plain.test");
    assert_contains(fetch(&host, &elsewhere).await.unwrap_err(), "use https");
    for (to, named) in [(elsewhere, "use https"), (site.url(), "which is this machine")] {
        let front = WebServer::redirecting("https", to).await;
        assert_contains(fetch(&host, &front.named("secure.test")).await.unwrap_err(), named);
    }
    assert_eq!(site.server.connections(), 0);
    fetch(&host, &site.server.named("localhost")).await.unwrap();
}

/// Knows one name. Any other is left to the proxy, and counts as public under a public suffix.
struct OnlySecureTest;

#[async_trait]
impl Resolver for OnlySecureTest {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        Ok(Vec::from_iter((host == "secure.test").then_some(Ipv4Addr::LOCALHOST.into())))
    }
}

/// The proxy connects nowhere: it answers in the public server's place.
#[tokio::test]
async fn a_public_server_cannot_send_a_download_or_a_login_to_a_private_one() {
    let private = WebServer::echo("https").await;
    let inside = private.named("secure.test");
    let public = generate_simple_self_signed(["example.com".to_owned()]).unwrap();
    let (certificate, key) = (public.cert.pem(), public.signing_key.serialize_pem());
    for (address, head) in [
        ("https://example.com/a", format!("302 Found\r\nLocation: {inside}")),
        ("oci://example.com/a", format!("307 There\r\nLocation: {inside}")),
        ("oci://example.com/a", format!("401 Who\r\nWWW-Authenticate: Bearer realm=\"{inside}\"")),
    ] {
        let script =
            Arc::new((certificate.clone(), key.clone(), format!("HTTP/1.1 {head}\r\n\r\n")));
        let proxy = Server::start("http", move |mut wire| {
            let script = script.clone();
            async move {
                read_head(&mut wire).await?;
                wire.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").await?;
                answer_raw(accept_tls_as(wire, &script.0, &script.1).await?, &script.2).await
            }
        })
        .await;
        let network = servers::options().root_certificates(&certificate).unwrap();
        let network = network.resolver(OnlySecureTest).proxy(&proxy.url, &[]).unwrap();
        let error = fetch(&TestHost::with(|builder| builder.network(network)), address).await;
        assert_contains(error.unwrap_err(), "secure.test, which is on a private address");
    }
    assert_eq!(private.connections(), 0);
}
