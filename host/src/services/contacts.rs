//! The user's address book.

use std::sync::Arc;

use chattree_wit::host::contacts::{Contact, ContactChanges};

use super::creations::Creations;
use super::{Dependencies, Result, Service, bind};
use crate::base::check;
use crate::providers::{ContactsProvider, CurrentProviders};
use crate::{Caller, ServiceError};

bind!(contacts {
    async fn search(query: String, limit: Option<u32>) -> Result<Vec<Contact>> = [ContactsRead];
    async fn create(display_name: String, phones: Vec<String>, emails: Vec<String>) -> Result<Contact> = [ContactsCreate];
    async fn update(id: String, changes: ContactChanges) -> Result<()> = [ContactsUpdate];
});

pub(crate) struct Contacts {
    providers: CurrentProviders,
    creations: Creations,
    value_chars: usize,
    max_count: usize,
}

impl Service for Contacts {
    fn new(dependencies: &Dependencies) -> Self {
        Self {
            providers: dependencies.providers.clone(),
            creations: Creations::new(dependencies, "contacts"),
            value_chars: dependencies.limits.notes.title_chars,
            max_count: dependencies.limits.device.contacts,
        }
    }
}

impl Contacts {
    fn provider(&self) -> Result<Arc<dyn ContactsProvider>> {
        let message = "this host has no address book; its application must provide one";
        self.providers
            .get(|it| &it.contacts)
            .ok_or_else(|| ServiceError::Unsupported(message.into()))
    }

    async fn search(
        &self,
        caller: &Caller,
        query: String,
        limit: Option<u32>,
    ) -> Result<Vec<Contact>> {
        check::chars("a search for contacts", &query, self.value_chars)?;
        let limit = check::result_count(limit, self.max_count, self.max_count);
        let mut contacts = self.provider()?.search(caller, query.trim(), limit).await?;
        contacts.truncate(limit);
        Ok(contacts)
    }

    async fn create(
        &self,
        caller: &Caller,
        display_name: String,
        mut phones: Vec<String>,
        mut emails: Vec<String>,
    ) -> Result<Contact> {
        self.check(Some(&display_name), Some(&mut phones), Some(&mut emails))?;
        let provider = self.provider()?;
        let create = provider.create(caller, display_name, phones, emails);
        self.creations.count(caller, create, |contact| &contact.id).await
    }

    async fn update(&self, caller: &Caller, id: String, mut changes: ContactChanges) -> Result<()> {
        let ContactChanges { display_name, phones, emails } = &mut changes;
        self.check(display_name.as_deref(), phones.as_mut(), emails.as_mut())?;
        self.provider()?.update(caller, &id, changes).await
    }

    /// Also drops blank values, which forms and models send for fields that they leave empty.
    fn check(
        &self,
        name: Option<&str>,
        phones: Option<&mut Vec<String>>,
        emails: Option<&mut Vec<String>>,
    ) -> Result<()> {
        if let Some(name) = name {
            check::not_blank("a contact's name", name)?;
            check::chars("a contact's name", name, self.value_chars)?;
        }
        for (values, one, many) in
            [(phones, "a phone", "phones"), (emails, "an address", "addresses")]
        {
            let Some(values) = values else { continue };
            check::amount("a contact", values.len(), self.max_count, many)?;
            values.iter().try_for_each(|value| check::chars(one, value, self.value_chars))?;
            values.retain(|value| !value.trim().is_empty());
        }
        Ok(())
    }
}
