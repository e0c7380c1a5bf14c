//! A file's content on the wire: one compressed frame, or plain bytes, cut into `DATA` records.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use lz4_flex::frame::{BlockSize, FrameInfo};

use super::{read_id, read_length, request};
use crate::{
    ProtocolError,
    banner::{Features, feature},
};

pub(super) const MAX_RECORD: usize = 64 << 10;
/// adbd writes at most 64 KiB for each record and holds the rest in memory until the end.
/// Small records let it keep up with data that expands up to eightfold.
const COMPRESSED_RECORD: usize = 8 << 10;

/// Compression on the wire. Brotli, which is all that Android 11 first had, is slower than a USB 2 link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Codec {
    /// The cheapest for the device.
    Lz4 = 2,
    /// The smallest.
    Zstd = 4,
}

impl Codec {
    /// Whether a device with these features has the codec.
    pub fn is_in(self, features: &Features) -> bool {
        features.has(feature::SENDRECV_V2)
            && features.has(match self {
                Self::Lz4 => feature::SENDRECV_V2_LZ4,
                Self::Zstd => feature::SENDRECV_V2_ZSTD,
            })
    }
}

/// The payloads of `DATA` records up to `DONE`, as one stream.
pub(super) struct RecordReader<R> {
    input: R,
    remaining: usize,
    done: bool,
    total: u64,
    /// Kept here because a decoder may reword or swallow it.
    failure: Option<io::Error>,
}

impl<R: BufRead> RecordReader<R> {
    pub fn new(input: R) -> Self {
        Self { input, remaining: 0, done: false, total: 0, failure: None }
    }

    /// Reads through `DONE`, which alone proves that the file is whole.
    pub fn finish<T>(mut self, consumed: io::Result<T>) -> io::Result<(T, u64)> {
        let finished = consumed.and_then(|value| match self.read(&mut [0])? {
            0 => Ok((value, self.total)),
            _ => Err(ProtocolError::new("data follows the end of a file").into()),
        });
        self.failure.map_or(finished, Err)
    }

    fn read_records(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.remaining == 0 {
            if self.done {
                return Ok(0);
            }
            self.done = &read_id(&mut self.input, &[b"DATA", b"DONE"])? == b"DONE";
            self.remaining = read_length(&mut self.input, if self.done { 0 } else { MAX_RECORD })?;
        }
        let wanted = buffer.len().min(self.remaining);
        self.input.read_exact(&mut buffer[..wanted])?;
        self.remaining -= wanted;
        self.total += wanted as u64;
        Ok(wanted)
    }
}

impl<R: BufRead> Read for RecordReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            match self.read_records(buffer) {
                Ok(count) => return Ok(count),
                Err(error) => self.failure = Some(error),
            }
        }
        Err(io::ErrorKind::Other.into())
    }
}

struct RecordWriter<W> {
    out: W,
    record_len: usize,
}

impl<W: Write> Write for RecordWriter<W> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let data = &data[..data.len().min(self.record_len)];
        request(&mut self.out, b"DATA", data).map(|()| data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn decompress<T>(
    records: &mut impl Read,
    codec: Option<Codec>,
    consume: impl FnOnce(&mut dyn Read) -> io::Result<T>,
) -> io::Result<T> {
    match codec {
        None => consume(records),
        Some(Codec::Lz4) => consume(&mut lz4_flex::frame::FrameDecoder::new(records)),
        // The content is streamed, so its size needs no bound here.
        Some(Codec::Zstd) => consume(&mut zrip::FrameDecoder::with_limit(records, usize::MAX)),
    }
}

pub(super) fn compress(content: impl Read, codec: Option<Codec>, out: &mut impl Write) -> io::Result<u64> {
    let mut content = BufReader::with_capacity(MAX_RECORD, content);
    let Some(codec) = codec else { return io::copy(&mut content, &mut RecordWriter { out, record_len: MAX_RECORD }) };
    let mut records = BufWriter::new(RecordWriter { out, record_len: COMPRESSED_RECORD });
    let size;
    match codec {
        Codec::Lz4 => {
            let frame = FrameInfo::new().block_size(BlockSize::Max64KB);
            let mut encoder = lz4_flex::frame::FrameEncoder::with_frame_info(frame, &mut records);
            size = io::copy(&mut content, &mut encoder)?;
            encoder.finish()?;
        }
        Codec::Zstd => {
            let mut encoder = zrip::FrameEncoder::new(&mut records, 1).map_err(io::Error::other)?;
            size = io::copy(&mut content, &mut encoder)?;
            encoder.finish()?;
        }
    }
    records.flush().map(|()| size)
}
