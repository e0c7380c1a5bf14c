//! Connecting to network devices, remembering them, and dropping them.

use adb_proto::smart_socket::{Request, Target};

use super::{
    Client,
    remembered::Record,
    router::{Place, serial_number},
};
use crate::{Address, Code, Device, Error, Result};

impl Client {
    /// Connects to an address and remembers it for later runs. A device that waits for approval is remembered too.
    pub async fn connect(&self, address: Address) -> Result<Device> {
        let attached = self.attach(&address).await;
        let serial_number = match &attached {
            Ok(device) => serial_number(&*device.session().await?.channel).await?,
            Err(error) if error.code() == Code::DeviceUnauthorized => None,
            Err(_) => return attached,
        };
        let serial = address.to_string();
        self.ways.remembered.keep(Record { address: Some(serial.clone()), serial, serial_number }).await?;
        attached
    }

    /// Connects to an address, which stays listed until this client ends.
    pub(crate) async fn attach(&self, address: &Address) -> Result<Device> {
        self.chosen.lock().take();
        let was_named = self.entry(&address.to_string()).router.is_named();
        let device = self.named(address).device;
        match device.session().await {
            Err(error) if error.code() != Code::DeviceUnauthorized && !was_named => {
                self.entries.lock().remove(device.serial());
                Err(error)
            }
            session => session.map(|_| device),
        }
    }

    /// Drops and forgets a network device, or with `None` all of them, and returns their serials.
    ///
    /// `which` is a serial, an address, or a host with whatever ports it has. A running server drops them too.
    pub async fn disconnect(&self, which: Option<&str>) -> Result<Vec<String>> {
        // A host without a port stands for each of its ports.
        let is_wanted = |address: &str| match (which, address.parse::<Address>()) {
            (Some(which), Ok(address)) => Address::parse(which, address.port).is_ok_and(|wanted| wanted == address),
            _ => false,
        };
        let remembered = self.ways.remembered.all()?;
        let on_server: Vec<_> = self.ways.server_devices().await?.into_iter().flatten().map(|it| it.serial).collect();
        let named = self.named_serials();
        let mut serials = [remembered.iter().map(|it| it.serial.clone()).collect(), on_server.clone(), named].concat();
        serials.retain(|serial| {
            let address = remembered.iter().find(|it| it.serial == *serial).and_then(|it| it.address.as_ref());
            matches!(Place::of(serial), Place::Address(_) | Place::Paired(_))
                && which.is_none_or(|which| which == serial || is_wanted(address.unwrap_or(serial)))
        });
        serials.sort();
        serials.dedup();
        if let Some(which) = which.filter(|_| serials.is_empty()) {
            return Err(Error::new(Code::DeviceNotFound, format!("no such device '{}'", crate::printable(which)))
                .with_hint("list the devices. USB devices and emulators cannot be disconnected"));
        }
        for serial in &serials {
            if on_server.contains(serial) {
                self.ways.server.query(&Target::Any, &Request::Disconnect(serial.clone())).await?;
            }
            let entry = self.entries.lock().remove(serial);
            if let Some(entry) = entry {
                entry.device.disconnect().await;
            }
        }
        if remembered.iter().any(|record| serials.contains(&record.serial)) {
            self.ways.remembered.forget(serials.clone()).await?;
        }
        Ok(serials)
    }
}
