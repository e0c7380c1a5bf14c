//! Shell protocol v2: standard streams and the exit status, framed inside one ADB stream.

use bytes::{Buf, Bytes};

use crate::{ProtocolError, u32_at};

/// The kind of packet that holds input.
pub const STDIN: u8 = 0;
const STDOUT: u8 = 1;
const STDERR: u8 = 2;
const EXIT: u8 = 3;
/// The kind of packet that ends the input.
pub const CLOSE_STDIN: u8 = 4;
const WINDOW_SIZE: u8 = 5;
const HEADER_LEN: usize = 5;

/// What a process did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// It wrote to its standard output.
    Stdout(Bytes),
    /// It wrote to its standard error.
    Stderr(Bytes),
    /// It ended with this status, which is 128 plus the number of a fatal signal.
    Exit(u8),
}

fn frame(id: u8, data: &[u8]) -> Vec<u8> {
    [&[id][..], &(data.len() as u32).to_le_bytes(), data].concat()
}

/// Input for the process.
pub fn stdin(data: &[u8]) -> Vec<u8> {
    frame(STDIN, data)
}

/// The end of its input.
pub fn close_stdin() -> Vec<u8> {
    frame(CLOSE_STDIN, &[])
}

/// A new size for its terminal.
pub fn window_size(rows: u16, columns: u16) -> Vec<u8> {
    frame(WINDOW_SIZE, format!("{rows}x{columns},0x0\0").as_bytes())
}

/// An event as the device sends it.
pub fn encode(event: &Event) -> Vec<u8> {
    match event {
        Event::Stdout(data) => frame(STDOUT, data),
        Event::Stderr(data) => frame(STDERR, data),
        Event::Exit(status) => frame(EXIT, &[*status]),
    }
}

/// Turns the device's bytes into events. Data is passed on as it comes, so no length is ever allocated.
#[derive(Debug, Default)]
pub struct Decoder {
    header: Vec<u8>,
    id: u8,
    remaining: usize,
}

impl Decoder {
    /// Takes the next event off the front of `input`, or uses all of it up.
    pub fn decode(&mut self, input: &mut Bytes) -> Result<Option<Event>, ProtocolError> {
        while !input.is_empty() {
            if self.remaining == 0 {
                self.header.push(input.get_u8());
                if self.header.len() == HEADER_LEN {
                    (self.id, self.remaining) = (self.header[0], u32_at(&self.header, 1) as usize);
                    self.header.clear();
                }
                continue;
            }
            let data = input.split_to(self.remaining.min(input.len()));
            self.remaining -= data.len();
            return match self.id {
                STDOUT => Ok(Some(Event::Stdout(data))),
                STDERR => Ok(Some(Event::Stderr(data))),
                EXIT => Ok(Some(Event::Exit(data[0]))),
                id => Err(ProtocolError::new(format!("a shell packet of unknown kind {id}"))),
            };
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn input_has_the_bytes_that_adbd_expects() {
        assert_eq!([stdin(b"hi"), close_stdin()].concat(), b"\0\x02\0\0\0hi\x04\0\0\0\0");
        assert_eq!(window_size(24, 80), b"\x05\x0a\0\0\x0024x80,0x0\0");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn output_survives_any_fragmentation(out: Vec<u8>, err: Vec<u8>, status: u8, piece in 1usize..20) {
            let wire = [frame(STDOUT, &out), frame(STDERR, &err), frame(EXIT, &[status])].concat();
            let (mut decoder, mut seen) = (Decoder::default(), (Vec::new(), Vec::new(), None));
            for mut input in wire.chunks(piece).map(Bytes::copy_from_slice) {
                while let Some(event) = decoder.decode(&mut input).unwrap() {
                    match event {
                        Event::Stdout(data) => seen.0.extend(data),
                        Event::Stderr(data) => seen.1.extend(data),
                        Event::Exit(status) => seen.2 = Some(status),
                    }
                }
            }
            prop_assert_eq!(seen, (out, err, Some(status)));
        }
    }
}
