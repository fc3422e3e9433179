//! The key that encrypts a home's secrets.

use std::io::{self, ErrorKind::*, Write};
use std::path::Path;

use chattree_host::{Error, ErrorKind, Host, Result, SecretKey};

use crate::environment;

const VARIABLE: &str = "CHATTREE_SECRET_KEY";
const FILE: &str = "secret.key";

/// Opens a host with the environment's key, the home's, or a new one.
///
/// A new key is stored only once `open` has accepted the home, so a refused home stays untouched.
pub(crate) fn open_with(home: &Path, open: impl Fn(SecretKey) -> Result<Host>) -> Result<Host> {
    if let Some(text) = environment::variable(VARIABLE) {
        let key = text.to_string_lossy().parse::<SecretKey>().map_err(|error| {
            Error::new(ErrorKind::Usage, format!("{VARIABLE}: {error}")).with_source(error)
        })?;
        return open(key);
    }
    let path = home.join(FILE);
    let unusable =
        |problem: &str| Error::new(ErrorKind::Home, format!("{}: {problem}", path.display()));
    let parse = |text: String| {
        let problem = "this is not a key of 64 hex digits; restore it, or delete it and enter all secrets again";
        let key = text.trim_start_matches('\u{feff}').parse::<SecretKey>();
        key.map_err(|error| unusable(problem).with_source(error))
    };
    let unreadable =
        |error: io::Error| unusable(&format!("the key cannot be read: {error}")).with_source(error);
    match std::fs::read_to_string(&path) {
        Ok(text) => return open(parse(text)?),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => {}
        Err(error) => return Err(unreadable(error)),
    }
    let key = SecretKey::generate();
    let host = open(key.clone())?;
    match create(home, &key) {
        Ok(()) => Ok(host),
        // Another process was first, and may already have encrypted something with its key.
        Err(error) if error.kind() == AlreadyExists => {
            drop(host);
            open(parse(std::fs::read_to_string(&path).map_err(unreadable)?)?)
        }
        Err(error) => Err(unusable(&format!("the key cannot be stored: {error}; set {VARIABLE}"))
            .with_source(error)),
    }
}

/// The file appears whole or not at all, with a temporary file's mode of 0600.
fn create(home: &Path, key: &SecretKey) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(home)?;
    writeln!(file, "{}", key.to_hex())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(home.join(FILE))?;
    Ok(())
}
