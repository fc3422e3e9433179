//! What a search for contacts finds.

use crate::base::text;

/// With fewer digits, one number may end in another by chance.
const WHOLE_NUMBER_DIGITS: usize = 7;

/// Letters that removing accents does not change, and how people type them in ASCII.
const ASCII_SPELLINGS: &[(char, &str)] = &[
    ('æ', "ae"),
    ('đ', "d"),
    ('ð', "d"),
    ('ı', "i"),
    ('ł', "l"),
    ('ø', "o"),
    ('œ', "oe"),
    ('ß', "ss"),
    ('’', "'"),
];

pub(super) fn fold(text: &str) -> String {
    ASCII_SPELLINGS
        .iter()
        .fold(text::fold(text), |text, (letter, plain)| text.replace(*letter, plain))
}

pub(super) struct Query {
    text: String,
    number: Option<Number>,
}

impl Query {
    pub(super) fn new(text: &str) -> Self {
        let text = fold(text);
        let is_number = text.chars().all(|c| c.is_ascii_digit() || " +-()./".contains(c));
        let number = Some(Number::new(&text)).filter(|it| is_number && !it.digits.is_empty());
        Self { text, number }
    }

    /// `texts` are a contact's names, phones and addresses, folded.
    pub(super) fn finds(&self, texts: &[String], phones: &[String]) -> bool {
        let has = |part: &str| texts.iter().any(|text| text.contains(part));
        // Chinese and Japanese names are written with a space or without.
        let is_unspaced = |text: &String| !text.is_ascii() && text.replace(' ', "") == self.text;
        has(&self.text)
            || texts.iter().any(is_unspaced)
            || match &self.number {
                Some(number) => phones.iter().any(|phone| number.finds(&Number::new(phone))),
                // People leave out middle names, and put the family name first.
                None => self.text.split([' ', ',']).all(has),
            }
    }
}

/// A phone number without its spacing.
struct Number {
    digits: String,
    has_plus: bool,
}

impl Number {
    fn new(text: &str) -> Self {
        // In "+44 (0)20", the zero is dialled only from within the country.
        let digits = text.replace("(0)", "").chars().filter(char::is_ascii_digit).collect();
        Self { digits, has_plus: text.trim_start_matches(['(', ' ']).starts_with('+') }
    }

    /// From the country code on, if it has one.
    fn international(&self) -> Option<&str> {
        if self.has_plus { Some(&self.digits) } else { self.digits.strip_prefix("00") }
    }

    fn finds(&self, stored: &Self) -> bool {
        stored.digits.contains(&self.digits)
            || match (self.international(), stored.international()) {
                (Some(asked), Some(stored)) => !asked.is_empty() && stored.starts_with(asked),
                (None, Some(stored)) => national_part(&self.digits, stored).is_some(),
                (Some(asked), None) => {
                    stored.digits.len() >= WHOLE_NUMBER_DIGITS
                        && national_part(&stored.digits, asked) == Some("")
                }
                // A number in North America may be dialled with a 1 before it, or without.
                (None, None) => self.digits.strip_prefix('1') == Some(&stored.digits),
            }
    }
}

/// What is left of `international` after its country code and the digits of `national`, which may
/// start with the prefix that is dialled within the country.
fn national_part<'a>(national: &str, international: &'a str) -> Option<&'a str> {
    let trunk = match international.as_bytes() {
        [b'1', ..] => "1",
        [b'7', ..] => "8",
        [b'3', b'6', ..] => "06",
        _ => "0",
    };
    let spellings = [national.strip_prefix(trunk), Some(national)].into_iter().flatten();
    spellings.filter(|digits| digits.len() > 1).find_map(|digits| {
        (1..=3).find_map(|code_length| international.get(code_length..)?.strip_prefix(digits))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn number_is_found_however_either_side_writes_it() {
        for (asked, stored, is_found) in [
            ("020 7946 0958", "+44 20 7946 0958", true),
            ("020/7946", "0044 20 7946 0958", true),
            ("+44 20 7946 0958", "020 7946 0958", true),
            ("0044 20 7946 0958", "+44 (0)20 7946 0958", true),
            ("+1 202 555 0142", "(202) 555-0142", true),
            ("1-202-555-0142", "(202) 555-0142", true),
            ("8 912 555 01 23", "+7 912 555-01-23", true),
            ("+39 06 5550 1234", "06 5550 1234", true),
            ("+33 20 7946 0958", "+44 20 7946 0958", false),
            ("020 7946 0959", "+44 20 7946 0958", false),
            ("+44 20 7946 0958", "020 7946 095", false),
            ("+44 112", "112", false),
        ] {
            assert_eq!(
                Query::new(asked).finds(&[], &[stored.into()]),
                is_found,
                "{asked}, {stored}"
            );
        }
    }

    #[test]
    fn every_word_must_be_there_in_any_order() {
        let finds = |query| Query::new(query).finds(&[fold("Eva Lucía Montes")], &[]);
        assert_eq!(["eva montes", "Montes, Eva", "eva ruiz"].map(finds), [true, true, false]);
        for (query, name) in
            [("lukasz gross", "Łukasz Groß"), ("o'neil", "O’Neil"), ("佐藤花子", "佐藤 花子")]
        {
            assert!(Query::new(query).finds(&[fold(name)], &[]), "{query}");
        }
    }
}
