//! Bare wasmtime: pooled, asynchronous, metered as the host is, and nothing else.

use std::collections::HashMap;
use std::sync::LazyLock;

use chattree_wit::host::calls::{Call, Content, Trigger};
use chattree_wit::host::handler::{Guest, GuestIndices};
use chattree_wit::host::types::{Error, Session};
use serde::{Deserialize, Serialize};
use wasmtime::{
    Caller, Config, Engine, InstancePre, Linker, Memory, Module, ModuleExport,
    PoolingAllocationConfig, Store, component,
};

pub(crate) const VALUE: &str = "a value of 16 B.";

static STORAGE: LazyLock<HashMap<String, String>> =
    LazyLock::new(|| HashMap::from([("some-key".into(), VALUE.into())]));

static METERED: LazyLock<Engine> = LazyLock::new(|| engine(Meter::Both));

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Meter {
    Nothing,
    Fuel,
    /// Fuel and epochs, as the host has.
    Both,
}

/// With the host's settings wherever those are faster than wasmtime's defaults.
fn engine(meter: Meter) -> Engine {
    let mut pool = PoolingAllocationConfig::new();
    pool.linear_memory_keep_resident(128 << 10).table_keep_resident(16 << 10);
    if crate::has_pagemap_scan() {
        pool.pagemap_scan(wasmtime::Enabled::Yes).linear_memory_keep_resident(4 << 20);
    }
    let mut config = Config::new();
    config
        .consume_fuel(meter != Meter::Nothing)
        .epoch_interruption(meter == Meter::Both)
        .gc_support(false)
        .wasm_exceptions(false)
        .concurrency_support(false)
        .allocation_strategy(pool);
    Engine::new(&config).unwrap()
}

fn store<T>(engine: &Engine, data: T) -> Store<T> {
    let mut store = Store::new(engine, data);
    if engine.get_consume_fuel() {
        store.set_fuel(u64::MAX).unwrap();
        store.set_epoch_deadline(1);
    }
    store
}

pub(crate) struct BareModule {
    pre: InstancePre<Option<Memory>>,
    /// The memory, and then the functions in the order of their calls.
    exports: Vec<ModuleExport>,
}

impl BareModule {
    pub(crate) fn new(wat: &str) -> Self {
        let module = Module::new(&METERED, wat::parse_str(wat).unwrap()).unwrap();
        let mut linker = Linker::new(&METERED);
        linker.func_wrap("chattree", "host_call", get_as_json).unwrap();
        let names = ["memory", "hello", "chattree_allocate", "chattree_dispatch"];
        let exports = names.into_iter().filter_map(|name| module.get_export_index(name)).collect();
        Self { pre: linker.instantiate_pre(&module).unwrap(), exports }
    }

    pub(crate) async fn call(&self, input: &str) -> String {
        let mut store = store(&METERED, None);
        let instance = self.pre.instantiate_async(&mut store).await.unwrap();
        let export = |store: &mut Store<_>, index| {
            instance.get_module_export(store, &self.exports[index]).unwrap()
        };
        let memory = export(&mut store, 0).into_memory().unwrap();
        *store.data_mut() = Some(memory);
        let (first, length) = (export(&mut store, 1).into_func().unwrap(), input.len() as u32);
        let (address, length) = if self.exports.len() == 2 {
            memory.write(&mut store, 0, input.as_bytes()).unwrap();
            (
                1024,
                first
                    .typed::<_, u32>(&store)
                    .unwrap()
                    .call_async(&mut store, (0, length))
                    .await
                    .unwrap(),
            )
        } else {
            let address: u32 =
                first.typed(&store).unwrap().call_async(&mut store, length).await.unwrap();
            memory.write(&mut store, address as usize, input.as_bytes()).unwrap();
            let dispatch = export(&mut store, 2).into_func().unwrap().typed(&store).unwrap();
            let packed: u64 = dispatch.call_async(&mut store, (address, length)).await.unwrap();
            ((packed >> 32) as usize, packed as u32)
        };
        str::from_utf8(&memory.data(&store)[address..][..length as usize]).unwrap().to_owned()
    }
}

fn get_as_json(
    mut caller: Caller<'_, Option<Memory>>,
    request: u32,
    length: u32,
    reply: u32,
    _: u32,
) -> u32 {
    #[derive(Deserialize)]
    struct Request<'a> {
        api: &'a str,
        operation: &'a str,
        payload: Payload<'a>,
    }
    #[derive(Deserialize)]
    struct Payload<'a> {
        key: &'a str,
    }
    #[derive(Serialize)]
    struct Reply<'a> {
        success: bool,
        data: Data<'a>,
    }
    #[derive(Serialize)]
    struct Data<'a> {
        value: Option<&'a String>,
        exists: bool,
    }
    let memory = caller.data().unwrap().data_mut(&mut caller);
    let request: Request =
        serde_json::from_slice(&memory[request as usize..][..length as usize]).unwrap();
    let (value, success) =
        (STORAGE.get(request.payload.key), (request.api, request.operation) == ("storage", "get"));
    let bytes =
        serde_json::to_vec(&Reply { success, data: Data { value, exists: value.is_some() } })
            .unwrap();
    memory[reply as usize..][..bytes.len()].copy_from_slice(&bytes);
    bytes.len() as u32
}

pub(crate) struct BareComponent {
    pre: component::InstancePre<()>,
    handler: GuestIndices,
}

impl BareComponent {
    pub(crate) fn new(wasm: &[u8]) -> Self {
        Self::on(&METERED, wasm)
    }

    pub(crate) fn metered_by(meter: Meter, wasm: &[u8]) -> Self {
        Self::on(&engine(meter), wasm)
    }

    fn on(engine: &Engine, wasm: &[u8]) -> Self {
        let component = component::Component::new(engine, wasm).unwrap();
        let mut linker = component::Linker::new(engine);
        let mut storage = linker.instance("chattree:plugin/storage@1.1.0").unwrap();
        storage
            .func_wrap("get", |_, (key,): (String,)| {
                Ok((Ok::<_, Error>(STORAGE.get(&key).cloned()),))
            })
            .unwrap();
        linker.define_unknown_imports_as_traps(&component).unwrap();
        let pre = linker.instantiate_pre(&component).unwrap();
        Self { handler: GuestIndices::new(&pre).unwrap(), pre }
    }

    pub(crate) async fn call(&self, command: &str, text: &str) -> String {
        self.instantiate().await.call(command, text).await
    }

    pub(crate) async fn instantiate(&self) -> BareInstance {
        let mut store = store(self.pre.engine(), ());
        let instance = self.pre.instantiate_async(&mut store).await.unwrap();
        BareInstance { handler: self.handler.load(&mut store, &instance).unwrap(), store }
    }
}

pub(crate) struct BareInstance {
    store: Store<()>,
    handler: Guest,
}

impl BareInstance {
    pub(crate) async fn call(&mut self, command: &str, text: &str) -> String {
        let session = Session {
            id: String::new(),
            working_dir: None,
            channel: None,
            chat_id: None,
            tenant_id: None,
            restricted: false,
        };
        let (command, trigger) = (command.to_owned(), Trigger::Text(text.to_owned()));
        let call = Call {
            tool_id: String::new(),
            command,
            trigger,
            attempt: 1,
            session,
            language: None,
            time_zone: String::new(),
        };
        let output = self.handler.call_invoke(&mut self.store, &call).await;
        let Content::Text(text) = output.unwrap().unwrap().content else { panic!("not text") };
        text
    }
}
