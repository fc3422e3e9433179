//! Replies that bend the standard, and that curl reads.

use serde_json::{Value, json};

use super::servers::{Server, answer_raw, gzip};
use super::{LOCAL_HTTP, get, host, values};
use crate::support::assert_contains;

/// The result of a request to a server that sends `head`, a blank line and `body`.
async fn fetched(head: &str, body: &[u8]) -> Value {
    let response = [head.as_bytes(), b"\r\n\r\n", body].concat();
    let server = Server::start("https", move |wire| answer_raw(wire, response.clone())).await;
    host().probe(LOCAL_HTTP).await.step(get(&server.url)).await
}

#[tokio::test]
async fn folded_spaced_malformed_and_many_headers_are_read() {
    let cookies = "\r\nSet-Cookie: a=b".repeat(300);
    let head = format!(
        "HTTP/1.1 200\r\nX-Fold: a\r\n\tb\r\nX-Space : c\r\nno colon{cookies}\r\nContent-Length: 2"
    );
    let response = fetched(&head, b"ok").await["Ok"].take();
    assert_eq!([values(&response, "x-fold"), values(&response, "x-space")], [["a b"], ["c"]]);
    assert_eq!((values(&response, "set-cookie").len(), &response["body"]), (300, &json!(b"ok")));
}

#[tokio::test]
async fn hang_up_ends_a_body_only_if_it_has_no_length() {
    assert_eq!(fetched("HTTP/1.0 200 OK", b"all").await["Ok"]["body"], json!(b"all"));
    assert_contains(
        &fetched("HTTP/1.1 200 OK\r\nContent-Length: 9", b"cut").await["Err"],
        "broke off",
    );
}

#[tokio::test]
async fn part_of_a_gzip_file_comes_as_it_was_sent_and_padding_is_ignored() {
    let packed = gzip(b"a line of a log");
    let head = |status| format!("HTTP/1.1 {status}\r\nContent-Encoding: gzip");
    for part in [&packed[..12], &packed[12..]] {
        let response = fetched(&head(206), part).await["Ok"].take();
        assert_eq!(
            (&response["body"], values(&response, "content-encoding")),
            (&json!(part), vec!["gzip"])
        );
    }
    let padded = [&packed[..], &gzip(b"!"), b"\r\n\0"].concat();
    assert_eq!(fetched(&head(200), &padded).await["Ok"]["body"], json!(b"a line of a log!"));
}
