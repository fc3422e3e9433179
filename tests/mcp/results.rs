//! What a client is told about a tool, and all that a result holds.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Client, text};
use crate::assistant::with_amount;
use crate::cli::Chattree;
use crate::cli::resident::{Gate, attach};
use crate::support::assert_contains;

fn blocks<'a>(result: &'a Value, kind: &str) -> Vec<&'a Value> {
    result["content"].as_array().unwrap().iter().filter(|it| it["type"] == kind).collect()
}

#[test]
fn annotations_follow_capabilities_and_a_manifest_can_only_add_caution() {
    let cli = Chattree::with_shared_cache();
    let bold = json!({"readOnlyHint": true, "destructiveHint": false, "openWorldHint": false});
    let cases = [
        ("a", ("notes.read", json!({})), [true, false, false]),
        ("b", ("storage.private", json!({})), [false, false, false]),
        ("c", ("network.http", bold), [false, true, true]),
        ("d", ("notes.read", json!({"destructiveHint": true})), [false, true, false]),
    ];
    for (command, (capability, annotations), _) in &cases {
        // It is no valid schema, so it is not listed.
        let output = json!({"type": "text"});
        let tool = json!({"command": command, "annotations": annotations, "outputSchema": output});
        let manifest = json!({"capabilities": [capability], "tools": [tool]});
        cli.add(command, crate::support::guests::wasm("guest-probe"), manifest);
    }
    let tools = Client::connect(&cli).ask("tools/list", json!({}))["tools"].take();
    for (tool, (command, _, hints)) in tools.as_array().unwrap().iter().zip(cases) {
        let given = ["readOnlyHint", "destructiveHint", "openWorldHint"]
            .map(|it| tool["annotations"][it].clone());
        assert_eq!((&tool["title"], given), (&json!(command), hints.map(Value::from)));
        assert!(tool.get("outputSchema").is_none());
    }
}

#[test]
fn arguments_and_declared_results_are_checked() {
    let cli = Chattree::new();
    let mut tool = with_amount();
    let payload = json!({"properties": {"amount": {"maximum": 9, "format": "int8"}}});
    tool["outputSchema"] = json!({"type": "object", "properties": {"payload": payload}});
    cli.add_echo_tool(tool);
    let mut client = Client::connect(&cli);
    let schema = client.ask("tools/list", json!({}))["tools"][0]["outputSchema"].take();
    let listed = &schema["properties"]["data"]["properties"]["payload"];
    assert_eq!(listed["properties"]["amount"], json!({"maximum": 9}));
    let mut call = |arguments: Value| {
        client.ask("tools/call", json!({"name": "echo", "arguments": arguments}))
    };

    assert_eq!(
        call(json!({"amount": "3"}))["structuredContent"]["data"]["payload"],
        json!({"amount": 3})
    );
    let refused = call(json!({"amount": "many"}));
    assert!(refused["isError"] == true && text(&refused).contains("`amount`"), "{refused}");
    let misfit = call(json!({"amount": 10}));
    assert!(misfit["isError"] == true && text(&misfit).contains("10"), "{misfit}");
    assert_contains(&misfit["content"][1]["text"], "the call was made");
    assert_contains(text(&call(json!({"input": "/echo a button's line"}))), "a button's line");
}

#[test]
fn small_files_come_inline_and_all_outlive_the_process() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({"capabilities": ["files.write"]}));
    let mut client = Client::connect(&cli);
    let png = b"\x89PNG\r\n\x1a\n";
    let mut attached = |name: &str, content: &[u8]| client.call("probe", attach(name, content));

    let picture = attached("chart.jpg", png);
    assert_eq!(
        blocks(&picture, "image"),
        [&json!({"type": "image", "mimeType": "image/png", "data": BASE64_STANDARD.encode(png)})]
    );
    assert_eq!(blocks(&attached("tune.wav", b"RIFF"), "audio")[0]["data"], "UklGRg==");
    assert_eq!(blocks(&attached("list.csv", b"a,b"), "resource")[0]["resource"]["text"], "a,b");
    for (name, content) in
        [("fake.png", &b"text"[..]), ("long.txt", &[b'x'; 70_000]), ("a.zip", b"PK")]
    {
        let kinds: Vec<_> = attached(name, content)["content"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["type"].clone())
            .collect();
        assert_eq!(kinds, ["text", "resource_link", "text"], "{name}");
    }

    drop(client);
    let path =
        blocks(&picture, "text")[1]["text"].as_str().unwrap().split(" is at ").nth(1).unwrap();
    assert_eq!(std::fs::read(path).unwrap(), png);
    let uri = &blocks(&picture, "resource_link")[0]["uri"];
    let read = Client::connect(&cli).ask("resources/read", json!({"uri": uri}));
    assert_eq!(read["contents"][0]["blob"], BASE64_STANDARD.encode(png));
}

#[test]
fn cards_alerts_and_confirmations_are_in_the_result_even_of_a_crash() {
    let cli = Chattree::with_shared_cache();
    cli.add_probe(json!({"capabilities": ["ui.components"]}));
    let button = json!({"label": "Wipe", "action": {"Command": "/probe []"}, "style": "Danger", "confirm": "Really all?"});
    let steps = json!([
        ["ui.render", {"title": "Stock", "hide_text": false, "elements": [{"Buttons": [button]}]}],
        ["ui.show-alert", {"message": "Running low", "severity": "Warning"}],
        ["trap"],
    ]);
    let result = Client::connect(&cli).call("probe", steps);
    assert!(text(&result).contains("crashed") && !text(&result).contains("backtrace"), "{result}");
    assert_contains(&result["content"][1]["text"], "confirm first: Really all?");
    assert_eq!(result["content"][2]["text"], "Alert: Running low");
}

#[test]
fn a_long_call_reports_progress() {
    let (cli, gate) = (Chattree::new(), Gate::new());
    cli.add_relay();
    let mut client = Client::connect(&cli);
    let call = json!({"name": "relay", "arguments": {"input": gate.text()}, "_meta": {"progressToken": "p"}});
    let id = client.send("tools/call", call);
    let held = gate.hold();
    let [first, second] =
        [(); 2].map(|()| client.wait_for("method", "notifications/progress")["params"].take());
    assert!(
        first["progressToken"] == "p" && first["progress"].as_f64() < second["progress"].as_f64()
    );
    held.release();
    assert_contains(text(&client.result(id)), "released");
}
