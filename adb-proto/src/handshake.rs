//! From the host's `CNXN` to the device's: authentication, the switch to TLS, and what was agreed.

use bytes::Bytes;

use crate::{
    ProtocolError,
    banner::{Banner, feature},
    key::Key,
    packet::{Command, Packet},
};

/// The version that dropped checksums.
const VERSION: u32 = 0x0100_0001;
const TLS_VERSION: u32 = 0x0100_0000;
const AUTH_TOKEN: u32 = 1;
const AUTH_SIGNATURE: u32 = 2;
const AUTH_PUBLIC_KEY: u32 = 3;
/// The payload limit of the oldest devices.
const MIN_PAYLOAD: usize = 4096;

/// What the host proposes.
#[derive(Debug, Clone, Copy)]
pub struct Offer {
    /// The largest payload that it accepts.
    pub max_payload: usize,
    /// Whether it wants byte-window flow control.
    pub delayed_ack: bool,
}

/// What both sides agreed on.
#[derive(Debug, Clone)]
pub struct Agreement {
    /// The device's banner.
    pub banner: Banner,
    /// The largest payload in either direction.
    pub max_payload: usize,
    /// The largest payload that the device would have taken.
    pub device_max_payload: usize,
    /// Whether packets carry checksums.
    pub checksums: bool,
    /// Whether flow control is by byte windows.
    pub delayed_ack: bool,
}

/// What to do after a packet.
#[derive(Debug)]
pub enum Step {
    /// Keep reading: the packet was left over from an earlier host.
    Skip,
    /// Pass this token to [`Handshake::answer`].
    Challenge(Bytes),
    /// Send this packet, run a TLS handshake as the client, and keep reading inside it.
    StartTls(Packet),
    /// The link is online.
    Online(Agreement),
}

/// The host's side of a handshake. Send [`hello`](Self::hello), then give it each packet.
#[derive(Debug)]
pub struct Handshake {
    offer: Offer,
    keys_tried: usize,
    awaiting_approval: bool,
}

impl Handshake {
    /// Begins a handshake.
    pub fn new(offer: Offer) -> Self {
        Self { offer, keys_tried: 0, awaiting_approval: false }
    }

    /// The first packet.
    pub fn hello(&self) -> Packet {
        let delayed_ack = if self.offer.delayed_ack { ",delayed_ack" } else { "" };
        // No NUL follows: adbd would take it as part of the last feature's name.
        let banner = format!("host::features=shell_v2,cmd,stat_v2,ls_v2,sendrecv_v2{delayed_ack}");
        Packet::new(Command::Connect, VERSION, self.offer.max_payload as u32, banner).with_checksum()
    }

    /// Takes the device's next packet.
    pub fn handle(&self, packet: Packet) -> Result<Step, ProtocolError> {
        Ok(match packet.command {
            Command::Auth if packet.arg0 == AUTH_TOKEN => Step::Challenge(packet.payload),
            Command::Auth => return Err(ProtocolError::new(format!("AUTH of type {} from a device", packet.arg0))),
            Command::StartTls => Step::StartTls(Packet::new(Command::StartTls, TLS_VERSION, 0, "")),
            Command::Connect => Step::Online(self.agree(&packet)?),
            _ => Step::Skip,
        })
    }

    /// Signs with the next of `keys`. When none is left, offers the first one for the user's approval.
    pub fn answer(&mut self, token: &[u8], keys: &[Key], owner: &str) -> Result<Packet, ProtocolError> {
        let (kind, payload) = match keys.get(self.keys_tried) {
            Some(key) => (AUTH_SIGNATURE, key.sign_token(token)?),
            None => (AUTH_PUBLIC_KEY, (keys[0].public_line(owner) + "\0").into_bytes()),
        };
        self.keys_tried += 1;
        self.awaiting_approval = kind == AUTH_PUBLIC_KEY;
        Ok(Packet::new(Command::Auth, kind, 0, payload).with_checksum())
    }

    /// Whether the device is asking its user. It stays silent until they accept, and for good if they refuse.
    pub fn is_awaiting_approval(&self) -> bool {
        self.awaiting_approval
    }

    fn agree(&self, packet: &Packet) -> Result<Agreement, ProtocolError> {
        let device_max_payload = packet.arg1 as usize;
        if device_max_payload < MIN_PAYLOAD {
            return Err(ProtocolError::new(format!("a payload limit of {device_max_payload} bytes is below ADB's")));
        }
        let banner = Banner::parse(&packet.payload);
        Ok(Agreement {
            max_payload: device_max_payload.min(self.offer.max_payload),
            device_max_payload,
            checksums: packet.arg0 < VERSION,
            delayed_ack: self.offer.delayed_ack && banner.features.has(feature::DELAYED_ACK),
            banner,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::TEST_KEY;

    const OFFER: Offer = Offer { max_payload: 1 << 17, delayed_ack: true };

    fn agreed(version: u32, limit: u32, banner: &'static str) -> (usize, bool, bool) {
        match Handshake::new(OFFER).handle(Packet::new(Command::Connect, version, limit, banner)) {
            Ok(Step::Online(agreed)) => (agreed.max_payload, agreed.checksums, agreed.delayed_ack),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn each_side_can_lower_the_terms() {
        assert_eq!(agreed(0x0100_0000, 4096, "device::"), (4096, true, false));
        assert_eq!(agreed(VERSION, 1 << 20, "device::features=delayed_ack"), (1 << 17, false, true));
    }

    #[test]
    fn every_key_is_tried_before_the_user_is_asked() {
        let (mut handshake, keys) = (Handshake::new(OFFER), [TEST_KEY.clone(), TEST_KEY.clone()]);
        let mut answer = || (handshake.answer(&[0; 20], &keys, "me").unwrap().arg0, handshake.is_awaiting_approval());
        assert_eq!([answer(), answer(), answer()], [(2, false), (2, false), (3, true)]);
    }

    #[test]
    fn leftovers_of_an_earlier_host_are_skipped() {
        assert!(matches!(Handshake::new(OFFER).handle(Packet::new(Command::Close, 3, 4, "")), Ok(Step::Skip)));
    }
}
