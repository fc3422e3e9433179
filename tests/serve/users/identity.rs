//! JWTs from the operator's identity provider.

use std::sync::{Arc, Mutex};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::cli::Chattree;
use crate::cli::resident::until;
use crate::network::merged;
use crate::network::servers::{WebServer, reply};
use crate::serve::{Answer, Server};
use crate::support::assert_contains;

const ISSUER: &str = "https://login.example.com/";
const PUBLIC_URL: &str = "https://plugins.example.com";

struct Key {
    id: &'static str,
    private: EncodingKey,
}

impl Key {
    fn new(id: &'static str) -> Self {
        let pair = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        Self { id, private: EncodingKey::from_ec_der(&pair.serialize_der()) }
    }

    fn public(&self) -> Value {
        let jwk = Jwk::from_encoding_key(&self.private, Algorithm::ES256).unwrap();
        merged(json!(jwk), json!({"kid": self.id}))
    }

    /// Ada's token, with these claims changed. Null takes one away.
    fn sign(&self, changes: Value) -> String {
        let header = Header { kid: Some(self.id.into()), ..Header::new(Algorithm::ES256) };
        jsonwebtoken::encode(&header, &claims(changes), &self.private).unwrap()
    }
}

fn claims(changes: Value) -> Value {
    let usual = json!({"iss": ISSUER, "aud": "chattree", "sub": "ada", "exp": 4_000_000_000_u64});
    let mut claims = merged(usual, changes);
    claims.as_object_mut().unwrap().retain(|_, claim| !claim.is_null());
    claims
}

/// Serves the document that it was last given.
struct Provider {
    web: WebServer,
    document: Arc<Mutex<Value>>,
    _runtime: Runtime,
}

impl Provider {
    fn with(keys: Value) -> Self {
        let (runtime, document) = (Runtime::new().unwrap(), Arc::new(Mutex::new(keys)));
        let served = document.clone();
        let web =
            WebServer::start("http", move |_| reply(200, &[], served.lock().unwrap().to_string()));
        Self { web: runtime.block_on(web), document, _runtime: runtime }
    }

    fn serve(&self, cli: &Chattree, more: &[&str]) -> Server {
        let options = [
            "--jwt-issuer",
            ISSUER,
            "--jwt-audience",
            "chattree",
            "--jwks-url",
            &self.web.url,
            "--public-url",
            PUBLIC_URL,
        ];
        let server = Server::with(cli, &[&options, more].concat());
        ["ada", "bob"].iter().for_each(|id| drop(server.add_user(id)));
        server
    }
}

fn list_as_ada(server: &Server, token: &str) -> Answer {
    server.under("ada").with_token(token).request("GET", "/v1/plugins", "")
}

#[test]
fn a_jwt_works_like_its_users_token_and_a_faulty_one_is_told_why_not() {
    let (cli, key) = (Chattree::new(), Key::new("one"));
    let secret = json!({"kty": "oct", "kid": "shared", "k": "c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0LXNlY3JldA"});
    let provider = Provider::with(json!({"keys": [{"kty": "newer"}, secret, key.public()]}));
    let server = provider.serve(&cli, &[]);
    let resource = format!("{PUBLIC_URL}/v1/users/ada/mcp");
    for audience in [json!("chattree"), json!(["other", "chattree"]), json!(resource)] {
        list_as_ada(&server, &key.sign(json!({"aud": audience}))).expect(200);
    }
    let ada = server.with_token(&key.sign(json!({})));
    for path in ["/v1/plugins", "/v1/users/bob/plugins", "/v1/users/ada/tokens", "/metrics"] {
        ada.request("GET", path, "").error(403, "forbidden");
    }
    assert_eq!(server.status("GET", "/v1/users/ada/plugins", &ada.cookie()), 200);
    list_as_ada(&server, &key.sign(json!({"sub": "cy"}))).error(404, "not-found");

    let with_secret = Header { kid: Some("shared".into()), ..Header::new(Algorithm::HS256) };
    let secret = EncodingKey::from_secret(b"secret-secret-secret-secret-secret").unwrap();
    let payload = ada.token.split('.').nth(1).unwrap();
    for (token, cause) in [
        (key.sign(json!({"exp": 1_000_000_000})), "has expired"),
        (key.sign(json!({"exp": null})), "`exp`"),
        (key.sign(json!({"nbf": 3_900_000_000_u64})), "not valid yet"),
        (key.sign(json!({"iss": "https://other.example.com/"})), ISSUER),
        (key.sign(json!({"iss": null})), "`iss`"),
        (key.sign(json!({"aud": resource.replace("ada", "bob")})), "another audience"),
        (key.sign(json!({"aud": null})), "`aud`"),
        (key.sign(json!({"sub": "../ada"})), "`sub`"),
        (Key::new("one").sign(json!({})), "not signed by"),
        (jsonwebtoken::encode(&with_secret, &claims(json!({})), &secret).unwrap(), "not signed by"),
        // Its header is {"alg":"none"}.
        (format!("eyJhbGciOiJub25lIn0.{payload}."), "not signed with RSA"),
    ] {
        assert_contains(list_as_ada(&server, &token).error(401, "unauthorized"), cause);
    }
}

#[test]
fn new_keys_are_fetched_but_not_for_every_token_that_names_one() {
    let (cli, old, new) = (Chattree::new(), Key::new("old"), Key::new("new"));
    let provider = Provider::with(json!("not yet"));
    let server = provider.serve(&cli, &["--jwt-user-claim", "account"]);
    let as_ada =
        |key: &Key| list_as_ada(&server, &key.sign(json!({"sub": "17", "account": "ada"})));
    as_ada(&old).error(503, "network");

    let mut attempts = 0;
    for key in [&old, &new] {
        *provider.document.lock().unwrap() = json!({"keys": [key.public()]});
        until("the key works", || {
            attempts += 1;
            (as_ada(key).status == 200).then_some(())
        });
    }
    as_ada(&old).error(401, "unauthorized");
    let fetches = provider.web.seen().len();
    assert!(fetches < attempts, "{fetches} fetches for {attempts} tokens");
}

#[test]
fn a_refusal_leads_an_mcp_client_to_the_issuer() {
    let (cli, provider) = (Chattree::new(), Provider::with(json!({"keys": []})));
    let server = provider.serve(&cli, &[]);
    // The same for a user who does not exist.
    for user in ["ada", "no%7Cbody"] {
        let metadata = format!("/.well-known/oauth-protected-resource/v1/users/{user}/mcp");
        let refusal = Answer::read(server.under(user).send("POST", "/v1/mcp", "", ""));
        assert_contains(
            refusal.head,
            &format!("resource_metadata=\"{PUBLIC_URL}{metadata}\"").to_lowercase(),
        );
        let found = server.with_token("").request("GET", &metadata, "").expect(200);
        assert_eq!(found["resource"], format!("{PUBLIC_URL}/v1/users/{user}/mcp"));
        assert_eq!(found["authorization_servers"], json!([ISSUER]));
    }
}
