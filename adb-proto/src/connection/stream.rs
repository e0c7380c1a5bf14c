//! One stream's buffers and flow control.

use std::{collections::VecDeque, time::Instant};

use bytes::{Bytes, BytesMut};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Opening {
        since: Instant,
    },
    Open {
        remote: u32,
    },
    Refused,
    /// The device closed it. What it sent before can still be read.
    Closed,
}

#[derive(Debug)]
pub(super) struct Stream {
    pub phase: Phase,
    received: VecDeque<Bytes>,
    pub received_len: usize,
    /// How much may wait unread before the device is held back.
    pub read_ahead: usize,
    /// What the device may still send. Without delayed acks, 1 or 0 packets.
    pub granted: i64,
    pub unsent: BytesMut,
    /// What we may still send, in the same units.
    pub credit: i64,
    /// Bytes sent that the device has not passed on to its service.
    pub in_flight: usize,
    /// Whether the stream is in the connection's queue of senders.
    pub queued: bool,
}

impl Stream {
    pub fn new(phase: Phase, granted: i64) -> Self {
        Self {
            phase,
            received: VecDeque::new(),
            received_len: 0,
            read_ahead: 0,
            granted,
            unsent: BytesMut::new(),
            credit: 0,
            in_flight: 0,
            queued: false,
        }
    }

    pub fn remote(&self) -> Option<u32> {
        match self.phase {
            Phase::Open { remote } => Some(remote),
            _ => None,
        }
    }

    pub fn receive(&mut self, data: Bytes) {
        /// A slice keeps the link's whole read buffer alive, which a small one is not worth.
        const COPY_BELOW: usize = 4096;
        if !data.is_empty() {
            self.received_len += data.len();
            self.received.push_back(if data.len() < COPY_BELOW { Bytes::copy_from_slice(&data) } else { data });
        }
    }

    pub fn take_received(&mut self) -> Option<Bytes> {
        self.received.pop_front().inspect(|data| self.received_len -= data.len())
    }
}
