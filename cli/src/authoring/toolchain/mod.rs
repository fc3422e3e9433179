//! The languages that `build` knows, and the commands that compile each.

mod rust;
mod tool;

use std::path::{Path, PathBuf};

use chattree_host::ErrorKind;
use tempfile::TempDir;

use crate::failure::{Failure, Result};
use tool::{ASC, COMPONENTIZE_PY, JCO};

/// Where the host's typed API goes, for editors and type checkers.
const BINDINGS: &str = "bindings";
const BUNDLE_CONFIG: &str = "rolldown.config.js";

/// The file that identifies each language. The text format is last, since other compilers emit it.
const ENTRIES: [(&str, Language); 6] = [
    ("Cargo.toml", Language::Rust),
    ("assembly/index.ts", Language::Assemblyscript),
    ("app.py", Language::Python),
    ("src/index.ts", Language::Js),
    ("src/index.js", Language::Js),
    ("plugin.wat", Language::Wat),
];

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Language {
    /// A component in Rust, the smallest and fastest
    Rust,
    /// A component in Python, built with componentize-py
    Python,
    /// A component in JavaScript or TypeScript, built with jco
    Js,
    /// A legacy module in WebAssembly text, which needs no tools
    Wat,
    /// A legacy module in AssemblyScript
    Assemblyscript,
}

#[derive(Clone, Copy)]
pub(crate) struct Toolchain {
    language: Language,
    entry: &'static str,
}

impl Toolchain {
    pub(crate) fn of(folder: &Path) -> Option<Self> {
        let (entry, language) = ENTRIES.into_iter().find(|(it, _)| folder.join(it).is_file())?;
        Some(Self { language, entry })
    }

    pub(super) fn entry_files() -> impl Iterator<Item = &'static str> {
        ENTRIES.into_iter().map(|(entry, _)| entry)
    }

    /// The plugin's binary. Compilers write to a temporary folder, so that a failure spoils nothing.
    pub(super) async fn compile(self, folder: &Path) -> Result<Vec<u8>> {
        let folder = &absolute(folder)?;
        let command = match self.language {
            Language::Rust => return rust::compile(folder).await,
            Language::Wat => return assemble(folder, self.entry),
            Language::Assemblyscript => ASC.find(folder)?.args([self.entry, "--outFile"]),
            Language::Python => COMPONENTIZE_PY.find(folder)?.args([
                "--quiet",
                "--wit-path",
                "wit",
                "componentize",
                "app",
                "--output",
            ]),
            Language::Js => {
                let bundling = match folder.join(BUNDLE_CONFIG).is_file() {
                    true => &["--bundle", "--bundle-config", BUNDLE_CONFIG][..],
                    false => &["--bundle"],
                };
                let jco = JCO.find(folder)?.args(["componentize", self.entry, "--wit", "wit"]);
                jco.args(bundling).args(["--out"])
            }
        };
        self.write_bindings(folder).await?;
        let scratch = TempDir::new().map_err(unwritable)?;
        let output = scratch.path().join("plugin.wasm");
        command.args([&output]).run().await?;
        std::fs::read(&output).map_err(|error| broken(format!("it made no binary ({error})")))
    }

    /// Generates the host's typed API, for the languages whose compiler does not.
    pub(crate) async fn write_bindings(self, folder: &Path) -> Result {
        let folder = &absolute(folder)?;
        match self.language {
            Language::Js => {
                let args = ["guest-types", "wit", "--quiet", "--out-dir", BINDINGS];
                JCO.find(folder)?.args(args).run().await.map(drop)
            }
            Language::Python => {
                let tool = COMPONENTIZE_PY.find(folder)?.args(["--wit-path", "wit", "bindings"]);
                // It refuses to write over its own earlier output.
                let fresh = TempDir::new_in(folder).map_err(unwritable)?;
                tool.args([fresh.path()]).run().await?;
                move_entries(fresh.path(), &folder.join(BINDINGS)).map_err(unwritable)
            }
            _ => Ok(()),
        }
    }
}

fn assemble(folder: &Path, entry: &str) -> Result<Vec<u8>> {
    let source = std::fs::read_to_string(folder.join(entry))
        .map_err(|error| broken(format!("{entry} cannot be read as UTF-8 text ({error})")))?;
    wat::Parser::new()
        .parse_str(Some(Path::new(entry)), source.trim_start_matches('\u{feff}'))
        .map_err(|error| broken(error.to_string()))
}

/// Whatever else the author keeps in `to` stays.
fn move_entries(from: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(to)?;
    for entry in from.read_dir()? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        match entry.file_type()?.is_dir() {
            true => move_entries(&entry.path(), &target)?,
            false => std::fs::rename(entry.path(), target)?,
        }
    }
    Ok(())
}

/// Tools run inside the folder, where a path relative to this process would mislead them.
fn absolute(folder: &Path) -> Result<PathBuf> {
    std::path::absolute(folder)
        .map_err(|error| Failure::usage(format!("{} cannot be found: {error}", folder.display())))
}

fn unwritable(error: std::io::Error) -> Failure {
    Failure::usage(format!("the build's files cannot be written: {error}"))
}

fn broken(why: String) -> Failure {
    Failure::new(ErrorKind::InvalidModule, format!("the plugin does not build: {why}"))
}
