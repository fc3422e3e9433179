//! OpenSSH's `allowed_signers` format.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use regex::Regex;
use ssh_key::PublicKey;

use super::signature::{NAMESPACE, fingerprint};
use crate::base::text::quoted;
use crate::{Error, ErrorKind, Result};

/// The keys whose packages a host takes, from the file that `ssh-keygen -Y verify` and git read.
///
/// The options `namespaces`, `valid-after` and `valid-before` hold. Principals are not looked at, and
/// a line with `cert-authority` allows nothing.
#[derive(Clone, Debug)]
pub struct AllowedSigners(Vec<Entry>);

#[derive(Clone, Debug)]
struct Entry {
    fingerprint: String,
    signs_packages: bool,
    valid_after: Timestamp,
    valid_before: Timestamp,
}

impl AllowedSigners {
    /// Reads the file's text. An error names the line.
    pub fn parse(text: &str) -> Result<Self> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
        let entries = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let entries = entries.map(|(line, number)| {
            Entry::parse(line)
                .map_err(|fault| Error::new(ErrorKind::Usage, format!("line {number} {fault}")))
        });
        Ok(Self(entries.collect::<Result<_>>()?))
    }

    pub(crate) fn allows(&self, fingerprint: &str, now: Timestamp) -> bool {
        self.0.iter().any(|entry| {
            let valid = entry.valid_after..=entry.valid_before;
            entry.fingerprint == fingerprint && entry.signs_packages && valid.contains(&now)
        })
    }
}

impl Entry {
    fn parse(line: &str) -> Result<Self, String> {
        let fields = split_outside_quotes(line, char::is_whitespace);
        // The key follows the principals, or else their options.
        let key_at = |index: usize| {
            let key = PublicKey::from_openssh(&fields.get(index..index + 2)?.join(" "));
            Some((key.ok()?, &fields[1..index]))
        };
        let (key, options) = key_at(1).or_else(|| key_at(2)).ok_or(
            "is not a name followed by a public key; write it as `author@example.com ssh-ed25519 AAAA…`",
        )?;
        let mut entry = Self {
            fingerprint: fingerprint(&key),
            signs_packages: true,
            valid_after: Timestamp::UNIX_EPOCH,
            valid_before: Timestamp::MAX,
        };
        for option in options.iter().flat_map(|list| split_outside_quotes(list, |c| c == ',')) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let value = value.trim_matches('"');
            match name.to_ascii_lowercase().as_str() {
                "cert-authority" => entry.signs_packages = false,
                "namespaces" => entry.signs_packages &= has_our_namespace(value),
                "valid-after" => entry.valid_after = parse_time(value)?,
                "valid-before" => entry.valid_before = parse_time(value)?,
                _ => {
                    return Err(format!(
                        "has the option {}; use namespaces, valid-after or valid-before",
                        quoted(name)
                    ));
                }
            }
        }
        Ok(entry)
    }
}

fn split_outside_quotes(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let parts = text.split(|c| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// Each of the `patterns` may have `*` and `?`. One that starts with `!` rules out what it matches.
fn has_our_namespace(patterns: &str) -> bool {
    let matches = |pattern: &str| {
        let pattern = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
        Regex::new(&format!("^{pattern}$")).is_ok_and(|it| it.is_match(NAMESPACE))
    };
    let patterns = || patterns.split(',');
    patterns().any(matches) && !patterns().filter_map(|it| it.strip_prefix('!')).any(matches)
}

fn parse_time(text: &str) -> Result<Timestamp, String> {
    let (digits, zone) = match text.strip_suffix(['Z', 'z']) {
        Some(digits) => (digits, TimeZone::UTC),
        None => (text, TimeZone::system()),
    };
    let time = DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}"));
    let time = time.and_then(|time| zone.to_timestamp(time)).ok();
    time.filter(|_| matches!(digits.len(), 8 | 12 | 14)).ok_or_else(|| {
        format!("has the time {}; write it as 20270131 or 202701311730Z", quoted(text))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str =
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAICboZNtqZuATrnjZwfU+0gfPHAZsF5DjRm9muU8OQs06";
    const FINGERPRINT: &str = "SHA256:2WIkePJ30PLAmj9EzB0qwL0ak5JKx6l3B06R3W34tds";

    fn allows(text: &str) -> bool {
        let now = "2027-01-31T12:00:00Z".parse::<Timestamp>().unwrap();
        AllowedSigners::parse(&text.replace("KEY", KEY)).unwrap().allows(FINGERPRINT, now)
    }

    #[test]
    fn a_key_is_found_however_the_file_was_saved() {
        for text in [
            "a@example.com KEY",
            "\u{feff}# Authors\r\n\r\n  *@example.com,b@example.org\tKEY  5\" laptop\r\n",
            "\"A B\" KEY",
            "a namespaces=\"git\" KEY\na KEY",
        ] {
            assert!(allows(text), "{text}");
        }
        assert!(!allows("# a KEY"));
    }

    #[test]
    fn options_narrow_what_a_key_may_sign() {
        for (options, expected) in [
            ("namespaces=\"git,chattree-plugin\"", true),
            ("NAMESPACES=\"chattree-?l*\",valid-after=\"20270131Z\"", true),
            ("namespaces=\"git\"", false),
            ("namespaces=\"chattree\"", false),
            ("namespaces=\"*,!chattree-*\"", false),
            ("valid-before=\"202701311200Z\"", true),
            ("valid-before=\"20270131115959Z\"", false),
            ("valid-after=\"20270203\"", false),
            ("cert-authority,namespaces=\"*\"", false),
        ] {
            assert_eq!(allows(&format!("a {options} KEY")), expected, "{options}");
        }
    }

    #[test]
    fn a_mistake_names_its_line() {
        for (line, named) in [
            ("KEY laptop", "line 2 is not a name followed by a public key"),
            ("a ssh-ed25519 AAAA", "line 2 is not a name followed by a public key"),
            ("a namespace=\"git\" KEY", "line 2 has the option \"namespace\""),
            ("a valid-before=\"2027-01-31\" KEY", "line 2 has the time"),
        ] {
            let text = format!("a KEY\n{line}").replace("KEY", KEY);
            let message = AllowedSigners::parse(&text).unwrap_err().to_string();
            assert!(message.starts_with(named), "{message}");
        }
    }
}
