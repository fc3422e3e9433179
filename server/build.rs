//! Prepares `web/` for embedding: it lists the console's files, and joins the card's modules into one script.

use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The folders of `web/` that are served.
const SERVED: [&str; 3] = ["card", "console", "vendor"];

fn main() -> Result<()> {
    let web = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("web");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for folder in SERVED.iter().chain(&["mcp"]) {
        println!("cargo::rerun-if-changed=web/{folder}");
    }

    let card = out.join("chattree-card.js");
    fs::write(&card, join(&web.join("card/element.js"))?)?;
    let script = format!("<script type=\"module\">{}", inline(&join(&web.join("mcp/view.js"))?));
    let view = fs::read_to_string(web.join("mcp/view.html"))?;
    fs::write(out.join("view.html"), view.replace("<script type=\"module\">", &script))?;

    let mut table = row("/", &web.join("console/index.html"))? + &row("/chattree-card.js", &card)?;
    for entry in SERVED.iter().flat_map(|folder| WalkDir::new(web.join(folder))) {
        let file = entry?.into_path();
        let extension = file.extension().and_then(|it| it.to_str());
        if file.is_file() && matches!(extension, Some("js" | "mjs" | "css" | "svg")) {
            let path = file.strip_prefix(&web)?.to_string_lossy().replace('\\', "/");
            table += &row(&format!("/web/{path}"), &file)?;
        }
    }
    Ok(fs::write(out.join("assets.rs"), format!("&[{table}]"))?)
}

/// An `Asset` of `src/api/assets.rs`, as Rust.
fn row(path: &str, file: &Path) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    fs::read(file)?.hash(&mut hasher);
    let etag = format!("\"{:x}\"", hasher.finish());
    Ok(format!("Asset {{ path: {path:?}, etag: {etag:?}, text: include_str!({file:?}) }},\n"))
}

/// One script that does what `entry` and its imports do. An MCP client's sandbox loads no second file.
///
/// Each module becomes a function that returns its exports. So it must import with lines of the form
/// `import { a, b as c } from "./file.js";`, and export with one `export { … }` at its end.
fn join(entry: &Path) -> Result<String> {
    let mut script = String::new();
    add_module(entry, &mut Vec::new(), &mut script)?;
    Ok(script)
}

/// Gives the number of the constant that holds its exports.
fn add_module(file: &Path, added: &mut Vec<PathBuf>, script: &mut String) -> Result<usize> {
    let file = file.canonicalize()?;
    if let Some(number) = added.iter().position(|it| *it == file) {
        return Ok(number);
    }
    let source = fs::read_to_string(&file)?;
    let unfit = || format!("{} cannot be joined; see `join` in build.rs", file.display());
    let (code, exports) = source.rsplit_once("export").ok_or_else(unfit)?;
    let mut body = String::new();
    for line in code.lines() {
        if line.starts_with("import ") {
            let path = line.split('"').nth(1).ok_or_else(unfit)?;
            let number = add_module(&file.with_file_name("").join(path), added, script)?;
            let pattern =
                members(line, |name, alias| format!("{name}: {alias}")).ok_or_else(unfit)?;
            writeln!(body, "const {pattern} = module{number};")?;
        } else {
            writeln!(body, "{line}")?;
        }
    }
    let object = members(exports, |name, alias| format!("{alias}: {name}")).ok_or_else(unfit)?;
    writeln!(script, "const module{} = (() => {{\n{body}return {object};\n}})();", added.len())?;
    added.push(file);
    Ok(added.len() - 1)
}

/// Rewrites the first `{ a, b as c }` of a statement, member by member.
fn members(statement: &str, write: impl Fn(&str, &str) -> String) -> Option<String> {
    let list = statement.split_once('{')?.1.split_once('}')?.0;
    let names = list.split(',').map(str::trim).filter(|it| !it.is_empty());
    let members =
        names.map(|it| it.split_once(" as ").unwrap_or((it, it))).map(|(a, b)| write(a, b));
    Some(format!("{{ {} }}", members.collect::<Vec<_>>().join(", ")))
}

/// Escapes what would end a `<script>` early. The libraries have it only in strings, patterns and comments.
fn inline(script: &str) -> String {
    script.replace("<!--", r"\x3C!--").replace("</script", r"\x3C/script")
}
