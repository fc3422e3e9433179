//! Dovecot and aiosmtpd, which share a Maildir, so that what is sent can be read back.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::network::servers::{CERTIFICATES, closed_port};
use crate::support::{Running, assert_contains, eventually, files_under, repository};

fn id(arguments: &[&str]) -> String {
    let output = Command::new("id").args(arguments).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// Gives the ports with TLS from the first byte, and with STARTTLS.
fn aiosmtpd(folder: &Path) -> (Running, Vec<u16>) {
    // Debian's own Python, which is the one that has Debian's package.
    let mut python = Command::new("/usr/bin/python3");
    python.arg(repository().join("tests/email/smtp_server.py")).arg(folder);
    let mut server =
        Running(python.args([ADDRESS, PASSWORD]).stdout(Stdio::piped()).spawn().unwrap());
    let ports = BufReader::new(server.0.stdout.take().unwrap()).lines().next();
    let ports = ports.expect("aiosmtpd starts").unwrap();
    (server, ports.split(' ').map(|port| port.parse().unwrap()).collect())
}

async fn dovecot(folder: &Path) -> (Running, [u16; 2]) {
    let ports @ [implicit, starttls] = [closed_port(), closed_port()].map(|(port, _)| port);
    // Dovecot refuses to handle logins or mail as root.
    let (login, user) = match folder.metadata().unwrap().uid() {
        0 => ("dovenull".into(), "dovecot".into()),
        _ => (id(&["-un"]), id(&["-un"])),
    };
    let (group, root) = (id(&["-gn", &user]), folder.display());
    let config = format!(
        "base_dir = {root}/run\nstate_dir = {root}/state\nlog_path = /dev/stderr\ninfo_log_path = {root}/log\n\
         protocols = imap\nlisten = 127.0.0.1\nfirst_valid_uid = 1\nauth_failure_delay = 0\n\
         ssl = required\nssl_cert = <{root}/server.pem\nssl_key = <{root}/key.pem\n\
         default_login_user = {login}\ndefault_internal_user = {user}\ndefault_internal_group = {group}\n\
         mail_location = maildir:{root}/mail\n\
         passdb {{\n driver = passwd-file\n args = {root}/passwords\n}}\n\
         userdb {{\n driver = static\n args = uid={user} gid={group} home={root}/mail\n}}\n\
         service anvil {{\n chroot =\n unix_listener anvil-auth-penalty {{\n mode = 0\n}}\n}}\n\
         service imap-login {{\n chroot =\n\
         inet_listener imap {{\n port = {starttls}\n}}\n inet_listener imaps {{\n port = {implicit}\n}}\n}}\n"
    );
    let path = folder.join("dovecot.conf");
    fs::write(&path, config).unwrap();
    fs::write(folder.join("passwords"), format!("{ADDRESS}:{{PLAIN}}{PASSWORD}\n")).unwrap();
    let mut server =
        Running(Command::new("/usr/sbin/dovecot").args(["-F", "-c"]).arg(path).spawn().unwrap());
    eventually("Dovecot listens", async || {
        assert_eq!(server.0.try_wait().unwrap(), None, "Dovecot has ended");
        fs::read_to_string(folder.join("log")).is_ok_and(|log| log.contains("starting up"))
    })
    .await;
    (server, ports)
}

/// Lets Dovecot's user at what this test's user has written.
fn share(folder: &Path) {
    let mail = folder.join("mail");
    let folders = ["", "new", "cur", "tmp"].map(|name| mail.join(name));
    for path in folders.into_iter().chain(files_under(&mail.join("new"))) {
        fs::set_permissions(path, fs::Permissions::from_mode(0o777)).unwrap();
    }
}

#[tokio::test]
#[ignore = "interop"]
async fn mail_goes_out_through_aiosmtpd_and_comes_back_through_dovecot() {
    let temporary = TempDir::new().unwrap();
    let folder = temporary.path();
    fs::set_permissions(folder, fs::Permissions::from_mode(0o711)).unwrap();
    fs::write(folder.join("server.pem"), &CERTIFICATES.server).unwrap();
    fs::write(folder.join("key.pem"), &CERTIFICATES.server_key).unwrap();
    let (_smtp, smtp) = aiosmtpd(folder);
    share(folder);
    let (_imap, imap) = dovecot(folder).await;
    let host = TestHost::with(with_network);
    let probe = host.probe(MAIL).await;

    probe.ok(configure((imap[0], smtp[0]), json!({}))).await;
    assert_eq!(probe.ok(json!(["email.inbox"])).await["messages"], json!([]));
    let wrong = configure((imap[0], smtp[0]), json!({"password": "contraseña"}));
    assert_contains(probe.refused("Failed", wrong).await, "Authentication failed");
    fs::write(folder.join("mail/new/1.test"), MULTIPART).unwrap();
    share(folder);
    assert_eq!(probe.ok(json!(["email.read", "1"])).await, multipart_read("1"));
    probe.refused("NotFound", json!(["email.read", "2"])).await;

    for (round, ports) in imap.into_iter().zip(smtp).enumerate() {
        probe.ok(configure(ports, json!({}))).await;
        let subject = format!("Año {round} 😀");
        let body = format!("¿Qué tal?\n.\n..\n{}", "long ".repeat(5000).trim_end());
        let mail = json!({"to": ["Zoë <zoe@example.test>"], "subject": subject, "body": body});
        assert_contains(probe.ok(send(mail)).await, "250");
        share(folder);

        let inbox = probe.ok(json!(["email.inbox"])).await;
        assert_eq!([&inbox["total_count"], &inbox["unread_count"]], [round + 2; 2]);
        let (newest, oldest) = (&inbox["messages"][0], &inbox["messages"][round + 1]);
        assert_eq!((&newest["subject"], &newest["unread"]), (&json!(subject), &json!(true)));
        assert_contains(&newest["snippet"], "¿Qué tal? . .. long");
        assert_eq!(oldest["snippet"], "Schön, oder?");
        let read = probe.ok(json!(["email.read", newest["id"]])).await;
        assert_eq!(
            (&read["to"], &read["body"]),
            (&json!(["Zoë <zoe@example.test>"]), &json!(body))
        );
    }
}
