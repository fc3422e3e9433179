//! How a package is signed, for programs that make packages.
//!
//! A signed archive has two more files. [`CHECKSUMS_FILE`] lists all others as `sha256sum` does, and
//! [`SIGNATURE_FILE`] is what `ssh-keygen -Y sign` makes of that list, in the [`NAMESPACE`].

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};
use ssh_key::{HashAlg, PublicKey, SshSig};

use crate::base::text::quoted;
use crate::{Error, ErrorKind, Result};

/// The file that lists the others.
pub const CHECKSUMS_FILE: &str = "chattree.sha256";
/// The file that signs the list.
pub const SIGNATURE_FILE: &str = "chattree.sig";
/// Keeps a signature that was made for something else, such as a commit, from passing.
pub const NAMESPACE: &str = "chattree-plugin";

/// Room for OpenSSH's largest key, and far too little for one that is slow to check.
const MAX_SIGNATURE_BYTES: usize = 8 * 1024;

/// The content of [`CHECKSUMS_FILE`] for files with these names and contents.
pub fn checksums(files: &[(&str, &[u8])]) -> String {
    files.iter().map(|(name, content)| format!("{}  {name}\n", sha256(content))).collect()
}

/// The fingerprint of the key that has signed exactly these files, or none if they have no signature.
pub(crate) fn verify(mut files: BTreeMap<&str, &[u8]>) -> Result<Option<String>> {
    let (list, signature) = match (files.remove(CHECKSUMS_FILE), files.remove(SIGNATURE_FILE)) {
        (None, None) => return Ok(None),
        (Some(list), Some(signature)) => (list, signature),
        (None, _) => return Err(changed(CHECKSUMS_FILE, "was removed")),
        (_, None) => return Err(changed(SIGNATURE_FILE, "was removed")),
    };
    let signer = signer_of(list, signature)?;
    for line in String::from_utf8_lossy(list).lines() {
        let (expected, name) = line.split_once("  ").unwrap_or(("", line));
        let content = files.remove(name).ok_or_else(|| changed(name, "was removed"))?;
        if sha256(content) != expected {
            return Err(changed(name, "was changed"));
        }
    }
    files.keys().next().map_or(Ok(Some(signer)), |name| Err(changed(name, "was added")))
}

fn signer_of(list: &[u8], signature: &[u8]) -> Result<String> {
    let signature = Some(signature).filter(|it| it.len() <= MAX_SIGNATURE_BYTES);
    let signature = signature.and_then(|it| SshSig::from_pem(it).ok());
    let signature = signature.ok_or_else(|| changed(SIGNATURE_FILE, "was damaged"))?;
    let key = PublicKey::from(signature.public_key().clone());
    if key.key_data().is_certificate() || key.key_data().is_dsa() {
        let message = "it is signed with a certificate or a DSA key; sign it with a plain Ed25519, ECDSA or RSA key";
        return Err(Error::new(ErrorKind::InvalidPackage, message));
    }
    key.verify(NAMESPACE, list, &signature).map_err(|error| {
        refusal(&format!("its signature does not fit its {CHECKSUMS_FILE}")).with_source(error)
    })?;
    Ok(fingerprint(&key))
}

/// As `ssh-keygen -l` prints it.
pub(super) fn fingerprint(key: &PublicKey) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

pub(crate) fn changed(name: &str, how: &str) -> Error {
    refusal(&format!("{} {how} after the package was signed", quoted(name)))
}

fn refusal(cause: &str) -> Error {
    Error::new(ErrorKind::InvalidPackage, format!("{cause}; get the package from its author again"))
}

/// In lower-case hexadecimal.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
