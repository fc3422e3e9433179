//! Calendars and contacts in folders of `.ics` and `.vcf` files.
//!
//! calcard reads the values. Changes are spliced into the file's own bytes, since writing a parsed
//! file back would reformat every entry in it.

mod calendar;
mod contacts;
mod folder;
mod line;
mod outline;

use std::collections::{HashMap, HashSet};

use sha2::{Digest, Sha256};

pub use calendar::VdirCalendars;
pub use contacts::VdirContacts;

use outline::Block;

/// Gives the entries of one file ids that are short, opaque, and the same each time the file is
/// read.
struct Ids<'a> {
    file_name: &'a str,
    seen: HashMap<String, usize>,
    /// The UIDs that the file spells out.
    written: HashSet<String>,
}

impl<'a> Ids<'a> {
    fn new<'b>(file_name: &'a str, entries: impl IntoIterator<Item = &'b Block>) -> Self {
        let written = entries.into_iter().filter_map(|it| it.value("UID")).map(String::from);
        Self { file_name, seen: HashMap::new(), written: written.collect() }
    }

    /// An entry's UID. For an entry without one it is a hash of the content, which is written to
    /// the file when the entry is first changed.
    fn uid(&mut self, entry: &Block) -> String {
        if let Some(uid) = entry.value("UID") {
            return uid.to_owned();
        }
        // Exports stamp each entry with the time of the export.
        let lines = entry.lines.iter().filter(|it| !matches!(&*it.name, "DTSTAMP" | "REV"));
        let content: String = lines.map(|line| line.text.as_str()).collect();
        loop {
            let uid = self.id(&content);
            // Skip a UID that is taken: an identical entry was given it when it was changed.
            if !self.written.contains(&uid) {
                return uid;
            }
        }
    }

    /// Each call with the same `uid` gives a different id, because files do repeat UIDs.
    fn id(&mut self, uid: &str) -> String {
        let nth = self.seen.entry(uid.to_owned()).and_modify(|count| *count += 1).or_default();
        hex::encode(&Sha256::digest(format!("{}/{nth}/{uid}", self.file_name))[..8])
    }
}
