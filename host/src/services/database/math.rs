//! SQLite's mathematical functions. The bundled library is built without them, and a crate cannot
//! change that for the application that depends on it.

use std::f64::consts::PI;

use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

/// These leave an integer as it is.
const ROUNDING: &[(&str, Unary)] =
    &[("ceil", f64::ceil), ("ceiling", f64::ceil), ("floor", f64::floor), ("trunc", f64::trunc)];

const UNARY: &[(&str, Unary)] = &[
    ("acos", f64::acos),
    ("acosh", f64::acosh),
    ("asin", f64::asin),
    ("asinh", f64::asinh),
    ("atan", f64::atan),
    ("atanh", f64::atanh),
    ("cos", f64::cos),
    ("cosh", f64::cosh),
    ("degrees", f64::to_degrees),
    ("exp", f64::exp),
    ("ln", |x| positive(x).ln()),
    ("log", |x| positive(x).log10()),
    ("log10", |x| positive(x).log10()),
    ("log2", |x| positive(x).log2()),
    ("radians", f64::to_radians),
    ("sin", f64::sin),
    ("sinh", f64::sinh),
    ("sqrt", f64::sqrt),
    ("tan", f64::tan),
    ("tanh", f64::tanh),
];

const BINARY: &[(&str, Binary)] = &[
    ("atan2", f64::atan2),
    ("log", |base, x| positive(x).ln() / positive(base.ln())),
    ("mod", |x, y| x % y),
    ("pow", f64::powf),
    ("power", f64::powf),
];

/// SQLite turns a result that is not a number into NULL.
fn positive(x: f64) -> f64 {
    if x > 0.0 { x } else { f64::NAN }
}

pub(super) fn define(sqlite: &Connection) -> rusqlite::Result<()> {
    // The last two let indexes, views and triggers use them.
    let flags = FunctionFlags::SQLITE_UTF8
        | FunctionFlags::SQLITE_DETERMINISTIC
        | FunctionFlags::SQLITE_INNOCUOUS;
    for &(name, round) in ROUNDING {
        sqlite.create_scalar_function(name, 1, flags, move |call| {
            Ok(match number(call, 0) {
                Value::Real(x) => Value::Real(round(x)),
                other => other,
            })
        })?;
    }
    for &(name, function) in UNARY {
        sqlite
            .create_scalar_function(name, 1, flags, move |call| Ok(real(call, 0).map(function)))?;
    }
    for &(name, function) in BINARY {
        sqlite.create_scalar_function(name, 2, flags, move |call| {
            Ok(real(call, 0).zip(real(call, 1)).map(|(x, y)| function(x, y)))
        })?;
    }
    sqlite.create_scalar_function("pi", 0, flags, |_| Ok(PI))
}

/// An argument as an integer or a real. Text that spells one counts, and all else is NULL.
fn number(call: &Context<'_>, index: usize) -> Value {
    // Reading text can allocate, and rusqlite panics if that fails.
    match super::meter::without_limit(|| call.get_raw(index)) {
        ValueRef::Integer(integer) => integer.into(),
        ValueRef::Real(real) => real.into(),
        ValueRef::Text(text) => {
            let text = str::from_utf8(text.trim_ascii()).unwrap_or_default();
            // Rust would also read "inf" and "nan".
            let real =
                text.parse::<f64>().ok().filter(|_| text.bytes().any(|it| it.is_ascii_digit()));
            text.parse().map_or(real.into(), Value::Integer)
        }
        ValueRef::Null | ValueRef::Blob(_) => Value::Null,
    }
}

fn real(call: &Context<'_>, index: usize) -> Option<f64> {
    match number(call, index) {
        Value::Integer(integer) => Some(integer as f64),
        Value::Real(real) => Some(real),
        _ => None,
    }
}
