//! The process's file descriptors: how many one use may take, and whether they have run out.

const USUAL: u64 = 1024;

/// A quarter of the process's limit, and at most a quarter of the usual 1,024.
pub(crate) fn share() -> usize {
    quarter().min(USUAL as usize / 4)
}

/// A quarter of the process's limit.
pub(crate) fn quarter() -> usize {
    let limit = cfg_select! {
        unix => rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(USUAL),
        _ => USUAL,
    };
    (limit.min(u32::MAX.into()) / 4) as usize
}

/// The remedy for a failure to open something: `usual`, unless descriptors have run out. SQLite, the
/// resolver and wasmtime each report that as something else, so this asks the system.
pub(crate) fn remedy_or(usual: &'static str) -> &'static str {
    match lacks_descriptors() {
        true => "the host has too many files open, so raise its limit (ulimit -n)",
        false => usual,
    }
}

#[cfg(unix)]
fn lacks_descriptors() -> bool {
    use rustix::io::Errno;

    /// The failed operation has already closed the few descriptors that it opened, so one
    /// successful open would prove nothing.
    const SPARE: usize = 4;
    let opened: Result<Vec<_>, _> = (0..SPARE).map(|_| std::fs::File::open("/dev/null")).collect();
    opened.is_err_and(|it| matches!(Errno::from_io_error(&it), Some(Errno::MFILE | Errno::NFILE)))
}

#[cfg(not(unix))]
fn lacks_descriptors() -> bool {
    false
}
