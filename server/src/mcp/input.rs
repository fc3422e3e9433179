//! Removes null members from the client's messages: clients send null for "left out", and rmcp refuses
//! some of those. A tool's arguments are left to the host, which knows their schema.

use std::collections::BTreeMap;
use std::io::{self, Cursor};

use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio_util::io::StreamReader;

/// The protocol's own members are nested no deeper than this.
const MAX_DEPTH: usize = 5;

/// A line of more than `max_line` bytes passes in pieces, for rmcp to refuse.
pub(super) fn without_nulls(
    input: impl AsyncRead + Send + Unpin + 'static,
    max_line: usize,
) -> impl AsyncRead + Send + Unpin {
    let lines = futures::stream::try_unfold(BufReader::new(input), move |mut input| async move {
        let mut line = Vec::new();
        (&mut input).take(max_line as u64).read_until(b'\n', &mut line).await?;
        let text =
            str::from_utf8(&line).ok().filter(|it| it.ends_with('\n') && it.contains("null"));
        let message =
            text.and_then(|text| remove_nulls(serde_json::from_str(text).ok()?, MAX_DEPTH));
        let line = message.map_or(line, |message| format!("{message}\n").into_bytes());
        io::Result::Ok((!line.is_empty()).then(|| (Cursor::new(line), input)))
    });
    StreamReader::new(Box::pin(lines))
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
