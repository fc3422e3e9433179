//! A server's own certificate among the root certificates.

use chattree_host::network::NetworkOptions;
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};

use super::servers::{Loopback, Server, accept_tls_as, answer_raw};
use super::{LOCAL_HTTP, get};
use crate::support::{TestHost, assert_contains};

/// A certificate for `own.test` and its key, marked as an authority as `openssl req -x509` does.
fn certificate(change: impl FnOnce(&mut CertificateParams)) -> (String, String) {
    let mut params = CertificateParams::new(["own.test".into()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    change(&mut params);
    let key = KeyPair::generate().unwrap();
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

#[tokio::test]
async fn it_is_trusted_only_if_configured_current_and_for_that_name() {
    let (good, twin) = (certificate(|_| {}), certificate(|_| {}));
    let expired = certificate(|it| it.not_after = rcgen::date_time_ymd(2001, 1, 1));
    let early = certificate(|it| it.not_before = rcgen::date_time_ymd(3001, 1, 1));
    let roots = [&*good.0, &expired.0, &early.0].concat();
    let options = NetworkOptions::new().resolver(Loopback::default()).root_certificates(roots);
    let host = TestHost::with(|builder| builder.network(options.unwrap()));
    let probe = host.probe(LOCAL_HTTP).await;
    for (served, name, outcome) in [
        (good.clone(), "own.test", r#""status":204"#),
        (good, "other.test", "subjectAltName"),
        (twin, "own.test", "is self-signed"),
        (expired, "own.test", "expired"),
        (early, "own.test", "not valid yet"),
    ] {
        let server = Server::start("tcp", move |wire| {
            let (certificate, key) = served.clone();
            async move {
                let wire = accept_tls_as(wire, &certificate, &key).await?;
                answer_raw(wire, "HTTP/1.1 204 No Content\r\n\r\n").await
            }
        });
        let server = server.await;
        assert_contains(probe.step(get(&format!("https://{name}:{}", server.port))).await, outcome);
    }
}
