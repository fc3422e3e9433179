//! Encrypts secrets at rest.

use std::fmt;
use std::str::FromStr;

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use hmac::{Hmac, Mac};
use sha2::Sha256;

use crate::base::random;
use crate::{Error, ErrorKind, ServiceError};

const NONCE_BYTES: usize = 24;

/// The key that encrypts a home's secrets. Its text form is 64 hex digits.
#[derive(Clone)]
pub struct SecretKey(pub(crate) [u8; 32]);

impl SecretKey {
    /// A new random key.
    pub fn generate() -> Self {
        let mut key = [0; 32];
        random::fill(&mut key);
        Self(key)
    }

    /// The text form, to keep somewhere safe.
    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }

    /// Hides another key under this one, or brings it back. Each key needs a `label` of its own.
    ///
    /// Unlike unsealing this cannot fail, so a server that has lost its key still opens its users' homes.
    pub(crate) fn mask(&self, label: &str, key: [u8; 32]) -> [u8; 32] {
        let mac = Hmac::<Sha256>::new_from_slice(&self.0).expect("HMAC takes a key of any length");
        let pad = mac.chain_update(label).finalize().into_bytes();
        std::array::from_fn(|index| key[index] ^ pad[index])
    }
}

impl From<[u8; 32]> for SecretKey {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl FromStr for SecretKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut key = [0; 32];
        hex::decode_to_slice(text.trim(), &mut key).map_err(|_| {
            Error::new(
                ErrorKind::Usage,
                "a secret key is 64 hex digits; `openssl rand -hex 32` makes one",
            )
        })?;
        Ok(Self(key))
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SecretKey(…)")
    }
}

/// Seals text as a random nonce and its XChaCha20-Poly1305 ciphertext. The `label` says what the
/// secret is for and is authenticated, so a sealed value cannot be moved to another row.
#[derive(Clone)]
pub(super) struct Vault(Option<XChaCha20Poly1305>);

impl Vault {
    pub(super) fn new(key: Option<&SecretKey>) -> Self {
        Self(key.map(|key| XChaCha20Poly1305::new(&key.0.into())))
    }

    fn cipher(&self) -> Result<&XChaCha20Poly1305, ServiceError> {
        self.0.as_ref().ok_or_else(|| {
            ServiceError::Unsupported(
                "this host has no key for secrets; give it one with `HostBuilder::secret_key`"
                    .into(),
            )
        })
    }

    pub(super) fn seal(&self, label: &str, secret: &str) -> Result<Vec<u8>, ServiceError> {
        let mut nonce = [0; NONCE_BYTES];
        random::fill(&mut nonce);
        let payload = Payload { msg: secret.as_bytes(), aad: label.as_bytes() };
        let sealed = self.cipher()?.encrypt(&nonce.into(), payload);
        let sealed =
            sealed.map_err(|_| ServiceError::Failed(format!("{label} is too large to encrypt")))?;
        Ok([&nonce[..], &sealed].concat())
    }

    pub(super) fn open(&self, label: &str, sealed: &[u8]) -> Result<String, ServiceError> {
        let cipher = self.cipher()?;
        sealed
            .split_first_chunk::<NONCE_BYTES>()
            .and_then(|(nonce, msg)| cipher.decrypt(&(*nonce).into(), Payload { msg, aad: label.as_bytes() }).ok())
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .ok_or_else(|| {
                ServiceError::Failed(format!(
                    "{label} was encrypted with another key; restore that key, or enter the secret again"
                ))
            })
    }
}
