//! Reading and sending mail.

pub(crate) mod address;
#[cfg(feature = "email")]
pub(crate) mod client;

use std::fmt;

use async_trait::async_trait;
pub use chattree_wit::host::email::{
    Account as MailAccount, Mail, MailSummary, Mailbox, OutgoingMail,
};

use crate::{Caller, ServiceError};

/// An account with its password.
#[derive(Clone)]
#[non_exhaustive]
pub struct MailLogin {
    /// The address and the servers.
    pub account: MailAccount,
    /// What to log in as: the address, unless
    /// [`HostBuilder::mail_user_name`](crate::HostBuilder::mail_user_name) gives another.
    pub user_name: String,
    /// Keep it out of logs and errors.
    pub password: String,
}

impl MailLogin {
    /// A login as the account's address, to test a provider with.
    pub fn new(account: MailAccount, password: impl Into<String>) -> Self {
        Self { user_name: account.address.clone(), account, password: password.into() }
    }
}

impl fmt::Debug for MailLogin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MailLogin").field("account", &self.account).finish_non_exhaustive()
    }
}

/// One of an account's two servers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MailServer {
    /// The one that holds the inbox.
    Incoming,
    /// The one that sends.
    Outgoing,
}

/// Talks to mail servers. The host keeps the account, and hands it over with each request.
///
/// A plugin chose the servers. The built-in client reaches them through the host's address guard,
/// which a replacement does not pass through.
#[async_trait]
pub trait MailProvider: Send + Sync + 'static {
    /// Succeeds if `server` takes the login. The host saves an account only after that.
    async fn log_in(
        &self,
        caller: &Caller,
        login: &MailLogin,
        server: MailServer,
    ) -> Result<(), ServiceError>;

    /// The counts and the newest `count` messages, of which it marks none as read.
    async fn inbox(
        &self,
        caller: &Caller,
        login: &MailLogin,
        count: usize,
    ) -> Result<Mailbox, ServiceError>;

    /// One message. `id` is any text from a plugin.
    async fn read(
        &self,
        caller: &Caller,
        login: &MailLogin,
        id: &str,
    ) -> Result<Mail, ServiceError>;

    /// Sends to all recipients or to none, and gives the server's answer. The recipients and the
    /// subject hold no line breaks.
    async fn send(
        &self,
        caller: &Caller,
        login: &MailLogin,
        mail: OutgoingMail,
    ) -> Result<String, ServiceError>;
}
