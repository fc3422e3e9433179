//! Files behind handles.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::*;
use chattree_host::providers::{FilePicker, Providers, async_trait};
use chattree_host::{Caller, Output, ServiceError};
use serde_json::{Value, json};

use super::success;
use crate::support::{Probe, TestHost, assert_contains, files_under, package};

const FILES: &[&str] = &["files.pick", "files.read", "files.write"];
const MAX_BYTES: usize = 8 << 20;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A user who picks what the test has put in `choice`.
#[derive(Clone, Default)]
struct User {
    choice: Arc<Mutex<Option<PathBuf>>>,
    /// The last title and extensions, and whether the call's clock stood still.
    asked: Arc<Mutex<Value>>,
}

#[async_trait]
impl FilePicker for User {
    async fn pick(
        &self,
        caller: &Caller,
        title: Option<&str>,
        extensions: &[String],
    ) -> Result<Option<PathBuf>, ServiceError> {
        let before = caller.time_left();
        tokio::time::sleep(Duration::from_millis(1)).await;
        *self.asked.lock().unwrap() = json!([title, extensions, caller.time_left() == before]);
        Ok(self.choice.lock().unwrap().clone())
    }
}

impl User {
    fn with_host() -> (Self, TestHost) {
        let user = Self::default();
        (user.clone(), TestHost::with(|builder| builder.providers(Providers::new().picker(user))))
    }

    fn choose(&self, path: PathBuf) -> PathBuf {
        self.choice.lock().unwrap().insert(path).clone()
    }
}

fn stored(host: &TestHost, handle: &Value) -> Vec<u8> {
    fs::read(host.file(handle.as_str().unwrap()).unwrap().path).unwrap()
}

fn count_stored(host: &TestHost, probe: &Probe) -> usize {
    let folder = host.home().join("plugins").join(probe.id.as_str()).join("files");
    files_under(&folder).iter().filter(|path| path.is_file()).count()
}

#[tokio::test]
async fn a_component_writes_and_reads_every_byte_and_replaces_nothing() {
    let host = TestHost::new();
    let probe = host.probe(FILES).await;
    let bytes: Vec<u8> = (0..=255).collect();
    let first = probe.ok(json!(["files.write", "a é.png", bytes])).await;
    let second = probe.ok(json!(["files.write", "a é.png", [1]])).await;
    assert_eq!(
        first,
        json!({"handle": first["handle"], "name": "a é.png", "size": 256, "mime_type": "image/png"})
    );
    assert_eq!(
        probe.ok(json!(["files.read", first["handle"]])).await,
        json!({"info": first, "content": bytes})
    );
    assert_eq!(
        (stored(&host, &first["handle"]), stored(&host, &second["handle"])),
        (bytes, vec![1])
    );
}

#[tokio::test]
async fn legacy_replies_are_byte_exact() {
    let (user, host) = User::with_host();
    let relay = host.relay(FILES).await;
    let handle_in =
        |reply: &str| serde_json::from_str::<Value>(reply).unwrap()["data"]["handle"].take();
    let bytes: Vec<u8> = (0..=255).collect();
    let encoded = BASE64_STANDARD.encode(&bytes);

    let reply = relay
        .raw("files.write", json!({"name": "a.bin", "content": encoded, "encoding": "base64"}))
        .await;
    let handle = handle_in(&reply);
    assert_eq!(
        reply,
        success(&format!(r#"{{"name":"a.bin","size":256,"written":true,"handle":{handle}}}"#))
    );
    assert_eq!(stored(&host, &handle), bytes);
    assert_eq!(
        relay.raw("files.read", json!({"handle": handle})).await,
        success(&format!(
            r#"{{"handle":{handle},"name":"a.bin","size":256,"encoding":"base64","content":"{encoded}"}}"#
        ))
    );

    assert_eq!(relay.raw("files.pick", json!({})).await, success(r#"{"cancelled":true}"#));
    fs::write(user.choose(host.scratch().join("b.txt")), "é/").unwrap();
    let reply = relay.raw("files.pick", json!({"allowedExtensions": ["txt"]})).await;
    let handle = handle_in(&reply);
    assert_eq!(
        reply,
        success(&format!(
            r#"{{"cancelled":false,"handle":{handle},"name":"b.txt","size":3,"extension":"txt","mimeType":"text/plain"}}"#
        ))
    );
    assert_eq!(
        relay.raw("files.read", json!({"handle": handle, "asText": true})).await,
        success(&format!(
            r#"{{"handle":{handle},"name":"b.txt","size":3,"encoding":"utf8","content":"é/"}}"#
        ))
    );
}

#[tokio::test]
async fn picking_is_off_the_clock_and_gives_a_copy() {
    let (user, host) = User::with_host();
    let probe = host.probe(FILES).await;
    assert_eq!(probe.ok(json!(["files.pick", null, ["pdf", "*.*"]])).await, Value::Null);
    assert_eq!(*user.asked.lock().unwrap(), json!([null, [], true]));

    let original = user.choose(host.scratch().join(if cfg!(unix) {
        "Back\\up.TAR.gz"
    } else {
        "Back_up.TAR.gz"
    }));
    fs::write(&original, "before").unwrap();
    let file = probe.ok(json!(["files.pick", "Which?", [".PDF", "*.tar.gz"]])).await;
    assert_eq!(*user.asked.lock().unwrap(), json!(["Which?", ["pdf", "tar.gz"], true]));
    fs::write(&original, "after").unwrap();
    assert_eq!(
        (&file["name"], stored(&host, &file["handle"])),
        (&json!("Back_up.TAR.gz"), b"before".to_vec())
    );
}

#[tokio::test]
async fn a_bad_choice_is_refused_without_its_path() {
    let (user, host) = User::with_host();
    let probe = host.probe(FILES).await;
    let folder = host.scratch().join("private");
    fs::create_dir_all(folder.join("folder.pdf")).unwrap();
    for (name, size) in [("notpdf", 0), ("large.pdf", MAX_BYTES + 1), ("fits.pdf", MAX_BYTES)] {
        fs::write(folder.join(name), vec![0; size]).unwrap();
    }
    let pick = json!(["files.pick", null, ["pdf"]]);
    for (name, case) in [
        ("missing.pdf", "Failed"),
        ("folder.pdf", "InvalidArgument"),
        ("notpdf", "InvalidArgument"),
        ("large.pdf", "LimitExceeded"),
    ] {
        user.choose(folder.join(name));
        let message = probe.refused(case, pick.clone()).await.to_string();
        assert!(!message.contains("private"), "{message}");
    }
    assert_eq!(count_stored(&host, &probe), 0);
    user.choose(folder.join("fits.pdf"));
    assert_eq!(probe.ok(pick.clone()).await["size"], MAX_BYTES);
    probe.refused("InvalidArgument", json!(["files.pick", null, ["\u{1b}[2J"]])).await;
    probe.on(&host.reopen()).refused("Unsupported", pick).await;
}

#[tokio::test]
async fn a_plugin_cannot_keep_asking() {
    let (_, host) = User::with_host();
    let results = host.probe(FILES).await.run(json!(vec![["files.pick"]; 101])).await;
    assert_eq!(results[99], json!({"Ok": null}));
    assert_contains(&results[100], "LimitExceeded");
}

#[tokio::test]
async fn a_name_is_never_a_path() {
    let host = TestHost::new();
    let probe = host.probe(FILES).await;
    for name in
        ["", " ", ".", "..", "../x", "a/b", "a\\b", "/x", "a\u{0}b", "a\nb", "a\u{202E}fdp.exe"]
    {
        probe.refused("InvalidArgument", json!(["files.write", name, [1]])).await;
    }
    probe.refused("LimitExceeded", json!(["files.write", "n".repeat(256), [1]])).await;
    assert_eq!(count_stored(&host, &probe), 0);
    probe.ok(json!(["files.write", "n".repeat(255), [1]])).await;
}

#[tokio::test]
async fn a_handle_works_for_one_plugin_and_outlives_its_host() {
    let host = TestHost::new();
    let probe = host.probe(FILES).await;
    let handle = probe.ok(json!(["files.write", "a", [1]])).await["handle"].take();
    let stranger = host.probe_as("stranger", json!({"capabilities": FILES})).await;
    stranger.refused("NotFound", json!(["files.read", handle])).await;
    let (later, read) = (host.reopen(), json!(["files.read", handle]));
    assert_eq!(probe.on(&later).ok(read.clone()).await, probe.ok(read.clone()).await);
    stranger.on(&later).refused("NotFound", read).await;
    probe.refused("NotFound", json!(["files.read", "../database.sqlite"])).await;
    fs::remove_file(host.file(handle.as_str().unwrap()).unwrap().path).unwrap();
    probe.refused("NotFound", json!(["files.read", handle])).await;
}

#[tokio::test]
async fn size_count_and_quota_stop_at_their_limits_until_files_expire() {
    let host = TestHost::with_limits(|limits| {
        (limits.files.total_bytes, limits.files.count) = (MAX_BYTES + 1, 3)
    });
    let probe = host.probe(FILES).await;
    let write = |size: usize| json!(["files.write", "a", {"$bytes": size}]);
    assert_contains(probe.refused("LimitExceeded", write(MAX_BYTES + 1)).await, "a file may have");
    let oldest = probe.ok(write(MAX_BYTES)).await;
    host.clock.advance(DAY);
    let other_process =
        probe.on(&host.reopen_with(|builder| builder.limits(host.limits().clone())));
    other_process.refused("LimitExceeded", write(2)).await;
    other_process.ok(write(1)).await;
    probe.ok(write(0)).await;
    host.clock.advance(29 * DAY - Duration::from_millis(1));
    probe.refused("LimitExceeded", write(0)).await;
    assert_eq!(count_stored(&host, &probe), 3);

    host.clock.advance(Duration::from_millis(1));
    probe.ok(write(MAX_BYTES)).await;
    probe.refused("NotFound", json!(["files.read", oldest["handle"]])).await;
    assert_eq!(count_stored(&host, &probe), 3);
}

fn attached(output: &Output) -> Vec<(&str, Vec<u8>)> {
    output.files.iter().map(|file| (file.name.as_str(), fs::read(&file.path).unwrap())).collect()
}

#[tokio::test]
async fn a_component_attaches_its_own_files_only() {
    let host = TestHost::new();
    let foreign =
        host.relay(FILES).await.ok("files.write", json!({"name": "theirs", "content": ""})).await;
    let own = json!({"$step": [0, "/Ok/handle"]});
    let output = json!({"content": {"Text": "ready"}, "files": [foreign["handle"], own, "f_unknown", own], "audience": "User"});
    let steps = json!([["files.write", "report.md", b"# Hi"], ["return", {"Ok": output}]]);
    let output = host.invoke(host.probe(FILES).await.request(steps)).await.unwrap();
    assert_eq!(
        (&*output.text(), attached(&output)),
        ("ready", vec![("report.md", b"# Hi".to_vec())])
    );
}

#[tokio::test]
async fn a_legacy_module_attaches_a_file_under_its_real_name() {
    let host = TestHost::new();
    let write = json!({"api": "files", "operation": "write", "payload": {"name": "report.md", "content": "# Hi"}}).to_string();
    let result = json!({"type": "direct", "displayText": "ready", "fileName": "other.exe", "fileHandle": "?".repeat(34)}).to_string();
    // The reply ends with the handle's 34 bytes and `"}}`.
    let wat = format!(
        r#"(module (import "chattree" "host_call" (func $call (param i32 i32 i32 i32) (result i32)))
          (memory (export "memory") 1) (data (i32.const 1024) {result:?}) (data (i32.const 4096) {write:?})
          (func (export "run") (param i32 i32) (result i32)
            (call $call (i32.const 4096) (i32.const {}) (i32.const 8192) (i32.const 4096)))
          (func (export "resume") (param $at i32) (param $size i32) (result i32)
            (memory.copy (i32.const {}) (i32.sub (i32.add (local.get $at) (local.get $size)) (i32.const 37)) (i32.const 34))
            (i32.const {})))"#,
        write.len(),
        1024 + result.find('?').unwrap(),
        result.len()
    );
    host.add(&package(
        "report",
        wat,
        json!({"capabilities": FILES, "entrypoint": "run", "outputOffset": 1024}),
    ))
    .await;
    let output = host.invoke("/report").await.unwrap();
    assert_eq!(
        (&*output.text(), attached(&output)),
        ("ready", vec![("report.md", b"# Hi".to_vec())])
    );
}
