//! Reads a guest's JSON leniently, one level at a time, borrowing from its text.

use std::borrow::Cow;
use std::fmt;

use chattree_wit::host::types::{Error, Header};
use serde::de::{self, Deserializer as _, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::fault::quoted;
use crate::{json, plain};

// Two bytes of JSON can become tens of bytes here, so a request's size alone is too loose a bound.
const MAX_MEMBERS: usize = 4096;
pub(crate) const MAX_ITEMS: usize = 100_000;

/// An object's members in their order, each value still as JSON text.
#[derive(Clone, Default)]
pub(crate) struct Object<'a> {
    members: Vec<(Cow<'a, str>, &'a str)>,
}

impl<'a> Object<'a> {
    pub(crate) fn parse(json: &'a str) -> serde_json::Result<Self> {
        let mut members = Vec::new();
        if plain::each_member(json, |key, value| members.push((key.into(), value))).is_none() {
            members.clear();
            each_member(json, |key, value| members.push((key, value)))?;
        }
        Ok(Self { members })
    }

    /// The members of a request's payload. Any value but an object has none.
    pub(crate) fn payload(json: &'a str) -> Result<Self, Error> {
        if !json.starts_with('{') {
            return Ok(Self::default());
        }
        Field::new("payload", json).object()
    }

    /// The last member of this name. Null counts as missing.
    pub(crate) fn field<'o>(&'o self, name: &'o str) -> Field<'o, 'a> {
        Field { siblings: &self.members, name, json: find(&self.members, name) }
    }

    /// Whether there is a member of this name, even a null one.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.members.iter().any(|(key, _)| key == name)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = Field<'_, 'a>> {
        self.members.iter().map(|(name, json)| Field::new(name, json))
    }

    /// This object with the members of `other`, which win.
    pub(crate) fn overlaid(&self, other: Self) -> Self {
        Self { members: self.members.iter().cloned().chain(other.members).collect() }
    }
}

fn find<'a>(members: &[(Cow<'a, str>, &'a str)], name: &str) -> Option<&'a str> {
    members.iter().rfind(|(key, _)| key == name).map(|(_, json)| *json).filter(|j| *j != "null")
}

/// A value that may be missing, with the name to call it by in an error.
#[derive(Clone, Copy)]
pub(crate) struct Field<'o, 'a> {
    siblings: &'o [(Cow<'a, str>, &'a str)],
    name: &'o str,
    json: Option<&'a str>,
}

impl<'o, 'a> Field<'o, 'a> {
    fn new(name: &'o str, json: &'a str) -> Self {
        Self { siblings: &[], name, json: Some(json).filter(|json| *json != "null") }
    }

    /// Falls back on another spelling.
    pub(crate) fn or(self, alias: &'o str) -> Self {
        if self.json.is_none()
            && let Some(json) = find(self.siblings, alias)
        {
            return Self { name: alias, json: Some(json), ..self };
        }
        self
    }

    pub(crate) fn name(self) -> &'o str {
        self.name
    }

    pub(crate) fn raw(self) -> Option<&'a str> {
        self.json
    }

    pub(crate) fn is_array(self) -> bool {
        self.json.is_some_and(|json| json.starts_with('['))
    }

    pub(crate) fn is_object(self) -> bool {
        self.json.is_some_and(|json| json.starts_with('{'))
    }

    /// The text, if the value is a JSON string.
    pub(crate) fn as_str(self) -> Option<Cow<'a, str>> {
        self.json.and_then(json::string)
    }

    pub(crate) fn missing(self) -> Error {
        Error::InvalidArgument(format!("{} is missing; add it to the payload", quoted(self.name)))
    }

    pub(crate) fn must_be(self, expected: &str) -> Error {
        Error::InvalidArgument(format!("{} must be {expected}", quoted(self.name)))
    }

    /// A string, or a number or boolean as it is written.
    pub(crate) fn text(self) -> Result<Option<String>, Error> {
        if self.is_array() || self.is_object() {
            return Err(self.must_be("text"));
        }
        Ok(self.json.map(|json| json::string(json).unwrap_or(json.into()).into_owned()))
    }

    /// As [`Self::text`], where plugins that fill in a template send `""` for none.
    pub(crate) fn filled(self) -> Result<Option<String>, Error> {
        Ok(self.text()?.filter(|text| !text.trim().is_empty()))
    }

    pub(crate) fn required(self) -> Result<String, Error> {
        self.text()?.ok_or_else(|| self.missing())
    }

    /// The value as compact JSON text.
    pub(crate) fn json(self) -> Result<Option<String>, Error> {
        if self.json.is_some_and(json::is_too_deep) {
            return Err(self.must_be(&format!("nested at most {} levels deep", json::MAX_DEPTH)));
        }
        Ok(self.json.map(json::compact))
    }

    /// A string's text, or any other value's JSON.
    pub(crate) fn text_or_json(self) -> Result<Option<String>, Error> {
        if self.is_array() || self.is_object() { self.json() } else { self.text() }
    }

    pub(crate) fn number(self) -> Result<Option<f64>, Error> {
        let Some(text) = self.filled().map_err(|_| self.must_be("a number"))? else {
            return Ok(None);
        };
        let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        number.map(Some).ok_or_else(|| self.must_be("a number"))
    }

    /// A count or a duration. One that is too large saturates, and meets the host's ceiling.
    pub(crate) fn count(self) -> Result<Option<u32>, Error> {
        match self.number()? {
            Some(number) if number < 0.0 => Err(self.must_be("zero or more")),
            number => Ok(number.map(|number| number as u32)),
        }
    }

    /// A whole number that has to fit `T`, such as a port.
    pub(crate) fn integer<T: TryFrom<i64>>(self) -> Result<Option<T>, Error> {
        let Some(number) = self.number()? else { return Ok(None) };
        let fitted = T::try_from(number as i64).ok().filter(|_| number.fract() == 0.0);
        fitted.map(Some).ok_or_else(|| self.must_be("a whole number within its range"))
    }

    pub(crate) fn boolean(self) -> Result<Option<bool>, Error> {
        self.choice(&[("true", true), ("false", false), ("1", true), ("0", false)])
    }

    /// A boolean that is false when missing.
    pub(crate) fn flag(self) -> Result<bool, Error> {
        Ok(self.boolean()?.unwrap_or(false))
    }

    /// One of the listed words, in either case.
    pub(crate) fn choice<T: Copy>(self, words: &[(&str, T)]) -> Result<Option<T>, Error> {
        let Some(text) = self.filled()? else { return Ok(None) };
        match words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim())) {
            Some((_, value)) => Ok(Some(*value)),
            None => {
                let words: Vec<_> = words.iter().map(|(word, _)| *word).collect();
                Err(self.must_be(&format!("one of {}", words.join(", "))))
            }
        }
    }

    /// An object; an empty one when missing.
    pub(crate) fn object(self) -> Result<Object<'a>, Error> {
        let Some(json) = self.json else { return Ok(Object::default()) };
        Object::parse(json)
            .map_err(|_| self.must_be(&format!("an object of at most {MAX_MEMBERS} keys")))
    }

    /// An array's items; none when missing.
    pub(crate) fn items(self) -> Result<Vec<Self>, Error> {
        let Some(json) = self.json else { return Ok(Vec::new()) };
        let items = serde_json::Deserializer::from_str(json).deserialize_seq(Items);
        let items =
            items.map_err(|_| self.must_be(&format!("an array of at most {MAX_ITEMS} items")))?;
        Ok(items.into_iter().map(|json| Self::new(self.name, json)).collect())
    }

    /// An array of strings, or a single one.
    pub(crate) fn strings(self) -> Result<Option<Vec<String>>, Error> {
        let items = if self.is_array() { self.items()? } else { vec![self] };
        let texts = items.into_iter().filter_map(|item| item.filled().transpose());
        self.json.map(|_| texts.collect()).transpose()
    }

    /// An object of header values.
    pub(crate) fn headers(self) -> Result<Vec<Header>, Error> {
        let mut headers = Vec::new();
        for field in self.object()?.fields() {
            let value = field.strings()?.map(|values| values.join(", "));
            headers.extend(value.map(|value| Header { name: field.name.into(), value }));
        }
        Ok(headers)
    }
}

/// The first spelling of a value in a table for [`Field::choice`].
pub(crate) fn spelling<T: PartialEq>(words: &[(&'static str, T)], value: T) -> &'static str {
    words.iter().find(|(_, candidate)| *candidate == value).map_or("", |(word, _)| word)
}

/// Visits an object's members without keeping them.
pub(crate) fn each_member<'a>(
    json: &'a str,
    visit: impl FnMut(Cow<'a, str>, &'a str),
) -> serde_json::Result<()> {
    let mut reader = serde_json::Deserializer::from_str(json);
    reader.deserialize_map(Members(visit))?;
    reader.end()
}

struct Members<F>(F);

impl<'a, F: FnMut(Cow<'a, str>, &'a str)> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        for _ in 0..=MAX_MEMBERS {
            let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? else {
                return Ok(());
            };
            self.0(json::string(key.get()).unwrap_or_default(), value.get());
        }
        Err(de::Error::custom(format_args!("more than {MAX_MEMBERS} keys")))
    }
}

struct Items;

impl<'a> Visitor<'a> for Items {
    type Value = Vec<&'a str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element::<&RawValue>()? {
            if items.len() == MAX_ITEMS {
                return Err(de::Error::custom("too many items"));
            }
            items.push(item.get());
        }
        Ok(items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn field(json: &str) -> Field<'_, '_> {
        Field::new("x", json)
    }

    #[test]
    fn numbers_may_be_strings_and_ids_numbers() {
        assert_eq!(field(r#"" 993""#).integer::<u16>(), Ok(Some(993)));
        assert_eq!(field("5.0").count(), Ok(Some(5)));
        assert_eq!(field("1e30").count(), Ok(Some(u32::MAX)));
        assert_eq!(field(r#""""#).count(), Ok(None));
        assert_eq!(field("9007199254740993").required().unwrap(), "9007199254740993");
        assert_eq!(field(r#""TRUE""#).flag(), Ok(true));
    }

    #[test]
    fn what_is_no_number_names_its_field() {
        for json in [r#""many""#, r#""NaN""#, "1e999", "[1]", "true"] {
            assert_eq!(field(json).count().unwrap_err().message(), "`x` must be a number");
        }
        assert!(field("-1").count().is_err());
        assert!(field("65536").integer::<u16>().is_err());
        assert!(field("1.5").integer::<u16>().is_err());
    }

    #[test]
    fn null_is_missing_and_an_alias_stands_in() {
        let object = Object::parse(r#" { "a" : null , "b" : "1", "\u0062" : "2" } "#).unwrap();
        assert_eq!(object.field("a").or("b").required().unwrap(), "2");
        let error = object.field("a").or("c").required().unwrap_err();
        assert_eq!(error.message(), "`a` is missing; add it to the payload");
    }

    #[test]
    fn one_string_is_a_list_of_one() {
        assert_eq!(field(r#""a""#).strings(), Ok(Some(vec!["a".into()])));
        assert_eq!(field(r#"["a",2]"#).strings(), Ok(Some(vec!["a".into(), "2".into()])));
        assert_eq!(field("null").strings(), Ok(None));
    }

    #[test]
    fn width_and_depth_are_bounded() {
        let array = |count| format!("[{}0]", "0,".repeat(count - 1));
        assert_eq!(field(&array(MAX_ITEMS)).items().unwrap().len(), MAX_ITEMS);
        assert!(field(&array(MAX_ITEMS + 1)).items().is_err());
        assert!(Object::parse(&format!(r#"{{{}"":0}}"#, r#""":0,"#.repeat(MAX_MEMBERS))).is_err());
        let deep = format!(r#"{{"x":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
        assert!(Object::parse(&deep).unwrap().field("x").json().is_err());
    }
}
