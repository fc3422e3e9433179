//! Takes an untagged IMAP response apart.
//!
//! This reads IMAP's general syntax and nothing more, so that a nonstandard item loses only that
//! item and not the response. imap-proto panics on some, and imap-codec refuses the response.

/// Nothing that is asked for here nests more than a few levels.
const MAX_DEPTH: usize = 16;

#[derive(Debug, PartialEq)]
pub(super) enum Item {
    /// In upper case: a name, a number, a flag or `NIL`. A section in brackets is part of it.
    Atom(String),
    /// A quoted string or a literal.
    Bytes(Vec<u8>),
    List(Vec<Item>),
}

impl Item {
    pub(super) fn atom(&self) -> Option<&str> {
        if let Self::Atom(atom) = self { Some(atom) } else { None }
    }

    pub(super) fn number(&self) -> Option<u32> {
        self.atom()?.parse().ok()
    }

    /// Empty for anything but a list.
    pub(super) fn list(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub(super) fn into_bytes(self) -> Option<Vec<u8>> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }
}

/// The items of a response with its literals. None if its brackets or quotes do not match, or it has
/// more items than are left.
pub(super) fn parse(mut rest: &[u8], items_left: &mut usize) -> Option<Vec<Item>> {
    let (mut items, mut outer) = (Vec::new(), Vec::new());
    loop {
        rest = rest.trim_ascii_start();
        let (item, after) = match rest {
            [] => return outer.is_empty().then_some(items),
            [b'(', ..] if outer.len() == MAX_DEPTH => return None,
            [b'(', after @ ..] => {
                outer.push(std::mem::take(&mut items));
                rest = after;
                continue;
            }
            [b')', after @ ..] => (Item::List(std::mem::replace(&mut items, outer.pop()?)), after),
            [b'"', after @ ..] => quoted(after)?,
            [b'{', after @ ..] | [b'~', b'{', after @ ..] => literal(after)?,
            _ => atom(rest),
        };
        *items_left = items_left.checked_sub(1)?;
        items.push(item);
        rest = after;
    }
}

/// The size of the literal that follows a line which ends in `{12}`.
pub(super) fn literal_size(line: &[u8]) -> Option<u64> {
    let digits = line.trim_ascii_end().strip_suffix(b"}")?.rsplit(|byte| *byte == b'{').next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}

fn literal(rest: &[u8]) -> Option<(Item, &[u8])> {
    let (line, rest) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
    let (bytes, rest) = rest.split_at_checked(literal_size(line)?.try_into().ok()?)?;
    Some((Item::Bytes(bytes.into()), rest))
}

fn quoted(rest: &[u8]) -> Option<(Item, &[u8])> {
    let (mut rest, mut bytes) = (rest.iter(), Vec::new());
    loop {
        match *rest.next()? {
            b'"' => return Some((Item::Bytes(bytes), rest.as_slice())),
            b'\\' => bytes.push(*rest.next()?),
            byte => bytes.push(byte),
        }
    }
}

fn atom(rest: &[u8]) -> (Item, &[u8]) {
    // Elsewhere, as in a flag, a bracket need not be closed.
    let has_section = rest.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"BODY["));
    let section = has_section.then(|| rest.iter().position(|byte| *byte == b']'));
    let from = section.map_or(0, |end| end.unwrap_or(rest.len()));
    let ends = |byte: &u8| byte.is_ascii_whitespace() || b"()".contains(byte);
    let length = rest[from..].iter().position(ends).map_or(rest.len(), |at| from + at);
    let (atom, rest) = rest.split_at(length);
    (Item::Atom(String::from_utf8_lossy(atom).to_ascii_uppercase()), rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_literals_and_quotes_are_one_item_each() {
        let items =
            parse(b"fetch  (body[X (A B)]<0> {3}\r\n(\0\" \"a\\\"\xff\" [x NIL )\r\n", &mut 7)
                .unwrap();
        let atom = |text: &str| Item::Atom(text.into());
        let inner = vec![
            atom("BODY[X (A B)]<0>"),
            Item::Bytes(b"(\0\"".into()),
            Item::Bytes(b"a\"\xff".into()),
            atom("[X"),
            atom("NIL"),
        ];
        assert_eq!(items, [atom("FETCH"), Item::List(inner)]);
    }

    #[test]
    fn what_does_not_close_is_refused() {
        let deep = "(".repeat(17) + &")".repeat(17);
        for text in ["(a", "a)", "\"a", "\"a\\", "{5}\r\nab", "{x}\r\n", "{1}", "(BODY[a)", &deep] {
            assert_eq!(parse(text.as_bytes(), &mut 100), None, "{text}");
        }
        assert_eq!(parse(b"a b c", &mut 2), None);
    }
}
