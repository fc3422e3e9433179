//! Where an MCP server gets its host. A user's sessions outlast the closing of their home.

use std::pin::pin;

use chattree_host::users::{User, UserHome, Users};
use chattree_host::{Host, Output, Request, Result};

use crate::closing;

pub(crate) enum HostSource {
    Own(Host),
    User(Users, User),
}

/// A host for one request. It keeps a user's home open.
#[derive(Clone)]
pub(super) struct OpenHost {
    pub(super) host: Host,
    held: Option<UserHome>,
}

impl HostSource {
    pub(super) async fn open(&self) -> Result<OpenHost> {
        Ok(match self {
            Self::Own(host) => OpenHost { host: host.clone(), held: None },
            Self::User(users, user) => {
                let held = users.open(user).await?;
                OpenHost { host: held.host().with_json_text().confined(), held: Some(held) }
            }
        })
    }
}

impl OpenHost {
    /// Calls a tool, unless the home must close first.
    pub(super) async fn invoke(self, request: Request) -> Result<Output> {
        closing::unless(closing::of(self.held.as_ref()), pin!(self.host.invoke(request))).await?
    }
}
