//! The languages that `build` knows, and the commands that compile each.

mod javascript;
mod python;
mod rust;
mod stage;
mod tool;

use std::path::{Path, PathBuf};

use chattree_host::{ErrorKind, Package};
use tempfile::TempDir;

use super::sources::{Role, Sources};
use crate::failure::{Failure, Result};
use stage::Stage;
use tool::{ASC, COMPONENTIZE_PY, Invocation, JCO};

/// Where the host's typed API goes, for editors and type checkers.
const BINDINGS: &str = "bindings";
/// Where a project keeps its copy of the SDK.
pub(super) const SDK: &str = "chattree-sdk/";

/// The file that identifies each language. The text format is last, since other compilers emit it.
const ENTRIES: [(&str, Language); 6] = [
    ("Cargo.toml", Language::Rust),
    ("assembly/index.ts", Language::Assemblyscript),
    ("app.py", Language::Python),
    ("src/index.ts", Language::Typescript),
    ("src/index.js", Language::Js),
    ("plugin.wat", Language::Wat),
];

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Language {
    /// A component in Rust, the smallest and fastest
    Rust,
    /// A component in Python, built with componentize-py
    Python,
    /// A component in TypeScript, built with jco
    #[value(alias = "ts")]
    Typescript,
    /// A component in JavaScript, built with jco
    #[value(alias = "javascript")]
    Js,
    /// A legacy module in WebAssembly text, which needs no tools
    Wat,
    /// A legacy module in AssemblyScript
    Assemblyscript,
}

#[derive(Clone, Copy)]
pub(crate) struct Toolchain {
    pub(crate) language: Language,
    entry: &'static str,
    /// Whether the project is on the Python or TypeScript SDK, and not on the raw bindings.
    pub(super) has_sdk: bool,
}

impl Toolchain {
    pub(crate) fn of(folder: &Path) -> Option<Self> {
        let (entry, language) = ENTRIES.into_iter().find(|(it, _)| folder.join(it).is_file())?;
        let sdk_file = match language {
            Language::Python => Some("chattree_runtime/exports.py"),
            Language::Typescript | Language::Js => Some("runtime/exports.ts"),
            _ => None,
        };
        let has_sdk = sdk_file.is_some_and(|file| folder.join(SDK).join(file).is_file());
        Some(Self { language, entry, has_sdk })
    }

    pub(super) fn entry_files() -> impl Iterator<Item = &'static str> {
        ENTRIES.into_iter().map(|(entry, _)| entry)
    }

    /// None if the file at `path`, from the plugin's folder, is no input of a build.
    pub(super) fn role_of(self, path: &str) -> Option<Role> {
        let (code, others): (&[_], &[_]) = match self.language {
            Language::Rust => (&[".rs"], &["Cargo.toml"]),
            Language::Python => (&[".py"], &["requirements.txt"]),
            // The SDK's `rolldown.config.js` has the first list too.
            Language::Typescript | Language::Js if path.starts_with("src/") => {
                (&[".js", ".json", ".mjs", ".mts", ".ts"], &[".cjs", ".cts", ".jsx", ".tsx"])
            }
            // Other JSON out here may be a report that is written between `build` and `package`.
            Language::Typescript | Language::Js => {
                (&[".js", ".mjs", ".mts", ".ts"], &["package.json", "package-lock.json"])
            }
            Language::Assemblyscript => (&[".ts"], &["asconfig.json"]),
            Language::Wat => (&[], &[]),
        };
        let ends_with = |ends: &[&str]| ends.iter().any(|end| path.ends_with(end));
        let is_code = ends_with(code);
        let is_interpreted = match self.language {
            _ if !self.has_sdk || path.starts_with(SDK) => false,
            Language::Python => is_code || path.split('/').rev().skip(1).any(|it| it == "data"),
            _ => path.starts_with("src/") && is_code,
        };
        // Without the SDK, jco itself writes to the world during a build.
        let is_jcos = matches!(self.language, Language::Typescript | Language::Js) && !self.has_sdk;
        let is_compiled = is_code || ends_with(others) || path.ends_with(".wit") && !is_jcos;
        is_interpreted.then_some(Role::Interpreted).or(is_compiled.then_some(Role::Compiled))
    }

    /// The plugin's binary, with the record of its sources.
    pub(super) async fn compile(self, folder: &Path) -> Result<Vec<u8>> {
        let folder = &absolute(folder)?;
        // Read first, so that an edit during the compilation counts as one after it.
        let sources = Sources::read(folder, self)?;
        // Compilers write here, so that a failure spoils nothing.
        let scratch = TempDir::new().map_err(unwritable)?;
        let stage = Stage(scratch.path().join("stage"));
        let run = async |command: Invocation| {
            self.write_bindings(folder).await?;
            let output = scratch.path().join("plugin.wasm");
            command.args([&output]).run().await?;
            std::fs::read(&output).map_err(|error| broken(format!("it made no binary ({error})")))
        };
        let mut wasm = match (self.language, self.has_sdk) {
            // The host assembles such a folder too, and must get the same bytes.
            (Language::Wat, _) => return assemble(folder, self.entry),
            (Language::Rust, _) => rust::compile(folder).await?,
            (Language::Assemblyscript, _) => {
                run(ASC.find(folder)?.args([self.entry, "--outFile"])).await?
            }
            (Language::Python, true) => run(python::with_sdk(folder, &sources, &stage)?).await?,
            (Language::Python, false) => run(python::plain(folder)?).await?,
            (_, true) => run(javascript::with_sdk(folder, &sources, &stage)?).await?,
            (_, false) => run(javascript::plain(folder, self.entry)?).await?,
        };
        sources.record().append_to(&mut wasm);
        Ok(wasm)
    }

    /// Whether the folder's WebAssembly text was changed after its binary was made from it.
    pub(super) fn has_newer_text(self, folder: &Path, package: &Package) -> bool {
        let modified = |name: &str| folder.join(name).metadata().and_then(|it| it.modified()).ok();
        // Another assembler gives other bytes for the same text, so those alone do not tell.
        self.language == Language::Wat
            && modified(self.entry) >= modified(&package.wasm_path())
            && !assemble(folder, self.entry).is_ok_and(|wasm| wasm == package.wasm())
    }

    /// Generates the host's typed API, for the languages whose compiler does not.
    pub(crate) async fn write_bindings(self, folder: &Path) -> Result {
        let folder = &absolute(folder)?;
        match self.language {
            Language::Typescript | Language::Js => {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_interpreted_compiled_or_no_source() {
        use Language::{Js, Python};
        use Role::{Compiled, Interpreted};
        for (language, has_sdk, path, role) in [
            (Js, true, "src/words.json", Some(Interpreted)),
            (Js, true, "src/old.cjs", Some(Compiled)),
            (Js, true, "package.json", Some(Compiled)),
            (Js, true, "report.json", None),
            (Js, false, "src/index.js", Some(Compiled)),
            (Python, true, "words/data/de.txt", Some(Interpreted)),
            (Python, true, "chattree-sdk/chattree_sdk/ui.py", Some(Compiled)),
            (Python, true, "credentials.json", None),
        ] {
            assert!(Toolchain { language, entry: "", has_sdk }.role_of(path) == role, "{path}");
        }
    }
}
