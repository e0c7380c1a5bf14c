//! A direct link: one task drives the protocol over a packet source and a packet sink.
//!
//! Callers only touch the shared state, never the wire, so cancelling one cannot corrupt the link.

mod handle;
pub(crate) mod handshake;
mod incoming;

use std::{collections::HashMap, sync::Arc, task::Waker, time::Duration};

use adb_proto::{
    banner::Banner,
    connection::{Connection, Event, Incoming, StreamId},
    handshake::Agreement,
    packet::Packet,
};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, mpsc},
    time::Instant,
};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::handle::Handle;
pub(crate) use self::incoming::ReverseTargets;
use super::{Channel, Stream};
use crate::{Error, Result};

/// Bulk data is sent in batches of about this size, so that an `OPEN` or `OKAY` never waits long.
const BATCH_BYTES: usize = 64 << 10;
/// How long the last packets may take to leave when a link is closed.
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);

/// Where a link's packets come from.
pub(crate) trait PacketSource: Send + 'static {
    /// The next packet, or `None` if bytes arrived that do not complete one yet.
    fn receive(&mut self) -> impl Future<Output = Result<Option<Packet>>> + Send;
}

/// Where a link's packets go.
pub(crate) trait PacketSink: Send + 'static {
    /// Sends the packets whole and in order.
    fn send(&mut self, packets: &[Packet]) -> impl Future<Output = Result<()>> + Send;

    /// Waits for what [`send`](Self::send) has only queued.
    fn finish(&mut self) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }
}

/// An online link. It closes when it and all of its streams have been dropped.
pub(crate) struct Link {
    shared: Arc<Shared>,
    banner: Banner,
    in_use: Arc<DropGuard>,
}

struct Shared {
    state: Mutex<State>,
    transmit: Notify,
    closing: CancellationToken,
    ended: CancellationToken,
    reverse_targets: ReverseTargets,
    incoming: mpsc::Sender<Incoming>,
}

struct State {
    connection: Connection,
    readers: HashMap<StreamId, Waker>,
    writers: HashMap<StreamId, Waker>,
    failure: Option<Error>,
}

impl Link {
    /// Takes over a source and a sink whose handshake has ended in `agreed`.
    pub(crate) fn start(agreed: Agreement, source: impl PacketSource, sink: impl PacketSink) -> Self {
        let banner = agreed.banner.clone();
        // Half the range, because some daemons keep ids in a signed integer.
        let connection = Connection::new(now(), agreed, crate::random() as u32 >> 2);
        let (incoming, requests) = mpsc::channel(incoming::BACKLOG);
        let shared = Arc::new(Shared {
            state: Mutex::new(State { connection, readers: HashMap::new(), writers: HashMap::new(), failure: None }),
            transmit: Notify::new(),
            closing: CancellationToken::new(),
            ended: CancellationToken::new(),
            reverse_targets: ReverseTargets::default(),
            incoming,
        });
        tokio::spawn(shared.clone().drive(source, sink));
        let in_use = Arc::new(shared.closing.clone().drop_guard());
        tokio::spawn(incoming::answer_all(shared.clone(), Arc::downgrade(&in_use), requests));
        Self { in_use, shared, banner }
    }
}

impl Channel for Link {
    fn open<'a>(&'a self, service: &'a [u8], read_ahead: usize) -> BoxFuture<'a, Result<Option<Stream>>> {
        Box::pin(async move {
            let id = self.shared.update(|state| state.connection.open(now(), service));
            let id = id.map_err(|error| Error::new(crate::Code::LimitReached, error.to_string()))?;
            let handle = Handle::new(self.shared.clone(), self.in_use.clone(), id);
            Ok(handle.accepted().await?.then(|| handle.into_stream(read_ahead)))
        })
    }

    fn banner(&self) -> &Banner {
        &self.banner
    }

    fn rate(&self) -> Option<f64> {
        self.shared.state.lock().connection.rate()
    }

    fn ended(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.shared.ended.cancelled())
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        self.shared.closing.cancel();
        self.ended()
    }

    fn reverse_targets(&self) -> Option<&ReverseTargets> {
        Some(&self.shared.reverse_targets)
    }
}

impl Shared {
    /// Changes the state, then wakes whoever can now go on.
    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        while let Some(event) = state.connection.poll_event() {
            match event {
                Event::Readable(id) => state.readers.remove(&id).into_iter().for_each(Waker::wake),
                Event::Writable(id) => state.writers.remove(&id).into_iter().for_each(Waker::wake),
                Event::Incoming(incoming) => {
                    if let Err(unsent) = self.incoming.try_send(incoming) {
                        state.connection.refuse(unsent.into_inner());
                    }
                }
            }
        }
        if state.connection.wants_transmit() {
            self.transmit.notify_one();
        }
        result
    }

    async fn drive(self: Arc<Self>, mut source: impl PacketSource, mut sink: impl PacketSink) {
        let closed = || Error::lost("it was closed");
        let failure = tokio::select! {
            Err(error) = self.receive_all(&mut source) => error,
            sent = self.send_all(&mut sink) => sent.err().unwrap_or_else(closed),
            error = self.watch_for_silence() => error,
            () = async { self.closing.cancelled().await; tokio::time::sleep(CLOSE_PATIENCE).await } => closed(),
        };
        tracing::debug!("{}", failure.message());
        drop((source, sink));
        // First, so that a caller who sees the failure also finds that the link needs reopening.
        self.ended.cancel();
        let state = &mut *self.state.lock();
        state.failure = Some(failure);
        state.readers.drain().chain(state.writers.drain()).for_each(|(_, waker)| waker.wake());
    }

    async fn receive_all(&self, source: &mut impl PacketSource) -> Result<std::convert::Infallible> {
        loop {
            match source.receive().await? {
                Some(packet) => self.update(|state| state.connection.handle_packet(now(), packet))?,
                None => self.state.lock().connection.handle_activity(now()),
            }
        }
    }

    /// Returns once the link is closing and has said so for each stream.
    async fn send_all(&self, sink: &mut impl PacketSink) -> Result<()> {
        let mut closed = false;
        loop {
            if !closed && self.closing.is_cancelled() {
                self.state.lock().connection.close_all();
                closed = true;
            }
            let batch = self.update(|state| {
                let (mut batch, mut bytes) = (Vec::new(), 0);
                while bytes < BATCH_BYTES
                    && let Some(packet) = state.connection.poll_transmit()
                {
                    bytes += packet.payload.len();
                    batch.push(packet);
                }
                batch
            });
            if !batch.is_empty() {
                sink.send(&batch).await?;
            } else if closed {
                return sink.finish().await;
            } else {
                self.closing.run_until_cancelled(self.transmit.notified()).await;
            }
        }
    }

    async fn watch_for_silence(&self) -> Error {
        loop {
            let due = self.state.lock().connection.poll_timeout();
            tokio::time::sleep_until(due.into()).await;
            if let Err(silent) = self.update(|state| state.connection.handle_timeout(now())) {
                return Error::lost(silent);
            }
        }
    }
}

fn now() -> std::time::Instant {
    Instant::now().into_std()
}
