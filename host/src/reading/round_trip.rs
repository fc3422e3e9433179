//! A property test: any WIT value is the same after a trip through JSON, and fits its type's schemas.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::strategy::Union;
use wasmtime::Engine;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Type, Val};

use super::type_schema::SchemaWriter;
use crate::runtime::{component_types, from_json, to_json};
use crate::{Json, Schema};

#[derive(Clone, Debug)]
enum Shape {
    Primitive(&'static str),
    Enum(usize),
    Flags(usize),
    List(Box<Shape>),
    Option(Box<Shape>),
    Tuple(Vec<Shape>),
    Record(Vec<Shape>),
    Variant(Vec<Option<Shape>>),
    Result(Box<[Option<Shape>; 2]>),
}

/// Among them the words that the mapping uses itself.
const NAMES: [&str; 5] = ["some", "ok", "file-name", "null", "URL"];

fn shapes() -> impl Strategy<Value = Shape> {
    let primitives = [
        "bool", "s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64", "f32", "f64", "char",
        "string",
    ];
    let count = 1..=NAMES.len();
    let leaves = prop_oneof![
        6 => proptest::sample::select(primitives.to_vec()).prop_map(Shape::Primitive),
        1 => count.clone().prop_map(Shape::Enum),
        1 => count.clone().prop_map(Shape::Flags),
    ];
    leaves.prop_recursive(5, 40, 3, move |inner| {
        let maybe = proptest::option::of(inner.clone());
        prop_oneof![
            inner.clone().prop_map(|it| Shape::List(it.into())),
            inner.clone().prop_map(|it| Shape::Option(it.into())),
            inner.clone().prop_map(|it| Shape::Option(Shape::Option(it.into()).into())),
            vec(inner.clone(), count.clone()).prop_map(Shape::Tuple),
            vec(inner, count.clone()).prop_map(Shape::Record),
            vec(maybe.clone(), count.clone()).prop_map(Shape::Variant),
            [maybe.clone(), maybe].prop_map(|both| Shape::Result(both.into())),
        ]
    })
}

fn values(shape: &Shape) -> BoxedStrategy<Val> {
    let payload = |shape: &Option<Shape>| match shape {
        Some(shape) => values(shape).prop_map(|it| Some(Box::new(it))).boxed(),
        None => Just(None).boxed(),
    };
    let names = |count: usize| NAMES[..count].iter().map(|it| it.to_string()).collect::<Vec<_>>();
    let each = |shapes: &[Shape]| shapes.iter().map(values).collect::<Vec<_>>();
    macro_rules! integers {
        ($case:ident, $type:ty) => {
            prop_oneof![any::<$type>(), Just(<$type>::MIN), Just(<$type>::MAX)]
                .prop_map(Val::$case)
                .boxed()
        };
    }
    match shape {
        Shape::Primitive("bool") => any::<bool>().prop_map(Val::Bool).boxed(),
        Shape::Primitive("s8") => integers!(S8, i8),
        Shape::Primitive("u8") => integers!(U8, u8),
        Shape::Primitive("s16") => integers!(S16, i16),
        Shape::Primitive("u16") => integers!(U16, u16),
        Shape::Primitive("s32") => integers!(S32, i32),
        Shape::Primitive("u32") => integers!(U32, u32),
        Shape::Primitive("s64") => integers!(S64, i64),
        Shape::Primitive("u64") => integers!(U64, u64),
        Shape::Primitive("f32") => proptest::num::f32::ANY.prop_map(Val::Float32).boxed(),
        Shape::Primitive("f64") => proptest::num::f64::ANY.prop_map(Val::Float64).boxed(),
        Shape::Primitive("char") => any::<char>().prop_map(Val::Char).boxed(),
        Shape::Primitive(_) => "(?s).{0,8}|null|some|1".prop_map(Val::String).boxed(),
        Shape::Enum(count) => proptest::sample::select(names(*count)).prop_map(Val::Enum).boxed(),
        Shape::Flags(count) => subsequence(names(*count), 0..=*count).prop_map(Val::Flags).boxed(),
        Shape::List(item) => vec(values(item), 0..3).prop_map(Val::List).boxed(),
        Shape::Option(inner) => {
            proptest::option::of(values(inner).prop_map(Box::new)).prop_map(Val::Option).boxed()
        }
        Shape::Tuple(items) => each(items).prop_map(Val::Tuple).boxed(),
        Shape::Record(fields) => each(fields)
            .prop_map(move |values| {
                Val::Record(names(values.len()).into_iter().zip(values).collect())
            })
            .boxed(),
        Shape::Variant(cases) => {
            Union::new(cases.iter().zip(NAMES).map(|(case, name)| {
                payload(case).prop_map(move |it| Val::Variant(name.into(), it))
            }))
            .boxed()
        }
        Shape::Result(both) => {
            prop_oneof![payload(&both[0]).prop_map(Ok), payload(&both[1]).prop_map(Err)]
                .prop_map(Val::Result)
                .boxed()
        }
    }
}

/// Adds the definitions of a type to `wat`, and returns how to refer to it.
fn define(shape: &Shape, wat: &mut Vec<String>) -> String {
    let mut inner = |shape: &Shape| define(shape, wat);
    let names =
        |count: usize| NAMES[..count].iter().map(|name| format!("\"{name}\" ")).collect::<String>();
    let definition = match shape {
        Shape::Primitive(name) => return name.to_string(),
        Shape::Enum(count) => format!("enum {}", names(*count)),
        Shape::Flags(count) => format!("flags {}", names(*count)),
        Shape::List(item) => format!("list {}", inner(item)),
        Shape::Option(value) => format!("option {}", inner(value)),
        Shape::Tuple(items) => {
            format!("tuple {}", items.iter().map(inner).collect::<Vec<_>>().join(" "))
        }
        Shape::Record(fields) => {
            let fields = fields
                .iter()
                .zip(NAMES)
                .map(|(it, name)| format!("(field \"{name}\" {})", inner(it)));
            format!("record {}", fields.collect::<String>())
        }
        Shape::Variant(cases) => {
            let case = |(it, name): (&Option<Shape>, _)| {
                format!("(case \"{name}\" {})", it.as_ref().map(&mut inner).unwrap_or_default())
            };
            format!("variant {}", cases.iter().zip(NAMES).map(case).collect::<String>())
        }
        Shape::Result(both) => {
            let [ok, err] = both.each_ref().map(|it| it.as_ref().map(&mut inner));
            format!(
                "result {} {}",
                ok.unwrap_or_default(),
                err.map(|it| format!("(error {it})")).unwrap_or_default()
            )
        }
    };
    let n = wat.len();
    wat.push(format!("(type $d{n} ({definition})) (import \"t{n}\" (type $t{n} (eq $d{n})))"));
    format!("$t{n}")
}

/// The type as wasmtime has it, and the schemas of an object with it as `x`: as input, and as output.
fn compile(shape: &Shape) -> (Type, [Schema; 2]) {
    let mut wat = Vec::new();
    let ty = define(shape, &mut wat);
    let wasm = wat::parse_str(format!(
        "(component {} (import \"f\" (func (param \"x\" {ty}))))",
        wat.join("\n")
    ))
    .unwrap();

    let types = component_types(&wasm).unwrap();
    let parameters = &types[types.as_ref().component_function_at(0)].params;
    let schemas = [false, true].map(|is_output| {
        let mut writer = SchemaWriter {
            types: &types,
            docs: &Default::default(),
            is_output,
            bytes_left: usize::MAX,
        };
        let schema =
            writer.object(parameters.iter().map(|(name, ty)| (name.as_str(), ty)), None, 0);
        Schema::new(schema.unwrap().as_object().unwrap().clone())
    });

    let engine = Engine::default();
    let component = Component::new(&engine, &wasm).unwrap().component_type();
    let ComponentItem::ComponentFunc(function) = component.get_import(&engine, "f").unwrap().ty
    else {
        panic!("`f` is a function");
    };
    (function.params().next().unwrap().1, schemas)
}

/// The value as a person would pass it: with fields that have no value left out.
fn without_absent_fields(json: serde_json::Value, value: &Val) -> serde_json::Value {
    use serde_json::Value::{Array, Object};
    match (json, value) {
        (Object(members), Val::Record(fields)) => (members.into_iter().zip(fields))
            .filter(|(_, (_, value))| *value != Val::Option(None))
            .map(|((name, json), (_, value))| (name, without_absent_fields(json, value)))
            .collect(),
        (Array(items), Val::List(values) | Val::Tuple(values)) => items
            .into_iter()
            .zip(values)
            .map(|(json, value)| without_absent_fields(json, value))
            .collect(),
        (json, Val::Option(Some(inner))) if !matches!(**inner, Val::Option(_)) => {
            without_absent_fields(json, inner)
        }
        (
            Object(members),
            Val::Option(Some(inner))
            | Val::Variant(_, Some(inner))
            | Val::Result(Ok(Some(inner)) | Err(Some(inner))),
        ) => members
            .into_iter()
            .map(|(name, json)| (name, without_absent_fields(json, inner)))
            .collect(),
        (json, _) => json,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_value_comes_back_from_json_and_fits_its_schema(
        (shape, samples) in shapes().prop_flat_map(|shape| (Just(shape.clone()), vec(values(&shape), 8)))
    ) {
        let (ty, [input, output]) = compile(&shape);
        prop_assert!(input.enforced().is_some() && output.enforced().is_some());
        for value in samples {
            let object = Val::Record(vec![("x".into(), value.clone())]);
            let written: Json = to_json::write(&object, usize::MAX).unwrap().parse().unwrap();
            let brief = Json::from(&without_absent_fields(written.to_value(usize::MAX).unwrap(), &object));
            for json in [&written, &brief] {
                let read = from_json::arguments(json.as_str(), &[("x", ty.clone())], 1 << 20).unwrap();
                prop_assert_eq!(&read[..], std::slice::from_ref(&value), "{}", json.as_str());
            }
            prop_assert_eq!(output.problems(&written), [""; 0]);
            // Models are not offered the numbers that JSON lacks.
            if !["NaN", "Infinity"].iter().any(|word| brief.as_str().contains(word)) {
                prop_assert_eq!(input.problems(&brief), [""; 0]);
            }
        }
    }
}
