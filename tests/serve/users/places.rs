//! Which homes stay open when not all of them can.

use chattree_host::users::{UserChange, Users};
use chattree_host::{InstallOptions, Runtime};
use serde_json::json;

use super::sharing_probe;
use crate::serve::Server;
use crate::support::{TestHost, code_cache, guests, package};

#[test]
fn a_home_with_a_cron_job_gives_up_its_place_only_when_there_is_no_other() {
    let cli = sharing_probe("limits.users.open_homes = 3", &[]);
    cli.add_extension("ext", &["cron.schedule"], json!([]));
    cli.ok(&["install", "./ext", "--shared"]);
    let server = Server::start(&cli);
    let users = ["ada", "bob", "cy", "di", "ed"].map(|id| server.add_user(id));
    let start_job = |index: usize| {
        let steps = json!([["cron.schedule", "m", {"EverySeconds": 3600}], ["count"]]);
        assert_eq!(users[index].grant_all("ext").probe("ext", steps)[1], 1);
    };
    // An extension counts for as long as its home stays open.
    let count = |index: usize| users[index].probe("ext", json!([["count"]]))[0].take();

    (0..2).for_each(start_job);
    users[2..].iter().for_each(|user| drop(user.get("/v1/plugins")));
    assert_eq!([count(0), count(1)], [2, 2]);

    (2..4).for_each(start_job);
    assert_eq!([count(1), count(2), count(3)], [3, 2, 2]);
    assert_eq!(count(0), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn idle_homes_make_room_for_other_users_extensions() {
    let runtime = Runtime::builder().extension_slots(8).cache_dir(code_cache()).build().unwrap();
    let server = TestHost::with(|builder| builder.runtime(&runtime));
    let extension = package("ext", guests::wasm("guest-probe-extension"), json!({}));
    server.install_with(&extension, InstallOptions::new().shared(true)).await.unwrap();
    let users = Users::new(&server);
    for number in 0..20 {
        let user = users.put(&format!("user{number}").parse().unwrap(), UserChange::new()).await;
        let home = users.open(&user.unwrap()).await.unwrap();
        assert_eq!(home.host().invoke(r#"/ext [["count"]]"#).await.unwrap().text(), "[1]");
    }
}
