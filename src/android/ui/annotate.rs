//! Drawing nodes' refs on a screenshot.

use super::{Node, Snapshot};
use crate::{
    Result,
    android::{Bounds, screen::Frame},
};

/// Each is dark enough for white letters.
const COLOURS: [[u8; 3]; 6] = [[211, 24, 60], [0, 92, 197], [20, 125, 50], [140, 40, 180], [190, 85, 0], [0, 115, 125]];
const GLYPH: i32 = 8;

impl Snapshot {
    /// A copy of `frame` with a coloured box and a ref on each of `nodes`.
    pub fn annotate<'a>(&self, frame: &Frame, nodes: impl IntoIterator<Item = &'a Node>) -> Result<Frame> {
        let (width, height) = (frame.width(), frame.height());
        let (screen_width, screen_height) = self.window().size.unwrap_or((width, height));
        let across = |x: i32| (i64::from(x) * i64::from(width) / i64::from(screen_width)) as i32;
        let down = |y: i32| (i64::from(y) * i64::from(height) / i64::from(screen_height)) as i32;
        let whole = Bounds { left: 0, top: 0, right: width as i32, bottom: height as i32 };
        let mut canvas = Canvas { pixels: frame.pixels().to_vec(), whole };
        // Letters must still be legible when the picture is fitted for a model.
        let dot = (width.max(height) as i32 / 700).max(1);

        let place = |node: &Node| {
            let Bounds { left, top, right, bottom } = node.bounds;
            Bounds { left: across(left), top: down(top), right: across(right), bottom: down(bottom) }.overlap(whole)
        };
        let boxes = nodes.into_iter().filter_map(|node| node.reference.zip(place(node)));
        let boxes: Vec<_> = boxes.zip(COLOURS.into_iter().cycle()).collect();
        for ((_, area), colour) in &boxes {
            canvas.outline(*area, dot, *colour);
        }
        let mut labels: Vec<Bounds> = Vec::new();
        for ((reference, area), colour) in boxes {
            let text = reference.to_string();
            let (label_width, label_height) = ((text.len() as i32 * GLYPH + 2) * dot, (GLYPH + 2) * dot);
            let label_at =
                |left| Bounds { left, top: area.top, right: left + label_width, bottom: area.top + label_height };
            // Nested nodes often share a corner.
            let mut places = (0..4).map(|shift| label_at(area.left + shift * label_width));
            let free = places.find(|place| labels.iter().all(|label| label.overlap(*place).is_none()));
            let label = free.unwrap_or(label_at(area.left));
            canvas.fill(label, colour);
            canvas.write(&text, label.left + dot, label.top + dot, dot);
            labels.push(label);
        }
        Frame::new(width, height, canvas.pixels.into())
    }
}

struct Canvas {
    pixels: Vec<u8>,
    whole: Bounds,
}

impl Canvas {
    fn fill(&mut self, area: Bounds, [red, green, blue]: [u8; 3]) {
        let Some(area) = area.overlap(self.whole) else { return };
        let rows = self.pixels.as_chunks_mut().0.chunks_mut(self.whole.right as usize);
        for row in rows.skip(area.top as usize).take(area.height() as usize) {
            row[area.left as usize..area.right as usize].fill([red, green, blue, 255]);
        }
    }

    fn outline(&mut self, area: Bounds, thickness: i32, colour: [u8; 3]) {
        self.fill(Bounds { bottom: area.top + thickness, ..area }, colour);
        self.fill(Bounds { top: area.bottom - thickness, ..area }, colour);
        self.fill(Bounds { right: area.left + thickness, ..area }, colour);
        self.fill(Bounds { left: area.right - thickness, ..area }, colour);
    }

    fn write(&mut self, ascii: &str, left: i32, top: i32, dot: i32) {
        for (position, letter) in (0..).zip(ascii.bytes()) {
            for (row, bits) in (0..).zip(font8x8::legacy::BASIC_LEGACY[usize::from(letter)]) {
                for column in (0..GLYPH).filter(|column| bits >> column & 1 == 1) {
                    let (left, top) = (left + (position * GLYPH + column) * dot, top + row * dot);
                    self.fill(Bounds { left, top, right: left + dot, bottom: top + dot }, [255; 3]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{super::testing::screen, *};

    #[test]
    fn a_box_and_a_label_are_drawn_and_the_inside_is_left_alone() {
        let snapshot = screen("Button 'OK' clickable [10,10][90,60]\nButton 'Off screen' clickable [-50,95][500,900]");
        let blank = Frame::new(100, 100, vec![0; 40_000].into()).unwrap();
        let drawn = snapshot.annotate(&blank, snapshot.listed()).unwrap();
        let pixel = |x: usize, y: usize| drawn.pixels()[(y * 100 + x) * 4..][..3].to_vec();
        assert_eq!([pixel(89, 40), pixel(50, 40), pixel(50, 95)], [COLOURS[0], [0; 3], COLOURS[1]]);
        assert!((11..27).any(|x| pixel(x, 15) == [255; 3]));
    }
}
