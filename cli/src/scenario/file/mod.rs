//! Finds scenario files and reads them.

mod answers;
mod setup;
mod step;
mod table;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chattree_host::{Capability, ErrorKind, Package};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::folders::{Folder, is_inside};
use crate::failure::{Failure, Result};
pub(super) use setup::{Conversation, Setup};
pub(super) use step::{Action, HookStep, Step};
pub(super) use table::suggest;
use table::{Entry, Source, Table};

/// 2026-01-15T12:00:00Z. Scenarios rely on it, so it never changes.
const DEFAULT_START: Duration = Duration::from_secs(1_768_478_400);

const EXAMPLE: &str = "[[step]]\nrun = \"/hello World\"\nexpect.text = \"Hello, World\"";

pub(crate) struct Scenario {
    pub(crate) path: PathBuf,
    pub(super) name: Option<String>,
    pub(super) start: Start,
    pub(super) setup: Setup,
    pub(super) steps: Vec<Step>,
}

/// What is settled when the host is made.
pub(super) struct Start {
    pub(super) now: SystemTime,
    pub(super) time_zone: TimeZone,
    /// None stands for all that the plugin declares.
    pub(super) grant: Option<Vec<Capability>>,
    /// To install beside the one under test.
    pub(super) plugins: Vec<Package>,
    pub(super) folders: Vec<(String, Folder)>,
}

impl Default for Start {
    fn default() -> Self {
        let now = SystemTime::UNIX_EPOCH + DEFAULT_START;
        Self {
            now,
            time_zone: TimeZone::UTC,
            grant: None,
            plugins: Vec::new(),
            folders: Vec::new(),
        }
    }
}

/// Reads the scenarios in these folders and files, or reports every file that has a problem.
pub(crate) fn read_all(places: &[PathBuf], package: &Package) -> Result<Vec<Scenario>> {
    let (mut scenarios, mut problems) = (Vec::new(), Vec::new());
    for place in places {
        for path in find(place)? {
            match read(path, package) {
                Ok(scenario) => scenarios.push(scenario),
                Err(problem) => problems.push(problem),
            }
        }
    }
    if problems.is_empty() { Ok(scenarios) } else { Err(Failure::usage(problems.join("\n"))) }
}

fn find(place: &Path) -> Result<Vec<PathBuf>> {
    if place.is_file() {
        return Ok(vec![place.to_owned()]);
    }
    let list = || place.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = match list() {
        Ok(paths) => paths,
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Vec::new()
        }
        Err(error) => {
            return Err(Failure::usage(format!("{} cannot be read: {error}", place.display())));
        }
    };
    // Editors and macOS leave hidden files beside the real ones.
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    });
    paths.sort();
    if paths.is_empty() {
        let message = format!(
            "there are no scenarios in {}; name others with --scenarios PATH, make one call with \
             --input TEXT, or write a .toml file there, such as:\n\n{EXAMPLE}",
            place.display()
        );
        return Err(Failure::new(ErrorKind::NotFound, message));
    }
    Ok(paths)
}

fn read(path: PathBuf, package: &Package) -> Result<Scenario, String> {
    let shown = path.display();
    let text = std::fs::read_to_string(&path).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => format!("{shown}: it is not UTF-8 text; save it as UTF-8"),
        _ => format!("{shown}: it cannot be read: {error}"),
    })?;
    // How a file was checked out must not change its multi-line strings.
    let text = text.replace("\r\n", "\n");
    parse(&path, &text, package)
        .map_err(|problem| format!("{shown}:{}: {}", problem.line, problem.message))
}

fn parse(path: &Path, text: &str, package: &Package) -> table::Result<Scenario> {
    let mut table = Table::parse(Source { text, folder: path.parent().unwrap_or(path) })?;
    let (name, usual) = (table.get("name")?, Start::default());
    let mut start = Start {
        now: table.read("now", time)?.unwrap_or(usual.now),
        time_zone: table.read("time_zone", zone)?.unwrap_or(usual.time_zone),
        plugins: table.read("plugins", plugins)?.unwrap_or_default(),
        folders: table.read("folders", folders)?.unwrap_or_default(),
        grant: None,
    };
    let mut setup = Setup::read(&mut table, package)?;
    start.grant = setup.grant.take();
    let steps = table.entry("step");
    table.finish("a scenario")?;
    let steps = steps.map(|steps| steps.each(|step| Step::read(step, package))).transpose()?;
    match steps.filter(|steps| !steps.is_empty()) {
        Some(steps) => Ok(Scenario { path: path.to_owned(), name, start, setup, steps }),
        None => Err(table.problem(format!("it has no steps; add one, such as:\n\n{EXAMPLE}\n"))),
    }
}

fn time(entry: Entry<'_>) -> table::Result<SystemTime> {
    let time = entry.json()?.as_str().and_then(|text| text.parse::<Timestamp>().ok());
    time.and_then(|time| time.try_into().ok())
        .ok_or_else(|| entry.problem("give a time with its offset, such as 2026-03-08T09:00:00Z"))
}

fn zone(entry: Entry<'_>) -> table::Result<TimeZone> {
    let zone = TimeZone::get(&entry.get::<String>()?).ok().filter(|it| it.iana_name().is_some());
    zone.ok_or_else(|| entry.problem("give an IANA name, such as Europe/Madrid"))
}

fn plugins(entry: Entry<'_>) -> table::Result<Vec<Package>> {
    let open = |path: &PathBuf| Package::open(entry.resolve(path)).map_err(|it| entry.problem(it));
    entry.get::<Vec<PathBuf>>()?.iter().map(open).collect()
}

fn folders(entry: Entry<'_>) -> table::Result<Vec<(String, Folder)>> {
    let read = |entry: Entry<'_>| {
        let mut folder: Folder = entry.get()?;
        folder.from = folder.from.map(|path| entry.resolve(&path));
        if !is_inside(&entry.key) || entry.key.contains(std::path::is_separator) {
            return Err(entry.problem("give the folder a plain name, such as papers"));
        }
        if let Some(name) = folder.stray_file() {
            return Err(entry.problem(format!(
                "`{name}` is not inside the folder; name a file such as notes/a.txt"
            )));
        }
        match folder.from.as_ref().filter(|path| !path.is_dir()) {
            Some(path) => Err(entry.problem(format!("{} is no folder", path.display()))),
            None => Ok((entry.key.clone(), folder)),
        }
    };
    entry.table()?.into_entries().into_iter().map(read).collect()
}
