use super::{assert_built_passes, assert_passes};
use crate::support::{guests, repository};

#[test]
fn the_examples_pass_their_scenarios_and_tally_proves_its_port() {
    assert_passes(&repository().join("examples/hello"), "examples/hello", 1);
    for (name, scenarios, count) in [
        ("hello-component", "hello-component", 1),
        ("tally", "tally", 3),
        ("tally-legacy", "tally", 3),
        ("uptime", "uptime", 1),
        ("guard", "guard", 2),
    ] {
        let [folder, scenarios] = [name, scenarios].map(|it| format!("examples/{it}"));
        assert_built_passes(&folder, guests::wasm(name), &scenarios, count);
    }
}
