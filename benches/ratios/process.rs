//! Whole runs of the `chattree` command.

use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;

use crate::Row;
use crate::plugins::{HELLO, Installation};
use crate::stopwatch::{Time, time};

fn chattree(home: &TempDir, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chattree"));
    // With the library path that cargo sets, the loader alone would take longer.
    command.args(arguments).env("CHATTREE_HOME", home.path()).env_remove("LD_LIBRARY_PATH");
    let output = command.current_dir(home).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

fn time_run(name: &str, home: &TempDir, command: &str) -> Time {
    time(name, "Hello, World", async || chattree(home, &["run", command, "World"]).unwrap())
}

pub(crate) fn time_version(home: &TempDir) -> Time {
    let version = concat!("chattree ", env!("CARGO_PKG_VERSION"));
    time("start/version", version, async || chattree(home, &["--version"]).unwrap())
}

pub(crate) fn start() -> Vec<Row> {
    let plugins = Installation::new();
    plugins.add_legacy("hello", HELLO);
    let home = plugins.close();
    let floor = time_version(&home);
    let alone = time_run("start/alone", &home, "hello");

    let plugins = Installation::new();
    plugins.add_legacy("hello", HELLO);
    for index in 1..1000 {
        plugins.add_legacy(&format!("other{index}"), HELLO);
    }
    let crowded = time_run("start/crowded", &plugins.close(), "hello");
    vec![
        Row {
            work: "`chattree run hello`",
            ours: alone.to_string(),
            beside: alone.against("`--version`", floor),
            target: "4×",
        },
        Row {
            work: "The same among 1,000 plugins",
            ours: crowded.to_string(),
            beside: crowded.against("alone", alone),
            target: "1.5×",
        },
    ]
}

pub(crate) fn python() -> Vec<Row> {
    let home = Installation::new().close();
    chattree(&home, &["create", "plugin", "snake", "--template", "python"]).unwrap();
    if let Err(problem) = chattree(&home, &["build", "snake"]) {
        eprintln!("Python is not measured: {problem}");
        return Vec::new();
    }
    let start = Instant::now();
    chattree(&home, &["install", "snake"]).unwrap();
    let compiling = Time(start.elapsed().as_nanos() as f64);
    let ours = time_run("python/first-call", &home, "/snake");
    let beside = format!("installing {compiling}: **{:.0}× as fast**", compiling.0 / ours.0);
    vec![Row {
        work: "Python, first call of a process",
        ours: ours.to_string(),
        beside,
        target: "50× as fast",
    }]
}
