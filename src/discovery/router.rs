//! Chooses the way to a device afresh for each link, so that it survives a server that starts or stops.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use adb_proto::smart_socket::{Listed, State};
use futures_util::future::BoxFuture;
use tokio::{sync::Notify, time::timeout};

use super::{
    ClientBuilder, Transport,
    client::not_found,
    mdns::{self, Service},
    remembered::{Record, Remembered},
    selection::is_selector,
};
use crate::{
    Address, Code, Device, Error, Result,
    transport::{Channel, Route, keys::Keys, link::handshake, server::Server, tcp::TcpRoute, usb},
};

/// How long a paired device's last address has to itself, before mDNS is asked for a newer one.
const HEAD_START: Duration = Duration::from_millis(300);

type Prompted<'a> = &'a (dyn Fn() + Sync);

/// What a client's routers share.
#[derive(Debug)]
pub(super) struct Ways {
    pub settings: ClientBuilder,
    pub keys: Arc<Keys>,
    pub remembered: Remembered,
    pub server: Server,
    pub mdns: bool,
    /// Whether we are that server ourselves.
    pub serving: AtomicBool,
    pub usb_claimed: Notify,
    /// Why the last survey could not list the USB bus.
    pub usb_failure: parking_lot::Mutex<Option<Error>>,
}

impl Ways {
    /// Whether a serial is that of the device that we run on.
    pub fn is_local(&self, serial: &str) -> bool {
        self.settings.transport == Transport::Local && serial == crate::transport::LOCAL_SERIAL
    }

    /// Whether USB and emulator ports are looked at.
    pub fn looks_directly(&self) -> bool {
        self.settings.discovery && self.settings.transport != Transport::Server
    }
}

/// What a serial says about where its device is.
#[derive(Debug)]
pub(super) enum Place {
    Address(Address),
    Emulator(Address),
    /// Paired, and advertised under this name.
    Paired(String),
    /// On USB, or wherever a server has it.
    Elsewhere,
}

impl Place {
    pub fn of(serial: &str) -> Self {
        if let Some(console) = Device::console_port(serial) {
            return Self::Emulator(Address { host: "127.0.0.1".into(), port: console + 1 });
        }
        if let Some(guid) = serial.strip_suffix(Service::Connect.name()).and_then(|name| name.strip_suffix('.')) {
            return Self::Paired(guid.into());
        }
        let address = serial.parse().ok().filter(|_| serial.contains(':') && !is_selector(serial));
        address.map_or(Self::Elsewhere, Self::Address)
    }
}

#[derive(Debug)]
pub(super) struct Router {
    serial: String,
    pub place: Place,
    ways: Arc<Ways>,
    /// Whether a caller gave the address, as opposed to its being remembered.
    pub named: AtomicBool,
    /// Kept, since it learns what the device wants of a handshake.
    tcp: Option<TcpRoute>,
}

impl Route for Router {
    fn connect<'a>(&'a self, prompted: Prompted<'a>) -> BoxFuture<'a, Result<Arc<dyn Channel>>> {
        Box::pin(async move {
            #[cfg(unix)]
            if self.ways.is_local(&self.serial) {
                return crate::transport::local::LocalRoute.connect(prompted).await;
            }
            let is_network = !matches!(self.place, Place::Elsewhere);
            let listed = self.on_server().await?;
            let channel = match listed {
                Some(listed) if !is_network || listed.state.is_online() => self.through_server(listed).await?,
                _ if self.ways.settings.transport == Transport::Server => self.have_server_connect().await?,
                _ => return self.directly(prompted).await,
            };
            self.checked(channel).await
        })
    }
}

impl Router {
    pub fn new(serial: &str, ways: Arc<Ways>) -> Self {
        let place = Place::of(serial);
        let tcp = match &place {
            Place::Address(address) | Place::Emulator(address) => {
                Some(TcpRoute::new(address.clone(), ways.keys.clone()))
            }
            _ => None,
        };
        Self { serial: serial.into(), place, ways, named: false.into(), tcp }
    }

    pub fn is_named(&self) -> bool {
        self.named.load(Ordering::Relaxed)
    }

    async fn on_server(&self) -> Result<Option<Listed>> {
        Ok(self.ways.server_devices().await?.into_iter().flatten().find(|listed| listed.serial == self.serial))
    }

    /// Waits out the moment in which a server is still connecting to a device.
    async fn through_server(&self, mut listed: Listed) -> Result<Arc<dyn Channel>> {
        let deadline = tokio::time::Instant::now() + handshake::PATIENCE;
        while matches!(listed.state, State::Connecting | State::Authorizing) && tokio::time::Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(50)).await;
            listed = self.on_server().await?.ok_or_else(|| not_found(&self.serial))?;
        }
        self.ways.server.channel(&listed).await
    }

    async fn have_server_connect(&self) -> Result<Arc<dyn Channel>> {
        if let Place::Address(_) = self.place {
            self.ways.server.connect_device(&self.serial).await?;
        }
        self.through_server(self.on_server().await?.ok_or_else(|| not_found(&self.serial))?).await
    }

    async fn directly(&self, prompted: Prompted<'_>) -> Result<Arc<dyn Channel>> {
        match (&self.place, &self.tcp) {
            (Place::Emulator(_), Some(tcp)) => tcp.connect(prompted).await.map_err(|error| match error.code() {
                Code::ConnectFailed => not_found(&self.serial).with_hint("start the emulator, or list the devices"),
                _ => error,
            }),
            (_, Some(tcp)) => self.checked(tcp.connect(prompted).await?).await,
            (Place::Paired(guid), _) => self.paired(guid, prompted).await,
            _ => self.over_usb(prompted).await,
        }
    }

    async fn over_usb(&self, prompted: Prompted<'_>) -> Result<Arc<dyn Channel>> {
        if !self.ways.looks_directly() || usb::find(&self.serial).await.is_none() {
            return Err(not_found(&self.serial));
        }
        if self.ways.start_server_for_usb().await
            && let Some(listed) = self.on_server().await?
        {
            return self.through_server(listed).await;
        }
        // From the prompt on we hold the interface, however long the device's owner takes.
        let prompted = || (self.ways.usb_claimed.notify_one(), prompted()).1;
        match usb::connect(&self.serial, &self.ways.keys, &prompted).await {
            // Whoever was quicker may be serving it by now.
            Err(busy) if busy.code() == Code::UsbBusy => {
                self.through_server(self.on_server().await?.ok_or(busy)?).await
            }
            channel => channel.inspect(|_| self.ways.usb_claimed.notify_one()),
        }
    }

    /// Tries the last address and, since the port changes whenever wireless debugging restarts, what mDNS says.
    async fn paired(&self, guid: &str, prompted: Prompted<'_>) -> Result<Arc<dyn Channel>> {
        let record = self.ways.remembered.find(&self.serial)?.ok_or_else(|| not_found(&self.serial))?;
        let at = async |address: Address| {
            let channel =
                self.checked(TcpRoute::new(address.clone(), self.ways.keys.clone()).connect(prompted).await?).await?;
            if record.address != Some(address.to_string()) || record.serial_number.is_none() {
                let serial_number = serial_number(&*channel).await?;
                let record = Record { address: Some(address.to_string()), serial_number, ..record.clone() };
                self.ways.remembered.keep(record).await?;
            }
            Ok::<_, Error>(channel)
        };
        let last = async { at(record.address.as_ref().ok_or_else(mdns::no_connect_port)?.parse()?).await };
        let mut last = std::pin::pin!(futures_util::future::maybe_done(last));
        let advertised = async {
            let (mut found, mut failure) = (mdns::Browser::start(self.ways.mdns, &[Service::Connect]).ok(), None);
            while let Some(service) = found.as_mut()?.next_within(mdns::PATIENCE).await {
                if service.is_called(guid) {
                    match at(service.address).await {
                        Ok(channel) => return Some(Ok(channel)),
                        Err(error) => failure = Some(Err(error)),
                    }
                }
            }
            failure
        };
        let mut advertised = std::pin::pin!(advertised);
        drop(timeout(HEAD_START, last.as_mut()).await);
        tokio::select! {
            biased;
            () = last.as_mut() => match last.take_output().expect("it has finished") {
                Ok(channel) => Ok(channel),
                Err(error) => advertised.await.unwrap_or(Err(error)),
            },
            Some(Ok(channel)) = &mut advertised => Ok(channel),
        }
    }

    /// Refuses another device that has taken over a remembered address.
    async fn checked(&self, channel: Arc<dyn Channel>) -> Result<Arc<dyn Channel>> {
        if self.is_named() || matches!(self.place, Place::Emulator(_) | Place::Elsewhere) {
            return Ok(channel);
        }
        let expected = self.ways.remembered.find(&self.serial)?.and_then(|record| record.serial_number);
        if expected.is_some() && serial_number(&*channel).await? != expected {
            let message = format!("{} is no longer the device that was remembered there", self.serial);
            return Err(Error::new(Code::DeviceNotFound, message).with_hint("connect to it again to use the new one"));
        }
        Ok(channel)
    }
}

/// `ro.serialno`, if the device has one and a shell to ask with.
pub(super) async fn serial_number(channel: &dyn Channel) -> Result<Option<String>> {
    let read = async {
        let Some(mut stream) = channel.open(b"shell:getprop ro.serialno", 0).await? else { return Ok(None) };
        let text = String::from_utf8_lossy(&stream.reader.read_all(4096).await?).trim().to_owned();
        Ok(Some(text).filter(|text| !text.is_empty() && !text.contains(char::is_whitespace)))
    };
    timeout(handshake::PATIENCE, read).await.unwrap_or_else(|_| Err(handshake::no_answer()))
}
