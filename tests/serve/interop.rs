use serde_json::json;

use super::{Server, watching};
use crate::cli::resident::node;
use crate::cli::{Chattree, finish};
use crate::distribution::Files;
use crate::support::{files_under, repository};

#[test]
#[ignore = "interop"]
fn a_standard_validator_accepts_the_description() {
    let cli = Chattree::new();
    let description = &Server::start(&cli).description;
    cli.write("openapi.json", description.to_string());
    let file = cli.path("openapi.json");
    let paths = node(&cli, include_str!("validate.mjs"), &[file.to_str().unwrap()]);
    assert_eq!(paths, json!(Vec::from_iter(description["paths"].as_object().unwrap().keys())));
}

#[test]
#[ignore = "interop"]
fn a_generated_python_client_has_every_route_and_works() {
    let cli = Chattree::new();
    let server = Server::start(&cli);
    cli.write("openapi.json", server.description.to_string());
    let tools = repository().join("target/interop/openapi/bin");
    let mut generate = cli.program(tools.join("openapi-python-client"));
    generate.args([
        "generate",
        "--path=openapi.json",
        "--meta=none",
        "--output-path=client",
        "--fail-on-warning",
    ]);
    // It formats the code with the ruff that is installed beside it.
    finish(generate.env("PATH", &tools), "").expect(0);
    let modules = files_under(&cli.path("client/api/default"));
    assert_eq!(modules.len(), super::access::routes(&server).len() + ["__init__.py"].len());

    cli.write(
        "relay.zip",
        Files::relay("1.0.0", json!({"capabilities": ["storage.private"]})).zip(),
    );
    let mut python = cli.program(tools.join("python"));
    python.args(["-", &format!("http://{}", server.address), &server.token]);
    finish(&mut python, include_str!("generated_client.py")).expect(0);
}

#[test]
#[ignore = "interop"]
fn promtool_finds_no_fault_in_the_metrics() {
    let cli = watching::home("");
    let metrics = watching::used_server(&cli).metrics();
    finish(cli.program("promtool").args(["check", "metrics"]), metrics).expect(0);
}
