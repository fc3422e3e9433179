//! The functions that a legacy module imports.

use std::borrow::Cow;
use std::collections::VecDeque;

use wasmtime::{Caller, Extern, Linker, Memory, ModuleExport, format_err};

use crate::exports::Exports;
use crate::fault::{AbiTrap, quoted};
use crate::memory::{self, ReplyBuffer};
use crate::operations::{self, Request};
use crate::payload::each_member;
use crate::{View, json, plain};

/// Holds the largest thing that a service takes, a 16 MiB message, as base64.
const MAX_REQUEST_BYTES: usize = 24 << 20;
const MAX_PENDING_BYTES: usize = 64 << 20;
const MAX_ASYNC_CALLS: usize = 50;

const BAD_REQUEST: i32 = -1;
const STARTED: i32 = 0;

/// The adapter's part of a store: the calls that wait for `resume`.
#[derive(Default)]
pub struct State {
    memory: Option<ModuleExport>,
    can_resume: bool,
    pending: VecDeque<Pending>,
    started: usize,
}

pub(crate) struct Pending {
    pub(crate) request: Request<'static>,
    pub(crate) buffer: ReplyBuffer,
    bytes: usize,
}

impl State {
    pub(crate) fn new(exports: &Exports) -> Self {
        Self {
            memory: Some(exports.memory),
            can_resume: exports.resume.is_some(),
            ..Self::default()
        }
    }

    pub(crate) fn next_pending(&mut self) -> Option<Pending> {
        self.pending.pop_front()
    }

    fn defer(&mut self, request: Request<'_>, buffer: ReplyBuffer) -> Result<(), AbiTrap> {
        if self.started == MAX_ASYNC_CALLS {
            return Err(AbiTrap(format!(
                "the plugin made more than {MAX_ASYNC_CALLS} asynchronous host calls in one \
                 invocation; batch them, or spread them over several"
            )));
        }
        let bytes = request.api.len() + request.operation.len() + request.payload.len();
        if self.pending.iter().map(|call| call.bytes).sum::<usize>() + bytes > MAX_PENDING_BYTES {
            return Err(AbiTrap(format!(
                "the plugin has more than {} MiB of host calls pending; return, and start the next \
                 call from `resume`",
                MAX_PENDING_BYTES >> 20
            )));
        }
        self.started += 1;
        self.pending.push_back(Pending { request: request.into_owned(), buffer, bytes });
        Ok(())
    }
}

/// Defines `chattree.host_call`, `env.host_call` and `env.abort`.
pub fn add_to_linker<T: View>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    linker.func_wrap("chattree", "host_call", host_call::<T>)?;
    // Where Rust puts an `extern` block that names no module, as the official template's does.
    linker.func_wrap("env", "host_call", host_call::<T>)?;
    linker.func_wrap("env", "abort", abort::<T>)?;
    Ok(())
}

fn host_call<T: View>(
    mut caller: Caller<'_, T>,
    request_address: u32,
    request_length: u32,
    reply_address: u32,
    reply_length: i32,
) -> wasmtime::Result<i32> {
    let (memory, data) = guest_memory(&mut caller)?.data_and_store_mut(&mut caller);
    let (host, state) = data.parts();
    let Some(buffer) = ReplyBuffer::new(memory, reply_address, reply_length) else {
        return Ok(BAD_REQUEST);
    };
    let text = request_text(memory, request_address, request_length as usize)?;
    let Some(request) = text.as_deref().and_then(parse) else { return Ok(BAD_REQUEST) };

    match operations::answer_now(host, &request, state.can_resume) {
        Some(reply) => Ok(buffer.fill(memory, &reply).unwrap_or(BAD_REQUEST)),
        None => {
            state.defer(request, buffer)?;
            Ok(STARTED)
        }
    }
}

fn request_text(
    memory: &[u8],
    address: u32,
    length: usize,
) -> Result<Option<Cow<'_, str>>, AbiTrap> {
    match memory::read(memory, address, length) {
        // Most plugins ignore a -1, and would end as if the call had been made.
        Some(_) if length > MAX_REQUEST_BYTES => Err(AbiTrap(format!(
            "the plugin made a host call of {length} bytes; send at most {} MiB at a time",
            MAX_REQUEST_BYTES >> 20
        ))),
        bytes => Ok(bytes.map(memory::text)),
    }
}

fn parse(text: &str) -> Option<Request<'_>> {
    if let Some([api, operation, payload]) = plain::request(text).map(|it| it.map(Cow::Borrowed)) {
        return Some(Request { api, operation, payload });
    }
    let (mut api, mut operation, mut payload) = ("", "", "");
    each_member(text, |key, json| match &*key {
        "api" => api = json,
        "operation" => operation = json,
        "payload" => payload = if json == "null" { "" } else { json },
        _ => {}
    })
    .ok()?;
    Some(Request {
        api: json::string(api)?,
        operation: json::string(operation)?,
        payload: payload.into(),
    })
}

fn abort<T: View>(
    mut caller: Caller<'_, T>,
    message: u32,
    file: u32,
    line: u32,
    column: u32,
) -> wasmtime::Result<()> {
    let memory = guest_memory(&mut caller)?.data(&caller);
    let read = |address| memory::read_assemblyscript_string(memory, address);
    let message =
        read(message).unwrap_or_else(|| "no message".into()).replace(char::is_control, " ");
    let place = read(file).map(|file| format!(" in {} at {line}:{column}", quoted(&file)));
    Err(format_err!("the plugin aborted{}: {message}", place.unwrap_or_default()))
}

fn guest_memory<T: View>(caller: &mut Caller<'_, T>) -> wasmtime::Result<Memory> {
    let export = caller.data_mut().parts().1.memory;
    let memory = export.and_then(|export| caller.get_module_export(&export));
    // There is no calling instance when a module exports the import itself as its entry.
    let fault = || AbiTrap("the host was called from outside the plugin's own code".into()).into();
    memory.and_then(Extern::into_memory).ok_or_else(fault)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn defer(state: &mut State, payload: &str) -> Result<(), AbiTrap> {
        let request =
            Request { api: "ui".into(), operation: "alert".into(), payload: payload.into() };
        state.defer(request, ReplyBuffer::new(&[], 0, 0).unwrap())
    }

    #[test]
    fn request_needs_an_api_and_an_operation() {
        for text in
            ["not json", "[]", r#"["a","b"]"#, r#"{"api":"a"}"#, r#"{"api":1,"operation":"b"}"#]
        {
            assert!(parse(text).is_none(), "{text}");
        }
        let request =
            parse(r#"{"x":[1], "operation":"b", "api":"a", "payload": {"k":1} }"#).unwrap();
        assert_eq!([request.api, request.operation, request.payload], ["a", "b", r#"{"k":1}"#]);
    }

    #[test]
    fn fifty_calls_count_even_once_answered() {
        let mut state = State::default();
        for _ in 0..MAX_ASYNC_CALLS {
            defer(&mut state, "{}").unwrap();
            assert!(state.next_pending().is_some());
        }
        assert!(defer(&mut state, "{}").is_err());
    }

    #[test]
    fn pending_bytes_are_bounded() {
        let (mut state, payload) = (State::default(), " ".repeat(MAX_REQUEST_BYTES));
        assert_eq!([(); 3].map(|()| defer(&mut state, &payload).is_ok()), [true, true, false]);
        state.next_pending();
        assert!(defer(&mut state, &payload).is_ok());
    }
}
