//! JWTs from the operator's identity provider.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant, SystemTime};

use chattree_host::{Error, ErrorKind, Host, UserId};
use jsonwebtoken::crypto::{CryptoProvider, rust_crypto};
use jsonwebtoken::errors::ErrorKind as JwtError;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header, Validation};
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

/// How long a key that the provider has withdrawn goes on working.
const KEYS_TRUSTED_FOR: Duration = Duration::from_mins(5);
/// Anyone can send a token with an unknown key, so the provider is asked no more often than this.
const FETCH_PAUSE: Duration = Duration::from_secs(5);
/// What the two clocks may differ by.
const LEEWAY: Duration = Duration::from_secs(30);

/// Whose JWTs a [`Service`](crate::Service) takes as its users' tokens.
///
/// A token must be signed with one of the provider's public keys, and have its issuer, the audience and
/// an expiry. Its `sub` is the id of a user, who must exist.
#[derive(Clone, Debug)]
#[must_use]
pub struct IdentityProvider {
    pub(crate) issuer: String,
    audience: String,
    keys_url: String,
    /// Without a slash at its end.
    pub(crate) public_url: String,
    user_claim: String,
}

impl IdentityProvider {
    /// `keys_url` gives the provider's JWKS. `public_url` is where clients reach this service, such as
    /// `https://plugins.example.com`; MCP clients are sent from there to the issuer.
    pub fn new(
        issuer: &str,
        audience: &str,
        keys_url: &str,
        public_url: &str,
    ) -> Result<Self, Error> {
        let address = |what: &str, text: &str| {
            let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.map(String::from).ok_or_else(|| {
                let message =
                    format!("{what} is {text:?}, which is no web address; start it with https://");
                Error::new(ErrorKind::Usage, message)
            })
        };
        Ok(Self {
            issuer: issuer.to_owned(),
            audience: audience.to_owned(),
            keys_url: address("the address of the identity provider's keys", keys_url)?,
            public_url: address("the server's public address", public_url)?
                .trim_end_matches('/')
                .into(),
            user_claim: "sub".into(),
        })
    }

    /// Takes the user's id from another claim than `sub`. It must be one that users cannot choose.
    pub fn user_claim(self, name: impl Into<String>) -> Self {
        Self { user_claim: name.into(), ..self }
    }

    /// None if the fault may lie with the key that was tried.
    fn problem(&self, error: &JwtError) -> Option<String> {
        let Self { issuer, audience, .. } = self;
        Some(match error {
            JwtError::ExpiredSignature => "has expired; sign in again".into(),
            JwtError::ImmatureSignature => "is not valid yet; check the clocks".into(),
            JwtError::InvalidIssuer => {
                format!("comes from another issuer; its `iss` must be exactly {issuer}")
            }
            JwtError::InvalidAudience => {
                format!("is meant for another audience; its `aud` must have {audience}")
            }
            JwtError::MissingRequiredClaim(name) => {
                format!("lacks the claim `{name}`; have the identity provider add it")
            }
            _ => return None,
        })
    }
}

pub(crate) struct Verifier {
    pub(crate) provider: IdentityProvider,
    /// Downloads the keys.
    host: Host,
    keys: RwLock<Option<(Instant, Vec<Key>)>>,
    /// When they were last asked for. It is locked during that.
    last_fetch: Arc<tokio::sync::Mutex<Option<Instant>>>,
}

struct Key {
    id: Option<String>,
    key: DecodingKey,
}

pub(crate) enum Refusal {
    /// What is wrong with the token, and the remedy.
    Invalid(String),
    /// The provider's keys have never arrived.
    NoKeys,
}

impl Verifier {
    pub(crate) fn new(provider: IdentityProvider, host: Host) -> Arc<Self> {
        // An application that also enables the crate's other back end leaves it with no default.
        if CryptoProvider::try_get_default().is_none() {
            _ = rust_crypto::DEFAULT_PROVIDER.install_default();
        }
        Arc::new(Self { provider, host, keys: RwLock::default(), last_fetch: Arc::default() })
    }

    /// Whose token it is, and when it stops working. It may be meant for `resource` in place of the
    /// audience, since MCP clients ask for that.
    pub(crate) async fn verify(
        self: &Arc<Self>,
        token: &str,
        resource: Option<&str>,
    ) -> Result<(UserId, SystemTime), Refusal> {
        let invalid = |problem: &str| Refusal::Invalid(problem.to_owned());
        let header = jsonwebtoken::decode_header(token).map_err(|_| {
            invalid("is no JWT, or is not signed with RSA, ES256, ES384 or EdDSA; sign in again")
        })?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.provider.issuer]);
        validation
            .set_audience(&[&self.provider.audience, resource.unwrap_or(&self.provider.audience)]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        (validation.validate_nbf, validation.leeway) = (true, LEEWAY.as_secs());

        let mut refusal = invalid("is not signed by a key of the identity provider; sign in again");
        for key in self.keys_for(&header).await? {
            match jsonwebtoken::decode::<Map<String, Value>>(token, &key, &validation) {
                Ok(decoded) => return self.read(&decoded.claims),
                Err(error) => {
                    refusal = self.provider.problem(error.kind()).map_or(refusal, Refusal::Invalid)
                }
            }
        }
        Err(refusal)
    }

    fn read(&self, claims: &Map<String, Value>) -> Result<(UserId, SystemTime), Refusal> {
        let name = &self.provider.user_claim;
        let user = claims.get(name).and_then(|claim| claim.as_str()?.parse().ok());
        let user = user.ok_or_else(|| {
            Refusal::Invalid(format!(
                "has no user's id as its `{name}`; have the identity provider put it there"
            ))
        })?;
        let seconds = claims.get("exp").and_then(Value::as_f64).unwrap_or_default() as u32;
        Ok((user, SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into()) + LEEWAY))
    }

    /// The keys that may have signed a token. Only a token whose key is unknown waits for the provider.
    async fn keys_for(self: &Arc<Self>, header: &Header) -> Result<Vec<DecodingKey>, Refusal> {
        let look = || {
            let known = self.keys.read().unwrap_or_else(PoisonError::into_inner);
            let (fetched, keys) = known.as_ref()?;
            let fits = |it: &&Key| {
                it.key.family() == header.alg.family()
                    && (header.kid.is_none() || header.kid == it.id)
            };
            Some((
                fetched.elapsed(),
                Vec::from_iter(keys.iter().filter(fits).map(|it| it.key.clone())),
            ))
        };
        if let Some((age, keys)) = look().filter(|(_, keys)| !keys.is_empty()) {
            if age > KEYS_TRUSTED_FOR
                && let Ok(last_fetch) = self.last_fetch.clone().try_lock_owned()
            {
                tokio::spawn(self.clone().fetch_keys(last_fetch));
            }
            return Ok(keys);
        }
        // On a task, so that a client cannot cut the download short by hanging up.
        _ = tokio::spawn(self.clone().fetch_keys(self.last_fetch.clone().lock_owned().await)).await;
        look().map(|(_, keys)| keys).ok_or(Refusal::NoKeys)
    }

    /// The old keys stay if this fails.
    async fn fetch_keys(
        self: Arc<Self>,
        mut last_fetch: tokio::sync::OwnedMutexGuard<Option<Instant>>,
    ) {
        if last_fetch.is_some_and(|time| time.elapsed() < FETCH_PAUSE) {
            return;
        }
        let url = &self.provider.keys_url;
        let document = self.host.fetch_document(url).await.map_err(|error| error.to_string());
        match document.and_then(|document| parse_keys(&document)) {
            Ok(keys) => {
                *self.keys.write().unwrap_or_else(PoisonError::into_inner) =
                    Some((Instant::now(), keys));
            }
            Err(problem) => {
                tracing::warn!("the identity provider's keys cannot be read from {url}: {problem}")
            }
        }
        *last_fetch = Some(Instant::now());
    }
}

/// The public keys for signing. Providers also list keys for encryption, and kinds that are newer than this.
fn parse_keys(document: &[u8]) -> Result<Vec<Key>, String> {
    #[derive(Deserialize)]
    struct KeySet {
        keys: Vec<Value>,
    }

    let set: KeySet = serde_json::from_slice(document)
        .map_err(|error| format!("it is no JWKS ({error}); give the provider's `jwks_uri`"))?;
    let usable = |listed: Value| {
        let jwk: Jwk = serde_json::from_value(listed).ok()?;
        let key =
            DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        (jwk.common.public_key_use != Some(PublicKeyUse::Encryption))
            .then_some(Key { id: jwk.common.key_id, key })
    };
    Ok(set.keys.into_iter().filter_map(usable).collect())
}
