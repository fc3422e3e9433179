//! An embedder's own provider. It connects to nothing, so the presets can be tried on it.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use chattree_host::providers::{
    Mail, MailLogin, MailProvider, MailServer, Mailbox, OutgoingMail, Providers,
};
use chattree_host::{Caller, ServiceError};
use serde_json::json;
use tokio::sync::Notify;

use super::*;

#[derive(Clone, Default)]
pub(crate) struct Fake {
    logins: Arc<Mutex<Vec<MailServer>>>,
    /// A login with the password `slow` signals the first, and waits for the second.
    slow: Arc<(Notify, Notify)>,
}

type Answer<T> = Result<T, ServiceError>;

#[async_trait]
impl MailProvider for Fake {
    async fn log_in(&self, _: &Caller, login: &MailLogin, server: MailServer) -> Answer<()> {
        assert!(!format!("{login:?}").contains(&login.password));
        self.logins.lock().unwrap().push(server);
        if login.password == "slow" {
            self.slow.0.notify_one();
            self.slow.1.notified().await;
        }
        Ok(())
    }

    async fn inbox(&self, _: &Caller, login: &MailLogin, count: usize) -> Answer<Mailbox> {
        let (address, total_count) = (login.account.address.clone(), count as u32);
        Ok(Mailbox { address, unread_count: 0, total_count, messages: vec![] })
    }

    async fn read(&self, _: &Caller, _: &MailLogin, id: &str) -> Answer<Mail> {
        Err(ServiceError::NotFound(id.into()))
    }

    async fn send(&self, _: &Caller, login: &MailLogin, mail: OutgoingMail) -> Answer<String> {
        Ok(format!("{} {}", login.password, mail.subject))
    }
}

fn faked() -> (TestHost, Fake) {
    let fake = Fake::default();
    (TestHost::with(|it| with_network(it).providers(Providers::new().mail(fake.clone()))), fake)
}

fn log_in(address: &str, extra: Value) -> Value {
    json!(["email.configure", merged(json!({"address": address, "password": "hunter2"}), extra)])
}

#[tokio::test]
async fn servers_come_from_presets_or_the_domain_and_a_guess_is_not_tried() {
    let (host, fake) = faked();
    let probe = host.probe(MAIL).await;
    let gmail = "Gmail imap.gmail.com 993 smtp.gmail.com 465";
    for (address, extra, expected) in [
        (" a@GMail.com ", json!({}), gmail),
        ("a@firm.test", json!({"imap_host": "IMAP.gmail.com"}), gmail),
        ("a@me.com", json!({}), "iCloud imap.mail.me.com 993 smtp.mail.me.com 587"),
        ("a@firm.test", json!({}), "Custom imap.firm.test 993 smtp.firm.test 587"),
        ("a@gmail.com", json!({"imap_host": "m.test"}), "Custom m.test 993 m.test 587"),
        ("a@gmail.com", json!({"smtp_host": "m.test"}), "Gmail imap.gmail.com 993 m.test 587"),
    ] {
        let account = probe.ok(log_in(address, extra)).await;
        let fields = ["provider", "imap_host", "imap_port", "smtp_host", "smtp_port"];
        assert_eq!(fields.map(|it| account[it].to_string()).join(" ").replace('"', ""), expected);
    }
    let mut expected = vec![MailServer::Incoming; 6];
    expected.push(MailServer::Outgoing);
    assert_eq!(*fake.logins.lock().unwrap(), expected);
}

#[tokio::test]
async fn provider_gets_the_saved_login_behind_the_hosts_checks() {
    let (host, _) = faked();
    let probe = host.probe(MAIL).await;
    probe.ok(log_in(ADDRESS, json!({}))).await;
    assert_eq!(probe.ok(send(json!({}))).await, "hunter2 Hi");
    assert_eq!(probe.ok(json!(["email.inbox", 51])).await["total_count"], 50);
    assert_eq!(probe.refused("NotFound", json!(["email.read", "AAk="])).await, "AAk=");
    probe.refused("InvalidArgument", send(json!({"subject": "a\nb"}))).await;
}

#[tokio::test]
async fn account_that_appears_during_a_login_is_not_replaced_unasked() {
    let (host, fake) = faked();
    let slow = host.probe(MAIL).await;
    let quick = host.probe_as("quick", json!({"capabilities": MAIL})).await;
    let overtaking = async {
        fake.slow.0.notified().await;
        quick.ok(log_in("quick@a.test", json!({}))).await;
        fake.slow.1.notify_one();
    };
    tokio::join!(slow.refused("Blocked", log_in(ADDRESS, json!({"password": "slow"}))), overtaking);
    assert_eq!(slow.ok(json!(["email.inbox"])).await["address"], "quick@a.test");
}

#[tokio::test]
async fn regional_domains_have_their_providers_servers() {
    let (host, _) = faked();
    let probe = host.probe(MAIL).await;
    for (domain, imap, smtp) in [
        ("gmx.com", "imap.gmx.com", "mail.gmx.com"),
        ("yahoo.co.uk", "imap.mail.yahoo.com", "smtp.mail.yahoo.com"),
        ("yahoo.co.jp", "imap.mail.yahoo.co.jp", "smtp.mail.yahoo.co.jp"),
        ("zohomail.eu", "imap.zoho.eu", "smtp.zoho.eu"),
    ] {
        let account = probe.ok(log_in(&format!("ada@{domain}"), json!({}))).await;
        assert_eq!([&account["imap_host"], &account["smtp_host"]], [imap, smtp]);
    }
}
