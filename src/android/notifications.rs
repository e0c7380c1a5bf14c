//! The notifications that are posted now.

use serde::Serialize;

use crate::{Code, Device, Error, Result, command};

/// One notification. What the device did not say is `None`.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Notification {
    /// The app that posted it.
    pub package: String,
    /// Its first line.
    pub title: Option<String>,
    /// Its body, which may hold a one-time code.
    pub text: Option<String>,
    /// From 0 (blocked) to 5 (urgent).
    pub importance: Option<i32>,
    /// Its channel's id.
    pub channel: Option<String>,
    /// Its flags, as the device prints them.
    pub flags: Option<String>,
    /// What identifies it to the system.
    pub key: Option<String>,
    /// When it was posted, in milliseconds since the Unix epoch.
    pub time_ms: Option<u64>,
}

impl Device {
    /// The notifications that are posted now, in the order of the shade.
    pub async fn notifications(&self) -> Result<Vec<Notification>> {
        let dump = self.query(command!("dumpsys", "notification", "--noredact")).await?;
        parse(&dump).ok_or_else(|| Error::new(Code::Unsupported, "the device has no notification service that answers"))
    }
}

fn parse(dump: &str) -> Option<Vec<Notification>> {
    let dump = dump.replace("\r\n", "\n");
    let dump = dump.split_once("Notification Manager state")?.1;
    let Some((_, posted)) = dump.split_once("\n  Notification List:") else { return Some(Vec::new()) };
    // Enqueued, archived and snoozed records follow in sections of their own.
    let ends =
        ["\n  Enqueued Notification List:", "\n  mUseAttentionLight=", "\n  mArchive=", "\n  Snoozed notifications"];
    let end = ends.iter().filter_map(|heading| posted.find(heading)).min().unwrap_or(posted.len());
    Some(posted[..end].split("\n    NotificationRecord(").skip(1).map(record).collect())
}

fn record(text: &str) -> Notification {
    let field = |key: &str| {
        let value =
            text.split_whitespace().find_map(|word| word.trim_start_matches("Notification(").strip_prefix(key))?;
        Some(value.trim_end_matches([':', ')']).to_owned()).filter(|value| value != "null")
    };
    Notification {
        package: field("pkg=").unwrap_or_default(),
        title: extra(text, "android.title="),
        text: extra(text, "android.bigText=").or_else(|| extra(text, "android.text=")),
        importance: field("importance=").and_then(|value| value.parse().ok()),
        channel: field("channel="),
        flags: field("flags="),
        key: field("key="),
        time_ms: field("mCreationTimeMs=").and_then(|value| value.parse().ok()),
    }
}

/// Reads `key=Type (value)`. The value may hold brackets and line ends, so it ends where the next extra begins.
fn extra(record: &str, key: &str) -> Option<String> {
    let rest = record.split_once("extras={")?.1.split_once(key)?.1;
    let (kind, value) = rest.split_once(" (")?;
    let begins_next = |line: &str| {
        let word = line.trim_start().split(['=', '\n']).next().unwrap_or_default();
        line.starts_with("      ") && (word == "}" || !word.contains(' '))
    };
    let end = value.match_indices(")\n").find(|(at, _)| begins_next(&value[at + 2..]))?.0;
    (!kind.contains('\n')).then(|| value[..end].into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUMP: &str = "Current Notification Manager state:
  Notification List:
    NotificationRecord(0x01: pkg=a.b user=UserHandle{0} id=1 tag=null importance=4 key=0|a.b|1|null|10100: Notification(channel=chat flags=0x10 vis=PRIVATE))
      extras={
        android.title=String (Ann (work))
        android.bigText=null
        android.text=SpannableString (see you :)
at 5)
      }
      mCreationTimeMs=1700000000000
  mArchive=Archive (1 notifications)
    NotificationRecord(0x02: pkg=old.app)";

    #[test]
    fn brackets_and_line_ends_in_a_text_are_kept_and_the_archive_is_not() {
        let [only] = &parse(DUMP).unwrap()[..] else { panic!() };
        assert_eq!((only.title.as_deref(), only.text.as_deref()), (Some("Ann (work)"), Some("see you :)\nat 5")));
        assert_eq!((only.channel.as_deref(), only.key.as_deref()), (Some("chat"), Some("0|a.b|1|null|10100")));
        assert_eq!((only.importance, only.time_ms), (Some(4), Some(1_700_000_000_000)));
    }

    #[test]
    fn a_missing_service_is_not_an_empty_list() {
        assert_eq!(parse("Can't find service: notification"), None);
        for dump in crate::corpus("dumpsys-notification").values() {
            assert_eq!(parse(&String::from_utf8_lossy(dump)), Some(Vec::new()));
        }
    }
}
