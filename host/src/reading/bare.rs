//! The manifest of a binary that comes alone.

use serde_json::json;
use wasmparser::Payload;

use super::archive::{MAX_UNPACKED, too_large};
use super::{MANIFEST, doc_comments, invalid};
use crate::base::text::{prefix, quoted};
use crate::package::manifest::UncheckedManifest;
use crate::package::outer_sections;
use crate::{Error, ErrorKind, PluginKind, Result};

/// Leaves room for a function's name in a command.
const MAX_NAME_BYTES: usize = 48;

/// Its id, name, version and description. The rest follows as it does for any library or command.
pub(super) fn manifest(file_name: &str, wasm: &[u8]) -> Result<UncheckedManifest> {
    let unfit = |why: &str| Err(Error::new(ErrorKind::InvalidModule, why));
    if wasm.len() as u64 > MAX_UNPACKED {
        return Err(too_large(MAX_UNPACKED));
    }
    if !wasm.starts_with(b"\0asm") {
        return unfit("it is not WebAssembly; download or build the .wasm file again");
    }
    let name = name(file_name)?;
    // These are the sections that `wasm-tools metadata add` writes.
    let text = |name| std::str::from_utf8(custom_section(wasm, name)?).ok();
    let version = text("version").filter(|it| it.len() < 100 && semver::Version::parse(it).is_ok());
    let docs = doc_comments::Docs::of(wasm);
    let description = text("description").map(doc_comments::tidy).or_else(|| docs.summary());
    let json = json!({
        "id": format!("local.{name}"),
        "name": name,
        "version": version.unwrap_or("0.0.0"),
        "description": description.unwrap_or_default(),
    });
    let draft = UncheckedManifest::parse(json.to_string().as_bytes())?;
    if PluginKind::of(wasm, &draft.manifest)? == PluginKind::Legacy {
        return unfit(&format!(
            "it is a core module but no WASI command, so nothing says how to call it; if it is a Chattree \
             plugin, name the folder that has its {MANIFEST}, or else build it as a component"
        ));
    }
    Ok(draft)
}

pub(super) fn custom_section<'a>(wasm: &'a [u8], name: &str) -> Option<&'a [u8]> {
    outer_sections(wasm).find_map(|payload| match payload {
        Ok(Payload::CustomSection(section)) if section.name() == name => Some(section.data()),
        _ => None,
    })
}

/// The file's name as the last part of an id.
fn name(file_name: &str) -> Result<String> {
    let lower = file_name.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let stem = lower.strip_suffix(".wasm").unwrap_or(&lower);
    let words = stem.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    match prefix(&name, MAX_NAME_BYTES).trim_matches(['-', '_']) {
        "" => Err(invalid(format!(
            "a plugin is named after its file, and {} has no Latin letter or digit; rename it",
            quoted(file_name)
        ))),
        name => Ok(name.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_as_people_name_it_gives_a_valid_id() {
        for (file, expected) in [
            ("calc.wasm", "calc"),
            ("Calc (1).WASM", "calc-1"),
            ("fetch_rs.component.wasm", "fetch_rs-component"),
            ("C:\\tools\\_café.wasm", "caf"),
            ("jq", "jq"),
        ] {
            assert_eq!(name(file).unwrap(), expected);
        }
        assert!(name("计算.wasm").unwrap_err().to_string().contains("rename it"));
    }
}
