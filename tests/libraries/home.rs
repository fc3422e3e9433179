use std::error::Error as _;

use chattree_home::{Home, OpenOptions};
use chattree_host::providers::desktop::FixedLocation;
use chattree_host::{ErrorKind, Host, Runtime};
use serde_json::json;

use crate::cli::Chattree;
use crate::support::{Relay, assert_contains};

fn small() -> OpenOptions<'static> {
    OpenOptions::new().runtime(Runtime::builder().call_slots(4).extension_slots(4))
}

fn open(cli: &Chattree) -> Host {
    Home::at(cli.home()).unwrap().open_with(small()).unwrap()
}

fn relay(host: &Host) -> Relay {
    Relay::new(host, host.plugin("relay").unwrap().id().clone())
}

fn install_relay_with_a_secret(cli: &Chattree) {
    cli.relay(json!({"settings": [{"key": "token", "isSecret": true}]}));
    cli.ok(&["install", "./relay"]);
}

#[tokio::test]
async fn the_library_sees_the_commands_configuration_and_secrets() {
    let cli = Chattree::new();
    cli.write("home/config.toml", "time_zone = 'Asia/Kolkata'\nlimits.call.max_timeout_ms = 59000");
    install_relay_with_a_secret(&cli);
    cli.ok(&["config", "relay", "token", "from the command"]);

    assert_eq!(Home::at(cli.home()).unwrap().time_zone(), Some("Asia/Kolkata"));
    let host = open(&cli);
    assert_eq!(host.limits().call.max_timeout_ms, 59_000);
    let read = relay(&host).ok("storage.get", json!({"key": "token"})).await;
    assert_eq!(read["value"], "from the command");
    relay(&host).ok("core.log", json!({"level": "info", "message": "m"})).await;
    assert_contains(host.logs("relay", 1).unwrap().concat(), "+05:30");
}

#[test]
fn the_command_uses_the_key_that_the_library_made() {
    let cli = Chattree::new();
    let host = open(&cli);
    install_relay_with_a_secret(&cli);
    host.set_setting("relay", "token", json!("from the library")).unwrap();
    let reply = cli.reply(&["relay"], "storage.get", json!({"key": "token"}));
    assert_eq!(reply["data"]["value"], "from the library");
}

#[tokio::test]
async fn an_applications_provider_replaces_the_configured_one() {
    let cli = Chattree::new();
    cli.write("home/config.toml", "[location]\nlatitude = 10.5\nlongitude = 0.0");
    cli.relay(json!({"capabilities": ["location.current"]}));
    cli.ok(&["install", "./relay", "--grant-all"]);
    let latitude =
        async |host: Host| relay(&host).ok("location.current", json!({})).await["latitude"].take();

    assert_eq!(latitude(open(&cli)).await, 10.5);
    let options =
        small().providers(|configured| configured.location(FixedLocation::new(20.5, 0.0)));
    assert_eq!(latitude(Home::at(cli.home()).unwrap().open_with(options).unwrap()).await, 20.5);
}

#[test]
fn a_failure_has_the_commands_words_and_keeps_its_source() {
    let cli = Chattree::new();
    cli.write("home/config.toml", "network.root_certificates = ['missing.pem']");
    let error = Home::at(cli.home()).unwrap().open().err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert_eq!(error.to_string(), cli.error(&["list"], 2, "usage"));
    let cause = error.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn the_source_of_a_syntax_error_does_not_quote_the_file() {
    let cli = Chattree::new();
    cli.write("home/config.toml", "[ai.completion]\napi_key = hunter2");
    let error = Home::at(cli.home()).unwrap_err();
    let all = format!("{error} {error:?} {}", error.source().unwrap());
    assert!(all.contains("line 2") && !all.contains("hunter2"), "{all}");
}
