//! `create plugin`, as far as it needs no toolchain, and what the binary tells editors and shells.

use serde_json::{Value, json};

use super::{read, with_wat_project};
use crate::cli::Chattree;
use crate::support::{assert_contains, files_under, repository};

#[test]
fn a_new_plugin_greets_before_and_after_its_first_build() {
    let cli = with_wat_project();
    assert_eq!(cli.ok(&["run", "demo", "Ada"]), "Hello, Ada\n");
    cli.ok(&["build", "demo"]);
    assert_eq!(cli.ok(&["run", "demo"]), "Hello, World\n");
    assert_eq!(cli.json(&["validate", "demo", "--strict"], 0)["kind"], "legacy");
}

#[test]
fn every_template_is_filled_in_and_has_a_test_and_its_contract() {
    let cli = Chattree::new();
    for (template, contract) in [
        ("rust", "chattree-wit/wit/storage.wit"),
        ("python", "wit/deps/chattree-plugin/storage.wit"),
        ("typescript", "chattree-sdk/src/storage.ts"),
        ("js", "wit/deps/chattree-plugin/storage.wit"),
        ("wat", "plugin.wat"),
        ("assemblyscript", "assembly/chattree.ts"),
    ] {
        cli.ok(&["create", "plugin", template, "--template", template]);
        assert!(cli.path(template).join(contract).is_file(), "{template}");
        assert_contains(
            read(&cli, &format!("{template}/tests/greets.toml")),
            &format!("/{template} "),
        );
        for file in files_under(&cli.path(template)) {
            let text = std::fs::read_to_string(&file).unwrap();
            let mut placeholders =
                ["command", "name", "source", "setup", "ignored", "trial", "world"].iter();
            assert!(!placeholders.any(|it| text.contains(&format!("{{{{{it}}}}}"))), "{file:?}");
        }
    }
}

#[test]
fn only_a_component_can_be_an_extension() {
    let cli = Chattree::new();
    cli.ok(&["create", "plugin", "guard", "--template", "python", "--extension"]);
    assert_contains(read(&cli, "guard/wit/world.wit"), "include chattree:plugin/extension@");
    let legacy = ["create", "plugin", "old", "--template", "wat", "--extension"];
    assert_contains(cli.error(&legacy, 2, "usage"), "typescript");
    assert!(!cli.path("old").exists());
}

#[test]
fn create_sdk_renews_the_sdk_and_leaves_the_authors_files() {
    let cli = Chattree::new();
    cli.ok(&["create", "plugin", "demo", "--template", "python", "--extension"]);
    let names = ["demo/chattree-sdk/chattree_sdk/ui.py", "demo/wit/world.wit", "demo/app.py"];
    let before = names.map(|name| read(&cli, name));
    cli.write(names[0], "an older release");
    cli.ok(&["create", "sdk", "demo"]);
    assert_eq!(names.map(|name| read(&cli, name)), before);

    cli.write(names[1], "world app { include chattree:plugin/plugin@1.0.0; }");
    assert_contains(cli.error(&["create", "sdk", "demo"], 2, "usage"), "raw bindings");
}

#[test]
fn the_folder_names_the_plugin_and_rust_is_the_default() {
    let cli = Chattree::new();
    let created = cli.json(&["create", "plugin", "plugins/8 Ball_Pro"], 0);
    assert_eq!(created["id"], "org.example.8-ball-pro");
    assert_contains(read(&cli, "plugins/8 Ball_Pro/Cargo.toml"), "chattree-plugin-8-ball-pro");

    cli.ok(&["create", "plugin", "dice", "--id", "dev.ada.dice"]);
    let manifest: Value = serde_json::from_str(&read(&cli, "dice/plugin.json")).unwrap();
    assert_eq!([&manifest["id"], &manifest["name"]], [&json!("dev.ada.dice"), &json!("Dice")]);
}

#[test]
fn an_unusable_name_or_a_used_folder_is_refused_and_nothing_is_written() {
    let cli = Chattree::new();
    for name in ["a\"b", "año", "_"] {
        assert_contains(cli.error(&["create", "plugin", name], 2, "usage"), "my-plugin");
    }
    cli.error(&["create", "plugin"], 2, "usage");
    cli.error(&["create", "plugin", "dice", "--id", "Dice"], 2, "invalid-manifest");
    cli.write("mine/README.md", "Mine.");
    cli.error(&["create", "plugin", "mine"], 2, "conflict");
    assert_eq!(files_under(&cli.path(".")), [cli.path("mine/README.md")]);
    assert_eq!(read(&cli, "mine/README.md"), "Mine.");
}

#[test]
fn the_published_schema_is_the_one_that_the_types_give() {
    let cli = with_wat_project();
    let published = std::fs::read_to_string(repository().join("docs/plugin.schema.json")).unwrap();
    let published = published.replace("\r\n", "\n");
    assert!(cli.ok(&["schema"]) == published, "run: chattree schema > docs/plugin.schema.json");
    assert_eq!(read(&cli, "demo/plugin.schema.json"), published);
}

#[test]
fn the_manual_has_a_row_for_every_key_of_the_manifest() {
    let manual = std::fs::read_to_string(repository().join("docs/writing-plugins.md")).unwrap();
    let first_cells: String = manual.lines().filter_map(|row| row.split('|').nth(1)).collect();
    for key in chattree_host::Manifest::json_schema()["properties"].as_object().unwrap().keys() {
        assert_contains(&first_cells, &format!("`{key}`"));
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_templates() {
    let cli = Chattree::new();
    cli.write("completions", cli.ok(&["completions", "bash"]));
    let complete = |words: &[&str]| {
        let script = r#". ./completions; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _chattree chattree "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
            echo "${COMPREPLY[@]}""#;
        let mut bash = cli.program("bash");
        crate::cli::finish(bash.args(["-c", script, "bash", "chattree"]).args(words), "").stdout
    };
    assert_eq!(complete(&["val"]), "validate\n");
    assert_eq!(complete(&["create", "plugin", "--template", "py"]), "python\n");
}
