//! What would take long to load is refused before that is spent.

use chattree_assistant::Catalog;
use chattree_host::{ErrorKind, Host, Limits, Package, Runtime};
use serde_json::{Value, json};

use crate::support::{TestHost, assert_contains, files_under, guests, manifest, package};

const RUN: &str = r#"(memory (export "memory") 1) (func (export "run") (param i32 i32) (result i32) (i32.const 0))"#;

fn module(extra: &str) -> Package {
    package("costly", format!("(module {RUN} {extra})"), json!({"entrypoint": "run"}))
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// A host with a cache of its own, which shows whether anything was compiled.
fn host_with_cache() -> (tempfile::TempDir, Host) {
    let folder = tempfile::tempdir().unwrap();
    let runtime =
        Runtime::builder().call_slots(4).cache_dir(folder.path().join("cache")).build().unwrap();
    let host = Host::builder(folder.path().join("home")).runtime(&runtime).build().unwrap();
    (folder, host)
}

#[tokio::test]
async fn each_costly_shape_is_refused_by_the_limit_that_it_passes() {
    let nested = |open: &str, count| {
        format!("(func {} {})", open.repeat(count), "i32.const 0 br_if 0 end ".repeat(count))
    };
    let wide = "i32 ".repeat(1000);
    let live_locals = format!(
        "(func (local {}) {} {})",
        "i32 ".repeat(5000),
        "local.get 0 if end ".repeat(5000),
        each(5000, |index| format!("local.get {index} drop "))
    );
    let wide_blocks = format!(
        "(type $t (func (param {wide}) (result {wide}))) (func (type $t) unreachable {})",
        "block (type $t) end ".repeat(2000)
    );
    let merging = format!(
        "(func (local {}) block {} end)",
        "i32 ".repeat(3000),
        each(3000, |index| format!("i32.const 1 local.set {index} i32.const 0 br_if 0 "))
    );
    let large_type = format!(
        r#"(component (core module $m (memory (export "m") 1) (func (export "f") (param i32))
           (func (export "r") (param i32 i32 i32 i32) (result i32) unreachable)) (core instance $m (instantiate $m))
           (type $t0 (tuple string u8)) {} (type $f (func (param "a" $t17))) {})"#,
        each(17, |index| format!("(type $t{} (tuple $t{index} $t{index}))", index + 1)),
        r#"(func (type $f) (canon lift (core func $m "f") (memory (core memory $m "m")) (realloc (core func $m "r"))))"#.repeat(300)
    );
    let doubling = (0..40).fold(String::new(), |inner, _| {
        format!("(component {inner}) (instance (instantiate 0)) (instance (instantiate 0))")
    });
    let objects_in_globals =
        format!("(type $s (struct)) {}", "(global (ref $s) (struct.new $s))".repeat(1000));
    let live_references = format!(
        "(func $make (result anyref) ref.null any) (func $use (param anyref)) (func {} {})",
        "call $make ".repeat(6000),
        "call $use ".repeat(6000)
    );
    let calls_in_handlers = format!(
        "(tag $e) (func $f {} {} {})",
        "try_table (catch $e 0) ".repeat(300),
        "call $f ".repeat(300),
        "end ".repeat(300)
    );
    // A library's types are read, and refused, before there is a package.
    let component = |code: String| {
        Package::from_parts(
            &manifest("costly", json!({})).to_string(),
            wat::parse_str(code).unwrap(),
        )
    };
    let module = |extra: &str| Ok(module(extra));
    let host = TestHost::new();
    for (package, limit) in [
        (module(&objects_in_globals), "limits.loading.function_ms"),
        (module(&live_references), "limits.loading.function_ms"),
        (module(&calls_in_handlers), "limits.loading.function_ms"),
        (module(&nested("loop ", 3000)), "limits.loading.function_ms"),
        (module(&nested("block ", 30_000)), "limits.loading.function_ms"),
        (module(&live_locals), "limits.loading.function_ms"),
        (module(&merging), "limits.loading.function_ms"),
        (module(&wide_blocks), "limits.loading.function_ms"),
        (module(&"(global (mut i32) (i32.const 0))".repeat(60_000)), "limits.loading.function_ms"),
        (component(large_type), "limits.loading.ms_per_kib"),
        (module(&"(func)".repeat(50_000)), "limits.loading.ms_per_kib"),
        (component(format!("(component {doubling})")), "limits.loading.ms_per_kib"),
        (
            component(
                r#"(component (component (import "c" (component)) (instance (instantiate 0))))"#
                    .into(),
            ),
            "instantiates another that it was handed",
        ),
    ] {
        let error = async { host.install(&package?).await }.await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidModule, "{error}");
        assert_contains(error, limit);
    }
}

#[tokio::test]
async fn many_data_segments_are_costly_only_if_they_need_code() {
    let segments = each(60_000, |index| format!(r#"(data (i32.const {index}) "a")"#));
    let host = TestHost::new();
    host.install(&module(&segments)).await.unwrap();
    let past_the_end = module(&format!(r#"{segments} (data (i32.const 65536) "a")"#));
    assert_contains(host.install(&past_the_end).await.unwrap_err(), "limits.loading");
}

#[tokio::test]
async fn a_new_limit_refuses_no_binary_that_is_installed() {
    let host = TestHost::new();
    let (old, extension) = (module(""), host.extension("resident", json!([])).await);
    host.add(&old).await;
    let mut limits = Limits::default();
    limits.loading.total_ms = 0;
    let runtime =
        Runtime::builder().call_slots(4).cache_dir(crate::support::code_cache()).build().unwrap();
    let strict = host.reopen_with(|builder| builder.limits(limits).runtime(&runtime));
    strict.invoke("/costly").await.unwrap();
    strict.install(&old).await.unwrap();
    extension.on(&strict).ok(json!(["storage.keys"])).await;
    assert_contains(
        strict.install(&module("(func)")).await.unwrap_err(),
        "limits.loading.total_ms",
    );
}

#[tokio::test]
async fn wrong_exports_are_refused_before_anything_is_compiled() {
    // The compiler would refuse this first, as a 64-bit memory is too large for the pool.
    const UNCOMPILABLE: &str = "(memory i64 100000000)";
    let handler = |content: &str| {
        format!(
            r#"(component (core module {UNCOMPILABLE}) (instance $i {content}) (export "chattree:plugin/handler@1.0.0" (instance $i)))"#
        )
    };
    let (folder, host) = host_with_cache();
    for (code, problem) in [
        (format!("(module {UNCOMPILABLE})"), "exports no `memory`"),
        (format!("(module {UNCOMPILABLE} {RUN})"), "exports no function"),
        (handler("").replace("handler@", "other@"), "does not export `chattree:plugin/handler@1`"),
        (handler(""), "lacks the contract's `invoke`"),
    ] {
        assert_contains(
            host.install(&package("wrong", code, json!({}))).await.unwrap_err(),
            problem,
        );
    }
    assert!(!folder.path().join("cache").exists());
    host.install(&module("")).await.unwrap();
    assert_eq!(files_under(&folder.path().join("cache")).len(), 1);
}

#[test]
fn a_manifest_that_is_costly_to_check_or_to_use_is_refused() {
    let consumers = |count, condition: Value| json!({"eventConsumers": vec![json!({"eventTypes": ["e"], "targetAction": "m", "filter": {"k": condition}}); count]});
    let tools: Vec<_> = (0..500).map(|index| json!({"command": format!("t{index}")})).collect();
    for (extra, limit) in [
        (consumers(129, json!({"not": {"regex": "a"}})), "129 regular expressions; keep 128"),
        (consumers(1, json!({"regex": r"\pL".repeat(2000)})), "2000 character classes"),
        (
            consumers(1, json!({"regex": format!("(?i){}", r"\p{Any}".repeat(300))})),
            "2400 character classes",
        ),
        (consumers(2, json!({"containsAny": vec!["a"; 600]})), "1200 texts to search for"),
        (json!({"tools": [{"command": "t", "capabilities": vec!["a"; 3000]}]}), "3000 are named"),
        (
            json!({"description": "x".repeat(200_000), "tools": vec![json!({"command": 1}); 100]}),
            "many values of the wrong type",
        ),
        (json!({"aliases": vec![""; 80_000]}), "80000 entries; keep 1000"),
        (json!({"tools": tools, "description": "x".repeat(100_000)}), "is repeated for 500 tools"),
    ] {
        let error =
            Package::from_parts(&manifest("m", extra).to_string(), module("").wasm()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidManifest);
        assert_contains(error, limit);
    }
}

#[test]
fn a_generators_nulls_in_every_entry_are_all_left_out() {
    let tool =
        |index| json!({"command": format!("t{index}"), "hidden": null, "capabilities": null});
    let text = manifest("m", json!({"tools": Vec::from_iter((0..900).map(tool))})).to_string();
    assert_eq!(Package::from_parts(&text, module("").wasm()).unwrap().manifest().tools.len(), 900);
}

#[tokio::test]
async fn an_installed_manifest_is_held_to_no_new_limit() {
    let host = TestHost::new();
    host.add(&module("")).await;
    let old = manifest(
        "costly",
        json!({"entrypoint": "run", "aliases": Vec::from_iter((0..2000).map(|n| format!("a{n}")))}),
    );
    let state = rusqlite::Connection::open(host.home().join("state.sqlite")).unwrap();
    state.execute("UPDATE plugins SET manifest = ?", [old.to_string()]).unwrap();
    host.reopen().invoke("/costly").await.unwrap();
}

#[tokio::test]
async fn a_mended_schema_is_no_deeper_for_being_wide_and_never_too_deep() {
    fn depth(value: &Value) -> usize {
        let inner = value
            .as_array()
            .into_iter()
            .flatten()
            .chain(value.as_object().into_iter().flat_map(|it| it.values()));
        1 + inner.map(depth).max().unwrap_or(0)
    }
    let branches: Vec<_> =
        (0..5000).map(|n| json!({"properties": {"a": {"const": n % 2500}}})).collect();
    let deep = (0..110).fold(json!({}), |inner, _| json!({"items": inner}));
    let schema = json!({"oneOf": branches, "properties": {"deep": deep}, "not": deep});
    let host = TestHost::new();
    host.add(&package(
        "wide",
        guests::wasm("guest-probe"),
        json!({"tools": [{"command": "wide", "inputSchema": schema}]}),
    ))
    .await;
    let mended = Value::from(Catalog::new(host.tools().await.unwrap()).tools()[0].input_schema());
    assert_eq!(
        (depth(&mended), mended["properties"]["a"]["anyOf"].as_array().unwrap().len()),
        (6, 2500)
    );
    assert_eq!(mended["properties"]["deep"], json!({}));
}
