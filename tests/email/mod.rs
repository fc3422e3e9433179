//! Mail, against servers on loopback.

mod account;
mod config_file;
mod habits;
#[cfg(target_os = "linux")]
mod interop;
pub(crate) mod provider;
mod reading;
mod sending;
mod servers;

use chattree_host::network::NetworkOptions;
use chattree_host::{HostBuilder, Limits};
use serde_json::{Value, json};

use crate::network::merged;
use crate::support::{Probe, TestHost};
use servers::Post;

const MAIL: &[&str] = &["email.read", "email.send"];
const ADDRESS: &str = "ada@example.test";
/// With the characters that IMAP has to escape.
const PASSWORD: &str = r#"open "se\same" 42"#;
/// On loopback, and in the test certificate.
const SERVER: &str = "secure.test";

const MULTIPART: &str = "From: =?utf-8?q?N=C3=BA=C3=B1ez=2C_Zo=C3=AB?= <zoe@example.test>\r\n\
    To: Ada <ada@example.test>, bob@example.test\r\n\
    Subject: =?utf-8?b?R3LDvMOfZSDwn5iA?= aus =?iso-8859-1?q?K=F6ln?=\r\n\
    Date: Wed, 14 Jan 2026 10:30:00 +0100\r\n\
    MIME-Version: 1.0\r\n\
    Content-Type: multipart/mixed; boundary=outer\r\n\r\n\
    --outer\r\nContent-Type: multipart/alternative; boundary=inner\r\n\r\n\
    --inner\r\nContent-Type: text/plain; charset=iso-8859-1\r\n\
    Content-Transfer-Encoding: quoted-printable\r\n\r\nSch=F6n,\r\noder?\r\n\
    --inner\r\nContent-Type: text/html\r\n\r\n<p>not this</p>\r\n--inner--\r\n\
    --outer\r\nContent-Type: application/pdf\r\nContent-Disposition: attachment\r\n\
    Content-Transfer-Encoding: base64\r\n\r\nJVBERi0=\r\n--outer--\r\n";

/// What reading [`MULTIPART`] gives.
fn multipart_read(id: &str) -> Value {
    json!({
        "id": id, "sender": "\"Núñez, Zoë\" <zoe@example.test>",
        "to": ["Ada <ada@example.test>", "bob@example.test"], "subject": "Grüße 😀 aus Köln",
        "date": crate::support::millis("2026-01-14T09:30:00Z"), "body": "Schön,\noder?",
    })
}

fn network() -> NetworkOptions {
    crate::network::servers::options().private_mail_host(SERVER)
}

fn with_network(builder: HostBuilder) -> HostBuilder {
    builder.network(network())
}

fn host_with(change: impl FnOnce(&mut Limits)) -> TestHost {
    let mut limits = Limits::default();
    change(&mut limits);
    TestHost::with(|builder| with_network(builder).limits(limits))
}

/// The probe's step that sets up [`ADDRESS`] on these ports.
fn configure((imap, smtp): (u16, u16), extra: Value) -> Value {
    let setup = json!({
        "address": ADDRESS, "password": PASSWORD,
        "imap_host": SERVER, "imap_port": imap, "smtp_host": SERVER, "smtp_port": smtp,
    });
    json!(["email.configure", merged(setup, extra)])
}

fn send(extra: Value) -> Value {
    let mail = json!({"to": ["bob@example.test"], "cc": [], "subject": "Hi", "body": "Hello"});
    json!(["email.send", merged(mail, extra)])
}

/// A probe whose host has an account on new servers.
async fn connected() -> (TestHost, Probe, Post) {
    connected_on(TestHost::with(with_network)).await
}

async fn connected_on(host: TestHost) -> (TestHost, Probe, Post) {
    let (probe, post) = (host.probe(MAIL).await, Post::start(true).await);
    probe.ok(configure(post.ports(), json!({}))).await;
    post.is_idle().await;
    post.state().commands.clear();
    (host, probe, post)
}
