//! What an application adds to a home's own configuration.

use chattree_host::providers::Providers;
use chattree_host::{Runtime, RuntimeBuilder};

/// How [`Home::open_with`](crate::Home::open_with) opens a host.
///
/// By default, the host has a runtime of the default size and only the providers that the home
/// configures, so nobody is asked for consent or for a file.
#[must_use]
pub struct OpenOptions<'a> {
    pub(crate) runtime: RuntimeBuilder,
    pub(crate) providers: Box<dyn FnOnce(Providers) -> Providers + Send + 'a>,
}

impl<'a> OpenOptions<'a> {
    /// The defaults.
    pub fn new() -> Self {
        Self { runtime: Runtime::builder(), providers: Box::new(|configured| configured) }
    }

    /// Sizes the runtime. The home still sets its cache folder and its memory ceiling.
    pub fn runtime(self, runtime: RuntimeBuilder) -> Self {
        Self { runtime, ..self }
    }

    /// Adds your own providers. `add` is given those that the home configures, and may replace them.
    pub fn providers(self, add: impl FnOnce(Providers) -> Providers + Send + 'a) -> Self {
        Self { providers: Box::new(add), ..self }
    }
}

impl Default for OpenOptions<'_> {
    fn default() -> Self {
        Self::new()
    }
}
