//! Checks JSON as strictly as parsing it would, without building anything.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

/// How many values `text` holds, at all depths together. It fails wherever a `serde_json::Value` could
/// not be read from it: also on `1e400`, half a surrogate pair, and more than 127 levels.
pub fn count_json_values(text: &str) -> serde_json::Result<usize> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let count = Count.deserialize(&mut reader)?;
    reader.end().map(|()| count)
}

struct Count;

impl<'de> DeserializeSeed<'de> for Count {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<usize, D::Error> {
        reader.deserialize_any(self)
    }
}

macro_rules! single_values {
    ($($visit:ident($($type:ty)?),)+) => {
        $(fn $visit<E>(self $(, _: $type)?) -> Result<usize, E> {
            Ok(1)
        })+
    };
}

impl<'de> Visitor<'de> for Count {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    single_values! { visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str), }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<usize, A::Error> {
        let mut count = 1;
        while let Some(more) = items.next_element_seed(Self)? {
            count += more;
        }
        Ok(count)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<usize, A::Error> {
        let mut count = 1;
        while let Some((_, more)) = members.next_entry_seed(Self, Self)? {
            count += more;
        }
        Ok(count)
    }
}
