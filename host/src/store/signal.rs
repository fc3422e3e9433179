//! Wakes long-running hosts when any process changes the home, so that none has to poll.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::watch;

use super::open_shared;
use crate::base::FileId;

pub(crate) struct Signal {
    file: PathBuf,
    local: watch::Sender<()>,
}

/// Passes other processes' signals on to this one's subscribers, until it is dropped.
pub(crate) struct Watch {
    watcher: RecommendedWatcher,
    file: PathBuf,
    watched: Option<FileId>,
    /// Keeps the system from giving the watched file's id to a new one.
    held: Option<File>,
}

impl Signal {
    pub(super) fn new(file: PathBuf) -> Self {
        if let Err(error) = open_shared(&file) {
            tracing::debug!("{} cannot be made: {error}", file.display());
        }
        Self { file, local: watch::Sender::new(()) }
    }

    pub(crate) fn raise(&self) {
        self.local.send_replace(());
        if let Err(error) = open_shared(&self.file).and_then(|mut file| file.write_all(b"!")) {
            tracing::warn!("other processes will see this change at their next call only: {error}");
        }
    }

    /// Marked as changed by this process, and by others while a [`Watch`] lives.
    pub(crate) fn subscribe(&self) -> watch::Receiver<()> {
        self.local.subscribe()
    }

    pub(crate) fn watch(&self) -> io::Result<Watch> {
        let local = self.local.clone();
        let forward = move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                local.send_replace(());
            }
        };
        let watcher = notify::recommended_watcher(forward).map_err(io::Error::other)?;
        let mut watch = Watch { watcher, file: self.file.clone(), watched: None, held: None };
        watch.renew().map(|()| watch)
    }
}

impl Watch {
    /// Watches the file anew if it has been replaced, and fails while it is missing. Either raises the
    /// signal too, so call this after every signal, and before looking for changes.
    pub(crate) fn renew(&mut self) -> io::Result<()> {
        if FileId::at(&self.file).is_ok_and(|(id, _)| Some(id) == self.watched) {
            return Ok(());
        }
        // Making it here would get in the way of whoever is deleting the home.
        let file = File::open(&self.file)?;
        // The system may have ended the old watch already.
        let _ = self.watcher.unwatch(&self.file);
        self.watcher.watch(&self.file, RecursiveMode::NonRecursive).map_err(io::Error::other)?;
        (self.watched, self.held) = (Some(FileId::of(&file)?), Some(file));
        Ok(())
    }
}
