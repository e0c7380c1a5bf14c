//! Draws the screen, so that pixels change when the UI does.

use super::{Model, NAVIGATION_BAR, Rect, STATUS_BAR, View, format_time};

type Colour = [u8; 4];

const BLACK: Colour = [0, 0, 0, 255];
const PAPER: Colour = [250, 250, 252, 255];
const INK: Colour = [28, 27, 31, 255];
const GREY: Colour = [140, 140, 150, 255];
const ACCENT: Colour = [26, 100, 220, 255];
const TINT: Colour = [220, 230, 248, 255];
/// Screen pixels to a font pixel.
const SCALE: i32 = 4;
const LETTER: i32 = 8 * SCALE;
const MARGIN: i32 = 16;

/// RGBA pixels, top row first.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub rgba: Vec<u8>,
}

impl Picture {
    /// A picture of one colour.
    pub fn plain(width: u32, height: u32, colour: [u8; 4]) -> Self {
        Self { width, height, rgba: colour.repeat((width * height) as usize) }
    }

    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fastest);
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&self.rgba)).expect("the size matches");
        bytes
    }

    /// Turned a quarter clockwise.
    pub(crate) fn turned(&self) -> Self {
        let (pixels, mut turned) = (self.rgba.as_chunks::<4>().0, Vec::with_capacity(self.rgba.len()));
        for x in 0..self.width {
            (0..self.height).rev().for_each(|y| turned.extend_from_slice(&pixels[(y * self.width + x) as usize]));
        }
        Self { width: self.height, height: self.width, rgba: turned }
    }

    pub fn fill(&mut self, area: Rect, colour: [u8; 4]) {
        let area = area.within(Rect::new(0, 0, self.width as i32, self.height as i32));
        let row = colour.repeat((area.right - area.left) as usize);
        for y in (area.top..area.bottom).filter(|_| !row.is_empty()) {
            let start = (y as usize * self.width as usize + area.left as usize) * 4;
            self.rgba[start..start + row.len()].copy_from_slice(&row);
        }
    }

    /// One line, centred between the top and bottom of `area`. Gives the x at which it ends.
    fn write(&mut self, text: &str, area: Rect, colour: Colour) -> i32 {
        let (mut left, top) = (area.left + MARGIN, area.centre().1 - LETTER / 2);
        for c in text.chars().take(((area.right - left) / LETTER).max(0) as usize) {
            // A letter that the font lacks is drawn as its code, so that each looks different.
            let [low, middle, high, _] = (c as u32).to_le_bytes();
            let code = if c == '•' { [0, 0, 24, 60, 60, 24, 0, 0] } else { [127, 0, low, middle, high, 0, 127, 0] };
            for (row, bits) in (0..).zip(font8x8::legacy::BASIC_LEGACY.get(c as usize).unwrap_or(&code)) {
                for column in (0..8).filter(|column| bits >> column & 1 == 1) {
                    let (x, y) = (left + column * SCALE, top + row * SCALE);
                    self.fill(Rect::new(x, y, x + SCALE, y + SCALE), colour);
                }
            }
            left += LETTER;
        }
        left
    }

    fn view(&mut self, view: &View, caret_lit: bool) {
        let area = view.bounds;
        if view.is_field() {
            self.fill(area, if view.focused { ACCENT } else { GREY });
            self.fill(area.inset(3), PAPER);
        } else if view.on_click.is_some() {
            self.fill(area, if view.focused { ACCENT } else { PAPER });
            self.fill(area.inset(8), if view.selected { GREY } else { TINT });
        }
        if let Some(checked) = view.checked {
            self.fill(area.part(80, 30, 95, 70), GREY);
            self.fill(if checked { area.part(88, 25, 96, 75) } else { area.part(79, 25, 87, 75) }, ACCENT);
        }
        let hinting = view.is_field() && view.text == view.hint;
        let text = if view.text.is_empty() && view.children.is_empty() { &view.description } else { &view.text };
        let end = self.write(text, area, if hinting || view.disabled { GREY } else { INK });
        if view.is_field() && view.focused && caret_lit {
            let (x, y) = (if hinting { area.left + MARGIN - 5 } else { end }, area.centre().1);
            self.fill(Rect::new(x, y - 26, x + 4, y + 26).within(area), ACCENT);
        }
        view.children.iter().for_each(|child| self.view(child, caret_lit));
    }
}

impl Model {
    /// Captures a frame. Each one advances the transition, and the caret is lit in every other one.
    pub fn capture(&mut self) -> Picture {
        self.frames_drawn += 1;
        let (width, height) = self.size();
        if !self.awake || self.secure {
            return Picture::plain(width as u32, height as u32, BLACK);
        }
        if let Some(picture) = &self.picture {
            return picture.clone();
        }
        let mut picture = Picture::plain(width as u32, height as u32, PAPER);
        let activity = self.windows.iter().rposition(|window| !window.dialog).unwrap_or(0);
        for window in &self.windows[activity..] {
            let tree = self.tree_of(window);
            if window.dialog {
                picture.fill(tree.bounds.inset(-12), GREY);
                picture.fill(tree.bounds, PAPER);
            }
            picture.view(&tree, self.frames_drawn.is_multiple_of(2));
        }
        if let Some(keyboard) = self.keyboard() {
            picture.fill(keyboard, GREY);
            for (key, letter) in (0..).zip("qwertyuiopasdfghjkl'zxcvbnm,.?".chars()) {
                let (x, y) = (key % 10 * 10, key / 10 * 30);
                let area = keyboard.part(x, y, x + 10, y + 30).inset(8);
                picture.fill(area, PAPER);
                picture.write(&letter.to_string(), area, INK);
            }
        }
        self.transition.take_if(|(start, frames_left)| *frames_left == 0 || start.elapsed() >= self.transition_time);
        let screen = self.bounds();
        if let Some((_, frames_left)) = &mut self.transition {
            picture.fill(screen.part(0, 0, 25 * *frames_left as i32, 100), TINT);
            *frames_left -= 1;
        }
        if !self.tv {
            let status_bar = Rect::new(0, 0, width, STATUS_BAR);
            picture.fill(status_bar, INK);
            picture.write(&format_time(self.now(), "%H:%M:%S"), status_bar, PAPER);
            picture.fill(Rect::new(0, height - NAVIGATION_BAR, width, height), INK);
        }
        picture
    }
}
