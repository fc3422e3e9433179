//! The Python and TypeScript SDKs. A build is slow, so each language gets one, and the rest are edits.

use serde_json::json;

use super::Shell;
use crate::support::{assert_contains, files_under, repository};

const TOURS: &str = "tests/authoring/tours";

#[test]
#[ignore = "interop"]
fn python_takes_ordinary_code_and_its_edits() {
    let shell = Shell::with_project("python");
    let template = shell.ok("cat app.py");
    assert!(template.lines().count() <= 12);

    shell.ok(".venv/bin/pip install -q beautifulsoup4 feedparser httpx requests pydantic-core");
    shell.edit("app.py", "    if name:", "    import pydantic_core\n    if name:");
    let refusal = shell.refused_build();
    assert_contains(&refusal, "pydantic_core._pydantic_core is a native module");
    assert_contains(&refusal, r#"File "app.py", line 9"#);

    shell.cli.write("demo/app.py", template);
    shell.ok(".venv/bin/ruff check && .venv/bin/ruff format --check && .venv/bin/mypy");
    shell.edit("app.py", "'name'", "7");
    assert_contains(shell.run(".venv/bin/mypy").expect(1).stdout, "argument");

    shell.cli.write("demo/deploy.py", "import a_package_that_is_not_installed");
    shell.take_the_tour("python");
    let log = shell.run("chattree run . --grant-all --tool fail hello").expect(1).stderr;
    assert_contains(&log, r#"File "helpers/loud.py", line 2, in shout"#);

    shell.ok("rm -r .venv");
    shell.edit("helpers/loud.py", "raise ValueError(f", "raise KeyError(f");
    // As an editor on Windows saves it.
    let windows = shell.ok("cat app.py").replace('\n', "\r\n");
    shell.cli.write("demo/app.py", format!("\u{feff}{windows}"));
    shell.edit("app.py", "def dice() -> float:", "def new_tool(n: int):\r\n    return n + 1");
    shell.assert_edits_run("KeyError: 'cannot shout hello'");

    let tool = |code: &str| format!("from chattree_sdk import *\nplugin = Plugin()\n{code}");
    // The last one gets past the SDK, and finds that the host grants it nothing.
    let unguarded =
        "import chattree_runtime.host_calls as h\nh.is_loading = False\nstorage['a'] = 1";
    shell.assert_mistakes_are_named(
        "app.py",
        &[
            (&tool("def broken("), r#"File "app.py", line 3"#),
            (&tool("import yaml"), "yaml is not in the plugin"),
            (&tool("import ctypes"), "Python has no module _ctypes"),
            (
                &tool("@plugin.tool\ndef t(a: bytes): ..."),
                "t cannot be a tool: `a`: bytes has no form",
            ),
            (&tool("storage['a'] = 1"), "storage.set cannot be called while a module is imported"),
            ("", "app.py has no plugin"),
            (&tool(unguarded), "storage.set needs storage.private"),
        ],
    );
    shell.assert_example_passes("feed-digest");
}

#[test]
#[ignore = "interop"]
fn typescript_takes_ordinary_code_and_its_edits() {
    let shell = Shell::with_project("typescript");
    shell.ok("npm run check");
    shell.edit("src/index.ts", "get(\"name\")", "get(7)");
    assert_contains(shell.run("npm run check").stdout, "TS2345");

    shell.cli.write("demo/src/index.ts", "import pad from 'left-pad';\npad();");
    assert_contains(shell.refused_build(), "src/index.ts imports left-pad, which is not there");
    shell.cli.write("demo/src/index.ts", "type A = 1;\nthrow new Error('too early');");
    assert_contains(shell.refused_build(), "too early\n    at src/index.ts:2");

    shell.ok("npm install nanoid valibot @valibot/to-json-schema");
    shell.take_the_tour("typescript");
    let log = shell.run("chattree run . --grant-all --tool fail hello").expect(1).stderr;
    assert_contains(&log, "at shout (src/loud.ts:6)");

    shell.ok("rm -r node_modules");
    let windows = shell.ok("cat src/loud.ts").replace('\n', "\r\n").replace("Range", "Type");
    shell.cli.write("demo/src/loud.ts", format!("\u{feff}{windows}"));
    let new_tool = r#""new_tool", z.object({ n: z.int() }), ({ n }) => n + 1"#;
    shell.edit("src/index.ts", r#""dice", None, () => Math.random()"#, new_tool);
    shell.assert_edits_run("TypeError: cannot shout hello");

    let tool = |code: &str| format!("import {{ storage, tool }} from 'chattree-sdk';\n{code}");
    shell.assert_mistakes_are_named(
        "src/index.ts",
        &[
            (&tool("\nconst a: = 1;"), "src/index.ts:3: Unexpected token"),
            (&tool("let a; let a;"), "src/index.ts:2: redeclaration"),
            (&tool("import 'yaml';"), "imports yaml, which is not in the plugin"),
            (&tool("storage.set('a', 1);"), "cannot be called while a module is imported"),
            (
                &tool("import * as v from 'valibot';\ntool('a', v.object({}), () => 1);"),
                "inputSchema",
            ),
        ],
    );
    shell.assert_example_passes("release-watch");
}

impl Shell {
    fn refused_build(&self) -> String {
        let message = self.run("chattree build").expect(2).stderr;
        assert!(!message.contains("wasm"), "{message}");
        message
    }

    fn take_the_tour(&self, language: &str) {
        let tours = repository().join(TOURS);
        self.copy(&format!("{TOURS}/{language}"));
        std::fs::copy(tours.join("plugin.json"), self.folder.join("plugin.json")).unwrap();
        self.ok("chattree build");
        let (manifest, scenarios) =
            (self.manifest(), tours.join("scenarios").display().to_string());
        let add = &manifest["tools"][0];
        assert_eq!([&add["command"], &add["description"]], ["add-item", "Adds an item."]);
        assert_eq!(add["inputSchema"]["required"], json!(["count", "name"]));
        let count = &add["inputSchema"]["properties"]["count"];
        assert_eq!(
            [&count["type"], &count["description"]],
            ["integer", "How many, in whole pieces."]
        );
        let pack = manifest["tools"].as_array().unwrap().iter().find(|it| it["command"] == "pack");
        assert_eq!(pack.unwrap()["outputSchema"]["required"].as_array().unwrap().len(), 2);

        self.ok(&format!(
            "chattree test --scenarios '{scenarios}/both' --scenarios '{scenarios}/{language}'"
        ));
        let roll = || self.ok("chattree run . --grant-all --tool dice");
        assert_ne!(roll(), roll(), "the build's seed is in every call");
        self.ok("chattree package");
    }

    /// The project's tools are gone by now, so none of them can have run.
    fn assert_edits_run(&self, new_error: &str) {
        let (manifest, cache) = (self.manifest(), || files_under(&self.cli.home().join("cache")));
        let compiled = cache();
        assert_eq!(self.ok("chattree run . --grant-all --tool new-tool 41"), "42\n");
        let failure = self.json("chattree run . --grant-all --tool fail hello", 1);
        assert_eq!(failure["error"]["message"], new_error);
        assert_eq!((self.manifest(), cache()), (manifest, compiled));
        assert_contains(self.run("chattree package").expect(2).stderr, "older than its sources");
    }

    fn assert_mistakes_are_named(&self, source: &str, mistakes: &[(&str, &str)]) {
        for (code, expected) in mistakes {
            self.cli.write(&format!("demo/{source}"), code);
            assert_contains(self.run("chattree run .").expect(1).stderr, expected);
        }
        assert_contains(self.ok("chattree logs ."), "cannot shout");

        self.cli.write("private", "mine");
        self.ok(&format!("ln -sf '{}' {source}", self.cli.path("private").display()));
        assert_contains(self.run("chattree run .").expect(2).stderr, "make it a plain file");
        self.ok(&format!("rm {source}"));
    }

    /// Runs an example as an edit of the tour, which has its packages.
    fn assert_example_passes(&self, example: &str) {
        let checksum = self.manifest()["wasmSha256"].take();
        self.ok("rm -r tests");
        self.copy(&format!("examples/{example}"));
        super::edit_manifest(&self.cli, "demo", json!({"wasmSha256": checksum}));
        assert_contains(self.ok("chattree test"), " 0 failed");
    }
}
