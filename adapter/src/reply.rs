//! The bytes that answer a `host_call`, and what stands in for them in a buffer that is too small.

use std::borrow::Cow;

use chattree_wit::host::types::Error;

use crate::json::Writer;

/// How an operation ended.
pub(crate) type Outcome = Result<Reply, Error>;

/// Plugins take any reply with one of these words for a denial.
const DENIAL_WORDS: [(&str, &str); 3] =
    [("denied", "refused"), ("denegado", "rechazado"), ("permiso", "acceso")];

pub(crate) struct Reply {
    bytes: Vec<u8>,
    /// Where a last member of `data` starts, if it only repeats the request.
    echo: Option<usize>,
}

/// Starts a success; what is put next goes into its `data`.
pub(crate) fn success() -> Writer {
    Writer::after(r#"{"success":true,"data":{"#, 2)
}

impl Writer {
    pub(crate) fn reply(self) -> Reply {
        Reply { bytes: self.finish(), echo: None }
    }

    /// Ends a success with a member that is left out where it does not fit.
    pub(crate) fn reply_echoing(self, key: &str, value: &str) -> Reply {
        Reply { echo: Some(self.written()), bytes: self.put(key, value).finish() }
    }
}

impl Reply {
    pub(crate) fn failure(api: &str, error: &Error) -> Self {
        let failure = Writer::new().put("success", false);
        match error {
            Error::PermissionDenied(denial) => failure
                .put("error", format!("Permission denied (Permiso denegado): {denial}"))
                .open("data")
                .put("permissionDenied", true)
                .put("missingCapabilities", &denial.missing_capabilities),
            Error::Blocked(message) if api == "notifications" => failure
                .put("error", reworded(message))
                .open("data")
                .put("packageScopeViolation", true),
            other => failure.put("error", reworded(&other.message())),
        }
        .reply()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The fullest form that takes at most `capacity` bytes. A reply is never cut.
    pub(crate) fn fitted(&self, capacity: usize) -> Option<Cow<'_, [u8]>> {
        if self.bytes.len() <= capacity {
            return Some(Cow::Borrowed(&self.bytes));
        }
        let required = self.bytes.len();
        let shorter = match self.echo {
            Some(echo) => {
                vec![[&self.bytes[..echo], b"}}"].concat(), br#"{"success":true}"#.into()]
            }
            None => {
                // Plugins show these words to the user.
                let sizes = format!("{required} bytes and the plugin has room for {capacity}");
                vec![
                    too_large(&format!("The reply has {sizes}; ask for less"), required),
                    too_large("Too large; ask for less", required),
                    br#"{"success":false}"#.into(),
                ]
            }
        };
        shorter.into_iter().find(|form| form.len() <= capacity).map(Cow::Owned)
    }
}

fn too_large(message: &str, required: usize) -> Vec<u8> {
    Writer::new()
        .put("success", false)
        .put("error", message)
        .open("data")
        .put("responseTooLarge", true)
        .put("requiredBytes", required)
        .finish()
}

/// Checks the text as it grows, so that a replacement cannot spell a word with what follows it.
fn reworded(message: &str) -> String {
    let mut text = String::with_capacity(message.len());
    for character in message.chars() {
        // The escape of a control character can end in `d` too.
        text.push(if character.is_control() { ' ' } else { character });
        for (word, replacement) in DENIAL_WORDS {
            let start = text.len().saturating_sub(word.len());
            if text.as_bytes()[start..].eq_ignore_ascii_case(word.as_bytes()) {
                text.replace_range(start.., replacement);
            }
        }
    }
    text
}

#[cfg(test)]
impl Reply {
    pub(crate) fn text(&self) -> &str {
        str::from_utf8(&self.bytes).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use chattree_wit::host::types::Denial;

    use super::*;

    fn fitted(reply: &Reply, capacity: usize) -> Option<String> {
        reply.fitted(capacity).map(|bytes| String::from_utf8(bytes.into_owned()).unwrap())
    }

    #[test]
    fn denial_has_the_words_that_plugins_look_for() {
        let error = Error::PermissionDenied(Denial {
            plugin_id: "a.b".into(),
            action: "network.send".into(),
            missing_capabilities: vec!["network.http".into()],
        });
        let reply = Reply::failure("network", &error);
        let start = r#"{"success":false,"error":"Permission denied (Permiso denegado): a.b"#;
        let end = r#"","data":{"permissionDenied":true,"missingCapabilities":["network.http"]}}"#;
        assert!(reply.text().starts_with(start) && reply.text().ends_with(end), "{}", reply.text());
    }

    #[test]
    fn no_other_failure_reads_as_a_denial() {
        let reply = Reply::failure("files", &Error::Failed("é: Permission DENIED".into()));
        assert_eq!(reply.text(), r#"{"success":false,"error":"é: Permission refused"}"#);
        for message in ["Permiso denegado", "deniedenied", "\u{1d}enied", "denegadoenied"] {
            let text =
                Reply::failure("files", &Error::Failed(message.into())).text().to_lowercase();
            assert!(DENIAL_WORDS.iter().all(|(word, _)| !text.contains(word)), "{text}");
        }
    }

    #[test]
    fn only_notifications_have_a_package_scope() {
        let blocked = Error::Blocked("no".into());
        assert_eq!(
            Reply::failure("notifications", &blocked).text(),
            r#"{"success":false,"error":"no","data":{"packageScopeViolation":true}}"#
        );
        assert_eq!(Reply::failure("open", &blocked).text(), r#"{"success":false,"error":"no"}"#);
    }

    #[test]
    fn large_reply_gives_way_to_ever_shorter_failures() {
        let reply = success().put("value", "v".repeat(200)).reply();
        assert_eq!(fitted(&reply, 236).unwrap(), reply.text());
        for (capacity, words) in [
            (235, "The reply has 236 bytes and the plugin has room for 235; ask for less"),
            (110, "Too large; ask for less"),
        ] {
            let data = r#"{"responseTooLarge":true,"requiredBytes":236}"#;
            let expected = format!(r#"{{"success":false,"error":"{words}","data":{data}}}"#);
            assert_eq!(fitted(&reply, capacity).unwrap(), expected);
        }
        assert_eq!(fitted(&reply, 17).unwrap(), r#"{"success":false}"#);
        assert_eq!(fitted(&reply, 16), None);
    }

    #[test]
    fn write_that_succeeded_stays_a_success() {
        let reply = success().put("key", "k").reply_echoing("value", &"v".repeat(200));
        assert_eq!(fitted(&reply, 100).unwrap(), r#"{"success":true,"data":{"key":"k"}}"#);
        assert_eq!(fitted(&reply, 20).unwrap(), r#"{"success":true}"#);
    }
}
