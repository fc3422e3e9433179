//! Reads a plugin's folder, and nothing outside it.

use std::io;
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::Dir;

use super::archive::MAX_UNPACKED;
use super::{Files, invalid, read_at_most};
use crate::base::text::quoted;
use crate::{Error, ErrorKind, Result};

const SOURCE: &str = "plugin.wat";

pub(super) struct Folder(Dir);

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let dir = Dir::open_ambient_dir(path, ambient_authority());
        dir.map(Self)
            .map_err(|error| invalid(format!("it cannot be read: {error}")).with_source(error))
    }
}

impl Files for Folder {
    fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        match self.0.open(name).and_then(|file| read_at_most(file, MAX_UNPACKED)) {
            Ok(Some(bytes)) => Ok(Some(bytes)),
            Ok(None) => Err(invalid(format!(
                "{} is larger than {} MB; build it for size",
                quoted(name),
                MAX_UNPACKED >> 20
            ))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(invalid(format!(
                "{} cannot be read ({error}); it must be a file inside the folder",
                quoted(name)
            ))
            .with_source(error)),
        }
    }

    fn remedy(&self) -> &'static str {
        "run `chattree build` in the plugin's folder"
    }

    fn assemble(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(source) = self.read(SOURCE)? else { return Ok(None) };
        let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&source);
        match wat::Parser::new().parse_bytes(Some(Path::new(SOURCE)), source) {
            Ok(wasm) => Ok(Some(wasm.into_owned())),
            Err(error) => Err(Error::new(
                ErrorKind::InvalidModule,
                format!("{SOURCE} does not assemble: {error}"),
            )
            .with_source(error)),
        }
    }
}
