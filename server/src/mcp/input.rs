//! Prepares the client's lines for rmcp.
//!
//! A tool's arguments are taken out and stay text, since rmcp would parse them at up to a hundred times
//! their size. Null members are removed from the rest: clients send null for "left out", and rmcp
//! refuses some of those.

use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::sync::{Arc, Mutex, PoisonError};

use chattree_host::Json;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::task::JoinError;
use tokio_util::io::StreamReader;

/// The protocol's own members are nested no deeper than this.
const MAX_DEPTH: usize = 5;
/// The most that rmcp parses, which is a message without a tool's arguments.
pub(super) const MAX_PARSED_BYTES: usize = 1 << 20;
/// Reading this much JSON would hold up a worker's other tasks.
const LARGE_BYTES: usize = 128 * 1024;

/// The arguments that were taken out of the last line. rmcp reads a line only when it has handed on the
/// message before, so they belong to the message that it gives next.
#[derive(Clone, Default)]
pub(super) struct HeldArguments(Arc<Mutex<Option<Json>>>);

impl HeldArguments {
    pub(super) fn take(&self) -> Option<Json> {
        self.replace(None)
    }

    fn replace(&self, arguments: Option<Json>) -> Option<Json> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), arguments)
    }
}

/// A line of more than `max_line` bytes passes in pieces, for rmcp to refuse.
pub(super) fn prepared(
    input: impl AsyncRead + Send + Unpin + 'static,
    max_line: usize,
    held: HeldArguments,
) -> impl AsyncRead + Send + Unpin {
    let lines = futures::stream::try_unfold(
        (BufReader::new(input), held),
        move |(mut input, held)| async move {
            let mut line = Vec::new();
            (&mut input).take(max_line as u64).read_until(b'\n', &mut line).await?;
            let (line, arguments) = prepare_aside(line).await?;
            held.replace(arguments);
            io::Result::Ok((!line.is_empty()).then(|| (Cursor::new(line), (input, held))))
        },
    );
    StreamReader::new(Box::pin(lines))
}

/// Gives the line for rmcp, and the arguments that it no longer has.
pub(super) async fn prepare_aside(line: Vec<u8>) -> Result<(Vec<u8>, Option<Json>), JoinError> {
    match line.len() < LARGE_BYTES {
        true => Ok(prepare(line)),
        false => tokio::task::spawn_blocking(move || prepare(line)).await,
    }
}

fn prepare(line: Vec<u8>) -> (Vec<u8>, Option<Json>) {
    let Some(text) = str::from_utf8(&line).ok().filter(|it| it.ends_with('\n')) else {
        return (line, None);
    };
    let text = text.trim_start_matches('\u{feff}');
    let (rest, arguments) = split_arguments(text).unzip();
    let text = rest.as_deref().unwrap_or(text);
    let has_nulls = text.len() <= MAX_PARSED_BYTES && text.contains("null");
    let cleaned = has_nulls.then(|| remove_nulls(serde_json::from_str(text).ok()?, MAX_DEPTH));
    let changed = cleaned.flatten().map(|message| format!("{message}\n")).or(rest);
    (changed.map_or(line, String::into_bytes), arguments)
}

/// For a `tools/call` with an object of arguments: the line with an empty one, and the arguments.
fn split_arguments(line: &str) -> Option<(String, Json)> {
    #[derive(Deserialize)]
    struct Message<'a> {
        method: String,
        #[serde(borrow)]
        params: Params<'a>,
    }

    #[derive(Deserialize)]
    struct Params<'a> {
        #[serde(borrow)]
        arguments: &'a RawValue,
    }

    let message =
        serde_json::from_str::<Message<'_>>(line).ok().filter(|it| it.method == "tools/call")?;
    let arguments = Some(message.params.arguments.get()).filter(|it| it.starts_with('{'))?;
    let start = arguments.as_ptr().addr() - line.as_ptr().addr();
    Some((
        [&line[..start], "{}", &line[start + arguments.len()..]].concat(),
        arguments.parse().ok()?,
    ))
}

/// None for anything but an object.
fn remove_nulls(json: &RawValue, depth: usize) -> Option<Box<RawValue>> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(json.get()).ok()?;
    // Without its `id`, a request would be a notification.
    let kept = members.into_iter().filter(|(key, value)| value.get() != "null" || key == "id");
    let kept = kept.map(|(key, value)| {
        let inner = (depth > 1 && key != "arguments").then(|| remove_nulls(value, depth - 1));
        (key, inner.flatten().unwrap_or_else(|| value.to_owned()))
    });
    to_raw_value(&kept.collect::<BTreeMap<_, _>>()).ok()
}
