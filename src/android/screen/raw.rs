//! What `screencap` prints when it is not asked for a PNG.

use std::io::{self, Read};

use bytes::{Buf, Bytes};
use parking_lot::Mutex;

use super::{Frame, frame::unusable};

/// From Android 8.1 the header has one more word, for the colour space.
const EXTRA_HEADER: usize = 4;

#[derive(Debug, Clone, Copy)]
enum Layout {
    Rgba,
    Bgra,
    Rgb,
    Rgb565,
}

#[derive(Debug)]
pub(super) struct Header {
    width: u32,
    height: u32,
    layout: Layout,
}

/// Room for pixels. The last one that was dropped is used again, as fresh pages take milliseconds to map.
struct Buffer(Vec<u8>);

static SPARE: Mutex<Vec<u8>> = Mutex::new(Vec::new());

impl Buffer {
    /// It may hold an earlier frame.
    fn of(len: usize) -> Self {
        let spare = Some(std::mem::take(&mut *SPARE.lock())).filter(|spare| spare.len() == len);
        Self(spare.unwrap_or_else(|| vec![0; len]))
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        *SPARE.lock() = std::mem::take(&mut self.0);
    }
}

impl Header {
    pub fn read(input: &mut (impl Read + ?Sized)) -> io::Result<Self> {
        let mut bytes = Vec::new();
        if input.take(12).read_to_end(&mut bytes)? < 12 {
            return Err(unusable("it is empty").into());
        }
        let mut words = &bytes[..];
        let (width, height) = (words.get_u32_le(), words.get_u32_le());
        let layout = match words.get_u32_le() {
            1 | 2 => Layout::Rgba,
            3 => Layout::Rgb,
            4 => Layout::Rgb565,
            5 => Layout::Bgra,
            format => return Err(unusable(format!("pixel format {format} is unknown")).into()),
        };
        Frame::check_size(width, height)?;
        Ok(Self { width, height, layout })
    }

    /// Reads to the end. A full disk leaves a short frame and no other sign.
    pub fn read_pixels(self, input: &mut (impl Read + ?Sized)) -> io::Result<Frame> {
        let pixel_len = match self.layout {
            Layout::Rgba | Layout::Bgra => 4,
            Layout::Rgb => 3,
            Layout::Rgb565 => 2,
        };
        let expected = self.width as usize * self.height as usize * pixel_len;
        let mut data = Buffer::of(expected + EXTRA_HEADER + 1);
        let mut filled = 0;
        while let count @ 1.. = input.read(&mut data.0[filled..])? {
            filled += count;
        }
        let Some(start @ (0 | EXTRA_HEADER)) = filled.checked_sub(expected) else {
            return Err(unusable(format!("{filled} bytes of pixels arrived, not {expected}")).into());
        };
        let data = Bytes::from_owner(data).slice(start..filled);
        let convert =
            |pixel: fn(&[u8]) -> [u8; 4]| data.chunks_exact(pixel_len).flat_map(pixel).collect::<Vec<_>>().into();
        let pixels = match self.layout {
            Layout::Rgba => data,
            Layout::Bgra => convert(|bgra| [bgra[2], bgra[1], bgra[0], 255]),
            Layout::Rgb => convert(|rgb| [rgb[0], rgb[1], rgb[2], 255]),
            Layout::Rgb565 => convert(|bytes| {
                let word = u16::from_le_bytes([bytes[0], bytes[1]]);
                let widen = |value: u16, max: u16| ((value & max) * 255 / max) as u8;
                [widen(word >> 11, 31), widen(word >> 5, 63), widen(word, 31), 255]
            }),
        };
        Ok(Frame::new(self.width, self.height, pixels)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Code, Error};

    fn decode(words: &[u32], pixels: &[u8]) -> io::Result<Frame> {
        let wire: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).chain(pixels.iter().copied()).collect();
        let mut input = &wire[..];
        Header::read(&mut input)?.read_pixels(&mut input)
    }

    #[test]
    fn every_format_gives_the_same_red_under_either_header() {
        let reds: [(u32, &[u8]); 4] =
            [(1, &[255, 0, 0, 255]), (3, &[255, 0, 0]), (4, &[0, 0xf8]), (5, &[0, 0, 255, 0])];
        for (format, red) in reds {
            assert_eq!(decode(&[1, 1, format], red).unwrap().pixels(), [255, 0, 0, 255]);
            assert_eq!(decode(&[1, 1, format, 1], red).unwrap().pixels(), [255, 0, 0, 255]);
        }
    }

    #[test]
    fn an_absurd_size_is_refused_before_any_allocation() {
        assert_eq!(Error::from(decode(&[u32::MAX, u32::MAX, 1], &[]).unwrap_err()).code(), Code::LimitReached);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_a_frame_of_the_right_length_is_accepted(width in 1u32..4, height in 1u32..4, len in 0usize..48) {
            let extra = len.checked_sub((width * height * 4) as usize);
            prop_assert_eq!(decode(&[width, height, 1], &vec![9; len]).is_ok(), matches!(extra, Some(0 | 4)));
        }
    }
}
