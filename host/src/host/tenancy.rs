//! What makes a host one user's on a server, and what it inherits from the server's own.

use std::sync::Arc;

use super::{Host, HostBuilder};
use crate::events::EventChannel;
use crate::management::Offer;
use crate::providers::Providers;
use crate::store::UserRow;
use crate::{Limits, SecretKey};

/// Calls that wait, for each that may run.
const QUEUED_PER_CALL: usize = 4;
const QUEUED_BYTES: usize = 32 << 20;
/// Of each kind: databases, and HTTP connections.
const IDLE_CONNECTIONS: usize = 2;

pub(crate) struct Tenancy {
    pub(crate) server: Host,
    pub(crate) user: UserRow,
    pub(crate) offer: Arc<Offer>,
    pub(crate) channel: Arc<EventChannel>,
}

impl Tenancy {
    pub(super) fn disk_bytes(&self) -> u64 {
        self.user.limits(self.server.limits().users).disk_bytes
    }

    /// Of the operator's providers it has only the models, and none of the private mail servers.
    pub(super) fn builder(&self) -> HostBuilder {
        let (server, user) = (self.server.0.template.clone(), &self.user);
        let Providers { completion, embeddings, .. } = server.providers;
        HostBuilder {
            home: self.server.0.store.user_folder(&user.folder),
            runtime: Some(self.server.runtime().clone()),
            limits: self.limits(),
            time_zone: user.time_zone.clone().or(server.time_zone),
            secret_key: self.server.key_of(user),
            providers: Providers { completion, embeddings, ..Providers::new() },
            network: server.network.without_private_hosts(),
            mail_user_names: Default::default(),
            ..server
        }
    }

    fn limits(&self) -> Limits {
        let mut limits = self.server.limits().clone();
        let own = self.user.limits(limits.users);
        let calls = usize::from(own.calls);
        let Limits { call, ai, database, http, websocket, .. } = &mut limits;
        ai.daily_tokens = Some(own.daily_tokens);
        for (limit, share) in [
            (&mut call.running_per_host, calls),
            (&mut call.queued_per_host, calls * QUEUED_PER_CALL),
            (&mut call.queued_per_plugin, calls * QUEUED_PER_CALL),
            (&mut call.running_per_plugin, calls),
            (&mut call.queued_bytes_per_host, QUEUED_BYTES),
            (&mut call.queued_bytes_per_plugin, QUEUED_BYTES),
            (&mut database.idle_connections, IDLE_CONNECTIONS),
            (&mut http.idle_connections, IDLE_CONNECTIONS),
            (&mut websocket.sockets_per_host, websocket.sockets),
        ] {
            *limit = share.min(*limit);
        }
        limits
    }
}

impl Host {
    /// None if the server itself has no key.
    pub(crate) fn key_of(&self, user: &UserRow) -> Option<SecretKey> {
        self.mask_key(&user.folder, user.masked_key).map(SecretKey::from)
    }

    pub(crate) fn mask_key(&self, folder: &str, key: [u8; 32]) -> Option<[u8; 32]> {
        Some(self.0.template.secret_key.as_ref()?.mask(folder, key))
    }
}
