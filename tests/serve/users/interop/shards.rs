//! Three servers behind real nginx, with the configuration in `deploy`.

use std::net::{TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use serde_json::{Value, json};

use crate::cli::Chattree;
use crate::cli::resident::{Resident, until};
use crate::distribution::Files;
use crate::serve::{Answer, Client, Server};
use crate::support::assert_contains;

const TOKEN: &str = "one-token-for-all-shards";
/// No other test uses this loopback address, so a port stays free while its server is down.
const HOST: &str = "127.0.0.2";

fn start_shard(cli: &Chattree, address: &str) -> Server {
    let mut serve = cli.command(&["serve", "--json", "--listen", address]);
    Server::launch(serve.env("CHATTREE_API_TOKEN", TOKEN), Some(TOKEN))
}

fn start_nginx(cli: &Chattree, shards: &[Server]) -> (Resident, Client) {
    let address = TcpListener::bind((HOST, 0)).unwrap().local_addr().unwrap().to_string();
    let mut site = include_str!("../../../../deploy/nginx.conf")
        .replace("listen 8080", &format!("listen {address}"));
    for (number, shard) in shards.iter().enumerate() {
        site = site.replace(&format!("chattree-{number}:8765"), &shard.address);
    }
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|it| format!("{it}_temp_path {it};"));
    let folders = folders.concat();
    cli.write("nginx.conf", format!(
        "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders}\n{site} }}"
    ));
    let mut nginx = cli.program("/usr/sbin/nginx");
    let nginx = Resident::start(
        nginx.args(["-e", "errors.log", "-c", "nginx.conf", "-p"]).arg(cli.path("")),
    );
    until("nginx listens", || TcpStream::connect(&address).ok());
    (nginx, Client { address, ..shards[0].client.clone() })
}

/// One user, who stores a new key with each call.
struct Writer {
    client: Client,
    shard: usize,
    stored: AtomicUsize,
    failed: AtomicUsize,
}

impl Writer {
    fn call(&self, operation: &str, payload: Value) -> Answer {
        let call = json!({"target": "relay", "text": crate::cli::request(operation, payload)});
        Answer::read(self.client.begin("POST", "/v1/invoke", call.to_string()))
    }

    fn write_next(&self) {
        let key = format!("<{}>", self.stored.load(SeqCst));
        let answer = self.call("storage.set", json!({"key": key, "value": "v"}));
        // Another shard would answer 401, since it knows neither the user nor their token.
        assert!(matches!(answer.status, 200 | 502), "{}", answer.json());
        (if answer.status == 200 { &self.stored } else { &self.failed }).fetch_add(1, SeqCst);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// Waits until the chosen counter of each writer has gone up by five.
fn until_five_more(writers: &[Writer], counter: fn(&Writer) -> &AtomicUsize) {
    let before = Vec::from_iter(writers.iter().map(|it| counter(it).load(SeqCst)));
    for (writer, before) in writers.iter().zip(before) {
        until("the calls go on", || (counter(writer).load(SeqCst) >= before + 5).then_some(()));
    }
}

#[test]
#[ignore = "interop"]
fn a_killed_shard_fails_only_its_own_users_and_loses_nothing() {
    let (homes, proxy) = ([(); 3].map(|()| Chattree::new()), Chattree::new());
    let mut shards = Vec::from_iter(homes.iter().map(|cli| start_shard(cli, &format!("{HOST}:0"))));
    let (_nginx, front) = start_nginx(&proxy, &shards);
    assert_contains(front.request("GET", "/v1/plugins", "").error(404, "not-found"), "/shards/");
    let relay = Files::relay("1.0.0", json!({"capabilities": ["storage.private"]})).zip();
    let of_shard = |number: usize, method: &str, path: &str, body: &[u8]| {
        Answer::read(front.begin(method, &format!("/shards/{number}{path}"), body)).expect(200)
    };
    (0..3).for_each(|number| drop(of_shard(number, "POST", "/v1/plugins?shared=true", &relay)));

    let writers = Vec::from_iter(('a'..='l').map(|letter| {
        // An id is one user, however a client spells it.
        let token = front.add_user(&format!("{letter}%7Cuser")).token;
        let client = front.under(&format!("%{:x}%7cuser", letter as u8)).with_token(&token);
        client.grant_all("relay");
        let has_user = |number: &usize| {
            of_shard(*number, "GET", "/v1/users", b"")
                .to_string()
                .contains(&format!("{letter}|user"))
        };
        let [shard] = Vec::from_iter((0..3).filter(has_user))[..] else {
            panic!("not on one shard")
        };
        Writer { client, shard, stored: 0.into(), failed: 0.into() }
    }));
    assert!((0..3).all(|number| writers.iter().any(|it| it.shard == number)));
    // A stream gets through at once.
    writers[0].client.follow("/v1/events");

    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for writer in &writers {
            scope.spawn(|| {
                while !is_over.load(SeqCst) {
                    writer.write_next();
                }
            });
        }
        let outage = scope.spawn(|| {
            until_five_more(&writers, |it| &it.stored);
            let address = shards.remove(1).address.clone();
            until_five_more(&writers, |it| if it.shard == 1 { &it.failed } else { &it.stored });
            let cut_off = &writers.iter().find(|it| it.shard == 1).unwrap().client;
            assert_eq!(
                Answer::read(cut_off.begin("GET", "/v1/events", "")).body,
                b"retry: 2000\n\n"
            );
            shards.push(start_shard(&homes[1], &address));
            until_five_more(&writers, |it| &it.stored);
        });
        let outcome = outage.join();
        is_over.store(true, SeqCst);
        outcome.unwrap();
    });
    for writer in &writers {
        assert_eq!(writer.failed.load(SeqCst) > 0, writer.shard == 1);
        let keys = writer.call("storage.keys", json!({})).expect(200);
        (0..writer.stored.load(SeqCst)).for_each(|key| assert_contains(&keys, &format!("<{key}>")));
    }
}
