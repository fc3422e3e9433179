//! `chattree create`.

use std::path::{Path, PathBuf};

use chattree_host::{ErrorKind, Package};
use clap::ValueEnum;
use serde_json::json;

use super::Context;
use crate::authoring::template::{Names, Template};
use crate::authoring::{self, Language, Project, Toolchain};
use crate::failure::{Failure, Result};
use crate::terminal::{Console, Table, escape, shell, style};

const EMPTY_MODULE: &[u8] = b"\0asm\x01\0\0\0";

#[derive(clap::Subcommand)]
pub(super) enum Args {
    /// Write a plugin that greets its input, with a test, into a new folder
    Plugin {
        /// The folder, which also names the plugin and its command [asked for on a terminal]
        name: Option<PathBuf>,
        /// Its language [asked for on a terminal; default: rust]
        #[arg(long, short, value_name = "T", ignore_case = true)]
        template: Option<Language>,
        /// Make it stay resident, so that it can add hooks and text for the system prompt
        #[arg(long)]
        extension: bool,
        /// Its id, under a domain of yours [default: org.example.NAME]
        #[arg(long)]
        id: Option<String>,
    },
    /// Write this release's SDK and contract into a plugin's folder, over any older copy
    Sdk {
        /// The plugin's folder
        #[arg(default_value = ".")]
        path: PathBuf,
    },
}

pub(super) async fn execute(context: &Context, args: Args) -> Result {
    match args {
        Args::Plugin { name, template, extension, id } => {
            create_plugin(&context.console, name, template, extension, id).await
        }
        Args::Sdk { path } => {
            Project::open(&path)?.write_sdk()?;
            let summary = json!({"path": path.to_string_lossy()});
            context.console.done(&summary, &format!("Wrote the SDK into {}", path.display()))
        }
    }
}

async fn create_plugin(
    console: &Console,
    name: Option<PathBuf>,
    template: Option<Language>,
    extension: bool,
    id: Option<String>,
) -> Result {
    let folder = match name {
        Some(folder) => folder,
        None => ask_name(console).await?,
    };
    let names = names(&folder, id)?;
    require_unused(&folder)?;
    let language = match template {
        Some(language) => language,
        None if console.can_ask() => ask_language(console).await?,
        None => Language::Rust,
    };
    let template = Template::of(language, extension)?;
    let files = template.render(&names);
    for (path, text) in &files {
        authoring::write(&folder.join(path), text.as_bytes())?;
    }
    if let Some(toolchain) = Toolchain::of(&folder) {
        // Without the language's tools, this waits for the first build, which says what is missing.
        let _ = toolchain.write_bindings(&folder).await;
    }

    let path = folder.to_string_lossy();
    let summary = json!({"id": names.id, "command": names.command, "path": path});
    let source = folder.join(template.source);
    console
        .done(&summary, &format!("Created {}; its code is in {}", names.id, source.display()))?;
    let enter = format!("cd {}", shell::quote(&path));
    let steps = [&[&*enter], template.setup, &["chattree build", template.trial()]].concat();
    console.note(&escape::text(&format!("\nNext:\n  {}", steps.join("\n  "))));
    Ok(())
}

fn names(folder: &Path, id: Option<String>) -> Result<Names> {
    let absolute = std::path::absolute(folder).unwrap_or_default();
    let written = absolute.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<_> = written.split([' ', '-', '_', '.']).filter(|it| !it.is_empty()).collect();
    let (command, mut name) = (words.join("-"), words.join(" "));
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ') {
        return Err(Failure::usage(format!(
            "\"{written}\" cannot be a slash command; use a-z, digits and -, as in my-plugin"
        )));
    }
    name[..1].make_ascii_uppercase();
    let id = id.unwrap_or_else(|| format!("org.example.{command}"));
    // The host's own rules decide, before anything is written.
    let manifest = json!({"id": id, "version": "0.1.0", "name": name, "primaryCommand": command});
    Package::from_parts(&manifest.to_string(), EMPTY_MODULE)?;
    Ok(Names { id, command, name })
}

fn require_unused(folder: &Path) -> Result {
    // A repository that was just made or cloned is as good as empty.
    let is_empty = |entries: std::fs::ReadDir| entries.flatten().all(|it| it.file_name() == ".git");
    if folder.symlink_metadata().is_err() || folder.read_dir().is_ok_and(is_empty) {
        return Ok(());
    }
    let message = format!("{} already exists; choose another name", folder.display());
    Err(Failure::new(ErrorKind::Conflict, message))
}

async fn ask_name(console: &Console) -> Result<PathBuf> {
    if !console.can_ask() {
        return Err(Failure::usage("name the plugin, as in: chattree create plugin my-plugin"));
    }
    Ok(ask(console, "Name", "my-plugin").await?.into())
}

async fn ask_language(console: &Console) -> Result<Language> {
    let mut table = Table::new();
    for value in Language::value_variants().iter().filter_map(ValueEnum::to_possible_value) {
        let help = value.get_help().map(ToString::to_string).unwrap_or_default();
        table.row([(style::ACCENT, value.get_name()), (style::PLAIN, &help)]);
    }
    console.note(&table.render(console.stderr()));
    loop {
        match Language::from_str(&ask(console, "Template", "rust").await?, true) {
            Ok(language) => return Ok(language),
            Err(_) => console.warn("type one of the names above"),
        }
    }
}

async fn ask(console: &Console, question: &str, default: &str) -> Result<String> {
    let prompt = format!("{} [{default}]: ", console.stderr().paint(style::STRONG, question));
    let answer = console.ask(&prompt).await.ok_or(Failure::Interrupted)?;
    Ok(if answer.is_empty() { default.into() } else { answer })
}
