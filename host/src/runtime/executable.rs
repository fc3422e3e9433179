//! A program that has been checked against one manifest, and how each kind is invoked.

use std::sync::{Arc, Weak};

use chattree_adapter::{Entry, Fault, Options};
use chattree_wit::host::calls::{Call, Output};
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
        })
    }

    /// None once the runtime has unloaded it, after which this executable is of no use.
    #[inline]
    pub(crate) fn program(&self) -> Option<Arc<Program>> {
        self.program.upgrade().inspect(|program| program.mark_used())
    }

    /// Instantiates [`Self::program`] in a fresh store and makes one call.
    pub(crate) async fn invoke(
        &self,
        program: &Program,
        store: &mut Store<Sandbox>,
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
                    store.data_mut().open_wasi()?;
                    let instance = component.pre.instantiate_async(&mut *store).await?;
                    component.handler.load(&mut *store, &instance)?.call_invoke(store, call).await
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
