//! A caller without a host, for testing a provider.

use std::sync::Arc;
use std::time::Duration;

use super::{CallContext, Caller};
use crate::registry::Plugin;
use crate::store::{Decisions, PluginRow};
use crate::{Limits, Manifest, PluginId, PluginKind, Result, Session};

/// Sets up a [`Caller`] that belongs to no host, so that a test can call a provider directly.
///
/// By default the plugin's name is its id, there is no conversation, and the call has the time that
/// [`Limits`] gives by default.
///
/// ```
/// use chattree_host::providers::{ClipboardProvider, async_trait};
/// use chattree_host::{Caller, ServiceError, Session};
///
/// struct Signed;
///
/// #[async_trait]
/// impl ClipboardProvider for Signed {
///     async fn read(&self, caller: &Caller) -> Result<String, ServiceError> {
///         Ok(format!("for {} in {}", caller.plugin_name(), caller.session().id()))
///     }
///
///     async fn write(&self, _: &Caller, _: String) -> Result<(), ServiceError> {
///         Ok(())
///     }
/// }
///
/// # #[tokio::main]
/// # async fn main() -> chattree_host::Result<()> {
/// let caller =
///     Caller::builder("org.example.paste").name("Paste").session(Session::new("chat-7")).build()?;
/// assert_eq!(Signed.read(&caller).await, Ok("for Paste in chat-7".into()));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CallerBuilder {
    id: String,
    name: Option<String>,
    session: Session,
    timeout: Option<Duration>,
}

impl Caller {
    /// Starts setting up a caller for a test, as the plugin with this id.
    pub fn builder(plugin_id: impl Into<String>) -> CallerBuilder {
        CallerBuilder {
            id: plugin_id.into(),
            name: None,
            session: Session::default(),
            timeout: None,
        }
    }
}

impl CallerBuilder {
    /// Sets the plugin's name for people.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the conversation.
    pub fn session(self, session: Session) -> Self {
        Self { session, ..self }
    }

    /// Sets where [`Caller::time_left`] starts.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Starts the deadline. It refuses an id or a name that no manifest could have.
    pub fn build(self) -> Result<Caller> {
        let manifest = Manifest::minimal(&self.id, self.name.as_ref().unwrap_or(&self.id))?;
        let row = PluginRow {
            source: None,
            signer: None,
            is_shared: false,
            id: PluginId::new(&manifest.id, None),
            manifest,
            has_manifest: true,
            access: Vec::new(),
            kind: PluginKind::Component,
            sha256: String::new(),
            enabled: true,
            path: None,
            decisions: Decisions::default(),
            announced_version: None,
        };
        let mut plugin = Plugin::new(row, &Limits::default());
        plugin.budget.timeout = self.timeout.unwrap_or(plugin.budget.timeout);
        Ok(Caller::new(Arc::new(plugin), None, CallContext::in_session(&self.session)))
    }
}
