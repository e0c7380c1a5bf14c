//! Measures one direction of a link, to size its flow-control window.
//!
//! A window has to cover the bytes in flight during a round trip. Anything beyond that is a queue
//! in front of every other stream: 32 MiB on a 40 MB/s link delays a shell command by 0.8 s.

use std::time::{Duration, Instant};

const MIN_WINDOW: usize = 192 << 10;
/// The largest window, which bounds what an unread stream can hold.
pub(super) const MAX_WINDOW: usize = 8 << 20;
const MIN_SAMPLE_TIME: Duration = Duration::from_millis(16);
/// Less than this says more about the sender than about the link.
const MIN_SAMPLE_BYTES: usize = 128 << 10;
/// How much of the estimate survives a slower sample.
const DECAY: f64 = 0.9;

#[derive(Debug, Default)]
pub(super) struct Gauge {
    sample: Option<Sample>,
    rate: Option<f64>,
}

#[derive(Debug)]
struct Sample {
    began: Instant,
    latest: Instant,
    bytes: usize,
}

impl Gauge {
    pub fn record(&mut self, now: Instant, bytes: usize, round_trip: Duration) {
        let period = MIN_SAMPLE_TIME.max(2 * round_trip);
        let restarted = Some(Sample { began: now, latest: now, bytes: 0 });
        let Some(sample) = self.sample.as_mut().filter(|sample| now - sample.latest < 4 * period) else {
            self.sample = restarted;
            return;
        };
        sample.latest = now;
        sample.bytes += bytes;
        let elapsed = now - sample.began;
        if elapsed >= period {
            if sample.bytes >= MIN_SAMPLE_BYTES {
                let measured = sample.bytes as f64 / elapsed.as_secs_f64();
                self.rate = Some(measured.max(self.rate.unwrap_or(0.0) * DECAY));
            }
            self.sample = restarted;
        }
    }

    /// Bytes a second, once enough has passed to tell.
    pub fn rate(&self) -> Option<f64> {
        self.rate
    }

    /// More than a round trip's worth, so that a window that is the bottleneck grows, plus `slack`.
    pub fn window(&self, round_trip: Duration, slack: Duration) -> usize {
        let bytes = self.rate.unwrap_or(0.0) * (round_trip.mul_f32(1.5) + slack).as_secs_f64();
        (bytes as usize).clamp(MIN_WINDOW, MAX_WINDOW)
    }
}
