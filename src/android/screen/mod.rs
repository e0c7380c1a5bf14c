//! Screenshots, one at a time or as a live stream.

mod blank;
mod capture;
mod difference;
mod encode;
mod frame;
mod live;
mod raw;
mod viewport;

use adb_proto::banner::feature;

pub use self::{
    blank::Blank,
    difference::Difference,
    encode::{Encoded, ImageFormat},
    frame::{Frame, Region},
    live::{FrameStream, Frames, Timed},
    viewport::Viewport,
};
use crate::{Device, Error, Result, command};

/// A device's screen. See [`Device::screen`].
#[derive(Debug, Clone, Copy)]
pub struct Screen<'a> {
    device: &'a Device,
    display: Option<u64>,
}

/// Set once `screencap` has said that there are several displays.
#[derive(Default)]
struct SeveralDisplays(std::sync::OnceLock<Vec<u64>>);

impl Device {
    /// The screen that is on.
    pub fn screen(&self) -> Screen<'_> {
        Screen { device: self, display: None }
    }
}

impl Screen<'_> {
    /// One physical display, by an id from [`displays`](Self::displays).
    pub fn display(self, id: u64) -> Self {
        Self { display: Some(id), ..self }
    }

    /// The ids of the physical displays, the built-in one first. Android 10 and later.
    pub async fn displays(self) -> Result<Vec<u64>> {
        let listing = self.device.query(command!("dumpsys", "SurfaceFlinger", "--display-id")).await?;
        Ok(listing.lines().filter_map(|line| line.strip_prefix("Display ")?.split(' ').next()?.parse().ok()).collect())
    }

    /// Takes a picture at full size, by the fastest route that the device and its link allow.
    pub async fn capture(self) -> Result<Frame> {
        self.device.within_timeout("the screenshot", self.device.repeat_if_lost(|| self.capture_upright())).await
    }

    /// Android 5 captures in the display's natural orientation, however the device is held.
    async fn capture_upright(self) -> Result<Frame> {
        // Devices with this feature are newer, and need not be asked.
        let is_recent = self.device.session().await?.features().has(feature::SHELL_V2);
        if is_recent || !self.device.api_level().await.is_ok_and(|level| level < 23) {
            return self.capture_lit().await;
        }
        let (frame, window) = tokio::join!(self.capture_lit(), self.device.window_state());
        let (frame, window) = (frame?, window.unwrap_or_default());
        let is_sideways =
            window.size.is_some_and(|(width, height)| (width > height) != (frame.width() > frame.height()));
        let turns = window.rotation.filter(|turns| *turns == 2 || is_sideways).unwrap_or(0);
        Ok(crate::offload(move || (0..turns).fold(frame, |frame, _| frame.turned_left())).await)
    }

    /// On a foldable, the default display may be the one that is off.
    async fn capture_lit(self) -> Result<Frame> {
        let several = self.device.session().await?.state::<SeveralDisplays>();
        if self.display.is_some() || several.0.get().is_none() {
            let captured = capture::capture(self.device, self.display).await?;
            if self.display.is_some() || !captured.has_other_displays {
                return Ok(captured.frame);
            }
            drop(several.0.set(self.displays().await?));
        }
        let mut first: Option<Result<Frame, Error>> = None;
        for &display in several.0.get().into_iter().flatten() {
            match capture::capture(self.device, Some(display)).await.map(|captured| captured.frame) {
                Ok(frame) if !frame.is_blank() => return Ok(frame),
                dark => first = first.or(Some(dark)),
            }
        }
        match first {
            Some(dark) => dark,
            None => Ok(capture::capture(self.device, None).await?.frame),
        }
    }
}

#[cfg(fuzzing)]
#[doc(hidden)]
pub fn fuzz(mut data: &[u8]) {
    let png = Frame::from_png(data).ok();
    let raw = raw::Header::read(&mut data).and_then(|header| header.read_pixels(&mut data)).ok();
    for frame in png.into_iter().chain(raw).filter(|frame| !frame.is_blank()) {
        drop([ImageFormat::Jpeg, ImageFormat::Png].map(|format| frame.encode_within(format, 16, 10_000)));
    }
}
