//! JSON that the host library writes or reads itself, so that no type here could give its schema.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The schemas, by name.
pub(super) fn definitions() -> Map<String, Value> {
    serde_json::from_str(include_str!("shapes.json")).expect("shapes.json is a JSON object")
}

pub(super) fn reference(name: &str) -> Schema {
    json_schema!({"$ref": format!("#/components/schemas/{name}")})
}

macro_rules! shapes {
    ($($name:ident),+) => {$(
        #[derive(Serialize, Deserialize)]
        pub(super) struct $name(pub(super) Value);

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                reference(stringify!($name))
            }
        }
    )+};
}

shapes!(Output, OutputOrFailure, Card, File, DeviceNotification);
