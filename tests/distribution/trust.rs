//! Pinned keys, and allowed signers.

use chattree_host::providers::Providers;
use chattree_host::{
    Access, AllowedSigners, AuditAction, Capability, ErrorKind, GrantState, InstallOptions,
};

use super::*;
use crate::cli::Chattree;
use crate::email::provider::Fake;
use crate::support::{Relay, assert_contains};

fn entrusted(version: &str) -> Files {
    let settings = json!([
        {"key": "token", "label": "Token", "type": "string", "isSecret": true},
        {"key": "city", "label": "City", "type": "string"},
    ]);
    let network = json!({"capabilities": ["network.http", "email.read", "scheduler.task"], "allowedDomains": ["b.test"]});
    Files::relay(version, merged(network, json!({"settings": settings})))
}

/// Installs `files`, and gives the plugin data and all else that a user can entrust to one.
async fn host_that_trusts(files: Files) -> (TestHost, Relay) {
    let host = TestHost::with(|builder| builder.providers(Providers::new().mail(Fake::default())));
    let relay = Relay::new(&host, host.add(&files.package()).await);
    std::fs::create_dir(host.scratch().join("papers")).unwrap();
    let access = [Access::Folder(host.scratch().join("papers")), Access::Domain("a.test".into())];
    host.grant_access(ID, access).unwrap();
    host.set_setting(ID, "token", "s3cr3t").unwrap();
    host.set_setting(ID, "city", "Cádiz").unwrap();
    relay.ok("storage.set", json!({"key": "k", "value": "kept"})).await;
    let task = json!({"taskId": "daily", "targetAction": "relay", "cronExpression": "0 9 * * *"});
    relay.ok("scheduler.schedule", task).await;
    relay.ok("email.config", json!({"email": "a@example.test", "password": "hunter2"})).await;
    (host, relay)
}

/// Its grant, folders and hosts, secret, and mail account. It must have its data in any case.
async fn holdings(host: &TestHost, relay: &Relay) -> (bool, usize, bool, bool) {
    assert_contains(relay.ok("storage.get", json!({"key": "k"})).await, "kept");
    let (plugin, settings) = (host.plugin(ID).unwrap(), host.settings(ID).unwrap());
    assert!(settings[1].is_set);
    let is_granted =
        plugin.capabilities().any(|it| it == (Capability::EmailRead, GrantState::Granted));
    host.grant(ID, [Capability::EmailRead]).unwrap();
    let has_account = relay.raw("email.inbox", json!({})).await.contains("a@example.test");
    (is_granted, plugin.access().len(), settings[0].is_set, has_account)
}

const ALL: (bool, usize, bool, bool) = (true, 2, true, true);
const NOTHING: (bool, usize, bool, bool) = (false, 0, false, false);

#[tokio::test]
async fn another_key_or_none_is_refused_and_when_trusted_gets_only_the_data() {
    for other in [entrusted("2.0.0").signed(STRANGER), entrusted("2.0.0")] {
        let (host, relay) = host_that_trusts(entrusted("1.0.0").signed(AUTHOR)).await;
        let trusting = InstallOptions::new().trust_new_key(true).keep_grants(true);
        host.install_with(&entrusted("1.1.0").signed(AUTHOR).package(), trusting).await.unwrap();
        let forcing = InstallOptions::new().force(true).keep_grants(true);
        let error = host.reopen().install_with(&other.package(), forcing).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Untrusted);
        assert_contains(error, &format!("was signed by {}", AUTHOR.fingerprint()));
        assert_eq!(host.plugin(ID).unwrap().manifest().version, "1.1.0");
        assert_eq!(holdings(&host, &relay).await, ALL);
        assert_eq!(host.tasks().unwrap().len(), 1);

        let plugin = host.install_with(&other.package(), trusting).await.unwrap();
        assert_eq!(plugin.signer(), other.package().signer());
        assert_eq!(holdings(&host, &relay).await, NOTHING);
        assert_eq!(host.tasks().unwrap().len(), 0);
        let log = host.audit(Some(ID), 100).unwrap().into_iter();
        let pins =
            Vec::from_iter(log.filter(|it| it.action == AuditAction::Pinned).map(|it| it.detail));
        assert_eq!(pins, [&AUTHOR.fingerprint(), plugin.signer().unwrap_or("no key")]);
    }
}

#[tokio::test]
async fn the_first_signed_version_pins_its_key_until_the_data_is_purged() {
    let (host, relay) = host_that_trusts(entrusted("1.0.0")).await;
    host.install(&entrusted("1.1.0").signed(AUTHOR).package()).await.unwrap();
    assert_eq!(holdings(&host, &relay).await, ALL);
    let stranger = entrusted("2.0.0").signed(STRANGER).package();
    host.uninstall(ID).await.unwrap();
    assert_eq!(host.install(&stranger).await.unwrap_err().kind(), ErrorKind::Untrusted);
    host.purge(ID).await.unwrap();
    host.install(&stranger).await.unwrap();
}

#[tokio::test]
async fn a_binary_without_a_manifest_cannot_take_a_signed_plugins_id() {
    let host = TestHost::new();
    let signed = Files::relay("1.0.0", json!({"id": "local.calc"})).signed(AUTHOR);
    host.install(&signed.package()).await.unwrap();
    let error = host.install(&Package::from_binary("calc.wasm", bare(1)).unwrap()).await;
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Untrusted);
}

#[tokio::test]
async fn of_two_authors_who_install_at_once_only_one_gets_the_id() {
    let host = TestHost::new();
    let [first, second] = [AUTHOR, STRANGER].map(|key| version("1.0.0").signed(key).package());
    let (first, second) = tokio::join!(host.install(&first), host.install(&second));
    assert_eq!(first.err().xor(second.err()).unwrap().kind(), ErrorKind::Untrusted);
}

#[test]
fn a_package_that_runs_from_its_path_pins_its_key_too() {
    let cli = Chattree::new();
    cli.write("a.zip", version("1.0.0").signed(AUTHOR).zip());
    cli.reply(&["a.zip"], "storage.set", json!({"key": "k", "value": "private"}));
    cli.write("a.zip", version("1.0.0").signed(STRANGER).zip());
    let refusal = cli.error(&["run", "a.zip"], 2, "untrusted");
    cli.ok(&Vec::from_iter(refusal.split('`').nth(1).unwrap().split(' ').skip(1)));
    assert!(
        !cli.reply(&["a.zip"], "storage.get", json!({"key": "k"})).to_string().contains("private")
    );
}

#[tokio::test]
async fn a_key_is_allowed_only_while_it_is_valid() {
    let line = AUTHOR.allowed_line().replacen(' ', " valid-before=\"20260116Z\" ", 1);
    let host =
        TestHost::with(|builder| builder.allowed_signers(AllowedSigners::parse(&line).unwrap()));
    host.install(&version("1.0.0").signed(AUTHOR).package()).await.unwrap();
    host.clock.advance(std::time::Duration::from_secs(24 * 60 * 60));
    let error = host.install(&version("1.1.0").signed(AUTHOR).package()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Untrusted);
}

#[test]
fn a_home_with_allowed_signers_installs_and_runs_only_their_packages() {
    let cli = Chattree::new();
    cli.write("author.zip", version("1.0.0").signed(AUTHOR).zip());
    cli.write("stranger.zip", version("1.0.0").signed(STRANGER).zip());
    cli.write("calc.wasm", bare(1));
    cli.echo(json!({}));
    cli.ok(&["run", "./echo"]);
    cli.write("home/config.toml", "[trust]\nallowed_signers = 'signers'");
    assert_contains(cli.error(&["list"], 2, "usage"), "`trust.allowed_signers` names");
    cli.write("home/signers", "# Ours\nssh-ed25519");
    assert_contains(cli.error(&["list"], 2, "usage"), "signers, but line 2 is not");
    cli.write("home/signers", AUTHOR.allowed_line());

    let refusal = cli.error(&["install", "stranger.zip", "--trust-new-key"], 2, "untrusted");
    assert_contains(refusal, &STRANGER.fingerprint());
    for command in [["install", "calc.wasm"], ["install", "./echo"], ["run", "./echo"]] {
        assert_contains(cli.error(&command, 2, "untrusted"), "is not signed");
    }
    let (key, path) = (AUTHOR.fingerprint(), cli.path("author.zip").canonicalize().unwrap());
    assert_contains(cli.ok(&["install", "author.zip"]), &format!("signed by {key}"));
    assert_contains(cli.ok(&["list"]), &format!("  signed by {key}, from {}\n", path.display()));
    assert_contains(cli.ok(&["inspect", "relay"]), &key);
    let inspected = cli.json(&["inspect", "relay"], 0);
    assert_eq!([&inspected["signer"], &inspected["source"]], [&json!(key), &json!(path)]);
}

#[cfg(target_os = "linux")]
#[test]
fn replacing_an_unsigned_plugin_from_another_source_says_so_and_asks() {
    let cli = Chattree::new();
    let on_terminal = |file: &str, number: &str, typed: &str| {
        cli.write(file, entrusted(number).zip());
        crate::cli::terminal::on_terminal(&cli, "NO_COLOR=1", &format!("install {file}"), typed)
    };
    let installed = || {
        let plugin = cli.json(&["inspect", "relay"], 0);
        format!("{} {}", plugin["version"], plugin["capabilities"][1]["state"]).replace('"', "")
    };
    on_terminal("a.zip", "1.0.0", "y\n").expect(0);
    assert!(!on_terminal("a.zip", "1.1.0", "").expect(0).stdout.contains("replaces"));
    let cancelled = on_terminal("b.zip", "1.2.0", "c\n").expect(2).stdout;
    for part in
        ["replaces the unsigned org.example.relay", "a.zip with one from", "b.zip", "email.read"]
    {
        assert_contains(&cancelled, part);
    }
    assert_eq!(installed(), "1.1.0 granted");
    on_terminal("b.zip", "1.2.0", "y\n").expect(0);
    assert_eq!(installed(), "1.2.0 granted");

    // Even the same files, since the next update would come from there.
    cli.write("c.zip", entrusted("1.2.0").zip());
    assert_contains(cli.run(&["install", "c.zip"]).expect(0).stderr, "replaces the unsigned");
    assert_eq!(installed(), "1.2.0 granted");
    on_terminal("d.zip", "1.4.0", "n\na\n").expect(0);
    assert_eq!(installed(), "1.4.0 undecided");
}
