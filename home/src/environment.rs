//! What the environment says about the home.

use std::ffi::OsString;
use std::path::PathBuf;

/// An empty variable counts as unset, as it does for most programs.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub(crate) fn home_path() -> Option<PathBuf> {
    variable("CHATTREE_HOME").map(PathBuf::from).or_else(platform_default)
}

fn platform_default() -> Option<PathBuf> {
    // `directories` would fall back on the password file, and so reach into a user's real data from
    // a service or a sandbox that was deliberately given no home.
    if cfg!(unix) && variable("HOME").or_else(|| variable("XDG_DATA_HOME")).is_none() {
        return None;
    }
    directories::BaseDirs::new().map(|dirs| dirs.data_local_dir().join("chattree"))
}
