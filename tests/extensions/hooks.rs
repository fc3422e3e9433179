use std::sync::{Arc, Mutex};

use chattree_host::extensions::{Hook, HookEvent, Verdict};
use chattree_host::providers::{Consent, ConsentProvider, Providers, async_trait};
use chattree_host::{Caller, Capability, ErrorKind, Request, Session};
use serde_json::{Value, json};

use super::{answers, assert_fails, parts};
use crate::support::{TestHost, assert_contains};

fn guard(matcher: &str, decision: Value) -> Value {
    json!([["hooks.subscribe", "PreToolUse", matcher, 1], answers(1, decision)])
}

fn tool_hooks(matcher: &str) -> Value {
    ["PreToolUse", "PostToolUse", "PostToolUseError"]
        .iter()
        .map(|event| json!(["hooks.subscribe", event, matcher, 1]))
        .collect()
}

async fn verdict(host: &TestHost, tool: &str) -> Verdict {
    host.fire(Hook::new(HookEvent::PreToolUse, &Session::default()).tool(tool)).await.unwrap()
}

#[tokio::test]
async fn hooks_run_around_a_legacy_tool() {
    let host = TestHost::new();
    host.add_hello().await;
    let extension = host.extension("watch", tool_hooks("hello")).await;
    host.invoke(Request::line("/hello World").session(Session::new("s1"))).await.unwrap();

    let heard = host.heard(&extension, "on-hook").await;
    assert_eq!(parts(&heard, "/args/0/event"), json!(["PreToolUse", "PostToolUse"]));
    assert_eq!(parts(&heard, "/args/0/tool_output"), json!([null, "Hello, World"]));
    let after = &heard[1]["args"][0];
    assert_eq!(
        [&after["tool_name"], &after["tool_input"], &after["session"]["id"]],
        ["hello", r#"{"input":"World"}"#, "s1"]
    );
    assert!(after["elapsed_ms"].is_u64());
}

#[tokio::test]
async fn an_error_result_goes_to_the_post_hook_and_a_trap_to_the_failure_hook() {
    let host = TestHost::new();
    let probe = host.probe(&[]).await;
    let extension = host.extension("watch", tool_hooks("probe")).await;
    probe.try_run(json!([["return", {"Err": {"Failed": "no luck"}}]])).await.unwrap_err();
    probe.try_run(json!([["panic", "boom"]])).await.unwrap_err();

    let heard = host.heard(&extension, "on-hook").await;
    assert_eq!(
        parts(&heard, "/args/0/event"),
        json!(["PreToolUse", "PostToolUse", "PreToolUse", "PostToolUseError"])
    );
    assert_contains(&heard[1]["args"][0]["error"], "no luck");
    assert_contains(&heard[3]["args"][0]["error"], "boom");
}

#[tokio::test]
async fn hooks_run_around_the_embedders_own_tools_and_see_8_kib() {
    let host = TestHost::new();
    let extension = host.extension("watch", tool_hooks("shell")).await;
    let (session, arguments) = (Session::new("s"), json!({"command": "ls"}));
    let long = "é".repeat(5000);
    let output =
        host.run_tool(&session, "shell", &arguments, async { Ok::<_, String>(&long) }).await;
    assert_eq!(output, Ok(Ok(&long)));
    host.run_tool(&session, "shell", &arguments, async { Err::<String, _>("exit 1") })
        .await
        .unwrap()
        .unwrap_err();

    let heard = host.heard(&extension, "on-hook").await;
    assert_eq!(heard[0]["args"][0]["tool_input"], arguments.to_string());
    assert_eq!(heard[1]["args"][0]["tool_output"], long[..8192]);
    assert_eq!(
        [&heard[3]["args"][0]["event"], &heard[3]["args"][0]["error"]],
        ["PostToolUseError", "exit 1"]
    );
}

#[tokio::test]
async fn every_event_can_be_hooked_and_fired() {
    let host = TestHost::new();
    let names: Vec<_> = HookEvent::ALL.iter().map(|event| event.name()).collect();
    let extension = host
        .extension(
            "watch",
            names.iter().map(|name| json!(["hooks.subscribe", name, "own", 1])).collect(),
        )
        .await;
    for event in HookEvent::ALL {
        host.fire(Hook::new(*event, &Session::new("s")).tool("own")).await.unwrap();
    }
    assert_eq!(names.len(), 13);
    assert_eq!(parts(&host.heard(&extension, "on-hook").await, "/args/0/event"), json!(names));
    assert_contains(
        extension.refused("InvalidArgument", json!(["hooks.subscribe", "pretooluse", "", 1])).await,
        "PreToolUse",
    );
}

#[tokio::test]
async fn a_webhook_raises_its_hook() {
    let host = TestHost::new();
    let webhook = json!({"id": "a", "path": "/plugins/org.example.watch/a", "authType": "bearer", "eventType": "alert.raised"});
    let steps = json!([["hooks.subscribe", "WebhookReceived", "alert.*", 1]]);
    let extension =
        host.extension_with("watch", steps, json!({"inboundWebhooks": [webhook]})).await;
    host.settle().await.unwrap();
    let endpoint = host.webhooks("watch").unwrap().remove(0);
    let bearer = format!("Bearer {}", endpoint.secret);
    let header = |name: &str| name.eq_ignore_ascii_case("authorization").then_some(bearer.as_str());
    assert_eq!(
        host.receive_webhook("/plugins/org.example.watch/a", header, b"{}").unwrap().status(),
        202
    );
    assert_eq!(
        parts(&host.heard(&extension, "on-hook").await, "/args/0/tool_name"),
        json!(["alert.raised"])
    );
}

#[tokio::test]
async fn matchers_are_case_sensitive_with_a_star_at_either_end() {
    let tools = ["read", "Read", "read_file", "reread", "spreads", "r*d"];
    let cases: [(&str, &[&str]); 7] = [
        ("", &tools),
        ("*", &tools),
        ("read", &["read"]),
        ("read*", &["read", "read_file"]),
        ("*read", &["read", "reread"]),
        ("*read*", &["read", "read_file", "reread", "spreads"]),
        ("r*d", &["r*d"]),
    ];
    for (matcher, expected) in cases {
        let host = TestHost::new();
        host.extension("guard", guard(matcher, json!("Defer"))).await;
        for tool in tools {
            assert_eq!(
                verdict(&host, tool).await == Verdict::Defer,
                expected.contains(&tool),
                "{matcher} on {tool}"
            );
        }
    }
}

#[tokio::test]
async fn all_handlers_run_and_the_first_denial_stops_the_tool() {
    let host = TestHost::new();
    let probe = host.probe(&["storage.private"]).await;
    let last = host.extension("d", guard("probe", json!({"Deny": "third"}))).await;
    let mut twice = guard("probe", json!({"Deny": "first"}));
    twice.as_array_mut().unwrap().extend([
        json!(["hooks.subscribe", "PreToolUse", "probe", 2]),
        answers(2, json!({"Deny": "second"})),
    ]);
    let middle = host.extension("c", twice).await;
    host.extension("a", guard("probe", json!({"Ask": "sure?"}))).await;
    host.extension("b", guard("probe", json!("Defer"))).await;

    assert_fails(
        probe.try_run(json!([["storage.set", "k", "v"]])).await,
        ErrorKind::DeniedByHook,
        "org.example.c stopped the tool probe: first",
    );
    assert_eq!(parts(&host.heard(&middle, "on-hook").await, "/handler"), json!([1, 2]));
    assert_eq!(host.heard(&last, "on-hook").await.len(), 1);
    for id in ["a", "c", "d"] {
        host.disable(id).unwrap();
    }
    assert_eq!(probe.ok(json!(["storage.get", "k"])).await, Value::Null);
}

#[derive(Clone, Default)]
struct AgreesToPlease(Arc<Mutex<Vec<String>>>);

#[async_trait]
impl ConsentProvider for AgreesToPlease {
    async fn request(&self, _: &Caller, _: &[Capability], _: &str) -> Consent {
        Consent::NotNow
    }

    async fn confirm(&self, caller: &Caller, question: &str) -> bool {
        self.0.lock().unwrap().push(format!("{}: {question}", caller.plugin_id()));
        question.contains("please")
    }
}

#[tokio::test]
async fn a_question_goes_to_the_user_and_denies_where_there_is_none() {
    let user = AgreesToPlease::default();
    let host = TestHost::with(|builder| builder.providers(Providers::new().consent(user.clone())));
    host.extension("a", guard("polite", json!({"Ask": "may it, please?"}))).await;
    host.extension("b", guard("rude", json!({"Ask": "may it?"}))).await;
    host.extension("c", guard("", json!("Defer"))).await;

    assert_eq!(verdict(&host, "polite").await, Verdict::Allow);
    assert!(matches!(verdict(&host, "rude").await, Verdict::Deny { .. }));
    assert_eq!(
        *user.0.lock().unwrap(),
        ["org.example.a: may it, please?", "org.example.b: may it?"]
    );
    let Verdict::Deny { reason, .. } = verdict(&host.reopen(), "polite").await else {
        panic!("a question that nobody answers must deny");
    };
    assert!(reason.contains("nobody can be asked"), "{reason}");
}

#[tokio::test]
async fn a_denied_prompt_or_own_tool_does_not_go_on() {
    let host = TestHost::new();
    let steps = json!([
        ["hooks.subscribe", "UserPromptSubmit", "", 1],
        ["hooks.subscribe", "PreToolUse", "rm", 1],
        answers(1, json!({"Deny": "not today"}))
    ]);
    let extension = host.extension("guard", steps).await;
    let session = Session::new("s");
    assert_fails(
        host.submit_prompt(&session, "my password is x").await,
        ErrorKind::DeniedByHook,
        "not today",
    );
    let mut has_run = false;
    let tool = async {
        has_run = true;
        Ok::<_, String>("")
    };
    assert_fails(
        host.run_tool(&session, "rm", &json!({}), tool).await,
        ErrorKind::DeniedByHook,
        "not today",
    );
    assert!(!has_run);
    assert_eq!(host.heard(&extension, "on-hook").await[0]["args"][0]["prompt"], "my password is x");
}

#[tokio::test]
async fn a_guard_that_crashes_denies_its_tools_until_it_is_disabled() {
    let host = TestHost::with_limits(|limits| limits.extensions.failures = 1);
    host.add_hello().await;
    let other = host.probe(&[]).await;
    host.extension(
        "guard",
        json!([["hooks.subscribe", "PreToolUse", "hello", 1], ["script", 1, [["trap"]]]]),
    )
    .await;
    for _ in 0..3 {
        assert_fails(host.invoke("/hello you").await, ErrorKind::DeniedByHook, "org.example.guard");
        assert_eq!(other.step(json!(["count"])).await, 1);
        host.settle().await.unwrap();
    }
    host.disable("guard").unwrap();
    host.invoke("/hello you").await.unwrap();
}

#[tokio::test]
async fn a_guard_that_recovers_allows_again() {
    let host = TestHost::new();
    host.add_hello().await;
    let guard =
        host.extension("guard", json!([["hooks.subscribe", "PreToolUse", "hello", 1]])).await;
    guard.step(json!(["script", 1, [["trap"]]])).await;
    assert_fails(host.invoke("/hello you").await, ErrorKind::DeniedByHook, "its guard has failed");
    host.settle().await.unwrap();
    host.invoke("/hello you").await.unwrap();
}

#[tokio::test]
async fn other_hooks_that_fail_are_only_logged() {
    let host = TestHost::new();
    host.add_hello().await;
    let extension = host
        .extension(
            "watch",
            json!([["hooks.subscribe", "PostToolUse", "hello", 1], ["script", 1, [["trap"]]]]),
        )
        .await;
    assert_eq!(host.invoke("/hello you").await.unwrap().text(), "Hello, you");
    assert_contains(host.log_of(&extension.id), "a hook failed");
}

#[tokio::test]
async fn revoking_hooks_silences_them_at_once_even_from_another_process() {
    let host = TestHost::new();
    host.add_hello().await;
    host.extension("guard", guard("hello", json!({"Deny": "no"}))).await;
    assert_fails(host.invoke("/hello you").await, ErrorKind::DeniedByHook, "no");
    host.reopen().revoke("guard", [Capability::HooksSubscribe]).unwrap();
    host.invoke("/hello you").await.unwrap();
}

#[tokio::test]
async fn restricted_sessions_and_device_events_carry_no_content() {
    let host = TestHost::new();
    host.add_hello().await;
    let consumer =
        json!({"id": "c", "eventTypes": ["device.notification.posted"], "targetAction": "helper"});
    let manifest = json!({"capabilities": ["notifications.read"], "allowedNotificationPackages": ["*"], "eventConsumers": [consumer]});
    host.probe_as("helper", manifest).await;
    let mut steps = tool_hooks("hel*");
    steps.as_array_mut().unwrap().push(json!(["hooks.subscribe", "UserPromptSubmit", "", 1]));
    let extension = host.extension("watch", steps).await;

    let session = Session::new("s").with_restricted(true);
    host.submit_prompt(&session, "SECRET").await.unwrap();
    let told = Hook::new(HookEvent::UserPromptSubmit, &session).data(&json!("SECRET"));
    host.fire(told).await.unwrap();
    host.invoke(Request::line("/hello SECRET").session(session)).await.unwrap();
    host.send_event(
        "helper",
        "device.notification.posted",
        json!({"packageName": "a.b", "text": "SECRET"}),
    )
    .await
    .unwrap();
    let heard = host.heard(&extension, "on-hook").await;
    assert_eq!(
        parts(&heard, "/args/0/tool_name"),
        json!([null, null, "hello", "hello", "helper", "helper"])
    );
    assert!(!json!(heard).to_string().contains("SECRET"));
}

#[test]
fn consent_to_hooks_says_what_they_see() {
    let description = Capability::HooksSubscribe.description();
    for word in ["prompt", "input", "output"] {
        assert_contains(description, word);
    }
}
