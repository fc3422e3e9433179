use std::error::Error as _;

use chattree_host::Request as Call;
use chattree_server::http::{Request, Response, header};
use chattree_server::{Error, ResponseBody, Service, Token, wire};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::{echo, jotter};
use crate::support::{TestHost, assert_contains};

const TOKEN: &str = "sixteen-characters";

fn get(path: &str) -> Request<String> {
    Request::get(path).body(String::new()).unwrap()
}

fn invoke(line: &str) -> Request<String> {
    Request::post("/v1/invoke").body(json!({"line": line}).to_string()).unwrap()
}

async fn read(response: Response<ResponseBody>) -> (u16, Value) {
    let status = response.status().as_u16();
    (status, serde_json::from_slice(&response.into_body().bytes().await.unwrap()).unwrap())
}

#[tokio::test]
async fn a_request_is_answered_in_process_as_a_tower_service() {
    let host = TestHost::new();
    host.add(&echo(json!({}))).await;
    let mut service = Service::builder(&host).build().trusted();
    let mut call = |request| tower_service::Service::call(&mut service, request);

    let answer = read(call(invoke("/echo hi")).await.unwrap()).await;
    assert_eq!(answer, (200, json!({"type": "text", "text": "hi", "audience": "user"})));
    let (status, failure) = read(call(invoke("/absent")).await.unwrap()).await;
    assert_eq!((status, &failure["error"]["code"]), (404, &json!("not-found")));
}

#[tokio::test]
async fn only_the_trusted_service_does_without_the_token() {
    let host = TestHost::new();
    let status = async |service: &Service, token: &str| {
        let mut request = get("/v1/plugins");
        let credential = format!("Bearer {token}").parse().unwrap();
        request.headers_mut().insert(header::AUTHORIZATION, credential);
        service.handle(request).await.status()
    };
    let service = Service::builder(&host).token(Token::new(TOKEN).unwrap()).build();
    assert_eq!(status(&service, TOKEN).await, 200);
    assert_eq!(status(&service.trusted(), "wrong").await, 200);
    assert_eq!(status(&service, "wrong").await, 401);

    let without_token = Service::builder(&host).build();
    assert_eq!(status(&without_token, "").await, 401);
    assert_eq!(without_token.handle(get("/health")).await.status(), 200);
}

#[tokio::test]
async fn a_trusted_service_still_asks_for_the_token_on_a_socket() {
    let host = TestHost::new();
    let service = Service::builder(&host).build().trusted();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let listening = service.clone();
    let server =
        tokio::spawn(async move { listening.listen(listener, std::future::pending()).await });

    let (mut stream, mut answer) = (TcpStream::connect(address).await.unwrap(), String::new());
    stream.write_all(b"GET /v1/plugins HTTP/1.0\r\n\r\n").await.unwrap();
    stream.read_to_string(&mut answer).await.unwrap();
    drop(stream);
    service.shutdown();
    server.await.unwrap();
    assert_contains(answer, "401 Unauthorized");
}

#[tokio::test]
async fn events_come_one_to_a_chunk_until_shutdown() {
    let host = TestHost::new();
    let service = Service::builder(&host).build().trusted();
    let mut events = service.handle(get("/v1/events")).await.into_body();
    host.add(&echo(json!({}))).await;

    assert_eq!(events.chunk().await.unwrap().unwrap(), "id: 0\n\n");
    let chunk = events.chunk().await.unwrap().unwrap();
    assert_eq!(chunk, "event: pluginsChanged\ndata: {\"type\":\"pluginsChanged\"}\nid: 0.1\n\n");
    service.shutdown();
    assert_eq!(events.chunk().await.unwrap(), None);
}

#[test]
fn a_token_file_that_cannot_be_made_keeps_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let error = Token::for_home(&folder.path().join("absent")).unwrap_err();
    assert!(error.source().unwrap().is::<std::io::Error>(), "{error:?}");
    assert!(matches!(Token::new("short"), Err(Error::InvalidToken)));
}

/// The host stores outcomes with its own `to_json`, and `chattree tasks` prints both kinds.
#[tokio::test]
async fn results_and_failures_are_written_as_the_host_stores_them() {
    let host = TestHost::new();
    host.install(&jotter()).await.unwrap();
    let probe = host.probe(&["files.write"]).await;
    let output = json!({"content": {"Text": "ready"}, "files": [{"$step": [0, "/Ok/handle"]}], "audience": "User"});
    let denial = json!({"plugin_id": "", "action": "a", "missing_capabilities": ["files.read"]});
    let calls = [
        Call::line("/jot"),
        Call::line("/jot x"),
        Call::line("/absent"),
        probe.request(json!([])),
        probe.request(json!([["files.write", "a.md", b"# Hi"], ["return", {"Ok": output}]])),
        probe.request(
            json!([["files.read", "f"], ["return", {"Err": {"PermissionDenied": denial}}]]),
        ),
    ];
    let mut kinds = Vec::new();
    for call in calls {
        let (written, stored) = match host.invoke(call).await {
            Ok(output) => (json!(wire::Output::from(&output)), output.to_json()),
            Err(error) => (json!(wire::Failure::from(&error)), error.to_json()),
        };
        assert_eq!(written.to_string(), stored.to_string());
        kinds.push(stored["files"][0].get("name").unwrap_or(&stored["type"]).clone());
    }
    assert_eq!(kinds, ["card", "text", "error", "data", "a.md", "permissionDenied"]);
}
