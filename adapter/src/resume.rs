//! One call on one instance: the entry, then `resume` for each pending host call.
//!
//! `chattree_deallocate` is never called. The instance is dropped with the call, so freeing could
//! only cost time, or pull a buffer from under a plugin that still points into it.

use wasmtime::{Extern, Func, Instance, Memory, ModuleExport, Store};

use crate::exports::{Abi, Entry, Exports};
use crate::fault::{Exit, Fault};
use crate::memory::{self, ReplyBuffer};
use crate::reply::Reply;
use crate::{Options, View, operations};

pub(crate) struct Guest<'a, T: 'static> {
    store: &'a mut Store<T>,
    instance: Instance,
    memory: Memory,
    exports: &'a Exports,
    options: &'a Options<'a>,
}

/// The arguments of an entry: an address and a length.
type Bytes = (u32, i32);

impl<'a, T: View> Guest<'a, T> {
    pub(crate) fn new(
        store: &'a mut Store<T>,
        instance: Instance,
        exports: &'a Exports,
        options: &'a Options<'a>,
    ) -> Result<Self, Fault> {
        let memory = instance.get_module_export(&mut *store, &exports.memory);
        let memory = memory.and_then(Extern::into_memory).ok_or_else(foreign_export)?;
        Ok(Self { store, instance, memory, exports, options })
    }

    /// Returns the last output that was not empty.
    pub(crate) async fn run(&mut self, entry: &Entry, input: Vec<u8>) -> Result<String, Fault> {
        self.initialize().await?;
        let placed = self.place_input(entry.abi, &input).await?;
        drop(input);
        let mut output = self.call(entry, placed).await?;

        while let Some(pending) = self.store.data_mut().parts().1.next_pending() {
            let Some(resume) = &self.exports.resume else {
                return Err(Fault::Abi(format!(
                    "the plugin called {}, which is asynchronous; export `resume(ptr, len)` to \
                     receive its reply",
                    pending.request.name()
                )));
            };
            let host = self.store.data_mut().parts().0;
            let reply = operations::answer(host, &pending.request, self.options.time_zone).await;
            let placed = self.place_reply(pending.buffer, &reply).await?;
            drop((pending, reply));
            let next = self.call(resume, placed).await?;
            if !next.is_empty() {
                output = next;
            }
        }
        Ok(output)
    }

    async fn initialize(&mut self) -> Result<(), Fault> {
        let Some(export) = &self.exports.initialize else { return Ok(()) };
        let initialize = self.function(export)?.typed::<(), ()>(&*self.store)?;
        match initialize.call_async(&mut *self.store, ()).await {
            // A `_start` may end by exiting, which leaves the instance set up.
            Err(error) if !matches!(error.downcast_ref(), Some(Exit(0))) => Err(error.into()),
            _ => Ok(()),
        }
    }

    async fn place_input(&mut self, abi: Abi, input: &[u8]) -> Result<Bytes, Fault> {
        if abi == Abi::V1 {
            let options = self.options;
            return memory::write_v1_input(self.bytes(), input, options);
        }
        let length = memory::check_v2_input(input, self.options)?;
        let address = self.allocate(length).await?.ok_or_else(foreign_export)?;
        if length == 0 && address == 0 {
            // As in v1, a look at the byte before the input must not trap.
            return Ok((self.allocate(1).await?.unwrap_or_default().max(1), 0));
        }
        if length > 0 && memory::write(self.bytes(), address, input).is_none() {
            return Err(Fault::Abi(format!(
                "`chattree_allocate({length})` returned {address}, where the input does not fit in \
                 memory; grow the memory in it, and raise `maxMemoryPages` if need be"
            )));
        }
        Ok((address, length))
    }

    async fn place_reply(&mut self, buffer: ReplyBuffer, reply: &Reply) -> Result<Bytes, Fault> {
        let capacity = buffer.capacity(self.bytes());
        if reply.bytes().len() > capacity
            && let Ok(length) = i32::try_from(reply.bytes().len())
            // An allocator that is out of memory returns null.
            && let Some(address @ 1..) = self.allocate(length).await?
            && memory::write(self.bytes(), address, reply.bytes()).is_some()
        {
            return Ok((address, length));
        }
        let length = buffer.fill(self.bytes(), reply).ok_or_else(|| {
            Fault::Abi(format!(
                "a reply of {} bytes does not fit the plugin's buffer of {capacity}; pass a larger \
                 `resMaxLen` to `host_call`",
                reply.bytes().len()
            ))
        })?;
        Ok((buffer.address, length))
    }

    /// None if the module has no allocator.
    async fn allocate(&mut self, length: i32) -> Result<Option<u32>, Fault> {
        let Some(export) = &self.exports.allocate else { return Ok(None) };
        let allocate = self.function(export)?.typed::<i32, u32>(&*self.store)?;
        Ok(Some(allocate.call_async(&mut *self.store, length).await?))
    }

    async fn call(&mut self, entry: &Entry, bytes: Bytes) -> Result<String, Fault> {
        let (function, options) = (self.function(&entry.export)?, self.options);
        match entry.abi {
            Abi::V1 => {
                let function = function.typed::<Bytes, i32>(&*self.store)?;
                let length = function.call_async(&mut *self.store, bytes).await?;
                memory::read_output(self.bytes(), options.output_offset, length)
            }
            Abi::V2 => {
                let function = function.typed::<Bytes, i64>(&*self.store)?;
                let packed = function.call_async(&mut *self.store, bytes).await?;
                memory::read_v2_output(self.bytes(), packed, options)
            }
        }
    }

    fn function(&mut self, export: &ModuleExport) -> Result<Func, Fault> {
        let export = self.instance.get_module_export(&mut *self.store, export);
        export.and_then(Extern::into_func).ok_or_else(foreign_export)
    }

    fn bytes(&mut self) -> &mut [u8] {
        self.memory.data_mut(&mut *self.store)
    }
}

fn foreign_export() -> Fault {
    Fault::Abi("the entry belongs to another module; get it from the module that is called".into())
}
