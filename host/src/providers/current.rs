//! The providers in force: those attached while the host runs, over those that it was built with.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Providers;

/// Clones share everything.
#[derive(Clone)]
pub(crate) struct CurrentProviders(Arc<Inner>);

struct Inner {
    built: Providers,
    attached: Mutex<Option<Arc<Providers>>>,
}

/// Keeps providers attached to a host. Dropping it detaches them, unless others have taken their place.
#[must_use = "dropping it detaches the providers"]
pub struct AttachedProviders {
    current: CurrentProviders,
    providers: Arc<Providers>,
}

impl CurrentProviders {
    pub(crate) fn new(built: Providers) -> Self {
        Self(Arc::new(Inner { built, attached: Mutex::new(None) }))
    }

    pub(crate) fn built(&self) -> &Providers {
        &self.0.built
    }

    pub(crate) fn get<T: ?Sized>(&self, pick: fn(&Providers) -> &Option<Arc<T>>) -> Option<Arc<T>> {
        let attached = self.0.attached.lock();
        attached.as_deref().and_then(|it| pick(it).clone()).or_else(|| pick(self.built()).clone())
    }

    pub(crate) fn attach(&self, providers: Providers) -> AttachedProviders {
        let providers = Arc::new(providers);
        // Dropped after the lock, since a provider's `Drop` may call into the host.
        let _replaced = self.0.attached.lock().replace(providers.clone());
        AttachedProviders { current: self.clone(), providers }
    }
}

impl Drop for AttachedProviders {
    fn drop(&mut self) {
        self.current.0.attached.lock().take_if(|it| Arc::ptr_eq(it, &self.providers));
    }
}

impl fmt::Debug for AttachedProviders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AttachedProviders").finish_non_exhaustive()
    }
}
