//! One host's connection: the handshake, the routing of packets, and faults on the wire.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use adb_proto::packet::{Command, Packet, checksum};
use bytes::BytesMut;
use parking_lot::Mutex;

use super::stream::{Socket, Stream};
use super::{auth, services};
use crate::device::{Device, random};

const VERSION_WITH_CHECKSUMS: u32 = 0x0100_0000;
const VERSION_WITHOUT_CHECKSUMS: u32 = 0x0100_0001;
const RECEIVE_WINDOW: u32 = 32 << 20;

/// What the handshake has settled so far.
#[derive(Clone, Default)]
pub(super) struct Terms {
    online: bool,
    version: u32,
    pub max_payload: usize,
    pub delayed_ack: bool,
    token: [u8; 20],
    offered_key: Option<String>,
}

pub(crate) struct Link {
    pub(super) device: Arc<Device>,
    socket: TcpStream,
    sending: Mutex<()>,
    cut: AtomicBool,
    pub(super) terms: Mutex<Terms>,
    pub(super) streams: Mutex<BTreeMap<u32, Arc<Stream>>>,
    next_id: AtomicU32,
    /// Host destinations, by the device socket that leads to them.
    pub reverses: Mutex<BTreeMap<String, String>>,
}

impl Link {
    pub(super) fn new(device: &Arc<Device>, socket: TcpStream) -> Arc<Self> {
        let _ = socket.set_nodelay(true);
        Arc::new(Self {
            device: device.clone(),
            socket,
            sending: Mutex::default(),
            cut: AtomicBool::new(false),
            terms: Mutex::default(),
            streams: Mutex::default(),
            next_id: AtomicU32::new(1),
            reverses: Mutex::default(),
        })
    }

    pub(super) fn run(self: Arc<Self>) {
        let (mut input, mut buffer) = (BytesMut::new(), vec![0; 256 << 10]);
        'link: while let Ok(count @ 1..) = (&self.socket).read(&mut buffer) {
            self.wait_while_silent();
            let last = spend(&mut self.device.faults.lock().cut_after_receiving, count);
            input.extend_from_slice(&buffer[..last.unwrap_or(count)]);
            while let Some(packet) = Packet::decode(&mut input).transpose() {
                if let Err(breach) = packet.map_err(|error| error.0).and_then(|packet| self.receive(&packet)) {
                    self.device.complain(format!("protocol breach: {breach}"));
                    break 'link;
                }
            }
            if last.is_some() {
                break;
            }
        }
        self.cut();
        self.close_streams();
    }

    fn receive(self: &Arc<Self>, packet: &Packet) -> Result<(), String> {
        let terms = self.terms.lock().clone();
        let verified = self.device.api < 28 || terms.online && terms.version == VERSION_WITH_CHECKSUMS;
        if verified && packet.checksum != checksum(&packet.payload) {
            return Err(format!("{:?} with a wrong checksum", packet.command));
        }
        if packet.payload.len() > if terms.online { terms.max_payload } else { 4096 } {
            return Err(format!("{:?} with {} bytes, above the limit", packet.command, packet.payload.len()));
        }
        let stream = self.streams.lock().get(&packet.arg1).cloned().filter(|stream| stream.is_with(packet.arg0));
        match (packet.command, stream) {
            (Command::Connect, _) => self.greet(packet),
            (Command::Auth, _) if !terms.online => self.authenticate(packet, &terms.token)?,
            (Command::Open, _) if terms.online => self.accept(packet, terms.delayed_ack)?,
            (Command::Okay, Some(stream)) => stream.receive_okay(packet.arg0, &packet.payload)?,
            (Command::Okay, None) if terms.online => self.send(Command::Close, packet.arg1, packet.arg0, &[]),
            (Command::Write, Some(stream)) => stream.receive_data(&packet.payload)?,
            (Command::Close, Some(stream)) => stream.close(),
            _ => {}
        }
        Ok(())
    }

    /// Our own protocol version and payload limit.
    fn offer(&self) -> (u32, u32) {
        match self.device.api {
            ..24 => (VERSION_WITH_CHECKSUMS, 4096),
            24..28 => (VERSION_WITH_CHECKSUMS, 256 << 10),
            _ => (VERSION_WITHOUT_CHECKSUMS, 1 << 20),
        }
    }

    fn greet(&self, hello: &Packet) {
        self.close_streams();
        self.reverses.lock().clear();
        let banner = String::from_utf8_lossy(&hello.payload);
        let host_features = banner.split_once("features=").map_or("", |(_, list)| list);
        let (version, max_payload) = self.offer();
        *self.terms.lock() = Terms {
            version: version.min(hello.arg0),
            max_payload: max_payload.min(hello.arg1) as usize,
            delayed_ack: self.device.daemon.has("delayed_ack")
                && host_features.split([',', ';']).any(|name| name == "delayed_ack"),
            ..Terms::default()
        };
        if self.device.daemon.trusted_keys.is_some() { self.challenge() } else { self.go_online() }
    }

    fn challenge(&self) {
        let token = random();
        self.terms.lock().token = token;
        self.send(Command::Auth, 1, 0, &token);
    }

    fn authenticate(&self, packet: &Packet, token: &[u8]) -> Result<(), String> {
        let trusted = self.device.daemon.trusted_keys.as_ref().ok_or("AUTH that was not asked for")?.lock().clone();
        match packet.arg0 {
            2 if trusted.iter().any(|key| auth::verifies(key, token, &packet.payload)) => self.go_online(),
            2 => self.challenge(),
            3 => {
                let line = String::from_utf8_lossy(packet.payload.strip_suffix(b"\0").ok_or("a key with no NUL")?);
                auth::public_key(&line).ok_or("a public key that is not in Android's format")?;
                self.terms.lock().offered_key = Some(line.into_owned());
            }
            kind => return Err(format!("AUTH of type {kind}")),
        }
        Ok(())
    }

    pub fn offered_key(&self) -> Option<String> {
        self.terms.lock().offered_key.clone()
    }

    pub fn accept_offered_key(&self) -> bool {
        let key = self.terms.lock().offered_key.take();
        let (Some(key), Some(trusted)) = (key, &self.device.daemon.trusted_keys) else { return false };
        trusted.lock().push(key);
        self.go_online();
        true
    }

    fn go_online(&self) {
        let mut banner = String::from("device::");
        for name in ["ro.product.name", "ro.product.model", "ro.product.device"] {
            banner += &format!("{name}={};", self.device.model.lock().property(name));
        }
        banner += &match self.device.daemon.features.as_slice() {
            [] => "\0".into(),
            features => format!("features={}", features.join(",")),
        };
        self.terms.lock().online = true;
        let (version, max_payload) = self.offer();
        self.send(Command::Connect, version, max_payload, banner.as_bytes());
    }

    fn accept(self: &Arc<Self>, open: &Packet, delayed_ack: bool) -> Result<(), String> {
        let name = String::from_utf8_lossy(open.payload.strip_suffix(b"\0").ok_or("OPEN with no closing NUL")?);
        if open.arg0 == 0 || delayed_ack != (open.arg1 != 0) {
            return Err(format!("OPEN({}, {}) where delayed_ack is {delayed_ack}", open.arg0, open.arg1));
        }
        self.device.daemon.opened.lock().push(name.to_string());
        let Some(service) = services::find(self, &name) else {
            self.send(Command::Close, 0, open.arg0, &[]);
            return Ok(());
        };
        let (id, socket) = self.new_stream(open.arg0, if delayed_ack { open.arg1.into() } else { 1 });
        let window = RECEIVE_WINDOW.to_le_bytes();
        self.send(Command::Okay, id, open.arg0, if delayed_ack { &window } else { &[] });
        std::thread::spawn(move || service(socket));
        Ok(())
    }

    /// Opens a stream towards the host.
    pub fn open(self: &Arc<Self>, destination: &str) -> io::Result<Socket> {
        let (id, socket) = self.new_stream(0, 0);
        let window = if self.terms.lock().delayed_ack { RECEIVE_WINDOW } else { 0 };
        self.send(Command::Open, id, window, format!("{destination}\0").as_bytes());
        socket.0.wait_until_accepted().map(|()| socket)
    }

    fn new_stream(self: &Arc<Self>, host_id: u32, credit: i64) -> (u32, Socket) {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let stream = Stream::new(self, id, host_id, credit);
        self.streams.lock().insert(id, stream.clone());
        (id, Socket(stream))
    }

    pub fn open_streams(&self) -> usize {
        self.streams.lock().len()
    }

    fn close_streams(&self) {
        let streams = std::mem::take(&mut *self.streams.lock());
        streams.values().for_each(|stream| stream.close());
    }

    pub(super) fn send(&self, command: Command, arg0: u32, arg1: u32, payload: &[u8]) {
        let mut packet = Packet::new(command, arg0, arg1, payload.to_vec());
        if self.terms.lock().version <= VERSION_WITH_CHECKSUMS {
            packet = packet.with_checksum();
        }
        self.wait_while_silent();
        self.send_raw(&[&packet.header(), payload].concat());
    }

    pub fn send_raw(&self, bytes: &[u8]) {
        let _whole_packet = self.sending.lock();
        if self.is_cut() {
            return;
        }
        let (last, fragment) = {
            let mut faults = self.device.faults.lock();
            (spend(&mut faults.cut_after_sending, bytes.len()), faults.fragment.unwrap_or(usize::MAX))
        };
        let mut pieces = bytes[..last.unwrap_or(bytes.len())].chunks(fragment);
        if pieces.try_for_each(|piece| (&self.socket).write_all(piece)).is_err() || last.is_some() {
            self.cut();
        }
    }

    fn wait_while_silent(&self) {
        while self.device.faults.lock().silent && !self.is_cut() {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn cut(&self) {
        self.cut.store(true, Ordering::SeqCst);
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    pub fn is_cut(&self) -> bool {
        self.cut.load(Ordering::SeqCst)
    }
}

/// Takes `count` bytes from a budget. If that ends it, gives how many of them still pass.
fn spend(budget: &mut Option<usize>, count: usize) -> Option<usize> {
    let last = budget.take_if(|left| *left <= count);
    *budget = budget.map(|left| left - count);
    last
}
