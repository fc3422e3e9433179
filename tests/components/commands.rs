//! WASI commands as tools, in both previews, and legacy modules that import WASI.

use chattree_host::{ErrorKind, PluginKind, Request};
use serde_json::json;

use super::binaries::both_previews;
use super::{bare, call, failure, host, host_with};
use crate::support::{assert_contains, package};

#[tokio::test]
async fn it_takes_arguments_and_stdin_and_its_stdout_is_the_result() {
    for wasm in both_previews(
        "(call $show_arguments) (call $copy (i32.const 0)) (call $exit (i32.const 0))",
    ) {
        let host = host();
        let id = host.add(&bare("my_tool", wasm)).await;
        assert_eq!(host.plugin(&id).unwrap().kind(), PluginKind::Command);
        let given = json!({"args": ["-n", 5, "a b"], "stdin": "añ\n"});
        assert_eq!(
            call(&host, "my-tool", given).await.unwrap().text(),
            ["my-tool", "-n", "5", "a b", "añ\n"].join("\0")
        );
        assert_eq!(host.invoke("/my-tool [1]").await.unwrap().to_json()["text"], "my-tool\0[1]");
        assert_eq!(
            host.invoke(Request::text("local.my_tool", "")).await.unwrap().text(),
            "my-tool\0"
        );

        for (arguments, expected) in [
            (json!({"args": "-n"}), "`args` is not an array"),
            (json!({"args": ["a", "\0"]}), "`args[1]` has a null character"),
            (json!({"text": "a"}), r#"takes no "text", only `args`, `stdin`"#),
        ] {
            assert_contains(
                failure(call(&host, "my-tool", arguments).await, ErrorKind::Usage),
                expected,
            );
        }
    }
}

#[tokio::test]
async fn a_failing_status_is_an_error_with_the_end_of_stderr() {
    let body = "
        (call $say (i32.const 1) 'half a result')
        (loop (call $say (i32.const 2) 'one long line of noise, ')
          (br_if 0 (i32.lt_u (local.tee $count (i32.add (local.get $count) (i32.const 1))) (i32.const 10000))))
        (call $say (i32.const 2) 'and the cause')
        (call $exit (i32.const 255))";
    // WASI 0.2 has only one status for failure.
    for (wasm, status) in both_previews(body).into_iter().zip([255, 1]) {
        let host = host();
        host.add(&bare("noisy", wasm)).await;
        let message = failure(host.invoke("/noisy").await, ErrorKind::Plugin);
        assert!(
            message.starts_with(&format!("local.noisy exited with status {status}\n")),
            "{message}"
        );
        assert!(message.ends_with("noise, and the cause") && message.len() < 5000, "{message}");
    }
}

#[tokio::test]
async fn a_failure_with_nothing_on_stderr_shows_stdout() {
    for wasm in
        both_previews("(call $say (i32.const 1) 'line 3: unused') (call $exit (i32.const 1))")
    {
        let host = host();
        host.add(&bare("lint", wasm)).await;
        assert_contains(
            failure(host.invoke("/lint").await, ErrorKind::Plugin),
            "status 1\nline 3: unused",
        );
    }
}

#[tokio::test]
async fn a_command_that_gives_up_for_lack_of_memory_is_told_the_limit() {
    for wasm in both_previews("(call $exit (memory.grow (i32.const 5000)))") {
        let host = host();
        host.add(&bare("greedy", wasm)).await;
        assert_contains(
            failure(host.invoke("/greedy").await, ErrorKind::Plugin),
            "its 4096 pages of memory",
        );
    }
}

#[tokio::test]
async fn endless_output_is_cut_off() {
    for wasm in both_previews("(loop (br_if 0 (i32.eqz (call $write (i32.const 1) 'yes'))))") {
        let host = host_with(|limits| limits.call.default_payload_bytes = 1000);
        host.add(&bare("yes", wasm)).await;
        assert_contains(failure(host.invoke("/yes").await, ErrorKind::Abi), "more than 1000 bytes");
    }
}

/// It answers with what `setup` has stored, the number of its variables, and whether it has a folder.
fn legacy_module(setup: &str) -> String {
    format!(
        r#"(module
          (import "wasi_snapshot_preview1" "environ_sizes_get" (func $variables (param i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "fd_prestat_get" (func $folder (param i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
          (memory (export "memory") 1)
          (func $store (i32.store8 (i32.const 1024) (i32.const 0x21)))
          {setup}
          (func (export "run") (param i32 i32) (result i32)
            (drop (call $variables (i32.const 512) (i32.const 516)))
            (i32.store8 (i32.const 1025) (i32.add (i32.load (i32.const 512)) (i32.const 0x30)))
            (i32.store8 (i32.const 1026) (select (i32.const 0x6e) (i32.const 0x79) (call $folder (i32.const 3) (i32.const 512))))
            (i32.const 3)))"#
    )
}

#[tokio::test]
async fn a_legacy_module_is_set_up_and_gets_a_closed_wasi() {
    let manifest =
        json!({"entrypoint": "run", "settings": [{"key": "city", "defaultValue": "Oslo"}]});
    for setup in [
        r#"(func (export "_initialize") (call $store))"#,
        r#"(func (export "_start") (call $store) (call $exit (i32.const 0)))"#,
    ] {
        let host = host();
        let id = host.add(&package("old", legacy_module(setup), manifest.clone())).await;
        assert_eq!(host.invoke("/old").await.unwrap().text(), "!0n");

        std::fs::create_dir(host.scratch().join("papers")).unwrap();
        host.grant_access(&id, [chattree_host::Access::Folder(host.scratch().join("papers"))])
            .unwrap();
        assert_eq!(host.invoke("/old").await.unwrap().text(), "!0y");
    }
}

#[tokio::test]
async fn a_legacy_entry_may_be_called_start() {
    let wat = r#"(module (memory (export "memory") 1) (data (i32.const 1024) "ok")
        (func (export "_start") (param i32 i32) (result i32) (i32.const 2)))"#;
    let host = host();
    host.add(&package("old", wat, json!({"entrypoint": "_start"}))).await;
    assert_eq!(host.invoke("/old").await.unwrap().text(), "ok");
}
