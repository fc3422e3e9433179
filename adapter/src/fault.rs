//! Why a module cannot load, and why a call has no result.

/// What keeps a module from loading.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .problems.join("; "))]
pub struct LoadError {
    /// Every problem, each with its remedy.
    pub problems: Vec<String>,
}

impl LoadError {
    pub(crate) fn new(problem: String) -> Self {
        Self { problems: vec![problem] }
    }
}

/// Why a call ended without an answer from the plugin.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The input does not fit the module.
    #[error("{0}")]
    InputTooLarge(String),
    /// The module broke a rule of the ABI.
    #[error("{0}")]
    Abi(String),
    /// A trap, `env.abort`, or the end of fuel or time, as wasmtime reported it.
    #[error("{0:#}")]
    Wasm(wasmtime::Error),
}

/// What the host's `proc_exit` ends a module with. It holds the status.
#[derive(Debug, thiserror::Error)]
#[error("it exited with status {0}")]
pub struct Exit(pub u32);

/// Carries an ABI fault out of `host_call`, through the guest's frames.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct AbiTrap(pub(crate) String);

impl From<wasmtime::Error> for Fault {
    fn from(error: wasmtime::Error) -> Self {
        match error.downcast_ref::<AbiTrap>() {
            Some(AbiTrap(message)) => Self::Abi(message.clone()),
            None => Self::Wasm(error),
        }
    }
}

/// A guest's text as part of a message: in backticks, short, and with no control characters.
pub(crate) fn quoted(text: &str) -> String {
    let mut rest = text.chars();
    let start: String = rest.by_ref().take(80).collect();
    format!("`{}{}`", start.escape_debug(), if rest.next().is_some() { "…" } else { "" })
}
