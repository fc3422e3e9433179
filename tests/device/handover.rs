//! The clipboard, sharing and opening, and what answers where nothing is set up.

use chattree_host::HostEvent;
use serde_json::{Value, json};

use super::chars;
use super::stand_ins::Device;
use crate::support::{Probe, Relay, TestHost, assert_contains, drain};

async fn desk() -> (TestHost, Device, Probe, Relay) {
    let capabilities = ["clipboard.*", "share.*", "open.*", "files.write"];
    let device = Device::default();
    let host = TestHost::with(|it| it.providers(device.providers()));
    let (probe, relay) = (host.probe(&capabilities).await, host.relay(&capabilities).await);
    (host, device, probe, relay)
}

#[tokio::test]
async fn both_abis_share_the_clipboard() {
    let (_host, device, probe, relay) = desk().await;
    assert_eq!(probe.ok(json!(["clipboard.has_text"])).await, false);
    probe.ok(json!(["clipboard.write", "añ\r\n🌙"])).await;
    assert_eq!(*device.clipboard.lock().unwrap(), "añ\r\n🌙");
    assert_eq!(relay.ok("clipboard.has", json!({})).await["hasContent"], true);
    for (read, write) in [("clipboard.read", "clipboard.write"), ("clipboard.get", "clipboard.set")]
    {
        relay.ok(write, json!({"text": write})).await;
        assert_eq!(probe.ok(json!(["clipboard.read"])).await, write);
        let expected = json!({"text": write, "hasContent": true, "length": write.len()});
        assert_eq!(relay.ok(read, json!({})).await, expected);
    }
}

#[tokio::test]
async fn clipboard_refuses_long_text_and_cuts_it_when_reading() {
    let (_host, device, probe, _) = desk().await;
    probe.ok(json!(["clipboard.write", chars(102_400)])).await;
    probe.refused("LimitExceeded", json!(["clipboard.write", "x".repeat(102_401)])).await;
    device.clipboard.lock().unwrap().push('!');
    assert_eq!(probe.ok(json!(["clipboard.read"])).await, chars(102_400));
}

fn shared(event: HostEvent) -> Value {
    let HostEvent::Share { subject, text, file, .. } = event else { panic!("{event:?}") };
    json!([subject, text, file.map(|file| std::fs::read_to_string(file.path).unwrap())])
}

#[tokio::test]
async fn shared_text_and_files_reach_the_front_end() {
    let (host, _, probe, relay) = desk().await;
    let mut events = host.events();
    probe.ok(json!(["share.text", "Hello", "Greeting"])).await;
    let file = probe.ok(json!(["files.write", "a.txt", b"one"])).await;
    assert_eq!(probe.ok(json!(["share.file", file["handle"], "Look"])).await, file);
    relay.refused("share.file", json!({"handle": file["handle"]})).await;
    probe.refused("NotFound", json!(["share.file", "a.txt"])).await;

    relay.ok("share.text", json!({"text": "Hola"})).await;
    let file = relay.ok("files.write", json!({"name": "b.txt", "content": "two"})).await;
    assert_eq!(
        relay.ok("share.file", json!({"handle": file["handle"]})).await["fileName"],
        "b.txt"
    );
    assert_eq!(
        drain(&mut events).into_iter().map(shared).collect::<Value>(),
        json!([
            ["Greeting", "Hello", null],
            [null, "Look", "one"],
            [null, "Hola", null],
            [null, null, "two"]
        ])
    );
}

#[tokio::test]
async fn shared_text_has_a_limit() {
    let (host, _, probe, _) = desk().await;
    let mut events = host.events();
    probe.ok(json!(["share.text", chars(32_768)])).await;
    probe.refused("LimitExceeded", json!(["share.text", chars(32_769)])).await;
    probe.refused("LimitExceeded", json!(["share.text", "t", chars(32_769)])).await;
    probe.refused("InvalidArgument", json!(["share.text", ""])).await;
    assert_eq!(drain(&mut events).len(), 1);
}

#[tokio::test]
async fn opener_gets_addresses_as_one_plain_word() {
    let (_host, device, probe, relay) = desk().await;
    probe.ok(json!(["open.url", " HTTPS://Example.org/a b?q=\"é\"\n"])).await;
    probe.ok(json!(["open.app", "mailto:a@example.org \" --flag"])).await;
    relay.ok("open.url", json!({"url": "http://example.org"})).await;
    relay.ok("open.app", json!({"uri": "spotify:track:1"})).await;
    assert_eq!(
        device.take(),
        [
            "https://example.org/a%20b?q=%22%C3%A9%22",
            "mailto:a@example.org%20%22%20--flag",
            "http://example.org/",
            "spotify:track:1"
        ]
    );
}

#[tokio::test]
async fn local_data_and_scripts_are_never_opened() {
    let (_host, device, probe, _) = desk().await;
    let refused = "file:///a|FILE:///a| javascript:1|java\tscript:1|data:,a|content://a|intent://a|\
                   blob:a|about:blank|C:\\a.exe";
    for step in ["open.url", "open.app"] {
        for address in refused.split('|') {
            probe.refused("Blocked", json!([step, address])).await;
        }
        for address in ["", "example.org", "/bin/sh", "--help", "https://"] {
            probe.refused("InvalidArgument", json!([step, address])).await;
        }
    }
    probe.refused("Blocked", json!(["open.url", "mailto:a@example.org"])).await;
    assert!(device.take().is_empty());
}

#[tokio::test]
async fn addresses_have_a_length_and_a_call_cannot_open_them_without_end() {
    let (_host, device, probe, _) = desk().await;
    let open = |length| json!(["open.url", format!("{:a<length$}", "https://example.org/")]);
    probe.ok(open(8192)).await;
    probe.refused("LimitExceeded", open(8193)).await;
    assert_eq!(device.take().len(), 1);
    let results = probe.run(json!(vec![open(0); 101])).await;
    assert_contains(&results[100], "LimitExceeded");
    assert_eq!(device.take().len(), 100);
}

#[tokio::test]
async fn nothing_is_invented_without_a_provider() {
    let host = TestHost::new();
    let families = ["calendar.*", "contacts.*", "clipboard.*", "open.*", "location.*", "camera.*"];
    let probe = host.probe(&families).await;
    for (step, remedy) in [
        (json!(["calendar.calendars"]), "no calendars"),
        (json!(["contacts.search", ""]), "no address book"),
        (json!(["clipboard.read"]), "no clipboard"),
        (json!(["open.url", "https://example.org"]), "provide an opener"),
        (json!(["location.current"]), "configuration"),
        (json!(["camera.capture"]), "configuration"),
    ] {
        assert_contains(probe.refused("Unsupported", step).await, remedy);
    }
    assert_eq!(probe.ok(json!(["location.permission_status"])).await["service_enabled"], false);
}
