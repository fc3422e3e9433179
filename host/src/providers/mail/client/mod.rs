//! The built-in mail client: IMAP and SMTP over TLS, through the guarded connector.
//!
//! Libraries parse and build messages. The two protocols are implemented here, because a plugin
//! chooses the server, and the libraries' clients trust the server: they allocate whatever size it
//! announces, or panic on a blank line.

mod compose;
mod html;
mod id;
mod imap;
mod mime;
mod response;
mod smtp;
mod wire;

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Semaphore;

use crate::base::blocking;
use crate::base::text::quoted;
use crate::network::Connector;
use crate::providers::{Mail, MailLogin, MailProvider, MailServer, Mailbox, OutgoingMail, Result};
use crate::store::Store;
use crate::{Caller, Clock, ServiceError};
use id::MessageId;
use imap::{Imap, Inbox};
use smtp::Smtp;

/// Servers refuse an account that opens more than ten or fifteen connections, counting the user's
/// own mail apps.
const CONNECTIONS: usize = 4;

pub(crate) struct Client {
    connector: Arc<Connector>,
    store: Arc<Store>,
    clock: Clock,
    read_bytes: usize,
    connection_slots: Semaphore,
}

impl Client {
    pub(crate) fn new(
        connector: Arc<Connector>,
        store: Arc<Store>,
        clock: Clock,
        read_bytes: usize,
    ) -> Self {
        Self { connector, store, clock, read_bytes, connection_slots: Semaphore::new(CONNECTIONS) }
    }

    /// The UIDVALIDITY to put in message ids, or None while it is the first that the host saw.
    async fn numbering(&self, login: &MailLogin, inbox: &Inbox) -> Result<Option<u32>> {
        let Some(current) = inbox.uid_validity else { return Ok(None) };
        let first = match self.store.first_uid_validity(&login.account)? {
            Some(first) => first,
            None => self.store.writer().await?.init_uid_validity(&login.account, current)?,
        };
        Ok((current != first).then_some(current))
    }
}

#[async_trait]
impl MailProvider for Client {
    async fn log_in(&self, _: &Caller, login: &MailLogin, server: MailServer) -> Result<()> {
        match server {
            MailServer::Incoming => Imap::log_in(&self.connector, login).await?.log_out().await,
            MailServer::Outgoing => Smtp::log_in(&self.connector, login).await?.quit().await,
        }
        Ok(())
    }

    async fn inbox(&self, _: &Caller, login: &MailLogin, count: usize) -> Result<Mailbox> {
        let _slot = self.connection_slots.acquire().await;
        let mut imap = Imap::log_in(&self.connector, login).await?;
        let unread_count = imap.count_unread().await?;
        let inbox = imap.open_inbox().await?;
        let (total_count, numbering) = (inbox.count, self.numbering(login, &inbox).await?);
        let newest = imap.newest(total_count, count).await?;
        imap.log_out().await;
        let summary =
            move |it: imap::Fetched| mime::summary(MessageId { uid: it.uid, numbering }, it);
        let messages = blocking(move || newest.into_iter().map(summary).collect()).await;
        Ok(Mailbox { address: login.account.address.clone(), unread_count, total_count, messages })
    }

    async fn read(&self, _: &Caller, login: &MailLogin, id: &str) -> Result<Mail> {
        let missing = || {
            let id = quoted(id);
            ServiceError::NotFound(format!(
                "the inbox has no message {id}; take an id from a listing"
            ))
        };
        let wanted = MessageId::parse(id).ok_or_else(missing)?;
        let _slot = self.connection_slots.acquire().await;
        let mut imap = Imap::log_in(&self.connector, login).await?;
        let inbox = imap.open_inbox().await?;
        let message = match self.numbering(login, &inbox).await? == wanted.numbering {
            true => imap.whole(wanted.uid, self.read_bytes).await,
            false => Ok(None),
        };
        imap.log_out().await;
        let message = message?.ok_or_else(missing)?;
        Ok(blocking(move || mime::mail(wanted, message)).await)
    }

    async fn send(&self, _: &Caller, login: &MailLogin, mail: OutgoingMail) -> Result<String> {
        let _slot = self.connection_slots.acquire().await;
        let (from, now) = (login.account.address.clone(), self.clock.millis());
        let encoded = blocking(move || compose::encode(&from, mail, now)).await?;
        let mut smtp = Smtp::log_in(&self.connector, login).await?;
        let answer = smtp.send(&encoded).await?;
        smtp.quit().await;
        Ok(answer)
    }
}
