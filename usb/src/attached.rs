//! Finding devices that have an ADB interface, and claiming it.

use nusb::{
    DeviceInfo, InterfaceInfo,
    descriptors::TransferType,
    transfer::{Bulk, Direction, In, Out},
};

use crate::{Error, Reader, Writer};

/// Class, subclass and protocol of ADB's interface, on an ordinary port and on a debug-capability port.
const ADB_INTERFACES: [(u8, u8, u8); 2] = [(0xff, 0x42, 0x01), (0xdc, 0x02, 0x01)];

/// A device on the bus that has an ADB interface. One that is plugged in again is a different value.
#[derive(Debug, Clone)]
pub struct Attached {
    info: DeviceInfo,
    interface: u8,
}

impl PartialEq for Attached {
    fn eq(&self, other: &Self) -> bool {
        self.info.id() == other.info.id()
    }
}

/// The devices that have an ADB interface, ordered by port. None is opened.
pub async fn list() -> Result<Vec<Attached>, Error> {
    let is_adb = |it: &&InterfaceInfo| ADB_INTERFACES.contains(&(it.class(), it.subclass(), it.protocol()));
    #[cfg(not(target_os = "android"))]
    let devices = nusb::list_devices().await.map_err(Error::System)?;
    // Android lets no program list the bus.
    #[cfg(target_os = "android")]
    let devices = std::iter::empty::<DeviceInfo>();
    let mut found: Vec<_> = devices
        .filter_map(|info| {
            let interface = info.interfaces().find(is_adb)?.interface_number();
            Some(Attached { info, interface })
        })
        .collect();
    found.sort_by_cached_key(Attached::port);
    Ok(found)
}

impl Attached {
    /// The serial string, which cheap devices leave empty or share.
    pub fn serial(&self) -> Option<&str> {
        self.info.serial_number().filter(|serial| !serial.is_empty())
    }

    /// The bus and the chain of hub ports, such as `1-4.2`. It stays the same when the device restarts.
    pub fn port(&self) -> String {
        #[cfg(not(target_os = "android"))]
        let (bus, chain) = (self.info.bus_id(), self.info.port_chain());
        #[cfg(target_os = "android")]
        let (bus, chain): (_, &[u8]) = ("", &[]);
        let chain: Vec<_> = chain.iter().map(u8::to_string).collect();
        format!("{}-{}", bus.parse::<u8>().map_or(bus.to_owned(), |number| number.to_string()), chain.join("."))
    }

    /// The udev rule that lets the logged-in user and the group `plugdev` open this device.
    pub fn udev_rule(&self) -> String {
        // No product id: it changes with the device's USB mode.
        let vendor = self.info.vendor_id();
        format!(r#"SUBSYSTEM=="usb", ATTR{{idVendor}}=="{vendor:04x}", MODE="0660", GROUP="plugdev", TAG+="uaccess""#)
    }

    /// Takes the interface, until both halves are dropped. Call [`Reader::drain`] before the handshake.
    ///
    /// Endpoints are left as they are: clearing a halt that is not there breaks Samsung phones.
    pub async fn claim(&self) -> Result<(Reader, Writer), Error> {
        let (_, interface) = self.open().await?;
        let descriptor = interface.descriptor().ok_or(Error::NoEndpoints)?;
        let address = |direction| {
            let mut bulk = descriptor.endpoints().filter(|endpoint| endpoint.transfer_type() == TransferType::Bulk);
            let usable = bulk.find(|endpoint| endpoint.direction() == direction && endpoint.max_packet_size() > 0);
            usable.map(|endpoint| endpoint.address()).ok_or(Error::NoEndpoints)
        };
        let input = interface.endpoint::<Bulk, In>(address(Direction::In)?).map_err(Error::claiming)?;
        let output = interface.endpoint::<Bulk, Out>(address(Direction::Out)?).map_err(Error::claiming)?;
        Ok((Reader::new(input), Writer::new(output)))
    }

    /// Resets the device, the only cure once adbd waits for the rest of a packet whose sender died.
    ///
    /// It may return at a new address, so [`list`] again. Windows cannot do this.
    pub async fn reset(&self) -> Result<(), Error> {
        // Claiming first keeps us from resetting a device that another program has just taken.
        let (device, interface) = self.open().await?;
        interface.release().await.map_err(Error::System)?;
        device.reset().await.map_err(Error::System)
    }

    async fn open(&self) -> Result<(nusb::Device, nusb::Interface), Error> {
        let device = self.info.open().await.map_err(Error::claiming)?;
        // macOS leaves a device unconfigured when no driver of its own matches.
        if device.active_configuration().is_err()
            && let Some(first) = device.configurations().next().map(|first| first.configuration_value())
        {
            device.set_configuration(first).await.map_err(Error::claiming)?;
        }
        let interface = device.claim_interface(self.interface).await.map_err(Error::claiming)?;
        Ok((device, interface))
    }
}
