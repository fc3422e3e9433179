//! `cargo doc --open` shows the SDK.

use chattree_sdk::{Result, Tool, storage};

chattree_sdk::tools!(Tool::new("{{command}}", greet));

/// Greets whoever is named, or else whoever was named last.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Greet {
    name: Option<String>,
}

fn greet(Greet { name }: Greet) -> Result<String> {
    if let Some(name) = name {
        storage::set("name", &name)?;
    }
    let name = storage::get("name")?;
    Ok(format!("Hello, {}", name.as_deref().unwrap_or("World")))
}
