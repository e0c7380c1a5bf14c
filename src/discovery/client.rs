//! The entry point: finds devices and hands them out.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use adb_proto::smart_socket::State;
use futures_util::future::join_all;
use parking_lot::Mutex;

use super::emulators;
use crate::{
    Address, Code, Device, Error, Result,
    transport::{keys::Keys, tcp::TcpRoute},
};

/// Finds devices and keeps one link to each. Clones are cheap and share those links.
#[derive(Debug, Clone)]
pub struct Client(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    settings: ClientBuilder,
    keys: Arc<Keys>,
    devices: Mutex<BTreeMap<String, Device>>,
}

/// Settings for a [`Client`].
#[derive(Debug, Clone)]
#[must_use]
pub struct ClientBuilder {
    key_file: Option<PathBuf>,
    data_dir: Option<PathBuf>,
    default_device: Option<String>,
    discovery: bool,
    timeout: Duration,
}

/// What carries a device's link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LinkKind {
    /// A network address.
    Tcp,
    /// An emulator on this computer.
    Emulator,
}

/// One line of the device list.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that selects it.
    pub serial: String,
    /// Whether it can be used.
    pub state: State,
    /// What carries its link.
    pub kind: LinkKind,
    /// `ro.product.name`, if it is online.
    pub product: String,
    /// `ro.product.model`, if it is online.
    pub model: String,
    /// Why it cannot be used, and what to do.
    pub problem: Option<Error>,
}

impl ClientBuilder {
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
        Self { default_device: Some(serial.into()), ..self }
    }

    /// With `false`, looks at no USB bus, emulator port, mDNS or server.
    pub fn discovery(self, discovery: bool) -> Self {
        Self { discovery, ..self }
    }

    /// Each device's [`timeout`](Device::timeout). By default 30 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Makes the client. Nothing is looked for until a device is needed.
    pub fn build(mut self) -> Result<Client> {
        let homeless = |_| Error::new(Code::NotConfigured, "this user has no home folder").with_hint("set HOME");
        let key_file = match self.key_file.clone() {
            Some(path) => path,
            None => etcetera::home_dir().map_err(homeless)?.join(".android").join("adbkey"),
        };
        if self.data_dir.is_none() {
            let folders = etcetera::choose_base_strategy().map_err(homeless)?;
            self.data_dir = Some(etcetera::BaseStrategy::data_dir(&folders).join("adbwire"));
        }
        let vendor_keys = std::env::var_os("ADB_VENDOR_KEYS").filter(|list| !list.is_empty());
        let keys = Arc::new(Keys::new(key_file, vendor_keys.iter().flat_map(std::env::split_paths).collect()));
        Ok(Client(Arc::new(Shared { settings: self, keys, devices: Mutex::default() })))
    }
}

impl Client {
    /// A client with the default settings.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Settings to change before [`build`](ClientBuilder::build).
    pub fn builder() -> ClientBuilder {
        let default_device = std::env::var("ANDROID_SERIAL").ok().filter(|serial| !serial.is_empty());
        ClientBuilder {
            key_file: None,
            data_dir: None,
            default_device,
            discovery: true,
            timeout: Duration::from_secs(30),
        }
    }

    /// Where records are kept.
    pub fn data_dir(&self) -> &std::path::Path {
        self.0.settings.data_dir.as_deref().expect("set by build")
    }

    /// Where the private key is kept.
    pub fn key_file(&self) -> &std::path::Path {
        self.0.keys.path()
    }

    /// Every device, whatever its state.
    pub async fn devices(&self) -> Result<Vec<DeviceInfo>> {
        if self.0.settings.discovery {
            for (serial, address) in emulators::candidates().await {
                self.at(serial, address);
            }
        }
        if let Some(serial) = &self.0.settings.default_device {
            drop(self.device(serial).await);
        }
        let devices: Vec<_> = self.0.devices.lock().values().cloned().collect();
        let mut listed = join_all(devices.iter().map(describe)).await;
        listed.retain(|info| info.kind != LinkKind::Emulator || info.state != State::Offline);
        Ok(listed)
    }

    /// The device with this serial, or at this `host:port`.
    pub async fn device(&self, serial: &str) -> Result<Device> {
        match self.known_device(serial).await {
            Err(_) if serial.contains(':') => Ok(self.at_address(serial.parse()?)),
            known => known,
        }
    }

    /// The device with this serial. Unlike [`device`](Self::device), it never dials an address that is new.
    pub async fn known_device(&self, serial: &str) -> Result<Device> {
        if let Some(device) = self.0.devices.lock().get(serial) {
            return Ok(device.clone());
        }
        match emulators::address_of(serial).filter(|_| self.0.settings.discovery) {
            Some(address) => Ok(self.at(serial.into(), address)),
            None if self.0.settings.default_device.as_deref() == Some(serial) && serial.contains(':') => {
                Ok(self.at_address(serial.parse()?))
            }
            None => Err(Error::new(Code::DeviceNotFound, format!("no device is called {serial:?}"))
                .with_hint("list the devices, or connect to its address first")),
        }
    }

    /// The default device, or else the only one that is ready.
    pub async fn only_device(&self) -> Result<Device> {
        if let Some(serial) = &self.0.settings.default_device {
            return self.device(serial).await;
        }
        let (ready, others): (Vec<_>, Vec<_>) =
            self.devices().await?.into_iter().partition(|info| info.problem.is_none());
        match (&ready[..], &others[..]) {
            ([only], _) | ([], [only]) => self.device(&only.serial).await,
            ([], _) => {
                Err(Error::new(Code::NoDevices, "no device is ready").with_hint("start an emulator, or connect"))
            }
            _ => {
                let serials: Vec<_> = ready.iter().map(|info| &*info.serial).collect();
                let error = Error::new(Code::MultipleDevices, format!("several are ready: {}", serials.join(", ")));
                Err(error.with_hint("name one"))
            }
        }
    }

    /// Connects to an address.
    pub async fn connect(&self, address: Address) -> Result<Device> {
        let device = self.at_address(address);
        match device.session().await {
            Err(error) if error.code() != Code::DeviceUnauthorized => {
                self.0.devices.lock().remove(device.serial());
                Err(error)
            }
            session => session.map(|_| device),
        }
    }

    /// Closes every link in good order. Call it before exiting: over USB, a device cannot see the host go.
    pub async fn close(&self) {
        let devices: Vec<_> = self.0.devices.lock().values().cloned().collect();
        join_all(devices.iter().map(Device::disconnect)).await;
    }

    fn at_address(&self, address: Address) -> Device {
        self.at(address.to_string(), address)
    }

    fn at(&self, serial: String, address: Address) -> Device {
        let route = || Arc::new(TcpRoute::new(address, self.0.keys.clone()));
        let mut devices = self.0.devices.lock();
        devices.entry(serial.clone()).or_insert_with(|| Device::new(serial, route(), self.0.settings.timeout)).clone()
    }
}

async fn describe(device: &Device) -> DeviceInfo {
    let session = device.session().await;
    let banner = session.as_ref().map(|session| session.channel.banner().clone()).unwrap_or_default();
    let state = match session.as_ref().map_err(Error::code) {
        Ok(_) => State::Device,
        Err(Code::DeviceUnauthorized) => State::Unauthorized,
        Err(_) => State::Offline,
    };
    let kind = if emulators::address_of(device.serial()).is_some() { LinkKind::Emulator } else { LinkKind::Tcp };
    DeviceInfo {
        serial: device.serial().into(),
        state,
        kind,
        product: banner.product,
        model: banner.model,
        problem: session.err(),
    }
}
