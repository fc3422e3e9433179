//! The account as the store keeps it.

use chattree_wit::host::email::Account;
use rusqlite::{Connection, OptionalExtension, params};

use crate::providers::MailLogin;
use crate::services::Result;
use crate::store::{StoreError, Vault};
use crate::{PluginId, ServiceError};

pub(super) struct Saved {
    /// The plugin that set it up.
    pub(super) owner: String,
    pub(super) account: Account,
    password: Vec<u8>,
}

impl Saved {
    pub(super) fn seal(vault: &Vault, owner: &PluginId, login: &MailLogin) -> Result<Self> {
        let password = vault.seal(&label(&login.account), &login.password)?;
        Ok(Self { owner: owner.to_string(), account: login.account.clone(), password })
    }

    pub(super) fn password(&self, vault: &Vault) -> Result<String> {
        vault.open(&label(&self.account), &self.password)
    }
}

/// Names the servers, so that editing the row cannot send the password to others.
fn label(Account { address, imap_host, smtp_host, .. }: &Account) -> String {
    format!("the password of {address} at {imap_host} and {smtp_host}")
}

pub(super) fn load(db: &Connection) -> Result<Option<Saved>, StoreError> {
    let saved = db.query_row("SELECT * FROM mail_account", [], |row| {
        let account = Account {
            address: row.get("address")?,
            provider: row.get("provider")?,
            imap_host: row.get("imap_host")?,
            imap_port: row.get("imap_port")?,
            smtp_host: row.get("smtp_host")?,
            smtp_port: row.get("smtp_port")?,
        };
        Ok(Saved { owner: row.get("plugin")?, account, password: row.get("password")? })
    });
    Ok(saved.optional()?)
}

/// Replaces or removes the account, if it is `plugin`'s own or that of `agreed`, about which the
/// user was asked.
pub(super) fn replace(
    db: &Connection,
    plugin: &PluginId,
    agreed: Option<String>,
    new: Option<&Saved>,
) -> Result<(), StoreError> {
    if let Some(Saved { owner, .. }) = load(db)?
        && owner != plugin.as_str()
        && agreed.as_ref() != Some(&owner)
    {
        let message = format!("{owner} has just set up a mail account; try again to ask the user");
        return Err(ServiceError::Blocked(message).into());
    }
    // Entering the password again must not make old ids fit a newer numbering.
    let first_uid_validity =
        new.map(|new| known_uid_validity(db, &new.account)).transpose()?.flatten();
    db.execute("DELETE FROM mail_account", [])?;
    if let Some(Saved { owner, account, password }) = new {
        let Account { address, provider, imap_host, imap_port, smtp_host, smtp_port } = account;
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
}

/// The UIDVALIDITY that the account's inbox had when it was first opened, which may be now.
#[cfg(feature = "email")]
pub(super) fn first_uid_validity(
    store: &crate::store::Store,
    account: &Account,
    current: u32,
) -> Result<u32, StoreError> {
    const SET: &str = "UPDATE mail_account SET first_uid_validity = ?
                       WHERE address = ? AND imap_host = ? AND first_uid_validity IS NULL";
    if let Some(first) = store.read(|db| known_uid_validity(db, account))? {
        return Ok(first);
    }
    store.write(|db| {
        db.execute(SET, params![current, account.address, account.imap_host])?;
        Ok(known_uid_validity(db, account)?.unwrap_or(current))
    })
}

fn known_uid_validity(db: &Connection, account: &Account) -> Result<Option<u32>, StoreError> {
    const GET: &str =
        "SELECT first_uid_validity FROM mail_account WHERE address = ? AND imap_host = ?";
    let known = db.query_row(GET, [&account.address, &account.imap_host], |row| row.get(0));
    Ok(known.optional()?.flatten())
}
