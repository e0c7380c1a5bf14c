//! Devices and a computer that have what every tool needs to succeed.

mod android;
mod commands;
mod programs;
mod reports;

use std::path::Path;

use adbwire::{Client, Device, android::PackageName};
use tokio::runtime::Runtime;

pub use self::{android::*, programs::on_phone};
use crate::{prelude::*, table::Table};

#[derive(Clone, Copy)]
pub enum Size {
    Usual,
    Large,
}

impl Size {
    pub fn pick<T>(self, usual: T, large: T) -> T {
        match self {
            Self::Usual => usual,
            Self::Large => large,
        }
    }

    /// So many at the usual size, and ten times as many at the large one.
    pub fn of(self, usual: usize) -> usize {
        self.pick(usual, usual * 10)
    }

    /// The text for each of that many items.
    pub fn each(self, usual: usize, text: impl Fn(usize) -> String) -> String {
        (0..self.of(usual)).map(text).collect()
    }
}

pub struct Stage {
    pub size: Size,
    pub table: Table,
    pub client: Client,
    /// The rig, through the library.
    pub device: Device,
    pub runtime: Runtime,
    /// The app whose screens are driven.
    pub notes: PackageName,
    /// The app with many components and permissions, a database and splits.
    pub big_app: PackageName,
    /// For the tools that take several devices.
    pub others: Vec<Phone>,
    _modem: Running,
    pub rig: Rig,
    pub host: Host,
}

impl Stage {
    pub fn new(size: Size, table: Table) -> Self {
        let rig = Rig::builder().phone(Phone::builder()).start();
        android::fill(&rig, size);
        reports::fill(rig.phone(), size);
        commands::fill(&rig, size);
        let host = programs::equip(Host::with(rig.serial()), size);
        let others: Vec<_> = (0..size.of(3)).map(|_| Phone::start()).collect();
        let (runtime, client) = (Runtime::new().unwrap(), host.client());
        for serial in others.iter().map(Phone::serial) {
            runtime.block_on(client.connect(serial.parse().unwrap())).unwrap();
        }
        let device = runtime.block_on(client.device(&rig.serial())).unwrap();
        let (notes, big_app, _modem) = (NOTES.parse().unwrap(), BIG_APP.parse().unwrap(), with_modem(&rig, &host));
        Self { size, table, client, device, runtime, notes, big_app, others, _modem, rig, host }
    }

    /// Fills a record's folder with copies of it, as months of use would.
    pub fn multiply(&self, record: &Value) {
        let record = Path::new(record.as_str().unwrap());
        for copy in 0..self.size.of(50) {
            fs::copy(record, record.with_file_name(format!("copy-{copy}.json"))).unwrap();
        }
    }

    /// The app's first screen, with nothing typed.
    pub fn show_login(&self) {
        let mut model = self.rig.phone().model();
        model.force_stop(NOTES);
        model.fields.clear();
        model.numbers.clear();
        model.launch(NOTES);
        model.settle();
    }
}
