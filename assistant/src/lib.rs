//! Plugins' tools as a language model must see them: names and schemas that every model API takes,
//! and results as text.
//!
//! ```
//! use chattree_assistant::{Catalog, result_text};
//! use chattree_host::{Host, Package};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let home = tempfile::tempdir()?;
//! # std::env::set_current_dir("..")?;
//! let host = Host::builder(&home).build()?;
//! host.install(&Package::open("examples/hello")?).await?;
//!
//! let catalog = Catalog::new(host.tools().await?);
//! for tool in catalog.tools() {
//!     println!("{}: {:?}", tool.name(), tool.input_schema()); // offer these to your model
//! }
//!
//! // The model answers with a name and arguments.
//! let tool = catalog.find("hello").ok_or("there is no such tool")?;
//! let arguments = serde_json::from_str(r#"{"input": "World"}"#)?;
//! let output = host.invoke(tool.request(arguments)).await?;
//! assert_eq!(result_text(&output), "Hello, World");
//! # Ok(())
//! # }
//! ```

pub mod card;
mod catalog;
pub mod escape;
mod names;
pub mod remedies;
mod results;
mod schema;

pub use catalog::{Catalog, ModelTool};
pub use results::result_text;
