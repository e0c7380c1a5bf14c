//! A client's settings.

use std::{path::PathBuf, str::FromStr, time::Duration};

use super::{Client, remembered::Remembered, router::Ways};
use crate::{
    Code, Error, HostSocket, Result, Target,
    transport::{LOCAL_SERIAL, keys::Keys, server::Server},
};

/// Whether devices are reached through an ADB server.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transport {
    /// Through a running server if it has the device, and otherwise directly.
    #[default]
    Auto,
    /// Never through a server.
    Direct,
    /// Only through a server.
    Server,
    /// On the device itself, as in Termux, which is then `local`. On Android, `Auto` means this.
    Local,
}

impl Transport {
    /// What `Auto` means where this program runs.
    fn settled(self) -> Self {
        if self == Self::Auto && std::path::Path::new("/system/build.prop").exists() { Self::Local } else { self }
    }
}

impl FromStr for Transport {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "auto" => Ok(Self::Auto),
            "direct" => Ok(Self::Direct),
            "server" => Ok(Self::Server),
            "local" if cfg!(unix) => Ok(Self::Local),
            _ => {
                Err(Error::invalid(format!("{text:?} is not a transport"))
                    .with_hint("use auto, direct, server or local"))
            }
        }
    }
}

/// Settings for a [`Client`].
#[derive(Debug, Clone)]
#[must_use]
pub struct ClientBuilder {
    key_file: Option<PathBuf>,
    data_dir: Option<PathBuf>,
    server: Option<HostSocket>,
    pub(super) default_target: Target,
    pub(super) discovery: bool,
    pub(super) timeout: Duration,
    pub(super) transport: Transport,
    pub(super) server_program: Option<PathBuf>,
}

impl ClientBuilder {
    pub(super) fn new() -> Self {
        let serial = std::env::var("ANDROID_SERIAL").ok().filter(|serial| !serial.is_empty());
        Self {
            key_file: None,
            data_dir: None,
            server: None,
            default_target: serial.map_or(Target::Any, Target::Serial),
            discovery: true,
            timeout: Duration::from_secs(30),
            transport: Transport::Auto,
            server_program: None,
        }
    }

    /// The private key, made if missing. By default adb's own `~/.android/adbkey`.
    pub fn key_file(self, path: impl Into<PathBuf>) -> Self {
        Self { key_file: Some(path.into()), ..self }
    }

    /// Where remembered devices and other records are kept. By default the user's data folder.
    pub fn data_dir(self, path: impl Into<PathBuf>) -> Self {
        Self { data_dir: Some(path.into()), ..self }
    }

    /// The serial or address that [`Client::only_device`] gives. By default `ANDROID_SERIAL`.
    pub fn default_device(self, serial: impl Into<String>) -> Self {
        self.default_target(Target::Serial(serial.into()))
    }

    /// As [`default_device`](Self::default_device), by kind of link or by transport id.
    pub fn default_target(self, default_target: Target) -> Self {
        Self { default_target, ..self }
    }

    /// With `false`, looks at no USB bus, emulator port or mDNS, and at no server unless the transport says so.
    pub fn discovery(self, discovery: bool) -> Self {
        Self { discovery, ..self }
    }

    /// Each device's [`timeout`](crate::Device::timeout). By default 30 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Whether to go through an ADB server.
    pub fn transport(self, transport: Transport) -> Self {
        Self { transport, ..self }
    }

    /// Where the ADB server is. By default where adb's variables say, or else port 5037.
    pub fn server(self, socket: HostSocket) -> Self {
        Self { server: Some(socket), ..self }
    }

    /// The `adbwire` program, to start as a detached server when one is needed and none runs. By default none is started.
    pub fn server_program(self, path: impl Into<PathBuf>) -> Self {
        Self { server_program: Some(path.into()), ..self }
    }

    /// Makes the client. Nothing is looked for until a device is needed.
    pub fn build(mut self) -> Result<Client> {
        self.transport = self.transport.settled();
        if self.transport == Transport::Local {
            (self.discovery, self.server_program) = (false, None);
            if self.default_target == Target::Any {
                self.default_target = Target::Serial(LOCAL_SERIAL.into());
            }
        }
        let homeless = |_| Error::new(Code::NotConfigured, "this user has no home folder").with_hint("set HOME");
        let key_file = match self.key_file.clone() {
            Some(path) => path,
            None => etcetera::home_dir().map_err(homeless)?.join(".android").join("adbkey"),
        };
        let data_dir = match self.data_dir.clone() {
            Some(path) => path,
            None => {
                etcetera::BaseStrategy::data_dir(&etcetera::choose_base_strategy().map_err(homeless)?).join("adbwire")
            }
        };
        let server = match self.server.clone() {
            Some(socket) => Server(socket),
            None => Server::from_variables(|name| std::env::var(name).ok())?,
        };
        let vendor_keys = std::env::var_os("ADB_VENDOR_KEYS").filter(|list| !list.is_empty());
        let keys = Keys::new(key_file, vendor_keys.iter().flat_map(std::env::split_paths).collect());
        Ok(Client::with(Ways {
            mdns: self.discovery && std::env::var_os("ADB_MDNS").is_none_or(|value| value != "0"),
            keys: keys.into(),
            remembered: Remembered { folder: data_dir },
            server,
            serving: false.into(),
            usb_claimed: Default::default(),
            usb_failure: Default::default(),
            settings: self,
        }))
    }
}
