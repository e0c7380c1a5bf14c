//! A position in the log, from which a new `logcat` carries on with no repeats.
//!
//! `logcat` can only start from a time, and writers stamp their own messages, so times are not quite in order.
//! Each buffer does keep its order. So reading starts a little early, and each buffer is skipped up to the last
//! record that was seen in it. If something newer comes first, that record has been overwritten: there is a gap.

use std::time::Duration;

use super::{Buffer, Record};

/// How far out of order times may be.
const DISORDER: Duration = Duration::from_secs(1);
/// A buffer that has been quiet for longer is not worth reading everything since then again.
const LONGEST_REPLAY: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Seen,
    New,
    NewAfterGap,
}

/// Tells a record from its neighbours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
struct Place {
    time: Duration,
    /// How many records just before it have the same time.
    tie: u32,
    tid: u32,
    length: usize,
}

#[derive(Debug, Clone, Copy, Default)]
enum Skip {
    #[default]
    Nothing,
    Through(Place),
    Before(Duration),
}

#[derive(Debug, Clone, Copy, Default)]
struct Lane {
    /// The last record that arrived, even if as a repeat.
    previous: Option<Place>,
    last_new: Option<Place>,
    newest: Duration,
    skip: Skip,
}

#[derive(Debug, Default)]
pub(super) struct Cursor {
    /// One for each buffer, and one for records that do not name theirs.
    lanes: [Lane; Buffer::ALL.len() + 1],
    first: Option<Duration>,
    gap_marked: bool,
}

impl Cursor {
    /// The latest time seen.
    pub fn newest(&self) -> Option<Duration> {
        self.first.and(self.lanes.iter().map(|lane| lane.newest).max())
    }

    /// Gets ready for a new `logcat`, and returns the time that it must start from, unless nothing has been seen.
    pub fn rewind(&mut self) -> Option<Duration> {
        let (first, newest) = (self.first?, self.newest()?);
        let mut start = newest;
        for lane in &mut self.lanes {
            lane.previous = None;
            lane.skip = match lane.last_new {
                Some(place) if place.time + LONGEST_REPLAY >= newest => {
                    start = start.min(place.time);
                    Skip::Through(place)
                }
                Some(_) => Skip::Before(lane.newest + Duration::from_nanos(1)),
                None => Skip::Before(first),
            };
        }
        self.gap_marked = false;
        Some(start.saturating_sub(DISORDER))
    }

    pub fn advance(&mut self, record: &Record) -> Verdict {
        let lane = &mut self.lanes[record.buffer.map_or(Buffer::ALL.len(), |buffer| buffer as usize)];
        let tie = lane.previous.filter(|previous| previous.time == record.time).map_or(0, |previous| previous.tie + 1);
        let place = Place { time: record.time, tie, tid: record.tid, length: record.message.len() };
        lane.previous = Some(place);
        let verdict = match lane.skip {
            Skip::Through(last) if last == place => {
                lane.skip = Skip::Nothing;
                return Verdict::Seen;
            }
            Skip::Through(_) if record.time <= lane.newest => return Verdict::Seen,
            Skip::Before(time) if record.time < time => return Verdict::Seen,
            Skip::Through(_) if !std::mem::replace(&mut self.gap_marked, true) => Verdict::NewAfterGap,
            _ => Verdict::New,
        };
        let clock_was_set_back = record.time + LONGEST_REPLAY < lane.newest;
        lane.newest = if clock_was_set_back { record.time } else { lane.newest.max(record.time) };
        (lane.skip, lane.last_new) = (Skip::Nothing, Some(place));
        self.first.get_or_insert(record.time);
        verdict
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn record(buffer: usize, millis: u64, tid: u32) -> Record<'static> {
        Record { buffer: Some(Buffer::ALL[buffer]), time: Duration::from_millis(millis), tid, ..Record::default() }
    }

    #[test]
    fn an_overwritten_position_is_one_gap() {
        let mut cursor = Cursor::default();
        cursor.advance(&record(0, 5000, 1));
        cursor.advance(&record(3, 5001, 1));
        cursor.rewind();
        let verdicts = [record(0, 9000, 1), record(3, 9001, 1)].map(|record| cursor.advance(&record));
        assert_eq!(verdicts, [Verdict::NewAfterGap, Verdict::New]);
    }

    #[test]
    fn a_gap_is_noticed_in_a_buffer_that_spoke_in_the_last_60_s() {
        let after_silence = |millis: u64| {
            let mut cursor = Cursor::default();
            cursor.advance(&record(0, 5000, 1));
            cursor.advance(&record(3, 5000 + millis, 1));
            cursor.rewind();
            cursor.advance(&record(0, 99_000, 1))
        };
        assert_eq!([60_000, 60_001].map(after_silence), [Verdict::NewAfterGap, Verdict::New]);
    }

    #[test]
    fn identical_records_are_counted() {
        let (mut cursor, same) = (Cursor::default(), record(0, 5000, 1));
        cursor.advance(&same);
        cursor.advance(&same);
        cursor.rewind();
        assert_eq!([same; 3].map(|record| cursor.advance(&record)), [Verdict::Seen, Verdict::Seen, Verdict::New]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn cuts_anywhere_lose_and_repeat_nothing(
            steps in prop::collection::vec((0usize..5, prop_oneof![0u64..2, 0u64..9000], 0u64..3), 1..60),
            cuts in prop::collection::vec(0usize..60, 0..6),
        ) {
            let mut now = 10_000;
            let stamped = steps.iter().zip(1..).map(|(&(buffer, pause, late), tid)| {
                now += pause;
                record(buffer, now - late, tid)
            });
            let log: Vec<_> = [record(0, 9000, 0)].into_iter().chain(stamped).collect();
            let (mut cursor, mut delivered) = (Cursor::default(), Vec::new());
            for cut in cuts.into_iter().chain([usize::MAX]) {
                let start = cursor.rewind().unwrap_or_default();
                for record in log.iter().filter(|record| record.time >= start).take(cut) {
                    match cursor.advance(record) {
                        Verdict::Seen => {}
                        verdict => delivered.push((*record, verdict)),
                    }
                }
            }
            prop_assert_eq!(delivered, log.into_iter().map(|record| (record, Verdict::New)).collect::<Vec<_>>());
        }
    }
}
