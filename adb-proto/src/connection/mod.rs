//! An online link: any number of streams, each with its own flow control.
//!
//! Call a `handle_*` method or a command, then drain [`Connection::poll_transmit`] and
//! [`Connection::poll_event`].

mod gauge;
mod stream;
#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, VecDeque},
    time::{Duration, Instant},
};

use bytes::Bytes;

use self::{
    gauge::{Gauge, MAX_WINDOW},
    stream::{Phase, Stream},
};
use crate::{
    ProtocolError,
    handshake::Agreement,
    packet::{Command, MAX_PAYLOAD, Packet, checksum},
};

/// ADB has no ping, so after this much silence an unknown service is opened to draw a refusal.
const PROBE_AFTER: Duration = Duration::from_secs(4);
const PROBE_PATIENCE: Duration = Duration::from_secs(5);
const PROBE_SERVICE: &str = "adbwire-probe:";
/// What a stream may receive before its first read, so that many unread streams cost little.
const FIRST_WINDOW: usize = 64 << 10;
/// Beyond the round trip, windows cover the scheduling delays at both ends.
const RECEIVE_SLACK: Duration = Duration::from_millis(3);
/// Credit for what we send returns only once the device has stored it, and flash stalls.
const SEND_SLACK: Duration = Duration::from_millis(20);

/// Our name for a stream. Never reused on a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct StreamId(u32);

/// Something that a waiting caller may now act on.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// The stream was accepted or refused, has data, or has ended.
    Readable(StreamId),
    /// The stream takes more data, has sent all it had, or has ended.
    Writable(StreamId),
    /// The device wants a stream to the host. Pass it to [`Connection::accept`] or [`Connection::refuse`].
    Incoming(Incoming),
}

/// A device's request for a stream.
#[derive(Debug, PartialEq, Eq)]
pub struct Incoming {
    /// What it wants to reach. Accept only what the host registered as a reverse target.
    pub destination: Bytes,
    remote: u32,
    window: u32,
}

/// The result of [`Connection::read`].
#[derive(Debug, PartialEq, Eq)]
pub enum Read {
    /// The next bytes.
    Data(Bytes),
    /// Wait for [`Event::Readable`].
    Blocked,
    /// The device closed the stream and everything it sent has been read.
    End,
}

/// The device has closed the stream.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the device closed the stream")]
pub struct Closed;

/// A service name that does not fit in a packet.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the request is {len} bytes long and this device takes {limit}")]
pub struct TooLong {
    len: usize,
    limit: usize,
}

/// The device did not answer a probe.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the device went silent")]
pub struct Silent;

/// The state of every stream on one link.
#[derive(Debug)]
pub struct Connection {
    agreed: Agreement,
    streams: HashMap<StreamId, Stream>,
    last_id: u32,
    /// Sent ahead of data, so that no transfer delays an `OPEN` or an `OKAY`.
    control: VecDeque<Packet>,
    /// Streams with data to send, served in turn.
    senders: VecDeque<StreamId>,
    events: VecDeque<Event>,
    round_trip: Option<Duration>,
    inbound: Gauge,
    outbound: Gauge,
    deadline: Instant,
    probing: bool,
}

impl Connection {
    /// Ids count up from `id_seed`, which should be random: over USB, packets meant for an earlier host still arrive.
    pub fn new(now: Instant, agreed: Agreement, id_seed: u32) -> Self {
        Self {
            agreed,
            streams: HashMap::new(),
            last_id: id_seed,
            control: VecDeque::new(),
            senders: VecDeque::new(),
            events: VecDeque::new(),
            round_trip: None,
            inbound: Gauge::default(),
            outbound: Gauge::default(),
            deadline: now + PROBE_AFTER,
            probing: false,
        }
    }

    /// Asks for a stream to `service`. [`opened`](Self::opened) gives the answer.
    pub fn open(&mut self, now: Instant, service: &[u8]) -> Result<StreamId, TooLong> {
        let limit = self.agreed.max_payload - 1;
        if service.len() > limit {
            return Err(TooLong { len: service.len(), limit });
        }
        let id = self.send_open(service);
        self.streams.insert(id, Stream::new(Phase::Opening { since: now }, self.first_grant()));
        Ok(id)
    }

    /// Whether the device accepted the stream, or `None` until [`Event::Readable`].
    pub fn opened(&self, id: StreamId) -> Option<bool> {
        match self.streams.get(&id).map(|stream| stream.phase) {
            Some(Phase::Opening { .. }) => None,
            Some(Phase::Open { .. } | Phase::Closed) => Some(true),
            Some(Phase::Refused) | None => Some(false),
        }
    }

    /// Accepts a stream that the device asked for.
    pub fn accept(&mut self, incoming: Incoming) -> StreamId {
        let id = self.next_id();
        let mut stream = Stream::new(Phase::Open { remote: incoming.remote }, self.first_grant());
        stream.credit = if self.agreed.delayed_ack { incoming.window.into() } else { 1 };
        self.send_okay(id, incoming.remote, stream.granted);
        self.streams.insert(id, stream);
        id
    }

    /// Refuses a stream that the device asked for.
    pub fn refuse(&mut self, incoming: Incoming) {
        self.control.push_back(Packet::new(Command::Close, 0, incoming.remote, ""));
    }

    /// Lets up to `bytes` arrive ahead of the reader, so that its pauses do not idle the link.
    pub fn set_read_ahead(&mut self, id: StreamId, bytes: usize) {
        if let Some(stream) = self.streams.get_mut(&id) {
            stream.read_ahead = bytes.min(MAX_WINDOW);
            self.grant(id);
        }
    }

    /// Takes received bytes and makes room for more, so that a slow reader holds back only its own stream.
    pub fn read(&mut self, id: StreamId) -> Read {
        let Some(stream) = self.streams.get_mut(&id) else { return Read::End };
        match (stream.take_received(), stream.phase) {
            (Some(data), _) => {
                self.grant(id);
                Read::Data(data)
            }
            (None, Phase::Opening { .. } | Phase::Open { .. }) => Read::Blocked,
            (None, Phase::Refused | Phase::Closed) => Read::End,
        }
    }

    /// Takes what there is room for and returns its length. After 0, wait for [`Event::Writable`].
    pub fn write(&mut self, id: StreamId, data: &[u8]) -> Result<usize, Closed> {
        let capacity = self.agreed.max_payload.max(256 << 10);
        let stream = self.streams.get_mut(&id).filter(|stream| stream.remote().is_some()).ok_or(Closed)?;
        let taken = data.len().min(capacity - stream.unsent.len());
        stream.unsent.extend_from_slice(&data[..taken]);
        self.queue_sender(id);
        Ok(taken)
    }

    /// Whether all that was written has been given to the link. After `false`, wait for [`Event::Writable`].
    pub fn is_flushed(&self, id: StreamId) -> Result<bool, Closed> {
        let stream = self.streams.get(&id).ok_or(Closed)?;
        if stream.unsent.is_empty() { Ok(true) } else { stream.remote().map(|_| false).ok_or(Closed) }
    }

    /// Ends the stream in both directions and forgets it. ADB has no half-close.
    pub fn close(&mut self, id: StreamId) {
        if let Some(remote) = self.streams.remove(&id).and_then(|stream| stream.remote()) {
            self.control.push_back(Packet::new(Command::Close, id.0, remote, ""));
        }
    }

    /// Closes every stream, so that no service is left running on a device that cannot see the host go.
    pub fn close_all(&mut self) {
        for (id, stream) in &mut self.streams {
            self.control.extend(stream.remote().map(|remote| Packet::new(Command::Close, id.0, remote, "")));
            stream.credit = 0;
        }
    }

    /// Notes that bytes arrived, even if they do not yet make a packet.
    pub fn handle_activity(&mut self, now: Instant) {
        (self.deadline, self.probing) = (now + PROBE_AFTER, false);
    }

    /// Takes the device's next packet. After an error the link is unusable.
    pub fn handle_packet(&mut self, now: Instant, packet: Packet) -> Result<(), ProtocolError> {
        self.handle_activity(now);
        if self.agreed.checksums && packet.checksum != checksum(&packet.payload) {
            return Err(ProtocolError::new("a packet's checksum does not match its data"));
        }
        let (remote, id) = (packet.arg0, StreamId(packet.arg1));
        match packet.command {
            Command::Write => self.handle_write(now, id, remote, packet.payload)?,
            Command::Okay => self.handle_okay(now, id, remote, &packet.payload),
            Command::Close => self.handle_close(id, remote),
            Command::Open => {
                let destination =
                    packet.payload.slice_ref(packet.payload.strip_suffix(b"\0").unwrap_or(&packet.payload));
                self.events.push_back(Event::Incoming(Incoming { destination, remote, window: packet.arg1 }));
            }
            // Over USB a repeated CNXN is answered late. If the device really was reset, it closes our streams.
            Command::Connect => {}
            Command::Auth | Command::StartTls => return Err(ProtocolError::new("the device restarted its handshake")),
        }
        // Only a device that sends without reading can make answers pile up.
        if self.control.len() > 100_000 + 4 * self.streams.len() {
            return Err(ProtocolError::new("the device floods the link with requests"));
        }
        Ok(())
    }

    /// Call at [`poll_timeout`](Self::poll_timeout).
    pub fn handle_timeout(&mut self, now: Instant) -> Result<(), Silent> {
        if now >= self.deadline {
            if self.probing {
                return Err(Silent);
            }
            self.send_open(PROBE_SERVICE.as_bytes());
            (self.deadline, self.probing) = (now + PROBE_PATIENCE, true);
        }
        Ok(())
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due.
    pub fn poll_timeout(&self) -> Instant {
        self.deadline
    }

    /// Whether [`poll_transmit`](Self::poll_transmit) may have a packet.
    pub fn wants_transmit(&self) -> bool {
        !self.control.is_empty() || !self.senders.is_empty()
    }

    /// The next packet to send.
    pub fn poll_transmit(&mut self) -> Option<Packet> {
        let packet = self.control.pop_front().or_else(|| self.next_write())?;
        Some(if self.agreed.checksums { packet.with_checksum() } else { packet })
    }

    /// The next thing that a caller may be waiting for.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// The fastest recent rate in either direction, in bytes a second, once enough has passed to tell.
    pub fn rate(&self) -> Option<f64> {
        self.inbound.rate().into_iter().chain(self.outbound.rate()).reduce(f64::max)
    }

    fn handle_write(&mut self, now: Instant, id: StreamId, remote: u32, data: Bytes) -> Result<(), ProtocolError> {
        self.inbound.record(now, data.len(), self.round_trip());
        let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.remote() == Some(remote)) else {
            return Ok(());
        };
        // The trackers send without waiting for an OKAY, so only gross excess is an error.
        if stream.received_len > stream.read_ahead + MAX_WINDOW + 2 * MAX_PAYLOAD {
            return Err(ProtocolError::new("the device ignores flow control"));
        }
        stream.granted = if self.agreed.delayed_ack { stream.granted - data.len() as i64 } else { 0 };
        stream.receive(data);
        self.events.push_back(Event::Readable(id));
        self.grant(id);
        Ok(())
    }

    fn handle_okay(&mut self, now: Instant, id: StreamId, remote: u32, payload: &[u8]) {
        let round_trip = self.round_trip();
        let Some(stream) = self.streams.get_mut(&id) else {
            // The opener gave up, and the service would run for ever.
            return self.control.push_back(Packet::new(Command::Close, id.0, remote, ""));
        };
        if let Phase::Opening { since } = stream.phase {
            stream.phase = Phase::Open { remote };
            self.round_trip = Some(self.round_trip.unwrap_or(Duration::MAX).min(now - since));
            self.events.push_back(Event::Readable(id));
        }
        if stream.remote() != Some(remote) {
            return;
        }
        let delivered = if self.agreed.delayed_ack {
            let increment = payload.try_into().map_or(0, i32::from_le_bytes);
            stream.credit = stream.credit.saturating_add(increment.into());
            stream.in_flight.min(increment.max(0) as usize)
        } else {
            // One WRTE can earn several OKAYs, so they are a flag and not a count.
            stream.credit = 1;
            stream.in_flight
        };
        stream.in_flight -= delivered;
        if delivered > 0 {
            self.outbound.record(now, delivered, round_trip);
        }
        self.queue_sender(id);
    }

    fn handle_close(&mut self, id: StreamId, remote: u32) {
        let Some(stream) = self.streams.get_mut(&id) else { return };
        stream.phase = match stream.phase {
            Phase::Opening { .. } => Phase::Refused,
            Phase::Open { remote: known } if remote == known || remote == 0 => Phase::Closed,
            _ => return,
        };
        self.events.extend([Event::Readable(id), Event::Writable(id)]);
    }

    /// Tops up what the device may send, unless the reader has fallen behind.
    fn grant(&mut self, id: StreamId) {
        let window = if self.agreed.delayed_ack { self.inbound.window(self.round_trip(), RECEIVE_SLACK) } else { 1 };
        let Some(stream) = self.streams.get_mut(&id) else { return };
        let increment = window as i64 - stream.granted;
        if let Some(remote) = stream.remote()
            && increment > window as i64 / 8
            && stream.received_len <= stream.read_ahead
        {
            stream.granted += increment;
            self.send_okay(id, remote, increment);
        }
    }

    fn next_write(&mut self) -> Option<Packet> {
        let window = self.outbound.window(self.round_trip(), SEND_SLACK).max(2 * self.agreed.max_payload);
        while let Some(id) = self.senders.pop_front() {
            let Some(stream) = self.streams.get_mut(&id) else { continue };
            stream.queued = false;
            let Some(remote) = stream.remote().filter(|_| stream.credit > 0 && stream.in_flight < window) else {
                continue;
            };
            let length = stream.unsent.len().min(self.agreed.max_payload);
            // Over USB, a payload that fills its last packet is followed by an empty transfer, on which old TWRP aborts.
            let would_fill = length > 0 && length.is_multiple_of(64) && self.agreed.banner.mode == "recovery";
            let data = stream.unsent.split_to(length - usize::from(would_fill)).freeze();
            stream.credit -= if self.agreed.delayed_ack { data.len() as i64 } else { 1 };
            stream.in_flight += data.len();
            self.events.push_back(Event::Writable(id));
            self.queue_sender(id);
            return Some(Packet::new(Command::Write, id.0, remote, data));
        }
        None
    }

    /// Never queues a stream with nothing to send: adbd does not acknowledge an empty WRTE.
    fn queue_sender(&mut self, id: StreamId) {
        if let Some(stream) = self.streams.get_mut(&id)
            && !stream.queued
            && !stream.unsent.is_empty()
        {
            stream.queued = true;
            self.senders.push_back(id);
        }
    }

    fn send_open(&mut self, service: &[u8]) -> StreamId {
        let id = self.next_id();
        let window = if self.agreed.delayed_ack { FIRST_WINDOW as u32 } else { 0 };
        self.control.push_back(Packet::new(Command::Open, id.0, window, [service, b"\0"].concat()));
        id
    }

    fn send_okay(&mut self, id: StreamId, remote: u32, increment: i64) {
        let payload = if self.agreed.delayed_ack { (increment as i32).to_le_bytes().to_vec() } else { Vec::new() };
        self.control.push_back(Packet::new(Command::Okay, id.0, remote, payload));
    }

    fn first_grant(&self) -> i64 {
        if self.agreed.delayed_ack { FIRST_WINDOW as i64 } else { 1 }
    }

    fn round_trip(&self) -> Duration {
        self.round_trip.unwrap_or_default()
    }

    fn next_id(&mut self) -> StreamId {
        loop {
            self.last_id = self.last_id.wrapping_add(1);
            if self.last_id != 0 && !self.streams.contains_key(&StreamId(self.last_id)) {
                return StreamId(self.last_id);
            }
        }
    }
}
