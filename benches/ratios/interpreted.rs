//! Plugins in Python and TypeScript, each of which brings its interpreter.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::plugins::Installation;
use crate::process::{chattree, greeting, output_of};
use crate::stopwatch::{Comparison, Work, take_turns, timed};
use crate::{Row, repository};

pub(crate) struct Language {
    pub(crate) name: &'static str,
    /// Also the command of the plugin that is made from it.
    pub(crate) template: &'static str,
    example: &'static str,
    install_tools: &'static str,
}

pub(crate) const LANGUAGES: [Language; 2] = [
    Language {
        name: "Python",
        template: "python",
        example: "feed-digest",
        install_tools: "python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt",
    },
    Language {
        name: "TypeScript",
        template: "typescript",
        example: "release-watch",
        install_tools: "npm install",
    },
];

impl Language {
    /// The template's plugin, which greets and keeps the name in its storage.
    pub(crate) fn greeter(&self) -> PathBuf {
        self.project(
            self.template,
            &format!("chattree create plugin {0} --template {0}", self.template),
        )
    }

    fn example(&self) -> PathBuf {
        let source = repository().join("examples").join(self.example);
        let copy =
            format!("cp -R '{}' . && cd {} && chattree create sdk", source.display(), self.example);
        self.project(self.example, &copy)
    }

    /// Makes and builds a project, unless an earlier run has. `scripts/bench` removes those for a full run.
    fn project(&self, name: &str, create: &str) -> PathBuf {
        let projects = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench-projects");
        if !projects.join(name).join("plugin.wasm").exists() {
            std::fs::create_dir_all(&projects).unwrap();
            let script = format!(
                r#"chattree() {{ "$0" "$@"; }}; rm -rf {name} && ({create}) && cd {name} && {} && chattree build"#,
                self.install_tools
            );
            let mut shell = Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_chattree")]).current_dir(&projects);
            output_of(shell.env("CHATTREE_HOME", projects.join("home")));
        }
        projects.join(name)
    }
}

/// The nanoseconds that `chattree install` takes.
pub(crate) fn install(home: &TempDir, project: &Path) -> f64 {
    timed(|| drop(output_of(chattree(home).arg("install").arg(project)))).as_nanos() as f64
}

pub(crate) fn first_call() -> Vec<Row> {
    let (home, [python, _]) = (Installation::new().close(), LANGUAGES);
    let compiling = install(&home, &python.greeter());
    let runs: [Work<'_>; 1] = [greeting(&home, "/python")];
    let rounds = Vec::from_iter(take_turns(runs).into_iter().map(|[run]| [run, compiling]));
    vec![Row::faster("`chattree run`, Python", 50.0, "installing it", Comparison::of(&rounds))]
}

pub(crate) fn second_install() -> Vec<Row> {
    let row = |language: Language| {
        let projects = [language.greeter(), language.example()];
        // The two take turns at being first in an empty home.
        let rounds = [0, 1, 0, 1].map(|first| {
            let home = Installation::new().close();
            let [first, second] = [first, 1 - first].map(|it| install(&home, &projects[it]));
            [second, first]
        });
        let work = format!("Installing a second {} plugin", language.name);
        Row::within(&work, 1.0 / 3.0, "the first", Comparison::of(&rounds))
    };
    LANGUAGES.map(row).into()
}
