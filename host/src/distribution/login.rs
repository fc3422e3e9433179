//! Logins for registries, and the token flow that turns one into an `Authorization` header.

use std::fmt;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, WWW_AUTHENTICATE};
use http_auth::ChallengeRef;
use serde::Deserialize;
use url::form_urlencoded;

use super::{failed, from_network, request};
use crate::Result;
use crate::base::blocking;
use crate::network::{Reply, TransferClient};

const TOKEN_ANSWER_BYTES: usize = 1 << 20;

/// What the user is known by at a registry.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegistryLogin {
    /// A user's name, and their password or access token.
    Password(String, String),
    /// An OAuth 2 refresh token, which Docker calls an identity token.
    IdentityToken(String),
}

impl fmt::Debug for RegistryLogin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RegistryLogin").finish_non_exhaustive()
    }
}

type Lookup = dyn Fn(&str) -> Result<Option<RegistryLogin>> + Send + Sync;

/// The embedder's way to find a login.
#[derive(Clone, Default)]
pub(crate) struct Logins(pub(crate) Option<Arc<Lookup>>);

impl Logins {
    pub(super) async fn find(&self, registry: &str) -> Result<Option<RegistryLogin>> {
        let (lookup, registry) = (self.0.clone(), registry.to_owned());
        blocking(move || lookup.map_or(Ok(None), |lookup| lookup(&registry))).await
    }
}

impl fmt::Debug for Logins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Logins").finish_non_exhaustive()
    }
}

/// Servers use either name.
#[derive(Deserialize)]
struct TokenAnswer {
    token: Option<String>,
    access_token: Option<String>,
}

/// The `Authorization` that answers a registry's 401, or none if `login` does not get one.
pub(super) async fn answer_challenge(
    client: &TransferClient,
    refusal: &Reply,
    login: Option<&RegistryLogin>,
    scope: &str,
) -> Result<Option<HeaderValue>> {
    let headers = refusal.response.headers().get_all(WWW_AUTHENTICATE).iter();
    let challenges = headers.filter_map(|it| http_auth::parse_challenges(it.to_str().ok()?).ok());
    let bearer = challenges.flatten().find(|it| it.scheme.eq_ignore_ascii_case("bearer"));
    match bearer {
        Some(challenge) => token(client, refusal, &challenge, login, scope).await,
        None => Ok(login.and_then(basic)),
    }
}

async fn token(
    client: &TransferClient,
    refusal: &Reply,
    challenge: &ChallengeRef<'_>,
    login: Option<&RegistryLogin>,
    scope: &str,
) -> Result<Option<HeaderValue>> {
    let parameter = |name: &str| {
        let found = challenge.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.to_unescaped())
    };
    let realm = parameter("realm").and_then(|realm| refusal.url.join(&realm).ok());
    let mut realm = realm.ok_or_else(|| {
        failed(
            "the registry asks for a token, but does not say where to get one; tell its operator",
        )
    })?;
    let service = parameter("service");
    let mut fields = vec![("scope", scope)];
    fields.extend(service.as_deref().map(|service| ("service", service)));
    let mut headers = HeaderMap::new();
    let request = match login {
        Some(RegistryLogin::IdentityToken(token)) => {
            fields.extend([
                ("grant_type", "refresh_token"),
                ("refresh_token", token),
                ("client_id", "chattree"),
            ]);
            let form =
                form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
            headers.insert(
                CONTENT_TYPE,
                HeaderValue::from_static("application/x-www-form-urlencoded"),
            );
            request("POST", &realm, headers, form.into())?
        }
        _ => {
            realm.query_pairs_mut().extend_pairs(fields);
            headers.extend(login.and_then(basic).map(|value| (AUTHORIZATION, value)));
            request("GET", &realm, headers, Bytes::new())?
        }
    };
    let reply = client.send(request, refusal.zone, TOKEN_ANSWER_BYTES, &|_| {}).await;
    let response = reply.map_err(from_network)?.response;
    let status = response.status();
    if matches!(status.as_u16(), 400 | 401 | 403) {
        return Ok(None);
    }
    let answer = serde_json::from_slice::<TokenAnswer>(response.body()).ok();
    let token = answer.and_then(|it| it.token.filter(|it| !it.is_empty()).or(it.access_token));
    let header = token.and_then(|token| secret(format!("Bearer {token}"))).ok_or_else(|| {
        failed(format!("the registry's token service answered {status} and no token; try again"))
    })?;
    Ok(Some(header))
}

fn basic(login: &RegistryLogin) -> Option<HeaderValue> {
    let RegistryLogin::Password(user, password) = login else { return None };
    secret(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
}

fn secret(text: String) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}
