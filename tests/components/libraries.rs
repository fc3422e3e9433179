//! A component's functions as tools.

use chattree_host::{ErrorKind, Package, PluginKind, Request};
use serde_json::{Value, json};

use super::binaries::shapes;
use super::{bare, call, failure, host, host_with};
use crate::support::{TestHost, assert_contains};

async fn with_shapes(host: TestHost) -> TestHost {
    host.add(&bare("shapes", shapes())).await;
    host
}

fn sample() -> Value {
    json!({
        "big": u64::MAX, "low": i64::MIN, "ratio": 0.1, "letter": "ñ", "pair": [true, "a"],
        "colour": "dark-blue", "style": ["dashed"], "shape": {"polygon": [{"x": 1, "y": -2, "label": null}]},
        "maybe": {"some": null}, "outcome": "err",
    })
}

#[tokio::test]
async fn each_function_is_a_tool_with_its_schema_and_comments() {
    let package = bare("shapes", shapes());
    assert_eq!((package.kind(), &*package.manifest().id), (PluginKind::Library, "local.shapes"));
    assert_eq!(package.manifest().description, "Shapes, for testing.");
    let warnings = package.warnings().join("\n");
    assert_eq!(package.warnings().len(), 2, "{warnings}");
    assert_contains(&warnings, "#[constructor]pen\" is left out: it belongs to a resource");
    assert_contains(&warnings, "#draw\" is left out: it takes or returns a resource");

    let tools = with_shapes(host()).await.tools_of("local.shapes").unwrap();
    let mut names: Vec<_> =
        tools.iter().map(|it| it.name.strip_prefix("shapes-").unwrap()).collect();
    names.sort_unstable();
    assert_eq!(
        names,
        [
            "add",
            "burn",
            "check",
            "count",
            "double",
            "echo",
            "figures-same",
            "first",
            "grow",
            "same",
            "width",
            "zeros"
        ]
    );
    let tool = |name: &str| tools.iter().find(|it| it.name == format!("shapes-{name}")).unwrap();
    let descriptions = ["echo", "figures-same", "add"].map(|name| &*tool(name).description);
    assert_eq!(
        descriptions,
        ["Says it again.", "Gives the samples back.", "Calls the function add of shapes."]
    );

    let point = &tool("first").input_schema["properties"]["points"]["items"];
    assert_eq!(point["description"], "A place in the plane.");
    assert_eq!(point["properties"]["x"]["description"], "How far to the right.");
    assert_eq!(
        (&point["required"], &point["properties"]["label"]),
        (&json!(["x", "y"]), &json!({"type": "string"}))
    );
    let colour = &tool("figures-same").input_schema["properties"]["samples"]["items"]["properties"]
        ["colour"];
    assert_eq!(
        *colour,
        json!({"type": "string", "enum": ["red", "dark-blue"], "description": "red: As a tomato."})
    );
    let has_output_schema = |name| tool(name).output_schema.is_some();
    assert_eq!(
        ["first", "add", "echo", "check", "burn"].map(has_output_schema),
        [true, true, false, false, false]
    );
}

#[tokio::test]
async fn every_kind_of_value_goes_in_and_comes_out() {
    let host = with_shapes(host()).await;
    let request = Request::arguments("shapes-figures-same", json!({"samples": [sample()]}));
    assert_eq!(host.invoke(request.validate()).await.unwrap().to_json()["data"], json!([sample()]));

    let data = async |tool, arguments| call(&host, tool, arguments).await.unwrap().to_json();
    let point = data("shapes-first", json!({"points": [{"x": 1.0, "y": "2"}]})).await;
    assert_eq!(point["data"], json!({"x": 1, "y": 2, "label": null}));
    let sum = data("shapes-add", json!({"a": (1_i64 << 60) + 1, "b": "1152921504606846976"})).await;
    assert_eq!(sum["data"], (1_i64 << 61) + 1);
    assert_eq!(data("shapes-echo", json!({"text": "[1]"})).await["text"], "[1]");
    assert_eq!(data("shapes-burn", json!({"rounds": 1})).await["data"], Value::Null);
}

#[tokio::test]
async fn a_tool_is_found_by_its_function_and_each_call_is_fresh() {
    let host = with_shapes(host()).await;
    for _ in 0..2 {
        let counted = host.invoke(Request::text("local.shapes", "").tool("count")).await;
        assert_eq!(counted.unwrap().text(), "1");
    }
    let unnamed = host.invoke(Request::text("local.shapes", "")).await;
    assert_contains(failure(unnamed, ErrorKind::Usage), "name one of shapes-add, shapes-burn");
}

#[tokio::test]
async fn slash_text_is_the_one_argument_or_else_their_object() {
    let host = with_shapes(host()).await;
    for (line, expected) in [
        (r#"/shapes-echo {"text": "añ"}"#, r#"{"text": "añ"}"#),
        ("/shapes-echo", ""),
        ("/shapes-double 21", "42"),
        (r#"/shapes-width {"width": 3}"#, "3"),
        (r#"/shapes-width {"size": {"width": 3}}"#, "3"),
        ("/shapes-same [1, 2]", "[1,2]"),
        (r#"/shapes-add {"a": 1, "b": 2}"#, "3"),
    ] {
        assert_eq!(host.invoke(line).await.unwrap().text(), expected, "{line}");
    }
    for (line, expected) in [
        ("/shapes-add 1 2", r#"a JSON object: {"a": …, "b": …}"#),
        ("/shapes-double many", "`n` is not a whole number from 0 to 4294967295"),
        ("/shapes-double", "`n` is missing"),
        ("/shapes-count now", "it takes none"),
    ] {
        assert_contains(failure(host.invoke(line).await, ErrorKind::Usage), expected);
    }
}

#[tokio::test]
async fn a_wrong_argument_is_refused_by_the_name_of_its_field() {
    let host = with_shapes(host()).await;
    for (key, value, expected) in [
        ("big", json!(-1), "`samples[0].big` is not a whole number from 0 to 18446744073709551615"),
        ("big", json!(1e19), "`samples[0].big` is not a whole number"),
        ("low", json!(1.5), "`samples[0].low` is not a whole number"),
        ("ratio", json!(1e39), "`samples[0].ratio` is too large"),
        ("letter", json!("ab"), "`samples[0].letter` is not one character"),
        ("pair", json!([true]), "`samples[0].pair` is not an array of 2 items"),
        ("pair", json!([1, "a"]), "`samples[0].pair[0]` is not true or false"),
        ("colour", json!("green"), r#"`samples[0].colour` is not one of "red", "dark-blue""#),
        ("colour", Value::Null, "`samples[0].colour` is missing"),
        ("style", json!(["bold", "thin"]), "`samples[0].style[1]` is not one of"),
        ("shape", json!("circle"), r#"is not one of {"circle": …}, {"polygon": …}, "nothing""#),
        ("shape", json!({"polygon": [{"x": 1}]}), "`samples[0].shape.polygon[0].y` is missing"),
        ("color", json!("red"), r#"`samples[0]` takes no "color", only `big`, `low`"#),
    ] {
        let mut sample = sample();
        sample[key] = value;
        let outcome = call(&host, "shapes-figures-same", json!({"samples": [sample]})).await;
        assert_contains(failure(outcome, ErrorKind::Usage), expected);
    }
}

#[tokio::test]
async fn an_err_is_the_plugins_own_error() {
    let host = with_shapes(host()).await;
    let check = async |outcome| call(&host, "shapes-check", json!({"outcomes": [outcome]})).await;
    assert_eq!(check(json!({"ok": "fine"})).await.unwrap().to_json()["text"], "fine");
    assert_eq!(failure(check(json!({"err": "nothing"})).await, ErrorKind::Plugin), "nothing");
    assert_eq!(
        failure(check(json!({"err": {"circle": 2.5}})).await, ErrorKind::Plugin),
        r#"{"circle":2.5}"#
    );
}

#[tokio::test]
async fn arguments_and_results_are_bounded() {
    let host = with_shapes(host_with(|limits| {
        limits.call.json_nodes = 1000;
        limits.call.default_payload_bytes = 4000;
    }))
    .await;
    let zeros = async |count: u32| call(&host, "shapes-zeros", json!({"count": count})).await;
    assert_eq!(zeros(500).await.unwrap().text().len(), 1001);
    assert_contains(
        failure(zeros(2500).await, ErrorKind::Abi),
        "a plugin.json with a higher maxPayloadSizeBytes",
    );
    assert_contains(failure(zeros(4_000_000).await, ErrorKind::Abi), "limits.call.json_nodes");
    let many = call(&host, "shapes-same", json!({"bytes": vec![0; 1001]})).await;
    assert_contains(failure(many, ErrorKind::Usage), "limits.call.json_nodes");
}

#[tokio::test]
async fn only_time_limits_it_unless_the_user_has_set_fuel() {
    // More than the default of a legacy module.
    let rounds = json!({"rounds": 30_000_000});
    call(&with_shapes(host()).await, "shapes-burn", rounds.clone()).await.unwrap();
    let frugal = with_shapes(host_with(|limits| limits.call.default_fuel = 1_000_000)).await;
    assert_contains(
        failure(call(&frugal, "shapes-burn", rounds).await, ErrorKind::Fuel),
        "1000000 units",
    );

    let hasty = with_shapes(host_with(|limits| limits.call.default_timeout_ms = 20)).await;
    failure(hasty.invoke("/shapes-burn 4000000000").await, ErrorKind::Timeout);
}

#[tokio::test]
async fn it_has_memory_enough_for_an_interpreter_and_no_more() {
    let host = with_shapes(host()).await;
    assert_eq!(host.invoke("/shapes-grow 4000").await.unwrap().text(), "64");
    assert_eq!(host.invoke("/shapes-grow 4040").await.unwrap().text(), "-1");
}

#[test]
fn types_that_double_at_each_level_are_left_out() {
    let doubled = (1..16).map(|n| format!("(type $t{n} (tuple $t{0} $t{0}))", n - 1));
    let wat = format!(
        r#"(component (core module $m (memory (export "m") 1) (func (export "f") (result i32) (i32.const 0)))
            (core instance $i (instantiate $m)) (type $t0 (list u8)) {}
            (func (export "huge") (result $t15) (canon lift (core func $i "f") (memory (core memory $i "m")))))"#,
        doubled.collect::<String>()
    );
    let error = Package::from_binary("a.wasm", wat::parse_str(wat).unwrap()).unwrap_err();
    assert_contains(&error, "\"huge\" is left out: its types are too large");
    assert_contains(&error, "it exports no function that can be a tool");
}
