//! Setting up the account, keeping it, and whose it is.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use chattree_host::network::NetworkOptions;
use chattree_host::providers::{Consent, ConsentProvider, Providers};
use chattree_host::{Caller, Capability, SecretKey};
use serde_json::{Value, json};

use super::servers::Post;
use super::*;
use crate::network::servers::{Loopback, Server, closed_port};
use crate::support::assert_contains;

fn inbox() -> Value {
    json!(["email.inbox"])
}

#[tokio::test]
async fn account_survives_a_restart_encrypted_until_it_is_disconnected() {
    let (host, probe, _post) = connected().await;
    assert!(!host.files_containing(ADDRESS).is_empty());
    assert!(host.files_containing(PASSWORD).is_empty());
    assert_eq!(probe.on(&host.reopen_with(with_network)).ok(inbox()).await["address"], ADDRESS);

    let rekeyed = host.reopen_with(|it| with_network(it).secret_key(SecretKey::generate()));
    assert_contains(probe.on(&rekeyed).refused("Failed", inbox()).await, "another key");

    probe.ok(json!(["email.disconnect"])).await;
    probe.ok(json!(["email.disconnect"])).await;
    for step in [inbox(), json!(["email.read", "101"]), send(json!({}))] {
        assert_contains(probe.refused("Unsupported", step).await, "no mail account");
    }
}

#[tokio::test]
async fn every_operation_works_through_the_adapter_over_starttls() {
    let (host, post) = (TestHost::with(with_network), Post::start(false).await);
    let relay = host.relay(MAIL).await;
    post.deliver("", MULTIPART);
    let setup = json!({
        "email": ADDRESS, "password": PASSWORD,
        "imapHost": SERVER, "imapPort": post.imap.port, "smtpPort": post.smtp.port,
    });
    assert_eq!(relay.ok("email.config", setup).await["configured"], true);
    let stored = async || relay.raw("storage.get", json!({"key": "chattree_email_account"})).await;
    assert_contains(stored().await, ADDRESS);

    let listing = relay.ok("email.inbox", json!({})).await;
    assert_eq!((&listing["unread_count"], &listing["emails"][0]["id"]), (&json!(1), &json!("101")));
    let mail = relay.ok("email.read", json!({"id": "101"})).await;
    assert_eq!(mail["subject"], "Grüße 😀 aus Köln");
    assert_eq!(mail["date"], "2026-01-14T09:30:00+00:00");
    let mail = json!({"to": "bob@example.test", "subject": "Hi", "body": "Hello"});
    assert_eq!(relay.ok("email.send", mail).await["response"], "250 queued as 7");
    assert!(post.state().sent[0].ends_with("\r\n\r\nHello\r\n"));

    let commands = post.state().commands.clone();
    let logins = commands.windows(3).filter(|three| three[2].starts_with("LOGIN"));
    assert_eq!(logins.map(|three| &three[0]).collect::<Vec<_>>(), ["STARTTLS"; 3]);
    assert!(post.was_told("EHLO example.test") && post.was_told(r#"ID ("name" "chattree")"#));

    relay.ok("email.disconnect", json!({})).await;
    assert!(!stored().await.contains(ADDRESS));
    relay.refused("email.inbox", json!({})).await;
}

#[tokio::test]
async fn failed_setup_says_why_and_keeps_the_account_that_worked() {
    let (_host, probe, post) = connected().await;
    let (closed, _reserved) = closed_port();
    for (case, change, cause) in [
        ("Failed", json!({"password": "guess"}), "app password"),
        ("Failed", json!({"imap_port": closed}), "cannot be reached"),
        ("Failed", json!({"smtp_port": closed}), "cannot be reached"),
        ("Failed", json!({"imap_port": post.smtp.port}), "which is not IMAP"),
        ("Failed", json!({"smtp_port": post.imap.port}), "which is not SMTP"),
        ("Failed", json!({"imap_host": "nowhere.invalid"}), "cannot be found"),
        ("Blocked", json!({"imap_host": "localhost"}), "private"),
        ("Blocked", json!({"smtp_host": "127.0.0.1"}), "private"),
        ("InvalidArgument", json!({"imap_host": "imaps://a.test"}), "without a scheme"),
        ("InvalidArgument", json!({"imap_port": 0}), "not a port"),
        ("InvalidArgument", json!({"password": ""}), "empty"),
        ("InvalidArgument", json!({"password": "x\r\nc2 DELETE INBOX"}), "line break"),
        ("InvalidArgument", json!({"address": "a\" \"b@a.test"}), "not a mail address"),
        ("InvalidArgument", json!({"address": "ada"}), "not a mail address"),
        ("Failed", json!({"password": "x".repeat(512)}), "refused the login"),
        ("LimitExceeded", json!({"password": "x".repeat(513)}), "512 bytes"),
    ] {
        assert_contains(probe.refused(case, configure(post.ports(), change)).await, cause);
    }
    probe.ok(inbox()).await;
    probe.ok(send(json!({}))).await;
}

#[tokio::test]
async fn password_goes_to_no_server_that_is_unverified_or_lacks_tls() {
    let untrusting = NetworkOptions::new().resolver(Loopback::default()).private_mail_host(SERVER);
    for (options, name, cause) in [
        (untrusting, SERVER, "root certificates"),
        (network().private_mail_host("other.test"), "other.test", "not valid for name"),
    ] {
        let host = TestHost::with(|builder| builder.network(options));
        let probe = host.probe(MAIL).await;
        for post in [Post::start(true).await, Post::start(false).await] {
            let step = configure(post.ports(), json!({"imap_host": name}));
            assert_contains(probe.refused("Failed", step).await, cause);
            assert!(!post.was_told("LOGIN"));
        }
    }
    let host = TestHost::with(with_network);
    let (probe, secure) = (host.probe(MAIL).await, Post::start(true).await);
    for (command, answer) in
        [("STARTTLS", "TAG BAD no\r\n"), ("(imap)", "* PREAUTH hi\r\n"), ("STARTTLS", "454 no\r\n")]
    {
        let post = Post::start(false).await;
        post.answer(command, answer);
        let imap = if answer.starts_with("454") { &secure.imap } else { &post.imap };
        let step = configure((imap.port, post.smtp.port), json!({}));
        assert_contains(probe.refused("Failed", step).await, "never sent in the clear");
        assert!(!post.was_told("LOGIN") && !post.was_told("AUTH"));
    }
}

#[tokio::test]
async fn text_sent_before_the_tls_handshake_does_not_count_as_an_answer() {
    let (host, post) = (TestHost::with(with_network), Post::start(false).await);
    post.answer("STARTTLS", "TAG OK\r\nc2 OK logged in\r\n");
    let step = configure(post.ports(), json!({"password": "guess"}));
    assert_contains(host.probe(MAIL).await.refused("Failed", step).await, "IMAP server");
}

#[tokio::test]
async fn password_may_be_unicode_and_is_never_repeated() {
    let (_host, probe, post) = connected().await;
    post.answer("LOGIN", format!("TAG NO Ungültig: {PASSWORD} {}\r\n", json!(PASSWORD)));
    let refusal = probe.refused("Failed", inbox()).await.to_string();
    assert!(refusal.contains("Ungültig") && !refusal.contains("same"), "{refusal}");

    post.state().password = "contraseña".into();
    probe.ok(configure(post.ports(), json!({"password": "contraseña"}))).await;
    assert!(post.was_told("AUTHENTICATE PLAIN"));
}

#[tokio::test]
async fn silent_server_is_an_error_that_the_plugin_gets_before_its_deadline() {
    let (silent, host) = (Server::silent("tls").await, TestHost::with(with_network));
    let probe = host.probe_as("probe", json!({"capabilities": MAIL, "timeoutMs": 10_000})).await;
    let step = configure((silent.port, silent.port), json!({}));
    assert_contains(probe.refused("Timeout", step.clone()).await, "IMAP server");
    silent.has_no_open_connection().await;

    let host = host_with(|limits| limits.email.timeout_ms = 100);
    assert_contains(host.probe(MAIL).await.refused("Timeout", step).await, "100 ms");
}

/// Gives the answers that it holds, last first, and keeps the questions.
#[derive(Clone, Default)]
struct User(Arc<Mutex<(Vec<bool>, Vec<String>)>>);

#[async_trait]
impl ConsentProvider for User {
    async fn request(&self, _: &Caller, _: &[Capability], _: &str) -> Consent {
        Consent::NotNow
    }

    async fn confirm(&self, _: &Caller, question: &str) -> bool {
        let (answers, questions) = &mut *self.0.lock().unwrap();
        questions.push(question.into());
        answers.pop().unwrap()
    }
}

#[tokio::test]
async fn another_plugins_account_is_shared_but_changes_only_with_consent() {
    let user = User(Arc::new(Mutex::new((vec![true, true, false], vec![]))));
    let host =
        TestHost::with(|it| with_network(it).providers(Providers::new().consent(user.clone())));
    let (host, owner, old) = connected_on(host).await;
    let other = host.probe_as("other", json!({"capabilities": MAIL})).await;
    let new = Post::start(true).await;
    new.deliver("", MULTIPART);

    let unattended = host.reopen_with(with_network);
    let refusal = other.on(&unattended).refused("Blocked", json!(["email.disconnect"])).await;
    assert_contains(refusal, "nobody can be asked");
    other.refused("Blocked", configure(new.ports(), json!({}))).await;
    other.refused("Blocked", json!(["email.disconnect"])).await;
    assert_eq!(new.imap.connections(), 0);
    assert_eq!(other.ok(inbox()).await["total_count"], 0);
    owner.ok(configure(old.ports(), json!({}))).await;

    host.clock.advance(Duration::from_secs(60));
    other.ok(configure(new.ports(), json!({}))).await;
    assert_eq!(owner.ok(inbox()).await["total_count"], 1);
    owner.ok(json!(["email.disconnect"])).await;
    other.refused("Unsupported", inbox()).await;

    let replace = "org.example.probe set up the mail account ada@example.test. \
                   Let org.example.other replace it with ada@example.test at secure.test?";
    let remove = "org.example.other set up the mail account ada@example.test. \
                  Let org.example.probe disconnect it?";
    assert_eq!(user.0.lock().unwrap().1, [replace, replace, remove]);
}

#[tokio::test]
async fn account_outlasts_an_update_of_its_plugin_but_not_an_uninstall() {
    let (host, _, _post) = connected().await;
    let other = host.probe_as("other", json!({"capabilities": ["email.read"]})).await;
    other.refused("PermissionDenied", send(json!({}))).await;
    host.probe_as("probe", json!({"capabilities": MAIL, "version": "2.0.0"})).await;
    other.ok(inbox()).await;
    host.uninstall("probe").await.unwrap();
    other.refused("Unsupported", inbox()).await;
}
