//! As much of SMTP (RFC 5321) as it takes to submit a message.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::compose::EncodedMail;
use super::wire::{Connection, Protocol};
use crate::ServiceError;
use crate::base::text;
use crate::network::Connector;
use crate::providers::mail::address::domain_of;
use crate::providers::{MailLogin, Result};

const SMTP: Protocol = Protocol { name: "SMTP", tls_port: 465, starttls_ports: &[25, 587] };

/// The longest line of a reply.
const ANSWER_BYTES: usize = 512;

pub(super) struct Smtp {
    connection: Connection,
    /// The lines of the answer to EHLO, in upper case.
    extensions: Vec<String>,
}

struct Reply {
    code: u16,
    lines: Vec<String>,
}

impl Reply {
    fn is_success(&self) -> bool {
        self.code / 100 == 2
    }

    fn text(&self) -> String {
        format!("{} {}", self.code, self.lines.join(" "))
    }
}

impl Smtp {
    pub(super) async fn log_in(connector: &Connector, login: &MailLogin) -> Result<Self> {
        let account = &login.account;
        // EHLO names the sender's domain: recipients would see a host name, and Google's relay
        // refuses an IP address.
        let domain = domain_of(&account.address)?;
        let connection =
            Connection::open(connector, &SMTP, &account.smtp_host, account.smtp_port).await?;
        let mut smtp = Self { connection, extensions: Vec::new() };
        let greeting = smtp.reply().await?;
        smtp.expect(&greeting, 2, "the connection", "check the host and the port")?;
        smtp.hello(&domain).await?;
        if !smtp.connection.is_secure() {
            let reply = smtp.command("STARTTLS").await?;
            if !reply.is_success() {
                return Err(smtp.connection.refused_tls(&reply.text()));
            }
            smtp.connection = smtp.connection.start_tls(connector).await?;
            smtp.hello(&domain).await?;
        }
        smtp.authenticate(login).await?;
        Ok(smtp)
    }

    pub(super) async fn quit(self) {
        self.connection.close("QUIT").await;
    }

    async fn hello(&mut self, domain: &str) -> Result<()> {
        let reply = self.command(&format!("EHLO {domain}")).await?;
        self.expect(&reply, 2, "EHLO", "use the provider's submission port, 587 or 465")?;
        self.extensions = reply.lines.iter().skip(1).map(|it| it.to_ascii_uppercase()).collect();
        Ok(())
    }

    /// The parameters of an extension that the server has.
    fn extension(&self, name: &str) -> Option<Vec<&str>> {
        self.extensions.iter().find_map(|line| {
            let mut words = line.split([' ', '=']);
            (words.next() == Some(name)).then(|| words.collect())
        })
    }

    async fn authenticate(&mut self, login: &MailLogin) -> Result<()> {
        // A relay inside a network may take mail without a login.
        let Some(offered) = self.extension("AUTH") else { return Ok(()) };
        let (has_plain, has_login) = (offered.contains(&"PLAIN"), offered.contains(&"LOGIN"));
        let password = self.connection.secret(login.password.clone());
        let (command, answers) = if has_plain {
            // Not on the command's own line, which may have only 512 bytes.
            ("AUTH PLAIN", vec![self.connection.plain_token(login)])
        } else if has_login {
            let password = self.connection.secret(STANDARD.encode(password));
            ("AUTH LOGIN", vec![STANDARD.encode(&login.user_name), password])
        } else {
            return Err(self.connection.no_password_login());
        };
        let mut reply = self.command(command).await?;
        for answer in answers {
            if reply.code == 334 {
                reply = self.command(&answer).await?;
            }
        }
        if reply.is_success() { Ok(()) } else { Err(self.connection.refused_login(&reply.text())) }
    }

    /// Stops before the message if any recipient is refused, so that trying again repeats nothing.
    pub(super) async fn send(&mut self, encoded: &EncodedMail) -> Result<String> {
        let reply = self.command(&self.mail_command(encoded)?).await?;
        self.expect(&reply, 2, "the sender", "check that the account may send mail")?;
        for recipient in &encoded.recipients {
            let reply = self.command(&format!("RCPT TO:<{recipient}>")).await?;
            let what = format!("the recipient {recipient}, so nothing was sent");
            self.expect(&reply, 2, &what, "check that address")?;
        }
        let remedy = "check its size and its content";
        let reply = self.command("DATA").await?;
        self.expect(&reply, 3, "the message", remedy)?;
        // A dot alone on a line ends the message, so one that starts a line is doubled.
        let data = encoded.text.replace("\r\n.", "\r\n..") + ".";
        let reply = self.command(&data).await.map_err(|error| {
            ServiceError::Failed(format!("the message may have been sent, but {}", error.message()))
        })?;
        self.expect(&reply, 2, "the message", remedy)?;
        Ok(text::prefix(&self.connection.redacted(&reply.text()), ANSWER_BYTES).into())
    }

    /// The MAIL command, if the server's extensions allow this letter.
    fn mail_command(&self, encoded: &EncodedMail) -> Result<String> {
        let mut command = format!("MAIL FROM:<{}>", encoded.sender);
        // A size of zero, or none, means no limit (RFC 1870).
        let max_bytes = self.extension("SIZE").and_then(|it| it.first()?.parse::<usize>().ok());
        if let Some(max_bytes) =
            max_bytes.filter(|max_bytes| (1..encoded.text.len()).contains(max_bytes))
        {
            return Err(ServiceError::LimitExceeded(format!(
                "the SMTP server takes {max_bytes} bytes, and the encoded message has {}; shorten it",
                encoded.text.len()
            )));
        }
        // Everything but an address has been encoded as ASCII.
        if !encoded.text.is_ascii() {
            if self.extension("SMTPUTF8").is_none() {
                return Err(self
                    .connection
                    .failure("takes only ASCII before the @; use another address"));
            }
            command.push_str(" BODY=8BITMIME SMTPUTF8");
        }
        Ok(command)
    }

    /// `class` is the first digit of the codes that let the dialogue go on.
    fn expect(&self, reply: &Reply, class: u16, what: &str, remedy: &str) -> Result<()> {
        match reply.code / 100 {
            got if got == class => Ok(()),
            4 => Err(self.connection.refusal(what, &reply.text(), "try again later")),
            _ => Err(self.connection.refusal(what, &reply.text(), remedy)),
        }
    }

    async fn command(&mut self, command: &str) -> Result<Reply> {
        self.connection.send(command).await?;
        self.reply().await
    }

    /// Each line is a code, then a hyphen if more follow, then text, which may be missing.
    async fn reply(&mut self) -> Result<Reply> {
        let mut lines = Vec::new();
        loop {
            let line = self.connection.line().await?;
            let line = String::from_utf8_lossy(&line);
            let parts = line.split_at_checked(3);
            let Some((Ok(code), rest)) = parts.map(|(code, rest)| (code.parse(), rest)) else {
                return Err(self.connection.not_understood(&line));
            };
            let more = rest.strip_prefix('-');
            lines.push(more.unwrap_or(rest).trim().to_owned());
            if more.is_none() {
                return Ok(Reply { code, lines });
            }
        }
    }
}
