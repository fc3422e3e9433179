//! The host's one mail account.

use chattree_wit::host::email::Account;
use rusqlite::{Connection, OptionalExtension, params};

use super::{Result, Store, Writer};
use crate::{PluginId, ServiceError};

pub(crate) struct MailAccount {
    /// The plugin that set it up.
    pub(crate) owner: String,
    pub(crate) account: Account,
    /// Sealed.
    password: Vec<u8>,
}

impl Store {
    pub(crate) fn mail_account(&self) -> Result<Option<MailAccount>> {
        self.read(load)
    }

    /// Readies an account for [`Writer::replace_mail_account`]. It fails if the host has no key.
    pub(crate) fn seal_mail_account(
        &self,
        owner: &PluginId,
        account: &Account,
        password: &str,
    ) -> Result<MailAccount> {
        let password = self.vault.seal(&label(account), password)?;
        Ok(MailAccount { owner: owner.to_string(), account: account.clone(), password })
    }

    pub(crate) fn mail_password(&self, saved: &MailAccount) -> Result<String> {
        Ok(self.vault.open(&label(&saved.account), &saved.password)?)
    }

    /// The UIDVALIDITY that the account's inbox had when it was first opened.
    #[cfg(feature = "email")]
    pub(crate) fn first_uid_validity(&self, account: &Account) -> Result<Option<u32>> {
        self.read(|db| known_uid_validity(db, account))
    }
}

impl Writer<'_> {
    /// Replaces or removes the account, if it is `plugin`'s own or that of `agreed`, about which the
    /// user was asked.
    pub(crate) fn replace_mail_account(
        self,
        plugin: &PluginId,
        agreed: Option<String>,
        new: Option<&MailAccount>,
    ) -> Result<()> {
        self.commit(|db| {
            if let Some(MailAccount { owner, .. }) = load(db)?
                && owner != plugin.as_str()
                && agreed.as_ref() != Some(&owner)
            {
                let message =
                    format!("{owner} has just set up a mail account; try again to ask the user");
                return Err(ServiceError::Blocked(message).into());
            }
            // Entering the password again must not make old ids fit a newer numbering.
            let first_uid_validity =
                new.map(|new| known_uid_validity(db, &new.account)).transpose()?.flatten();
            db.execute("DELETE FROM mail_account", [])?;
            if let Some(MailAccount { owner, account, password }) = new {
                let Account { address, provider, imap_host, imap_port, smtp_host, smtp_port } =
                    account;
                db.execute(
                    "INSERT INTO mail_account VALUES(1, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    params![
                        owner,
                        address,
                        provider,
                        imap_host,
                        imap_port,
                        smtp_host,
                        smtp_port,
                        password,
                        first_uid_validity
                    ],
                )?;
            }
            Ok(())
        })
    }

    /// Stores `current` as the inbox's first UIDVALIDITY unless it has one, and gives the first.
    #[cfg(feature = "email")]
    pub(crate) fn init_uid_validity(self, account: &Account, current: u32) -> Result<u32> {
        const SET: &str = "UPDATE mail_account SET first_uid_validity = ?
                           WHERE address = ? AND imap_host = ? AND first_uid_validity IS NULL";
        self.commit(|db| {
            db.execute(SET, params![current, account.address, account.imap_host])?;
            Ok(known_uid_validity(db, account)?.unwrap_or(current))
        })
    }
}

/// Names the servers, so that editing the row cannot send the password to others.
fn label(Account { address, imap_host, smtp_host, .. }: &Account) -> String {
    format!("the password of {address} at {imap_host} and {smtp_host}")
}

fn load(db: &Connection) -> Result<Option<MailAccount>> {
    let saved = db.query_row("SELECT * FROM mail_account", [], |row| {
        let account = Account {
            address: row.get("address")?,
            provider: row.get("provider")?,
            imap_host: row.get("imap_host")?,
            imap_port: row.get("imap_port")?,
            smtp_host: row.get("smtp_host")?,
            smtp_port: row.get("smtp_port")?,
        };
        Ok(MailAccount { owner: row.get("plugin")?, account, password: row.get("password")? })
    });
    Ok(saved.optional()?)
}

fn known_uid_validity(db: &Connection, account: &Account) -> Result<Option<u32>> {
    const GET: &str =
        "SELECT first_uid_validity FROM mail_account WHERE address = ? AND imap_host = ?";
    let known = db.query_row(GET, [&account.address, &account.imap_host], |row| row.get(0));
    Ok(known.optional()?.flatten())
}
