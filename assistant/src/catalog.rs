//! The tools to offer a model, and the way back from its call to the host's request.

use std::collections::HashMap;
use std::fmt;

use chattree_host::{Error, ErrorKind, Host, Json, Request, Result, Schema, Tool};
use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;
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
    title: String,
    tool: Tool,
}

impl Catalog {
    /// Names these tools, which usually come from [`Host::tools`](chattree_host::Host::tools).
    pub fn new(tools: Vec<Tool>) -> Self {
        let named = names::unique(&tools).into_iter().zip(names::titles(&tools)).zip(tools);
        Self { tools: named.map(|((name, title), tool)| ModelTool { name, title, tool }).collect() }
    }

    /// All of them, in the order in which they were given.
    pub fn tools(&self) -> &[ModelTool] {
        &self.tools
    }

    /// The tool that a model means by `name`. A name that got a suffix in a clash goes on working
    /// after the clash has ended.
    pub fn find(&self, name: &str) -> Option<&ModelTool> {
        let exact = self.tools.iter().find(|it| it.name == name);
        exact.or_else(|| self.tools.iter().find(|it| names::qualified(&it.tool) == name))
    }

    /// As [`Self::find`], for a name that a person gave, perhaps as a slash command.
    pub fn require(&self, name: &str) -> Result<&ModelTool> {
        self.find(name.strip_prefix('/').unwrap_or(name)).ok_or_else(|| {
            let message = format!("there is no tool `{name:.64}`; the tools are: {}", self.names());
            Error::new(ErrorKind::NotFound, message)
        })
    }

    /// As [`Self::require`], for each name. It fails at the first unknown one.
    pub fn require_all(&self, names: &[String]) -> Result<Vec<&ModelTool>> {
        names.iter().map(|name| self.require(name)).collect()
    }

    /// The first names, for a message.
    fn names(&self) -> String {
        const MAX_NAMES: usize = 100;
        let names: Vec<_> = self.tools.iter().take(MAX_NAMES).map(ModelTool::name).collect();
        match self.tools.len() {
            0 => "none".into(),
            1..=MAX_NAMES => names.join(", "),
            all => format!("{}, and {} more", names.join(", "), all - MAX_NAMES),
        }
    }

    pub(crate) fn retain(&mut self, keeps: impl FnMut(&ModelTool) -> bool) {
        self.tools.retain(keeps);
    }
}

impl ModelTool {
    /// What [`Catalog::find`] would give for all of the host's tools, without listing them: its cost
    /// does not grow with the number of plugins.
    pub async fn find(host: &Host, name: &str) -> Result<Option<Self>> {
        if let Some(declared) = Self::find_declared(host, name)? {
            return Ok(Some(declared));
        }
        Ok(Catalog::new(host.extension_tools().await?).find(name).cloned())
    }

    /// As [`Self::find`], among the tools that manifests declare. It starts no extension.
    pub fn find_declared(host: &Host, name: &str) -> Result<Option<Self>> {
        let plugins = match names::command_in(name) {
            Some(command) => Vec::from_iter(host.find_plugin(command)?),
            None => host.plugins()?,
        };
        let mut tools = Vec::new();
        for plugin in plugins.iter().filter(|plugin| plugin.is_enabled() && plugin.path().is_none())
        {
            let is_declared =
                |tool: &Tool| tool.is_command && plugin.commands().any(|it| it == tool.name);
            tools.extend(host.tools_of(plugin.id())?.into_iter().filter(is_declared));
        }
        Ok(Catalog::new(tools).find(name).cloned())
    }

    /// Unique in its catalog, and matches `^[a-zA-Z0-9_-]{1,64}$`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// For people to read. Where several tools have one title, each also has its name.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// What it does, or its title if its plugin does not say. Some clients refuse a tool without one.
    pub fn description(&self) -> &str {
        if self.tool.description.trim().is_empty() { &self.title } else { &self.tool.description }
    }

    /// The tool as its plugin declares it.
    pub fn tool(&self) -> &Tool {
        &self.tool
    }

    /// The schema of its arguments, as one object: `$ref`s are resolved, alternatives at the top are
    /// merged into its properties, arrays have `items`, and a key such as `año` has an ASCII alias.
    pub fn input_schema(&self) -> Map<String, Value> {
        schema::strict(self.flat_schema())
    }

    /// The schema of its data, if every result is data. It has only what the host checks, so that a
    /// client refuses no result that the host has passed.
    pub fn data_schema(&self) -> Option<Value> {
        Some(schema::of_property(self.tool.output_schema.as_ref()?.enforced()?.clone()))
    }

    fn flat_schema(&self) -> Map<String, Value> {
        Schema::new(self.tool.input_schema.clone()).flat()
    }

    /// The call for arguments that follow [`Self::input_schema`]. The plugin gets its own keys.
    pub fn request(&self, arguments: Map<String, Value>) -> Request {
        self.json_request(Json::from(&arguments.into()))
    }

    /// As [`Self::request`], for arguments that came as text and need never be parsed.
    pub fn json_request(&self, arguments: Json) -> Request {
        let flat = self.flat_schema();
        let own_keys = schema::own_keys(&flat);
        let rename = || {
            let mut reader = serde_json::Deserializer::from_str(arguments.as_str());
            reader.deserialize_map(Renamer(&own_keys)).ok()?.parse().ok()
        };
        // What is no object is left for the host to refuse.
        let renamed = if own_keys.is_empty() { None } else { rename() };
        Request::json_arguments(self.tool.plugin.as_str(), renamed.unwrap_or(arguments))
            .tool(&self.tool.id)
    }
}

/// Writes an object again, with other names for some of its keys.
struct Renamer<'a>(&'a HashMap<String, &'a str>);

impl<'de> Visitor<'de> for Renamer<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<String, A::Error> {
        let (mut object, mut separator) = (String::from("{"), "");
        while let Some((key, value)) = members.next_entry::<String, &RawValue>()? {
            let key = Value::from(self.0.get(&key).copied().unwrap_or(&key)).to_string();
            object.extend([std::mem::replace(&mut separator, ","), &key, ":", value.get()]);
        }
        Ok(object + "}")
    }
}
