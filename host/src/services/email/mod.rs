//! The host's mail account.

mod arguments;
mod presets;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use chattree_wit::host::email::{Account, AccountSetup, Mail, Mailbox, OutgoingMail};
use futures::future::BoxFuture;
use parking_lot::Mutex;

use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::limits::EmailLimits;
use crate::network::within;
use crate::providers::{MailLogin, MailProvider, MailServer};
use crate::store::{MailAccount, Store};
use crate::{Caller, Clock, PluginId, ServiceError};

/// How long a refusal by the user is remembered, so that a plugin cannot keep asking.
const REFUSAL_MS: u64 = 60_000;

bind!(email {
    async fn configure(setup: AccountSetup) -> Result<Account> = [EmailRead | EmailSend];
    async fn inbox(limit: Option<u32>) -> Result<Mailbox> = [EmailRead];
    async fn read(id: String) -> Result<Mail> = [EmailRead];
    async fn send(mail: OutgoingMail) -> Result<String> = [EmailSend];
    async fn disconnect() -> Result<()> = [EmailRead | EmailSend];
});

pub(crate) struct Email {
    provider: Option<Arc<dyn MailProvider>>,
    store: Arc<Store>,
    user_names: HashMap<String, String>,
    limits: EmailLimits,
    clock: Clock,
    /// When the user last refused each plugin.
    refusals: Mutex<HashMap<PluginId, i64>>,
}

impl Service for Email {
    fn new(dependencies: &Dependencies) -> Self {
        let provider = dependencies.providers.built().mail.clone();
        #[cfg(feature = "email")]
        let provider = provider.or_else(|| {
            let Dependencies { connector, store, clock, limits, .. } = dependencies;
            Some(Arc::new(crate::providers::mail::client::Client::new(
                connector.clone(),
                store.clone(),
                clock.clone(),
                limits.email.read_bytes,
            )))
        });
        Self {
            provider,
            store: dependencies.store.clone(),
            user_names: dependencies.mail_user_names.clone(),
            limits: dependencies.limits.email,
            clock: dependencies.clock.clone(),
            refusals: Mutex::default(),
        }
    }
}

impl Email {
    async fn configure(&self, caller: &Caller, setup: AccountSetup) -> Result<Account> {
        let provider = self.provider()?;
        arguments::password(&setup.password)?;
        // Test the SMTP server only if the plugin named it. A wrong guess at it must not stop the
        // plugin from reading mail.
        let names_outgoing = setup.smtp_host.is_some() || setup.smtp_port.is_some();
        let login = self.login_to(presets::complete(&setup)?, setup.password)?;
        let saved =
            self.store.seal_mail_account(caller.plugin_id(), &login.account, &login.password)?;

        let change =
            format!("replace it with {} at {}", saved.account.address, saved.account.imap_host);
        let owner = self.confirm_change(caller, &change).await?;
        let incoming = provider.log_in(caller, &login, MailServer::Incoming);
        self.with_timeout(caller, "logging in to the IMAP server", incoming).await?;
        if names_outgoing {
            let outgoing = provider.log_in(caller, &login, MailServer::Outgoing);
            self.with_timeout(caller, "logging in to the SMTP server", outgoing).await?;
        }
        self.store.writer().await?.replace_mail_account(caller.plugin_id(), owner, Some(&saved))?;
        Ok(login.account)
    }

    async fn inbox(&self, caller: &Caller, limit: Option<u32>) -> Result<Mailbox> {
        let (provider, login) = (self.provider()?, self.login()?);
        let count =
            check::result_count(limit, self.limits.default_results, self.limits.max_results);
        let listing = provider.inbox(caller, &login, count);
        let mut mailbox = self.with_timeout(caller, "listing the inbox", listing).await?;
        mailbox.messages.truncate(count);
        Ok(mailbox)
    }

    async fn read(&self, caller: &Caller, id: String) -> Result<Mail> {
        let (provider, login) = (self.provider()?, self.login()?);
        let reading = provider.read(caller, &login, &id);
        let mail = self.with_timeout(caller, "reading the message", reading).await?;
        // Count characters, not bytes: decoding to UTF-8 can enlarge a message that was within the
        // limit.
        check::chars("a message that is read", &mail.body, self.limits.read_bytes)?;
        Ok(mail)
    }

    async fn send(&self, caller: &Caller, mail: OutgoingMail) -> Result<String> {
        arguments::outgoing(&mail, &self.limits)?;
        let (provider, login) = (self.provider()?, self.login()?);
        let sending = provider.send(caller, &login, mail);
        self.with_timeout(caller, "sending the message, which may still arrive,", sending).await
    }

    async fn disconnect(&self, caller: &Caller) -> Result<()> {
        let owner = self.confirm_change(caller, "disconnect it").await?;
        Ok(self.store.writer().await?.replace_mail_account(caller.plugin_id(), owner, None)?)
    }

    fn provider(&self) -> Result<&dyn MailProvider> {
        self.provider.as_deref().ok_or_else(|| {
            ServiceError::Unsupported(
                "this host has no mail client; build it with the feature `email`, or give it a \
                 `MailProvider`"
                    .into(),
            )
        })
    }

    fn login(&self) -> Result<MailLogin> {
        let saved = self.store.mail_account()?.ok_or_else(|| {
            ServiceError::Unsupported(
                "no mail account is set up; configure one with its address and password".into(),
            )
        })?;
        let password = self.store.mail_password(&saved)?;
        self.login_to(saved.account, password)
    }

    fn login_to(&self, account: Account, password: String) -> Result<MailLogin> {
        let named = self.user_names.get(&account.address.to_lowercase());
        let user_name = named.unwrap_or(&account.address).clone();
        arguments::one_line("the configured login name", &user_name)?;
        Ok(MailLogin { account, user_name, password })
    }

    /// If another plugin set up the account, asks the user to allow the change, and returns that
    /// plugin's id. Returns `None` if there was no need to ask.
    async fn confirm_change(&self, caller: &Caller, change: &str) -> Result<Option<String>> {
        let (plugin, saved) = (caller.plugin_id(), self.store.mail_account()?);
        let Some(MailAccount { owner, account, .. }) =
            saved.filter(|it| it.owner != plugin.as_str())
        else {
            return Ok(None);
        };
        let now = self.clock.millis();
        self.refusals.lock().retain(|_, at| at.abs_diff(now) < REFUSAL_MS);
        if !self.refusals.lock().contains_key(plugin) {
            let address = account.address;
            let question =
                format!("{owner} set up the mail account {address}. Let {plugin} {change}?");
            let agrees = caller.confirm(&question).await.ok_or_else(|| {
                ServiceError::Blocked(format!(
                    "{owner} set up the mail account, and nobody can be asked here whether to change \
                     it; disconnect it through that plugin, or try again where the user can answer"
                ))
            })?;
            if agrees {
                return Ok(Some(owner));
            }
            self.refusals.lock().insert(plugin.clone(), self.clock.millis());
        }
        Err(ServiceError::Blocked(format!(
            "{owner} set up the mail account, and the user has not agreed to change it; disconnect \
             it through that plugin, or ask again in a minute"
        )))
    }

    /// Runs `work` with a timeout that ends a little before the call's deadline, so that the plugin
    /// gets an error that names the cause.
    async fn with_timeout<T>(
        &self,
        caller: &Caller,
        what: &str,
        work: BoxFuture<'_, Result<T>>,
    ) -> Result<T> {
        let timeout = Duration::from_millis(self.limits.timeout_ms);
        within(caller, timeout.min(caller.time_left() / 10 * 9), what, work).await
    }
}
