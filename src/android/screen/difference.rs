//! Comparing two pictures.

use serde::Serialize;

use super::{Frame, Region};

/// How two pictures of one size differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// The pixels whose colour is not the same.
    pub changed_pixels: u64,
    /// Their share of all pixels.
    pub changed_percent: f64,
    /// The smallest rectangle that holds them.
    pub bounding_box: Option<Region>,
}

impl Frame {
    /// Compares red, green and blue. `None` if the sizes differ.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        if (self.width(), self.height()) != (other.width(), other.height()) {
            return None;
        }
        let (mut changed_pixels, mut corners) = (0, None);
        let row_bytes = self.width() as usize * 4;
        let rows = self.pixels().chunks(row_bytes).zip(other.pixels().chunks(row_bytes));
        for (y, (ours, theirs)) in (0u32..).zip(rows).filter(|(_, (ours, theirs))| ours != theirs) {
            let pixels = ours.as_chunks::<4>().0.iter().zip(theirs.as_chunks::<4>().0);
            for (x, _) in (0u32..).zip(pixels).filter(|(_, (ours, theirs))| ours[..3] != theirs[..3]) {
                let (left, top, right, _) = corners.unwrap_or((x, y, x, y));
                corners = Some((left.min(x), top, right.max(x), y));
                changed_pixels += 1;
            }
        }
        Some(Difference {
            changed_pixels,
            changed_percent: changed_pixels as f64 * 100.0 / (f64::from(self.width()) * f64::from(self.height())),
            bounding_box: corners.map(|(x, y, right, bottom)| Region {
                x,
                y,
                width: right - x + 1,
                height: bottom - y + 1,
            }),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{super::frame::tests::drawn, *};

    #[test]
    fn changed_pixels_are_counted_and_boxed_and_the_fourth_byte_is_ignored() {
        let black = Frame::new(10, 10, vec![0; 400].into()).unwrap();
        assert_eq!(black.difference(&drawn(10, 10, |_, _| [0; 3])), Some(Difference::default()));
        let dotted = drawn(10, 10, |x, y| [0, 0, u8::from([(7, 2), (3, 5)].contains(&(x, y)))]);
        let bounding_box = Some(Region { x: 3, y: 2, width: 5, height: 4 });
        assert_eq!(
            black.difference(&dotted),
            Some(Difference { changed_pixels: 2, changed_percent: 2.0, bounding_box })
        );
        assert_eq!(black.difference(&drawn(20, 5, |_, _| [0; 3])), None);
    }
}
