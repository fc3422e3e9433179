//! Which certificates are trusted, and what to say about one that is not.

use std::io;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use tokio_rustls::TlsConnector;

use super::Target;
use crate::ServiceError;

/// Trusts Mozilla's roots and those that are `configured`.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake or NASM")]
pub(super) fn connector(configured: &[CertificateDer<'static>]) -> TlsConnector {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    roots.add_parsable_certificates(configured.iter().cloned());
    let webpki_verifier =
        WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone());
    let webpki_verifier =
        webpki_verifier.build().expect("there are roots, and no revocation lists");
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier {
            webpki_verifier,
            configured: configured.into(),
        }))
        .with_no_client_auth();
    // A session ticket would tell a server that two plugins have the same user.
    config.resumption = rustls::client::Resumption::disabled();
    Arc::new(config).into()
}

/// webpki's verifier, except that a configured certificate may also be the server's own. OpenSSL
/// marks a self-signed certificate as a CA, and webpki refuses a CA certificate from a server.
#[derive(Debug)]
struct Verifier {
    webpki_verifier: Arc<WebPkiServerVerifier>,
    configured: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.webpki_verifier.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // webpki reports this only after it has checked the dates, so those are valid.
            Err(Error::InvalidCertificate(fault))
                if is_ca_used_as_server(&fault)
                    && self.configured.iter().any(|it| it == certificate) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.webpki_verifier.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.webpki_verifier.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.webpki_verifier.supported_verify_schemes()
    }
}

fn is_ca_used_as_server(fault: &CertificateError) -> bool {
    matches!(fault, CertificateError::Other(other)
        if matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)))
}

pub(super) fn failure(target: &Target, error: &io::Error, cause: Option<&Error>) -> ServiceError {
    use CertificateError::*;

    let Some(Error::InvalidCertificate(fault)) = cause else {
        let remedy = match cause {
            Some(Error::AlertReceived(_) | Error::PeerIncompatible(_)) => {
                "the server needs TLS 1.2 or newer, with an RSA, P-256, P-384 or Ed25519 key"
            }
            _ => "check that this port speaks TLS",
        };
        return ServiceError::Failed(format!("TLS with {target} failed: {error}; {remedy}"));
    };
    let trust = |what| {
        format!("if you trust it, add {what} to the root certificates in the host's configuration")
    };
    let problem = match fault {
        UnknownIssuer => format!("is from an unknown authority; {}", trust("that authority")),
        _ if is_ca_used_as_server(fault) => format!("is self-signed; {}", trust("it")),
        Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => {
            format!("is not valid: {fault}; renew it, or check this machine's clock")
        }
        NotValidForName | NotValidForNameContext { .. } => format!(
            "is not valid: {fault}; use a name in its subjectAltName, or make it again with this one"
        ),
        _ => {
            format!("is not valid: {fault}; the server needs a well-formed one of X.509 version 3")
        }
    };
    ServiceError::Failed(format!("the certificate of {target} {problem}"))
}
