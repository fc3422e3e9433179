//! A plugin that does one kind of work for each of its commands. Most take a number of repetitions.

use chattree_sdk::network::Request;
use chattree_sdk::{Call, Result, Trigger, database, storage};

chattree_sdk::plugin!(work);

fn work(call: Call) -> Result<String> {
    let Trigger::Text(text) = call.trigger else { return Ok(String::new()) };
    match &*call.command {
        "echo" => Ok(text),
        "fetch" => Ok(Request::get(text).send()?.text().into()),
        "sort" => median_row(&text),
        "sql" => Ok(database::execute(&text, &[])?.changes.to_string()),
        "get" => repeat(&text, |_| Ok(storage::get("some-key")?.unwrap_or_default())),
        // SQLite skips the disk for a value that has not changed.
        "set" => repeat(&text, |n| {
            let value = if n % 2 == 0 { "another of 16 B." } else { "a value of 16 B." };
            storage::set("some-key", value).map(|()| String::new())
        }),
        _ => repeat(&text, |n| {
            let name = database::query_first("SELECT name FROM items WHERE id = ?", &[&(n + 1)])?;
            Ok(name.unwrap_or_default())
        }),
    }
}

fn repeat(times: &str, step: impl Fn(i64) -> Result<String>) -> Result<String> {
    (0..times.parse()?).try_fold(String::new(), |_, n| step(n))
}

/// Parses lines of `id,name,score`, sorts them by score and name, and gives the id in the middle.
fn median_row(csv: &str) -> Result<String> {
    let mut rows = Vec::new();
    for line in csv.lines() {
        let mut fields = line.split(',');
        let mut field = || fields.next().unwrap_or_default();
        rows.push((field().parse::<u32>()?, field(), field().parse::<f64>()?));
    }
    rows.sort_by(|a, b| a.2.total_cmp(&b.2).then_with(|| a.1.cmp(b.1)));
    Ok(rows.get(rows.len() / 2).map(|row| row.0.to_string()).unwrap_or_default())
}
