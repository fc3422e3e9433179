//! Runs the Playwright tests in `server/web/tests`, with the binary and the guests that they need.

use std::path::Path;
use std::process::Command;

use crate::cli::{BINARY, ECHO};
use crate::support::{code_cache, guests, repository};

/// Screenshots and traces go to `browser/` under cargo's folder for tests.
fn playwright(project: &str) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser");
    std::fs::create_dir_all(&folder).unwrap();
    let write = |name: &str, code: &[u8]| {
        std::fs::write(folder.join(format!("{name}.wasm")), wat::parse_bytes(code).unwrap())
            .unwrap();
    };
    write("echo", ECHO.as_bytes());
    write("idle", br#"(module (memory (export "memory") 1) (func (export "_start")))"#);
    for name in ["guest-probe", "guest-probe-extension", "tally", "plugin-agenda"] {
        write(name, guests::wasm(name));
    }
    let web = repository().join("server/web");
    let mut playwright = Command::new(web.join("node_modules/.bin/playwright"));
    playwright.current_dir(web).args(["test", "--config", "tests", "--project", project]);
    playwright.env("CHATTREE_BIN", BINARY).env("CHATTREE_TEST_FOLDER", folder);
    assert!(playwright.env("CHATTREE_TEST_CACHE", code_cache()).status().unwrap().success());
}

#[test]
#[ignore = "interop"]
fn interop_with_chromium() {
    playwright("tests");
}

#[test]
#[ignore = "it writes docs/console.png; run scripts/console-picture"]
fn picture() {
    playwright("picture");
}
