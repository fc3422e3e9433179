//! wasmtime bindings: a module for each interface, with its records and its `Host` trait.

use std::fmt;

pub use bindings::chattree::plugin::*;
pub use bindings::exports::chattree::plugin::{callbacks, catalog, handler};

#[allow(missing_docs, reason = "fields that explain themselves have no comment in the WIT")]
mod bindings {
    // One set of bindings serves every world.
    wasmtime::component::bindgen!({
        path: "wit",
        inline: "
            package chattree:host;

            world all {
                include chattree:plugin/extension@1.1.0;
                include chattree:plugin/interpreted@1.1.0;
            }
        ",
        world: "chattree:host/all",
        additional_derives: [PartialEq],
        // What is not listed answers from memory or a local write, and never waits for a person.
        imports: {
            "chattree:plugin/ai": async,
            "chattree:plugin/bus": async,
            "chattree:plugin/calendar": async,
            "chattree:plugin/camera": async,
            "chattree:plugin/channels": async,
            "chattree:plugin/clipboard": async,
            "chattree:plugin/contacts": async,
            "chattree:plugin/context": async,
            "chattree:plugin/cron": async,
            "chattree:plugin/database": async,
            "chattree:plugin/email": async,
            "chattree:plugin/files": async,
            "chattree:plugin/hooks": async,
            "chattree:plugin/listeners": async,
            "chattree:plugin/location": async,
            "chattree:plugin/network": async,
            "chattree:plugin/notes": async,
            "chattree:plugin/notifications": async,
            "chattree:plugin/open": async,
            "chattree:plugin/reminders": async,
            "chattree:plugin/scheduler": async,
            "chattree:plugin/share": async,
            "chattree:plugin/tools": async,
            "chattree:plugin/ui.render": async,
            "chattree:plugin/ui.show-alert": async,
            "chattree:plugin/websocket": async,
            "chattree:plugin/widgets": async,
        },
        exports: { default: async },
    });
}

impl types::Error {
    /// The error in words for a person.
    pub fn message(&self) -> String {
        match self {
            Self::PermissionDenied(denial) => denial.to_string(),
            Self::InvalidArgument(text)
            | Self::NotFound(text)
            | Self::LimitExceeded(text)
            | Self::Blocked(text)
            | Self::Timeout(text)
            | Self::Unsupported(text)
            | Self::Failed(text) => text.clone(),
        }
    }
}

impl fmt::Display for types::Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let missing = self.missing_capabilities.join(", ");
        write!(f, "{} needs {missing}", self.plugin_id)?;
        // Some actions are named as their capability is.
        if missing == self.action { Ok(()) } else { write!(f, " for {}", self.action) }
    }
}
