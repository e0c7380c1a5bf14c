//! Pictures as JPEG and PNG files.

use std::io::Cursor;

use quantette::{PaletteSize, deps::palette::Srgb, wu};
use serde::{Deserialize, Serialize};

use super::frame::{Frame, unusable};
use crate::Result;

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// JPEG qualities and PNG colour counts, tried in turn before the size is reduced.
const STEPS: [(u8, u16); 3] = [(80, 256), (60, 64), (40, 16)];

/// A file format for pictures.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum ImageFormat {
    #[default]
    Jpeg,
    Png,
}

/// A picture as a file's bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Encoded {
    /// Its format.
    pub format: ImageFormat,
    /// Its width in pixels.
    pub width: u32,
    /// Its height in pixels.
    pub height: u32,
    /// The file's content.
    pub bytes: Vec<u8>,
}

impl Frame {
    /// Reads a PNG. Text ahead of it, which some devices print, is skipped.
    pub fn from_png(file: &[u8]) -> Result<Self> {
        let start = memchr::memmem::find(file, PNG_SIGNATURE).ok_or_else(|| unusable("it is not a PNG"))?;
        let mut decoder = png::Decoder::new(Cursor::new(&file[start..]));
        decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
        let mut reader = decoder.read_info().map_err(unusable)?;
        let (width, height) = reader.info().size();
        Self::check_size(width, height)?;
        let mut pixels = vec![0; reader.output_buffer_size().ok_or_else(|| unusable("it is too large"))?];
        if reader.next_frame(&mut pixels).map_err(unusable)?.color_type == png::ColorType::GrayscaleAlpha {
            pixels = pixels.chunks_exact(2).flat_map(|grey| [grey[0], grey[0], grey[0], 255]).collect();
        }
        Self::new(width, height, pixels.into())
    }

    /// A JPEG of `quality` 1 to 100. 80 keeps small print readable.
    pub fn to_jpeg(&self, quality: u8) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut file, quality);
        encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::R_4_2_0);
        let encoded =
            encoder.encode(self.pixels(), self.width() as u16, self.height() as u16, jpeg_encoder::ColorType::Rgba);
        encoded.map(|()| file).expect("sizes agree")
    }

    /// A lossless PNG.
    pub fn to_png(&self) -> Vec<u8> {
        self.png(self.rgb().as_flattened(), |encoder| {
            encoder.set_color(png::ColorType::Rgb);
            encoder.set_compression(png::Compression::Fast);
        })
    }

    /// A copy for a model to look at: at most `max_side` pixels a side and `max_bytes` long.
    ///
    /// A PNG has a palette. Quality or colours are lowered first, and then the size.
    pub fn encode_within(&self, format: ImageFormat, max_side: u32, max_bytes: usize) -> Encoded {
        let mut fitted = self.fit(max_side);
        let mut steps = STEPS.into_iter();
        let mut step = steps.next().expect("there are steps");
        loop {
            let bytes = match format {
                ImageFormat::Jpeg => fitted.to_jpeg(step.0),
                ImageFormat::Png => fitted.to_palette_png(step.1),
            };
            let side = fitted.width().max(fitted.height());
            if bytes.len() <= max_bytes || side == 1 {
                return Encoded { format, width: fitted.width(), height: fitted.height(), bytes };
            }
            match steps.next() {
                Some(lower) => step = lower,
                None => fitted = self.fit(side * 3 / 4),
            }
        }
    }

    fn to_palette_png(&self, colours: u16) -> Vec<u8> {
        let pixels: Vec<Srgb<u8>> = self.rgb().into_iter().map(Srgb::from).collect();
        let histogram = wu::WuU8x3::run_slice(&pixels, wu::BinnerU8x3::rgb()).expect("the size is bounded");
        let map = histogram.color_map(PaletteSize::from_u16_clamped(colours));
        let indices = quantette::color_map::IndexedColorMap::map_to_indices(&map, &pixels);
        let palette: Vec<u8> =
            map.palette().iter().flat_map(|colour| [colour.red, colour.green, colour.blue]).collect();
        self.png(&indices, |encoder| {
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_palette(palette);
            encoder.set_deflate_compression(png::DeflateCompression::Level(2));
            encoder.set_filter(png::Filter::NoFilter);
        })
    }

    fn rgb(&self) -> Vec<[u8; 3]> {
        self.pixels().as_chunks::<4>().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect()
    }

    fn png(&self, data: &[u8], configure: impl FnOnce(&mut png::Encoder<&mut Vec<u8>>)) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width(), self.height());
        configure(&mut encoder);
        encoder.write_header().and_then(|mut writer| writer.write_image_data(data)).expect("sizes agree");
        file
    }
}

#[cfg(test)]
mod tests {
    use super::{super::frame::tests::drawn, *};

    #[test]
    fn a_png_is_lossless_even_behind_a_warning() {
        let frame = drawn(30, 20, |x, y| [x as u8, y as u8, 7]);
        assert_eq!(Frame::from_png(&[b"[Warning] text\n", &frame.to_png()[..]].concat()).unwrap(), frame);
        assert!(Frame::from_png(&frame.to_png()[..100]).is_err());
    }

    #[test]
    fn noise_is_brought_within_the_budget() {
        let noise = drawn(300, 400, |x, y| {
            [1, 2, 3].map(|seed: u32| {
                ((x * 977 + y + seed).wrapping_mul(x ^ y ^ seed).wrapping_mul(2_654_435_761) >> 24) as u8
            })
        });
        for format in [ImageFormat::Jpeg, ImageFormat::Png] {
            let encoded = noise.encode_within(format, 320, 5000);
            assert!(encoded.bytes.len() <= 5000 && encoded.height < 320, "{format:?}");
        }
    }

    #[test]
    fn real_screens_fit_the_default_budget_at_full_height() {
        for (file, content) in crate::corpus("screenshot") {
            let (frame, expected) = (Frame::from_png(&content).unwrap(), crate::expected("screenshot", &file));
            assert_eq!(
                [frame.width(), frame.height()],
                ["width", "height"].map(|it| expected[it].parse::<u32>().unwrap())
            );
            let encoded = frame.encode_within(ImageFormat::Jpeg, 1280, 500_000);
            assert_eq!(encoded.width.max(encoded.height), 1280, "{file}");
        }
    }
}
