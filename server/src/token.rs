//! The bearer token of a home's API.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::Error;

pub(crate) const FILE: &str = "api.token";
pub(crate) const MIN_CHARS: usize = 16;

/// The bearer token that a [`Service`](crate::Service) asks for. Only its digest is kept.
#[derive(Clone)]
pub struct Token {
    /// Comparing digests gives away nothing of the token, not even its length.
    digest: [u8; 32],
    file: Option<PathBuf>,
}

impl Token {
    /// The environment variable that [`Self::for_home`] prefers to the home's file.
    pub const VARIABLE: &str = "CHATTREE_API_TOKEN";

    /// A token of your own: at least 16 ASCII characters, without spaces.
    pub fn new(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.len() < MIN_CHARS || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::InvalidToken);
        }
        Ok(Self { digest: Sha256::digest(text).into(), file: None })
    }

    /// The token that `chattree serve` uses: the environment's, or else `api.token` in the folder
    /// `home`, which is made if it is missing.
    pub fn for_home(home: &Path) -> Result<Self, Error> {
        if let Some(text) = std::env::var_os(Self::VARIABLE).filter(|text| !text.is_empty()) {
            return Self::new(&text.to_string_lossy())
                .map_err(|error| Error::TokenVariable(error.into()));
        }
        let path = home.join(FILE);
        let unusable = |source| Error::TokenFile { path: path.clone(), source };
        let read = create_if_missing(home, &path).and_then(|()| std::fs::read_to_string(&path));
        let text = read.map_err(|error| unusable(error.into()))?;
        let token = Self::new(&text).map_err(|error| unusable(error.into()))?;
        Ok(Self { file: Some(path), ..token })
    }

    /// The file that it was read from, if any.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        Sha256::digest(text)[..].ct_eq(&self.digest).into()
    }

    /// What a browser keeps in place of the token. It outlasts a restart, but not a change of the token.
    pub(crate) fn pass(&self, expires: SystemTime) -> String {
        self.pass_until(unix_seconds(expires))
    }

    pub(crate) fn accepts_pass(&self, pass: &str) -> bool {
        let expires = pass.split_once('.').and_then(|(expires, _)| expires.parse().ok());
        let expires = expires.filter(|it| *it > unix_seconds(SystemTime::now()));
        expires.is_some_and(|it| self.pass_until(it).as_bytes().ct_eq(pass.as_bytes()).into())
    }

    fn pass_until(&self, expires: u64) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(&self.digest).expect("HMAC takes any key");
        let signature = mac.chain_update(format!("console until {expires}")).finalize();
        format!("{expires}.{}", hex::encode(signature.into_bytes()))
    }
}

impl std::fmt::Debug for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Token").field("file", &self.file).finish_non_exhaustive()
    }
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// The text of a new token.
pub(crate) fn random() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(hex::encode(bytes))
}

/// Of two servers that start at once, both end up with the same file, whole and with mode 0600.
fn create_if_missing(home: &Path, path: &Path) -> io::Result<()> {
    if path.try_exists()? {
        return Ok(());
    }
    let mut draft = tempfile::NamedTempFile::new_in(home)?;
    writeln!(draft, "{}", random()?)?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_pass_works_until_its_time_and_for_its_own_token() {
        let [token, other] = ["a", "b"].map(|it| Token::new(&it.repeat(MIN_CHARS)).unwrap());
        let (now, hour) = (SystemTime::now(), Duration::from_hours(1));
        let (valid, expired) = (token.pass(now + hour), token.pass(now - hour));
        assert!(token.accepts_pass(&valid));
        assert!(!token.accepts_pass(&expired));
        assert!(!token.accepts_pass(&format!("9{expired}")));
        assert!(!other.accepts_pass(&valid));
        assert!(!token.matches(&valid));
    }
}
