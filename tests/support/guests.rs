//! Builds the examples and the test guests from source, once for each run.
//!
//! `CHATTREE_GUEST_TOOLCHAIN` may name a Rust installation that has the wasm32 target, for machines
//! whose own lacks it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use chattree_host::Package;

use super::repository;

const TARGET: &str = "wasm32-unknown-unknown";

static GUESTS: LazyLock<HashMap<String, Vec<u8>>> = LazyLock::new(build_all);

/// The binary of a package under `examples/`, `plugins/` or a `guests/` folder; a component unless it is legacy.
pub(crate) fn wasm(package: &str) -> &'static [u8] {
    &GUESTS[package]
}

/// An example with its own manifest.
pub(crate) fn example(name: &str) -> Package {
    let manifest =
        std::fs::read_to_string(repository().join("examples").join(name).join("plugin.json"))
            .unwrap();
    Package::from_parts(&manifest, wasm(name)).unwrap()
}

/// Makes `cargo` in `command` one that can build for wasm32.
pub(crate) fn use_guest_toolchain(command: &mut Command) -> &mut Command {
    if let Some(toolchain) = std::env::var_os("CHATTREE_GUEST_TOOLCHAIN") {
        let path = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(
            [Path::new(&toolchain).join("bin")].into_iter().chain(std::env::split_paths(&path)),
        );
        // cargo points the loader at its own toolchain's libraries while it runs tests.
        command
            .env("PATH", path.unwrap())
            .env_remove("LD_LIBRARY_PATH")
            .env("CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER", "/usr/bin/cc");
    }
    command
}

fn build_all() -> HashMap<String, Vec<u8>> {
    let packages: Vec<String> = ["examples", "plugins", "tests/guests", "benches/guests"]
        .iter()
        .flat_map(|folder| std::fs::read_dir(repository().join(folder)).unwrap())
        .filter_map(|entry| std::fs::read_to_string(entry.unwrap().path().join("Cargo.toml")).ok())
        .map(|text| {
            text.parse::<toml::Table>().unwrap()["package"]["name"].as_str().unwrap().to_owned()
        })
        .collect();
    let target_dir = repository().join("target");
    let mut cargo = Command::new("cargo");
    cargo
        .current_dir(repository())
        .args(["build", "--profile", "guest", "--target", TARGET, "--target-dir"])
        .arg(&target_dir);
    let built = use_guest_toolchain(cargo.args(packages.iter().map(|name| format!("-p{name}"))))
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "the guests do not build; `scripts/test` adds the target\n{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let artifact = |name: &str| {
        target_dir.join(TARGET).join("guest").join(format!("{}.wasm", name.replace('-', "_")))
    };
    packages.into_iter().map(|name| (name.clone(), finish(artifact(&name)))).collect()
}

fn finish(module: PathBuf) -> Vec<u8> {
    let module = std::fs::read(module).unwrap();
    match module.windows(14).any(|window| window == b"component-type") {
        true => {
            wit_component::ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
        }
        false => module,
    }
}
