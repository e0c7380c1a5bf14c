//! Choosing one device from the list as adb's `-s`, `-d`, `-e` and `-t` do, and waiting for one.

use adb_proto::smart_socket::{Listed, State, Target};
use futures_util::StreamExt;

use super::{Client, DeviceInfo, LinkKind, client::not_found, router::Place};
use crate::{Code, Device, Error, Result};

pub(super) fn is_selector(serial: &str) -> bool {
    serial.split_once(':').is_some_and(|(key, _)| ["usb", "product", "model", "device"].contains(&key))
}

/// What can be told without asking the device.
fn could_mean(target: &Target, serial: &str, kind: LinkKind) -> bool {
    match target {
        Target::Any | Target::Id(_) => true,
        Target::Usb => kind == LinkKind::Usb,
        Target::Local => kind != LinkKind::Usb,
        Target::Serial(name) if name == serial || is_selector(name) => true,
        Target::Serial(name) => matches!(Place::of(name), Place::Address(address) if address.to_string() == serial),
    }
}

impl DeviceInfo {
    fn matches(&self, target: &Target) -> bool {
        match target {
            Target::Id(id) => self.transport_id == Some(*id),
            Target::Serial(selector) if *selector != self.serial => match selector.split_once(':') {
                Some(("usb", port)) => self.usb_port.as_deref() == Some(port),
                Some(("product", name)) => self.product == name,
                Some(("model", name)) => Listed::model_word(&self.model) == name,
                Some(("device", name)) => self.device == name,
                _ => could_mean(target, &self.serial, self.kind),
            },
            _ => could_mean(target, &self.serial, self.kind),
        }
    }
}

impl Client {
    pub(super) async fn candidates(&self, target: &Target) -> Result<Vec<DeviceInfo>> {
        self.devices_among(|serial, kind| could_mean(target, serial, kind)).await
    }

    /// The one device that `target` means. Those that are not ready count only if none is.
    pub async fn choose(&self, target: &Target) -> Result<Device> {
        let devices = self.candidates(target).await?;
        let only = only(&devices, target)?.ok_or_else(|| match target {
            Target::Serial(serial) => not_found(serial),
            Target::Id(id) => Error::new(Code::DeviceNotFound, format!("no device with transport id '{id}'"))
                .with_hint("list the devices: an id lasts as long as one link"),
            _ => Error::new(Code::NoDevices, format!("no {} found", kind_words(target).1))
                .with_hint(self.where_it_looked()),
        })?;
        Ok(self.entry(&only.serial).device)
    }

    /// Waits, with no deadline, until the device is in one of `states`: words of [`State`], `any` or `disconnect`.
    pub async fn wait_for(&self, target: &Target, states: &[impl AsRef<str>]) -> Result<()> {
        let wants = |state| states.iter().any(|word| State::satisfies(state, word.as_ref()));
        if let Some(word) = states.iter().map(AsRef::as_ref).find(|word| !State::is_awaitable(word)) {
            return Err(Error::invalid(format!("{word:?} is not a state to wait for")));
        }
        let (mut lists, mut first_link) = (self.watch_candidates(target.clone()), None);
        while let Some(list) = lists.next().await {
            let list = list?;
            let device = match only(&list, target) {
                // Several that are all still on their way.
                Err(error) if error.code() == Code::NoDevices => None,
                device => device?,
            };
            // A link that was made again at once has still been down.
            let link = device.and_then(|info| info.transport_id);
            if wants(device.map(|info| info.state)) || *first_link.get_or_insert(link) != link && wants(None) {
                break;
            }
        }
        Ok(())
    }
}

fn only<'a>(devices: &'a [DeviceInfo], target: &Target) -> Result<Option<&'a DeviceInfo>> {
    let matching = devices.iter().filter(|info| info.matches(target));
    let (ready, others): (Vec<_>, Vec<_>) = matching.partition(|info| info.problem.is_none());
    match (&ready[..], &others[..]) {
        ([only], _) | ([], [only]) => Ok(Some(only)),
        ([], []) => Ok(None),
        ([], _) => {
            let states: Vec<_> = others.iter().map(|info| format!("{} is {}", info.serial, info.state)).collect();
            Err(Error::new(Code::NoDevices, format!("no device is ready: {}", states.join(", ")))
                .with_hint("list the devices to see what each needs"))
        }
        _ => {
            let serials: Vec<_> = ready.iter().map(|info| &*info.serial).collect();
            let message = format!("more than one {}: {}", kind_words(target).0, serials.join(", "));
            Err(Error::new(Code::MultipleDevices, message).with_hint("name one"))
        }
    }
}

/// adb's singular and plural, which other programs match on.
fn kind_words(target: &Target) -> (&str, &str) {
    match target {
        Target::Any => ("device/emulator", "devices/emulators"),
        Target::Local => ("emulator", "emulators"),
        _ => ("device", "devices"),
    }
}
