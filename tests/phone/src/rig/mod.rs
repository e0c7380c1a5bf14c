//! Starts the real adbd of `tests/rig`, optionally with a simulated phone as its Android.

mod relay;

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::commands::FRAMEWORK;
use crate::{Builder, Phone};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../rig/adbd-rig");
const PHONE_SOCKET: &str = "device/phone.sock";
const TIME_TO_STOP: Duration = Duration::from_secs(5);

/// What adbd asks of a host.
#[derive(Debug, Clone, Default)]
pub enum Auth {
    #[default]
    None,
    /// A signature by the key whose `adbkey.pub` is at this path.
    Key(PathBuf),
    /// TLS, with any client key.
    Tls,
}

/// Chooses how the rig runs.
#[derive(Debug, Clone, Default)]
pub struct RigBuilder {
    auth: Auth,
    link: Option<String>,
    port: u16,
    phone: Option<Builder>,
}

impl RigBuilder {
    pub fn auth(self, auth: Auth) -> Self {
        Self { auth, ..self }
    }

    /// Models a link: `usb2`, `usb3`, `wifi`, `wan` or `RTT_MS:MB_PER_S`.
    pub fn link(self, link: &str) -> Self {
        Self { link: Some(link.into()), ..self }
    }

    /// Listens on this loopback port instead of a free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// Has a simulated phone run Android's commands, in place of the fixed replies.
    pub fn phone(self, phone: Builder) -> Self {
        Self { phone: Some(phone), ..self }
    }

    /// Starts adbd.
    ///
    /// # Panics
    /// If it cannot, as when `tests/rig/install-packages` has not been run.
    pub fn start(self) -> Rig {
        let root = TempDir::with_prefix("adbd-rig-").expect("the temporary folder is writable");
        let mut command = Command::new(SCRIPT);
        command.arg("--root").arg(root.path()).arg(format!("--port={}", self.port));
        command.args(self.link.map(|link| format!("--link={link}")));
        match self.auth {
            Auth::None => &mut command,
            Auth::Key(path) => command.args(["--auth=key", "--trust"]).arg(path),
            Auth::Tls => command.arg("--auth=tls"),
        };
        let phone = self.phone.map(Builder::start);
        if let Some(phone) = &phone {
            let listener = std::fs::create_dir(root.path().join("device"))
                .and_then(|()| UnixListener::bind(root.path().join(PHONE_SOCKET)))
                .expect("the temporary folder takes a socket");
            let device = phone.device.clone();
            std::thread::spawn(move || relay::serve(&device, &listener));
            command.args(FRAMEWORK.iter().map(|(name, ..)| format!("--stand-in={name}")));
        }
        // The rig ends with its command, and `cat` with its input, so a killed test leaves no adbd behind.
        command.args(["--", "sh", "-c", "echo $RIG_ADDR; exec cat"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("adbd-rig can be run");
        let line = child.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next()?.ok());
        let address = line.and_then(|line| line.parse().ok());
        let rig = Rig { child, address, phone, root };
        assert!(address.is_some(), "adbd-rig did not start: see tests/rig/README.md for what it needs");
        rig
    }
}

/// The real adbd in its sandbox. Dropping it stops adbd and removes the device's files.
pub struct Rig {
    child: Child,
    address: Option<SocketAddr>,
    phone: Option<Phone>,
    root: TempDir,
}

impl Rig {
    pub fn builder() -> RigBuilder {
        RigBuilder::default()
    }

    /// Where adbd listens.
    pub fn address(&self) -> SocketAddr {
        self.address.expect("a rig that started has an address")
    }

    /// The address as text, which is the device's serial.
    pub fn serial(&self) -> String {
        self.address().to_string()
    }

    /// The folder that holds the device's `sdcard`, `data` and `device`.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// The phone that runs Android's commands. Its files and its own port are not the rig's.
    ///
    /// # Panics
    /// If the rig was started without one.
    pub fn phone(&self) -> &Phone {
        self.phone.as_ref().expect("the rig was started with a phone")
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let asked = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && asked.elapsed() < TIME_TO_STOP {
            std::thread::sleep(Duration::from_millis(2));
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if let Some(phone) = &self.phone {
            phone.device.stopped.store(true, std::sync::atomic::Ordering::SeqCst);
            // Wakes the listener, which then sees the flag.
            let _ = UnixStream::connect(self.root().join(PHONE_SOCKET));
        }
    }
}
