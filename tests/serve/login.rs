//! The console's cookie, and its one-time link.

use std::net::TcpStream;

use serde_json::{Value, json};

use super::{Answer, Client, Server};
use crate::cli::Chattree;
use crate::support::assert_contains;

const ORIGIN: &str = "Origin: https://chat.example\r\n";

impl Client {
    fn begin_sign_in(&self, secret: &str) -> TcpStream {
        self.send("POST", "/v1/login", &format!("Authorization: Bearer {secret}\r\n{ORIGIN}"), "")
    }

    fn sign_in(&self, secret: &str) -> Answer {
        Answer::read(self.begin_sign_in(secret))
    }

    /// The header line that a browser sends once it has signed in with this client's token.
    pub(super) fn cookie(&self) -> String {
        // An `Answer` would put a JWT in lower case.
        let head = std::io::read_to_string(self.begin_sign_in(&self.token)).unwrap();
        let set = head.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
        format!("Cookie: other=é; {}\r\n", set.split(';').next().unwrap())
    }

    pub(super) fn status(&self, method: &str, path: &str, headers: &str) -> u16 {
        Answer::read(self.send(method, path, headers, "")).status
    }
}

#[test]
fn the_operators_cookie_outlasts_a_restart_but_not_a_new_token() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let answer = server.sign_in(&server.token);
    assert_contains(&answer.head, "; max-age=604800; secure; httponly; samesite=strict");
    assert!(!answer.head.contains(&server.token));
    assert_eq!(answer.expect(200), json!({"user": null, "hasModel": false}));

    let cookie = server.cookie();
    assert_eq!(Server::start(&cli).status("GET", "/v1/plugins", &cookie), 200);
    assert_eq!(server.status("POST", "/v1/login", &format!("{cookie}{ORIGIN}")), 401);
    let pass = cookie.split_once('.').unwrap().1;
    assert_eq!(server.sign_in(pass.trim()).status, 401);
    cli.write("home/api.token", "correct-horse-battery");
    assert_eq!(Server::start(&cli).status("GET", "/v1/plugins", &cookie), 401);
}

#[test]
fn a_cookie_works_only_for_the_host_and_the_origin_that_signed_in() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let cookie = server.cookie();
    for (method, more, status) in [
        ("POST", ORIGIN, 200),
        ("POST", "", 403),
        ("POST", "Origin: https://chat.example:8443\r\n", 403),
        ("POST", "Origin: null\r\n", 403),
        ("GET", "Sec-Fetch-Site: same-origin\r\n", 200),
        ("GET", "Sec-Fetch-Site: same-site\r\n", 403),
        ("GET", "Origin: http://localhost\r\n", 403),
    ] {
        let path = if method == "GET" { "/v1/plugins" } else { "/v1/enrich" };
        assert_eq!(
            server.status(method, path, &format!("{cookie}{more}")),
            status,
            "{method} {more}"
        );
    }
    let elsewhere = |credentials: &str| {
        let head = "GET /v1/plugins HTTP/1.1\r\nHost: other\r\nConnection: close\r\n";
        Answer::read(server.raw(format!("{head}{credentials}\r\n"))).status
    };
    assert_eq!(elsewhere(&cookie), 401);
    let token = server.authorization();
    assert_eq!(elsewhere(&format!("{token}Origin: https://proxy.example\r\n")), 200);
    assert_eq!(
        server.status("GET", "/v1/plugins", &format!("{token}{cookie}Origin: null\r\n")),
        200
    );
    assert_contains(server.request("POST", "/v1/login", "").error(400, "usage"), "only a web page");
}

#[test]
fn a_users_cookie_reaches_what_their_token_does_and_ends_with_it() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    let (ada, _) = (server.add_user("ada"), server.add_user("bob"));
    assert_eq!(server.sign_in(&ada.token).expect(200)["user"], "ada");
    let cookie = server.with_token(&ada.token).cookie();
    let status = |path| server.status("GET", path, &cookie);
    let paths = ["/v1/users/ada/plugins", "/v1/users/bob/plugins", "/v1/plugins"];
    assert_eq!(paths.map(status), [200, 403, 403]);

    let id = server.items("/v1/users/ada/tokens")[0]["id"].take();
    server.ok("DELETE", &format!("/v1/users/ada/tokens/{}", id.as_str().unwrap()), Value::Null);
    assert_eq!(status(paths[0]), 401);
}

#[test]
#[cfg(target_os = "linux")]
fn open_gives_the_browser_a_link_that_signs_in_once() {
    use std::os::unix::fs::PermissionsExt;

    use super::serve_command;
    use crate::cli::resident::{Resident, until};

    let cli = Chattree::new();
    cli.write("bin/xdg-open", "#!/bin/sh\necho \"$1\" > opened");
    std::fs::set_permissions(cli.path("bin/xdg-open"), PermissionsExt::from_mode(0o700)).unwrap();
    let process = Resident::start(serve_command(&cli).arg("--open").env("PATH", cli.path("bin")));
    let started = process.next_json();
    let link = started["consoleLink"].as_str().unwrap();
    let opened = || std::fs::read_to_string(cli.path("opened")).ok().filter(|it| it.trim() == link);
    until("the browser gets the link", opened);

    let (url, code) = link.split_once("/#code=").unwrap();
    assert_eq!(started["url"], url);
    let (address, token) = (url.replace("http://", ""), code.to_owned());
    let client = Client { address, token, description: Default::default(), prefix: "/v1/".into() };
    assert_eq!(client.status("GET", "/v1/plugins", &client.authorization()), 401);
    assert_eq!(client.status("GET", "/v1/plugins", &client.cookie()), 200);
    assert_eq!(client.sign_in(code).status, 401);
}
