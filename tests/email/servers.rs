//! Small IMAP and SMTP servers that record what they are told, and whose answers a test can replace.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::{ADDRESS, PASSWORD};
use crate::network::servers::{Server, Wire, accept_tls};

/// When every message arrived.
pub(super) const ARRIVED: &str = "2026-01-02T02:04:05Z";

#[derive(Default)]
pub(super) struct State {
    pub(super) user: String,
    pub(super) password: String,
    /// Each message's flags and text. Its UID is 100 more than its sequence number.
    pub(super) inbox: Vec<(&'static str, String)>,
    /// Without IMAP's tags.
    pub(super) commands: Vec<String>,
    /// As they came over the wire, without the last dot.
    pub(super) sent: Vec<String>,
    /// Answers to the commands that start so, newest first. `TAG` stands for the command's tag, the
    /// command `.` ends a message, and an answer that lacks its line ending is followed by a hang-up.
    replaced: Vec<(&'static str, String)>,
}

pub(super) struct Post {
    pub(super) imap: Server,
    pub(super) smtp: Server,
    state: Arc<Mutex<State>>,
}

impl Post {
    /// With TLS from the first byte, or else with STARTTLS.
    pub(super) async fn start(is_implicit: bool) -> Self {
        let state = Arc::new(Mutex::new(State {
            user: ADDRESS.into(),
            password: PASSWORD.into(),
            ..State::default()
        }));
        let scheme = if is_implicit { "tls" } else { "tcp" };
        let session = |state: Arc<Mutex<State>>| {
            move |wire| Session { wire: BufReader::new(wire), state: state.clone() }
        };
        let (reader, sender) = (session(state.clone()), session(state.clone()));
        let imap = Server::start(scheme, move |wire| reader(wire).imap()).await;
        let smtp = Server::start(scheme, move |wire| sender(wire).smtp()).await;
        Self { imap, smtp, state }
    }

    pub(super) fn ports(&self) -> (u16, u16) {
        (self.imap.port, self.smtp.port)
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub(super) fn deliver(&self, flags: &'static str, message: impl Into<String>) {
        self.state().inbox.push((flags, message.into()));
    }

    pub(super) fn answer(&self, command: &'static str, answer: impl Into<String>) {
        self.state().replaced.insert(0, (command, answer.into()));
    }

    pub(super) fn was_told(&self, start: &str) -> bool {
        self.state().commands.iter().any(|command| command.starts_with(start))
    }

    pub(super) async fn is_idle(&self) {
        self.imap.has_no_open_connection().await;
        self.smtp.has_no_open_connection().await;
    }
}

struct Session {
    wire: BufReader<Wire>,
    state: Arc<Mutex<State>>,
}

impl Session {
    async fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.wire.read_line(&mut line).await?;
        Ok(line.strip_suffix("\r\n").ok_or(io::ErrorKind::UnexpectedEof)?.into())
    }

    async fn say(&mut self, text: &str) -> io::Result<()> {
        self.wire.write_all(text.as_bytes()).await?;
        self.wire.flush().await?;
        if text.ends_with('\n') { Ok(()) } else { Err(io::ErrorKind::ConnectionAborted.into()) }
    }

    async fn ask(&mut self, prompt: &str) -> io::Result<String> {
        self.say(prompt).await?;
        Ok(String::from_utf8(STANDARD.decode(self.line().await?).unwrap()).unwrap())
    }

    /// Records a command, and gives the test's answer to it, if there is one.
    fn note(&self, command: &str) -> Option<String> {
        let mut state = self.state.lock().unwrap();
        state.commands.push(command.into());
        state.replaced.iter().find(|(start, _)| command.starts_with(start)).map(|it| it.1.clone())
    }

    /// The user and the password.
    fn login(&self) -> (String, String) {
        let state = self.state.lock().unwrap();
        (state.user.clone(), state.password.clone())
    }

    /// Whether the right login comes by SASL's PLAIN or LOGIN. Each question starts with `prompt`.
    async fn authenticates(&mut self, mechanism: &str, prompt: &str) -> io::Result<bool> {
        let (user, password) = self.login();
        if mechanism.ends_with("PLAIN") {
            return Ok(
                self.ask(&format!("{prompt} \r\n")).await? == format!("\0{user}\0{password}")
            );
        }
        let given_user = self.ask(&format!("{prompt} VXNlcg==\r\n")).await?;
        Ok((given_user, self.ask(&format!("{prompt}\r\n")).await?) == (user, password))
    }

    async fn start_tls(self) -> io::Result<Self> {
        Ok(Self { wire: BufReader::new(accept_tls(self.wire.into_inner()).await?), ..self })
    }

    async fn imap(mut self) -> io::Result<()> {
        self.say(&self.note("(imap)").unwrap_or("* OK ready\r\n".into())).await?;
        loop {
            let line = self.line().await?;
            let (tag, command) = line.split_once(' ').ok_or(io::ErrorKind::InvalidData)?;
            let verdict =
                |is_right| if is_right { "TAG OK\r\n" } else { "TAG NO Wrong.\r\n" }.into();
            let answer: String = match (self.note(command), command.split(' ').next().unwrap()) {
                (Some(answer), _) => answer,
                // A JSON string is quoted as IMAP's is.
                (_, "LOGIN") => {
                    let (user, password) = self.login();
                    verdict(command == format!("LOGIN {} {}", json!(user), json!(password)))
                }
                (_, "AUTHENTICATE") => verdict(self.authenticates(command, "+").await?),
                _ => untagged(&self.state.lock().unwrap().inbox, command) + "TAG OK done\r\n",
            };
            self.say(&answer.replace("TAG ", &format!("{tag} "))).await?;
            if command == "STARTTLS" && answer.starts_with("TAG OK") {
                self = self.start_tls().await?;
            }
        }
    }

    async fn smtp(mut self) -> io::Result<()> {
        self.say(&self.note("(smtp)").unwrap_or("220-a.test\r\n220 ready\r\n".into())).await?;
        loop {
            let command = self.line().await?;
            let verdict = |is_right| if is_right { "235 ok\r\n" } else { "535 Wrong.\r\n" }.into();
            let answer: String = match (self.note(&command), &*command) {
                (Some(answer), _) => answer,
                (_, "STARTTLS") => "220 go\r\n".into(),
                (_, "AUTH PLAIN" | "AUTH LOGIN") => {
                    verdict(self.authenticates(&command, "334").await?)
                }
                (_, "DATA") => self.receive().await?,
                _ if command.starts_with("EHLO ") => {
                    "250-a.test\r\n250 AUTH LOGIN PLAIN\r\n".into()
                }
                _ => "250 ok\r\n".into(),
            };
            self.say(&answer).await?;
            if command == "STARTTLS" && answer.starts_with("220") {
                self = self.start_tls().await?;
            }
        }
    }

    async fn receive(&mut self) -> io::Result<String> {
        self.say("354 go\r\n").await?;
        let mut message = String::new();
        loop {
            match self.line().await? {
                line if line == "." => break,
                line => message.extend([&line, "\r\n"]),
            }
        }
        self.state.lock().unwrap().sent.push(message);
        Ok(self.note(".").unwrap_or("250 queued as 7\r\n".into()))
    }
}

fn untagged(inbox: &[(&str, String)], command: &str) -> String {
    let words: Vec<_> = command.split([' ', ':']).collect();
    let number = |word: &str| word.parse::<usize>().unwrap();
    let fetch = |at: usize| Some(fetched(at, inbox.get(at.checked_sub(1)?)?, command));
    match words[..] {
        ["STATUS", ..] => {
            let unseen = inbox.iter().filter(|(flags, _)| flags.is_empty()).count();
            format!("* STATUS \"INBOX\" (UNSEEN {unseen})\r\n")
        }
        ["EXAMINE", ..] => format!("* {} EXISTS\r\n* OK [UIDVALIDITY 1] ok\r\n", inbox.len()),
        ["FETCH", first, last, ..] => {
            (number(first)..=number(last)).map(|at| fetch(at).unwrap()).collect()
        }
        ["UID", "FETCH", uid, ..] => fetch(number(uid).saturating_sub(100)).unwrap_or_default(),
        _ => String::new(),
    }
}

fn fetched(at: usize, (flags, text): &(&str, String), command: &str) -> String {
    let most = command.rsplit_once("<0.").map(|(_, rest)| rest.trim_end_matches(['>', ')']));
    let most = most.map_or(0, |most| most.parse().unwrap());
    let part = |name: &str, text: &str| {
        let text = &text[..text.len().min(most)];
        format!(" BODY[{name}]<0> {{{}}}\r\n{text}", text.len())
    };
    let parts = if command.contains("[TEXT]") {
        let (header, body) = text.split_once("\r\n\r\n").unwrap_or((text, ""));
        part("HEADER.FIELDS (FROM)", header) + &part("TEXT", body)
    } else if command.contains("[]") {
        part("", text)
    } else {
        format!(" RFC822.SIZE {}", text.len())
    };
    let date = "INTERNALDATE \" 2-Jan-2026 03:04:05 +0100\"";
    format!("* {at} FETCH (UID {} FLAGS ({flags}) {date}{parts})\r\n", at + 100)
}
