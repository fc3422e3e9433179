//! What goes into a WASI command, and what comes of it.

use chattree_adapter::{Exit, Fault, count_json_values};
use chattree_wit::host::calls::{Content, Trigger};
use wasmtime::Store;
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p2::pipe::{MemoryInputPipe, MemoryOutputPipe};

use super::from_json::{self, Problem};
use super::{Outcome, Sandbox, answer, failure, of_host, too_large, wrong_arguments};
use crate::base::{off_worker_if_large, text};
use crate::caller::ERROR_OUTPUT_BYTES;

/// With the object and its members.
const MAX_ARGUMENTS: usize = 10_000;

#[derive(Default)]
struct Input {
    args: Vec<String>,
    stdin: String,
}

/// Gives the sandbox its arguments and stdin, and returns its stdout.
pub(super) fn prepare(
    store: &mut Store<Sandbox>,
    name: &str,
    trigger: &Trigger,
) -> Result<MemoryOutputPipe, Fault> {
    let parse = |json: &str| off_worker_if_large(json, || parse(json));
    let input = match trigger {
        Trigger::Text(text) => Ok(Input { stdin: text.clone(), args: Vec::new() }),
        Trigger::Event(event) => Ok(Input { stdin: event.data.clone(), args: Vec::new() }),
        Trigger::Arguments(json) => parse(json),
        Trigger::Task(task) => parse(task.payload.as_deref().unwrap_or("{}")),
        Trigger::Installed | Trigger::Updated(_) => Ok(Input::default()),
    };
    let Input { args, stdin } = input.map_err(|problem| wrong_arguments(problem.to_string()))?;
    let sandbox = store.data_mut();
    // One byte more shows that there was too much.
    let stdout = MemoryOutputPipe::new(
        sandbox.imports.caller.plugin().budget.payload_bytes.saturating_add(1),
    );
    let opened = sandbox.open_wasi_with(|wasi| {
        wasi.arg(name).args(&args).stdin(MemoryInputPipe::new(stdin)).stdout(stdout.clone());
    });
    opened.map(|()| stdout).map_err(of_host)
}

fn parse(json: &str) -> Result<Input, Problem> {
    if count_json_values(json).is_ok_and(|count| count > MAX_ARGUMENTS) {
        return Err(Problem::new(format!("has more than {MAX_ARGUMENTS} values")));
    }
    let mut members = from_json::members(json, ["args", "stdin"].into_iter())?;
    let mut given = |name: &str| members.remove(name).filter(|json| *json != "null");
    let stdin = given("stdin").map_or(Ok(String::new()), from_json::string);
    let args = given("args").map_or(Ok(Vec::new()), arguments);
    Ok(Input {
        args: args.map_err(|it| it.inside("args"))?,
        stdin: stdin.map_err(|it| it.inside("stdin"))?,
    })
}

fn arguments(json: &str) -> Result<Vec<String>, Problem> {
    let argument = |json: &str| match from_json::string(json) {
        Ok(text) if text.contains('\0') => Err(Problem::new("has a null character")),
        Err(_) if json.parse::<f64>().is_ok() => Ok(json.to_owned()),
        text => text,
    };
    let items = from_json::items(json)?.into_iter().enumerate();
    items.map(|(index, json)| argument(json).map_err(|it| it.at(index))).collect()
}

/// `ended` has the status, if the command returned instead of exiting.
pub(super) fn conclude(
    store: &Store<Sandbox>,
    ended: wasmtime::Result<u32>,
    stdout: &MemoryOutputPipe,
) -> Outcome {
    let (stdout, imports) = (stdout.contents(), &store.data().imports);
    // However the command took the closing of its stdout, that is the cause.
    if stdout.len() > imports.caller.plugin().budget.payload_bytes {
        return Err(too_large(store));
    }
    let status = ended.or_else(|error| match (error.downcast_ref(), error.downcast_ref()) {
        (Some(&Exit(status)), _) => Ok(status),
        (_, Some(&I32Exit(status))) => Ok(status as u32),
        _ => Err(error),
    })?;
    let text = String::from_utf8_lossy(&stdout).into_owned();
    if status == 0 {
        return answer(Content::Text(text));
    }
    // Some commands, such as linters, say on stdout why they failed.
    store.data().wasi.iter().for_each(|wasi| wasi.flush());
    if !imports.caller.has_error_output() {
        let text = imports.services.logs.without_secrets(imports.caller.plugin(), text);
        text::suffix(&text, ERROR_OUTPUT_BYTES)
            .lines()
            .for_each(|line| imports.caller.add_error_output(line));
    }
    failure(store, &format!("{} exited with status {}", imports.caller.plugin_id(), status as i32))
}
