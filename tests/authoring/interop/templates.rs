//! The templates that are quick to build, and each language's extension.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use super::{Shell, edit_manifest};
use crate::support::assert_contains;

#[test]
#[ignore = "interop"]
fn rust_templates_ship() {
    // In turn, since both crates have one name in one target folder.
    passes_as_an_extension("rust");
    let shell = Shell::with_project("rust");
    shell.ship("component");
    shell.assert_remembers();
    shell.assert_denied_without_storage();
    assert!(shell.cli.path("demo/plugin.wasm").metadata().unwrap().len() < 250_000);
    assert_eq!(shell.manifest()["tools"][0]["textArguments"], json!(["name"]));

    shell.edit("src/lib.rs", "Hello", "Howdy");
    assert_contains(shell.run("chattree package").expect(2).stderr, "older than its sources");
    assert_contains(shell.run("chattree run .").stderr, "have changed since `chattree build`");

    shell.cli.write("demo/src/lib.rs", "fn broken(");
    assert_contains(shell.run("chattree build").expect(2).stderr, "src/lib.rs:1");
    shell.cli.write("demo/src/lib.rs", "#[unsafe(no_mangle)] extern \"C\" fn demo() {}");
    assert_contains(shell.ok("chattree build"), "legacy");
}

#[test]
#[ignore = "interop"]
fn wat_template_ships() {
    Shell::with_project("wat").ship("legacy");
}

#[test]
#[ignore = "interop"]
fn assemblyscript_template_ships_and_its_bindings_reach_the_host() {
    const STORING: &str = r#"
        import { call, output } from "./chattree";
        export { chattree_allocate } from "./chattree";
        export function run(address: usize, length: i32): u64 {
          call("storage", "set", '{"key":"k","value":"é"}');
          return output(call("storage", "get", '{"key":"k"}')!);
        }"#;
    let shell = Shell::with_project("assemblyscript");
    shell.ok("npm run check");
    shell.ship("legacy");
    assert_eq!(shell.ok("chattree run /demo Ada --lang es"), "Hello, Ada\n");

    shell.cli.write("demo/assembly/index.ts", STORING);
    shell.ok("chattree build");
    assert_contains(shell.ok("chattree run ."), r#""value":"é""#);
}

#[test]
#[ignore = "interop"]
fn python_extension_guards_and_enriches_and_restarts_on_an_edit() {
    let shell = passes_as_an_extension("python");
    shell.ok(".venv/bin/ruff check && .venv/bin/ruff format --check && .venv/bin/mypy");
    shell.assert_chat_follows_edits("app.py");

    let adding = "plugin.on_activate(lambda: plugin.add_tool(twice))\n\
                  from chattree_sdk.extension import widgets\n\
                  render = plugin.handler(lambda width: 'hi')\n\
                  plugin.on_activate(lambda: widgets.contribute('w', 'footer', None, render))\n\
                  def twice(n: int): return 2 * n\n\
                  greeted:";
    shell.edit("app.py", "greeted:", adding);
    shell.assert_adds_a_tool_and_a_widget();
}

#[test]
#[ignore = "interop"]
fn js_extension_guards_and_enriches_and_restarts_on_an_edit() {
    let shell = passes_as_an_extension("js");
    shell.ok("npm run check");
    shell.assert_chat_follows_edits("src/index.js");

    let adding = r#"import { addTool, handler, onActivate, widgets } from "chattree-sdk/extension";
        onActivate(() => addTool("twice", z.object({ n: z.int() }), ({ n }) => 2 * n));
        onActivate(() => widgets.contribute("w", "footer", undefined, handler(() => "hi")));
        let greeted"#;
    shell.edit("src/index.js", "let greeted", adding);
    shell.assert_adds_a_tool_and_a_widget();
}

fn passes_as_an_extension(language: &str) -> Shell {
    let shell = Shell::with_project(&format!("{language} --extension"));
    assert_contains(shell.ok("chattree build"), "extension");
    assert_contains(shell.ok("chattree test"), "2 passed");
    shell.ok("chattree validate --strict");
    shell
}

impl Shell {
    fn assert_chat_follows_edits(&self, source: &str) {
        let mut chat = self.command("exec chattree chat --dev . --grant-all");
        let mut chat = chat.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = chat.stdin.take().unwrap();
        let mut lines = BufReader::new(chat.stdout.take().unwrap()).lines().map(Result::unwrap);
        let mut greet = || {
            writeln!(input, "/demo Ada").unwrap();
            lines.find(|line| line.ends_with(", Ada")).unwrap()
        };
        assert_eq!(greet(), "Hello, Ada");
        self.edit(source, "Hello", "Good day");
        assert_eq!(greet(), "Good day, Ada");
        drop(input);
        assert!(chat.wait().unwrap().success());
    }

    fn assert_adds_a_tool_and_a_widget(&self) {
        let capabilities = ["context.enrich", "hooks.subscribe", "tools.register", "ui.contribute"];
        let contributes = json!({"ui": [{"id": "w", "slot": "footer"}]});
        edit_manifest(
            &self.cli,
            "demo",
            json!({"capabilities": capabilities, "contributes": contributes}),
        );
        let step = "[[step]]\ncall = 'twice'\nargs.n = 4\nexpect.data = 8\nexpect.widgets.w = 'hi'";
        self.cli.write("demo/added.toml", step);
        self.ok("chattree test --scenarios added.toml");
    }
}
