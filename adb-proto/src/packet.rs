//! The 24-byte header and payload that every link carries.

use bytes::{Buf, Bytes, BytesMut};

use crate::{ProtocolError, u32_at};

/// Size of a packet header.
pub const HEADER_LEN: usize = 24;
/// The largest payload that any version of adbd sends or accepts.
pub const MAX_PAYLOAD: usize = 1 << 20;

/// What a packet asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Command {
    /// `CNXN`: version, payload limit and banner.
    Connect = u32::from_le_bytes(*b"CNXN"),
    /// `AUTH`: a token, a signature or a public key.
    Auth = u32::from_le_bytes(*b"AUTH"),
    /// `STLS`: switch to TLS.
    StartTls = u32::from_le_bytes(*b"STLS"),
    /// `OPEN`: start a stream.
    Open = u32::from_le_bytes(*b"OPEN"),
    /// `OKAY`: accept a stream, or make room for more data.
    Okay = u32::from_le_bytes(*b"OKAY"),
    /// `WRTE`: stream data.
    Write = u32::from_le_bytes(*b"WRTE"),
    /// `CLSE`: refuse or end a stream.
    Close = u32::from_le_bytes(*b"CLSE"),
}

impl Command {
    fn from_word(word: u32) -> Option<Self> {
        use Command::*;
        [Write, Okay, Open, Close, Connect, Auth, StartTls].into_iter().find(|command| *command as u32 == word)
    }
}

/// A packet's header, checked for its magic and a bounded length.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Header {
    /// What the packet asks for.
    pub command: Command,
    /// First argument.
    pub arg0: u32,
    /// Second argument.
    pub arg1: u32,
    /// Length of the payload that follows, at most [`MAX_PAYLOAD`].
    pub payload_len: usize,
    /// The sender's checksum, which is 0 from Android 9.
    pub checksum: u32,
}

impl Header {
    /// Reads a header.
    pub fn decode(bytes: &[u8; HEADER_LEN]) -> Result<Self, ProtocolError> {
        let word = u32_at(bytes, 0);
        let command = Command::from_word(word)
            .filter(|_| u32_at(bytes, 20) == !word)
            .ok_or_else(|| ProtocolError::new(format!("not an ADB packet: \"{}\"", bytes.escape_ascii())))?;
        let payload_len = u32_at(bytes, 12) as usize;
        if payload_len > MAX_PAYLOAD {
            return Err(ProtocolError::new(format!("a packet of {payload_len} bytes exceeds ADB's limit of 1 MiB")));
        }
        Ok(Self { command, arg0: u32_at(bytes, 4), arg1: u32_at(bytes, 8), payload_len, checksum: u32_at(bytes, 16) })
    }

    /// The packet made of this header and its payload.
    pub fn with_payload(self, payload: Bytes) -> Packet {
        Packet { command: self.command, arg0: self.arg0, arg1: self.arg1, checksum: self.checksum, payload }
    }
}

/// One message on a link. Header and payload stay apart because USB sends them as separate transfers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Packet {
    /// What the packet asks for.
    pub command: Command,
    /// First argument: for stream packets, the sender's id.
    pub arg0: u32,
    /// Second argument: for stream packets, the receiver's id.
    pub arg1: u32,
    /// The sum of the payload's bytes, or 0 where the protocol version does without.
    pub checksum: u32,
    /// The payload.
    pub payload: Bytes,
}

impl Packet {
    /// A packet with no checksum.
    pub fn new(command: Command, arg0: u32, arg1: u32, payload: impl Into<Bytes>) -> Self {
        Self { command, arg0, arg1, checksum: 0, payload: payload.into() }
    }

    /// Fills in the checksum, which peers before Android 9 verify.
    pub fn with_checksum(mut self) -> Self {
        self.checksum = checksum(&self.payload);
        self
    }

    /// The header that goes before the payload.
    pub fn header(&self) -> [u8; HEADER_LEN] {
        let command = self.command as u32;
        let words = [command, self.arg0, self.arg1, self.payload.len() as u32, self.checksum, !command];
        words.map(u32::to_le_bytes).as_flattened().try_into().expect("six words")
    }

    /// Takes one whole packet off the front of `input`, or makes room for the rest of it.
    pub fn decode(input: &mut BytesMut) -> Result<Option<Self>, ProtocolError> {
        let Some(header) = input.first_chunk().map(Header::decode).transpose()? else {
            return Ok(None);
        };
        let packet_len = HEADER_LEN + header.payload_len;
        if input.len() < packet_len {
            input.reserve(packet_len - input.len());
            return Ok(None);
        }
        input.advance(HEADER_LEN);
        Ok(Some(header.with_payload(input.split_to(header.payload_len).freeze())))
    }
}

/// The wrapping sum of the bytes.
pub fn checksum(payload: &[u8]) -> u32 {
    payload.iter().fold(0, |sum, &byte| sum.wrapping_add(byte.into()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_header_has_the_bytes_that_adbd_expects() {
        let packet = Packet::new(Command::Connect, 0x0100_0001, 1 << 20, "host::features=shell_v2").with_checksum();
        assert_eq!(&packet.header(), b"CNXN\x01\0\0\x01\0\0\x10\0\x17\0\0\0\xed\x08\0\0\xbc\xb1\xa7\xb1");
    }

    #[test]
    fn an_oversized_length_is_refused_before_any_allocation() {
        let mut header = Packet::new(Command::Write, 1, 1, "").header();
        header[12..16].copy_from_slice(&u32::MAX.to_le_bytes());
        let mut input = BytesMut::from(&header[..]);
        assert!(Packet::decode(&mut input).unwrap_err().0.contains("limit"));
        assert!(input.capacity() < 100);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn packets_survive_any_fragmentation(payloads: Vec<Vec<u8>>, piece in 1usize..100) {
            let sent: Vec<_> = payloads.into_iter().map(|data| Packet::new(Command::Write, 1, 2, data)).collect();
            let wire: Vec<u8> = sent.iter().flat_map(|packet| [&packet.header(), &packet.payload[..]].concat()).collect();
            let (mut input, mut received) = (BytesMut::new(), Vec::new());
            for bytes in wire.chunks(piece) {
                input.extend_from_slice(bytes);
                received.extend(std::iter::from_fn(|| Packet::decode(&mut input).unwrap()));
            }
            prop_assert_eq!(received, sent);
        }

        #[test]
        fn noise_is_never_a_packet(noise: [u8; HEADER_LEN]) {
            prop_assert!(Header::decode(&noise).is_err());
        }
    }
}
