//! Links over USB, including recovery from whatever the interface's last owner left behind.

use std::{sync::Arc, time::Duration};

use adb_proto::{handshake::Handshake, packet::Packet};
use adbwire_usb::{Attached, Reader, Writer};
use tokio::time::{Instant, sleep, timeout};

use super::{
    Channel,
    keys::Keys,
    link::{
        Link, PacketSink, PacketSource,
        handshake::{self, LARGE_PAYLOADS, Outcome, SMALL_PAYLOADS},
    },
};
use crate::{Code, Error, Result};

/// A working adbd answers in milliseconds. One that waits for the rest of a packet never does.
const FIRST_ANSWER_PATIENCE: Duration = Duration::from_secs(2);
/// adbd can stall for 12 s while it closes the streams of a client that was killed.
const RECOVERY_PATIENCE: Duration = Duration::from_secs(25);
/// How long a device may be missing from the bus after a reset.
const RETURN_PATIENCE: Duration = Duration::from_secs(15);
/// An interface stays claimed for a moment after its owner lets go.
const BUSY_PATIENCE: Duration = Duration::from_millis(500);
const DRIVER_PATIENCE: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_millis(50);
const MAX_RESETS: usize = 2;

/// The devices on the bus, each under its serial, or as `usb:PORT` if that is missing or shared.
pub(crate) async fn list() -> Result<Vec<(String, Attached)>> {
    let attached = adbwire_usb::list().await;
    let attached =
        attached.map_err(|error| Error::new(Code::Unsupported, format!("cannot list USB devices: {error}")))?;
    let name = |device: &Attached| match device.serial() {
        Some(serial) if attached.iter().filter(|other| other.serial() == Some(serial)).count() == 1 => {
            crate::printable(serial)
        }
        _ => format!("usb:{}", device.port()),
    };
    Ok(attached.iter().map(|device| (name(device), device.clone())).collect())
}

pub(crate) async fn find(serial: &str) -> Option<Attached> {
    list().await.ok()?.into_iter().find(|(name, _)| name == serial).map(|(_, device)| device)
}

/// Claims the device and brings it online, resetting it if it does not answer.
pub(crate) async fn connect(serial: &str, keys: &Keys, prompted: &(dyn Fn() + Sync)) -> Result<Arc<dyn Channel>> {
    let (began, mut last_seen) = (Instant::now(), Instant::now());
    let (mut offer, mut resets, mut last_claimed) = (SMALL_PAYLOADS, 0, began);
    loop {
        let Some(device) = find(serial).await else {
            if last_seen.elapsed() > RETURN_PATIENCE {
                return Err(Error::lost("the USB device was unplugged"));
            }
            sleep(RETRY_INTERVAL).await;
            continue;
        };
        let error = match attempt(&device, Handshake::new(offer), keys, prompted).await {
            Ok(Some(link)) => return Ok(Arc::new(link)),
            Ok(None) => {
                (offer, last_claimed) = (LARGE_PAYLOADS, Instant::now());
                continue;
            }
            Err(error) => error,
        };
        last_seen = Instant::now();
        match error.code() {
            // After a reset, udev has yet to give the new device node its permissions.
            Code::UsbNoPermission if resets == 0 => return Err(error),
            Code::UsbBusy if last_claimed.elapsed() > BUSY_PATIENCE => return Err(error),
            Code::UsbBusy | Code::UsbNoPermission => {}
            // Windows lists a device before its interfaces have their drivers.
            Code::Unsupported if cfg!(windows) && began.elapsed() < DRIVER_PATIENCE => {}
            Code::DeviceOffline if resets < MAX_RESETS => {
                resets += 1;
                sleep(RETRY_INTERVAL).await;
                let outcome = device.reset().await;
                tracing::debug!("reset {serial}, which did not answer: {outcome:?}");
                last_claimed = Instant::now();
            }
            Code::ConnectionLost | Code::ProtocolError => last_claimed = Instant::now(),
            _ => return Err(error),
        }
        if began.elapsed() > RECOVERY_PATIENCE {
            return Err(error);
        }
        sleep(RETRY_INTERVAL).await;
    }
}

/// Returns `None` if the device turned out to want large payloads.
async fn attempt(
    device: &Attached,
    mut handshake: Handshake,
    keys: &Keys,
    prompted: &(dyn Fn() + Sync),
) -> Result<Option<Link>> {
    let (mut reader, mut sink) = device.claim().await.map_err(|error| explain(&error, device))?;
    reader.drain().await?;
    sink.write(&handshake.hello()).await?;
    let first = timeout(FIRST_ANSWER_PATIENCE, reader.read()).await.map_err(|_| {
        Error::new(Code::DeviceOffline, "the USB device does not answer the ADB handshake")
            .with_hint("plug it in again, or switch USB debugging off and on")
    })?;
    let mut source = Source { first: Some(first?), reader };
    match handshake::complete(&mut handshake, (&mut source, &mut sink), keys, prompted).await? {
        Outcome::Online { wants_large_payloads: true, .. } => Ok(None),
        Outcome::Online { agreed, .. } => Ok(Some(Link::start(agreed, source, sink))),
        Outcome::StartTls => Err(Error::new(Code::Unsupported, "the device asked for TLS over USB")),
    }
}

/// The error for a device that this user may not open.
pub(crate) fn no_permission(device: &Attached) -> Error {
    Error::new(Code::UsbNoPermission, "this user may not open the USB device").with_hint(format!(
        "put this line in /etc/udev/rules.d/51-android.rules, run `sudo udevadm control --reload`, \
         and plug the device in again: {}",
        device.udev_rule()
    ))
}

fn explain(error: &adbwire_usb::Error, device: &Attached) -> Error {
    use adbwire_usb::Error::*;
    match error {
        NoPermission(_) if cfg!(target_os = "linux") => no_permission(device),
        NoPermission(_) => Error::new(Code::UsbNoPermission, error.to_string())
            .with_hint("allow the accessory, and USB access for the app that started adbwire"),
        Busy(_) => Error::new(Code::UsbBusy, "another program holds the device's USB interface").with_hint(
            "usually an ADB server: use it with `--transport auto` and ADB_SERVER_SOCKET set to its port. \
             Otherwise close the browser tab or the `--no-share` adbwire that has the device",
        ),
        WrongDriver(_) => Error::new(Code::Unsupported, error.to_string())
            .with_hint("give the ADB interface Google's USB driver or WinUSB in Device Manager"),
        NoEndpoints => Error::new(Code::Unsupported, error.to_string()),
        _ => Error::lost(error),
    }
}

struct Source {
    first: Option<Packet>,
    reader: Reader,
}

impl PacketSource for Source {
    async fn receive(&mut self) -> Result<Option<Packet>> {
        Ok(Some(match self.first.take() {
            Some(first) => first,
            None => self.reader.read().await?,
        }))
    }
}

impl PacketSink for Writer {
    async fn send(&mut self, packets: &[Packet]) -> Result<()> {
        for packet in packets {
            self.write(packet).await?;
        }
        Ok(())
    }

    async fn finish(&mut self) -> Result<()> {
        Ok(self.flush().await?)
    }
}
