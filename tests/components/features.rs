//! Which features of WebAssembly and versions of WASI a plugin may use.

use chattree_host::{ErrorKind, Package, Runtime};

use super::{bare, failure, host, host_with};
use crate::support::assert_contains;

/// A library whose one function, `run`, is `body` with the parameter `$n`.
fn library(definitions: &str, body: &str) -> Package {
    let module = format!(
        r#"(core module $m {definitions} (func (export "run") (param $n i32) (result i32) {body}))"#
    );
    let lift =
        r#"(func (export "run") (param "n" u32) (result u32) (canon lift (core func $i "run")))"#;
    bare("x", format!("(component {module} (core instance $i (instantiate $m)) {lift})"))
}

const NODE: &str = "(type $bytes (array (mut i8))) (type $node (struct (field (ref null $node)) (field (ref $bytes))))";
const NEW_BYTES: &str = "(array.new_default $bytes (i32.const 65536))";
const AGAIN: &str = "(br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))";

#[tokio::test]
async fn exceptions_gc_and_references_run_and_come_back_from_the_cache() {
    for (definitions, body) in [
        (
            "(tag $e (param i32))",
            "(block (result i32) (try_table (catch $e 0) (throw $e (local.get $n))) (i32.const 0))",
        ),
        (
            "(type $box (struct (field i32)))",
            "(struct.get $box 0 (struct.new $box (local.get $n)))",
        ),
        (
            "(table $t 1 externref)",
            "(select (local.get $n) (i32.const 0) (ref.is_null (table.get $t (i32.const 0))))",
        ),
        ("(memory 1)", "(i32.atomic.store (i32.const 0) (local.get $n)) (i32.load (i32.const 0))"),
    ] {
        let host = host();
        host.add(&library(definitions, body)).await;
        let runtime = Runtime::builder()
            .call_slots(2)
            .cache_dir(crate::support::code_cache())
            .build()
            .unwrap();
        for host in [&host, &host.reopen_with(|builder| builder.runtime(&runtime))] {
            assert_eq!(host.invoke("/x-run 7").await.unwrap().text(), "7", "{body}");
        }
    }
}

#[tokio::test]
async fn garbage_is_collected_and_what_is_kept_counts_as_memory() {
    let host = host_with(|limits| limits.call.default_foreign_memory_pages = 64);
    host.add(&library(NODE, &format!("(loop (drop {NEW_BYTES}) {AGAIN}) (i32.const 1)"))).await;
    assert_eq!(host.invoke("/x-run 500").await.unwrap().text(), "1");

    let keep = format!("(local.set $all (struct.new $node (local.get $all) {NEW_BYTES}))");
    host.add(&library(
        NODE,
        &format!(
            "(local $all (ref null $node)) (loop {keep} {AGAIN}) (ref.is_null (local.get $all))"
        ),
    ))
    .await;
    assert_eq!(host.invoke("/x-run 5").await.unwrap().text(), "0");
    assert_contains(failure(host.invoke("/x-run 500").await, ErrorKind::Memory), "64 pages");
}

#[tokio::test]
async fn such_a_binary_has_a_deadline_and_an_uncaught_exception_is_a_crash() {
    let host = host_with(|limits| limits.call.default_timeout_ms = 20);
    host.add(&library("(tag $e)", "(loop (br 0)) (i32.const 0)")).await;
    failure(host.invoke("/x-run 1").await, ErrorKind::Timeout);

    let host = super::host();
    host.add(&library("(tag $e)", "(throw $e)")).await;
    assert_contains(failure(host.invoke("/x-run 1").await, ErrorKind::Trap), "exception");
}

#[tokio::test]
async fn an_async_function_is_a_tool_and_one_with_a_stream_is_left_out() {
    let wat = r#"(component
      (core module $m (func (export "same") (param i32) (result i32) (local.get 0)))
      (core instance $i (instantiate $m))
      (func (export "wait") async (param "n" u32) (result u32) (canon lift (core func $i "same")))
      (func (export "pipe") (param "bytes" (stream u8)) (result u32) (canon lift (core func $i "same"))))"#;
    let (host, package) = (host(), bare("x", wat));
    assert_eq!(
        package.warnings(),
        ["the function \"pipe\" is left out: it takes or returns a stream or a future"]
    );
    host.add(&package).await;
    assert_eq!(host.invoke("/x-wait 7").await.unwrap().text(), "7");
}

#[tokio::test]
async fn a_refusal_names_the_feature_or_the_version_of_wasi() {
    let importing = |name: &str| {
        let wat = r#"(component (import "NAME" (instance (export "f" (func))))
          (core module $m (func (export "f"))) (core instance $i (instantiate $m))
          (func (export "f") (canon lift (core func $i "f"))))"#;
        bare("x", wat.replace("NAME", name))
    };
    let command = |import: &str| {
        bare(
            "x",
            format!(r#"(module {import} (memory (export "memory") 1) (func (export "_start")))"#),
        )
    };
    for (package, expected) in [
        (bare("x", r#"(module (memory 1 1 shared) (func (export "_start")))"#), "threads"),
        (library("", "try nop catch_all end (i32.const 0)"), "legacy_exceptions"),
        (
            library("", "(i64.mul_wide_u (i64.const 1) (i64.const 1)) drop drop (i32.const 0)"),
            "wide arithmetic",
        ),
        (library(&format!("(tag) {}", "(memory 1)".repeat(9)), "(i32.const 0)"), "9 memories"),
        (
            importing("wasi:clocks/monotonic-clock@0.3.0"),
            "from WASI 0.3.0, and this host has WASI 0.2",
        ),
        (importing("wasi:io/poll@0.2.0-rc-2023-11-10"), "from WASI 0.2.0-rc-2023-11-10"),
        (
            importing("wasi:keyvalue/store@0.2.0-draft"),
            "`wasi:keyvalue/store@0.2.0-draft`, which this host lacks",
        ),
        (importing("example:maths/adder"), "wac plug"),
        (command(r#"(import "wasi_unstable" "fd_close" (func))"#), "WASI preview 0"),
        (command(r#"(import "wasi_snapshot_preview1" "sock_open" (func))"#), "sock_open"),
    ] {
        let error = host().install(&package).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidModule);
        assert_contains(error, expected);
    }
}
