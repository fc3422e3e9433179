use serde_json::{Value, json};

use crate::assistant::input;
use crate::cli::resident::{attach, node, returning};
use crate::cli::{BINARY, Chattree, finish};
use crate::mcp::questions::{home, order, was_granted};
use crate::serve::Server;
use crate::support::{assert_contains, repository};

/// The scenarios for what we offer, as a client of each version runs them. The others are for prompts,
/// completion, logging, sampling, roots, tasks, resources with fixed addresses, forms with fixed keys,
/// and schemas that keep their `$defs`.
const SCENARIOS: [(&[&str], &[&str]); 3] = [
    (
        &["2025-11-25", "2026-07-28"],
        &[
            "tools-list",
            "tools-call-simple-text",
            "tools-call-image",
            "tools-call-audio",
            "tools-call-embedded-resource",
            "tools-call-mixed-content",
            "tools-call-error",
            "tools-call-with-progress",
            "server-sse-multiple-streams",
            "resources-list",
            "dns-rebinding-protection",
        ],
    ),
    (
        &["2025-11-25"],
        &[
            "server-initialize",
            "server-session-lifecycle",
            "ping",
            "tools-call-elicitation",
            "server-sse-polling",
        ],
    ),
    (
        &["2026-07-28"],
        &[
            "server-stateless",
            "sep-2164-resource-not-found",
            "caching",
            "http-header-validation",
            "input-required-result-request-state",
            "input-required-result-multi-round",
            "input-required-result-missing-input-response",
            "input-required-result-result-type",
            "input-required-result-unsupported-methods",
            "input-required-result-tampered-state",
            "input-required-result-ignore-extra-params",
            "input-required-result-validate-input",
        ],
    ),
];

/// Checks within those scenarios for what we do not offer: a tool that needs sampling, prompts, a tool
/// that closes its own stream, and taking an answer without the `requestState` of its question.
const NOT_OFFERED: [&str; 5] = [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2549-prompts-list-caching-hints",
    "server-sse-disconnect-resume",
    "sep-2322-ignore-unexpected-params",
];

/// Has a client make calls with a question, a picture and an `outputSchema`, over both transports.
fn check_client(modes: &[&str], run: impl Fn(&Chattree, &str) -> Value) {
    let cli = home();
    cli.add_echo_tool(json!({"outputSchema": {"type": "object", "required": ["payload"]}}));
    cli.add(
        "files",
        crate::support::guests::wasm("guest-probe"),
        json!({"capabilities": ["files.write"]}),
    );
    let server = Server::start(&cli);
    let servers = [
        json!({"command": BINARY, "args": ["mcp", "--home", cli.home()]}),
        json!({"url": format!("http://{}/v1/mcp", server.address), "token": server.token}),
    ];
    for (mode, (at, server)) in
        modes.iter().flat_map(|mode| servers.iter().enumerate().map(move |it| (mode, it)))
    {
        let calls = json!([
            {"name": "probe", "arguments": input(order(&format!("{mode} {at}")))},
            {"name": "files", "arguments": input(attach("a.png", b"\x89PNG"))},
            {"name": "echo", "arguments": {"n": 1}},
        ]);
        let seen = run(&cli, &json!({"server": server, "mode": mode, "calls": calls}).to_string());
        assert_eq!(seen["questions"].as_array().unwrap().len(), 1, "{mode} {server}: {seen}");
        assert_contains(&seen["questions"][0], "chat.history.read");
        assert!(was_granted(&seen["results"][0]), "{mode} {server}: {seen}");
        assert_eq!(seen["results"][1]["content"][2]["mimeType"], "image/png");
        assert_eq!(seen["results"][2]["structuredContent"]["data"]["payload"], json!({"n": 1}));
    }
}

#[test]
#[ignore = "interop"]
fn the_typescript_clients_are_asked_over_both_transports() {
    check_client(&["sdk-1", "legacy", "2026-07-28"], |cli, job| {
        node(cli, include_str!("asking.mjs"), &[job])
    });
}

#[test]
#[ignore = "interop"]
fn the_python_client_is_asked_over_both_transports() {
    check_client(&["legacy", "auto", "2026-07-28"], |cli, job| {
        let mut python = cli.program(repository().join("target/interop/python/bin/python"));
        let printed = finish(python.args(["-c", include_str!("asking.py"), job]), "").expect(0);
        serde_json::from_str(&printed.stdout).unwrap()
    });
}

/// The steps of a tool that attaches these files.
fn attaching(files: &[(&str, &[u8])]) -> Value {
    let handles: Value =
        (0..files.len()).map(|step| json!({"$step": [step, "/Ok/handle"]})).collect();
    let output = json!({"content": {"Text": "here"}, "files": handles, "audience": "User"});
    let writes = files.iter().map(|(name, content)| json!(["files.write", name, content]));
    writes.chain([json!(["return", {"Ok": output}])]).collect()
}

/// A web server that takes long enough for three reports of progress.
fn slow_url() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        listener.incoming().for_each(|_open| std::thread::sleep(std::time::Duration::from_secs(4)));
    });
    url
}

#[test]
#[ignore = "interop"]
fn the_conformance_suite_passes_behind_a_proxy() {
    let (picture, text) = (("a.png", &b"\x89PNG"[..]), ("a.txt", &b"text"[..]));
    let fetch =
        json!(["network.send", {"method": "GET", "url": slow_url(), "headers": [], "body": []}]);
    let tool = |name: &str| json!({"name": name, "description": "", "input_schema": "{}"});
    // Each call registers another tool, and leaves the rest of the steps to the next.
    let add_a_tool = ["a", "b", "c", "d"].iter().fold(json!([]), |later, name| {
        json!([["tools.register-tool", tool(name), 98], ["script", 1, later]])
    });
    let asking = ["elicitation", "request_state", "multi_round", "tampered_state"];
    let tools = [
        ("test_trigger_tool_change".to_owned(), add_a_tool),
        ("test_simple_text".into(), attaching(&[])),
        ("test_image_content".into(), attaching(&[picture])),
        ("test_audio_content".into(), attaching(&[("a.wav", b"RIFF")])),
        ("test_embedded_resource".into(), attaching(&[text])),
        ("test_multiple_content_types".into(), attaching(&[picture, text])),
        ("test_error_handling".into(), json!([["return", {"Err": {"Failed": "no luck"}}]])),
        ("test_tool_with_progress".into(), json!([fetch])),
        ("test_elicitation".into(), attaching(&[])),
        ("test_streaming_elicitation".into(), attaching(&[])),
        ("test_logging_tool".into(), attaching(&[])),
    ];
    let asking = asking.map(|name| (format!("test_input_required_result_{name}"), attaching(&[])));
    let mut steps = vec![returning(99, json!({"Ask": "Sure?"}))];
    for matcher in [
        "test_elicitation",
        "test_streaming*",
        "test_input_required*",
        "test_input_required_result_multi*",
    ] {
        steps.push(json!(["hooks.subscribe", "PreToolUse", matcher, 99]));
    }
    for (handler, (name, script)) in (1..).zip(tools.into_iter().chain(asking)) {
        steps.extend([
            json!(["tools.register-tool", tool(&name), handler]),
            json!(["script", handler, script]),
        ]);
    }
    let cli = Chattree::with_shared_cache();
    let capabilities =
        ["tools.register", "hooks.subscribe", "files.write", "network.http", "network.local"];
    cli.add_extension("suite", &capabilities, steps.into());
    let server = Server::start(&cli);

    let mut scenarios = Vec::new();
    for (versions, names) in SCENARIOS {
        scenarios.extend(
            versions.iter().flat_map(|version| names.iter().map(move |name| [version, name])),
        );
    }
    let job = json!({"address": server.address, "token": server.token, "scenarios": scenarios});
    let checks = node(&cli, include_str!("conformance.mjs"), &[&job.to_string()]);
    let with =
        |status: &'static str| checks.as_array().unwrap().iter().filter(move |it| it[0] == status);
    println!("{} checks of {} runs passed", with("SUCCESS").count(), scenarios.len());
    let failed: Vec<_> = with("FAILURE").chain(with("WARNING")).collect();
    assert!(failed.iter().map(|check| &check[1]).eq(NOT_OFFERED), "{failed:#?}");
}
