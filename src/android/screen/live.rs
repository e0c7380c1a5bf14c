//! The screen as a live stream. Capture, transfer and encoding overlap, and only the newest frame is ever kept.

use std::{
    pin::{Pin, pin},
    sync::Arc,
    task::{Context, Poll},
    time::{Duration, SystemTime},
};

use futures_util::{
    Stream, StreamExt,
    stream::{self, BoxStream},
};
use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};
use tokio_util::task::AbortOnDropHandle;

use super::{Encoded, Frame, ImageFormat, Screen};
use crate::{Code, Device, Result};

/// A phone spends most of a capture waiting for its compositor, so several at once multiply the rate.
const CAPTURES_AT_ONCE: u32 = 3;
const ENCODINGS_AT_ONCE: usize = 2;
/// The refresh of a 120 Hz display.
const DEFAULT_INTERVAL: Duration = Duration::from_micros(8333);
const RETRY_PAUSE: Duration = Duration::from_millis(200);

/// A picture, and when it was taken.
#[derive(Debug, Clone)]
pub struct Timed<T> {
    /// The picture.
    pub picture: T,
    /// When its capture began, by this computer's clock.
    pub time: SystemTime,
}

/// Settings for a [`FrameStream`]. See [`Screen::frames`].
#[derive(Debug, Clone)]
#[must_use = "call `stream` or `jpegs`"]
pub struct Frames {
    device: Device,
    display: Option<u64>,
    max_side: u32,
    interval: Duration,
    unchanged: bool,
}

/// Live pictures of the screen. A slow consumer gets the newest and misses the rest. Dropping it stops the captures.
pub struct FrameStream<T>(BoxStream<'static, Result<Timed<T>>>);

impl Screen<'_> {
    /// Watches the screen. Frames that equal the one before are left out.
    ///
    /// After its first frame the stream outlasts a protected window, and a lost link for up to the device's
    /// [`timeout`](Device::timeout). Any other error is its last item.
    pub fn frames(self) -> Frames {
        let (device, display) = (self.device.clone(), self.display);
        Frames { device, display, max_side: u32::MAX, interval: DEFAULT_INTERVAL, unchanged: false }
    }
}

impl Frames {
    /// Scales frames down until their longer side is at most this.
    pub fn max_side(self, max_side: u32) -> Self {
        Self { max_side, ..self }
    }

    /// Leaves at least this long between captures.
    pub fn interval(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// Also yields frames that equal the one before.
    pub fn unchanged(self, unchanged: bool) -> Self {
        Self { unchanged, ..self }
    }

    /// Starts capturing, for pixels.
    pub fn stream(self) -> FrameStream<Frame> {
        self.start(|frame| frame)
    }

    /// Starts capturing, for JPEG files of `quality` 1 to 100.
    pub fn jpegs(self, quality: u8) -> FrameStream<Encoded> {
        self.start(move |frame| Encoded {
            format: ImageFormat::Jpeg,
            width: frame.width(),
            height: frame.height(),
            bytes: frame.to_jpeg(quality),
        })
    }

    fn start<T: Clone + Send + Sync + 'static>(
        self,
        finish: impl Fn(Frame) -> T + Copy + Send + 'static,
    ) -> FrameStream<T> {
        let (newest, receiver) = watch::channel(None);
        let max_side = self.max_side;
        let encode = move |taken: Result<Timed<Frame>>| {
            crate::offload(move || taken.map(|it| Timed { picture: finish(it.picture.fit(max_side)), time: it.time }))
        };
        let producer = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut encoded = pin!(self.changes().map(encode).buffered(ENCODINGS_AT_ONCE));
            while let Some(next) = encoded.next().await {
                let failed = next.is_err();
                newest.send_replace(Some(next));
                if failed {
                    break;
                }
            }
        }));
        let frames = stream::unfold((receiver, producer), |(mut receiver, producer)| async {
            receiver.changed().await.ok()?;
            let next = receiver.borrow_and_update().clone()?;
            Some((next, (receiver, producer)))
        });
        FrameStream(frames.fuse().boxed())
    }

    fn changes(self) -> impl Stream<Item = Result<Timed<Frame>>> {
        let (unchanged, patience) = (self.unchanged, self.device.timeout());
        let (mut last, mut failing_since) = (None::<Frame>, None);
        self.captures().filter_map(move |taken| {
            std::future::ready(match taken {
                Ok(taken) => {
                    failing_since = None;
                    let is_new = unchanged || last.as_ref() != Some(&taken.picture);
                    last = Some(taken.picture.clone());
                    is_new.then_some(Ok(taken))
                }
                Err(error) => {
                    let passing = error.code() == Code::PermissionDenied
                        || error.is_outage() && failing_since.get_or_insert_with(Instant::now).elapsed() < patience;
                    let was_waited_for = last.is_some() && error.is_outage();
                    let gave_up = format_args!("the device was not back within {} s", patience.as_secs_f32());
                    (last.is_none() || !passing)
                        .then(|| Err(if was_waited_for { error.context(gave_up) } else { error }))
                }
            })
        })
    }

    /// Captures in the order that they began, spread evenly over the time that one takes.
    fn captures(self) -> impl Stream<Item = Result<Timed<Frame>>> {
        let (interval, spacing) = (self.interval, Arc::new(Mutex::new(Duration::ZERO)));
        let ticks = stream::unfold((None::<Instant>, spacing), move |(last, spacing)| async move {
            let pause = interval.max(*spacing.lock());
            // Counting from when the last was due keeps the timer's lateness from adding up.
            let due = last.map_or(Instant::now(), |last| (last + pause).max(Instant::now()));
            tokio::time::sleep_until(due).await;
            Some((spacing.clone(), (Some(due), spacing)))
        });
        let capture = move |spacing: Arc<Mutex<Duration>>| {
            let (device, display) = (self.device.clone(), self.display);
            AbortOnDropHandle::new(tokio::spawn(async move {
                let (began, time) = (Instant::now(), SystemTime::now());
                let taken = Screen { device: &device, display }.capture().await;
                let share = began.elapsed() / (CAPTURES_AT_ONCE + 1);
                *spacing.lock() = if taken.is_ok() { share.min(RETRY_PAUSE) } else { RETRY_PAUSE };
                taken.map(|picture| Timed { picture, time })
            }))
        };
        ticks.map(capture).buffered(CAPTURES_AT_ONCE as usize).map(|joined| {
            joined
                .unwrap_or_else(|error| Err(crate::Error::new(Code::Cancelled, format!("the capture ended: {error}"))))
        })
    }
}

impl<T> FrameStream<T> {
    /// The newest frame not yet seen, without importing a `StreamExt`. Cancel safe.
    pub async fn next(&mut self) -> Option<Result<Timed<T>>> {
        self.0.next().await
    }
}

impl<T> Stream for FrameStream<T> {
    type Item = Result<Timed<T>>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx)
    }
}
