//! Lets go of a user's home when it must close.

use chattree_host::users::UserHome;
use chattree_host::{Error, ErrorKind, Result};
use futures::future::{self, Either};

/// Never completes without a `home`, since the server's own does not close.
pub(crate) fn of(home: Option<&UserHome>) -> impl Future<Output = ()> + Send + use<> {
    home.map_or_else(|| Either::Left(future::pending()), |home| Either::Right(home.closing()))
}

pub(crate) async fn unless<T>(
    closing: impl Future<Output = ()>,
    work: impl Future<Output = T>,
) -> Result<T> {
    let message = "the user's home was closed during this request, which may have taken effect; check, and try again";
    tokio::select! {
        biased;
        value = work => Ok(value),
        () = closing => Err(Error::new(ErrorKind::Busy, message)),
    }
}
