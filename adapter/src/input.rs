//! A typed call as the bytes that a legacy entry gets.

use std::collections::HashMap;

use chattree_wit::host::calls::{Call, TaskRun, Trigger};
use chattree_wit::host::types::Error;
use jiff::tz::TimeZone;

use crate::fault::Fault;
use crate::json::Writer;
use crate::payload::{Field, Object};
use crate::time;

/// `today` is the current time, for a tool that wants its date among the arguments.
pub(crate) fn encode(call: &Call, today: Option<i64>, zone: &TimeZone) -> Result<Vec<u8>, Fault> {
    let route = [("api", &*call.command), ("command", &*call.command), ("toolId", &*call.tool_id)];
    let language = call.language.as_deref().filter(|code| !code.is_empty());
    let date = today.map(|now| time::local_date(now, zone));
    Ok(match &call.trigger {
        Trigger::Text(text) => match as_object(text) {
            Some(object) => routed(&object, route),
            None => with_language(text.clone(), language),
        },
        Trigger::Arguments(json) => {
            structured(json, route, [("date", date.as_deref()), ("lang", language)])
                .map_err(|error| Fault::InputTooLarge(error.message()))?
        }
        Trigger::Task(run) => task(run, date.as_deref()),
        Trigger::Event(it) => event(&it.id, &it.topic, &it.source, it.time)
            .put_json("data", &it.data)
            .put_some("date", date.as_deref())
            .finish(),
        Trigger::Installed | Trigger::Updated(_) => {
            return Err(Fault::Abi(
                "only components get `lifecycle` calls; remove that key from the manifest".into(),
            ));
        }
    })
}

/// The members by which a plugin with several commands tells them apart.
type Route<'a> = [(&'static str, &'a str); 3];

/// Looks before it parses, because plain text is the hot path and serde_json's errors allocate.
fn as_object(text: &str) -> Option<Object<'_>> {
    text.trim_start().starts_with('{').then(|| Object::parse(text).ok())?
}

fn with_language(mut text: String, language: Option<&str>) -> Vec<u8> {
    if let Some(code) = language {
        let space = if text.is_empty() { "" } else { " " };
        text.extend([space, "lang=", code]);
    }
    text.into_bytes()
}

fn routed(object: &Object<'_>, route: Route<'_>) -> Vec<u8> {
    let own = object.fields().fold(Writer::new(), |writer, field| {
        writer.put_json(field.name(), field.raw().unwrap_or("null"))
    });
    let missing = route.into_iter().filter(|(key, _)| !object.has(key));
    missing.fold(own, |writer, (key, value)| writer.put(key, value)).finish()
}

fn structured(
    json: &str,
    route: Route<'_>,
    defaults: [(&str, Option<&str>); 2],
) -> Result<Vec<u8>, Error> {
    let arguments = Object::payload(json.trim_start())?;
    // Of keys that differ only in case, the last one's value takes the first one's place.
    let (mut members, mut places) = (Vec::<(String, _)>::new(), HashMap::new());
    for field in arguments.fields() {
        let key = field.name().to_lowercase();
        let place = *places.entry(key.clone()).or_insert(members.len());
        match members.get_mut(place) {
            Some((_, earlier)) => *earlier = field,
            None => members.push((key, field)),
        }
    }
    members.retain(|(key, field)| {
        let has_default = defaults.iter().any(|(name, value)| name == key && value.is_some());
        !(has_default && is_blank(field))
    });
    let find = |name: &str| members.iter().find(|(key, _)| key == name).map(|(_, field)| *field);
    let action = find("action").and_then(|field| field.as_str()).unwrap_or_default();

    let writer =
        route.into_iter().fold(Writer::new(), |writer, (key, value)| writer.put(key, value));
    let mut writer = writer.put("operation", action.to_lowercase()).open("payload");
    for (key, field) in &members {
        writer = writer.put_json(key, field.raw().unwrap_or("null"));
    }
    for (key, value) in defaults {
        writer = writer.put_some(key, value.filter(|_| find(key).is_none()));
    }
    Ok(writer.finish())
}

/// The date joins the payload, as it does a structured call's, or follows one that is no object.
fn task(run: &TaskRun, date: Option<&str>) -> Vec<u8> {
    let data = event(&run.event_id, "scheduler.trigger", "scheduler", run.due)
        .open("data")
        .put("taskId", &run.task_id)
        .put("targetAction", &run.target_action);
    let payload = run.payload.as_deref().unwrap_or("{}");
    let Some(object) = date.and_then(|_| as_object(payload)) else {
        return data.put_json("payload", payload).put_some("date", date).finish();
    };
    let is_date = |field: &Field<'_, '_>| field.name() == "date";
    let own = || object.fields().filter(|field| !(is_date(field) && is_blank(field)));
    let payload = own().fold(data.open("payload"), |writer, field| {
        writer.put_json(field.name(), field.raw().unwrap_or("null"))
    });
    payload.put_some("date", date.filter(|_| !own().any(|field| is_date(&field)))).finish()
}

/// Models send null or "" for a field that they know nothing about.
fn is_blank(field: &Field<'_, '_>) -> bool {
    matches!(field.raw(), None | Some("\"\""))
}

fn event(id: &str, topic: &str, source: &str, time: i64) -> Writer {
    Writer::new()
        .put("eventId", id)
        .put("type", topic)
        .put("source", source)
        .put("timestamp", time::utc(time))
}

#[cfg(test)]
mod tests {
    use chattree_wit::host::types::{Event, Session};

    use super::*;
    use crate::time::tests::{at, new_york};

    fn input(trigger: Trigger, language: Option<&str>, today: Option<i64>) -> String {
        let session = Session {
            id: String::new(),
            working_dir: None,
            channel: None,
            chat_id: None,
            tenant_id: None,
            restricted: false,
        };
        let call = Call {
            tool_id: "t".into(),
            command: "c".into(),
            trigger,
            attempt: 1,
            session,
            language: language.map(Into::into),
            time_zone: "America/New_York".into(),
        };
        String::from_utf8(encode(&call, today, &new_york()).unwrap()).unwrap()
    }

    #[test]
    fn language_follows_plain_text_only_if_there_is_one() {
        let text = |text: &str, language| input(Trigger::Text(text.into()), language, None);
        assert_eq!(text("test", None), "test");
        assert_eq!(text("test", Some("es")), "test lang=es");
        assert_eq!(text("", Some("es")), "lang=es");
        assert_eq!(text("{broken", Some("es")), "{broken lang=es");
    }

    #[test]
    fn json_text_gains_the_route_that_it_lacks() {
        let text = Trigger::Text("{\"Key\": [1, null],\n \"api\": \"own\"}".into());
        let expected = r#"{"Key":[1,null],"api":"own","command":"c","toolId":"t"}"#;
        assert_eq!(input(text, Some("es"), None), expected);
    }

    #[test]
    fn arguments_get_the_envelope_with_keys_in_lower_case() {
        let json =
            r#"{"action": "Add", "dueDate": "\u00e9\/1", "n": 9007199254740993, "o": {"K": 1}}"#;
        assert_eq!(
            input(Trigger::Arguments(json.into()), Some("fr"), None),
            concat!(
                r#"{"api":"c","command":"c","toolId":"t","operation":"add","payload":{"action":"Add","#,
                r#""duedate":"é/1","n":9007199254740993,"o":{"K":1},"lang":"fr"}}"#
            )
        );
    }

    #[test]
    fn no_key_is_written_twice() {
        let json = r#"{"A":1,"Lang":"de","a":2}"#;
        let input = input(Trigger::Arguments(json.into()), Some("fr"), None);
        assert!(input.ends_with(r#""payload":{"a":2,"lang":"de"}}"#), "{input}");
    }

    #[test]
    fn local_date_is_added_where_the_call_lacks_one() {
        let now = Some(at("2027-01-06T01:00:00Z"));
        for (json, date) in
            [("{}", "2027-01-05"), (r#"{"date":""}"#, "2027-01-05"), (r#"{"Date":"x"}"#, "x")]
        {
            let input = input(Trigger::Arguments(json.into()), None, now);
            assert!(input.ends_with(&format!(r#":"","payload":{{"date":"{date}"}}}}"#)), "{input}");
        }
    }

    #[test]
    fn task_gets_the_local_date_unless_its_payload_has_one() {
        for (payload, ending) in [
            (None, r#""payload":{"date":"2027-01-05"}}}"#),
            (Some(r#"{"date":null,"N":1}"#), r#""payload":{"N":1,"date":"2027-01-05"}}}"#),
            (Some(r#"{"date":"2030-01-01"}"#), r#""payload":{"date":"2030-01-01"}}}"#),
            (Some("[1]"), r#""payload":[1],"date":"2027-01-05"}}"#),
        ] {
            let task = Trigger::Task(TaskRun {
                event_id: "e".into(),
                task_id: "k".into(),
                target_action: "a".into(),
                due: 0,
                payload: payload.map(Into::into),
            });
            let input = input(task, None, Some(at("2027-01-06T01:00:00Z")));
            assert!(input.ends_with(ending), "{input}");
        }
    }

    #[test]
    fn tasks_and_events_share_one_envelope() {
        let task = Trigger::Task(TaskRun {
            event_id: "e".into(),
            task_id: "k".into(),
            target_action: "a".into(),
            due: 0,
            payload: Some(r#"{"n": 1}"#.into()),
        });
        let event = Trigger::Event(Event {
            id: "e".into(),
            topic: "scheduler.trigger".into(),
            source: "scheduler".into(),
            time: 0,
            data: r#"{"taskId": "k", "targetAction": "a", "payload": {"n": 1}}"#.into(),
        });
        let expected = concat!(
            r#"{"eventId":"e","type":"scheduler.trigger","source":"scheduler","#,
            r#""timestamp":"1970-01-01T00:00:00Z","#,
            r#""data":{"taskId":"k","targetAction":"a","payload":{"n":1}}}"#
        );
        assert_eq!([task, event].map(|trigger| input(trigger, Some("es"), None)), [expected; 2]);
    }
}
