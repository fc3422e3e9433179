//! Extism's side, which is `benches/extism` in a process of its own.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::stopwatch::Work;

/// One of its kinds of work. None unless `scripts/bench` has built it.
pub(crate) fn work(name: &'static str) -> Option<Work<'static>> {
    let mut peer = Command::new(std::env::var_os("CHATTREE_BENCH_EXTISM")?);
    #[allow(
        clippy::zombie_processes,
        reason = "it ends with its input, and this process soon after"
    )]
    let peer = peer.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut orders, mut times) = (peer.stdin?, BufReader::new(peer.stdout?).lines());
    Some(Box::new(move |count| {
        writeln!(orders, "{name} {count}").unwrap();
        Duration::from_nanos(times.next().unwrap().unwrap().parse().unwrap())
    }))
}
