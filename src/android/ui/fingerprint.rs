//! Telling from pixels that a screen has not changed, which is ten times cheaper than reading its tree again.

use crate::android::Bounds;

const TILE_WIDTH: usize = 4;
const TILE_HEIGHT: usize = 8;
/// A caret is 2 dp wide, which is at most this many tiles wherever it stands.
const CARET_TILES: usize = 3;

/// A hash for each small tile of a frame.
#[derive(Debug, Clone)]
pub(super) struct Fingerprint {
    width: usize,
    height: usize,
    tiles: Vec<u32>,
}

/// The parts of a screen that change by themselves, in the coordinates of a screen of size `screen`.
#[derive(Debug, Default)]
pub(super) struct Restless {
    pub screen: Option<(u32, u32)>,
    pub bars: Vec<Bounds>,
    /// The field in which a caret blinks.
    pub field: Option<Bounds>,
}

impl Fingerprint {
    pub fn of(width: u32, height: u32, rgba: &[u8]) -> Self {
        let (width, height) = (width.max(1) as usize, height as usize);
        let mut tiles = Vec::new();
        let mut hashes = vec![0u64; width.div_ceil(TILE_WIDTH)];
        for band in rgba.chunks(width * 4 * TILE_HEIGHT) {
            hashes.fill(0);
            for row in band.chunks(width * 4) {
                let (whole, rest) = row.as_chunks::<{ TILE_WIDTH * 4 }>();
                let mut last = [0; TILE_WIDTH * 4];
                last[..rest.len()].copy_from_slice(rest);
                for (hash, pixels) in hashes.iter_mut().zip(whole.iter().chain([&last])) {
                    let pixels = u128::from_le_bytes(*pixels);
                    *hash = mix(mix(*hash ^ pixels as u64) ^ (pixels >> 64) as u64);
                }
            }
            tiles.extend(hashes.iter().map(|hash| *hash as u32));
        }
        Self { width, height, tiles }
    }

    /// Whether the frames differ in nothing but the system bars and one caret.
    pub fn matches(&self, other: &Self, restless: &Restless) -> bool {
        if (self.width, self.height) != (other.width, other.height) {
            return false;
        }
        let columns = self.width.div_ceil(TILE_WIDTH);
        let (screen_width, screen_height) = restless.screen.unwrap_or((self.width as u32, self.height as u32));
        let across = |column: usize| (column * TILE_WIDTH * screen_width as usize / self.width) as i32;
        let down = |row: usize| (row * TILE_HEIGHT * screen_height as usize / self.height) as i32;
        let (mut first, mut last) = (usize::MAX, 0);
        for (at, _) in self.tiles.iter().zip(&other.tiles).enumerate().filter(|(_, (ours, theirs))| ours != theirs) {
            let (column, row) = (at % columns, at / columns);
            let tile =
                Bounds { left: across(column), top: down(row), right: across(column + 1), bottom: down(row + 1) };
            let touches = |area: &Bounds| area.overlap(tile).is_some();
            if restless.bars.iter().any(touches) {
                continue;
            }
            (first, last) = (first.min(column), last.max(column));
            if !restless.field.iter().any(touches) || last - first >= CARET_TILES {
                return false;
            }
        }
        true
    }
}

/// Folds both halves of a wide product, so that every bit of the input reaches every bit of the result.
#[inline(always)]
fn mix(value: u64) -> u64 {
    let product = u128::from(value ^ 0x243f_6a88_85a3_08d3).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product as u64 ^ (product >> 64) as u64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const WIDTH: u32 = 62;
    const HEIGHT: u32 = 100;

    /// Whether a white frame still matches after these areas are painted.
    fn matches_after(painted: &[&str], restless: &Restless) -> bool {
        let frame = |areas: &[&str]| {
            let inside = |at: u32| {
                let point = ((at % WIDTH) as i32, (at / WIDTH) as i32).into();
                areas.iter().any(|area| Bounds::parse(area).unwrap().contains(point))
            };
            let pixels: Vec<u8> =
                (0..WIDTH * HEIGHT).flat_map(|at| [255, 255, 255 - u8::from(inside(at)), 255]).collect();
            Fingerprint::of(WIDTH, HEIGHT, &pixels)
        };
        frame(&[]).matches(&frame(painted), restless)
    }

    #[test]
    fn the_clock_and_a_caret_are_left_out_but_typing_is_not() {
        let bars = Bounds::parse("0,0,124,20").into_iter().collect();
        let restless = Restless { screen: Some((124, 200)), bars, field: Bounds::parse("0,80,124,120") };
        assert!(matches_after(&["5,2,20,9", "11,42,14,58"], &restless));
        assert!(!matches_after(&["11,42,14,58", "30,42,33,58"], &restless));
        assert!(!matches_after(&["11,72,14,88"], &restless));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn one_shade_of_one_pixel_is_noticed(x in 0..WIDTH, y in 0..HEIGHT) {
            let pixel = format!("{x},{y},{},{}", x + 1, y + 1);
            prop_assert!(!matches_after(&[&pixel], &Restless::default()));
        }
    }
}
