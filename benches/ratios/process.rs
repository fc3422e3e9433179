//! Whole runs of the `chattree` command.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::Row;
use crate::plugins::{GREETING, HELLO, Installation};
use crate::stopwatch::{Work, blocking, compare};

pub(crate) fn chattree(home: impl AsRef<Path>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chattree"));
    // With the library path that cargo sets, the loader alone would take longer.
    command.env("CHATTREE_HOME", home.as_ref()).env_remove("LD_LIBRARY_PATH").current_dir(home);
    command
}

/// What a command that must succeed has printed.
pub(crate) fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub(crate) fn greeting<'a>(home: &'a TempDir, command: &'a str) -> Work<'a> {
    blocking(move || {
        assert_eq!(output_of(chattree(home).args(["run", command, "World"])), GREETING)
    })
}

pub(crate) fn version(home: &TempDir) -> Work<'_> {
    let version = concat!("chattree ", env!("CARGO_PKG_VERSION"));
    blocking(move || assert_eq!(output_of(chattree(home).arg("--version")), version))
}

pub(crate) fn start() -> Vec<Row> {
    let home_with = |others| {
        let plugins = Installation::new();
        plugins.add_legacy("hello", HELLO);
        for index in 0..others {
            plugins.add_legacy(&format!("other{index}"), HELLO);
        }
        plugins.close()
    };
    let (alone, crowded) = (home_with(0), home_with(999));
    let against_version = compare(greeting(&alone, "hello"), version(&alone));
    let against_alone = compare(greeting(&crowded, "hello"), greeting(&alone, "hello"));
    vec![
        Row::within("`chattree run hello`", 4.0, "`--version`", against_version),
        Row::within("The same among 1,000 plugins", 1.5, "alone", against_alone),
    ]
}
