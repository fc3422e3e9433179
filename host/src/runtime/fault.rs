//! Turns a guest's failure into an error that names the cause and the remedy.

use chattree_adapter::Fault;
use wasmtime::{Trap, WasmBacktrace};

use crate::base::descriptors;
use crate::base::text::prefix;
use crate::{Caller, Error, ErrorKind};

/// The limit on each part of an error message, since the guest controls the length of its abort
/// messages and function names.
const MAX_PART_BYTES: usize = 4096;

/// Carries an error that is worded already past [`explain`].
pub(super) fn of_host(error: Error) -> Fault {
    Fault::Wasm(error.into())
}

pub(super) fn explain(fault: Fault, caller: &Caller, memory_was_refused: bool) -> Error {
    let (id, budget) = (caller.plugin_id(), caller.plugin().budget);
    let error = match fault {
        Fault::InputTooLarge(why) => {
            return Error::new(ErrorKind::InputTooLarge, format!("{id}: {why}"));
        }
        Fault::Abi(why) => return Error::new(ErrorKind::Abi, format!("{id}: {why}")),
        Fault::Wasm(error) => error,
    };
    if let Some(of_host) = error.downcast_ref::<Error>() {
        return of_host.clone();
    }
    let (kind, message) = match error.downcast_ref::<Trap>() {
        Some(Trap::Interrupt) => return timed_out(caller),
        Some(Trap::OutOfFuel) => (
            ErrorKind::Fuel,
            format!(
                "{id} used up its {} units of fuel; look for an endless loop, or {}",
                budget.fuel.unwrap_or(u64::MAX),
                budget.remedies.fuel
            ),
        ),
        _ if memory_was_refused => (ErrorKind::Memory, lack_of_memory(caller)),
        None if is_from_the_system(&error) => {
            let remedy = descriptors::remedy_or("free some memory, or run fewer calls at once");
            let cause = error.root_cause();
            let message = format!("the host could not make a sandbox for {id} ({cause}); {remedy}");
            return Error::new(ErrorKind::Busy, message).with_source(error);
        }
        _ => {
            let cause = error.root_cause().to_string();
            (
                ErrorKind::Trap,
                format!(
                    "{id} crashed ({}); this is a fault in the plugin, for its author to fix",
                    prefix(&cause, MAX_PART_BYTES)
                ),
            )
        }
    };
    let backtrace = error.downcast_ref::<WasmBacktrace>().map(frames).unwrap_or_default();
    let mut message = caller.with_error_output(&message);
    if !backtrace.is_empty() {
        message.extend(["\n", prefix(&backtrace, MAX_PART_BYTES)]);
    }
    // No source is kept: the guest's own error may quote secrets, and those are redacted only from
    // the message.
    Error::new(kind, message)
}

pub(super) fn lack_of_memory(caller: &Caller) -> String {
    let (id, budget) = (caller.plugin_id(), caller.plugin().budget);
    let (pages, remedy) = (budget.memory_pages, budget.remedies.memory);
    format!("{id} needed more than its {pages} pages of memory; use less, or {remedy}")
}

/// Whether the operating system refused wasmtime something, such as a descriptor or a mapping.
fn is_from_the_system(error: &wasmtime::Error) -> bool {
    error.chain().any(|cause| {
        #[cfg(unix)]
        if cause.is::<rustix::io::Errno>() {
            return true;
        }
        cause.downcast_ref::<std::io::Error>().is_some_and(|it| it.raw_os_error().is_some())
    })
}

/// The backtrace, if the binary has names to make it worth reading.
fn frames(backtrace: &WasmBacktrace) -> String {
    let has_names = backtrace.frames().iter().any(|frame| frame.func_name().is_some());
    if has_names { backtrace.to_string() } else { String::new() }
}

pub(super) fn timed_out(caller: &Caller) -> Error {
    let (id, budget) = (caller.plugin_id(), &caller.plugin().budget);
    let (ms, remedy) = (budget.timeout.as_millis(), budget.remedies.time);
    Error::new(
        ErrorKind::Timeout,
        format!("{id} did not finish within {ms} ms; try again, or {remedy}"),
    )
}

pub(crate) fn timed_out_in_queue(caller: &Caller) -> Error {
    let (id, ms) = (caller.plugin_id(), caller.plugin().budget.timeout.as_millis());
    Error::new(
        ErrorKind::Timeout,
        format!(
            "a call of {id} waited {ms} ms behind others and never began; try again when the host is less busy"
        ),
    )
}
