//! Builds that repeat what the quick tests show, each as its user would do it.

use super::Shell;
use crate::support::{assert_contains, repository};

#[test]
#[ignore = "interop"]
fn python_template_ships() {
    let shell = Shell::with_project("python");
    shell.ship("component");
    shell.assert_remembers();
    shell.assert_denied_without_storage();
}

#[test]
#[ignore = "interop"]
fn typescript_template_ships() {
    let shell = Shell::with_project("typescript");
    shell.ship("component");
    shell.assert_remembers();
    shell.assert_denied_without_storage();
}

#[test]
#[ignore = "interop"]
fn a_python_project_of_the_first_release_ships() {
    let shell = Shell::with_released_project("python");
    shell.ship("component");
    shell.assert_remembers();
}

#[test]
#[ignore = "interop"]
fn the_examples_build_with_the_tools_that_their_manifests_have() {
    let venv = "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt";
    for (example, setup) in [("feed-digest", venv), ("release-watch", "npm install")] {
        let mut shell = Shell::new();
        shell.copy(&format!("examples/{example}"));
        shell.folder.push("demo");
        let tools = shell.manifest()["tools"].take();
        shell.ok(&format!("chattree create sdk && {setup} && chattree build"));
        assert_eq!(shell.manifest()["tools"], tools);
        assert_contains(shell.ok("chattree test"), " 0 failed");
    }
}

#[test]
#[ignore = "interop"]
fn one_script_installs_the_five_plugins_from_a_clone() {
    let shell = Shell::new();
    shell.ok(&format!("git clone -q '{}' clone", repository().display()));
    shell.ok("clone/scripts/install-plugins --grant-all");
    assert_eq!(shell.json("chattree list", 0).as_array().unwrap().len(), 5);
    assert_contains(shell.ok("chattree run /python '6 * 7'"), "42");
    assert_eq!(shell.ok("chattree update").matches("is up to date").count(), 5);
}
