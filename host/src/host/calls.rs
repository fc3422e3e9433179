//! Listing and calling tools.

use super::Host;
use crate::{Output, PluginInfo, Request, Result, Tool};

impl Host {
    /// Calls a tool, with extensions' hooks around it. Dropping the future cancels the call.
    ///
    /// The call sees every write, grant and revocation that any process committed before it began.
    pub async fn invoke(&self, request: impl Into<Request>) -> Result<Output> {
        self.1.apply(self.0.dispatcher.invoke(request.into()).await?)
    }

    /// The plugin that a request with this target would go to. Unlike [`Self::plugin`], this knows
    /// the tools that extensions register, and may start them to find out.
    pub async fn plugin_for(&self, target: &str) -> Result<PluginInfo> {
        self.0.dispatcher.plugin_for(target).await
    }

    /// The tools of all installed plugins that are enabled, without hidden ones. This starts the
    /// extensions that may register tools, and compiles nothing else.
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        self.0.dispatcher.tools().await
    }

    /// Those of [`Self::tools`] that belong to extensions. Its cost does not depend on other plugins.
    pub async fn extension_tools(&self) -> Result<Vec<Tool>> {
        self.0.dispatcher.extension_tools().await
    }

    /// The tools of one plugin, the main one first. Those that an extension registers are included
    /// only while it runs; this does not start it.
    pub fn tools_of(&self, plugin: &str) -> Result<Vec<Tool>> {
        self.0.dispatcher.tools_of(plugin)
    }
}
