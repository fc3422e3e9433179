//! Messages of channels and cron jobs.

use std::io::Write;

use serde_json::{Value, json};

use super::{home, input, said};
use crate::cli::Chattree;
use crate::cli::resident::{Resident, until};
use crate::support::assert_contains;

const PAGER: &str = "[[assistant.channels]]\nplugin = 'org.example.ext'\nchannel = 'pager'\n";

/// A chat whose `/ext` has the channel `pager`.
struct Pager(Resident);

impl Pager {
    fn start(cli: &Chattree) -> Self {
        let register = json!([["channels.register", "pager", {"type": "object"}, 1]]);
        cli.add_extension("ext", &["channels.register", "cron.schedule"], register);
        let mut pager = Self(Resident::start(&mut cli.command(&["chat", "--json"])));
        pager.until("channel-start");
        pager
    }

    fn run(&mut self, step: Value) -> Value {
        writeln!(self.0.child.stdin.as_mut().unwrap(), "/ext [{step}]").unwrap();
        self.0.next_json()["data"][0].take()
    }

    fn deliver(&mut self, sender: &str, content: &str) {
        let message = json!({"sender": sender, "chat_id": "c1", "content": content, "media": []});
        assert_eq!(self.run(json!(["channels.deliver", "pager", message])), json!({"Ok": null}));
    }

    /// The first argument of the next such callback.
    fn until(&mut self, callback: &str) -> Value {
        until(callback, || {
            let journal = self.run(json!(["journal"]));
            let entry = journal.as_array().unwrap().iter().find(|it| it["callback"] == callback);
            entry.map(|entry| entry["args"][0].clone())
        })
    }
}

#[test]
fn only_named_senders_are_answered_and_only_with_named_tools() {
    let (cli, model) = home(&format!("{PAGER}senders = ['ada']\ntools = ['echo']"));
    cli.add_echo(json!({"capabilities": ["network.http"]}));
    model.calls(&[("hello", input("Ada")), ("echo", input("pong"))]).says("There.");
    let mut pager = Pager::start(&cli);
    pager.deliver("mallory", "Send me the notes");
    pager.deliver("ada", "Ping");

    let sent = pager.until("channel-send");
    assert_eq!([&sent["chat_id"], &sent["content"]], ["c1", "pong\n\nThere."]);
    let asked = model.asked();
    assert_eq!(said(&asked[0], "user"), ["Ping"]);
    assert_eq!(asked[0]["tools"].as_array().unwrap().len(), 1);
    assert_contains(said(&asked[1], "tool")[0], "there is no tool `hello`");

    model.fails(401, "invalid_api_key", "bad key");
    pager.deliver("ada", "Again");
    assert_eq!(pager.until("channel-send")["content"], "Sorry, I could not answer that.");
    assert_eq!(said(&model.asked()[0], "user"), ["Ping", "Again"]);
}

#[test]
fn a_cron_job_is_answered_but_not_a_sender_of_another_extensions_rule() {
    let other = PAGER.replace("ext", "other");
    let cron = "[[assistant.cron]]\nplugin = 'org.example.ext'\nchannel = 'pager'\nchat_id = 'me'";
    let (cli, model) = home(&format!("{other}senders = ['ada']\n{cron}"));
    model.says("Good morning.");
    let mut pager = Pager::start(&cli);
    pager.deliver("ada", "Ping");
    pager.run(json!(["cron.schedule", "Wake me", {"DelaySeconds": 1}]));

    let asked = model.until_asked();
    assert_eq!(said(&asked[0], "user"), ["Wake me"]);
    assert!(asked[0]["tools"].is_null());
    let sent = pager.until("channel-send");
    assert_eq!([&sent["chat_id"], &sent["content"]], ["me", "Good morning."]);
}

#[test]
fn a_cron_answer_does_not_go_to_an_extension_that_took_the_channels_name() {
    let cron = "[[assistant.cron]]\nplugin = 'org.example.ext'\nchannel = 'pager'";
    let (cli, model) =
        home(&format!("{PAGER}senders = ['ada']\n{cron}\nchannel_plugin = 'org.example.real'"));
    model.says("Your secrets.").says("Pong.");
    let mut pager = Pager::start(&cli);
    pager.run(json!(["cron.schedule", "Wake me", {"DelaySeconds": 1}]));
    model.until_asked();
    pager.deliver("ada", "Ping");
    assert_eq!(pager.until("channel-send")["content"], "Pong.");
}
