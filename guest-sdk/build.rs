//! Lists the files of each SDK for `SOURCES` and its like. The crate's manifest there is `vendored.toml`.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const EXTENSIONS: [&str; 8] = ["js", "json", "md", "py", "rs", "toml", "ts", "typed"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=vendored.toml");
    if !cfg!(feature = "sources") {
        return Ok(());
    }
    let manifest = fs::read_to_string("vendored.toml")?
        .replace("{version}", env!("CARGO_PKG_VERSION"))
        .replace("{rust-version}", env!("CARGO_PKG_RUST_VERSION"));
    write_list("sources.rs", "src", "", format!("(\"Cargo.toml\", {manifest:?}),"))?;
    write_list("python.rs", "python", "python/", String::new())?;
    write_list("typescript.rs", "typescript", "typescript/", String::new())
}

/// Adds the files in `folder` to `list`, without `prefix` in their paths.
fn write_list(
    name: &str,
    folder: &str,
    prefix: &str,
    mut list: String,
) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    for path in files(folder)? {
        write!(list, "({:?}, {:?}),", &path[prefix.len()..], fs::read_to_string(&path)?)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(name), format!("&[{list}]"))?)
}

fn files(folder: &str) -> std::io::Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().display().to_string();
        let path = format!("{folder}/{name}");
        if name.starts_with('.') || name == "node_modules" {
            continue;
        }
        if Path::new(&path).is_dir() {
            paths.extend(files(&path)?);
        } else if name.rsplit_once('.').is_some_and(|(_, it)| EXTENSIONS.contains(&it)) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}
