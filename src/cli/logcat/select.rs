//! logcat's ways of choosing messages. The device ignores them for binary records, so they are applied here.

use std::time::Duration;

use jiff::{civil::DateTime, tz::Offset};
use regex_lite::Regex;

use crate::{
    Device, Error, Result,
    android::logs::{Record, Start, Time},
};

const LEVELS: &str = "VDIWEFS";

/// The least priority shown for each tag, as its place in [`LEVELS`].
pub(super) struct TagRules {
    tags: Vec<(Vec<u8>, usize)>,
    others: usize,
}

pub(super) struct Selection {
    pub rules: TagRules,
    pub uids: Vec<u32>,
    pub regex: Option<Regex>,
}

impl TagRules {
    pub fn parse<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut rules = Self { tags: Vec::new(), others: 0 };
        for rule in texts.flat_map(|text| text.split([' ', '\t', ','])).filter(|rule| !rule.is_empty()) {
            let (tag, level) = rule.split_once(':').unwrap_or((rule, if rule == "*" { "D" } else { "V" }));
            let level = match level.chars().next() {
                Some('*') => Some(usize::from(tag == "*")),
                Some(digit @ '1'..='9') => Some((digit as usize - '1' as usize).saturating_sub(1)),
                letter => letter.and_then(|letter| LEVELS.find(letter.to_ascii_uppercase())),
            };
            let level = level.filter(|_| !tag.is_empty()).ok_or_else(|| {
                Error::invalid(format!("{rule:?} is not a filter"))
                    .with_hint("write TAG:P, where P is one of V D I W E F S")
            })?;
            if tag == "*" { rules.others = level } else { rules.tags.push((tag.into(), level)) }
        }
        Ok(rules)
    }

    fn admits(&self, record: &Record) -> bool {
        record.priority as usize
            >= self.tags.iter().rfind(|(tag, _)| tag == record.tag).map_or(self.others, |rule| rule.1)
    }
}

impl Selection {
    pub fn admits(&self, record: &Record) -> bool {
        self.rules.admits(record)
            && (self.uids.is_empty() || record.uid.is_some_and(|uid| self.uids.contains(&uid)))
            && self.regex.as_ref().is_none_or(|regex| regex.is_match(&String::from_utf8_lossy(record.message)))
    }
}

/// Reads the value of `-t` or `-T`.
pub(super) async fn start(text: &str, device: &Device) -> Result<Start> {
    match text.parse::<u32>() {
        Ok(count) => Ok(Start::Last(count.max(1))),
        Err(_) => time(text, device.logs().clock().await?).map(Start::Since),
    }
}

fn time(text: &str, clock: Time) -> Result<Time> {
    let epoch = || {
        let (seconds, fraction) = text.split_once('.')?;
        Some(Duration::new(seconds.parse::<u32>().ok()?.into(), format!("{fraction:0<9}").get(..9)?.parse().ok()?))
    };
    let with_year = || {
        let moment = Offset::from_seconds(clock.utc_offset).ok()?.to_timestamp(text.parse::<DateTime>().ok()?).ok()?;
        moment.as_duration().try_into().ok()
    };
    epoch().or_else(with_year).map_or_else(|| clock.parse_near(text), |unix| Ok(clock.at(unix)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::android::logs::Priority;

    #[test]
    fn the_last_rule_for_a_tag_wins() {
        let rules = TagRules::parse(["*:S", "A:e B,A:3", "C:*"].into_iter()).unwrap();
        let shown = |tag: &str, priority| rules.admits(&Record { tag: tag.as_bytes(), priority, ..Record::default() });
        assert!(shown("A", Priority::Debug) && shown("B", Priority::Verbose) && shown("C", Priority::Verbose));
        assert!(!shown("A", Priority::Verbose) && !shown("Other", Priority::Fatal));
        assert!(["A:X", ":V", "A:"].iter().all(|rule| TagRules::parse([*rule].into_iter()).is_err()));
    }

    #[test]
    fn the_three_forms_of_a_time_agree() {
        let clock = Time::from_date("1700000000+0100").unwrap();
        for text in ["1700000000.25", "11-14 23:13:20.250", "2023-11-14 23:13:20.250"] {
            assert_eq!(time(text, clock).unwrap().unix, Duration::from_millis(1_700_000_000_250), "{text}");
        }
    }
}
