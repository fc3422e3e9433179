//! Reads the file that the user chose. No error here names its folder.

use std::io::{self, Read};
use std::path::Path;

use super::store::is_unfit_for_name;
use crate::ServiceError;
use crate::base::check;
use crate::base::text::quoted;
use crate::services::Result;

const MAX_EXTENSIONS: usize = 100;
const MAX_EXTENSION_CHARS: usize = 32;

/// `PDF`, `.pdf` and `*.pdf` all become `pdf`. With `*` or `*.*` among them, any file will do.
pub(super) fn extensions(asked: &[String]) -> Result<Vec<String>> {
    check::amount("a choice of files", asked.len(), MAX_EXTENSIONS, "extensions")?;
    let mut extensions = Vec::new();
    for written in asked {
        check::chars("a file extension", written, MAX_EXTENSION_CHARS)?;
        match written.trim().trim_start_matches(['*', '.']) {
            "" => return Ok(Vec::new()),
            bare if bare.contains(is_unfit_for_name) => {
                return Err(ServiceError::InvalidArgument(format!(
                    "{} is not a file extension; give one such as pdf",
                    quoted(written)
                )));
            }
            bare => extensions.push(bare.to_lowercase()),
        }
    }
    Ok(extensions)
}

/// The name that the plugin gets, if the file is of a type that it asked for.
pub(super) fn name(path: &Path, extensions: &[String]) -> Result<String> {
    let name =
        path.file_name().unwrap_or_default().to_string_lossy().replace(is_unfit_for_name, "_");
    let lower_case = name.to_lowercase();
    if !extensions.is_empty()
        && !extensions.iter().any(|extension| lower_case.ends_with(&format!(".{extension}")))
    {
        return Err(ServiceError::InvalidArgument(format!(
            "the chosen file is of another type; choose one that ends in .{}",
            extensions.join(" or .")
        )));
    }
    Ok(name)
}

/// The file's name and content.
pub(super) fn load(
    path: &Path,
    extensions: &[String],
    max_bytes: usize,
) -> Result<(String, Vec<u8>)> {
    let unreadable = |error: io::Error| {
        let cause = match error.kind() {
            io::ErrorKind::PermissionDenied => "the user has no right to read it".into(),
            kind => kind.to_string(),
        };
        ServiceError::Failed(format!("the chosen file cannot be read: {cause}; choose another"))
    };
    // Check before opening, because opening a pipe could block for ever.
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(ServiceError::InvalidArgument(
            "the choice is a folder or a device; choose a file".into(),
        ));
    }
    let name = name(path, extensions)?;
    let mut content = Vec::new();
    let file = std::fs::File::open(path).map_err(unreadable)?;
    file.take((max_bytes as u64).saturating_add(1))
        .read_to_end(&mut content)
        .map_err(unreadable)?;
    match content.len() <= max_bytes {
        true => Ok((name, content)),
        false => Err(ServiceError::LimitExceeded(format!(
            "the chosen file has more than {max_bytes} bytes; choose a smaller one"
        ))),
    }
}
