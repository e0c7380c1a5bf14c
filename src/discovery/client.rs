//! The entry point: hands out devices by name, and keeps one link to each.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use adb_proto::smart_socket::Target;
use futures_util::future::join_all;
use parking_lot::Mutex;

use super::{
    ClientBuilder,
    router::{Place, Router, Ways},
};
use crate::{Address, Code, Device, Error, Result};

/// How long closing waits for a device to remove our reverses.
const TIDY_PATIENCE: Duration = Duration::from_secs(2);

/// Finds devices and keeps one link to each. Clones are cheap and share those links.
#[derive(Debug, Clone)]
pub struct Client {
    pub(super) ways: Arc<Ways>,
    pub(super) entries: Arc<Mutex<BTreeMap<String, Entry>>>,
    /// What [`only_device`](Self::only_device) last chose. It holds until its link ends or the list may have changed.
    pub(super) chosen: Arc<Mutex<Option<Device>>>,
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub device: Device,
    pub router: Arc<Router>,
}

impl Client {
    /// A client with the default settings.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Settings to change before [`build`](ClientBuilder::build).
    pub fn builder() -> ClientBuilder {
        ClientBuilder::new()
    }

    pub(super) fn with(ways: Ways) -> Self {
        Self { ways: ways.into(), entries: Arc::default(), chosen: Arc::default() }
    }

    /// The settings that this client was built from, to make one that differs.
    pub fn to_builder(&self) -> ClientBuilder {
        self.ways.settings.clone()
    }

    /// Where records are kept.
    pub fn data_dir(&self) -> &Path {
        &self.ways.remembered.folder
    }

    /// Where the private key is kept.
    pub fn key_file(&self) -> &Path {
        self.ways.keys.path()
    }

    /// The serial or address that was given as the default.
    pub fn default_device(&self) -> Option<&str> {
        match &self.ways.settings.default_target {
            Target::Serial(serial) => Some(serial),
            _ => None,
        }
    }

    /// How the default device is chosen.
    pub fn default_target(&self) -> &Target {
        &self.ways.settings.default_target
    }

    /// The device with this serial, at this `host:port`, or chosen by `usb:PORT`, `product:X`, `model:X` or `device:X`.
    pub async fn device(&self, serial: &str) -> Result<Device> {
        match Place::of(serial) {
            Place::Address(address) => Ok(self.named(&address).device),
            _ => self.known_device(serial).await,
        }
    }

    /// As [`device`](Self::device), but it never dials an address that is new.
    pub async fn known_device(&self, serial: &str) -> Result<Device> {
        let place = Place::of(serial);
        let entry = self.entries.lock().get(serial).cloned();
        if let Some(entry) = entry.filter(|it| it.router.is_named() || it.device.current_session().is_some()) {
            return Ok(entry.device);
        }
        match place {
            Place::Address(address) if self.default_device() == Some(serial) => return Ok(self.named(&address).device),
            Place::Emulator(_) if self.ways.looks_directly() => return Ok(self.entry(serial).device),
            _ => {}
        }
        match self.survey().await?.into_iter().find(|found| found.serial == serial) {
            Some(_) => Ok(self.entry(serial).device),
            None if super::selection::is_selector(serial) => self.choose(&Target::Serial(serial.into())).await,
            None => Err(not_found(serial)),
        }
    }

    /// The default device, or else the only one that is ready.
    pub async fn only_device(&self) -> Result<Device> {
        if let Some(serial) = self.default_device() {
            return self.device(serial).await;
        }
        if let Some(device) = self.chosen.lock().clone().filter(|device| device.current_session().is_some()) {
            return Ok(device);
        }
        self.choose(self.default_target()).await.inspect(|device| *self.chosen.lock() = Some(device.clone()))
    }

    /// Closes every link in good order. Call it before exiting: over USB, a device cannot see the host go.
    pub async fn close(&self) {
        let close = |device: Device| async move {
            drop(tokio::time::timeout(TIDY_PATIENCE, device.remove_own_reverses()).await);
            device.disconnect().await;
        };
        join_all(self.handed_out().into_iter().map(close)).await;
    }

    /// Every device that has been handed out or listed.
    pub(crate) fn handed_out(&self) -> Vec<Device> {
        self.entries.lock().values().map(|entry| entry.device.clone()).collect()
    }

    /// The entry of an address that a caller has named, which stays listed and may hold any device.
    pub(super) fn named(&self, address: &Address) -> Entry {
        let entry = self.entry(&address.to_string());
        entry.router.named.store(true, Ordering::Relaxed);
        entry
    }

    pub(super) fn named_serials(&self) -> Vec<String> {
        self.entries
            .lock()
            .iter()
            .filter(|(_, entry)| entry.router.is_named())
            .map(|(serial, _)| serial.clone())
            .collect()
    }

    pub(super) fn entry(&self, serial: &str) -> Entry {
        let create = || {
            self.chosen.lock().take();
            let router = Arc::new(Router::new(serial, self.ways.clone()));
            Entry { device: Device::new(serial.into(), router.clone(), self.ways.settings.timeout), router }
        };
        self.entries.lock().entry(serial.into()).or_insert_with(create).clone()
    }
}

pub(super) fn not_found(serial: &str) -> Error {
    Error::new(Code::DeviceNotFound, format!("device '{}' not found", crate::printable(serial)))
        .with_hint("list the devices; plug it in, or connect to its address first")
}
