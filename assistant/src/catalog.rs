//! The tools to offer a model, and the way back from its call to the host's request.

use chattree_host::{Request, Tool};
use serde_json::{Map, Value};

use crate::{names, schema};

/// A snapshot of tools, each with a name and a schema that the strictest model API takes.
///
/// Make a new one after [`HostEvent::PluginsChanged`](chattree_host::HostEvent::PluginsChanged).
#[derive(Clone, Debug, PartialEq)]
pub struct Catalog {
    tools: Vec<ModelTool>,
}

/// One tool of a [`Catalog`].
#[derive(Clone, Debug, PartialEq)]
pub struct ModelTool {
    name: String,
    tool: Tool,
}

impl Catalog {
    /// Names these tools, which usually come from [`Host::tools`](chattree_host::Host::tools).
    pub fn new(tools: Vec<Tool>) -> Self {
        let named = names::unique(&tools).into_iter().zip(tools);
        Self { tools: named.map(|(name, tool)| ModelTool { name, tool }).collect() }
    }

    /// All of them, in the order in which they were given.
    pub fn tools(&self) -> &[ModelTool] {
        &self.tools
    }

    /// The tool that a model means by `name`. A name that got a suffix in a clash goes on working
    /// after the clash has ended.
    pub fn find(&self, name: &str) -> Option<&ModelTool> {
        self.tools.iter().find(|it| it.name == name || names::qualified(&it.tool) == name)
    }
}

impl ModelTool {
    /// Unique in its catalog, and matches `^[a-zA-Z0-9_-]{1,64}$`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The tool as its plugin declares it, with its title and description.
    pub fn tool(&self) -> &Tool {
        &self.tool
    }

    /// The schema of its arguments, as one object: alternatives at the top are merged into its
    /// properties, arrays have `items`, and a key such as `año` has an ASCII alias.
    pub fn input_schema(&self) -> Map<String, Value> {
        schema::strict(self.tool.input_schema.clone())
    }

    /// The call for arguments that follow [`Self::input_schema`]. The plugin gets its own keys.
    pub fn request(&self, mut arguments: Map<String, Value>) -> Request {
        schema::restore_keys(self.tool.input_schema.clone(), &mut arguments);
        Request::arguments(self.tool.plugin.as_str(), arguments.into()).tool(&self.tool.id)
    }
}
