//! The home folder, and the cache of compiled code.

use std::fs;
use std::path::Path;

use chattree_host::{ErrorKind, Host, Runtime};
use serde_json::json;

use super::{HELLO, legacy, saying};
use crate::support::{RUNTIME, TestHost, assert_contains, files_under};

fn open(home: &Path) -> chattree_host::Result<Host> {
    Host::builder(home).runtime(&RUNTIME).build()
}

#[test]
fn a_home_from_a_newer_release_is_refused_untouched() {
    let home = tempfile::tempdir().unwrap();
    drop(open(home.path()).unwrap());
    rusqlite::Connection::open(home.path().join("state.sqlite"))
        .unwrap()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    let snapshot = || {
        files_under(home.path())
            .into_iter()
            .map(|path| (path.clone(), fs::read(path).unwrap()))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let before = snapshot();
    let error = open(home.path()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Home);
    assert_contains(error, "newer release");
    assert!(snapshot() == before);
}

#[test]
fn an_unusable_home_names_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("state.sqlite"),
        "not a database, but long enough to be read as one",
    )
    .unwrap();
    assert_contains(open(folder.path()).unwrap_err(), "backup");
    assert_eq!(open(&folder.path().join("state.sqlite")).unwrap_err().kind(), ErrorKind::Home);
    assert_contains(
        Host::builder(folder.path()).time_zone("Mars/Olympus").build().unwrap_err(),
        "IANA",
    );
}

#[test]
fn hosts_that_create_one_home_at_once_all_succeed() {
    for _ in 0..5 {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().join("new/home");
        std::thread::scope(|scope| {
            for _ in 0..6 {
                scope.spawn(|| open(&home).unwrap());
            }
        });
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&home.metadata().unwrap()) & 0o077, 0);
    }
}

/// The host as a new process would have it: nothing compiled in memory.
fn restarted(host: &TestHost, cache: &Path, cache_bytes: u64) -> TestHost {
    let runtime = Runtime::builder()
        .call_slots(2)
        .extension_slots(0)
        .cache_dir(cache)
        .cache_bytes(cache_bytes)
        .build()
        .unwrap();
    host.reopen_with(|builder| builder.runtime(&runtime))
}

#[tokio::test]
async fn cached_code_is_used_and_a_damaged_entry_is_replaced() {
    let host = TestHost::new();
    let cache = host.scratch().join("cache");
    let greets = async || {
        assert_eq!(
            restarted(&host, &cache, u64::MAX).invoke("/hello x").await.unwrap().text(),
            "Hello, x"
        )
    };
    host.add(&legacy("hello", HELLO, json!({}))).await;
    greets().await;
    let [entry] = &files_under(&cache)[..] else { panic!() };
    let whole = fs::read(entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&whole[..whole.len() / 2], &[], &flipped] {
        fs::write(entry, damaged).unwrap();
        greets().await;
        assert!(fs::read(entry).unwrap() == whole);
    }
    // With the binary gone, only the cache can serve the call.
    rusqlite::Connection::open(host.home().join("state.sqlite"))
        .unwrap()
        .execute("UPDATE binaries SET wasm = x''", [])
        .unwrap();
    greets().await;
}

#[tokio::test]
async fn binaries_with_the_same_large_code_share_its_functions_and_keep_their_own_data() {
    let host = TestHost::new();
    let cache = host.scratch().join("cache");
    let large = format!("(func {})", "(drop (v128.const i64x2 0 0))".repeat(56_000)).repeat(4);
    let says = async |word: &str| {
        let wat = super::module(&(super::data(1024, word) + &large), "(i32.const 3)");
        let host = restarted(&host, &cache, u64::MAX);
        host.add(&legacy(word, &wat, json!({}))).await;
        assert_eq!(host.invoke(&*format!("/{word}")).await.unwrap().text(), word);
        let mut entries = files_under(&cache);
        entries.retain(|path| path.to_string_lossy().contains("functions-"));
        let [functions] = &entries[..] else { panic!("{entries:?}") };
        functions.clone()
    };
    let functions = says("one").await;
    let whole = fs::read(&functions).unwrap();
    // An entry whose functions are not found again is removed.
    assert_eq!(says("two").await, functions);
    fs::write(&functions, &whole[..whole.len() - 1]).unwrap();
    assert_eq!(fs::read(says("six").await).unwrap().len(), whole.len());
}

#[cfg(unix)]
#[tokio::test]
async fn a_cache_that_others_can_write_to_is_not_used() {
    let host = TestHost::new();
    let cache = host.scratch().join("cache");
    restarted(&host, &cache, u64::MAX).add(&legacy("hello", HELLO, json!({}))).await;
    fs::set_permissions(&cache, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    restarted(&host, &cache, u64::MAX).invoke("/hello").await.unwrap();
    rusqlite::Connection::open(host.home().join("state.sqlite"))
        .unwrap()
        .execute("UPDATE binaries SET wasm = x''", [])
        .unwrap();
    assert_eq!(
        restarted(&host, &cache, u64::MAX).invoke("/hello").await.unwrap_err().kind(),
        ErrorKind::InvalidModule
    );
}

#[tokio::test]
async fn the_cache_stays_under_its_cap() {
    let host = TestHost::new();
    let cache = host.scratch().join("cache");
    restarted(&host, &cache, u64::MAX).add(&legacy("a", &saying("a"), json!({}))).await;
    let cap = files_under(&cache)[0].metadata().unwrap().len() * 5 / 2;
    for name in ["b", "c", "d"] {
        restarted(&host, &cache, cap).add(&legacy(name, &saying(name), json!({}))).await;
    }
    assert_eq!(files_under(&cache).len(), 2);
}
