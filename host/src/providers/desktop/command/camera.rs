//! Photos from a program such as `fswebcam`.

use std::ffi::OsString;
use std::time::Duration;

use async_trait::async_trait;

use super::{Program, ProgramOutput, cause};
use crate::Caller;
use crate::providers::{CameraProvider, Facing, Photo, PhotoRequest, Result};

const OUTPUT: &str = "{output}";
const DEFAULT_QUALITY: u8 = 85;
/// An extension, and what its files have at an offset.
const FORMATS: [(&str, usize, &[u8]); 4] = [
    ("jpg", 0, b"\xFF\xD8\xFF"),
    ("png", 0, b"\x89PNG"),
    ("webp", 8, b"WEBP"),
    ("heic", 4, b"ftyphei"),
];

/// Takes photos by running a program, without a shell.
///
/// The program prints a JPEG, PNG, WebP or HEIC picture, or writes it to the path that replaces
/// `{output}` in an argument. `{facing}` becomes `front` or `rear`, and `{quality}` 1 to 100.
/// Success with no picture and nothing on standard error means that the user cancelled.
#[derive(Clone, Debug)]
pub struct CommandCamera(Program);

impl CommandCamera {
    /// Runs `program`, which is a path or a name on `PATH`.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self(Program::new("camera", program, arguments))
    }

    /// Sets how long the program may run, which is a minute by default.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self(Program { timeout, ..self.0 })
    }
}

#[async_trait]
impl CameraProvider for CommandCamera {
    async fn capture(&self, _: &Caller, request: PhotoRequest) -> Result<Option<Photo>> {
        let mut folder = tempfile::Builder::new();
        #[cfg(unix)]
        folder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = folder.prefix("chattree-photo").tempdir().map_err(|error| {
            self.0.failed(&format!("has no temporary folder to write to ({})", cause(&error)))
        })?;
        let path = folder.path().join("photo.jpg");
        let placeholders = [
            ("{facing}", if request.facing == Some(Facing::Front) { "front" } else { "rear" }),
            ("{quality}", &request.quality.unwrap_or(DEFAULT_QUALITY).to_string()),
            (OUTPUT, &path.to_string_lossy()),
        ];
        let ProgramOutput { output, last_error_line } =
            self.0.run(&placeholders, request.max_bytes).await?;
        let content = match tokio::fs::File::open(&path).await {
            Ok(file) => self.0.read_all(file, request.max_bytes).await?,
            Err(_) => output,
        };
        let has = |at: usize, mark: &[u8]| content.get(at..).is_some_and(|it| it.starts_with(mark));
        match (FORMATS.iter().find(|(_, at, mark)| has(*at, mark)), last_error_line) {
            (Some((extension, ..)), _) => {
                Ok(Some(Photo { name: format!("photo.{extension}"), content }))
            }
            // fswebcam reports a missing device, and then exits with success.
            (None, Some(last_error_line)) => {
                Err(self.0.failed(&format!("gave no picture but {last_error_line}")))
            }
            (None, None) if content.is_empty() => Ok(None),
            (None, None) => Err(self.0.failed("gave no JPEG, PNG, WebP or HEIC picture")),
        }
    }
}
