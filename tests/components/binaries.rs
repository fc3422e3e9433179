//! The binaries of these tests, put together by the Bytecode Alliance's own tools.

use wasi_preview1_component_adapter_provider::WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER as ADAPTER;
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::{PackageMetadata, Resolve};

/// The component of `shapes.wit`, with its doc comments.
pub(crate) fn shapes() -> Vec<u8> {
    let mut resolve = Resolve::new();
    let package = resolve.push_str("shapes.wit", include_str!("shapes.wit")).unwrap();
    let world = resolve.select_world(&[package], None).unwrap();
    let mut module = wat::parse_str(include_str!("shapes.wat")).unwrap();
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
    let component = ComponentEncoder::default().module(&module).unwrap().encode().unwrap();
    let docs = PackageMetadata::extract(&resolve, package).encode().unwrap();
    with_section(component, PackageMetadata::SECTION_NAME, &docs)
}

pub(super) fn with_section(wasm: Vec<u8>, name: &str, data: &[u8]) -> Vec<u8> {
    let escaped: String = data.iter().map(|byte| format!("\\{byte:02x}")).collect();
    let holder = wat::parse_str(format!(r#"(module (@custom "{name}" "{escaped}"))"#)).unwrap();
    [&wasm, &holder[8..]].concat()
}

/// WASI's functions, by name and with their parameters: `i` for i32 and `l` for i64.
const FUNCTIONS: [(&str, &str); 19] = [
    ("args_sizes_get", "ii"),
    ("args_get", "ii"),
    ("environ_sizes_get", "ii"),
    ("environ_get", "ii"),
    ("fd_close", "i"),
    ("fd_filestat_set_size", "il"),
    ("fd_prestat_dir_name", "iii"),
    ("fd_prestat_get", "ii"),
    ("fd_pwrite", "iiili"),
    ("fd_read", "iiii"),
    ("fd_renumber", "ii"),
    ("fd_seek", "ilii"),
    ("fd_write", "iiii"),
    ("path_create_directory", "iii"),
    ("path_filestat_set_times", "iiiilli"),
    ("path_link", "iiiiiii"),
    ("path_open", "iiiiillii"),
    ("path_symlink", "iiiii"),
    ("path_unlink_file", "iii"),
];

/// A module with `body` as its `_start`, in which `'text'` stands for that text's address and length.
/// It may call WASI's functions and those of `command.wat` by name.
pub(crate) fn module(body: &str) -> Vec<u8> {
    let import = |(name, parameters): (&str, &str)| {
        let types: String =
            parameters.chars().map(|it| if it == 'l' { " i64" } else { " i32" }).collect();
        format!(
            r#"(import "wasi_snapshot_preview1" "{name}" (func ${name} (param{types}) (result i32)))"#
        )
    };
    let (mut code, mut texts) = (String::new(), String::new());
    for (index, part) in body.split('\'').enumerate() {
        if index % 2 == 0 {
            code += part;
        } else {
            code += &format!("(i32.const {}) (i32.const {})", 1024 + texts.len(), part.len());
            texts += part;
        }
    }
    let (imports, helpers) = (FUNCTIONS.map(import).concat(), include_str!("command.wat"));
    let start = format!(r#"(func (export "_start") (local $count i32) {code})"#);
    wat::parse_str(format!(
        "(module {imports} {helpers} {start} (data (i32.const 1024) {texts:?}))"
    ))
    .unwrap()
}

/// That module, and a component of it that uses WASI 0.2.
pub(super) fn both_previews(body: &str) -> [Vec<u8>; 2] {
    let module = module(body);
    let encoder = ComponentEncoder::default().module(&module).unwrap();
    let component = encoder.adapter("wasi_snapshot_preview1", ADAPTER).unwrap().encode().unwrap();
    [module, component]
}

/// A body that prints the file whose path is its stdin. The path starts at its first folder.
pub(crate) const CAT: &str = "
    (if (call $open (i32.const 8192) (call $read (i32.const 0)))
      (then (call $say (i32.const 2) 'cannot open it') (call $exit (i32.const 1))))
    (call $copy (call $opened))";
