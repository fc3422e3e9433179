//! The OpenAPI 3.1 description of the table of routes.

use schemars::generate::SchemaSettings;
use schemars::transform::ReplaceBoolSchemas;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::route::{Access, Route, Rules, USERS};
use crate::wire::Failure;

/// One route's description, as its input and its reply fill it in.
pub(super) struct Operation<'a> {
    requests: &'a mut SchemaGenerator,
    responses: &'a mut SchemaGenerator,
    parameters: Vec<Value>,
    json: Value,
}

impl Operation<'_> {
    pub(super) fn request_schema<T: JsonSchema>(&mut self) -> Value {
        schema_of::<T>(self.requests)
    }

    pub(super) fn response_schema<T: JsonSchema>(&mut self) -> Value {
        schema_of::<T>(self.responses)
    }

    /// Each field of `T` is a parameter, and has a default.
    pub(super) fn query<T: JsonSchema>(&mut self) {
        let schema = Value::from(T::json_schema(self.requests));
        let fields = schema["properties"].as_object().into_iter().flatten();
        self.parameters.extend(fields.map(|(name, field)| {
            json!({"name": name, "in": "query", "description": field["description"], "schema": field})
        }));
    }

    pub(super) fn body(&mut self, media_type: &str, schema: Value) {
        self.json["requestBody"]["required"] = true.into();
        self.json["requestBody"]["content"][media_type] = json!({"schema": schema});
    }

    /// The server takes any media type for it.
    pub(super) fn binary_body(&mut self) {
        self.body("application/octet-stream", json!({"type": "string", "format": "binary"}));
    }

    pub(super) fn header(&mut self, name: &str, description: &str) {
        self.parameters.push(json!({"name": name, "in": "header", "description": description, "schema": {"type": "string"}}));
    }

    /// The response as a whole is text. OpenAPI 3.2 has `itemSchema` for one event's data.
    pub(super) fn event_stream(&mut self, description: &str, item: Value) {
        let description = format!("{description} `x-itemSchema` describes one event's data.");
        self.success(&description, "text/event-stream", json!({"type": "string"}));
        self.json["responses"]["200"]["content"]["text/event-stream"]["x-itemSchema"] = item;
    }

    pub(super) fn body_is_optional(&mut self) {
        self.json["requestBody"]["required"] = false.into();
    }

    pub(super) fn success(&mut self, description: &str, media_type: &str, schema: Value) {
        self.json["responses"]["200"] =
            json!({"description": description, "content": {media_type: {"schema": schema}}});
    }

    pub(super) fn no_content(&mut self) {
        self.json["responses"]["204"] = json!({"description": "Done."});
    }
}

/// The generator transforms only the schemas that it keeps by name, and this one may have none.
fn schema_of<T: JsonSchema>(generator: &mut SchemaGenerator) -> Value {
    let mut schema = generator.subschema_for::<T>();
    generator.transforms_mut().for_each(|transform| transform.transform(&mut schema));
    schema.into()
}

pub(super) fn describe(table: &[Route]) -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.definitions_path = "/components/schemas".into();
        settings.meta_schema = None;
        // Generators of clients take `{}` for any value, and fail on `true`.
        let mut spell_out = ReplaceBoolSchemas::default();
        spell_out.skip_additional_properties = true;
        settings.transforms.push(Box::new(spell_out));
    });
    let mut requests = settings.clone().for_deserialize().into_generator();
    let mut responses = settings.for_serialize().into_generator();
    let mut paths = json!({});
    for route in table {
        let method = route.verb.0.as_str().to_ascii_lowercase();
        paths[&route.path][method] = operation(route, &mut requests, &mut responses);
    }
    let failure = responses.subschema_for::<Failure>();
    let generated = [requests, responses].map(|mut generator| generator.take_definitions(true));
    let mut schemas: Map<_, _> = generated.into_iter().flatten().collect();
    name_variants(&mut schemas);
    schemas.sort_keys();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "chattree",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Installs and calls the WebAssembly plugins of an AI chat assistant. \
                Later releases may add routes, keys, event types and error codes; ignore those that you do not know.",
        },
        "servers": [{"url": "/"}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "The operator's token."},
                "userToken": {"type": "http", "scheme": "bearer", "description": "A token or a JWT of the user in the path."},
            },
            "responses": {"Failure": {
                "description": "The request was refused, or the call failed. 503 comes with Retry-After.",
                "content": {"application/json": {"schema": failure}},
            }},
            "schemas": schemas,
        },
    })
}

/// Moves each case of a tagged union into a schema of its own, such as `EventCard`. Generators of clients
/// make a class of each, and need its name.
fn name_variants(schemas: &mut Map<String, Value>) {
    let mut named = Map::new();
    for (union, schema) in schemas.iter_mut() {
        for case in schema.get_mut("oneOf").and_then(Value::as_array_mut).into_iter().flatten() {
            let keys = case["properties"].as_object().into_iter().flatten();
            let Some(tag) = keys.into_iter().find_map(|(_, key)| key["const"].as_str()) else {
                continue;
            };
            let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
            let name = format!("{union}{}", tag.split('_').map(capitalised).collect::<String>());
            let reference = json!({"$ref": format!("#/components/schemas/{name}")});
            named.insert(name, std::mem::replace(case, reference));
        }
    }
    schemas.extend(named);
}

fn operation(
    route: &Route,
    requests: &mut SchemaGenerator,
    responses: &mut SchemaGenerator,
) -> Value {
    let names = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_path = names.map(
        |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}),
    );
    let Rules { access, opens_home, .. } = route.rules;
    let id = format!("{}{}", route.id, if opens_home { "ForUser" } else { "" });
    let json = json!({"operationId": id, "summary": route.summary});
    let mut operation = Operation { requests, responses, parameters: in_path.collect(), json };
    (route.describe)(&mut operation);
    let Operation { parameters, mut json, .. } = operation;
    json["responses"]["default"] = json!({"$ref": "#/components/responses/Failure"});
    if !parameters.is_empty() {
        json["parameters"] = parameters.into();
    }
    match access {
        Access::Public => json["security"] = json!([]),
        Access::Operator => {}
        Access::User if !route.path.starts_with(USERS) => {}
        Access::User | Access::AnyToken => {
            json["security"] = json!([{"token": []}, {"userToken": []}]);
        }
    }
    json
}
