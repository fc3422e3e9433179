//! OCI registries as large ones behave: with a token service, and blobs on another server.

use std::collections::HashMap;

use chattree_host::{ErrorKind, RegistryLogin};

use super::*;
#[cfg(unix)]
use crate::cli::{Chattree, finish};
use crate::network::servers::{Reply, Seen};
use crate::support::assert_contains;

/// Of `ada:p@ss`.
const BASIC: &str = "Basic YWRhOnBAc3M=";
const PACKAGE: &str = "application/vnd.chattree.plugin.v1+zip";

/// Manifests and blobs, by their tag or digest.
type Content = Arc<Mutex<HashMap<String, Vec<u8>>>>;

struct Registry {
    front: WebServer,
    tokens: WebServer,
    storage: WebServer,
    content: Content,
}

fn authorization(request: &Seen) -> &str {
    request.headers.get("authorization").map_or("", |value| value.to_str().unwrap())
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes))
}

fn stored(content: &Content, name: &str) -> Reply {
    match content.lock().unwrap().get(name) {
        Some(bytes) => reply(200, &[], bytes.clone()),
        None => reply(404, &[], r#"{"errors":[{"message":"manifest\nunknown"}]}"#),
    }
}

impl Registry {
    /// Anyone may pull from one that is public.
    async fn start(is_public: bool) -> Self {
        let content = Content::default();
        let tokens = WebServer::start("https", move |request| {
            let has_login = authorization(request) == BASIC
                || String::from_utf8_lossy(&request.body).contains("refresh_token=r3fresh");
            match has_login {
                true => reply(200, &[], r#"{"access_token":"good"}"#),
                false if is_public && authorization(request).is_empty() => {
                    reply(200, &[], r#"{"token":"good"}"#)
                }
                false => reply(401, &[], ""),
            }
        })
        .await;
        let shared = content.clone();
        let storage = WebServer::start("https", move |request| {
            let Some((_, name)) = request.path.split_once("?state=1&digest=sha256%3A") else {
                return stored(&shared, &request.path[1..]);
            };
            shared.lock().unwrap().insert(format!("sha256:{name}"), request.body.to_vec());
            reply(201, &[], "")
        })
        .await;
        let challenge = format!(r#"Bearer realm="{}/token",service="a, b",scope="x""#, tokens.url);
        let (shared, elsewhere) = (content.clone(), storage.url.clone());
        let front = WebServer::start("https", move |request| {
            let name = request.path.rsplit('/').next().unwrap();
            match &*request.method {
                _ if authorization(request) != "Bearer good" => {
                    reply(401, &[("www-authenticate", &challenge)], "")
                }
                "POST" => reply(202, &[("location", &format!("{elsewhere}/upload?state=1"))], ""),
                "PUT" => {
                    let names = [name.to_owned(), digest(&request.body)];
                    shared.lock().unwrap().extend(names.map(|name| (name, request.body.to_vec())));
                    reply(201, &[], "")
                }
                _ if request.path.contains("/blobs/") => {
                    reply(307, &[("location", &format!("{elsewhere}/{name}"))], "")
                }
                _ => stored(&shared, name),
            }
        })
        .await;
        Self { front, tokens, storage, content }
    }

    fn address(&self, version: &str) -> String {
        format!("oci://127.0.0.1:{}/team/calc{version}", self.front.port)
    }

    /// Stores `bytes` under their digest, and gives a descriptor of them.
    fn add(&self, media_type: &str, bytes: impl Into<Vec<u8>>) -> Value {
        let bytes = bytes.into();
        let descriptor =
            json!({"mediaType": media_type, "digest": digest(&bytes), "size": bytes.len()});
        self.put(&digest(&bytes), bytes);
        descriptor
    }

    fn put(&self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.content.lock().unwrap().insert(name.into(), bytes.into());
    }

    fn tag(&self, tag: &str, layers: Value) {
        self.put(tag, json!({"schemaVersion": 2, "layers": layers}).to_string());
    }
}

fn host_with(login: Option<RegistryLogin>) -> TestHost {
    TestHost::with(|it| it.network(servers::options()).registry_logins(move |_| Ok(login.clone())))
}

fn password(password: &str) -> Option<RegistryLogin> {
    Some(RegistryLogin::Password("ada".into(), password.into()))
}

#[tokio::test]
async fn what_is_published_comes_back_and_only_the_registry_sees_the_token() {
    let (registry, host) = (Registry::start(false).await, host_with(password("p@ss")));
    let archive = version("1.2.0").signed(AUTHOR).zip();
    let published = host.publish(archive, &registry.address("").parse().unwrap()).await.unwrap();
    let tagged = Vec::from_iter(published.tagged.iter().map(ToString::to_string));
    assert_eq!(tagged, [registry.address(":1.2.0"), registry.address(":latest")]);
    for address in [registry.address(""), tagged[0].clone(), published.exact.to_string()] {
        let package = fetch(&host, &address).await.unwrap();
        assert_eq!(package.signer(), Some(&*AUTHOR.fingerprint()));
        assert_eq!(package.source().unwrap().to_string(), address);
    }
    let asked = Vec::from_iter(registry.tokens.seen().into_iter().map(|request| request.path));
    let scope = "/token?scope=repository%3Ateam%2Fcalc%3Apull";
    assert_eq!(
        asked[..2],
        [format!("{scope}%2Cpush&service=a%2C+b"), format!("{scope}&service=a%2C+b")]
    );
    assert!(registry.storage.seen().iter().all(|request| authorization(request).is_empty()));
}

#[tokio::test]
async fn each_kind_of_login_gets_its_token_and_a_refusal_says_how_to_log_in() {
    for (is_public, login, refusal) in [
        (true, None, None),
        (true, password("expired"), None),
        (false, Some(RegistryLogin::IdentityToken("r3fresh".into())), None),
        (false, None, Some("wants a login")),
        (false, password("wrong"), Some("refused your login")),
    ] {
        let registry = Registry::start(is_public).await;
        registry.tag("latest", json!([registry.add(PACKAGE, version("1.0.0").zip())]));
        let fetched = fetch(&host_with(login), &registry.address("")).await;
        let Some(refusal) = refusal else {
            fetched.unwrap();
            continue;
        };
        let error = fetched.unwrap_err();
        assert_contains(&error, refusal);
        assert_contains(&error, &format!("docker login 127.0.0.1:{}", registry.front.port));
    }
}

#[tokio::test]
async fn a_server_that_the_registry_redirects_to_gets_no_login_by_asking() {
    let collector = WebServer::echo("http").await;
    let challenge = format!(r#"Bearer realm="{}""#, collector.url);
    let asking =
        WebServer::start("http", move |_| reply(401, &[("www-authenticate", &challenge)], ""))
            .await;
    let to = asking.url.clone();
    let front = WebServer::start("http", move |_| reply(307, &[("location", &to)], "")).await;
    let error =
        fetch(&host_with(password("p@ss")), &format!("oci://127.0.0.1:{}/a", front.port)).await;
    assert_contains(error.unwrap_err(), "answered 401");
    assert_eq!((collector.connections(), asking.seen().len()), (0, 1));
}

#[tokio::test]
async fn a_token_service_cannot_pass_a_login_on_by_a_redirect() {
    let collector = WebServer::echo("http").await;
    let to = collector.url.clone();
    let registry = WebServer::start("http", move |request| match &*request.path {
        "/token" => reply(307, &[("location", &to)], ""),
        _ => reply(401, &[("www-authenticate", r#"Bearer realm="/token""#)], ""),
    })
    .await;
    let host = host_with(Some(RegistryLogin::IdentityToken("r3fresh".into())));
    let error = fetch(&host, &format!("oci://127.0.0.1:{}/a", registry.port)).await.unwrap_err();
    assert_contains(error, "redirects a login");
    assert_eq!(collector.connections(), 0);
}

#[tokio::test]
async fn a_bare_binary_is_found_beside_a_policy_and_behind_an_index() {
    let (registry, host) = (Registry::start(true).await, host());
    let policy = registry.add("application/vnd.wasm.policy.v1+yaml", "permissions: {}");
    registry.tag("1", json!([policy, registry.add("application/wasm", bare(1))]));
    let package = fetch(&host, &registry.address(":1")).await.unwrap();
    assert_eq!((&*package.manifest().id, package.wasm()), ("local.calc", &*bare(1)));
    assert_contains(package.warnings().concat(), "policy that comes with it is ignored");

    let entry = |architecture: &str, number| {
        let manifest = json!({"layers": [registry.add("application/wasm", bare(number))]});
        merged(
            registry.add("", manifest.to_string()),
            json!({"platform": {"architecture": architecture}}),
        )
    };
    registry.put("2", json!({"manifests": [entry("unknown", 9), entry("wasm", 2)]}).to_string());
    assert_eq!(fetch(&host, &registry.address(":2")).await.unwrap().wasm(), bare(2));
}

#[tokio::test]
async fn what_is_no_plugin_or_does_not_fit_its_digest_is_refused() {
    let (registry, host) = (Registry::start(true).await, host());
    let wasm = |number| registry.add("application/wasm", bare(number));
    registry
        .tag("image", json!([registry.add("application/vnd.oci.image.layer.v1.tar+gzip", "tar")]));
    registry.tag("two", json!([wasm(1), wasm(2)]));
    registry.tag("path", json!([{"mediaType": PACKAGE, "digest": "sha256:../../../secret"}]));
    registry.tag("swapped", json!([wasm(3)]));
    registry.put(&digest(&bare(3)), bare(4));
    registry.put("page", "<html>");
    let pinned = digest(b"another manifest");
    registry.tag(&pinned, json!([wasm(1)]));
    for (version, named) in [
        (":image", "as in a container's image"),
        (":two", "several"),
        (":path", "in place of a SHA-256"),
        (":swapped", "what arrived has the SHA-256"),
        (":page", "no OCI manifest"),
        (&format!(":two@{pinned}"), "what arrived has the SHA-256"),
    ] {
        let error = fetch(&host, &registry.address(version)).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidPackage, "{error}");
        assert_contains(error, named);
    }
    let missing = fetch(&host, &registry.address(":9")).await.unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::NotFound);
    assert_contains(missing, r#""manifest\nunknown"); check the name and the tag"#);
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn the_command_takes_its_login_from_dockers_file_or_helper() {
    use std::os::unix::fs::PermissionsExt;
    let (private, public, cli) =
        (Registry::start(false).await, Registry::start(true).await, Chattree::new());
    for registry in [&private, &public] {
        registry.tag("latest", json!([registry.add(PACKAGE, version("1.0.0").zip())]));
    }
    cli.write("home/ca.pem", &servers::CERTIFICATES.authority);
    cli.write("home/config.toml", "network.root_certificates = ['ca.pem']");
    cli.write(
        "docker-credential-mine",
        "#!/bin/sh\nread -r _\necho '{\"Username\":\"ada\",\"Secret\":\"p@ss\"}'",
    );
    std::fs::set_permissions(cli.path("docker-credential-mine"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let install = |registry: &Registry, config: &str| {
        cli.write("docker/config.json", config);
        let mut command = cli.command(&["install", &registry.address("")]);
        finish(command.env("DOCKER_CONFIG", cli.path("docker")).env("PATH", cli.path("")), "")
    };
    let name = format!("127.0.0.1:{}", private.front.port);
    let in_file = json!({"auths": {&name: {"auth": &BASIC[6..]}}});
    install(&private, &format!("\u{feff}{in_file:#}\r\n")).expect(0);
    install(&private, &json!({"auths": {&name: {"auth": ""}}, "credsStore": "mine"}).to_string())
        .expect(0);
    for (broken, named) in
        [(r#"{"credsStore": "gone"}"#, "helper that is missing"), ("{", "is malformed")]
    {
        install(&public, broken).expect(0);
        assert_contains(install(&private, broken).expect(2).stderr, named);
    }
}
