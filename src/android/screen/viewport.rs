//! Turning points of a scaled or cropped screenshot into points of the screen.

use super::Region;
use crate::{Code, Error, Result, android::Point};

/// How a picture was made from a capture of the whole screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Viewport {
    /// The capture's width and height.
    pub captured: (u32, u32),
    /// The part of it that the picture shows, if not all.
    pub crop: Option<Region>,
    /// The picture's width and height.
    pub picture: (u32, u32),
}

impl Viewport {
    /// Where a point of the picture lies on a screen whose size is now `screen`.
    ///
    /// It is refused if the screen has been turned or unfolded since.
    pub fn to_screen(&self, point: Point, screen: (u32, u32)) -> Result<Point> {
        let Self { captured, picture, .. } = *self;
        if !(0..=picture.0 as i32).contains(&point.x) || !(0..=picture.1 as i32).contains(&point.y) {
            let cause = format!("{point} is outside the {}x{} image, so nothing was done", picture.0, picture.1);
            return Err(Error::invalid(cause).with_hint("for screen pixels, leave `space` out"));
        }
        let shape = |(width, height): (u32, u32)| f64::from(width) / f64::from(height);
        if (shape(screen) / shape(captured) - 1.0).abs() > 0.02 {
            let cause = format!(
                "the screenshot is of a {}x{} screen and it is now {}x{}, so nothing was done",
                captured.0, captured.1, screen.0, screen.1
            );
            return Err(Error::new(Code::StaleTarget, cause).with_hint("take a new screenshot"));
        }
        let shown = self.crop.unwrap_or(Region { x: 0, y: 0, width: captured.0, height: captured.1 });
        let along = |at: i32, picture: u32, start: u32, length: u32, captured: u32, screen: u32| {
            let in_capture = f64::from(start) + (f64::from(at) + 0.5) * f64::from(length) / f64::from(picture);
            ((in_capture * f64::from(screen) / f64::from(captured)) as i32).min(screen as i32 - 1)
        };
        Ok(Point {
            x: along(point.x, picture.0, shown.x, shown.width, captured.0, screen.0),
            y: along(point.y, picture.1, shown.y, shown.height, captured.1, screen.1),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scale_crop_and_an_overridden_size_all_count() {
        let whole = Viewport { captured: (1080, 2400), crop: None, picture: (540, 1200) };
        let part = Viewport { crop: "100 200 400 400".parse().ok(), picture: (400, 400), ..whole };
        assert_eq!(whole.to_screen((510, 85).into(), (1080, 2400)), Ok((1021, 171).into()));
        assert_eq!(whole.to_screen((540, 1200).into(), (720, 1600)), Ok((719, 1599).into()));
        assert_eq!(part.to_screen((10, 20).into(), (1080, 2400)), Ok((110, 220).into()));
    }
}
