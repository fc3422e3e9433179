//! Signs with `ssh-keygen`, as git does, so that passphrases, agents and security keys all work.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use chattree_host::signature::NAMESPACE;

use crate::failure::{Failure, Result};

/// `key` is a private key's file, or the public file of a key that the agent holds.
pub(super) fn sign(message: &str, key: &Path) -> Result<Vec<u8>> {
    if !key.is_file() {
        return Err(Failure::usage(format!(
            "there is no key at {}; name one such as ~/.ssh/id_ed25519, or make one with `ssh-keygen -t ed25519`",
            key.display()
        )));
    }
    let run = || -> io::Result<Option<Vec<u8>>> {
        // The message goes in a file, which leaves stdin to ask for a passphrase.
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("message");
        std::fs::write(&file, message)?;
        let mut command = Command::new("ssh-keygen");
        command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).args([key, &file]);
        let is_signed = command.stdout(Stdio::null()).status()?.success();
        is_signed.then(|| std::fs::read(file.with_extension("sig"))).transpose()
    };
    let signature = run().map_err(|error| {
        Failure::usage(format!("ssh-keygen cannot be run ({error}); install OpenSSH 8.1 or newer"))
    })?;
    signature.ok_or_else(|| {
        Failure::usage(format!("ssh-keygen did not sign with {}; see its message", key.display()))
    })
}
