//! `cargo doc --open` shows the SDK.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use chattree_sdk::extension::{Context, hooks::Decision};
use chattree_sdk::{Result, Tool};

chattree_sdk::extension!(activate, Tool::new("{{command}}", greet));

/// An extension stays resident, so its statics last from call to call.
static GREETED: AtomicU32 = AtomicU32::new(0);

fn activate(cx: Context) -> Result {
    cx.hooks().on_pre_tool_use("shell*", |_| Ok(Decision::Deny("No shell commands.".into())))?;
    cx.enrich_context("greetings", || Ok(format!("Greetings so far: {}", GREETED.load(Relaxed))))
}

/// Greets whoever is named.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Greet {
    name: Option<String>,
}

fn greet(Greet { name }: Greet) -> Result<String> {
    GREETED.fetch_add(1, Relaxed);
    Ok(format!("Hello, {}", name.as_deref().unwrap_or("World")))
}
