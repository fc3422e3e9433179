//! A legacy module that is ready to be called.

use chattree_wit::host::calls::{Call, Output};
use chattree_wit::host::core::Host as _;
use chattree_wit::host::types::Error;
use jiff::tz::TimeZone;
use wasmtime::{InstancePre, Linker, Module, Store};

use crate::exports::{Entry, Exports};
use crate::fault::{Fault, LoadError};
use crate::resume::Guest;
use crate::{State, View, input, output};

/// What the manifest and the host say about one call.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Where ABI v1 input goes.
    pub input_offset: u32,
    /// Where ABI v1 output starts.
    pub output_offset: u32,
    /// The most ABI v2 input, and the most output.
    pub max_payload_bytes: usize,
    /// How to get a higher `max_payload_bytes`, to end a message with.
    pub payload_remedy: &'a str,
    /// The zone of times that name none.
    pub time_zone: &'a TimeZone,
    /// The tool's contract has a `date` field that it describes as today's.
    pub add_date: bool,
}

/// A checked and linked core module.
pub struct LegacyModule<T> {
    pre: InstancePre<T>,
    exports: Exports,
}

impl<T: View> LegacyModule<T> {
    /// Checks the module's imports and exports, and links it against a linker from
    /// [`add_to_linker`](crate::add_to_linker).
    pub fn new(linker: &Linker<T>, module: &Module) -> Result<Self, LoadError> {
        let exports = Exports::resolve(module)?;
        let pre = linker.instantiate_pre(module);
        Ok(Self { pre: pre.map_err(|error| LoadError::new(format!("{error:#}")))?, exports })
    }

    /// The compiled module.
    pub fn module(&self) -> &Module {
        self.pre.module()
    }

    /// The function that runs a tool, as [`Outline::entry`](crate::Outline::entry) picks it.
    pub fn entry(
        &self,
        tool_entrypoint: Option<&str>,
        plugin_entrypoint: Option<&str>,
        command: &str,
    ) -> Result<Entry, LoadError> {
        self.exports.entry(self.pre.module(), tool_entrypoint, plugin_entrypoint, command)
    }

    /// Instantiates the module in a fresh store and runs a call to its end. The inner error is the
    /// plugin's own answer.
    pub async fn invoke(
        &self,
        store: &mut Store<T>,
        entry: &Entry,
        options: &Options<'_>,
        call: &Call,
    ) -> Result<Result<Output, Error>, Fault> {
        let (host, state) = store.data_mut().parts();
        let input = input::encode(call, options.add_date.then(|| host.now()), options.time_zone)?;
        // Before instantiating, because a start function may call the host.
        *state = State::new(&self.exports);

        let instance = self.pre.instantiate_async(&mut *store).await?;
        let text = Guest::new(store, instance, &self.exports, options)?.run(entry, input).await?;

        let mut answer = output::decode(text, options.max_payload_bytes);
        if let Err(Error::PermissionDenied(denial)) = &mut answer {
            denial.plugin_id = store.data_mut().parts().0.get_manifest().id;
        }
        Ok(answer)
    }
}
