//! The handle that a test holds.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::JoinHandle;

use parking_lot::MutexGuard;

use crate::device::{Device, Override, starts_with_words};
use crate::pipe::Capture;
use crate::shell::Shell;
use crate::wire::{self, Daemon};
use crate::{Exit, Faults, FileSystem, Model, Process, Reply, Socket};

/// Chooses what kind of device to start. The default is a phone at API 34 that asks for no key.
#[derive(Debug, Clone)]
pub struct Builder {
    api: u32,
    port: u16,
    tv: bool,
    foldable: bool,
    trusted_keys: Option<Vec<String>>,
    missing_features: Vec<String>,
}

impl Builder {
    /// The API level, from 22 up.
    pub fn api(self, api: u32) -> Self {
        Self { api, ..self }
    }

    /// Listens on this loopback port instead of a free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// A 1920x1080 television that follows the D-pad and ignores taps.
    pub fn tv(self) -> Self {
        Self { tv: true, ..self }
    }

    /// Two physical displays, of which the default one is off.
    pub fn foldable(self) -> Self {
        Self { foldable: true, ..self }
    }

    /// Asks hosts for a key. An untrusted one waits for [`Phone::accept_prompt`].
    pub fn require_key(mut self) -> Self {
        self.trusted_keys.get_or_insert_default();
        self
    }

    /// Asks hosts for a key, and trusts this line of an `adbkey.pub`.
    pub fn trust(mut self, public_key: impl Into<String>) -> Self {
        self.trusted_keys.get_or_insert_default().push(public_key.into());
        self
    }

    /// Leaves a feature out of the banner, and refuses what depends on it.
    pub fn without_feature(mut self, feature: &str) -> Self {
        self.missing_features.push(feature.into());
        self
    }

    /// Starts the device.
    ///
    /// # Panics
    /// If the port is taken.
    pub fn start(self) -> Phone {
        self.try_start().expect("the loopback port is free")
    }

    /// Starts the device, or says why it cannot listen.
    pub fn try_start(self) -> io::Result<Phone> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port))?;
        let address = listener.local_addr()?;
        let mut model = Model::new(self.api, self.tv);
        model.foldable = self.foldable;
        let device = Device::new(model, Daemon::new(self.api, &self.missing_features, self.trusted_keys));
        let serving = device.clone();
        Ok(Phone { device, address, listener: Some(std::thread::spawn(move || wire::serve(&serving, &listener))) })
    }
}

/// A running device. Dropping it stops it, and fails the test if it met anything that it does not know.
///
/// [`Self::model`], [`Self::faults`] and [`Self::files`] return lock guards: commands wait while one is held.
pub struct Phone {
    pub(crate) device: Arc<Device>,
    address: SocketAddr,
    listener: Option<JoinHandle<()>>,
}

impl Phone {
    pub fn builder() -> Builder {
        Builder { api: 34, port: 0, tv: false, foldable: false, trusted_keys: None, missing_features: Vec::new() }
    }

    /// Starts the default phone.
    pub fn start() -> Self {
        Self::builder().start()
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The address as text, which is the device's serial.
    pub fn serial(&self) -> String {
        self.address.to_string()
    }

    /// Android's state: screen, packages, log and settings.
    pub fn model(&self) -> MutexGuard<'_, Model> {
        self.device.model.lock()
    }

    pub fn faults(&self) -> MutexGuard<'_, Faults> {
        self.device.faults.lock()
    }

    pub fn files(&self) -> MutexGuard<'_, FileSystem> {
        self.device.files.lock()
    }

    /// A file's content, whoever may read it.
    pub fn read_file(&self, path: &str) -> Option<Vec<u8>> {
        self.files().get(path)
    }

    /// Makes a file and its folders, wherever that is.
    pub fn write_file(&self, path: &str, content: impl Into<Vec<u8>>) {
        self.files().put(path, content);
    }

    /// Runs a command line on the device with no link.
    pub fn shell(&self, script: &str) -> Reply {
        let (stdout, stderr) = (Arc::<Capture>::default(), Arc::<Capture>::default());
        let process = Process::new(&self.device, Arc::new(crate::pipe::Null), stdout.clone(), stderr.clone());
        let status = Shell::new(process).main(Some(script));
        Reply { stdout: stdout.take(), stderr: stderr.take(), status }
    }

    /// Every command run so far with its arguments, shell built-ins aside. `abb` calls appear as `cmd`.
    pub fn calls(&self) -> Vec<Vec<String>> {
        self.device.calls.lock().clone()
    }

    /// How many commands began with these words, such as `uiautomator dump`.
    pub fn count(&self, prefix: &str) -> usize {
        self.device.calls.lock().iter().filter(|call| starts_with_words(&call.join(" "), prefix)).count()
    }

    /// The command lines that have not yet ended.
    pub fn running(&self) -> Vec<String> {
        let places: Vec<usize> = self.device.running.lock().keys().copied().collect();
        let calls = self.device.calls.lock();
        places.into_iter().map(|place| calls[place].join(" ")).collect()
    }

    /// Every service that a host asked for, refused ones included.
    pub fn services(&self) -> Vec<String> {
        self.device.daemon.opened.lock().clone()
    }

    /// How many connections have been accepted.
    pub fn connections(&self) -> usize {
        self.device.daemon.connections.load(Ordering::Relaxed)
    }

    /// How many streams are open, on all links.
    pub fn open_streams(&self) -> usize {
        self.device.daemon.links().iter().map(|link| link.open_streams()).sum()
    }

    /// Takes the unknown commands and protocol breaches met so far, so that they do not fail the test.
    pub fn take_unknown(&self) -> Vec<String> {
        std::mem::take(&mut self.device.unknown.lock())
    }

    /// Answers the commands that begin with these words. The latest match wins.
    pub fn reply(&self, prefix: &str, reply: Reply) {
        self.reply_times(prefix, usize::MAX, reply);
    }

    /// Like [`Self::reply`], for the next few calls only.
    pub fn reply_times(&self, prefix: &str, times: usize, reply: Reply) {
        let handler = Arc::new(move |process: &mut Process, _: &[&str]| reply.print(process));
        self.device.overrides.lock().push(Override { prefix: prefix.into(), handler, uses_left: times });
    }

    /// Runs `handler` for the commands that begin with these words. It gets the arguments after the name.
    pub fn handle(&self, prefix: &str, handler: impl Fn(&mut Process, &[&str]) -> Exit + Send + Sync + 'static) {
        let handler = Arc::new(handler);
        self.device.overrides.lock().push(Override { prefix: prefix.into(), handler, uses_left: usize::MAX });
    }

    /// Changes the model once, just before the next command that begins with these words.
    pub fn before(&self, prefix: &str, change: impl FnOnce(&mut Model) + Send + 'static) {
        self.device.before.lock().push((prefix.into(), Box::new(change)));
    }

    /// Changes the model once, just after the next command that begins with these words.
    pub fn after(&self, prefix: &str, change: impl FnOnce(&mut Model) + Send + 'static) {
        self.device.after.lock().push((prefix.into(), Box::new(change)));
    }

    /// Closes every connection now. New ones are accepted.
    pub fn cut_links(&self) {
        self.device.daemon.cut_links();
    }

    /// Sends any bytes on every link, between two packets.
    pub fn send_raw(&self, bytes: &[u8]) {
        self.device.daemon.links().iter().for_each(|link| link.send_raw(bytes));
    }

    /// The public key that the consent dialog is showing, if any.
    pub fn prompt(&self) -> Option<String> {
        self.device.daemon.links().iter().find_map(|link| link.offered_key())
    }

    /// Taps "Always allow". False if no host is waiting.
    pub fn accept_prompt(&self) -> bool {
        self.device.daemon.links().iter().filter(|link| link.accept_offered_key()).count() > 0
    }

    /// Serves a socket on the device, such as `tcp:8080` or `localabstract:name`, with a thread per connection.
    pub fn listen(&self, spec: &str, serve: impl Fn(Socket) + Send + Sync + 'static) {
        self.device.daemon.sockets.lock().insert(spec.into(), Arc::new(serve));
    }

    /// Connects, as an app would, to a device socket that a host has reversed.
    pub fn connect(&self, spec: &str) -> io::Result<Socket> {
        let links = self.device.daemon.links();
        let reversed = links.iter().find_map(|link| Some((link, link.reverses.lock().get(spec)?.clone())));
        let (link, target) = reversed.ok_or(io::ErrorKind::ConnectionRefused)?;
        link.open(&target)
    }

    /// Asks the newest link's host for any destination, registered or not.
    pub fn open_on_host(&self, destination: &str) -> io::Result<Socket> {
        self.device.daemon.links().last().ok_or(io::ErrorKind::NotConnected)?.open(destination)
    }
}

impl Drop for Phone {
    fn drop(&mut self) {
        self.device.stopped.store(true, Ordering::SeqCst);
        // A connection wakes the listener, which then sees the flag and frees the port.
        if let (Ok(_), Some(listener)) = (TcpStream::connect(self.address), self.listener.take()) {
            let _ = listener.join();
        }
        let unknown = self.take_unknown();
        self.device.power_off();
        if !unknown.is_empty() {
            let report = format!("the simulated phone met what it does not know: {unknown:#?}");
            assert!(std::thread::panicking(), "{report}");
            eprintln!("{report}");
        }
    }
}
