//! `package`.

use std::fs::File;
use std::time::SystemTime;

use serde_json::json;
use zip::ZipArchive;

use super::{edit_manifest, read, with_wat_project};
use crate::support::{assert_contains, files_under};

const DEFAULT_NAME: &str = "org.example.demo-v0.1.0.chattree-plugin";

#[test]
fn a_package_holds_manifest_binary_and_icon_and_installs() {
    let cli = with_wat_project();
    edit_manifest(&cli, "demo", json!({"mine": [1], "wasmPath": "out/demo.wasm"}));
    cli.write("demo/icon.png", "pixels");
    cli.write("demo/.env", "TOKEN=1");
    assert_eq!(cli.json(&["package", "demo"], 0)["path"], DEFAULT_NAME);

    let mut archive = ZipArchive::new(File::open(cli.path(DEFAULT_NAME)).unwrap()).unwrap();
    assert_eq!(archive.len(), 3);
    for name in ["out/demo.wasm", "icon.png"] {
        archive.by_name(name).unwrap();
    }
    let manifest = std::io::read_to_string(archive.by_name("plugin.json").unwrap()).unwrap();
    assert_contains(manifest, r#""mine":[1]"#);
    cli.ok(&["validate", DEFAULT_NAME]);
    cli.ok(&["install", DEFAULT_NAME]);
    assert_eq!(cli.ok(&["run", "/demo", "Ada"]), "Hello, Ada\n");
}

#[test]
fn the_same_files_give_the_same_bytes_anywhere_and_at_any_time() {
    let (here, there) = (with_wat_project(), with_wat_project());
    there.ok(&["build", "demo"]);
    for file in files_under(&there.path("demo")) {
        File::options()
            .write(true)
            .open(file)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH)
            .unwrap();
    }
    here.ok(&["package", "demo", "--output", "a.zip"]);
    there.ok(&["package", "demo", "--output", "dist/"]);
    let bytes = std::fs::read(here.path("a.zip")).unwrap();
    assert_eq!(bytes, std::fs::read(there.path("dist").join(DEFAULT_NAME)).unwrap());
    let mut archive = ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
    assert_eq!(archive.by_index(0).unwrap().last_modified().unwrap().year(), 1980);
}

#[test]
fn what_would_not_install_is_not_packaged() {
    let cli = with_wat_project();
    cli.ok(&["build", "demo"]);
    cli.write("demo/icon.png", vec![0; 50 << 20]);
    assert_contains(cli.error(&["package", "demo"], 2, "invalid-package"), "50 MB");
    edit_manifest(&cli, "demo", json!({"wasmSha256": "stale"}));
    assert_contains(cli.error(&["package", "demo"], 2, "invalid-package"), "chattree build");
    assert!(!cli.path(DEFAULT_NAME).exists());
}

#[cfg(unix)]
#[test]
fn a_link_does_not_carry_another_file_into_the_package() {
    let cli = with_wat_project();
    cli.write("private", "mine");
    std::os::unix::fs::symlink(cli.path("private"), cli.path("demo/icon.png")).unwrap();
    assert_contains(cli.error(&["package", "demo"], 2, "invalid-package"), "icon.png");
}

#[test]
fn a_binary_that_is_older_than_its_source_is_not_packaged() {
    let cli = with_wat_project();
    cli.ok(&["build", "demo"]);
    cli.write("demo/plugin.wat", read(&cli, "demo/plugin.wat").replace("Hello", "Howdy"));
    assert_contains(cli.error(&["package", "demo"], 2, "invalid-package"), "chattree build");
    assert_contains(cli.run(&["install", "demo"]).expect(0).stderr, "the sources have changed");
    cli.ok(&["build", "demo"]);
    cli.ok(&["package", "demo"]);
}
