//! What a signature covers.

use chattree_host::ErrorKind;

use super::*;
use crate::support::assert_contains;

fn signed() -> Files {
    version("1.0.0").with("icon.png", "pixels").signed(AUTHOR)
}

fn in_folder(Files(files): Files) -> Files {
    Files(files.into_iter().map(|(name, content)| (format!("relay/{name}"), content)).collect())
}

#[test]
fn a_signature_outlasts_being_zipped_again_on_a_mac() {
    let again =
        in_folder(signed()).with("__MACOSX/relay/._icon.png", "x").with("relay/.DS_Store", "x");
    assert_eq!(again.package().signer(), Some(&*AUTHOR.fingerprint()));
    assert_eq!(version("1.0.0").package().signer(), None);
}

#[test]
fn a_package_that_was_changed_in_any_way_is_refused() {
    let greedy =
        Files::relay("1.0.0", json!({"capabilities": ["email.read"]})).with("icon.png", "pixels");
    let list = signed().get(CHECKSUMS_FILE);
    for (changed, named) in [
        (signed().with("plugin.json", greedy.get("plugin.json")), "\"plugin.json\" was changed"),
        (signed().with("plugin.wasm", bare(1)), "\"plugin.wasm\" was changed"),
        (signed().with("icon.png", "other"), "\"icon.png\" was changed"),
        (signed().without("icon.png"), "\"icon.png\" was removed"),
        (signed().with("more/notes.txt", ""), "\"more/notes.txt\" was added"),
        (in_folder(signed()).with("beside.txt", ""), "\"beside.txt\" was added"),
        (signed().without(SIGNATURE_FILE), "\"chattree.sig\" was removed"),
        (signed().without(CHECKSUMS_FILE), "\"chattree.sha256\" was removed"),
        (signed().with(SIGNATURE_FILE, "-----BEGIN"), "\"chattree.sig\" was damaged"),
        (
            greedy.signed(STRANGER).with(SIGNATURE_FILE, signed().get(SIGNATURE_FILE)),
            "does not fit",
        ),
        (signed().with(SIGNATURE_FILE, AUTHOR.sign("git", &list)), "does not fit"),
    ] {
        let error = Package::from_archive(&changed.zip()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidPackage);
        assert_contains(error, named);
    }
}
