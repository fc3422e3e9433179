//! The plugin `python`, whose build takes componentize-py.

use super::Shell;
use crate::support::assert_contains;

#[test]
#[ignore = "interop"]
fn the_python_plugin_builds_with_the_tools_that_its_manifest_has_and_passes_its_scenarios() {
    let mut shell = Shell::new();
    shell.copy("plugins/python");
    shell.folder.push("demo");
    let tools = shell.manifest()["tools"].take();
    shell.ok("python3 -m venv .venv && .venv/bin/pip install -r requirements.txt");
    shell.ok("chattree create sdk && chattree build");
    assert_eq!(shell.manifest()["tools"], tools);
    assert_contains(shell.ok("chattree test"), "2 passed, 0 failed");
}
