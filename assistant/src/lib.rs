//! Lets a language model call plugins.
//!
//! [`Assistant`] is the whole loop. For a loop of your own, [`Catalog`] has names and schemas that
//! every model API takes, and [`result_text`] gives results as text:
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

mod assistant;
mod calls;
pub mod card;
mod catalog;
mod conversation;
pub mod escape;
mod instructions;
mod intent;
mod names;
mod options;
pub mod remedies;
mod responder;
mod results;
mod schema;
mod tidy;
mod turn;
mod unfinished;
mod window;

pub use assistant::Assistant;
pub use catalog::{Catalog, ModelTool};
pub use conversation::Conversation;
pub use options::{AssistantOptions, ChannelRule, CronRule};
pub use results::{failure_text, result_text, shown_text};
pub use turn::{Ending, Turn, TurnEvent};
