//! A program that has been checked against one manifest, and how each kind is invoked.

use std::sync::{Arc, OnceLock, Weak};

use chattree_adapter::{Entry, Fault, Options};
use chattree_wit::host::calls::{Call, Output};
use chattree_wit::host::handler;
use jiff::tz::TimeZone;
use wasmtime::Store;

use super::fault::of_host;
use super::program::{Code, invalid};
use super::{CodeSlot, LoadedProgram, Program, Sandbox, foreign};
use crate::package::tools::DeclaredTool;
use crate::registry::Budget;
use crate::{Manifest, Result, ServiceError};

const DEFAULT_OUTPUT_OFFSET: u32 = 1024;

pub(crate) struct Executable {
    program: Weak<Program>,
    _slot: Arc<CodeSlot>,
    /// For each tool of a legacy module: its export, and whether it wants today's date.
    entries: Vec<(Entry, bool)>,
    input_offset: u32,
    output_offset: u32,
    budget: Budget,
    /// Set once an instance has started without the host. With no input, every later one starts the same way.
    starts_alone: OnceLock<()>,
    has_failed_as_spare: OnceLock<()>,
}

impl Executable {
    pub(crate) fn new(
        LoadedProgram { slot, program }: &LoadedProgram,
        manifest: &Manifest,
        tools: &[DeclaredTool],
        budget: &Budget,
    ) -> Result<Self> {
        let (mut entries, mut problems) = (Vec::new(), Vec::new());
        if program.initial_pages > budget.memory_pages {
            problems.push(format!(
                "its memory starts at {} pages and may have {}; build it with less, or {}",
                program.initial_pages, budget.memory_pages, budget.remedies.memory
            ));
        }
        if let Code::Legacy(module) = &program.code {
            for tool in tools {
                match module.entry(
                    tool.declaration.entrypoint.as_deref(),
                    manifest.entrypoint.as_deref(),
                    &tool.command,
                ) {
                    Ok(entry) => entries.push((entry, tool.wants_todays_date())),
                    Err(error) => problems.extend(error.problems),
                }
            }
        }
        problems.dedup();
        if !problems.is_empty() {
            return Err(invalid(&problems));
        }
        Ok(Self {
            program: Arc::downgrade(program),
            _slot: slot.clone(),
            entries,
            input_offset: manifest.input_offset.unwrap_or(0),
            output_offset: manifest.output_offset.unwrap_or(DEFAULT_OUTPUT_OFFSET),
            budget: *budget,
            starts_alone: OnceLock::new(),
            has_failed_as_spare: OnceLock::new(),
        })
    }

    /// None once the runtime has unloaded it, after which this executable is of no use.
    #[inline]
    pub(crate) fn program(&self) -> Option<Arc<Program>> {
        self.program.upgrade().inspect(|program| program.mark_used())
    }

    /// Whether an instance can be made before its caller is known.
    pub(crate) fn can_have_spare(&self) -> bool {
        self.starts_alone.get().is_some() && self.has_failed_as_spare.get().is_none()
    }

    /// No call pays for making a spare, so one that was too slow or too large is not tried again.
    pub(crate) fn give_up_on_spares(&self) {
        self.has_failed_as_spare.get_or_init(|| ());
    }

    /// Makes one call in a fresh store. It instantiates [`Self::program`] there, unless the store is a
    /// spare's, which comes with its `handler`.
    pub(crate) async fn invoke(
        &self,
        program: &Program,
        store: &mut Store<Sandbox>,
        handler: Option<handler::Guest>,
        tool: Option<usize>,
        call: &Call,
        time_zone: &TimeZone,
    ) -> Result<Result<Output, ServiceError>, Fault> {
        match &program.code {
            Code::Legacy(module) => {
                store.data_mut().open_wasi().map_err(of_host)?;
                // Legacy modules get no lifecycle calls, and always have a tool.
                let (entry, add_date) = &self.entries[tool.unwrap_or(0)];
                let options = Options {
                    input_offset: self.input_offset,
                    output_offset: self.output_offset,
                    max_payload_bytes: self.budget.payload_bytes,
                    payload_remedy: self.budget.remedies.payload,
                    time_zone,
                    add_date: *add_date,
                };
                module.invoke(store, entry, &options, call).await
            }
            Code::Component(component) => {
                let invoke = async {
                    let handler = match handler {
                        Some(handler) => handler,
                        None => {
                            store.data_mut().open_wasi()?;
                            component.instantiate(store).await?
                        }
                    };
                    if !store.data().has_used_the_host() {
                        self.starts_alone.get_or_init(|| ());
                    }
                    handler.call_invoke(store, call).await
                };
                invoke.await.map_err(Fault::Wasm)
            }
            // These get no lifecycle calls either. Boxing keeps the future of the others small.
            Code::ForeignComponent(pre) => {
                Box::pin(foreign::call_component(pre, store, tool.unwrap_or(0), &call.trigger))
                    .await
            }
            Code::CommandModule(pre) => {
                Box::pin(foreign::call_module(pre, store, &call.trigger)).await
            }
        }
    }
}
