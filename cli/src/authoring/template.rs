//! The files of a new plugin.

use chattree_host::Manifest;
use serde_json::{Value, json};

use super::Language;
use super::project::MANIFEST;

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
const WORLD: Files = files!("shared": "wit/world.wit" = "world.wit");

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
    /// The commands that install its tools.
    pub(crate) setup: &'static [&'static str],
    ignored: &'static [&'static str],
}

impl Template {
    pub(crate) fn of(language: Language) -> Self {
        match language {
            Language::Rust => Self {
                language,
                files: files!("rust": "Cargo.toml" = "Cargo.toml.in", "src/lib.rs"),
                source: "src/lib.rs",
                setup: &["rustup target add wasm32-unknown-unknown"],
                ignored: &["/target"],
            },
            Language::Python => Self {
                language,
                files: files!("python": "app.py", "pyproject.toml", "requirements.txt"),
                source: "app.py",
                setup: &["python3 -m venv .venv", ".venv/bin/pip install -r requirements.txt"],
                ignored: &["/.venv", "/bindings", "__pycache__"],
            },
            Language::Js => Self {
                language,
                files: files!("js": "src/index.js", "package.json", "tsconfig.json",
                    "eslint.config.js", "rolldown.config.js"),
                source: "src/index.js",
                setup: &["npm install"],
                ignored: &["/bindings", "/node_modules"],
            },
            Language::Wat => Self {
                language,
                files: files!("wat": "plugin.wat"),
                source: "plugin.wat",
                setup: &[],
                ignored: &[],
            },
            Language::Assemblyscript => Self {
                language,
                files: files!("assemblyscript": "assembly/index.ts", "assembly/chattree.ts",
                    "asconfig.json", "package.json", "tsconfig.json", "eslint.config.js"),
                source: "assembly/index.ts",
                setup: &["npm install"],
                ignored: &["/node_modules"],
            },
        }
    }

    /// Every file's path and content.
    pub(crate) fn render(&self, names: &Names) -> Vec<(String, String)> {
        let lines = |lines: &[&str]| lines.iter().map(|it| format!("{it}\n")).collect::<String>();
        let fill = |(path, text): &(&str, &str)| {
            let text = (text.replace("{{command}}", &names.command))
                .replace("{{name}}", &names.name)
                .replace("{{source}}", self.source)
                .replace("{{setup}}", &lines(self.setup))
                .replace("{{ignored}}", &lines(self.ignored));
            (path.to_string(), format!("{}\n", text.trim_end()))
        };
        let mut files: Vec<_> = SHARED.iter().chain(self.files).map(fill).collect();
        files.push((MANIFEST.into(), format!("{:#}\n", self.manifest(names))));
        files.push((SCHEMA.into(), format!("{:#}\n", Manifest::json_schema())));
        match self.language {
            Language::Rust => {
                files.extend(STORAGE_TEST.iter().map(fill));
                files.extend(copy(chattree_sdk::SOURCES, "", "chattree-sdk/"));
                files.extend(copy(chattree_wit::SOURCES, "", "chattree-wit/"));
            }
            Language::Python | Language::Js => {
                files.extend(STORAGE_TEST.iter().chain(WORLD).map(fill));
                files.extend(copy(chattree_wit::SOURCES, "wit/", "wit/deps/chattree-plugin/"));
            }
            Language::Wat | Language::Assemblyscript => {}
        }
        files
    }

    fn manifest(&self, Names { id, command, name }: &Names) -> Value {
        let mut manifest = json!({
            "$schema": format!("./{SCHEMA}"), "schemaVersion": 2, "id": id, "version": "0.1.0",
            "name": name, "description": format!("Greets you: /{command} NAME"),
            "primaryCommand": command, "capabilities": ["storage.private"],
        });
        match self.language {
            Language::Rust => {}
            // An interpreter takes more time and memory than the defaults allow.
            Language::Python | Language::Js => {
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

/// The `sources` whose paths start with `from`, moved to `to`.
fn copy(sources: Files, from: &str, to: &str) -> impl Iterator<Item = (String, String)> {
    sources.iter().filter_map(move |(path, text)| {
        Some((format!("{to}{}", path.strip_prefix(from)?), text.to_string()))
    })
}
