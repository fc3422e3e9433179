//! Compiled code in memory: shared between plugins with the same binary, and limited in number.
//!
//! On Linux each memory of a program that has run keeps a descriptor open, for its initial image. So
//! the programs that were used longest ago are unloaded, and come back from their compiled bytes.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Compiler, Program};
use crate::PluginKind;
use crate::limits::LoadingLimits;

pub(super) struct Programs {
    slots: Mutex<Slots>,
    /// The longest loaded first, each with its number of descriptors.
    loaded: Mutex<VecDeque<(Weak<CodeSlot>, usize)>>,
    max_descriptors: usize,
}

#[derive(Default)]
struct Slots {
    /// One module can be a command under one manifest, and a legacy plugin under another.
    by_hash: HashMap<(String, &'static str), Weak<CodeSlot>>,
    /// The size at which entries that no plugin holds are next cleared out.
    sweep_at: usize,
}

/// The place of one binary's code. Plugins hold it, and the code goes with the last of them.
pub(crate) struct CodeSlot {
    pub(super) sha256: String,
    pub(super) kind: PluginKind,
    /// Makes concurrent first calls share one compilation.
    pub(super) loading: Arc<tokio::sync::Mutex<()>>,
    program: Mutex<Option<Arc<Program>>>,
    /// The code of an unloaded program, where there is no disk cache to hold it.
    pub(super) parked: Mutex<Option<Vec<u8>>>,
    /// The limits that it was last found to be within. Finding that out reads all of its code.
    pub(super) passed: Mutex<Option<LoadingLimits>>,
}

/// A program that is ready to run, and the slot that keeps it for later.
pub(crate) struct LoadedProgram {
    pub(crate) slot: Arc<CodeSlot>,
    pub(crate) program: Arc<Program>,
}

impl CodeSlot {
    pub(super) fn loaded(self: &Arc<Self>) -> Option<LoadedProgram> {
        Some(LoadedProgram { program: self.program.lock().clone()?, slot: self.clone() })
    }
}

impl Programs {
    pub(super) fn new(max_descriptors: usize) -> Self {
        Self { slots: Mutex::default(), loaded: Mutex::default(), max_descriptors }
    }

    pub(super) fn slot(&self, sha256: &str, kind: PluginKind) -> Arc<CodeSlot> {
        let (mut slots, key) = (self.slots.lock(), (sha256.to_owned(), kind.name()));
        if let Some(slot) = slots.by_hash.get(&key).and_then(Weak::upgrade) {
            return slot;
        }
        if slots.by_hash.len() >= slots.sweep_at {
            slots.by_hash.retain(|_, slot| slot.strong_count() > 0);
            slots.sweep_at = 2 * slots.by_hash.len();
        }
        let slot = Arc::new(CodeSlot {
            sha256: sha256.to_owned(),
            kind,
            loading: Arc::default(),
            program: Mutex::default(),
            parked: Mutex::default(),
            passed: Mutex::default(),
        });
        slots.by_hash.insert(key, Arc::downgrade(&slot));
        slot
    }

    /// Puts a program in its slot, and unloads others to make room. Calls that are running keep theirs.
    pub(super) fn keep(
        &self,
        slot: Arc<CodeSlot>,
        program: Program,
        compiler: &Compiler,
    ) -> LoadedProgram {
        let (descriptors, program) = (program.slots as usize, Arc::new(program));
        while let Some((unused, its_program)) = self.next_to_unload(descriptors) {
            *unused.parked.lock() = compiler.bytes_to_park(&unused.sha256, &its_program);
            *unused.program.lock() = None;
        }
        *slot.program.lock() = Some(program.clone());
        self.loaded.lock().push_back((Arc::downgrade(&slot), descriptors));
        LoadedProgram { slot, program }
    }

    /// None if there is room for `needed` more descriptors. A program that has been used since it was
    /// last looked at goes to the back once.
    fn next_to_unload(&self, needed: usize) -> Option<(Arc<CodeSlot>, Arc<Program>)> {
        let mut loaded = self.loaded.lock();
        loaded.retain(|(slot, _)| slot.strong_count() > 0);
        if loaded.iter().map(|(_, descriptors)| descriptors).sum::<usize>() + needed
            <= self.max_descriptors
        {
            return None;
        }
        for second_chances in (0..=loaded.len()).rev() {
            let entry = loaded.pop_front()?;
            let Some(LoadedProgram { slot, program }) =
                entry.0.upgrade().and_then(|it| it.loaded())
            else {
                continue;
            };
            if second_chances == 0 || !program.take_used() {
                return Some((slot, program));
            }
            loaded.push_back(entry);
        }
        None
    }
}
