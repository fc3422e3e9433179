//! The files of a new plugin.

use chattree_host::Manifest;
use serde_json::{Value, json};

use super::Language;
use super::project::MANIFEST;
use super::toolchain::SDK;
use crate::failure::{Failure, Result};

const CONTRACT: &str = "wit/deps/chattree-plugin/";
const SCHEMA: &str = "plugin.schema.json";

/// Pairs each path in a project with a file under `templates/`. Their names differ where cargo or
/// git would act on the template itself.
macro_rules! files {
    ($folder:literal: $($path:literal $(= $source:literal)?),+) => {
        &[$(($path, files!(@text $folder $($source)? $path))),+]
    };
    (@text $folder:literal $source:literal $($path:literal)?) => {
        include_str!(concat!("../../templates/", $folder, "/", $source))
    };
}

type Files = &'static [(&'static str, &'static str)];

const SHARED: Files =
    files!("shared": "README.md", ".gitignore" = "gitignore", "tests/greets.toml" = "greets.toml");
const STORAGE_TEST: Files = files!("shared": "tests/remembers.toml" = "remembers.toml");
const HOOK_TEST: Files = files!("shared": "tests/guards.toml" = "guards.toml");
const NODE: Files = files!("typescript": "package.json", "tsconfig.json", "eslint.config.js");

/// What a new plugin is called. Each is safe to put in any of the templates' languages.
pub(crate) struct Names {
    pub(crate) id: String,
    pub(crate) command: String,
    /// What people see.
    pub(crate) name: String,
}

pub(crate) struct Template {
    language: Language,
    files: Files,
    /// The file to edit first.
    pub(crate) source: &'static str,
    /// That file's text.
    code: &'static str,
    is_extension: bool,
    /// The commands that install its tools.
    pub(crate) setup: &'static [&'static str],
    ignored: &'static [&'static str],
}

impl Template {
    pub(crate) fn of(language: Language, is_extension: bool) -> Result<Self> {
        let (source, codes): (_, Files) = match language {
            Language::Rust => ("src/lib.rs", files!("rust/src": "lib.rs", "extension.rs")),
            Language::Python => ("app.py", files!("python": "app.py", "extension.py")),
            Language::Typescript => {
                ("src/index.ts", files!("typescript/src": "index.ts", "extension.ts"))
            }
            // The code needs no annotations, so it is JavaScript too.
            Language::Js => ("src/index.js", files!("typescript/src": "index.ts", "extension.ts")),
            Language::Wat => ("plugin.wat", files!("wat": "plugin.wat")),
            Language::Assemblyscript => {
                ("assembly/index.ts", files!("assemblyscript": "assembly/index.ts"))
            }
        };
        let (_, code) = codes.get(usize::from(is_extension)).ok_or_else(|| {
            Failure::usage("an extension is a component; choose rust, python, typescript or js")
        })?;
        let (files, setup, ignored): (Files, &[_], &[_]) = match language {
            Language::Rust => (
                files!("rust": "Cargo.toml" = "Cargo.toml.in"),
                &["rustup target add wasm32-unknown-unknown"],
                &["/target"],
            ),
            Language::Python => (
                files!("python": "pyproject.toml", "requirements.txt"),
                &["python3 -m venv .venv", ".venv/bin/pip install -r requirements.txt"],
                &["/.venv", "/bindings", "__pycache__"],
            ),
            Language::Typescript | Language::Js => {
                (NODE, &["npm install"], &["/bindings", "node_modules"])
            }
            Language::Wat => (&[], &[], &[]),
            Language::Assemblyscript => (
                files!("assemblyscript": "assembly/chattree.ts", "asconfig.json", "package.json",
                    "tsconfig.json", "eslint.config.js"),
                &["npm install"],
                &["/node_modules"],
            ),
        };
        Ok(Self { language, files, source, code, is_extension, setup, ignored })
    }

    /// Every file's path and content.
    pub(crate) fn render(&self, names: &Names) -> Vec<(String, String)> {
        let lines = |lines: &[&str]| lines.iter().map(|it| format!("{it}\n")).collect::<String>();
        let fill = |(path, text): &(&str, &str)| {
            let text = (text.replace("{{command}}", &names.command))
                .replace("{{name}}", &names.name)
                .replace("{{trial}}", self.trial())
                .replace("{{source}}", self.source)
                .replace("{{setup}}", &lines(self.setup))
                .replace("{{ignored}}", &lines(self.ignored));
            (path.to_string(), format!("{}\n", text.trim_end()))
        };
        let mut files: Vec<_> = SHARED.iter().chain(self.files).map(fill).collect();
        files.push(fill(&(self.source, self.code)));
        files.push((MANIFEST.into(), format!("{:#}\n", self.manifest(names))));
        files.push((SCHEMA.into(), format!("{:#}\n", Manifest::json_schema())));
        files.extend(sdk_files(self.language));
        if !matches!(self.language, Language::Wat | Language::Assemblyscript) {
            files.extend(if self.is_extension { HOOK_TEST } else { STORAGE_TEST }.iter().map(fill));
        }
        files.extend(world(self.language, self.is_extension));
        files
    }

    /// The command that tries a new plugin. An extension needs its user's consent to start.
    pub(crate) fn trial(&self) -> &'static str {
        if self.is_extension { "chattree run . World --grant-all" } else { "chattree run . World" }
    }

    fn manifest(&self, Names { id, command, name }: &Names) -> Value {
        let mut manifest = json!({
            "$schema": format!("./{SCHEMA}"), "schemaVersion": 2, "id": id, "version": "0.1.0",
            "name": name, "description": format!("Greets you: /{command} NAME"),
            "primaryCommand": command, "capabilities": ["storage.private"],
        });
        if self.is_extension {
            manifest["capabilities"] = json!(["context.enrich", "hooks.subscribe"]);
        }
        match self.language {
            Language::Rust => {}
            // An interpreter takes more time and memory than the defaults allow.
            Language::Python | Language::Typescript | Language::Js => {
                manifest["timeoutMs"] = json!(30_000);
                manifest["maxMemoryPages"] = json!(2048);
            }
            // Chattree's own app wants these spelled out.
            Language::Wat | Language::Assemblyscript => {
                manifest["capabilities"] = json!([]);
                manifest["runtime"] = json!("wasm");
                manifest["runtimeApiVersion"] = json!("1.0.0");
                manifest["wasmPath"] = json!("plugin.wasm");
                manifest["entrypoint"] = json!("run");
            }
        }
        manifest
    }
}

/// A language's SDK and the host's contract, which an author does not edit. A legacy module has neither.
pub(crate) fn sdk_files(language: Language) -> Vec<(String, String)> {
    let (sdk, from, to) = match language {
        Language::Rust => (chattree_sdk::SOURCES, "", "chattree-wit/"),
        Language::Python => (chattree_sdk::PYTHON_SOURCES, "wit/", CONTRACT),
        Language::Typescript | Language::Js => (chattree_sdk::TYPESCRIPT_SOURCES, "wit/", CONTRACT),
        Language::Wat | Language::Assemblyscript => return Vec::new(),
    };
    copy(sdk, "", SDK).chain(copy(chattree_wit::SOURCES, from, to)).collect()
}

/// The file that names a project's world, for the languages that take it from one.
pub(crate) fn world(language: Language, is_extension: bool) -> Option<(String, String)> {
    let name = if is_extension { "extension" } else { "plugin" };
    let text = include_str!("../../templates/shared/world.wit").replace("{{world}}", name);
    matches!(language, Language::Python | Language::Typescript | Language::Js)
        .then(|| ("wit/world.wit".into(), text))
}

/// The `sources` whose paths start with `from`, moved to `to`.
fn copy(sources: Files, from: &str, to: &str) -> impl Iterator<Item = (String, String)> {
    sources.iter().filter_map(move |(path, text)| {
        Some((format!("{to}{}", path.strip_prefix(from)?), text.to_string()))
    })
}
