//! What the export macros expand to. No part of the API.

use std::panic::PanicHookInfo;

use crate::bindings::calls;
use crate::core::{self, LogField, LogLevel};
use crate::{Call, Output, Result};

pub use super::tool::{describe, dispatch};

/// Makes a function the plugin's handler. It takes a [`Call`], and gives a [`Result`] of anything
/// that converts into an [`Output`].
///
/// ```
/// use chattree_sdk::{Call, Error, Result};
///
/// chattree_sdk::plugin!(route);
///
/// fn route(call: Call) -> Result<String> {
///     match call.command.as_str() {
///         "shout" => Ok(call.text().to_uppercase()),
///         "whisper" => Ok(call.text().to_lowercase()),
///         other => Err(Error::failed(format!("no handler for /{other}"))),
///     }
/// }
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! plugin {
    ($handler:expr $(,)?) => {
        const _: () = {
            struct __Plugin;

            impl $crate::bindings::handler::Guest for __Plugin {
                fn invoke(
                    call: $crate::bindings::calls::Call,
                ) -> $crate::Result<$crate::bindings::calls::Output> {
                    $crate::export::invoke(call, $handler)
                }
            }

            // A native linker refuses the exports' names, which would break `cargo test`.
            #[cfg(target_family = "wasm")]
            $crate::bindings::export_handler!(__Plugin);
            #[cfg(not(target_family = "wasm"))]
            let _ = <__Plugin as $crate::bindings::handler::Guest>::invoke;
        };
    };
}

/// Makes the crate a plugin that has these [`Tool`](crate::Tool)s. `chattree build` writes them and
/// their schemas into `plugin.json`.
#[macro_export]
macro_rules! tools {
    ($($tool:expr),+ $(,)?) => {
        $crate::plugin!(|call| $crate::export::dispatch(&[$($tool),+], call));
        $crate::__catalog!($($tool),+);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __catalog {
    ($($tool:expr),+) => {
        const _: () = {
            struct __Catalog;

            impl $crate::bindings::catalog::Guest for __Catalog {
                fn describe() -> $crate::Result<String> {
                    Ok($crate::export::describe(&[$($tool),+]).to_string())
                }
            }

            #[cfg(target_family = "wasm")]
            $crate::bindings::export_catalog!(__Catalog);
            #[cfg(not(target_family = "wasm"))]
            let _ = <__Catalog as $crate::bindings::catalog::Guest>::describe;
        };
    };
}

pub fn invoke<O: Into<Output>>(
    call: calls::Call,
    handler: impl FnOnce(Call) -> Result<O>,
) -> Result<calls::Output> {
    connect_log();
    Ok(handler(call.into())?.into().into())
}

/// Sends `log` records and panics to the plugin's log, once per instance.
pub(crate) fn connect_log() {
    if log::set_logger(&HostLog).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
        std::panic::set_hook(Box::new(log_panic));
    }
}

/// The host shows the message that carries this field with the trap that follows.
fn log_panic(panic: &PanicHookInfo) {
    let cause = panic.payload_as_str().unwrap_or("no message");
    let message = match panic.location() {
        Some(location) => format!("panicked at {location}: {cause}"),
        None => format!("panicked: {cause}"),
    };
    core::log(LogLevel::Error, &message, &[LogField { key: "panic".into(), value: "true".into() }]);
}

struct HostLog;

impl log::Log for HostLog {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &log::Record) {
        let level = match record.level() {
            log::Level::Error => LogLevel::Error,
            log::Level::Warn => LogLevel::Warning,
            log::Level::Info => LogLevel::Info,
            log::Level::Debug | log::Level::Trace => LogLevel::Debug,
        };
        core::log(level, &record.args().to_string(), &[]);
    }

    fn flush(&self) {}
}
