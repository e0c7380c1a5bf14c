//! Log times. Records carry Unix time; people and `logcat` use the device's local time, with no year.

use std::{fmt, time::Duration};

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use serde::{Serialize, Serializer};

use crate::{Error, Result};

/// A moment by the device's clock. It prints as `MM-DD HH:MM:SS.mmm` in the device's time zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Time {
    /// Time since the Unix epoch.
    pub unix: Duration,
    /// Seconds by which the device's time zone is ahead of UTC.
    pub utc_offset: i32,
}

impl Time {
    /// Reads the output of `date +%s%z`.
    pub(crate) fn from_date(output: &str) -> Option<Self> {
        let output = output.trim();
        let (seconds, zone) = output.split_at(output.find(['+', '-'])?);
        let zone: i32 = zone.parse::<i16>().ok()?.into();
        let unix = Duration::from_secs(seconds.trim().parse::<u32>().ok()?.into());
        Some(Self { unix, utc_offset: zone / 100 * 3600 + zone % 100 * 60 })
    }

    /// Another moment in the same time zone.
    pub fn at(self, unix: Duration) -> Self {
        Self { unix, ..self }
    }

    /// Reads `MM-DD HH:MM:SS[.mmm]` as the latest such local time that is at most a day after this one.
    pub fn parse_near(self, text: &str) -> Result<Self> {
        self.nearest(text.trim().as_bytes()).map(|unix| self.at(unix)).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a log time")).with_hint("write it as MM-DD HH:MM:SS.mmm")
        })
    }

    pub(super) fn nearest(self, text: &[u8]) -> Option<Duration> {
        let (clock, fraction) = text.split_at_checked(14)?;
        let [_, _, b'-', _, _, b' ', _, _, b':', _, _, b':', _, _] = clock else { return None };
        let nanos = match fraction {
            [] => 0,
            [b'.', digits @ ..] if digits.len() <= 9 => number(digits)? * 10u32.pow(9 - digits.len() as u32),
            _ => return None,
        };
        let [month, day, hour, minute, second] = [0, 3, 6, 9, 12].map(|at| number(&clock[at..at + 2]).map(|n| n as i8));
        let latest = self.at(self.unix + Duration::from_secs(86_400));
        let year = latest.local().year();
        // Four years back reaches a 29 February.
        (year - 4..=year).rev().find_map(|year| {
            let local = DateTime::new(year, month?, day?, hour?, minute?, second?, 0).ok()?;
            let seconds = self.offset().to_timestamp(local).ok()?.as_second();
            Some(Duration::new(seconds.try_into().ok()?, nanos)).filter(|unix| *unix <= latest.unix)
        })
    }

    /// As `YYYY-MM-DD HH:MM:SS`, which sorts as text.
    pub(crate) fn with_year(self) -> String {
        self.local().strftime("%Y-%m-%d %H:%M:%S").to_string()
    }

    fn offset(self) -> Offset {
        Offset::from_seconds(self.utc_offset).unwrap_or(Offset::UTC)
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_nanosecond(self.unix.as_nanos() as i128).unwrap_or(Timestamp::MAX)
    }

    fn local(self) -> DateTime {
        self.offset().to_datetime(self.timestamp())
    }
}

/// A run of ASCII digits.
pub(super) fn number(digits: &[u8]) -> Option<u32> {
    let add = |sum: u32, digit: &u8| sum.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?);
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let t = self.local();
        let (month, day, hour, minute, second) = (t.month(), t.day(), t.hour(), t.minute(), t.second());
        write!(f, "{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{:03}", t.millisecond())
    }
}

/// As RFC 3339, with the device's offset.
impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.3}", self.timestamp().display_with_offset(self.offset())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_print_in_the_zone_of_the_device() {
        let now = Time::from_date("1700000000-0330\r\n").unwrap();
        assert_eq!(now.to_string(), "11-14 18:43:20.000");
        assert_eq!(serde_json::to_value(now).unwrap(), "2023-11-14T18:43:20.000-03:30");
        assert_eq!(now.parse_near("11-14 18:43:21.5").unwrap().unix, Duration::from_millis(1_700_000_001_500));
    }

    #[test]
    fn december_read_in_january_is_last_year() {
        let new_year = Time::from_date("1704067260+0000").unwrap();
        assert_eq!(new_year.parse_near("12-31 23:59:00").unwrap().unix.as_secs(), 1_704_067_140);
    }

    #[test]
    fn malformed_times_are_refused() {
        for text in ["", "yesterday", "13-01 00:00:00", "01-01 00:00:00.", "01-01 00:00:00.1234567890"] {
            assert!(Time::from_date("1700000000+0000").unwrap().parse_near(text).is_err(), "{text}");
        }
    }
}
