//! Looking at a package before it is installed.

use serde_json::{Value, json};

use super::Server;
use crate::cli::Chattree;
use crate::distribution::{AUTHOR, Files, STRANGER, Site, version};
use crate::support::assert_contains;

fn to_ask(review: &Value) -> Vec<&Value> {
    let capabilities = review["capabilities"].as_array().unwrap().iter();
    capabilities.filter(|it| it["needsConsent"] == true).map(|it| &it["name"]).collect()
}

#[test]
fn a_review_installs_nothing_and_asks_only_for_what_is_undecided() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let package = |version, capabilities: &[&str]| {
        Files::relay(version, json!({"capabilities": capabilities})).signed(AUTHOR).zip()
    };
    let review = |package| server.request("POST", "/v1/reviews", package).expect(200);

    let first = package("1.0.0", &["ui.components", "calendar.read"]);
    let seen = review(first.clone());
    assert_eq!(
        (to_ask(&seen), &seen["signer"]),
        (vec![&json!("calendar.read")], &json!(AUTHOR.fingerprint()))
    );
    assert_eq!(server.get("/v1/plugins")["items"], json!([]));

    server.request("POST", "/v1/plugins?grantAll=true", &first).expect(200);
    assert_eq!(review(first)["isUnchanged"], true);
    assert_eq!(to_ask(&review(package("1.1.0", &["calendar.read", "email.send"]))), ["email.send"]);
    let flags = |seen: Value| json!([seen["isDowngrade"], seen["hasNewKey"], seen["dropsGrants"]]);
    assert_eq!(flags(review(package("0.9.0", &[]))), json!([true, false, false]));
    assert_eq!(flags(review(version("2.0.0").signed(STRANGER).zip())), json!([false, true, true]));
    server.request("POST", "/v1/reviews", "no archive").error(422, "invalid-package");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_package_that_has_changed_since_its_review_is_refused() {
    let reaching = |version, host| {
        Files::relay(version, json!({"capabilities": ["network.http"], "allowedDomains": [host]}))
            .zip()
    };
    let (cli, site) = (Chattree::new(), Site::with(Vec::new()).await);
    let server = Server::start(&cli);
    let source = format!("source={}", site.url());
    for (version, origin, install) in [
        ("1.0.0", &*source, format!("/v1/plugins?{source}&")),
        ("1.1.0", "plugin=relay", "/v1/plugins/relay/update?".into()),
    ] {
        site.put(reaching(version, "api.example"));
        let digest =
            server.ok("POST", &format!("/v1/reviews?{origin}"), Value::Null)["digest"].take();
        let install = format!("{install}grantAll=true&digest={}", digest.as_str().unwrap());
        site.put(reaching(version, "*"));
        assert_contains(
            server.request("POST", &install, "").error(409, "conflict"),
            "review it again",
        );
        site.put(reaching(version, "api.example"));
        assert_eq!(server.ok("POST", &install, Value::Null)["version"], version);
    }
    server.request("POST", &format!("/v1/reviews?plugin=relay&{source}"), "").error(400, "usage");
}
