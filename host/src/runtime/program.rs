//! A binary that is compiled and linked.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use chattree_adapter::LegacyModule;
use chattree_wit::host::{callbacks, catalog, handler};
use wasmtime::component::{Component, InstancePre};
use wasmtime::{Engine, ResourcesRequired, Store};

use super::Sandbox;
use super::engine::{MEMORIES_PER_PROGRAM, TABLES_PER_PROGRAM, TABLES_PER_SLOT};
use crate::{Error, ErrorKind, Result, ServiceError};

pub(crate) struct Program {
    pub(crate) code: Code,
    /// The slots of the pool that an instance takes.
    pub(super) slots: u32,
    pub(super) initial_pages: u64,
    was_used: AtomicBool,
}

pub(crate) enum Code {
    Legacy(LegacyModule<Sandbox>),
    Component(Box<LinkedComponent>),
    /// A library, or a command that is a component.
    ForeignComponent(InstancePre<Sandbox>),
    CommandModule(wasmtime::InstancePre<Sandbox>),
}

pub(crate) struct LinkedComponent {
    pub(crate) pre: InstancePre<Sandbox>,
    pub(crate) handler: handler::GuestIndices,
    pub(crate) callbacks: Option<callbacks::GuestIndices>,
}

impl LinkedComponent {
    pub(super) async fn instantiate(
        &self,
        store: &mut Store<Sandbox>,
    ) -> wasmtime::Result<handler::Guest> {
        let instance = self.pre.instantiate_async(&mut *store).await?;
        self.handler.load(store, &instance)
    }
}

impl Program {
    pub(super) fn new(code: Code, resources: &ResourcesRequired) -> Result<Self> {
        let ResourcesRequired { num_memories: memories, num_tables: tables, .. } = *resources;
        // Only the pool checks this by itself.
        if memories > MEMORIES_PER_PROGRAM || tables > TABLES_PER_PROGRAM {
            return Err(invalid(&[format!(
                "it has {memories} memories and {tables} tables, and may have {MEMORIES_PER_PROGRAM} and \
                 {TABLES_PER_PROGRAM}; build it with fewer"
            )]));
        }
        let slots = memories.max(tables.div_ceil(TABLES_PER_SLOT)).max(1);
        let initial_pages = resources.max_initial_memory_size.unwrap_or(0);
        Ok(Self { code, slots, initial_pages, was_used: AtomicBool::new(false) })
    }

    pub(super) fn engine(&self) -> &Engine {
        match &self.code {
            Code::Legacy(legacy) => legacy.module().engine(),
            Code::CommandModule(pre) => pre.module().engine(),
            Code::Component(linked) => linked.pre.engine(),
            Code::ForeignComponent(pre) => pre.engine(),
        }
    }

    /// None for a core module.
    pub(super) fn component(&self) -> Option<&Component> {
        match &self.code {
            Code::Component(linked) => Some(linked.pre.component()),
            Code::ForeignComponent(pre) => Some(pre.component()),
            Code::Legacy(_) | Code::CommandModule(_) => None,
        }
    }

    pub(super) fn serialize(&self) -> Option<Vec<u8>> {
        match &self.code {
            Code::Legacy(legacy) => legacy.module().serialize().ok(),
            Code::CommandModule(pre) => pre.module().serialize().ok(),
            _ => self.component()?.serialize().ok(),
        }
    }

    #[inline]
    pub(super) fn mark_used(&self) {
        // Writing only when it changes keeps threads from fighting over the cache line.
        if !self.was_used.load(Relaxed) {
            self.was_used.store(true, Relaxed);
        }
    }

    /// Whether it has been used since this was last asked.
    pub(super) fn take_used(&self) -> bool {
        self.was_used.swap(false, Relaxed)
    }

    pub(crate) async fn instantiate_extension(
        &self,
        store: &mut Store<Sandbox>,
    ) -> wasmtime::Result<(handler::Guest, callbacks::Guest)> {
        if let Code::Component(component) = &self.code
            && let LinkedComponent { pre, handler, callbacks: Some(callbacks) } = &**component
        {
            store.data_mut().open_wasi()?;
            let instance = pre.instantiate_async(&mut *store).await?;
            return Ok((handler.load(&mut *store, &instance)?, callbacks.load(store, &instance)?));
        }
        wasmtime::bail!("it is no extension")
    }

    pub(crate) async fn describe(
        &self,
        store: &mut Store<Sandbox>,
    ) -> wasmtime::Result<Result<String, ServiceError>> {
        let Code::Component(component) = &self.code else { wasmtime::bail!("it has no catalog") };
        let catalog = catalog::GuestIndices::new(&component.pre)?;
        let instance = component.pre.instantiate_async(&mut *store).await?;
        catalog.load(&mut *store, &instance)?.call_describe(store).await
    }
}

pub(crate) fn invalid(problems: &[String]) -> Error {
    Error::listing(ErrorKind::InvalidModule, "the plugin's binary cannot be loaded", problems)
}

pub(super) fn not_compiled(error: impl Into<wasmtime::Error>) -> Error {
    let error = error.into();
    let remedy = "download or build it again, and leave out any feature that is named here";
    invalid(&[format!("{error:#}; {remedy}")]).with_source(error)
}
