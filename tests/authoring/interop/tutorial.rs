//! `docs/tutorial.md`.

use super::Shell;
use crate::support::{assert_contains, repository};

/// A `console` block is commands and their output. A `diff` changes the file that the line above it
/// names last, and a block of any other language but `sh` and `py` is the whole of that file.
#[test]
#[ignore = "interop"]
fn tutorial_works_word_for_word() {
    let tutorial = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let parts: Vec<_> = tutorial.split("```").collect();
    let mut shell = Shell::new();
    for [prose, block] in parts.as_chunks().0 {
        let name = || prose.rsplit('`').nth(1);
        match block.split_once('\n').unwrap() {
            ("sh" | "py", _) => {}
            ("console", session) => {
                for step in format!("\n{session}").split("\n$ ").skip(1) {
                    let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
                    if let Some(folder) = line.strip_prefix("cd ") {
                        shell.folder.push(folder);
                        continue;
                    }
                    let shown = shell.run(&format!("{line} 2>&1"));
                    assert!(shown.status == 0 || expected.contains("error:"), "{line}: {shown:?}");
                    // Sizes, paths and the compiler's progress are left out with an ellipsis.
                    for part in expected.split('…') {
                        assert_contains(&shown.stdout, part.trim());
                    }
                }
            }
            ("diff", change) => {
                let side = |sign| {
                    let lines = change.lines().filter_map(|line| line.strip_prefix(sign));
                    lines.collect::<Vec<_>>().join("\n")
                };
                shell.edit(name().unwrap(), &side('-'), &side('+'));
            }
            (_, content) => {
                std::fs::write(shell.folder.join(name().unwrap()), content).unwrap();
            }
        }
    }
    assert!(shell.folder.join("plugin.wasm").is_file());
}
