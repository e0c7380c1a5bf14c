//! Streams that the device opens. It reaches only the sockets that we registered on this link.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use adb_proto::connection::Incoming;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, mpsc};
use tokio_util::sync::DropGuard;

use super::{Handle, Shared};
use crate::{HostSocket, transport::socket::splice};

/// Requests beyond this many unanswered ones, or this many open ones, are refused.
pub(super) const BACKLOG: usize = 1024;
const DIAL_PATIENCE: Duration = Duration::from_secs(10);

/// The host's end of each reverse, by the device's end.
#[derive(Default)]
pub(crate) struct ReverseTargets(pub(crate) Mutex<HashMap<String, String>>);

impl ReverseTargets {
    fn find(&self, destination: &[u8]) -> Option<HostSocket> {
        self.0.lock().values().find(|target| target.as_bytes() == destination)?.parse().ok()
    }
}

pub(super) async fn answer_all(shared: Arc<Shared>, in_use: Weak<DropGuard>, mut requests: mpsc::Receiver<Incoming>) {
    let places = Arc::new(Semaphore::new(BACKLOG));
    while let Some(Some(incoming)) = shared.ended.run_until_cancelled(requests.recv()).await {
        let target = shared.reverse_targets.find(&incoming.destination);
        let (Some(target), Some(in_use), Ok(place)) = (target, in_use.upgrade(), places.clone().try_acquire_owned())
        else {
            tracing::debug!("refused the device's request for \"{}\"", incoming.destination.escape_ascii());
            shared.update(|state| state.connection.refuse(incoming));
            continue;
        };
        let shared = shared.clone();
        tokio::spawn(async move {
            match tokio::time::timeout(DIAL_PATIENCE, target.connect()).await {
                Ok(Ok(host)) => {
                    let id = shared.update(|state| state.connection.accept(incoming));
                    splice(host, Handle::new(shared, in_use, id).into_stream(0)).await;
                }
                _ => shared.update(|state| state.connection.refuse(incoming)),
            }
            drop(place);
        });
    }
}
