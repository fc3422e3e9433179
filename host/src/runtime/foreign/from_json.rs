//! From JSON to WIT values, with a problem that names its field where they do not fit.
//!
//! Every part stays text until its type is known, so that no number loses a digit on the way.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use chattree_adapter::count_json_values;
use serde_json::value::RawValue;
use wasmtime::component::{Type, Val};

use crate::base::text::{prefix, quoted};

/// A JavaScript number holds every integer up to this.
const EXACT_FLOATS: f64 = (1_u64 << 53) as f64;

type Result<T> = std::result::Result<T, Problem>;

#[derive(Debug)]
pub(crate) struct Problem {
    /// Such as `.rows[0].name`.
    field: String,
    text: String,
}

impl Problem {
    pub(super) fn new(text: impl Into<String>) -> Self {
        Self { field: String::new(), text: text.into() }
    }

    fn is_not(wanted: impl Display) -> Self {
        Self::new(format!("is not {wanted}"))
    }

    pub(super) fn inside(self, name: &str) -> Self {
        Self { field: format!(".{name}{}", self.field), ..self }
    }

    pub(super) fn at(self, index: usize) -> Self {
        Self { field: format!("[{index}]{}", self.field), ..self }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.field.strip_prefix('.') {
            Some(field) => write!(f, "`{}` {}", prefix(field, 400), self.text),
            None => write!(f, "the object {}", self.text),
        }
    }
}

/// Reads an object with a member for each parameter.
pub(crate) fn arguments(
    json: &str,
    parameters: &[(&str, Type)],
    max_values: usize,
) -> Result<Vec<Val>> {
    let mut reader = Reader { max_values, bytes_left: max_values.saturating_mul(size_of::<Val>()) };
    if !count_json_values(json).is_ok_and(|count| count <= max_values) {
        return Err(reader.too_many());
    }
    Ok(reader.fields(json, parameters)?.into_iter().map(|(_, value)| value).collect())
}

struct Reader {
    max_values: usize,
    /// What values and their names may still take. Fields that are left out take memory too, so the
    /// size of the JSON is no limit.
    bytes_left: usize,
}

impl Reader {
    fn too_many(&self) -> Problem {
        Problem::new(format!(
            "goes past the {} values that limits.call.json_nodes allows",
            self.max_values
        ))
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| self.too_many())?;
        Ok(())
    }

    fn value(&mut self, json: &str, ty: &Type) -> Result<Val> {
        self.spend(size_of::<Val>())?;
        Ok(match ty {
            Type::Bool => {
                Val::Bool(unquoted(json).parse().map_err(|_| Problem::is_not("true or false"))?)
            }
            Type::S8 => Val::S8(integer(json, i8::MIN, i8::MAX)?),
            Type::U8 => Val::U8(integer(json, 0, u8::MAX)?),
            Type::S16 => Val::S16(integer(json, i16::MIN, i16::MAX)?),
            Type::U16 => Val::U16(integer(json, 0, u16::MAX)?),
            Type::S32 => Val::S32(integer(json, i32::MIN, i32::MAX)?),
            Type::U32 => Val::U32(integer(json, 0, u32::MAX)?),
            Type::S64 => Val::S64(integer(json, i64::MIN, i64::MAX)?),
            Type::U64 => Val::U64(integer(json, 0, u64::MAX)?),
            Type::Float32 => Val::Float32(float(json)?),
            Type::Float64 => Val::Float64(float(json)?),
            Type::Char => {
                Val::Char(serde_json::from_str(json).map_err(|_| Problem::is_not("one character"))?)
            }
            Type::String => Val::String(string(json)?),
            Type::List(list) => Val::List(self.items(items(json)?, std::iter::repeat(list.ty()))?),
            Type::Tuple(tuple) => {
                let count = tuple.types().len();
                let items = items(json).ok().filter(|items| items.len() == count);
                let items = items
                    .ok_or_else(|| Problem::is_not(format_args!("an array of {count} items")))?;
                Val::Tuple(self.items(items, tuple.types())?)
            }
            Type::Record(record) => {
                let fields: Vec<_> = record.fields().map(|field| (field.name, field.ty)).collect();
                Val::Record(self.fields(json, &fields)?)
            }
            Type::Enum(cases) => {
                Val::Enum(self.case(json, || cases.names().map(|name| (name, None)))?.0)
            }
            Type::Variant(variant) => {
                let (name, payload) =
                    self.case(json, || variant.cases().map(|case| (case.name, case.ty)))?;
                Val::Variant(name, payload)
            }
            Type::Result(result) => {
                let (name, payload) =
                    self.case(json, || [("ok", result.ok()), ("err", result.err())].into_iter())?;
                Val::Result(if name == "ok" { Ok(payload) } else { Err(payload) })
            }
            Type::Option(_) if json == "null" => Val::Option(None),
            Type::Option(option) => Val::Option(match option.ty() {
                inner @ Type::Option(_) => {
                    self.case(json, || [("some", Some(inner.clone()))].into_iter())?.1
                }
                inner => Some(Box::new(self.value(json, &inner)?)),
            }),
            Type::Flags(flags) => {
                let mut names = Vec::new();
                for (index, item) in items(json)?.into_iter().enumerate() {
                    let flag = self.case(item, || flags.names().map(|name| (name, None)));
                    names.push(flag.map_err(|problem| problem.at(index))?.0);
                }
                Val::Flags(names)
            }
            _ => return Err(Problem::new("has a type that JSON cannot hold")),
        })
    }

    fn items(&mut self, items: Vec<&str>, types: impl Iterator<Item = Type>) -> Result<Vec<Val>> {
        let typed = items.into_iter().zip(types).enumerate();
        typed.map(|(index, (json, ty))| self.value(json, &ty).map_err(|it| it.at(index))).collect()
    }

    fn fields(&mut self, json: &str, fields: &[(&str, Type)]) -> Result<Vec<(String, Val)>> {
        let members = members(json, fields.iter().map(|(name, _)| *name))?;
        let mut read = |name: &str, ty| match (members.get(name), ty) {
            (Some(json), _) => self.spend(name.len()).and_then(|()| self.value(json, ty)),
            (None, &Type::Option(_)) => {
                self.spend(name.len()).and_then(|()| self.value("null", ty))
            }
            (None, _) => Err(Problem::new("is missing")),
        };
        fields
            .iter()
            .map(|(name, ty)| Ok((name.to_string(), read(name, ty).map_err(|it| it.inside(name))?)))
            .collect()
    }

    /// Reads `"name"`, or `{"name": payload}`.
    fn case<'t, I: Iterator<Item = (&'t str, Option<Type>)>>(
        &mut self,
        json: &str,
        cases: impl Fn() -> I,
    ) -> Result<(String, Option<Box<Val>>)> {
        let unknown = || {
            let spelled = cases().map(|(name, ty)| match ty {
                Some(_) => format!("{{\"{name}\": …}}"),
                None => format!("\"{name}\""),
            });
            Problem::is_not(format_args!("one of {}", listed(spelled)))
        };
        let (name, payload) = match string(json) {
            Ok(name) => (name, "null"),
            Err(_) => object(json)
                .filter(|it| it.len() == 1)
                .and_then(|mut it| it.pop_first())
                .ok_or_else(unknown)?,
        };
        let (position, (_, ty)) =
            cases().enumerate().find(|(_, case)| case.0 == name).ok_or_else(unknown)?;
        // The search counts too, or a long list of the last of many cases would take long.
        self.spend(name.len() + position / 8)?;
        let payload = match ty {
            Some(ty) if payload != "null" || matches!(ty, Type::Option(_)) => {
                Some(Box::new(self.value(payload, &ty).map_err(|it| it.inside(&name))?))
            }
            None if payload == "null" => None,
            _ => return Err(unknown()),
        };
        Ok((name, payload))
    }
}

pub(super) fn string(json: &str) -> Result<String> {
    serde_json::from_str(json).map_err(|_| Problem::is_not("a string"))
}

/// Clients that cannot hold a 64-bit number send it in quotes, and models send any so.
fn unquoted(json: &str) -> &str {
    json.trim_matches('"').trim()
}

fn integer<T: TryFrom<i128> + Display>(json: &str, min: T, max: T) -> Result<T> {
    let whole_float = || {
        let float = unquoted(json).parse::<f64>().ok()?;
        (float.fract() == 0.0 && float.abs() < EXACT_FLOATS).then_some(float as i128)
    };
    let number =
        unquoted(json).parse().ok().or_else(whole_float).and_then(|it| T::try_from(it).ok());
    number.ok_or_else(|| Problem::is_not(format_args!("a whole number from {min} to {max}")))
}

fn float<T: FromStr + Copy + Into<f64>>(json: &str) -> Result<T> {
    let number: T = unquoted(json).parse().map_err(|_| Problem::is_not("a number"))?;
    let has_overflowed = number.into().is_infinite() && json.contains(|c: char| c.is_ascii_digit());
    if has_overflowed { Err(Problem::new("is too large for its type")) } else { Ok(number) }
}

/// An object's members, all of which must have one of the `known` names.
pub(super) fn members<'j, 'n>(
    json: &'j str,
    known: impl Iterator<Item = &'n str> + Clone,
) -> Result<BTreeMap<String, &'j str>> {
    let members = object(json).ok_or_else(|| Problem::is_not("an object"))?;
    if known.clone().filter(|name| members.contains_key(*name)).count() == members.len() {
        return Ok(members);
    }
    let unknown = members.keys().find(|name| !known.clone().any(|it| it == *name));
    let unknown = quoted(unknown.map_or("", |name| name));
    Err(Problem::new(match listed(known.map(|name| format!("`{name}`"))) {
        names if names.is_empty() => format!("takes no {unknown}, nor anything else"),
        names => format!("takes no {unknown}, only {names}"),
    }))
}

pub(super) fn items(json: &str) -> Result<Vec<&str>> {
    let items: Vec<&RawValue> =
        serde_json::from_str(json).map_err(|_| Problem::is_not("an array"))?;
    Ok(items.into_iter().map(RawValue::get).collect())
}

pub(super) fn object(json: &str) -> Option<BTreeMap<String, &str>> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    Some(members.into_iter().map(|(name, json)| (name, json.get())).collect())
}

fn listed(names: impl Iterator<Item = String>) -> String {
    let mut all = names.take(100).collect::<Vec<_>>().join(", ");
    crate::base::text::shorten(&mut all, 400);
    all
}
