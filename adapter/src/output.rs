//! What a legacy entry returns, as a typed result.

use chattree_wit::host::calls::{Audience, CardContent, Content, Output};
use chattree_wit::host::types::{Denial, Error};

use crate::payload::{Field, Object};
use crate::{card, count_json_values, json};

/// A denial comes back without its plugin's id, which the output does not hold.
pub(crate) fn decode(text: String, max_bytes: usize) -> Result<Output, Error> {
    let may_be_json = text.trim_start().starts_with(['{', '[']);
    if may_be_json && let Some(answer) = Object::parse(&text).ok().as_ref().and_then(known_form) {
        return answer;
    }
    // The host refuses what is too long in either form, so that is not worth parsing.
    let (content, audience) = if may_be_json && text.len() <= max_bytes && is_data(&text) {
        (Content::Data(text), Audience::Model)
    } else {
        (Content::Text(text), Audience::User)
    };
    Ok(Output { content, files: Vec::new(), audience })
}

fn is_data(text: &str) -> bool {
    count_json_values(text).is_ok() && !json::is_too_deep(text)
}

fn known_form(object: &Object<'_>) -> Option<Result<Output, Error>> {
    let files: Vec<_> = string(object.field("fileHandle")).into_iter().collect();
    let has_file = !files.is_empty();
    let shown = || string(object.field("displayText").or("text").or("message"));
    let output = |content, audience| Some(Ok(Output { content, files, audience }));

    match (object.field("type").as_str().as_deref(), object.field("success").raw()) {
        (Some("card" | "ui" | "direct"), _) if card::is_in(object) => {
            let content =
                CardContent { text: shown().unwrap_or_default(), card: card::read(object).0 };
            output(Content::Card(content), Audience::User)
        }
        (Some("direct"), _) => {
            output(Content::Text(shown().or(has_file.then(String::new))?), Audience::User)
        }
        (Some("text"), _) => output(Content::Text(shown()?), Audience::Model),
        (Some("error"), _) => {
            let message = string(object.field("errorMessage").or("error")).or_else(shown);
            Some(Err(Error::Failed(message.unwrap_or_else(|| "the plugin gave no reason".into()))))
        }
        (Some("permissionDenied"), _) => Some(Err(denial(object))),
        (_, Some("true")) => {
            output(Content::Text(string(object.field("message"))?), Audience::User)
        }
        (_, Some("false")) => {
            // Some plugins return the host's reply as it came.
            let data = object.field("data").object().unwrap_or_default();
            if data.field("permissionDenied").raw() == Some("true") {
                return Some(Err(denial(&data)));
            }
            Some(Err(Error::Failed(object.field("error").or("message").text_or_json().ok()??)))
        }
        _ => None,
    }
}

fn string(field: Field<'_, '_>) -> Option<String> {
    field.as_str().map(Into::into)
}

fn denial(object: &Object<'_>) -> Error {
    let missing = object.field("missingCapabilities").strings();
    Error::PermissionDenied(Denial {
        plugin_id: String::new(),
        action: string(object.field("operation")).unwrap_or_else(|| "this call".into()),
        missing_capabilities: missing.ok().flatten().unwrap_or_default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(text: &str) -> Result<(Content, Audience), Error> {
        decode(text.into(), usize::MAX).map(|output| (output.content, output.audience))
    }

    #[test]
    fn what_is_no_object_or_array_is_text_for_the_user() {
        let deep = "[".repeat(1000) + &"]".repeat(1000);
        for text in ["", " Hello\n", r#"{"broken": "#, "[link](x)", "42", r#""a""#, "{} x", &deep] {
            assert_eq!(answer(text), Ok((Content::Text(text.into()), Audience::User)));
        }
    }

    #[test]
    fn text_forms_name_their_audience() {
        for (text, audience) in [
            (r#"{"type":"direct","displayText":"a"}"#, Audience::User),
            (r#"{"success":true,"message":"a"}"#, Audience::User),
            (r#"{"type":"text","displayText":"a"}"#, Audience::Model),
        ] {
            assert_eq!(answer(text), Ok((Content::Text("a".into()), audience)));
        }
    }

    #[test]
    fn other_json_is_data_kept_whole() {
        for text in ["[1, 2]", r#"{"success":true,"data":1.50}"#, r#"{"type":"card","suit":"♠"}"#]
        {
            assert_eq!(answer(text), Ok((Content::Data(text.into()), Audience::Model)));
        }
    }

    #[test]
    fn error_forms_are_the_plugins_own_failure() {
        for text in [r#"{"type":"error","errorMessage":"c"}"#, r#"{"success":false,"error":"c"}"#] {
            assert_eq!(answer(text), Err(Error::Failed("c".into())));
        }
    }

    #[test]
    fn denials_keep_their_capabilities() {
        for text in [
            r#"{"type":"permissionDenied","missingCapabilities":["a.b"],"operation":"x"}"#,
            r#"{"success":false,"data":{"permissionDenied":true,"missingCapabilities":["a.b"]}}"#,
        ] {
            let Err(Error::PermissionDenied(denial)) = answer(text) else { panic!("{text}") };
            assert_eq!(denial.missing_capabilities, ["a.b"]);
        }
    }

    #[test]
    fn three_types_carry_a_card_and_a_file() {
        for kind in ["card", "ui", "direct"] {
            let rest = r#""displayText":"t","fileHandle":"f_1","ui":{"title":"T","elements":[]}"#;
            let output = decode(format!(r#"{{"type":"{kind}",{rest}}}"#), usize::MAX).unwrap();
            let Content::Card(content) = output.content else { panic!("{kind}") };
            assert_eq!((&*content.text, content.card.title.as_deref()), ("t", Some("T")));
            assert_eq!(output.files, ["f_1"]);
        }
    }
}
