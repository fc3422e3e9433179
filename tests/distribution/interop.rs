//! Debian's docker-registry, oras and ssh-keygen.

use std::process::Command;

use super::*;
use crate::cli::{Chattree, Finished, finish};
use crate::network::servers::{CERTIFICATES, closed_port};
use crate::support::{Running, assert_contains, eventually, guests, repository};

/// `ada`, with the password `p@ss word`.
const HTPASSWD: &str = "ada:$2y$04$zf53YOGMtfDtjhhaklE8p.Mhl/7XV3APbh0jS4sFHcgamQT4z3y2q";

/// Gives its name, such as `127.0.0.1:5000`. `more` is added to its configuration, below `http`.
async fn docker_registry(cli: &Chattree, more: &str) -> (Running, String) {
    let name = format!("127.0.0.1:{}", closed_port().0);
    let config = format!(
        "version: 0.1\nlog: {{level: error, accesslog: {{disabled: true}}}}\n\
         storage: {{filesystem: {{rootdirectory: {}}}}}\nhttp:\n  addr: {name}\n{more}",
        cli.path("blobs").display()
    );
    cli.write("registry.yml", config);
    let mut server =
        Running(cli.program("docker-registry").args(["serve", "registry.yml"]).spawn().unwrap());
    eventually("the registry listens", async || {
        assert_eq!(server.0.try_wait().unwrap(), None, "the registry has ended");
        tokio::net::TcpStream::connect(&name).await.is_ok()
    })
    .await;
    (server, name)
}

/// Runs a line in a shell that has `chattree` and `oras`, and logins of its own.
fn shell(cli: &Chattree, line: &str) -> Finished {
    let mut shell: Command = cli.program("sh");
    shell.args(["-c", &format!("PATH=\"$BIN:$PATH\"; {line}")]);
    let own = std::path::Path::new(crate::cli::BINARY).parent().unwrap();
    let folders = std::env::join_paths([own, &repository().join("target/interop/oras/bin")]);
    finish(shell.env("BIN", folders.unwrap()).env("HOME", cli.path("")), "")
}

#[track_caller]
fn ok(cli: &Chattree, line: &str) -> String {
    shell(cli, line).expect(0).stdout
}

fn author() -> Chattree {
    let cli = Chattree::new();
    ok(&cli, "chattree create plugin demo --template wat && ssh-keygen -q -t ed25519 -N '' -f key");
    cli
}

#[tokio::test]
#[ignore = "interop"]
async fn a_signed_plugin_is_published_installed_and_updated_without_a_password() {
    let (author, user) = (author(), Chattree::new());
    let (_registry, name) = docker_registry(&author, "").await;
    let publish = format!("chattree publish oci://{name}/team/demo demo --sign key --json");
    let first: Value = serde_json::from_str(&ok(&author, &publish)).unwrap();
    user.ok(&["install", &format!("oci://{name}/team/demo")]);
    ok(
        &author,
        &format!(
            "sed -i s/0.1.0/0.2.0/ demo/plugin.json && sed -i s/Hello/Howdy/ demo/plugin.wat && {publish}"
        ),
    );
    assert_contains(user.ok(&["update"]), "from 0.1.0 to 0.2.0");
    assert_eq!(user.ok(&["run", "demo", "Ada"]), "Howdy, Ada\n");
    assert_eq!(
        ok(&author, &format!("oras repo tags --plain-http {name}/team/demo | sort")),
        "0.1.0\n0.2.0\nlatest\n"
    );

    user.ok(&["install", first["exactAddress"].as_str().unwrap(), "--force"]);
    assert_eq!(user.ok(&["run", "demo", "Ada"]), "Hello, Ada\n");
    user.error(&["install", &format!("oci://{name}/team/demo:9")], 2, "not-found");
}

#[tokio::test]
#[ignore = "interop"]
async fn a_registry_with_tls_and_a_password_takes_the_login_that_oras_keeps() {
    let cli = author();
    cli.write("htpasswd", HTPASSWD);
    cli.write("server.pem", &CERTIFICATES.server);
    cli.write("server.key", &CERTIFICATES.server_key);
    cli.write("home/ca.pem", &CERTIFICATES.authority);
    cli.write("home/config.toml", "network.root_certificates = ['ca.pem']");
    let guarded = "  tls: {certificate: server.pem, key: server.key}\nauth: {htpasswd: {realm: test, path: htpasswd}}";
    let (_registry, name) = docker_registry(&cli, guarded).await;
    let (publish, install) = (
        format!("chattree publish oci://{name}/demo:1 demo"),
        format!("chattree install oci://{name}/demo:1"),
    );
    assert_contains(shell(&cli, &publish).expect(2).stderr, "wants a login");
    ok(&cli, &format!("oras login --ca-file home/ca.pem -u ada -p 'p@ss word' {name}"));
    ok(&cli, &format!("{publish} && {install}"));
    cli.write(
        ".docker/config.json",
        json!({"auths": {&name: {"auth": "YWRhOndyb25n"}}}).to_string(),
    );
    assert_contains(shell(&cli, &install).expect(2).stderr, "refused your login");
}

#[tokio::test]
#[ignore = "interop"]
async fn artifacts_go_both_ways_between_chattree_and_oras() {
    let cli = author();
    let (_registry, name) = docker_registry(&cli, "").await;
    let file = "org.example.demo-v0.1.0.chattree-plugin";
    ok(
        &cli,
        &format!("chattree package demo --sign key && chattree publish oci://{name}/ours:1 {file}"),
    );
    ok(
        &cli,
        &format!("oras pull --plain-http -o pulled {name}/ours:1 && cmp {file} pulled/{file}"),
    );
    ok(&cli, &format!("oras push --plain-http {name}/theirs:1 {file}"));
    assert_contains(cli.ok(&["install", &format!("oci://{name}/theirs:1")]), "signed by SHA256:");

    // The CNCF layout, with a policy as Wassette adds one.
    cli.write("binary", guests::wasm("hello-component"));
    cli.write("config.json", r#"{"architecture":"wasm","os":"wasip2","layerDigests":[]}"#);
    cli.write("policy.yaml", "version: '1.0'");
    let layers = "binary:application/wasm policy.yaml:application/vnd.wasm.policy.v1+yaml";
    ok(
        &cli,
        &format!(
            "oras push --plain-http --config config.json:application/vnd.wasm.config.v0+json {name}/team/greet:1 {layers}"
        ),
    );
    cli.ok(&["install", &format!("oci://{name}/team/greet:1")]);
    assert_contains(cli.ok(&["run", "local.greet", "Ada"]), "Hello, Ada");
}

#[test]
#[ignore = "interop"]
fn ssh_keygen_and_chattree_agree_on_each_kind_of_key() {
    let cli = author();
    for kind in ["ed25519", "rsa", "ecdsa -b 256", "ecdsa -b 384", "ecdsa -b 521"] {
        ok(&cli, &format!("rm -rf key* out && ssh-keygen -q -t {kind} -N '' -f key"));
        let signer =
            cli.json(&["package", "demo", "--sign", "key", "-o", "demo.zip"], 0)["signer"].take();
        assert_contains(ok(&cli, "ssh-keygen -l -f key.pub"), signer.as_str().unwrap());
        ok(
            &cli,
            "echo \"author@example.test $(cat key.pub)\" >signers && python3 -m zipfile -e demo.zip out",
        );
        let verify = "ssh-keygen -Y verify -f ../signers -I author@example.test -n chattree-plugin -s chattree.sig";
        assert_eq!(
            ok(
                &cli,
                &format!("cd out && {verify} <chattree.sha256 >&2 && sha256sum -c chattree.sha256")
            ),
            "plugin.json: OK\nplugin.wasm: OK\n"
        );
        cli.write("home/config.toml", "trust.allowed_signers = '../signers'");
        cli.ok(&["install", "demo.zip", "--trust-new-key"]);
    }
}

#[test]
#[ignore = "interop"]
fn an_agent_signs_for_a_public_key_and_a_failure_writes_no_package() {
    let cli = author();
    let sign = "chattree package demo --sign public.pub -o demo.zip";
    let with_agent = format!("ssh-agent sh -c 'ssh-add -q key && {sign}'");
    assert_contains(shell(&cli, sign).expect(2).stderr, "there is no key at public.pub");
    assert_contains(
        shell(&cli, &format!("mv key.pub public.pub && {sign}")).expect(2).stderr,
        "did not sign",
    );
    assert!(!cli.path("demo.zip").exists());
    assert_contains(ok(&cli, &with_agent), "signed by SHA256:");
}
