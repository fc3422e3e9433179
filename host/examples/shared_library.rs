//! A host inside a shared library, for a program in another language to load.
//!
//! ```sh
//! cargo build --example shared_library
//! ```

#![allow(unsafe_code, reason = "a C interface")]

use std::error::Error;
use std::ffi::{CStr, c_char};

use chattree_host::{Capability, Host, InstallOptions, Package, Request};

/// Runs the plugin in the folder `package` once, with all that it declares granted, in a temporary
/// home. Writes as much of its output or the error as fits to `output`, and returns that length.
///
/// # Safety
///
/// `package` and `input` must be C strings, and `output` must have room for `capacity` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn run_plugin(
    package: *const c_char,
    input: *const c_char,
    output: *mut u8,
    capacity: usize,
) -> usize {
    // SAFETY: the caller vouches for both strings.
    let [package, input] =
        [package, input].map(|it| unsafe { CStr::from_ptr(it) }.to_string_lossy());
    let text = run(&package, &input).unwrap_or_else(|error| format!("error: {error}"));
    let length = text.len().min(capacity);
    // SAFETY: the caller vouches for the room, and `text` is a new allocation, so they do not overlap.
    unsafe { output.copy_from_nonoverlapping(text.as_ptr(), length) };
    length
}

#[tokio::main]
async fn run(package: &str, input: &str) -> Result<String, Box<dyn Error>> {
    let home = tempfile::tempdir()?;
    let host = Host::builder(&home).time_zone("UTC").build()?;
    let everything = InstallOptions::new().grant(Capability::ALL.iter().copied());
    let plugin = host.install_with(&Package::open(package)?, everything).await?;
    Ok(host.invoke(Request::text(plugin.id().as_str(), input)).await?.text().into())
}
