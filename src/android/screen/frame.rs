//! A picture in memory: cropping, scaling and looking at it.

use std::{fmt, str::FromStr};

use bytes::Bytes;
use fast_image_resize::{
    FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer,
    images::{Image, ImageRef},
};

use crate::{Code, Error, Result};

const MAX_PIXELS: u64 = 50_000_000;
/// Scaling works through a buffer as wide as its result, so a band at a time keeps that small and in the cache.
const BAND_ROWS: u32 = 128;

/// A picture of the screen. Clones share their pixels.
///
/// Scaling and encoding take a few milliseconds, so a busy async program should call them on a worker thread.
#[derive(Clone, PartialEq, Eq)]
pub struct Frame {
    width: u32,
    height: u32,
    pixels: Bytes,
}

/// A rectangle of pixels. It reads from `"x y width height"`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Region {
    /// The left edge.
    pub x: u32,
    /// The top edge.
    pub y: u32,
    /// Its width.
    pub width: u32,
    /// Its height.
    pub height: u32,
}

impl Frame {
    /// A picture from rows of red, green, blue and an ignored fourth byte.
    pub fn new(width: u32, height: u32, pixels: Bytes) -> Result<Self> {
        Self::check_size(width, height)?;
        if pixels.len() != width as usize * height as usize * 4 {
            return Err(Error::invalid(format!("{} bytes are not {width}x{height} pixels", pixels.len())));
        }
        Ok(Self { width, height, pixels })
    }

    /// Its width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Its height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Rows from the top, four bytes a pixel: red, green, blue, and one to ignore.
    pub fn pixels(&self) -> &[u8] {
        &self.pixels
    }

    /// Whether it is black between the system bars, as when the screen is off or its window is protected.
    pub fn is_blank(&self) -> bool {
        let bar = self.height as usize / 14 * self.width as usize;
        let (pixels, _) = self.pixels.as_chunks::<4>();
        pixels[bar..pixels.len() - bar].iter().all(|pixel| pixel[..3] == [0; 3])
    }

    /// The part inside `region`.
    pub fn crop(&self, region: Region) -> Result<Self> {
        let Region { x, y, width, height } = region;
        if x.saturating_add(width) > self.width || y.saturating_add(height) > self.height || width.min(height) == 0 {
            let screen = format!("{}x{}", self.width, self.height);
            return Err(Error::invalid(format!("{width}x{height} at ({x}, {y}) is not inside the {screen} screen")));
        }
        let rows = self.pixels.chunks(self.width as usize * 4).skip(y as usize).take(height as usize);
        let rows: Vec<_> = rows.map(|row| &row[x as usize * 4..][..width as usize * 4]).collect();
        Ok(Self { width, height, pixels: rows.concat().into() })
    }

    /// A copy turned a quarter anticlockwise.
    pub(super) fn turned_left(&self) -> Self {
        let (pixels, width) = (self.pixels.as_chunks::<4>().0, self.width as usize);
        let columns = (0..width).rev().flat_map(|x| pixels[x..].iter().step_by(width));
        Self { width: self.height, height: self.width, pixels: columns.flatten().copied().collect() }
    }

    /// A copy whose longer side is at most `max_side`. It is never enlarged.
    pub fn fit(&self, max_side: u32) -> Self {
        self.scale(f64::from(max_side) / f64::from(self.width.max(self.height)))
    }

    /// A copy that is `factor` times the size. It is never enlarged.
    pub fn scale(&self, factor: f64) -> Self {
        if factor >= 1.0 {
            return self.clone();
        }
        let [width, height] = [self.width, self.height].map(|side| ((f64::from(side) * factor).round() as u32).max(1));
        let source = ImageRef::new(self.width, self.height, &self.pixels, PixelType::U8x4).expect("sizes agree");
        let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Hamming)).use_alpha(false);
        let source_row = |row: u32| f64::from(row) * f64::from(self.height) / f64::from(height);
        let (mut resizer, mut pixels) = (Resizer::new(), vec![0; width as usize * height as usize * 4]);
        for (band, top) in pixels.chunks_mut((BAND_ROWS * width * 4) as usize).zip((0..).step_by(BAND_ROWS as usize)) {
            let rows = BAND_ROWS.min(height - top);
            let options =
                options.crop(0.0, source_row(top), self.width.into(), source_row(top + rows) - source_row(top));
            let mut band = Image::from_slice_u8(width, rows, band, PixelType::U8x4).expect("sizes agree");
            resizer.resize(&source, &mut band, &options).expect("the band is inside the picture");
        }
        Self { width, height, pixels: pixels.into() }
    }

    pub(super) fn check_size(width: u32, height: u32) -> Result<()> {
        match u64::from(width) * u64::from(height) {
            0 => Err(unusable("it has no pixels")),
            1..=MAX_PIXELS if width.max(height) <= u16::MAX.into() => Ok(()),
            _ => Err(Error::new(
                Code::LimitReached,
                format!("{width}x{height} is more than 50 million pixels, or 65,535 a side"),
            )),
        }
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Frame({}x{})", self.width, self.height)
    }
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Result<Vec<u32>, _> =
            text.split([' ', ',']).filter(|word| !word.is_empty()).map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[x, y, width, height]) => Ok(Self { x, y, width, height }),
            _ => Err(Error::invalid(format!("{text:?} is not a region: give \"x y width height\" in pixels"))),
        }
    }
}

pub(super) fn unusable(cause: impl fmt::Display) -> Error {
    Error::new(Code::CommandFailed, format!("the picture is unusable: {cause}"))
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;

    pub fn drawn(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 3]) -> Frame {
        let rgba = |index| pixel(index % width, index / width).into_iter().chain([255]);
        Frame::new(width, height, (0..width * height).flat_map(rgba).collect()).unwrap()
    }

    #[test]
    fn a_crop_takes_the_right_pixels_and_must_be_inside() {
        let frame = drawn(4, 4, |x, y| [x as u8, y as u8, 0]);
        assert_eq!(frame.crop("1 2 2 1".parse().unwrap()).unwrap().pixels(), [1, 2, 0, 255, 2, 2, 0, 255]);
        for outside in ["3 0 2 1", "0 0 0 1", "4294967295 0 2 1"] {
            assert!(frame.crop(outside.parse().unwrap()).is_err(), "{outside}");
        }
    }

    #[test]
    fn system_bars_do_not_hide_a_blank_window() {
        assert!(drawn(10, 100, |_, y| if y < 4 { [255; 3] } else { [0; 3] }).is_blank());
        assert!(!drawn(10, 100, |x, y| [0, 0, u8::from((x, y) == (5, 50))]).is_blank());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_fitted_gradient_has_no_seams(height in 300u32..900, max_side in 130u32..300) {
            let fitted = drawn(3, height, |_, y| [(y * 255 / height) as u8; 3]).fit(max_side);
            prop_assert_eq!(fitted.height(), max_side);
            for (y, row) in fitted.pixels().chunks(fitted.width() as usize * 4).enumerate() {
                prop_assert!((f64::from(row[0]) - y as f64 * 255.0 / f64::from(max_side)).abs() < 2.0);
            }
        }
    }
}
