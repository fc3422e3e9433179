//! The failures that are returned to the application. A request's failure is a response.

use std::path::PathBuf;

use chattree_host::ErrorKind;

use crate::Token;
use crate::token::MIN_CHARS;

type Source = Box<dyn std::error::Error + Send + Sync>;

/// Why a token cannot be used, or a stream ended badly.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is too short for a token, or could not be sent in a header.
    #[error("a token has at least {MIN_CHARS} ASCII characters and no spaces")]
    InvalidToken,
    /// [`Token::VARIABLE`] does not hold a token.
    #[error("{}: {}", Token::VARIABLE, .0)]
    TokenVariable(#[source] Source),
    /// The home's token file cannot be made or read, or does not hold a token.
    #[error("{}: {source}; delete it to get a new token", path.display())]
    #[non_exhaustive]
    TokenFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: Source,
    },
    /// The system gave no random numbers for the code of a link.
    #[error("no code can be made: {0}")]
    Random(#[source] std::io::Error),
    /// A response's body broke off, as when a file can no longer be read.
    #[error("the response was cut short: {0}")]
    Body(#[source] Source),
    /// An MCP client broke the protocol, or its streams failed.
    #[error("the MCP session failed: {0}")]
    Mcp(#[source] Source),
}

/// For front ends that report every failure in the host's form.
impl From<Error> for chattree_host::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::TokenFile { .. } | Error::Random(_) | Error::Body(_) => ErrorKind::Home,
            Error::InvalidToken | Error::TokenVariable(_) | Error::Mcp(_) => ErrorKind::Usage,
        };
        Self::new(kind, error.to_string()).with_source(error)
    }
}
