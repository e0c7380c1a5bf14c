//! The network devices that `connect` and `pair` keep for later runs.

use std::{fs, io, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result, files};

const FILE: &str = "devices.json";
const VERSION: u32 = 1;

#[derive(Debug, Clone)]
pub(super) struct Remembered {
    pub folder: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    /// An address, or a paired device's mDNS name.
    pub serial: String,
    /// Where it last answered.
    pub address: Option<String>,
    /// `ro.serialno`, which tells it from another device at the same address.
    pub serial_number: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Content {
    version: u32,
    devices: Vec<Record>,
}

impl Remembered {
    pub fn all(&self) -> Result<Vec<Record>> {
        let path = self.folder.join(FILE);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            text => text.map_err(|error| Error::local(&path, error))?,
        };
        let cause = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            Ok(Content { version: VERSION, devices }) => return Ok(devices),
            Ok(Content { version, .. }) => format!("its format is version {version}"),
            Err(error) => error.to_string(),
        };
        Err(Error::new(Code::IntegrityFailed, format!("{}: {cause}", path.display()))
            .with_hint("mend the file, or remove it and connect to those devices again"))
    }

    pub fn find(&self, serial: &str) -> Result<Option<Record>> {
        Ok(self.all()?.into_iter().find(|record| record.serial == serial))
    }

    /// Adds a record, in place of any for the same serial, or for the same device at an earlier address.
    pub async fn keep(&self, record: Record) -> Result<()> {
        let host = |record: &Record| Some(record.serial.rsplit_once(':')?.0.to_owned());
        self.change(move |records| {
            // Emulators and cheap devices share serial numbers, and tunnels put many behind loopback.
            let is_tunnel = record.serial.parse().is_ok_and(|address: crate::Address| address.is_loopback());
            let has_moved = |old: &Record| {
                let is_same = old.serial_number.is_some() && old.serial_number == record.serial_number;
                is_same && !is_tunnel && host(old).is_some() && host(old) == host(&record)
            };
            // Paired where mDNS is blocked, and now reached by its address: looking for it would only cost time.
            let prefix = record.serial_number.as_ref().map(|number| format!("adb-{number}-"));
            let was_never_found =
                |old: &Record| old.address.is_none() && prefix.as_ref().is_some_and(|it| old.serial.starts_with(it));
            records.retain(|old| old.serial != record.serial && !has_moved(old) && !was_never_found(old));
            records.push(record);
        })
        .await
    }

    pub async fn forget(&self, serials: Vec<String>) -> Result<()> {
        self.change(move |records| records.retain(|record| !serials.contains(&record.serial))).await
    }

    async fn change(&self, change: impl FnOnce(&mut Vec<Record>) + Send + 'static) -> Result<()> {
        let this = self.clone();
        crate::offload(move || {
            // Held until the new file is in place, since other processes change it too.
            let _lock = files::create_private_folder(&this.folder)
                .and_then(|()| fs::File::create(this.folder.join("devices.lock")))
                .and_then(|file| file.lock().map(|()| file))
                .map_err(|error| Error::local(&this.folder, error))?;
            let mut content = Content { version: VERSION, devices: this.all()? };
            change(&mut content.devices);
            files::write(&this.folder.join(FILE), &serde_json::to_vec_pretty(&content).expect("plain data"))
        })
        .await
    }
}
