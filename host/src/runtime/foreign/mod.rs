//! Calls binaries that were not written for this host: a library's functions, and commands.

mod command;
pub(crate) mod from_json;
mod library;
mod stray_path;
pub(crate) mod to_json;

use chattree_adapter::Fault;
use chattree_wit::host::calls::{Audience, Content, Output, Trigger};
use wasmtime::Store;
use wasmtime::component::InstancePre;
use wasmtime::component::types::ComponentItem;

use super::Sandbox;
use super::fault::{self, of_host};
use crate::package::{MODULE_START, is_run};
use crate::{Error, ErrorKind, ServiceError};

/// Stands between an interface and its function in a tool's `entrypoint`.
pub(crate) const ENTRY_SEPARATOR: char = '#';

/// The inner error is the plugin's own.
type Outcome = Result<Result<Output, ServiceError>, Fault>;

pub(super) async fn call_component(
    pre: &InstancePre<Sandbox>,
    store: &mut Store<Sandbox>,
    tool: usize,
    trigger: &Trigger,
) -> Outcome {
    let caller = store.data().imports.caller.clone();
    stray_path::note(&caller, trigger);
    let tool = &caller.plugin().tools[tool];
    let entry = tool.declaration.entrypoint.as_deref().unwrap_or_default();
    let (interface, name) = match entry.split_once(ENTRY_SEPARATOR) {
        Some((interface, name)) => (pre.component().get_export_index(None, interface), name),
        None => (None, entry),
    };
    let Some((ComponentItem::ComponentFunc(signature), index)) =
        pre.component().get_export(interface.as_ref(), name)
    else {
        return Err(Fault::Abi(format!("it does not export `{entry}`; install it again")));
    };
    if !is_run(entry) {
        return library::call(pre, store, &index, &signature, trigger).await;
    }
    let stdout = command::prepare(store, &tool.command, trigger)?;
    let run = async {
        let instance = pre.instantiate_async(&mut *store).await?;
        let run = instance.get_typed_func::<(), (Result<(), ()>,)>(&mut *store, &index)?;
        Ok(u32::from(run.call_async(&mut *store, ()).await?.0.is_err()))
    };
    let status = run.await;
    command::conclude(store, status, &stdout)
}

pub(super) async fn call_module(
    pre: &wasmtime::InstancePre<Sandbox>,
    store: &mut Store<Sandbox>,
    trigger: &Trigger,
) -> Outcome {
    let caller = store.data().imports.caller.clone();
    stray_path::note(&caller, trigger);
    let stdout = command::prepare(store, &caller.plugin().tools[0].command, trigger)?;
    let run = async {
        let instance = pre.instantiate_async(&mut *store).await?;
        let start = instance.get_typed_func::<(), ()>(&mut *store, MODULE_START)?;
        start.call_async(&mut *store, ()).await.map(|()| 0)
    };
    let status = run.await;
    command::conclude(store, status, &stdout)
}

fn answer(content: Content) -> Outcome {
    Ok(Ok(Output { content, files: Vec::new(), audience: Audience::User }))
}

/// The plugin's own error, with the end of its stderr and what it was refused.
fn failure(store: &Store<Sandbox>, message: &str) -> Outcome {
    let sandbox = store.data();
    sandbox.wasi.iter().for_each(|wasi| wasi.flush());
    let caller = &sandbox.imports.caller;
    if sandbox.was_refused_memory() {
        caller.note_refusal(&fault::lack_of_memory(caller));
    }
    Ok(Err(ServiceError::Failed(caller.with_error_output(message))))
}

fn too_large(store: &Store<Sandbox>) -> Fault {
    let budget = store.data().imports.caller.plugin().budget;
    let (bytes, remedy) = (budget.payload_bytes, budget.remedies.payload);
    Fault::Abi(format!("its result has more than {bytes} bytes; ask for less, or {remedy}"))
}

fn wrong_arguments(problem: String) -> Fault {
    of_host(Error::new(
        ErrorKind::Usage,
        format!("the arguments do not fit the tool: {problem}; correct them and call it again"),
    ))
}
