//! A connection to a mail server: TLS before anything secret, and a cap on what the server sends.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio_util::either::Either;

use crate::ServiceError;
use crate::base::text::quoted;
use crate::network::{Access, Connector, Stream, Target};
use crate::providers::{MailLogin, Result};

/// What a server may send on one connection, apart from messages.
const PROTOCOL_BYTES: u64 = 256 * 1024;

pub(super) struct Protocol {
    pub(super) name: &'static str,
    /// The port with TLS from the first byte.
    pub(super) tls_port: u16,
    pub(super) starttls_ports: &'static [u16],
}

pub(super) struct Connection {
    stream: BufReader<Stream>,
    target: Target,
    protocol: &'static str,
    /// How many more bytes the server may send.
    bytes_left: u64,
    /// Each form in which the password went out, since a server may repeat it.
    secrets: Vec<String>,
}

impl Connection {
    /// If the result is not yet secure, the protocol has to ask for STARTTLS.
    pub(super) async fn open(
        connector: &Connector,
        protocol: &Protocol,
        host: &str,
        port: u16,
    ) -> Result<Self> {
        let target = Target::new(host, port)?;
        let connect = async || connector.connect(Access::Mail, &target).await.map(|(tcp, _)| tcp);
        let tcp = connect().await?;
        let stream = if port == protocol.tls_port {
            connector.secure(&target, tcp).await?
        } else if protocol.starttls_ports.contains(&port) {
            Either::Left(tcp)
        } else {
            // The number tells nothing. Both ways end in verified TLS, so this is no downgrade.
            match connector.secure_if_spoken(&target, tcp).await? {
                Some(stream) => stream,
                None => Either::Left(connect().await?),
            }
        };
        let (stream, protocol) = (BufReader::new(stream), protocol.name);
        Ok(Self { stream, target, protocol, bytes_left: PROTOCOL_BYTES, secrets: Vec::new() })
    }

    pub(super) fn is_secure(&self) -> bool {
        matches!(self.stream.get_ref(), Either::Right(_))
    }

    /// Drops what is buffered: it came in the clear, and must not pass for an answer under TLS.
    pub(super) async fn start_tls(self, connector: &Connector) -> Result<Self> {
        let stream = match self.stream.into_inner() {
            Either::Left(tcp) => connector.secure(&self.target, tcp).await?,
            secure => secure,
        };
        Ok(Self { stream: BufReader::new(stream), ..self })
    }

    /// Lets the server send that much more.
    pub(super) fn allow(&mut self, bytes: u64) {
        self.bytes_left = self.bytes_left.saturating_add(bytes);
    }

    /// The next line, with its ending.
    pub(super) async fn line(&mut self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        let read = (&mut self.stream).take(self.bytes_left).read_until(b'\n', &mut line).await;
        self.bytes_left -= read.map_err(|error| self.connection_lost(&error))? as u64;
        match line.last() {
            Some(b'\n') => Ok(line),
            _ if self.bytes_left == 0 => Err(self.sent_too_much()),
            _ => Err(self.connection_lost(&io::ErrorKind::UnexpectedEof.into())),
        }
    }

    /// Appends exactly `count` bytes.
    pub(super) async fn bytes(&mut self, count: u64, into: &mut Vec<u8>) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(count).ok_or_else(|| self.sent_too_much())?;
        match (&mut self.stream).take(count).read_to_end(into).await {
            Ok(read) if read as u64 == count => Ok(()),
            Ok(_) => Err(self.connection_lost(&io::ErrorKind::UnexpectedEof.into())),
            Err(error) => Err(self.connection_lost(&error)),
        }
    }

    /// Sends `text` and a line ending.
    pub(super) async fn send(&mut self, text: &str) -> Result<()> {
        let sent = async {
            self.stream.write_all(format!("{text}\r\n").as_bytes()).await?;
            self.stream.flush().await
        };
        sent.await.map_err(|error| self.connection_lost(&error))
    }

    /// Sends the closing command without waiting for a reply, which could not change the outcome.
    pub(super) async fn close(mut self, command: &str) {
        if self.send(command).await.is_ok() {
            let _ = self.stream.shutdown().await;
        }
    }

    /// Keeps `text` out of errors from now on.
    pub(super) fn secret(&mut self, text: String) -> String {
        self.secrets.push(text.clone());
        text
    }

    /// The one answer of SASL's PLAIN mechanism (RFC 4616).
    pub(super) fn plain_token(&mut self, login: &MailLogin) -> String {
        self.secret(STANDARD.encode(format!("\0{}\0{}", login.user_name, login.password)))
    }

    /// The server's text with the password masked.
    pub(super) fn redacted(&self, text: &str) -> String {
        // Newest first, because the password itself may be part of a later form of it.
        self.secrets.iter().rev().fold(text.trim().into(), |text, it| text.replace(it, "…"))
    }

    /// `problem` continues a sentence about the server, and ends with the remedy.
    pub(super) fn failure(&self, problem: &str) -> ServiceError {
        ServiceError::Failed(format!("the {} server {} {problem}", self.protocol, self.target))
    }

    pub(super) fn refusal(&self, what: &str, text: &str, remedy: &str) -> ServiceError {
        self.failure(&format!("refused {what}: {}; {remedy}", quoted(&self.redacted(text))))
    }

    pub(super) fn refused_login(&self, text: &str) -> ServiceError {
        let remedy = "check the address or login name, and the password; many providers want an app password, and Outlook takes only OAuth, which this host lacks";
        self.refusal("the login", text, remedy)
    }

    pub(super) fn no_password_login(&self) -> ServiceError {
        self.failure("takes no passwords; have the provider allow PLAIN or LOGIN for the account")
    }

    pub(super) fn refused_tls(&self, text: &str) -> ServiceError {
        self.refusal(
            "STARTTLS",
            text,
            "the password is never sent in the clear, so use a port with TLS",
        )
    }

    pub(super) fn not_understood(&self, text: &str) -> ServiceError {
        let (text, protocol) = (quoted(&self.redacted(text)), self.protocol);
        self.failure(&format!(
            "answered {text}, which is not {protocol}; check the host and the port"
        ))
    }

    fn sent_too_much(&self) -> ServiceError {
        self.failure("sent far more than it was asked for; check the host and the port")
    }

    fn connection_lost(&self, error: &io::Error) -> ServiceError {
        self.failure(&match error.kind() {
            io::ErrorKind::UnexpectedEof => "hung up; check the port, or try again".into(),
            _ => format!("hung up ({error}); check the port, or try again"),
        })
    }
}
