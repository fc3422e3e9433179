//! The C library and the packages on it, each used from a folder outside the checkout. `scripts/interop
//! bindings` builds the library and the wheel, and installs Dart and Go.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::cli::{BINARY, Chattree, finish};
use crate::serve::device::capabilities;
use crate::support::{assert_contains, guests, repository};

/// Where cargo has put the library.
fn built() -> &'static Path {
    Path::new(BINARY).parent().unwrap()
}

fn library() -> PathBuf {
    built().join("libchattree_c.so")
}

/// A folder with the tests' sources, an empty `home`, and these plugins: `hello` and `tally`, which are
/// legacy modules, and `agenda` and `probe`, which are components.
fn project() -> Chattree {
    let project = Chattree::with_shared_cache();
    let copy =
        |from: &str, to: &str| project.write(to, std::fs::read(repository().join(from)).unwrap());
    for name in ["plugin.json", "plugin.wat"] {
        copy(&format!("examples/hello/{name}"), &format!("examples/hello/{name}"));
    }
    for (name, folder, guest) in [
        ("tally", "examples/tally-legacy", "tally-legacy"),
        ("agenda", "plugins/agenda", "plugin-agenda"),
    ] {
        let manifest = std::fs::read(repository().join(folder).join("plugin.json")).unwrap();
        project.plugin(name, guests::wasm(guest), serde_json::from_slice(&manifest).unwrap());
    }
    let manifest = json!({"capabilities": capabilities(), "timeoutMs": 30_000});
    project.plugin("probe", guests::wasm("guest-probe"), manifest);
    copy("tests/bindings/providers.json", "providers.json");
    copy("bindings/c/tests/test_host.c", "test_host.c");
    copy("bindings/dart/test/test_host.dart", "test_host.dart");
    copy("bindings/python/tests/test_host.py", "test_host.py");
    project
}

/// Its stdout.
#[track_caller]
fn run(command: &mut Command) -> String {
    finish(command, "").expect(0).stdout
}

/// The first block of this language in the manual.
fn example(language: &str) -> String {
    let manual = std::fs::read_to_string(repository().join("docs/embedding.md")).unwrap();
    let block = manual.split(&format!("```{language}\n")).nth(1).unwrap();
    block.split("```").next().unwrap().to_owned()
}

const GREETING: &str = "Hello, World";

fn compile_c(project: &Chattree, source: &str, flags: &[&str]) -> PathBuf {
    let mut cc = project.program("cc");
    cc.args(["-std=c11", "-Wall", "-Wextra", "-Werror", "-g", source, "-o", "program"]);
    cc.arg("-I").arg(repository().join("bindings/c/include")).arg("-L").arg(built());
    run(cc.args(flags).arg("-lchattree_c").arg(format!("-Wl,-rpath,{}", built().display())));
    project.path("program")
}

#[test]
#[ignore = "interop"]
fn interop_with_c_under_the_address_sanitizer() {
    let project = project();
    let program = compile_c(
        &project,
        "test_host.c",
        &["-fsanitize=address,undefined", "-fno-sanitize-recover", "-pthread", "-lsqlite3"],
    );
    assert_eq!(run(&mut project.program(program)), "passed\n");

    project.write("example.c", example("c"));
    let printed = run(&mut project.program(compile_c(&project, "example.c", &[])));
    assert_contains(printed, GREETING);
}

#[test]
#[ignore = "interop"]
fn interop_with_the_linker_which_finds_only_the_headers_functions() {
    let header =
        std::fs::read_to_string(repository().join("bindings/c/include/chattree.h")).unwrap();
    let function = regex::Regex::new(r"(chattree_\w+)\(").unwrap();
    let mut declared: Vec<_> = function.captures_iter(&header).map(|it| it[1].to_owned()).collect();
    declared.sort();
    let exported = run(Command::new("nm")
        .args(["-D", "--defined-only", "-j"])
        .arg(library())
        .env("LC_ALL", "C"));
    assert_eq!(exported.lines().collect::<Vec<_>>(), declared);
}

#[test]
#[ignore = "interop"]
fn interop_with_python_from_the_wheel() {
    let project = project();
    run(project.program("python3").args(["-m", "venv", "venv"]));
    let tool = |name: &str| project.program(project.path("venv/bin").join(name));
    let wheels = repository().join("target/interop/wheels");
    run(tool("pip").args(["install", "--no-index", "chattree", "--find-links"]).arg(wheels));

    run(tool("python").args(["-W", "error", "-X", "dev", "test_host.py"]));
    assert_eq!(run(tool("python").args(["-c", &example("python")])).trim(), GREETING);
    run(tool("python").arg(repository().join("bindings/python/tests/smoke.py")));
}

#[test]
#[ignore = "interop"]
fn interop_with_dart_from_a_new_project() {
    let project = project();
    let package = repository().join("bindings/dart");
    project.write(
        "pubspec.yaml",
        format!(
            "name: app\nenvironment:\n  sdk: ^3.7.0\ndependencies:\n  chattree:\n    path: {}\n",
            package.display()
        ),
    );
    project.write("example.dart", example("dart"));
    let dart = |arguments: &[&str]| {
        let mut dart = project.program("dart");
        dart.env("HOME", project.path("user")).env("CHATTREE_LIBRARY", library());
        run(dart.arg("--suppress-analytics").args(arguments))
    };
    dart(&["pub", "get", "--offline"]);
    assert_eq!(dart(&["run", "test_host.dart"]), "passed\n");
    assert_eq!(dart(&["run", "example.dart"]).trim(), GREETING);
}

#[test]
#[ignore = "interop"]
fn interop_with_go() {
    let project = project();
    project.write("example.go", example("go"));
    let go = |arguments: &[&str]| {
        let mut go = project.program("go");
        go.envs([("CGO_ENABLED", "1"), ("CC", "cc")])
            .env("GOCACHE", repository().join("target/interop/go-cache"));
        go.env("CGO_CFLAGS", format!("-I{}", repository().join("bindings/c/include").display()));
        run(go
            .env("CGO_LDFLAGS", format!("-L{}", built().display()))
            .env("LD_LIBRARY_PATH", built())
            .args(arguments))
    };
    assert_contains(go(&["run", "example.go"]), GREETING);

    let source = repository().join("bindings/go/main.go");
    let source = source.to_str().unwrap();
    go(&["vet", source]);
    assert_eq!(go(&["run", source, "examples/hello", "/hello World"]).trim(), GREETING);
    // Go and wasmtime both handle signals, and a trap is one.
    assert_contains(go(&["run", source, "probe", r#"/probe [["trap"]]"#]), "trap");
}
