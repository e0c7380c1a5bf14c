//! How packets map onto bulk transfers.

use std::collections::VecDeque;

use adb_proto::{
    ProtocolError,
    packet::{Command, HEADER_LEN, Header, Packet},
};

/// The largest transfer, a multiple of every USB packet size. Hosts without scatter-gather need
/// contiguous kernel memory for each, and run out of it at ADB's 1 MiB.
const MAX_TRANSFER: usize = 64 << 10;

/// The transfers that carry `packet` to the device.
///
/// adbd drops the link if the header shares a transfer, and sees the end of a payload that fills
/// its last USB packet only when an empty transfer follows.
pub fn transfers(packet: &Packet, usb_packet_len: usize) -> impl Iterator<Item = Vec<u8>> {
    let payload = &packet.payload;
    let terminator = (!payload.is_empty() && payload.len().is_multiple_of(usb_packet_len)).then(Vec::new);
    std::iter::once(packet.header().to_vec()).chain(payload.chunks(MAX_TRANSFER).map(<[u8]>::to_vec)).chain(terminator)
}

/// Decides which reads to post, and turns what they bring into packets.
///
/// adbd ends nothing with an empty transfer, so a read must never ask for more than is coming.
pub struct Deframer {
    usb_packet_len: usize,
    reads: VecDeque<usize>,
    partial: Option<(Header, Vec<u8>)>,
    /// Until the device answers the handshake, the pipe may hold anything that the last owner left unread.
    answered: bool,
}

impl Deframer {
    pub fn new(usb_packet_len: usize) -> Self {
        Self { usb_packet_len, reads: [usb_packet_len].into(), partial: None, answered: false }
    }

    /// The length of the next read to post. Reads complete in order, so several may be posted at once.
    pub fn poll_read(&mut self) -> Option<usize> {
        self.reads.pop_front()
    }

    /// Takes what has arrived so far as left over, even an answer to a handshake.
    pub fn forget_answer(&mut self) {
        self.answered = false;
    }

    /// Takes the bytes of the oldest posted read.
    pub fn handle_transfer(&mut self, bytes: Vec<u8>) -> Result<Option<Packet>, ProtocolError> {
        let (header, payload) = match self.partial.take() {
            Some((header, payload)) => (header, append(header, payload, bytes)?),
            None => match self.handle_header(&bytes)? {
                Some(header) => (header, Vec::new()),
                None => return Ok(None),
            },
        };
        if payload.len() < header.payload_len {
            self.partial = Some((header, payload));
            return Ok(None);
        }
        self.answered |= matches!(header.command, Command::Connect | Command::Auth);
        Ok(self.answered.then(|| header.with_payload(payload.into())))
    }

    fn handle_header(&mut self, bytes: &[u8]) -> Result<Option<Header>, ProtocolError> {
        let header = <&[u8; HEADER_LEN]>::try_from(bytes)
            .map_err(|_| ProtocolError(format!("a USB transfer of {} bytes came in place of a header", bytes.len())))
            .and_then(Header::decode);
        let header = match header {
            Ok(header) => Some(header),
            Err(_) if bytes.is_empty() || !self.answered => None,
            Err(error) => return Err(error),
        };
        let rounded = header.map_or(0, |header| header.payload_len).next_multiple_of(self.usb_packet_len);
        self.reads.extend((0..rounded).step_by(MAX_TRANSFER).map(|start| MAX_TRANSFER.min(rounded - start)));
        self.reads.push_back(self.usb_packet_len);
        Ok(header)
    }
}

fn append(header: Header, mut payload: Vec<u8>, bytes: Vec<u8>) -> Result<Vec<u8>, ProtocolError> {
    let missing = header.payload_len - payload.len();
    let expected = missing.min(MAX_TRANSFER);
    if bytes.len() != expected {
        return Err(ProtocolError(format!("a USB transfer had {} bytes of payload, not {expected}", bytes.len())));
    }
    if expected == header.payload_len {
        return Ok(bytes);
    }
    payload.reserve_exact(missing);
    payload.extend(bytes);
    Ok(payload)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn write(len: usize) -> Packet {
        Packet::new(Command::Write, 1, 2, (0..len).map(|at| at as u8).collect::<Vec<_>>())
    }

    fn connect() -> Packet {
        Packet::new(Command::Connect, 0x0100_0001, 1 << 20, "device::")
    }

    fn writes_of(packets: &[Packet]) -> Vec<Vec<u8>> {
        let halves = packets.iter().flat_map(|packet| [packet.header().to_vec(), packet.payload.to_vec()]);
        halves.filter(|half| !half.is_empty()).collect()
    }

    /// Plays a bus on which a read ends when it is full or meets a short USB packet, and at no other time.
    fn receive(writes: &[Vec<u8>], size: usize) -> Result<Vec<Packet>, ProtocolError> {
        let usb_packets = writes.iter().flat_map(|write| write.chunks(size).chain(write.is_empty().then_some(&[][..])));
        let (mut deframer, mut packets, mut read) = (Deframer::new(size), Vec::new(), Vec::new());
        let mut wanted = deframer.poll_read().unwrap();
        for usb_packet in usb_packets {
            assert!(wanted.is_multiple_of(size));
            read.extend(usb_packet);
            if usb_packet.len() < size || read.len() == wanted {
                packets.extend(deframer.handle_transfer(std::mem::take(&mut read))?);
                wanted = deframer.poll_read().unwrap();
            }
        }
        assert!(read.is_empty(), "a read would hang");
        Ok(packets)
    }

    #[test]
    fn only_a_payload_that_fills_its_last_usb_packet_gets_an_empty_transfer() {
        let lengths = |len| transfers(&write(len), 512).map(|transfer| transfer.len()).collect::<Vec<_>>();
        assert_eq!(lengths(0), [24]);
        assert_eq!(lengths(511), [24, 511]);
        assert_eq!(lengths(512), [24, 512, 0]);
        assert_eq!(lengths(MAX_TRANSFER + 1), [24, MAX_TRANSFER, 1]);
        assert_eq!(lengths(2 * MAX_TRANSFER), [24, MAX_TRANSFER, MAX_TRANSFER, 0]);
    }

    #[test]
    fn what_the_last_owner_left_is_skipped_until_the_handshake_is_answered() {
        let mut writes = vec![vec![7; 1500], vec![7; 24]];
        writes.extend(writes_of(&[write(512), Packet::new(Command::Close, 1, 2, ""), connect(), write(3)]));
        assert_eq!(receive(&writes, 512).unwrap(), [connect(), write(3)]);
    }

    #[test]
    fn an_empty_transfer_after_a_payload_is_skipped() {
        let writes = [writes_of(&[connect(), write(512)]), vec![vec![]], writes_of(&[write(1)])].concat();
        assert_eq!(receive(&writes, 512).unwrap(), [connect(), write(512), write(1)]);
    }

    #[test]
    fn broken_framing_on_a_live_link_is_an_error() {
        let error = |rest: &[Vec<u8>]| receive(&[&writes_of(&[connect()]), rest].concat(), 512).unwrap_err().0;
        assert!(error(&[vec![0; 30]]).contains("in place of a header"));
        assert!(error(&[write(100).header().to_vec(), vec![0; 99]]).contains("99 bytes of payload, not 100"));
        assert!(error(&[write(100).header().to_vec(), vec![0; 101]]).contains("101 bytes of payload, not 100"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_read_hangs_at_any_size_or_speed(
            sizes in prop::collection::vec((prop::sample::select(vec![0, 1, 2, 64, 128, 130]), 0usize..3), 1..4),
            usb_packet_len in prop::sample::select(vec![64, 512, 1024]),
        ) {
            let writes = sizes.iter().map(|(count, extra)| write((count * usb_packet_len + extra).saturating_sub(1)));
            let sent: Vec<_> = std::iter::once(connect()).chain(writes).collect();
            prop_assert_eq!(receive(&writes_of(&sent), usb_packet_len).unwrap(), sent);
        }
    }
}
