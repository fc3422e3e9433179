//! As much of IMAP (RFC 3501) as it takes to read an inbox. Apart from the login, commands hold
//! only numbers, so a plugin cannot inject a command.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;

use super::response::{self, Item, literal_size};
use super::wire::{Connection, Protocol};
use crate::ServiceError;
use crate::network::Connector;
use crate::providers::{MailLogin, Result};

const IMAP: Protocol = Protocol { name: "IMAP", tls_port: 993, starttls_ports: &[143] };

const SUMMARY_FIELDS: &str = "FROM SUBJECT DATE CONTENT-TYPE CONTENT-TRANSFER-ENCODING";
/// How much of those fields, and likewise of the body, a listing fetches.
pub(super) const PREVIEW_BYTES: usize = 16 * 1024;

/// An item takes far more memory than the two bytes that it can take on the wire. A listing has
/// about twenty for each message.
const MAX_ITEMS: usize = 200_000;

/// What the server said about one message.
#[derive(Default)]
pub(super) struct Fetched {
    pub(super) uid: u32,
    pub(super) is_seen: bool,
    pub(super) arrived: Option<i64>,
    /// Set in a listing, where `content` is the start of the body and not the whole message.
    pub(super) header: Option<Vec<u8>>,
    pub(super) content: Option<Vec<u8>>,
    size: u32,
}

pub(super) struct Imap {
    connection: Connection,
    commands: u32,
    items_left: usize,
}

/// What the server said to a command.
struct CommandResult {
    /// Each without its `*`.
    responses: Vec<Vec<Item>>,
    /// From a status line that names it.
    uid_validity: Option<u32>,
    /// The status line's text, unless the status is OK.
    refusal: Option<String>,
}

/// An inbox that has been opened.
pub(super) struct Inbox {
    pub(super) count: u32,
    /// Changes when the server has numbered the messages anew.
    pub(super) uid_validity: Option<u32>,
}

impl Imap {
    pub(super) async fn log_in(connector: &Connector, login: &MailLogin) -> Result<Self> {
        let account = &login.account;
        let connection =
            Connection::open(connector, &IMAP, &account.imap_host, account.imap_port).await?;
        let mut imap = Self { connection, commands: 0, items_left: MAX_ITEMS };
        let greeting = String::from_utf8_lossy(&imap.connection.line().await?).into_owned();
        match &*status_of(&greeting, "*").unwrap_or_default() {
            "OK" => {}
            "PREAUTH" if imap.connection.is_secure() => return Ok(imap),
            // STARTTLS is not allowed once logged in.
            "PREAUTH" => return Err(imap.connection.refused_tls(&greeting)),
            "BYE" => {
                return Err(imap.connection.refusal(
                    "the connection",
                    &greeting,
                    "try again later",
                ));
            }
            _ => return Err(imap.connection.not_understood(&greeting)),
        }
        if !imap.connection.is_secure() {
            if let Some(text) = imap.run("STARTTLS", &[]).await?.refusal {
                return Err(imap.connection.refused_tls(&text));
            }
            imap.connection = imap.connection.start_tls(connector).await?;
        }
        imap.authenticate(login).await?;
        // NetEase opens no mailbox for a client that has not named itself. Others may refuse this.
        imap.run(r#"ID ("name" "chattree")"#, &[]).await?;
        Ok(imap)
    }

    async fn authenticate(&mut self, login: &MailLogin) -> Result<()> {
        let capabilities = self.run("CAPABILITY", &[]).await?.responses;
        let has = |name| capabilities.iter().flatten().any(|item| item.atom() == Some(name));
        let (user, password) = (&login.user_name, self.connection.secret(login.password.clone()));
        // LOGIN is the more widely offered, but its quoted strings hold only ASCII.
        let answer = if user.is_ascii() && password.is_ascii() && !has("LOGINDISABLED") {
            let escape = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"");
            let password = self.connection.secret(escape(&password));
            self.run(&format!("LOGIN \"{}\" \"{password}\"", escape(user)), &[]).await?
        } else if has("AUTH=LOGIN") && !has("AUTH=PLAIN") {
            let answers =
                [STANDARD.encode(user), self.connection.secret(STANDARD.encode(password))];
            self.run("AUTHENTICATE LOGIN", &answers).await?
        } else if has("AUTH=PLAIN") || !has("LOGINDISABLED") {
            let token = self.connection.plain_token(login);
            self.run("AUTHENTICATE PLAIN", &[token]).await?
        } else {
            return Err(self.connection.no_password_login());
        };
        answer.refusal.map_or(Ok(()), |text| Err(self.connection.refused_login(&text)))
    }

    pub(super) async fn log_out(self) {
        self.connection.close("end LOGOUT").await;
    }

    /// Comes before [`Self::open_inbox`], because STATUS is not for the open mailbox.
    pub(super) async fn count_unread(&mut self) -> Result<u32> {
        let answer = self.run_checked("STATUS INBOX (UNSEEN)").await?;
        let statuses = answer.responses.iter().filter(|it| is_named(it, 0, "STATUS"));
        let pairs = statuses.flat_map(|status| status.last().map_or(&[][..], Item::list).chunks(2));
        let count = pairs.rev().find(|pair| is_named(pair, 0, "UNSEEN"));
        count.and_then(|pair| pair.get(1)?.number()).ok_or_else(|| self.missing_count())
    }

    /// Opens the inbox read-only.
    pub(super) async fn open_inbox(&mut self) -> Result<Inbox> {
        let CommandResult { responses, uid_validity, .. } =
            self.run_checked("EXAMINE INBOX").await?;
        let exists = responses.iter().rfind(|it| is_named(it, 1, "EXISTS"));
        let count =
            exists.and_then(|it| it.first()?.number()).ok_or_else(|| self.missing_count())?;
        Ok(Inbox { count, uid_validity })
    }

    fn missing_count(&self) -> ServiceError {
        self.connection
            .failure("did not count the inbox; check that the account has IMAP turned on")
    }

    /// The starts of the last `count` of `total` messages, newest first.
    pub(super) async fn newest(&mut self, total: u32, count: usize) -> Result<Vec<Fetched>> {
        let count = total.min(count.try_into().unwrap_or(u32::MAX));
        if count == 0 {
            // An empty range cannot be written.
            return Ok(Vec::new());
        }
        self.connection.allow(u64::from(count) * 3 * PREVIEW_BYTES as u64);
        let command = format!(
            "FETCH {}:{total} (UID FLAGS INTERNALDATE BODY.PEEK[HEADER.FIELDS ({SUMMARY_FIELDS})]\
             <0.{PREVIEW_BYTES}> BODY.PEEK[TEXT]<0.{PREVIEW_BYTES}>)",
            total - count + 1
        );
        // A server also reports flags that other clients change meanwhile, on any message.
        self.fetch(&command, count as usize, |it| it.uid > 0 && it.header.is_some()).await
    }

    pub(super) async fn whole(&mut self, uid: u32, max_bytes: usize) -> Result<Option<Fetched>> {
        let too_large = || {
            ServiceError::LimitExceeded(format!(
                "the message has more than {max_bytes} bytes with its attachments; read it in a mail app"
            ))
        };
        match self.fetch_one(uid, "RFC822.SIZE").await? {
            None => return Ok(None),
            Some(message) if message.size as usize > max_bytes => return Err(too_large()),
            Some(_) => {}
        }
        // Some servers only estimate the size.
        let asked = u32::try_from(max_bytes.saturating_add(1)).unwrap_or(u32::MAX);
        self.connection.allow(asked.into());
        let message = self.fetch_one(uid, &format!("INTERNALDATE BODY.PEEK[]<0.{asked}>")).await?;
        match message.as_ref().and_then(|message| message.content.as_ref()) {
            Some(content) if content.len() > max_bytes => Err(too_large()),
            Some(_) => Ok(message),
            None => Ok(None),
        }
    }

    /// For a UID that is gone, a server says OK and nothing else.
    async fn fetch_one(&mut self, uid: u32, items: &str) -> Result<Option<Fetched>> {
        let command = format!("UID FETCH {uid} (UID {items})");
        Ok(self.fetch(&command, 1, |message| message.uid == uid).await?.pop())
    }

    /// The last `count` messages that are wanted, newest first.
    async fn fetch(
        &mut self,
        command: &str,
        count: usize,
        is_wanted: impl Fn(&Fetched) -> bool,
    ) -> Result<Vec<Fetched>> {
        let CommandResult { responses, refusal, .. } = self.run(command, &[]).await?;
        // By sequence number, because one message's items may come in several responses.
        let mut messages = BTreeMap::<u32, Fetched>::new();
        for response in responses.into_iter().filter(|it| is_named(it, 1, "FETCH")) {
            if let Ok([number, _, Item::List(items)]) = <[Item; 3]>::try_from(response) {
                messages.entry(number.number().unwrap_or(0)).or_default().merge(items);
            }
        }
        let wanted: Vec<_> = messages.into_values().rev().filter(is_wanted).take(count).collect();
        let Some(text) = refusal else { return Ok(wanted) };
        // When another client has deleted one of the messages, a server sends the rest and then NO.
        let upper = text.trim_start().to_ascii_uppercase();
        let is_gone = ["[EXPUNGEISSUED]", "[NONEXISTENT]"].iter().any(|code| upper.contains(code));
        match upper.starts_with("NO") && (is_gone || !wanted.is_empty()) {
            true => Ok(wanted),
            false => Err(self.refused(&text)),
        }
    }

    async fn run_checked(&mut self, command: &str) -> Result<CommandResult> {
        let answer = self.run(command, &[]).await?;
        match &answer.refusal {
            Some(text) => Err(self.refused(text)),
            None => Ok(answer),
        }
    }

    fn refused(&self, text: &str) -> ServiceError {
        self.connection.refusal("to show the inbox", text, "try again later")
    }

    /// Runs a command. The next of `continuations` is sent for each continuation request (`+`).
    async fn run(&mut self, command: &str, continuations: &[String]) -> Result<CommandResult> {
        self.commands += 1;
        let (tag, mut continuations) = (format!("c{}", self.commands), continuations.iter());
        self.connection.send(&format!("{tag} {command}")).await?;
        let mut answer = CommandResult { responses: Vec::new(), uid_validity: None, refusal: None };
        loop {
            let bytes = self.connection.line().await?;
            // A status line ends in free text, so it is not taken apart.
            let line = String::from_utf8_lossy(&bytes).into_owned();
            if let Some(status) = status_of(&line, &tag) {
                let refusal = (status != "OK").then(|| line[tag.len()..].to_owned());
                return Ok(CommandResult { refusal, ..answer });
            }
            match status_of(&line, "*").as_deref() {
                Some("BYE") => return Ok(CommandResult { refusal: Some(line), ..answer }),
                Some("OK" | "NO" | "BAD") => {
                    answer.uid_validity = uid_validity_in(&line).or(answer.uid_validity);
                }
                Some(_) => answer.responses.extend(self.data(bytes).await?),
                None if line.trim().is_empty() => {}
                None => match continuations.next().filter(|_| line.starts_with('+')) {
                    Some(continuation) => self.connection.send(continuation).await?,
                    None => return Err(self.connection.not_understood(&line)),
                },
            }
        }
    }

    /// Reads the rest of an untagged response. None if it cannot be parsed, as may happen with an
    /// unknown extension.
    async fn data(&mut self, mut line: Vec<u8>) -> Result<Option<Vec<Item>>> {
        let start = String::from_utf8_lossy(&line).into_owned();
        let mut whole = Vec::new();
        loop {
            whole.extend_from_slice(&line);
            let Some(size) = literal_size(&line) else { break };
            self.connection.bytes(size, &mut whole).await?;
            line = self.connection.line().await?;
        }
        let mut words = start.split_whitespace();
        let is_fetch = words.nth(2).is_some_and(|it| it.eq_ignore_ascii_case("FETCH"));
        match response::parse(&whole["* ".len()..], &mut self.items_left) {
            // Skipping it would hide a message.
            None if is_fetch => Err(self.connection.not_understood(&start)),
            items => Ok(items),
        }
    }
}

impl Fetched {
    fn merge(&mut self, items: Vec<Item>) {
        let mut items = items.into_iter();
        while let (Some(name), Some(value)) = (items.next(), items.next()) {
            match name.atom().unwrap_or_default() {
                "UID" => self.uid = value.number().unwrap_or(0),
                "RFC822.SIZE" => self.size = value.number().unwrap_or(0),
                "FLAGS" => self.is_seen = value.list().iter().any(|it| it.atom() == Some(r"\SEEN")),
                "INTERNALDATE" => {
                    let date = value.into_bytes().unwrap_or_default();
                    let arrived = Timestamp::strptime("%d-%b-%Y %H:%M:%S %z", date.trim_ascii());
                    self.arrived = arrived.ok().map(Timestamp::as_millisecond);
                }
                name if name.starts_with("BODY[HEADER") => {
                    self.header = Some(value.into_bytes().unwrap_or_default());
                }
                name if name.starts_with("BODY[") => self.content = value.into_bytes(),
                _ => {}
            }
        }
    }
}

fn is_named(items: &[Item], index: usize, name: &str) -> bool {
    items.get(index).and_then(Item::atom) == Some(name)
}

/// The word after `tag`, in upper case, if the line has that tag.
fn status_of(line: &str, tag: &str) -> Option<String> {
    let rest = line.strip_prefix(tag)?.strip_prefix(' ')?;
    rest.split_whitespace().next().map(str::to_ascii_uppercase)
}

fn uid_validity_in(status_line: &str) -> Option<u32> {
    let line = status_line.to_ascii_uppercase();
    line.split_once("[UIDVALIDITY ")?.1.split_once(']')?.0.trim().parse().ok()
}
