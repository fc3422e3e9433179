//! Extism doing the work of `benches/ratios`, with fuel and a deadline as there.
//!
//! Each line of its input names a kind of work and a count. It answers with the nanoseconds that those took.

use std::time::{Duration, Instant};

use extism::{Error, Manifest, Plugin, PluginBuilder, Wasm};

/// Reads of one key in a call; the same as in `benches/ratios`.
const READS: u32 = 1000;

fn main() -> Result<(), Error> {
    let manifest = Manifest::new([Wasm::data(include_str!("guest.wat"))]).with_timeout(Duration::from_secs(5));
    let compiled = PluginBuilder::new(manifest).with_fuel_limit(10_000_000_000).with_cache_disabled().compile()?;
    let mut live = Plugin::new_from_compiled(&compiled)?;
    assert_eq!(live.call::<_, &str>("hello", "World")?, "Hello, World");
    live.call::<_, ()>("store", "")?;
    assert_eq!(live.call::<_, &str>("read", READS)?, "a value of 16 B.");

    for line in std::io::stdin().lines() {
        let line = line?;
        let (name, count) = line.split_once(' ').ok_or_else(|| Error::msg("no count"))?;
        let start = Instant::now();
        for _ in 0..count.parse::<u32>()? {
            let _: String = match name {
                "fresh" => Plugin::new_from_compiled(&compiled)?.call("hello", "World")?,
                "resident" => live.call("hello", "World")?,
                "get" => live.call("read", READS)?,
                _ => return Err(Error::msg(format!("no work is called {name}"))),
            };
        }
        println!("{}", start.elapsed().as_nanos());
    }
    Ok(())
}
