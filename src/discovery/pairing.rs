//! Wireless pairing, by the code that a device shows or by a QR code that it scans.

use std::time::Duration;

use adb_proto::{
    pairing::{EXPORT_LABEL, HEADER_LEN, Message, Pairing, Role},
    smart_socket::{Request, Target},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    time::timeout,
};

use super::{
    Client, Transport,
    mdns::{self, Browser, Service},
    remembered::Record,
};
use crate::{
    Address, Code, Device, Error, Result,
    transport::{keys::Keys, tls},
};

const PATIENCE: Duration = Duration::from_secs(10);
/// How long every device that offers pairing is given to say so.
const ROLL_CALL: Duration = Duration::from_millis(1500);
const SCAN_PATIENCE: Duration = Duration::from_secs(300);

/// A pairing that succeeded.
#[derive(Debug)]
#[non_exhaustive]
pub struct Paired {
    /// The pairing port's address.
    pub address: Address,
    /// The device's lasting name.
    pub guid: String,
    /// The device, or why it could not then be connected.
    pub device: Result<Device>,
}

/// A secret for a device to scan, under Wireless debugging > Pair device with QR code.
pub struct QrPairing {
    name: String,
    password: String,
}

impl QrPairing {
    /// A new random secret.
    pub fn generate() -> Self {
        Self { name: format!("adbwire-{:08x}", crate::random() as u32), password: format!("{:016x}", crate::random()) }
    }

    /// What the QR code must hold.
    pub fn text(&self) -> String {
        format!("WIFI:T:ADB;S:{};P:{};;", self.name, self.password)
    }
}

impl Client {
    /// Pairs, finds the device's connect port by mDNS, connects, and remembers the device.
    ///
    /// Without an `address`, it uses the one device that is advertising a pairing port.
    pub async fn pair(&self, address: Option<Address>, code: &str) -> Result<Paired> {
        self.ensure_not_on_device("pairing")?;
        if code.is_empty() || code.contains(|c: char| c == ':' || !c.is_ascii_graphic()) {
            return Err(Error::invalid("the pairing code is the six digits that the device shows"));
        }
        let address = match address {
            Some(address) => address,
            None => self.only_pairing_port().await?,
        };
        let guid = self.exchange_keys(&address, code).await?;
        let serial = format!("{guid}.{}", Service::Connect.name());
        let connect = async {
            self.ways.remembered.keep(Record { serial: serial.clone(), address: None, serial_number: None }).await?;
            let device = self.entry(&serial).device;
            // A link from before may be waiting on the old answer to our key.
            device.disconnect().await;
            device.session().await.map(|_| device)
        };
        Ok(Paired { device: connect.await, address, guid })
    }

    /// Waits up to five minutes for a device to scan `qr`, and then does as [`pair`](Self::pair).
    pub async fn pair_by_qr(&self, qr: &QrPairing) -> Result<Paired> {
        self.ensure_not_on_device("pairing")?;
        let mut browser = Browser::start(self.ways.mdns, &[Service::Pairing])?;
        while let Some(found) = browser.next_within(SCAN_PATIENCE).await {
            if found.is_called(&qr.name) {
                return self.pair(Some(found.address), &qr.password).await;
            }
        }
        Err(Error::new(
            Code::PairingFailed,
            format!("no device answered the QR code within {} s", SCAN_PATIENCE.as_secs()),
        )
        .with_hint("if it was scanned, the network blocks mDNS: pair with a code and an address instead"))
    }

    async fn only_pairing_port(&self) -> Result<Address> {
        for duration in [ROLL_CALL, mdns::PATIENCE] {
            let mut ports = self.advertised(duration).await?;
            ports.retain(|found| found.service == Service::Pairing);
            match &ports[..] {
                [] => {}
                [only] => return Ok(only.address.clone()),
                _ => {
                    let addresses: Vec<_> = ports.iter().map(|found| found.address.to_string()).collect();
                    let message = format!("several devices offer pairing: {}", addresses.join(", "));
                    return Err(
                        Error::new(Code::MultipleDevices, message).with_hint("give the address that yours shows")
                    );
                }
            }
        }
        let waited = (ROLL_CALL + mdns::PATIENCE).as_secs_f32();
        Err(Error::new(Code::NoDevices, format!("no device advertised a pairing port within {waited} s")).with_hint(
            "open Wireless debugging > Pair device with pairing code, and give the \"IP address & Port\" below the code",
        ))
    }

    /// Gives the device our key, and returns its GUID.
    async fn exchange_keys(&self, address: &Address, code: &str) -> Result<String> {
        if self.ways.settings.transport == Transport::Server {
            let request = Request::Pair { code: code.into(), address: address.to_string() };
            let said = self.ways.server.query(&Target::Any, &request).await?;
            let guid = said.split_once("[guid=").and_then(|(_, rest)| rest.strip_suffix(']'));
            return guid.map(crate::printable).ok_or_else(|| Error::new(Code::PairingFailed, crate::printable(&said)));
        }
        let keys = self.ways.keys.load().await?;
        let reopen = "open Pair device with pairing code again: the code and the port are new each time";
        let socket = address.dial().await.map_err(|error| error.with_hint(reopen))?;
        let agree = async {
            let mut tls = tls::connect(socket, keys[..1].into()).await?;
            let exported = tls.get_ref().1.export_keying_material([0; 64], EXPORT_LABEL, None).map_err(Error::lost)?;
            let mut random = [0; 64];
            getrandom::fill(&mut random).expect("the system has randomness");
            let pairing = Pairing::new(Role::Host, code, &exported, &random);
            let theirs = exchange(&mut tls, &pairing.message(), Message::Spake2).await?;
            Ok::<_, Error>((pairing.agree(&theirs)?, tls))
        };
        let agreed = crate::within(PATIENCE, "the handshake", agree).await;
        let (cipher, mut tls) = agreed.map_err(|error| match error.code() {
            Code::Unsupported => error,
            _ => Error::new(
                Code::PairingFailed,
                format!("{address} does not answer as a pairing port ({})", error.message()),
            )
            .with_hint("give the port below the pairing code, not the one on the Wireless debugging screen"),
        })?;
        let ours = cipher.seal(&keys[0].public_line(&Keys::owner()))?;
        let theirs = timeout(PATIENCE, exchange(&mut tls, &ours, Message::PeerInfo)).await;
        // A device that cannot open our message may hang up in place of sending its own.
        let guid = match theirs.map_err(|_| Error::timeout("pairing", PATIENCE))? {
            Ok(theirs) => cipher.open(&theirs)?,
            Err(_) => None,
        };
        let wrong = || Error::new(Code::PairingFailed, "wrong pairing code").with_hint(reopen);
        Ok(crate::printable(&guid.ok_or_else(wrong)?))
    }
}

async fn exchange(tls: &mut (impl AsyncRead + AsyncWrite + Unpin), ours: &[u8], kind: Message) -> Result<Vec<u8>> {
    tls.write_all(ours).await?;
    tls.flush().await?;
    let mut header = [0; HEADER_LEN];
    tls.read_exact(&mut header).await?;
    let mut payload = vec![0; kind.payload_len(&header)?];
    tls.read_exact(&mut payload).await?;
    Ok(payload)
}
