//! JSON Schemas for WIT types. They describe what `runtime::foreign` reads and writes.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use wasmparser::PrimitiveValType as Primitive;
use wasmparser::component_types::{
    ComponentDefinedType as Defined, ComponentDefinedTypeId, ComponentValType,
};
use wasmparser::types::Types;

use super::doc_comments::{TypeDocs, tidy};

/// Each level takes up to four of JSON's, and parsers stop at 128.
const MAX_DEPTH: usize = 24;
/// About what the keywords of one type take.
const TYPE_BYTES: usize = 48;

/// The error says why a function with this type is no tool.
type Result<T> = std::result::Result<T, &'static str>;

pub(super) struct SchemaWriter<'a> {
    pub(super) types: &'a Types,
    pub(super) docs: &'a HashMap<ComponentDefinedTypeId, &'a TypeDocs>,
    /// Whether it describes results. They have null for an absent field, and may have a NaN.
    pub(super) is_output: bool,
    /// A type can use another twice at each level, so a schema can be far larger than its binary.
    pub(super) bytes_left: usize,
}

impl SchemaWriter<'_> {
    pub(super) fn object<'f>(
        &mut self,
        fields: impl Iterator<Item = (&'f str, &'f ComponentValType)>,
        docs: Option<&TypeDocs>,
        depth: usize,
    ) -> Result<Value> {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (name, ty) in fields {
            self.spend(2 * name.len())?;
            let inner = self.inside_option(ty);
            let mut schema = match inner.filter(|_| !self.is_output) {
                Some(inner) => self.some(&inner, depth)?,
                None => self.schema(ty, depth)?,
            };
            self.describe(&mut schema, docs.and_then(|docs| docs.items.get(name)))?;
            properties.insert(name.to_owned(), schema);
            required.extend(inner.is_none().then_some(name));
        }
        Ok(closed_object(properties, &required))
    }

    pub(super) fn schema(&mut self, ty: &ComponentValType, depth: usize) -> Result<Value> {
        self.spend(TYPE_BYTES)?;
        let (types, depth) = (self.types, depth + 1);
        let id = match ty {
            ComponentValType::Primitive(primitive) => return self.primitive(*primitive),
            ComponentValType::Type(_) if depth > MAX_DEPTH => {
                return Err("its types are nested too deeply");
            }
            ComponentValType::Type(id) => *id,
        };
        let mut aliases = std::iter::successors(Some(id), |id| types.peel_alias(*id));
        let docs = aliases.by_ref().take(8).find_map(|id| self.docs.get(&id).copied());
        let mut schema = match &types[id] {
            Defined::Primitive(primitive) => self.primitive(*primitive)?,
            Defined::Record(record) => self.object(
                record.fields.iter().map(|(name, ty)| (name.as_str(), ty)),
                docs,
                depth,
            )?,
            Defined::List { element, .. } => {
                json!({"type": "array", "items": self.schema(element, depth)?})
            }
            Defined::Tuple(tuple) => {
                let items = tuple
                    .types
                    .iter()
                    .map(|ty| self.schema(ty, depth))
                    .collect::<Result<Vec<_>>>()?;
                let mut schema =
                    json!({"type": "array", "minItems": items.len(), "maxItems": items.len()});
                match items.first().filter(|first| items.iter().all(|it| it == *first)) {
                    Some(each) => schema["items"] = each.clone(),
                    None => schema["prefixItems"] = items.into(),
                }
                schema
            }
            Defined::Enum(names) => {
                self.cases(names.iter().map(|name| (name.as_str(), None)), docs, depth)?
            }
            Defined::Flags(names) => {
                let flag =
                    self.cases(names.iter().map(|name| (name.as_str(), None)), docs, depth)?;
                json!({"type": "array", "items": flag})
            }
            Defined::Variant(variant) => self.cases(
                variant.cases.iter().map(|(name, case)| (name.as_str(), case.ty)),
                docs,
                depth,
            )?,
            Defined::Result { ok, err, .. } => {
                self.cases([("ok", *ok), ("err", *err)].into_iter(), None, depth)?
            }
            Defined::Option { ty, .. } => {
                json!({"anyOf": [self.some(ty, depth)?, {"type": "null"}]})
            }
            Defined::Own(_) | Defined::Borrow(_) => return Err("it takes or returns a resource"),
            Defined::Stream { .. } | Defined::Future { .. } => {
                return Err("it takes or returns a stream or a future");
            }
            Defined::Map { .. } | Defined::FixedLengthList { .. } => {
                return Err("it takes or returns a map or a list of fixed length");
            }
        };
        if schema.get("description").is_none() {
            self.describe(&mut schema, docs.and_then(|docs| docs.docs.as_ref()))?;
        }
        Ok(schema)
    }

    /// An option that has a value.
    fn some(&mut self, inner: &ComponentValType, depth: usize) -> Result<Value> {
        match self.inside_option(inner) {
            Some(_) => self.cases([("some", Some(*inner))].into_iter(), None, depth),
            None => self.schema(inner, depth),
        }
    }

    fn inside_option(&self, ty: &ComponentValType) -> Option<ComponentValType> {
        let ComponentValType::Type(id) = ty else { return None };
        if let Defined::Option { ty, .. } = &self.types[*id] { Some(*ty) } else { None }
    }

    /// A case is its name, or with a payload an object of that one member.
    fn cases<'c>(
        &mut self,
        cases: impl Iterator<Item = (&'c str, Option<ComponentValType>)>,
        docs: Option<&TypeDocs>,
        depth: usize,
    ) -> Result<Value> {
        let (mut names, mut meanings, mut choices) = (Vec::new(), Vec::new(), Vec::new());
        for (name, payload) in cases {
            self.spend(2 * name.len() + 4)?;
            let comment = docs.and_then(|docs| docs.items.get(name));
            let Some(payload) = payload else {
                names.push(name);
                meanings.extend(comment.map(|comment| format!("{name}: {}", tidy(comment))));
                continue;
            };
            let mut payload = self.schema(&payload, depth)?;
            self.describe(&mut payload, comment)?;
            choices.push(closed_object(Map::from_iter([(name.to_owned(), payload)]), &[name]));
        }
        if !names.is_empty() {
            let mut schema = json!({"type": "string", "enum": names});
            self.describe(
                &mut schema,
                (!meanings.is_empty()).then(|| meanings.join("\n")).as_ref(),
            )?;
            choices.push(schema);
        }
        Ok(if choices.len() == 1 { choices.remove(0) } else { json!({"anyOf": choices}) })
    }

    fn primitive(&self, primitive: Primitive) -> Result<Value> {
        let between =
            |min: i64, max: i64| json!({"type": "integer", "minimum": min, "maximum": max});
        Ok(match primitive {
            Primitive::Bool => json!({"type": "boolean"}),
            Primitive::S8 => between(i8::MIN.into(), i8::MAX.into()),
            Primitive::U8 => between(0, u8::MAX.into()),
            Primitive::S16 => between(i16::MIN.into(), i16::MAX.into()),
            Primitive::U16 => between(0, u16::MAX.into()),
            Primitive::S32 => between(i32::MIN.into(), i32::MAX.into()),
            Primitive::U32 => between(0, u32::MAX.into()),
            // A client in JavaScript would round the bounds of these two.
            Primitive::S64 => json!({"type": "integer"}),
            Primitive::U64 => json!({"type": "integer", "minimum": 0}),
            Primitive::F32 | Primitive::F64 if self.is_output => {
                json!({"anyOf": [{"type": "number"}, {"enum": ["NaN", "Infinity", "-Infinity"]}]})
            }
            Primitive::F32 | Primitive::F64 => json!({"type": "number"}),
            Primitive::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
            Primitive::String => json!({"type": "string"}),
            Primitive::ErrorContext => return Err("it takes or returns an error context"),
        })
    }

    fn describe(&mut self, schema: &mut Value, comment: Option<&String>) -> Result<()> {
        if let Some(comment) = comment.map(|it| tidy(it)) {
            self.spend(comment.len())?;
            schema["description"] = comment.into();
        }
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        if self.bytes_left > 0 { Ok(()) } else { Err("its types are too large to describe") }
    }
}

fn closed_object(properties: Map<String, Value>, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}
