//! The address book's operations, limits and files.

use chattree_host::Limits;
use serde_json::{Value, json};

use super::{Folders, chars, column, export, respellings};
use crate::support::assert_contains;

async fn search(it: &Folders, query: &str) -> Value {
    it.probe.ok(json!(["contacts.search", query])).await
}

#[tokio::test]
async fn component_creates_finds_and_changes_a_contact() {
    let it = Folders::new().await;
    let create = json!(["contacts.create", "Zoë Doe", ["+1 555 0100", " "], ["zoe@example.org"]]);
    let mut contact = it.probe.ok(create).await;
    assert_eq!(search(&it, "").await, json!([contact]));
    assert_contains(it.stored(), "FN:Zoë Doe\r\nN:Doe;Zoë;;;\r\nTEL:+1 555 0100\r\nEMAIL:zoe@");

    let changes = json!({"display_name": "Zoë Roe", "phones": []});
    it.probe.ok(json!(["contacts.update", contact["id"], changes])).await;
    (contact["display_name"], contact["phones"]) = (json!("Zoë Roe"), json!([]));
    assert_eq!(search(&it, "").await, json!([contact]));
    assert!(!it.stored().contains("Doe") && !it.stored().contains("TEL:"));
    it.probe.refused("NotFound", json!(["contacts.update", "../x", {}])).await;
    it.probe.refused("InvalidArgument", json!(["contacts.create", " "])).await;
}

#[tokio::test]
async fn legacy_module_does_the_same() {
    let it = Folders::new().await;
    let relay = it.relay().await;
    let new = json!({"displayName": "Zoë", "phones": ["555"], "emails": ["a@example.org"]});
    let id = relay.ok("contacts.create", new).await["id"].take();
    relay.ok("contacts.update", json!({"id": id, "emails": ["b@example.org"]})).await;
    assert_contains(it.stored(), "TEL:555\r\nEMAIL:b@example.org\r\nEND:VCARD");
    for operation in ["contacts.search", "contacts.get"] {
        assert_eq!(
            relay.ok(operation, json!({"query": "ZOE"})).await["contacts"],
            json!([{"id": id, "displayName": "Zoë", "phones": ["555"], "emails": ["b@example.org"]}])
        );
    }
}

#[tokio::test]
async fn exports_of_google_apple_and_outlook_read_right_however_they_were_saved() {
    let it = Folders::new().await;
    let all = ["google.vcf", "apple.vcf", "outlook.vcf"].map(export).concat();
    for text in respellings(&all) {
        it.write("contacts/book/all.vcf", &text);
        let found = search(&it, "").await;
        let row = |it: &Value| json!([it["display_name"], it["phones"], it["emails"]]);
        assert_eq!(
            found.as_array().unwrap().iter().map(row).collect::<Value>(),
            json!([
                ["Dr. Bríd O'Neil", ["+353 1 555 0199", "+353 85 555 0100"], ["brid@example.org"]],
                ["Jörg Müller", ["+49 30 5550123"], ["joerg@example.org"]],
                ["Plumbers, Inc.", ["(202) 555-0142"], []],
                ["Zoë Álvarez", ["+34 600 555 010"], ["zoe@example.org", "z.alvarez@example.com"]],
            ]),
            "{text:?}"
        );
    }
}

#[tokio::test]
async fn other_versions_and_character_sets_are_read() {
    let it = Folders::new().await;
    let cards: [&[u8]; 3] = [
        b"VERSION:2.1\r\nFN;CHARSET=Windows-1252:Andr\xE9",
        b"VERSION:2.1\r\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:=C3=91u=\r\n=C3=B1ez;Bea;;;",
        b"VERSION:4.0\r\nFN:Cy\r\nTEL;VALUE=uri;TYPE=\"voice,home\":tel:+1-555-555-0100",
    ];
    let wrap = |card| [&b"BEGIN:VCARD\r\n"[..], card, b"\r\nEND:VCARD\r\n"].concat();
    it.write("contacts/all.vcf", cards.map(wrap).concat());
    let found = search(&it, "").await;
    assert_eq!(column(&found, "display_name"), ["André", "Bea Ñuñez", "Cy"]);
    assert_eq!(found[2]["phones"], json!(["+1-555-555-0100"]));
}

#[tokio::test]
async fn name_is_read_as_it_was_typed_and_a_damaged_card_costs_no_other() {
    let it = Folders::new().await;
    let cards: [(&[u8], Option<&str>); 11] = [
        (b"FN;quoted-printable:J=C3=\r\n=BCrgen", Some("Jürgen")),
        (b"FN;ENCODING=QUOTED-PRINTABLE:J=FCrgen", Some("Jürgen")),
        (b"FN;CHARSET=KOI8-R;QUOTED-PRINTABLE:=E9=D2=C1", Some("Ира")),
        // The second byte of the first character is a backslash.
        (b"FN;CHARSET=SHIFT_JIS:\x94\x5c\x93\x6f", Some("能登")),
        (b"N;CHARSET=cp932;ENCODING=QUOTED-PRINTABLE:=94=5C;Ken", Some("Ken 能")),
        (b"FN;CHARSET=UTF-8;ENCODING=BASE64:SsO8cmdlbg==", Some("Jürgen")),
        (b"FN:Roe, Jo\r\nNOTE:\xff", Some("Roe, Jo")),
        (b"FN:Boss\r\nAGENT:\r\nBEGIN:VCARD\r\nFN:Aide\r\nEND:VCARD", Some("Boss")),
        (b"FN:J\xfcrgen\r\nTEL:1", None),
        (b"FN;CHARSET=NONE;QUOTED-PRINTABLE:J=FCrgen", None),
        (b"FN:Unended\r\nBEGIN:VCARD\r\nFN:Next", Some("Next")),
    ];
    for (lines, name) in cards {
        let end = b"\r\nEND:VCARD\r\nBEGIN:VCARD\r\nFN:Aaron\r\nEND:VCARD\r\n";
        it.write("contacts/all.vcf", [&b"BEGIN:VCARD\r\nVERSION:2.1\r\n"[..], lines, end].concat());
        let expected: Vec<_> = ["Aaron"].into_iter().chain(name).collect();
        assert_eq!(column(&search(&it, "").await, "display_name"), expected);
    }
}

#[tokio::test]
async fn search_ignores_case_accents_and_the_spacing_of_numbers() {
    let it = Folders::new().await;
    it.write("contacts/google.vcf", export("google.vcf"));
    for query in [
        "ZOE ALV",
        " zoe\u{308} ",
        "@EXAMPLE.com",
        "600555",
        "+34-600",
        "0034 600 555",
        "alvarez, zoe",
    ] {
        assert_eq!(column(&search(&it, query).await, "display_name"), ["Zoë Álvarez"], "{query}");
    }
    for query in ["zoey", "zoe ruiz", "%", "flat 600"] {
        assert_eq!(search(&it, query).await, json!([]), "{query}");
    }
}

#[tokio::test]
async fn update_keeps_the_id_the_photo_and_the_labels_of_what_stays() {
    let it = Folders::new().await;
    let before = export("apple.vcf");
    it.write("contacts/apple.vcf", &before);
    let id = search(&it, "brid").await[0]["id"].take();
    let changes = json!({"phones": ["+353 85 555 0100", "112"]});
    it.probe.ok(json!(["contacts.update", id, changes])).await;
    assert_eq!(search(&it, "112").await[0]["id"], id);
    let after = it.stored();
    let gone: Vec<_> = before.lines().filter(|line| !after.contains(line)).collect();
    assert_eq!(gone, ["item2.TEL;type=pref:+353 1 555 0199", "item2.X-ABLabel:Surgery"]);
}

#[tokio::test]
async fn a_plugins_text_stays_text() {
    let it = Folders::new().await;
    let text = "a;b,c\\d\nEND:VCARD\nBEGIN:VCARD\nFN:Other";
    let created = it.probe.ok(json!(["contacts.create", text, [text], [text]])).await;
    assert_eq!(search(&it, "").await, json!([created]));

    it.write("contacts/outlook.vcf", export("outlook.vcf"));
    let id = search(&it, "muller").await[0]["id"].take();
    it.probe.ok(json!(["contacts.update", id, {"display_name": format!("Ö {text}")}])).await;
    assert_eq!(column(&search(&it, "").await, "display_name"), [text, &format!("Ö {text}")]);
}

#[tokio::test]
async fn unreadable_file_is_skipped_and_never_rewritten() {
    let it = Folders::new().await;
    let cut_short = "BEGIN:VCARD\r\nVERSION:3.0\r\nFN:Lost\r\n";
    let path = it.write("contacts/cut.vcf", cut_short);
    let id = it.probe.ok(json!(["contacts.create", "Ana"])).await["id"].take();
    it.probe.ok(json!(["contacts.update", id, {"display_name": "Anna"}])).await;
    assert_eq!(column(&search(&it, "").await, "display_name"), ["Anna"]);
    assert_eq!(std::fs::read_to_string(path).unwrap(), cut_short);
}

#[tokio::test]
async fn search_gives_the_first_fifty_by_name() {
    let it = Folders::new().await;
    let card = |nth| format!("BEGIN:VCARD\nVERSION:3.0\nFN:Name {nth:02}\nEND:VCARD\n");
    it.write("contacts/all.vcf", (1..=51).rev().map(card).collect::<String>());
    for (limit, last) in [(None, "Name 50"), (Some(51), "Name 50"), (Some(2), "Name 02")] {
        let found = it.probe.ok(json!(["contacts.search", "name", limit])).await;
        assert_eq!(column(&found, "display_name").last(), Some(&last));
    }
}

#[tokio::test]
async fn values_and_contacts_have_limits() {
    let mut limits = Limits::default();
    limits.notes.per_plugin = 2;
    let it = Folders::with("UTC", limits).await;
    let (longest, most) = (chars(300), vec!["1"; 50]);
    let fullest = it.probe.ok(json!(["contacts.create", longest, most, [longest]])).await;
    for step in [
        json!(["contacts.create", chars(301)]),
        json!(["contacts.create", "a", [chars(301)]]),
        json!(["contacts.create", "a", [], vec!["1"; 51]]),
        json!(["contacts.update", fullest["id"], {"phones": vec!["1"; 51]}]),
        json!(["contacts.search", chars(301)]),
    ] {
        it.probe.refused("LimitExceeded", step).await;
    }
    assert_eq!(search(&it, &longest).await, json!([fullest]));
    it.probe.ok(json!(["contacts.create", "Second"])).await;
    it.probe.refused("LimitExceeded", json!(["contacts.create", "Third"])).await;
    assert_eq!(it.files().len(), 2);
}
