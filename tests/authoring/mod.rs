//! An author's commands: `create`, `build`, `validate`, `package`, `schema` and `completions`.

mod build;
mod catalog;
mod create;
#[cfg(unix)]
mod interop;
mod package;
mod validate;

use serde_json::Value;

use crate::cli::Chattree;

/// A working folder with `./demo`, from the template that needs no tools.
fn with_wat_project() -> Chattree {
    let cli = Chattree::new();
    cli.ok(&["create", "plugin", "demo", "--template", "wat"]);
    cli
}

fn read(cli: &Chattree, name: &str) -> String {
    std::fs::read_to_string(cli.path(name)).unwrap()
}

fn edit_manifest(cli: &Chattree, folder: &str, extra: Value) {
    let name = format!("{folder}/plugin.json");
    let mut manifest: serde_json::Map<_, _> = serde_json::from_str(&read(cli, &name)).unwrap();
    manifest.extend(extra.as_object().unwrap().clone());
    cli.write(&name, Value::from(manifest).to_string());
}
