//! The bearer token of a home's API.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use axum::http::{HeaderMap, header};
use chattree_host::ErrorKind;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::Refusal;
use crate::failure::{Failure, Result};

const FILE: &str = "api.token";
const MIN_CHARS: usize = 16;

pub(crate) struct Token {
    /// Comparing digests gives away nothing of the token, not even its length.
    digest: [u8; 32],
    file: Option<PathBuf>,
}

impl Token {
    pub(crate) const VARIABLE: &str = "CHATTREE_API_TOKEN";

    /// The environment's token, the home's, or a new one.
    pub(crate) fn of(home: &Path) -> Result<Self> {
        if let Some(text) = std::env::var_os(Self::VARIABLE).filter(|text| !text.is_empty()) {
            return Self::parse(&text.to_string_lossy(), None)
                .map_err(|problem| Failure::usage(format!("{}: {problem}", Self::VARIABLE)));
        }
        let path = home.join(FILE);
        let read = create_if_missing(home, &path).and_then(|()| std::fs::read_to_string(&path));
        read.map_err(|error| error.to_string())
            .and_then(|text| Self::parse(&text, Some(path.clone())))
            .map_err(|problem| {
                let message =
                    format!("{}: {problem}; delete it to get a new token", path.display());
                Failure::new(ErrorKind::Home, message)
            })
    }

    fn parse(text: &str, file: Option<PathBuf>) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.len() < MIN_CHARS || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!("a token has at least {MIN_CHARS} ASCII characters and no spaces"));
        }
        Ok(Self { digest: Sha256::digest(text).into(), file })
    }

    /// Where it is kept, unless it came from the environment.
    pub(crate) fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let credential = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let is_right =
            credential.and_then(|it| it.split_once(' ')).is_some_and(|(scheme, token)| {
                scheme.eq_ignore_ascii_case("bearer")
                    && Sha256::digest(token.trim())[..].ct_eq(&self.digest).into()
            });
        is_right.then_some(()).ok_or_else(|| {
            Refusal::unauthorized(format!(
                "the token is missing or wrong; send `Authorization: Bearer` and the text of {FILE} in the home, or of {} if the server was given that",
                Self::VARIABLE
            ))
        })
    }
}

/// Of two servers that start at once, both end up with the same file, whole and with mode 0600.
fn create_if_missing(home: &Path, path: &Path) -> io::Result<()> {
    if path.try_exists()? {
        return Ok(());
    }
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
    let mut draft = tempfile::NamedTempFile::new_in(home)?;
    writeln!(draft, "{}", hex::encode(random))?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
