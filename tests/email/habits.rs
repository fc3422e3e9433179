//! What real servers and senders do, beside what the standards ask.

use serde_json::{Value, json};

use super::*;
use crate::support::assert_contains;

async fn ids(probe: &Probe) -> Vec<Value> {
    let mailbox = probe.ok(json!(["email.inbox"])).await;
    mailbox["messages"].as_array().unwrap().iter().map(|mail| mail["id"].clone()).collect()
}

#[tokio::test]
async fn loosely_written_responses_are_read() {
    let (_host, probe, post) = connected().await;
    post.deliver("", "");
    post.answer("STATUS", "* STATUS inbox (MESSAGES 1 UNSEEN 1 ) \r\nTAG OK\r\n");
    post.answer(
        "FETCH",
        "\r\n* METADATA \"\" (/private/ NIL)\r\n* ID (\"name\" NIL)\r\n\
         * 1 FETCH (INTERNALDATE nil  X-ODD ((a) \"(\") FLAGS ($a[ \\Seen ) UID 7 \
         BODY[HEADER.FIELDS (\"SUBJECT\")]<0> \"Subject: \\\"Tea\\\"\" BODY[TEXT]<0> {3}\r\na\0b )\r\nTAG OK\r\n",
    );
    assert_eq!(
        probe.ok(json!(["email.inbox"])).await["messages"],
        json!([{"id": "7", "sender": "", "subject": "\"Tea\"", "date": null, "unread": false, "snippet": "a\0b"}])
    );
}

#[tokio::test]
async fn message_that_another_client_deleted_costs_no_other() {
    let (_host, probe, post) = connected().await;
    (0..2).for_each(|_| post.deliver("", ""));
    post.answer("FETCH", "* 2 FETCH (UID 8 BODY[HEADER] \"\")\r\nTAG NO Some are gone\r\n");
    assert_eq!(ids(&probe).await, ["8"]);
    post.answer("UID FETCH", "TAG NO [EXPUNGEISSUED] It is gone\r\n");
    probe.refused("NotFound", json!(["email.read", "101"])).await;
}

#[tokio::test]
async fn login_takes_the_way_that_the_server_offers() {
    let (_host, probe, post) = connected().await;
    let offer = |ways| {
        post.answer("CAPABILITY", format!("* CAPABILITY LOGINDISABLED {ways}\r\nTAG OK\r\n"))
    };
    for (ways, command) in
        [("AUTH=LOGIN auth=plain", "AUTHENTICATE PLAIN"), ("AUTH=LOGIN", "AUTHENTICATE LOGIN")]
    {
        offer(ways);
        probe.ok(json!(["email.inbox"])).await;
        assert!(post.was_told(command) && !post.was_told("LOGIN"), "{ways}");
    }
    offer("AUTH=XOAUTH2");
    assert_contains(probe.refused("Failed", json!(["email.inbox"])).await, "takes no passwords");
}

#[tokio::test]
async fn login_name_may_differ_from_the_address_which_is_still_the_sender() {
    let host = TestHost::with(|it| with_network(it).mail_user_name(ADDRESS, r"CORP\ada"));
    let (probe, post) = (host.probe(MAIL).await, Post::start(true).await);
    post.state().user = r"CORP\ada".into();
    probe.ok(configure(post.ports(), json!({}))).await;
    probe.ok(send(json!({}))).await;
    assert!(post.was_told(&format!("MAIL FROM:<{ADDRESS}>")));
}

#[tokio::test]
async fn old_id_reads_no_other_message_after_the_inbox_is_numbered_anew() {
    let (host, probe, post) = connected().await;
    post.deliver("", "Subject: before\r\n\r\n");
    assert_eq!(ids(&probe).await, ["101"]);

    post.state().inbox[0].1 = "Subject: after\r\n\r\n".into();
    post.answer("EXAMINE", "* 1 EXISTS\r\n* OK [UIDVALIDITY 9] ok\r\nTAG OK\r\n");
    let restarted = host.reopen_with(with_network);
    let probe = probe.on(&restarted);
    probe.ok(configure(post.ports(), json!({}))).await;
    assert_eq!(ids(&probe).await, ["101-9"]);
    assert_eq!(probe.ok(json!(["email.read", "101-9"])).await["subject"], "after");
    for old in ["101", "101-8"] {
        probe.refused("NotFound", json!(["email.read", old])).await;
    }
}

#[tokio::test]
async fn blank_text_part_gives_way_to_the_html() {
    let (_host, probe, post) = connected().await;
    post.deliver(
        "",
        "Content-Type: multipart/alternative; boundary=b\r\n\r\n--b\r\nContent-Type: text/plain\r\n\r\n \u{200b}\r\n\
         --b\r\nContent-Type: text/html\r\n\r\n<table><tr><td>4<td>9.90</table>\r\n--b--\r\n",
    );
    assert_eq!(probe.ok(json!(["email.read", "101"])).await["body"], "4\t9.90");
    assert_eq!(probe.ok(json!(["email.inbox"])).await["messages"][0]["snippet"], "4 9.90");
    post.deliver("", "Content-Type: text\r\n\r\nNo subtype\r\n");
    assert_eq!(probe.ok(json!(["email.read", "102"])).await["body"], "No subtype");
}
