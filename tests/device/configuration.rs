//! The device as the `chattree` command sets it up.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{column, export, ics};
use crate::cli::{Chattree, finish, request};
use crate::support::{assert_contains, eventually, files_under};

pub(super) fn chattree(config: &str) -> Chattree {
    let chattree = Chattree::new();
    let capabilities =
        "calendar.* contacts.* camera.* location.* clipboard.* open.* notifications.send";
    chattree.relay(json!({"capabilities": capabilities.split(' ').collect::<Vec<_>>()}));
    chattree.write("home/config.toml", config);
    chattree
}

/// The reply to an operation with these variables set, and what the user was told meanwhile.
pub(super) fn ask(
    chattree: &Chattree,
    variables: &[(&str, &str)],
    operation: &str,
    payload: Value,
) -> (Value, String) {
    let mut command =
        chattree.command(&["run", "./relay", "--grant-all", &request(operation, payload)]);
    let finished = finish(command.envs(variables.iter().copied()), "").expect(0);
    (serde_json::from_str(&finished.stdout[1..]).unwrap(), finished.stderr)
}

fn reply(chattree: &Chattree, operation: &str, payload: Value) -> Value {
    ask(chattree, &[], operation, payload).0
}

fn script(chattree: &Chattree, name: &str, body: &str) {
    chattree.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(chattree.path(name), Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn folders_appear_in_the_home_with_their_first_entry() {
    let it = chattree("");
    reply(&it, "calendar.events", json!({}));
    reply(&it, "contacts.search", json!({}));
    assert!(!it.path("home/calendars").exists() && !it.path("home/contacts").exists());
    reply(&it, "calendar.create", json!({"title": "Dentist"}));
    reply(&it, "contacts.create", json!({"displayName": "Ana"}));
    for (folder, line) in [("calendars/default", "SUMMARY:Dentist"), ("contacts", "FN:Ana")] {
        let file = files_under(&it.home().join(folder)).remove(0);
        assert_contains(std::fs::read_to_string(file).unwrap(), line);
    }
}

#[test]
fn folders_can_be_elsewhere_and_what_is_skipped_is_named() {
    let it = chattree(
        "[calendar]\nfolder = '~/.calendars'\ndefault = 'work'\n[contacts]\nfolder = '../people'",
    );
    it.write("user/.calendars/work/all.ics", export("google.ics"));
    it.write("user/.calendars/work/cut.ics", "BEGIN:VCALENDAR\r\n");
    it.write("people/all.vcf", export("outlook.vcf"));
    let (user, day) = (it.path("user"), json!({"start": "2027-03-10", "end": "2027-03-10"}));
    let (events, told) = ask(&it, &[("HOME", user.to_str().unwrap())], "calendar.events", day);
    assert_eq!(column(&events["data"]["events"], "title"), ["Offsite"]);
    assert_contains(told, "cut.ics\": it has no END:VCALENDAR");

    let (contacts, told) = ask(&it, &[], "contacts.search", json!({}));
    assert_eq!(column(&contacts["data"]["contacts"], "displayName"), ["Jörg Müller"]);
    assert_eq!(told, "");
}

#[test]
fn a_mistyped_folder_or_default_is_named() {
    let it =
        chattree("[calendar]\nfolder = 'agnda'\ndefault = 'wrok'\n[contacts]\nfolder = 'poeple'");
    let told = ask(&it, &[], "calendar.events", json!({})).1;
    assert_contains(&told, "agnda\": no such folder");
    assert_contains(&told, "no writable calendar \"wrok\"");
    assert_contains(ask(&it, &[], "contacts.search", json!({})).1, "poeple\": no such folder");
    assert_eq!(ask(&chattree(""), &[], "calendar.events", json!({})).1, "");
}

#[test]
fn each_entry_that_is_skipped_or_doubtful_is_named_with_its_cause() {
    let it = chattree("");
    let start = "DTSTART:20270305T120000Z";
    for (lines, cause) in [
        (format!("{start}|RRULE:FREQ=YEARLY;BYEASTER=0"), "its RRULE has \"BYEASTER=0\""),
        (format!("{start}|RRULE;FREQ=DAILY"), "its RRULE has no colon"),
        (format!("{start}|BEGIN:VALARM"), "an END line of it is missing"),
        (format!("{start}|DTEND:20270305T110000Z"), "ends before it starts"),
        (
            "DTSTART;TZID=Atlantis:20270305T120000".into(),
            "\"Atlantis\" is neither known nor defined",
        ),
        ("DTSTART;TZID=\"(UTC+01:00) Atlantis\":20270305T120000".into(), "gets no summer time"),
    ] {
        it.write("home/calendars/default/x.ics", ics(&[&lines]));
        assert_contains(ask(&it, &[], "calendar.events", json!({})).1, cause);
    }
    it.write("home/calendars/default/x.ics", ics(&["SUMMARY:No start"; 25]));
    assert_contains(ask(&it, &[], "calendar.events", json!({})).1, "5 more problems");
    it.write("home/contacts/x.vcf", b"BEGIN:VCARD\r\nFN:Ren\xe9\r\nEND:VCARD\r\n");
    assert_contains(ask(&it, &[], "contacts.search", json!({})).1, "its FN is not UTF-8");
}

#[test]
fn camera_and_location_come_from_the_configuration() {
    let it = chattree(
        "[camera]\ncommand = ['bin/snap', '{output}']\n[location]\ncommand = ['echo', '1.5', '2']",
    );
    script(&it, "home/bin/snap", r#"printf '\211PNG' >"$1""#);
    assert_eq!(reply(&it, "camera.capture", json!({}))["data"]["mimeType"], "image/png");
    assert_eq!(reply(&it, "location.current", json!({}))["data"]["latitude"], 1.5);

    let config = "[camera]\ncommand = ['sleep', '600']\ntimeout_ms = 20\n[location]\nlatitude = 40\nlongitude = -3.7";
    it.write("home/config.toml", config);
    assert_contains(reply(&it, "camera.capture", json!({})), "did not end within 20ms");
    let position = reply(&it, "location.current", json!({}))["data"].take();
    assert_eq!((&position["longitude"], &position["provider"]), (&json!(-3.7), &json!("fixed")));
}

#[test]
fn mistakes_in_the_configuration_are_named() {
    for (config, problem) in [
        ("[camera]\ncommand = 'fswebcam -'", "line 2: no shell runs a command"),
        ("[camera]\ncommand = []", "list of strings"),
        ("[location]\nlatitude = 1.0", "both `latitude` and `longitude`"),
        ("[location]\ncommand = ['a']\nlatitude = 1\nlongitude = 1", "either `command`"),
        ("[location]\nlatitude = 91\nlongitude = 0", "within ±90"),
        ("[calendar]\npath = 'x'", "unknown field `path`"),
    ] {
        assert_contains(chattree(config).error(&["list"], 2, "usage"), problem);
    }
}

#[test]
fn without_a_desktop_the_remedy_is_given_and_notifications_are_printed() {
    let it = chattree("");
    assert_contains(reply(&it, "clipboard.read", json!({})), "DISPLAY");
    assert_contains(reply(&it, "clipboard.write", json!({"text": "t"})), "DISPLAY");
    assert_contains(reply(&it, "open.url", json!({"url": "https://example.org"})), "DISPLAY");
    let (sent, told) = ask(&it, &[], "notifications.send", json!({"title": "Tea"}));
    assert_eq!((&sent["success"], told.trim()), (&json!(true), "[notification] Tea"));
}

#[tokio::test]
async fn address_goes_to_the_systems_opener_as_one_argument() {
    let it = chattree("");
    // With nothing else on `PATH`, no real opener can be found.
    let bin = it.path("bin");
    let variables = [("PATH", bin.to_str().unwrap()), ("BROWSER", "none")];
    let open =
        || ask(&it, &variables, "open.url", json!({"url": "https://example.org/?a=1&b=$x;"})).0;
    assert_contains(open(), "install xdg-utils");

    script(&it, "bin/xdg-open", r#"echo "$# $1" >"$0.got""#);
    assert_eq!(open()["success"], true);
    let got = || std::fs::read_to_string(it.path("bin/xdg-open.got")).unwrap_or_default();
    eventually("the opener runs", async || got().ends_with('\n')).await;
    assert_eq!(got(), "1 https://example.org/?a=1&b=$x;\n");
}
