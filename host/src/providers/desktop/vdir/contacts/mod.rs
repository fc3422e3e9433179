//! An address book of `.vcf` files.

mod query;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use calcard::vcard::VCard;

use query::{Query, fold};

use super::Ids;
use super::folder::{self, Files, Format, Root};
use super::line::Line;
use super::outline::{self, Block, escaped};
use crate::base::text::quoted;
use crate::base::{blocking, random};
use crate::providers::{Contact, ContactChanges, ContactsProvider, Result};
use crate::{Caller, ServiceError};

/// Contacts in the `.vcf` files of a folder and of the folders right inside it.
#[derive(Clone)]
pub struct VdirContacts {
    folder: Root,
    files: Arc<Files<Cards>>,
}

struct Cards(Vec<Card>);

struct Card {
    contact: Contact,
    /// The name, and then the phones, addresses and other names, as a search sees them.
    folded: Vec<String>,
}

impl VdirContacts {
    /// The folder is created with its first contact.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Root::new(folder.into()), files: Arc::new(Files::new()) }
    }

    /// Warns if the folder does not exist when it is read, as a mistyped one would not.
    #[must_use]
    pub fn expect_folder(self) -> Self {
        Self { folder: self.folder.expected(), ..self }
    }

    fn read(&self) -> Result<Vec<(PathBuf, Arc<Cards>)>> {
        let mut files = self.files.read(&self.folder.path)?;
        for (book, _) in self.folder.list()?.iter().filter(|(_, it)| it.is_dir()) {
            match self.files.read(book) {
                Ok(more) => files.extend(more),
                Err(error) => tracing::warn!("{book:?}: skipped, because {}", error.message()),
            }
        }
        Ok(files)
    }

    fn matching(&self, query: &str, limit: usize) -> Result<Vec<Contact>> {
        let (files, query) = (self.read()?, Query::new(query));
        let mut cards: Vec<&Card> = files.iter().flat_map(|(_, cards)| &cards.0).collect();
        cards.retain(|card| query.finds(&card.folded, &card.contact.phones));
        cards.sort_by_key(|card| &card.folded);
        Ok(cards.into_iter().take(limit).map(|card| card.contact.clone()).collect())
    }

    fn change(&self, id: &str, changes: &ContactChanges) -> Result<()> {
        let unknown = || {
            ServiceError::NotFound(format!("no contact has the id {}; search for it", quoted(id)))
        };
        let files = self.read()?;
        let has_it = |cards: &Cards| cards.0.iter().any(|card| card.contact.id == id);
        let (path, _) = files.iter().find(|(_, cards)| has_it(cards)).ok_or_else(unknown)?;
        self.files.change(path, |file_name, bytes| {
            let cards = entries(file_name, bytes).unwrap_or_default();
            let (_, uid, block) = cards.iter().find(|(it, ..)| it == id).ok_or_else(unknown)?;
            let edit = (block.span.clone(), changed(block, bytes, uid, changes));
            Ok(Some(outline::splice(bytes, 0..bytes.len(), vec![edit])))
        })
    }
}

#[async_trait]
impl ContactsProvider for VdirContacts {
    async fn search(&self, _: &Caller, query: &str, limit: usize) -> Result<Vec<Contact>> {
        let (this, query) = (self.clone(), query.to_owned());
        blocking(move || this.matching(&query, limit)).await
    }

    async fn create(
        &self,
        _: &Caller,
        display_name: String,
        phones: Vec<String>,
        emails: Vec<String>,
    ) -> Result<Contact> {
        let uid = random::id("");
        let mut lines = vec!["BEGIN:VCARD".into(), "VERSION:3.0".into(), format!("UID:{uid}")];
        lines.extend(name_lines(&display_name, ""));
        lines.extend(phones.iter().map(|phone| format!("TEL:{}", escaped(phone))));
        lines.extend(emails.iter().map(|email| format!("EMAIL:{}", escaped(email))));
        lines.push("END:VCARD".into());
        let path = self.folder.path.join(format!("{uid}.vcf"));
        let id = Ids::new(&folder::name(&path), []).id(&uid);
        blocking(move || folder::create(&path, &outline::folded(&lines, "\r\n"))).await?;
        Ok(Contact { id, display_name, phones, emails })
    }

    async fn update(&self, _: &Caller, id: &str, changes: ContactChanges) -> Result<()> {
        let (this, id) = (self.clone(), id.to_owned());
        blocking(move || this.change(&id, &changes)).await
    }
}

impl Format for Cards {
    const EXTENSION: &str = "vcf";

    fn parse(file_name: &str, bytes: &[u8], warn: &mut dyn FnMut(String)) -> Result<Self, String> {
        let is_group = |block: &Block| {
            let kind = block.value("KIND").or_else(|| block.value("X-ADDRESSBOOKSERVER-KIND"));
            kind.is_some_and(|kind| kind.eq_ignore_ascii_case("group"))
        };
        let people = entries(file_name, bytes)?.into_iter().filter(|(.., block)| !is_group(block));
        let read = |(id, _, block): (String, String, Block)| {
            let name = || quoted(block.value("FN").or(block.value("N")).unwrap_or_default());
            let skip =
                |problem| warn(format!("the contact {} is skipped, because {problem}", name()));
            check(&block).map_err(skip).ok().and_then(|()| card(id, &block))
        };
        Ok(Self(people.filter_map(read).collect()))
    }
}

/// Each card with its id and UID.
fn entries(file_name: &str, bytes: &[u8]) -> Result<Vec<(String, String, Block)>, String> {
    let cards = outline::parse(bytes, "VCARD")?;
    let mut ids = Ids::new(file_name, &cards);
    let entry = |block| {
        let uid = ids.uid(&block);
        (ids.id(&uid), uid, block)
    };
    Ok(cards.into_iter().map(entry).collect())
}

fn check(block: &Block) -> Result<(), String> {
    block.check_closed()?;
    block.check_not_merged("VERSION", &["FN", "N"])?;
    // The others only stand in for a missing `FN`.
    let has_name = !values(block, "FN").is_empty();
    let is_needed = |name: &str| {
        matches!(name, "FN" | "TEL" | "EMAIL") || !has_name && matches!(name, "N" | "ORG")
    };
    block
        .lines
        .iter()
        .filter(|line| is_needed(&line.name))
        .try_for_each(|line| line.decoded().map(drop))
}

/// None for a card with no name, organisation, address or phone.
fn card(id: String, block: &Block) -> Option<Card> {
    let (phones, emails) = (values(block, "TEL"), values(block, "EMAIL"));
    let display_name =
        ["FN", "N", "ORG", "EMAIL", "TEL"].iter().flat_map(|it| values(block, it)).next()?;
    let other_names = [values(block, "N"), values(block, "NICKNAME")].concat();
    let texts = [&display_name].into_iter().chain(&phones).chain(&emails).chain(&other_names);
    let folded = texts.map(|it| fold(it)).collect();
    Some(Card { contact: Contact { id, display_name, phones, emails }, folded })
}

fn values(block: &Block, name: &str) -> Vec<String> {
    block.lines.iter().filter(|line| line.name == name).filter_map(value).collect()
}

/// A line's value for people, unless it is empty.
fn value(line: &Line) -> Option<String> {
    // Family name, given name, middle names, prefix and suffix, in the order that they are said.
    const SPOKEN_ORDER: [usize; 5] = [3, 1, 2, 0, 4];
    let card =
        VCard::parse(format!("BEGIN:VCARD\r\n{}\r\nEND:VCARD\r\n", line.decoded().ok()?)).ok()?;
    let part = |nth: usize| Some(card.entries.first()?.values.get(nth)?.as_text()?.trim());
    let text = match line.name.as_str() {
        "N" => SPOKEN_ORDER
            .into_iter()
            .filter_map(part)
            .filter(|it| !it.is_empty())
            .collect::<Vec<_>>()
            .join(" "),
        "TEL" => part(0)?.trim_start_matches("tel:").into(),
        _ => part(0)?.into(),
    };
    (!text.is_empty()).then_some(text)
}

/// The card's bytes after `changes`. An unchanged phone or address keeps its line, and so its type
/// and label.
fn changed(block: &Block, bytes: &[u8], uid: &str, changes: &ContactChanges) -> Vec<u8> {
    let charset = if block.value("VERSION") == Some("2.1") { ";CHARSET=UTF-8" } else { "" };
    let (mut added, mut dropped) = (Vec::new(), Vec::new());
    let lines = |name| block.lines.iter().filter(move |line| line.name == name);
    if let Some(name) = &changes.display_name
        && values(block, "FN").first() != Some(name)
    {
        dropped.extend(lines("FN").chain(lines("N")));
        added.extend(name_lines(name, charset));
    }
    for (name, wanted) in [("TEL", &changes.phones), ("EMAIL", &changes.emails)] {
        let (Some(wanted), present) = (wanted, values(block, name)) else { continue };
        dropped
            .extend(lines(name).filter(|line| value(line).is_none_or(|it| !wanted.contains(&it))));
        let new = wanted.iter().filter(|value| !present.contains(value));
        added.extend(new.map(|value| format!("{name}:{}", escaped(value))));
    }
    if block.value("UID").is_none() {
        dropped.extend(lines("UID"));
        added.push(format!("UID:{uid}"));
    }
    let goes_with = |line: &Line, gone: &Line| {
        std::ptr::eq(line, gone)
            || line.name == "X-ABLABEL" && line.group().is_some() && line.group() == gone.group()
    };
    block.rewritten(bytes, |line| dropped.iter().any(|gone| goes_with(line, gone)), &added)
}

/// Phones show `N` rather than `FN`, so the two must agree.
fn name_lines(name: &str, parameters: &str) -> [String; 2] {
    let (given, family) = name.trim().rsplit_once(' ').unwrap_or((name, ""));
    [
        format!("FN{parameters}:{}", escaped(name)),
        format!("N{parameters}:{};{};;;", escaped(family), escaped(given)),
    ]
}

impl fmt::Debug for VdirContacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VdirContacts").field("folder", &self.folder.path).finish_non_exhaustive()
    }
}
