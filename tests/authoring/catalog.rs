//! Tools that a plugin's code declares: `build` writes them, and slash text fills their arguments.

use serde_json::{Value, json};

use super::read;
use crate::cli::Chattree;
use crate::support::{assert_contains, files_under, guests, repository};

fn example_manifest() -> Value {
    let text = std::fs::read(repository().join("examples/uptime/plugin.json")).unwrap();
    serde_json::from_slice(&text).unwrap()
}

#[test]
fn build_writes_the_tools_into_a_manifest_however_it_was_saved() {
    let (cli, example) = (Chattree::new(), example_manifest());
    let start =
        "\u{feff}{\r\n\t\"id\": \"a.b\", \"name\" : \"Caf\\u00e9\", \"version\": \"1.0.0\",\r\n\t";
    let tools = r#""tools": [{"command": "gone"}, {"command": "uptime", "displayName": "Mine"}]"#;
    cli.write("demo/plugin.json", format!("{start}{tools}\r\n}}"));
    cli.write("demo/plugin.wasm", guests::wasm("uptime"));
    cli.ok(&["build", "demo"]);

    let text = read(&cli, "demo/plugin.json");
    assert!(text.starts_with(start) && !text.replace("\r\n", "").contains('\n'), "{text:?}");
    let built: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap();
    let mut expected = example["tools"].clone();
    expected[0]["displayName"] = "Mine".into();
    assert_eq!((&built["tools"], &built["lifecycle"]), (&expected, &json!(["installed"])));
    assert_eq!(built["tools"][1]["inputSchema"]["required"], json!(["url"]));

    cli.ok(&["build", "demo"]);
    assert_eq!(read(&cli, "demo/plugin.json"), text);
}

#[test]
fn a_superseded_build_leaves_the_cache_unless_it_is_installed() {
    let cli = Chattree::new();
    let build = |mark: u8| {
        // An empty custom section with a name of one letter.
        cli.write("demo/plugin.wasm", [guests::wasm("uptime"), &[0, 2, 1, mark]].concat());
        cli.ok(&["build", "demo"]);
        files_under(&cli.home().join("cache"))
    };
    cli.write("demo/plugin.json", example_manifest().to_string());
    let (first, second) = (build(b'a'), build(b'b'));
    assert_eq!((first.len(), second.len()), (1, 1));
    assert_ne!(first, second);

    cli.ok(&["install", "demo"]);
    assert_eq!(build(b'c').len(), 2);
}

#[test]
fn slash_text_becomes_arguments_that_fit_the_schema() {
    let cli = Chattree::new();
    let properties = json!({"count": {"type": "integer"}, "name": {"type": "string"}});
    let schema = json!({"properties": properties, "required": ["count"]});
    let tool =
        json!({"command": "add-item", "inputSchema": schema, "textArguments": ["count", "name"]});
    cli.echo(json!({"tools": [tool]}));
    let run = |words: &[&str]| cli.ok(&[&["run", "echo", "--tool", "add_item"], words].concat());

    assert_contains(run(&["2", "7", "up"]), r#""count":2,"name":"7 up""#);
    assert_contains(run(&["--args", r#"{"input": "/add-item 3"}"#]), r#""count":3"#);
    for words in [&["run", "echo", "two"][..], &["run", "echo"]] {
        assert_contains(cli.error(words, 2, "usage"), "write /add-item COUNT NAME");
    }
}
