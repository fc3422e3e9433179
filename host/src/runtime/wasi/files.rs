//! The rules for a guest's files, which both previews of WASI follow.
//!
//! wasmtime-wasi keeps every path inside its folder. This adds a quota and a limit on open files, and
//! refuses links and special files.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use wasmtime::component::ResourceTable;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

use crate::base::{FileId, descriptors};
use crate::services::Imports;
use crate::services::folders::{Allowance, ENTRY_BYTES, unopenable};
use crate::{Caller, Result};

const LISTINGS_PER_FOLDER: usize = 4;

/// The files that all guests of this process have open, as each last counted its own.
static OPEN_IN_PROCESS: AtomicUsize = AtomicUsize::new(0);

/// Why an operation is refused. Its explanation is in the plugin's log by then.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    NoSpace,
    TooManyOpen,
    NotPermitted,
}

/// What is at a path that a guest wants to open.
pub(super) enum Found {
    Nothing,
    /// A pipe or a device. Opening one can block a thread for ever.
    SpecialFile,
    Other,
}

/// The plugin's quota, which its sandbox shares with the streams that write to files.
#[derive(Clone)]
pub(super) struct Quota(Arc<Mutex<Allowance>>);

impl Quota {
    pub(super) fn spend(&self, bytes: u64) -> Result<(), Refusal> {
        if self.0.lock().spend(bytes) { Ok(()) } else { Err(Refusal::NoSpace) }
    }

    /// A write past the end of a file also pays for the gap.
    pub(super) fn spend_on_write(
        &self,
        bytes: u64,
        offset: u64,
        file_size: u64,
    ) -> Result<(), Refusal> {
        self.spend(bytes.saturating_add(offset.saturating_sub(file_size)))
    }
}

pub(super) struct FileGuard {
    pub(super) quota: Quota,
    /// False if wasmtime-wasi refuses every write anyway.
    pub(super) may_write: bool,
    /// A stream keeps its file open after the descriptor is gone, so this counts files themselves.
    open: Vec<Weak<File>>,
    /// Its part of [`OPEN_IN_PROCESS`].
    counted: usize,
}

impl FileGuard {
    pub(super) fn new(imports: &Imports) -> Self {
        Self {
            quota: Quota(Arc::new(Mutex::new(Allowance::new(imports.clone())))),
            may_write: imports.caller.plugin().folders().any(|folder| folder.is_writable()),
            open: Vec::new(),
            counted: 0,
        }
    }

    pub(super) fn set_caller(&self, caller: &Caller) {
        self.quota.0.lock().imports.caller = caller.clone();
    }

    /// An extension that keeps a file open goes on with the allowance that it has.
    pub(super) fn begin(&self) -> Result<()> {
        let mut open = self.open.iter().filter_map(Weak::upgrade);
        match self.may_write && open.all(|file| file.metadata().is_ok_and(|it| it.is_dir())) {
            true => self.quota.0.lock().begin(),
            false => Ok(()),
        }
    }

    pub(super) fn before_open(&mut self, found: Found, creates: bool) -> Result<(), Refusal> {
        self.open.retain(|file| file.strong_count() > 0);
        self.recount();
        let (max, granted) = {
            let Imports { services, caller } = &self.quota.0.lock().imports;
            (services.limits.access.open_files, caller.plugin().folders().count())
        };
        if self.open.len() >= max.saturating_add(granted) {
            let why = format!(
                "a call may have {max} files open; close some, or raise limits.access.open_files"
            );
            return Err(self.refuse(Refusal::TooManyOpen, &why));
        }
        if OPEN_IN_PROCESS.load(Relaxed) >= descriptors::quarter() {
            let why =
                "plugins have too many files open; try again, or raise the limit with `ulimit -n`";
            return Err(self.refuse(Refusal::TooManyOpen, why));
        }
        match found {
            Found::SpecialFile => Err(self.refuse_special_file()),
            Found::Nothing if creates => self.before_create(),
            _ => Ok(()),
        }
    }

    /// wasmtime-wasi opens a file to set its times.
    pub(super) fn before_setting_times(&self, found: Found) -> Result<(), Refusal> {
        if matches!(found, Found::SpecialFile) { Err(self.refuse_special_file()) } else { Ok(()) }
    }

    fn refuse_special_file(&self) -> Refusal {
        self.refuse(Refusal::NotPermitted, "a plugin may open no pipe or device; name a plain file")
    }

    /// Each listing is held whole, outside the guest's memory. `listed` has the folder of each that it holds.
    pub(super) fn before_listing<'a>(
        &self,
        folder: &FileId,
        listed: impl Iterator<Item = &'a FileId>,
    ) -> Result<(), Refusal> {
        if listed.filter(|other| *other == folder).count() < LISTINGS_PER_FOLDER {
            return Ok(());
        }
        let why = format!(
            "a plugin may hold {LISTINGS_PER_FOLDER} listings of one folder; drop those that it has read"
        );
        Err(self.refuse(Refusal::TooManyOpen, &why))
    }

    /// Preview 1 does not say which entry of the table a new descriptor has, so this looks at all.
    pub(super) fn after_open(&mut self, table: &mut ResourceTable) {
        for descriptor in table.iter_mut().filter_map(|entry| entry.downcast_ref()) {
            let file = Arc::downgrade(file_of(descriptor));
            if !self.open.iter().any(|known| known.ptr_eq(&file)) {
                self.open.push(file);
            }
        }
        self.recount();
    }

    pub(super) fn before_create(&self) -> Result<(), Refusal> {
        if self.may_write { self.quota.spend(ENTRY_BYTES) } else { Ok(()) }
    }

    /// A program outside the sandbox would follow a link to wherever the plugin had pointed it.
    pub(super) fn refuse_link(&self) -> Refusal {
        self.refuse(Refusal::NotPermitted, "a plugin may make no links; copy the file instead")
    }

    /// wasmtime-wasi says no more than "not permitted".
    pub(super) fn explain_not_permitted(&self) {
        let why = "a path leads out of the plugin's folder, or it may only read there; the user can \
                   grant more with --folder or --folder-rw";
        self.refuse(Refusal::NotPermitted, why);
    }

    fn refuse(&self, refusal: Refusal, why: &str) -> Refusal {
        self.quota.0.lock().imports.explain_refusal(why);
        refusal
    }

    fn recount(&mut self) {
        let before = std::mem::replace(&mut self.counted, self.open.len());
        // Adding wraps, so this subtracts too.
        OPEN_IN_PROCESS.fetch_add(self.counted.wrapping_sub(before), Relaxed);
    }
}

impl Drop for FileGuard {
    fn drop(&mut self) {
        if self.counted > 0 {
            OPEN_IN_PROCESS.fetch_sub(self.counted, Relaxed);
        }
    }
}

pub(super) fn file_of(descriptor: &Descriptor) -> &Arc<File> {
    match descriptor {
        Descriptor::File(file) => &file.file,
        Descriptor::Dir(folder) => &folder.dir,
    }
}

/// Adds the plugin's folders, of which the first is its working directory. Gives each as it was checked.
pub(super) fn preopen<'a>(
    builder: &mut WasiCtxBuilder,
    imports: &'a Imports,
) -> Result<Vec<(&'a Path, File)>> {
    let (folders, mut opened) = (&imports.services.folders, Vec::new());
    for access in imports.caller.plugin().folders() {
        let Some(path) = access.folder() else { continue };
        let Some(folder) = folders.open(path)? else {
            imports.explain_refusal(&format!("{access} is gone; put it back, or revoke it"));
            continue;
        };
        let permissions = if access.is_writable() { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
        let seen = access.in_sandbox();
        let name = seen.folder().unwrap_or(path).to_string_lossy();
        builder.preopened_dir(path, &name, permissions).map_err(|error| unopenable(path, error))?;
        if opened.is_empty() {
            builder.initial_cwd(&name);
        }
        opened.push((path, folder));
    }
    Ok(opened)
}

/// wasmtime-wasi opens a folder by its path, which may have come to lead elsewhere since the check.
pub(super) fn require_same(context: &mut WasiP1Ctx, checked: &[(&Path, File)]) -> Result<()> {
    let Some((first, _)) = checked.first() else { return Ok(()) };
    let mut view = context.filesystem();
    let given =
        preopens::Host::get_directories(&mut view).map_err(|error| unopenable(first, error))?;
    for ((resource, _), (path, folder)) in given.into_iter().zip(checked) {
        let descriptor = view.table.delete(resource).map_err(|error| unopenable(path, error))?;
        let id = |file: &File| FileId::of(file).map_err(|error| unopenable(path, error));
        if id(file_of(&descriptor))? != id(folder)? {
            return Err(unopenable(path, "it was replaced just now"));
        }
    }
    Ok(())
}
