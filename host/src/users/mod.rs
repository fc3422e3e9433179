//! Many users on one server, each with a home of their own inside the server's.
//!
//! ```
//! use chattree_host::users::{UserChange, Users};
//! use chattree_host::{Host, InstallOptions, Package};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir("..")?;
//! let server = Host::builder(&folder).build()?;
//! server.install_with(&Package::open("examples/hello")?, InstallOptions::new().shared(true)).await?;
//! let users = Users::new(&server);
//! let background = users.start()?; // fires the tasks of homes that are closed
//!
//! let ada = users.put(&"ada".parse()?, UserChange::new()).await?;
//! let home = users.open(&ada).await?;
//! assert_eq!(home.host().confined().invoke("/hello Ada").await?.text(), "Hello, Ada");
//! # drop(home);
//! # background.shutdown().await;
//! # Ok(())
//! # }
//! ```
//!
//! A user's host shares the server's runtime, its shared plugins, its models and its record of calls. It
//! has none of its other providers, and never asks anybody for `network.local`. One process at a time
//! opens the users' homes.

mod home;
mod pool;
mod tokens;
mod transfer;
mod user;
mod waking;

use std::fmt;
use std::sync::Arc;

pub use home::UserHome;
use pool::Pool;
pub use transfer::Import;
pub use user::User;

use crate::providers::UserZone;
pub use crate::store::{UserChange, UserToken};
use crate::{Background, Error, ErrorKind, Host, Result, UserId};

/// The users of one server. Clones share their open homes.
#[derive(Clone)]
pub struct Users(Arc<Pool>);

impl Users {
    /// The users whose homes lie in that of `server`. This touches no file.
    pub fn new(server: &Host) -> Self {
        Self(Arc::new(Pool::new(server.clone())))
    }

    /// Opens closed homes as their tasks and reminders fall due, on the current tokio runtime. Shutting it
    /// down closes every home.
    pub fn start(&self) -> Result<Background> {
        let pool = self.0.clone();
        Background::spawn(|stop| waking::run(pool, stop))
    }

    /// Fails if there are users, and another process has their homes.
    pub fn check(&self) -> Result<()> {
        if self.0.store().users_after("", 1)?.is_empty() { Ok(()) } else { self.0.take_charge() }
    }

    /// The user with this id, or an error of the kind `NotFound`.
    pub fn get(&self, id: &UserId) -> Result<User> {
        self.0.store().user(id)?.map(|row| self.0.describe(row)).ok_or_else(|| unknown(id))
    }

    /// Up to `limit` users in the order of their ids, from the first that comes `after` this text.
    pub fn list(&self, after: &str, limit: usize) -> Result<Vec<User>> {
        let rows = self.0.store().users_after(after, limit)?;
        Ok(rows.into_iter().map(|row| self.0.describe(row)).collect())
    }

    /// The number of users.
    pub fn count(&self) -> Result<u64> {
        Ok(self.0.store().count_users()?)
    }

    /// The number of homes that are open.
    pub fn open_homes(&self) -> usize {
        self.0.open_homes().len()
    }

    /// Adds a user, or changes one. A change closes their home, for which the calls in progress get 5 seconds.
    pub async fn put(&self, id: &UserId, change: UserChange) -> Result<User> {
        change.time_zone.iter().flatten().try_for_each(|name| UserZone::named(name).map(drop))?;
        self.0.take_charge()?;
        let (old, new) = self.0.store().writer().await?.put_user(id, change)?;
        if old.is_some_and(|old| old != new) {
            let (pool, folder) = (self.0.clone(), new.folder.clone());
            to_completion(async move { drop(pool.take_out(&folder).await) }).await;
        }
        Ok(self.0.describe(new))
    }

    /// Opens a user's home, unless it is open already. It stays open while the result or a clone is held,
    /// and for `limits.users.idle_ms` after, unless its place is needed.
    pub async fn open(&self, user: &User) -> Result<UserHome> {
        self.0.open(&user.row, home::Purpose::Request).await
    }

    /// Deletes a user with their home, their tokens and the record of their calls.
    pub async fn delete(&self, user: &User) -> Result<()> {
        self.0.take_charge()?;
        let (pool, user) = (self.0.clone(), user.row.clone());
        to_completion(async move {
            let turn = pool.take_out(&user.folder).await;
            pool.current(&user)?;
            pool.store().writer().await?.delete_user(&user.folder)?;
            turn.end_events();
            crate::base::blocking(move || {
                pool.remove_folder(&user.folder)?;
                pool.server.0.dispatcher.executor.calls.with_store(|calls| calls.forget(&user.id))
            })
            .await
        })
        .await
    }
}

/// Runs `work` on a task of its own, so that it is not left half done when its caller is cancelled.
async fn to_completion<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    crate::base::joined(tokio::spawn(tracing::Instrument::in_current_span(work))).await
}

fn unknown(id: &UserId) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("there is no user \"{id}\"; check the id, or have the operator add them"),
    )
}

impl fmt::Debug for Users {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Users").field("server", &self.0.server).finish_non_exhaustive()
    }
}
