//! Opens a home exactly as the `chattree` command does: with its `config.toml`, its secret key, its
//! cache of compiled code, and the providers that it configures.
//!
//! ```
//! use chattree_home::Home;
//! use chattree_host::Package;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! # std::env::set_current_dir("..")?;
//! std::fs::write(folder.join("config.toml"), "[limits.call]\nmax_timeout_ms = 20000")?;
//!
//! let host = Home::at(folder)?.open()?; // `Home::find()` gives the user's own
//! assert_eq!(host.limits().call.max_timeout_ms, 20_000);
//!
//! host.install(&Package::open("examples/hello")?).await?;
//! assert_eq!(host.invoke("/hello World").await?.text(), "Hello, World");
//! # Ok(())
//! # }
//! ```
//!
//! Errors are the host's. A mistake in `config.toml` or the environment has the kind `Usage`, and a
//! folder or a key that cannot be used has `Home`.
//!
//! The cargo features are those of `chattree-host`:
//!
//! | Feature | Default | Without it |
//! |---|---|---|
//! | `desktop` | on | There is no clipboard, notifier or URL opener but those that you add |
//! | `vdir` | on | A key under `[calendar]` or `[contacts]` is an error |
//! | `email` | on | A key under `[email]` is an error |
//! | `local-embeddings` | off | A local model under `[ai.embeddings]` fails the calls that use it |

mod ai;
mod config;
mod device;
mod environment;
mod home;
mod key;
mod logins;
mod network;
mod options;
mod trust;

pub use home::Home;
pub use options::OpenOptions;
