//! One list of devices over every source, and a stream of its changes.

use std::time::Duration;

use adb_proto::smart_socket::{Listed, State, Target};
use futures_util::{
    FutureExt, Stream,
    future::{join_all, select_all},
};

use super::{
    Client, Transport,
    emulators::{FIRST_PORT, LAST_PORT},
    router::Place,
};
use crate::{
    Code, Error, Result,
    transport::{LOCAL_SERIAL, server, usb},
};

/// A network device that takes longer is listed as offline, so that it does not hold up the others.
const NETWORK_PATIENCE: Duration = Duration::from_secs(2);
/// A USB device is there for certain, and may need a reset.
const USB_PATIENCE: Duration = Duration::from_secs(8);
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Added to the ids of our own links while a server's are in the list too.
const OWN_IDS_BESIDE_A_SERVER: u64 = 1_000_000;

/// What carries a device's link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LinkKind {
    /// A USB cable.
    Usb,
    /// A network address.
    Tcp,
    /// An emulator.
    Emulator,
    /// None: this program runs on the device.
    Local,
}

impl std::fmt::Display for LinkKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

/// One line of the device list.
#[derive(Debug, Clone, PartialEq, Eq)]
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
    /// `ro.product.device`, if it is online.
    pub device: String,
    /// Its USB port, such as `1-4`.
    pub usb_port: Option<String>,
    /// The number of its present link.
    pub transport_id: Option<u64>,
    /// Whether an ADB server carries that link.
    pub through_server: bool,
    /// Why it cannot be used, and what to do.
    pub problem: Option<Error>,
}

impl DeviceInfo {
    /// Its line in `adb devices`, or with `long` in `adb devices -l`.
    pub fn line(&self, long: bool) -> String {
        let [product, model, device] = [&self.product, &self.model, &self.device].map(|name| Some(name.clone()));
        let (usb, transport_id) = (self.usb_port.clone(), self.transport_id);
        Listed { serial: self.serial.clone(), state: self.state, usb, product, model, device, transport_id }.line(long)
    }
}

/// A device that some source knows of, and that has not been asked anything yet.
pub(super) struct Found {
    pub serial: String,
    usb: Option<adbwire_usb::Attached>,
    on_server: Option<Listed>,
    /// Where a remembered device last answered.
    address: Option<String>,
}

impl Client {
    /// Every device, whatever its state.
    pub async fn devices(&self) -> Result<Vec<DeviceInfo>> {
        self.devices_among(|_, _| true).await
    }

    /// The devices whose serial and kind are `wanted`. No other is asked anything, so none that is away is waited for.
    pub(crate) async fn devices_among(&self, wanted: impl Fn(&str, LinkKind) -> bool) -> Result<Vec<DeviceInfo>> {
        self.chosen.lock().take();
        let mut found = self.survey().await?;
        if found.iter().any(|it| it.usb.is_some() && it.on_server.is_none()) && self.ways.start_server_for_usb().await {
            found = self.survey().await?;
        }
        let asked: Vec<_> = found.iter().filter(|it| wanted(&it.serial, self.kind_of(&it.serial))).collect();
        let mut listed = join_all(asked.iter().map(|found| self.describe(found))).await;
        if listed.iter().any(|info| info.through_server) {
            let own =
                listed.iter_mut().filter(|info| !info.through_server).filter_map(|info| info.transport_id.as_mut());
            own.for_each(|id| *id += OWN_IDS_BESIDE_A_SERVER);
        }
        let is_kept = |(it, info): (&Found, &DeviceInfo)| {
            let is_default = self.default_device() == Some(&it.serial);
            let is_also_at = |address: &str| !is_default && found.iter().any(|other| other.serial == address);
            match Place::of(&it.serial) {
                _ if it.on_server.is_some() => true,
                // Other programs listen in the emulators' range too.
                Place::Emulator(address) => info.state != State::Offline && !is_also_at(&address.to_string()),
                Place::Paired(_) => {
                    it.address.as_deref().map_or(info.problem.is_none(), |address| !is_also_at(address))
                }
                _ => true,
            }
        };
        let mut keep = asked.into_iter().zip(&listed).map(is_kept).collect::<Vec<_>>().into_iter();
        listed.retain(|_| keep.next() == Some(true));
        Ok(listed)
    }

    /// The device list, at once and again after each change. Lost links are made again while it is polled.
    pub fn watch_devices(&self) -> impl Stream<Item = Result<Vec<DeviceInfo>>> + Send + Unpin + use<> {
        self.watch_candidates(Target::Any)
    }

    /// As [`watch_devices`](Self::watch_devices), of those that `target` could mean.
    pub(super) fn watch_candidates(
        &self,
        target: Target,
    ) -> impl Stream<Item = Result<Vec<DeviceInfo>>> + Send + Unpin + use<> {
        let hotplug = self.ways.looks_directly().then(adbwire_usb::Hotplug::watch);
        let start = (self.clone(), target, hotplug, None);
        Box::pin(futures_util::stream::unfold(start, async |(client, target, mut hotplug, last)| {
            loop {
                if last.is_some() {
                    client.possible_change(&mut hotplug).await;
                }
                let list = client.candidates(&target).await;
                // The words of a failure vary from one attempt to the next.
                let lines = |list: &Vec<DeviceInfo>| list.iter().map(|info| info.line(true)).collect::<Vec<_>>();
                let summary = Some(list.as_ref().map(lines).map_err(Error::code));
                if summary != last {
                    return Some((list, (client, target, hotplug, summary)));
                }
            }
        }))
    }

    /// Where devices are looked for, and what to try if there are none.
    pub fn where_it_looked(&self) -> String {
        let (ways, mut places) = (&self.ways, Vec::new());
        if ways.looks_directly() {
            let failure = ways.usb_failure.lock().as_ref().map(|error| format!(" ({})", error.message()));
            places.extend([
                format!("USB{}", failure.unwrap_or_default()),
                format!("emulator ports {FIRST_PORT}-{LAST_PORT}"),
            ]);
        }
        places.extend((ways.settings.transport != Transport::Server).then(|| "remembered addresses".into()));
        places.extend(ways.asks_server().then(|| format!("an ADB server at {}", ways.server.0)));
        let advice = match ways.settings.discovery {
            false => "Discovery is off, so use adb_connect or `adbwire connect HOST:PORT`",
            true if std::env::var_os("WSL_DISTRO_NAME").is_some() => {
                "WSL does not see the devices of Windows: set ADB_SERVER_SOCKET=tcp:HOST:5037 to use its ADB server"
            }
            true => "Plug in a device with USB debugging on, start an emulator, or pair or connect over Wi-Fi",
        };
        format!("Looked at {}. {advice}", places.join(", "))
    }

    /// Asks every source, and connects to nothing. A serial appears once.
    pub(super) async fn survey(&self) -> Result<Vec<Found>> {
        let on_usb = usb::list().map(|listed| {
            *self.ways.usb_failure.lock() = listed.as_ref().err().cloned();
            listed.unwrap_or_default()
        });
        let directly = async {
            match self.ways.looks_directly() {
                true => tokio::join!(on_usb, self.emulator_candidates()),
                false => Default::default(),
            }
        };
        let (on_server, (on_usb, emulators)) = tokio::join!(self.ways.server_devices(), directly);
        match self.default_device().map(Place::of) {
            Some(Place::Address(address)) => drop(self.named(&address)),
            Some(Place::Emulator(address)) => self.announce_emulator(address.port),
            _ => {}
        }
        let mut found = std::collections::BTreeMap::new();
        fn at(found: &mut std::collections::BTreeMap<String, Found>, serial: String) -> &mut Found {
            found.entry(serial.clone()).or_insert(Found { serial, usb: None, on_server: None, address: None })
        }
        let named = self.named_serials();
        let local = Some(LOCAL_SERIAL.to_owned()).filter(|serial| self.ways.is_local(serial));
        for serial in [emulators, named].concat().into_iter().chain(local) {
            at(&mut found, serial);
        }
        if self.ways.settings.transport != Transport::Server {
            // A damaged file must not hide the other devices.
            let records = self.ways.remembered.all().inspect_err(|error| tracing::warn!("{}", error.message()));
            records.into_iter().flatten().for_each(|record| at(&mut found, record.serial).address = record.address);
        }
        let on_server = on_server?.unwrap_or_default();
        for (serial, attached) in on_usb {
            // A server has its own name for a device whose serial it cannot read.
            let port = self.ways.server.is_local().then(|| attached.port());
            let there = on_server.iter().find(|listed| port.is_some() && listed.usb == port);
            at(&mut found, there.map_or(serial, |listed| listed.serial.clone())).usb = Some(attached);
        }
        for listed in on_server {
            let place = at(&mut found, listed.serial.clone());
            place.on_server = Some(listed);
        }
        Ok(found.into_values().collect())
    }

    fn kind_of(&self, serial: &str) -> LinkKind {
        match Place::of(serial) {
            Place::Emulator(_) => LinkKind::Emulator,
            _ if self.ways.is_local(serial) => LinkKind::Local,
            Place::Elsewhere if !serial.contains("._tcp") && !serial.starts_with("vsock:") => LinkKind::Usb,
            _ => LinkKind::Tcp,
        }
    }

    async fn describe(&self, found: &Found) -> DeviceInfo {
        let kind = self.kind_of(&found.serial);
        let is_ours_too =
            found.address.is_some() || kind == LinkKind::Tcp && self.entry(&found.serial).router.is_named();
        let (listed, problem) = match &found.on_server {
            Some(listed) if listed.state.is_online() || !is_ours_too => {
                let no_permission = found.usb.as_ref().filter(|_| listed.state == State::NoPermissions);
                (listed.clone(), no_permission.map(usb::no_permission).or_else(|| server::problem(listed.state)))
            }
            _ => self.ask(found, if kind == LinkKind::Usb { USB_PATIENCE } else { NETWORK_PATIENCE }).await,
        };
        let [product, model, device] = [&listed.product, &listed.model, &listed.device]
            .map(|name| crate::printable(name.as_deref().unwrap_or("")));
        DeviceInfo {
            through_server: found.on_server.as_ref() == Some(&listed),
            usb_port: listed.usb.or_else(|| found.usb.as_ref().map(|attached| attached.port())),
            serial: listed.serial,
            state: listed.state,
            transport_id: listed.transport_id,
            kind,
            product,
            model,
            device,
            problem,
        }
    }

    async fn ask(&self, found: &Found, patience: Duration) -> (Listed, Option<Error>) {
        match self.entry(&found.serial).device.session_soon(patience).await {
            Ok(session) => {
                let banner = session.channel.banner().clone();
                let state = State::from_word(&banner.mode).filter(|state| state.is_online()).unwrap_or(State::Host);
                let [product, model, device] = [banner.product, banner.model, banner.device].map(Some);
                let listed = Listed::new(&found.serial, state);
                (Listed { product, model, device, transport_id: Some(session.id), ..listed }, None)
            }
            Err(error) => {
                let state = match error.code() {
                    Code::DeviceUnauthorized => State::Unauthorized,
                    Code::UsbNoPermission => State::NoPermissions,
                    _ => State::Offline,
                };
                (Listed::new(&found.serial, state), Some(error))
            }
        }
    }

    /// Returns when a link comes or goes, something happens on USB, or it is time to look again.
    async fn possible_change(&self, hotplug: &mut Option<adbwire_usb::Hotplug>) {
        let tick = match hotplug {
            Some(hotplug) => hotplug.tick().boxed(),
            None => tokio::time::sleep(POLL_INTERVAL).boxed(),
        };
        let mut statuses: Vec<_> = self.handed_out().iter().map(|device| device.status()).collect();
        let links = statuses.iter_mut().map(|status| {
            let was_online = status.borrow().is_online();
            // Failed attempts are no news, and two watchers would wake each other with them for ever.
            status.wait_for(move |status| status.is_online() != was_online).map(drop).boxed()
        });
        select_all(links.chain([tick]).collect::<Vec<_>>()).await;
    }
}
