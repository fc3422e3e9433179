//! A mail server that takes any login.

use async_trait::async_trait;
use chattree_host::providers::{
    Mail, MailLogin, MailProvider, MailServer, MailSummary, Mailbox, OutgoingMail,
};
use chattree_host::{Caller, ServiceError};
use serde::Deserialize;
use serde_json::json;

use super::{Result, Script};

const SNIPPET_CHARS: usize = 100;

/// An item of `device.inbox`. Its id is its position, from 1.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::scenario) struct InboxMessage {
    sender: String,
    subject: String,
    body: String,
    unread: bool,
}

impl Script {
    fn letters(&self) -> Vec<(String, InboxMessage)> {
        let inbox = self.state().answers.device.inbox.clone().unwrap_or_default();
        (1_usize..).map(|position| position.to_string()).zip(inbox).collect()
    }
}

#[async_trait]
impl MailProvider for Script {
    async fn log_in(&self, _: &Caller, _: &MailLogin, _: MailServer) -> Result<()> {
        Ok(())
    }

    async fn inbox(&self, _: &Caller, login: &MailLogin, count: usize) -> Result<Mailbox> {
        let letters = self.letters();
        let unread = letters.iter().filter(|(_, letter)| letter.unread).count();
        let summarize = |(id, letter): (String, InboxMessage)| MailSummary {
            id,
            snippet: letter.body.chars().take(SNIPPET_CHARS).collect(),
            sender: letter.sender,
            subject: letter.subject,
            date: None,
            unread: letter.unread,
        };
        Ok(Mailbox {
            address: login.account.address.clone(),
            unread_count: u32::try_from(unread).unwrap_or(u32::MAX),
            total_count: u32::try_from(letters.len()).unwrap_or(u32::MAX),
            messages: letters.into_iter().take(count).map(summarize).collect(),
        })
    }

    async fn read(&self, _: &Caller, login: &MailLogin, id: &str) -> Result<Mail> {
        let found = self.letters().into_iter().find(|(known, _)| known == id);
        let (id, InboxMessage { sender, subject, body, .. }) =
            found.ok_or_else(|| ServiceError::NotFound("the inbox has no such message".into()))?;
        Ok(Mail { id, sender, to: vec![login.account.address.clone()], subject, date: None, body })
    }

    async fn send(&self, _: &Caller, _: &MailLogin, mail: OutgoingMail) -> Result<String> {
        let OutgoingMail { to, cc, subject, body } = mail;
        self.note(json!({"type": "mail", "to": to, "cc": cc, "subject": subject, "body": body}))?;
        Ok("250 OK".into())
    }
}
