//! One stream of a link, with its flow control.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::Arc;

use adb_proto::packet::Command;
use parking_lot::{Condvar, Mutex};

use super::link::Link;

#[derive(Default)]
struct State {
    /// 0 until the host accepts a stream that we opened.
    host_id: u32,
    inbox: VecDeque<u8>,
    /// Bytes that we may send; without `delayed_ack`, 1 if a WRTE is allowed.
    credit: i64,
    closed: bool,
    on_close: Option<Box<dyn FnOnce() + Send>>,
}

pub(super) struct Stream {
    link: Arc<Link>,
    id: u32,
    delayed_ack: bool,
    max_payload: usize,
    state: Mutex<State>,
    changed: Condvar,
}

impl Stream {
    pub fn new(link: &Arc<Link>, id: u32, host_id: u32, credit: i64) -> Arc<Self> {
        let terms = link.terms.lock();
        Arc::new(Self {
            link: link.clone(),
            id,
            delayed_ack: terms.delayed_ack,
            max_payload: terms.max_payload,
            state: Mutex::new(State { host_id, credit, ..State::default() }),
            changed: Condvar::new(),
        })
    }

    /// Whether a packet with this sender's id belongs here.
    pub fn is_with(&self, sender: u32) -> bool {
        let host_id = self.state.lock().host_id;
        sender == host_id || sender == 0 || host_id == 0
    }

    pub fn receive_okay(&self, host_id: u32, payload: &[u8]) -> Result<(), String> {
        let mut state = self.state.lock();
        state.host_id = host_id;
        state.credit = match payload.try_into() {
            Ok(increment) if self.delayed_ack => state.credit + i64::from(i32::from_le_bytes(increment)),
            _ if payload.is_empty() && !self.delayed_ack => 1,
            _ => return Err(format!("OKAY of {} bytes where delayed_ack is {}", payload.len(), self.delayed_ack)),
        };
        self.changed.notify_all();
        Ok(())
    }

    pub fn receive_data(&self, payload: &[u8]) -> Result<(), String> {
        let mut state = self.state.lock();
        if payload.is_empty() {
            return Err("an empty WRTE".into());
        }
        if !self.delayed_ack && !state.inbox.is_empty() {
            return Err("a second WRTE before the first was acknowledged".into());
        }
        state.inbox.extend(payload);
        self.changed.notify_all();
        Ok(())
    }

    pub fn wait_until_accepted(&self) -> io::Result<()> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.host_id == 0 && !state.closed);
        if state.host_id == 0 { Err(io::ErrorKind::ConnectionRefused.into()) } else { Ok(()) }
    }

    /// Runs `action` when the stream closes, or now if it has.
    pub fn on_close(&self, action: impl FnOnce() + Send + 'static) {
        let mut state = self.state.lock();
        if state.closed { action() } else { state.on_close = Some(Box::new(action)) }
    }

    pub fn close(&self) {
        let host_id = {
            let mut state = self.state.lock();
            if std::mem::replace(&mut state.closed, true) {
                return;
            }
            // Before readers wake, so that a command sees the hang-up and not only the end of its input.
            if let Some(action) = state.on_close.take() {
                action();
            }
            state.host_id
        };
        self.changed.notify_all();
        self.link.streams.lock().remove(&self.id);
        if host_id != 0 {
            self.link.send(Command::Close, self.id, host_id, &[]);
        }
    }
}

impl Read for &Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.inbox.is_empty() && !state.closed);
        let count = state.inbox.read(buffer)?;
        let acknowledge = count > 0 && !state.closed && (self.delayed_ack || state.inbox.is_empty());
        let host_id = state.host_id;
        drop(state);
        if acknowledge {
            let credit = (count as u32).to_le_bytes();
            self.link.send(Command::Okay, self.id, host_id, if self.delayed_ack { &credit } else { &[] });
        }
        Ok(count)
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_empty() {
            return Ok(0);
        }
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.credit <= 0 && !state.closed);
        if state.closed {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        // Like adbd, this sends a whole payload on any credit at all.
        let count = bytes.len().min(self.max_payload);
        state.credit -= if self.delayed_ack { count as i64 } else { 1 };
        let host_id = state.host_id;
        drop(state);
        self.link.send(Command::Write, self.id, host_id, &bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The device's end of a stream. Dropping it closes the stream.
pub struct Socket(pub(super) Arc<Stream>);

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.0.close();
    }
}
