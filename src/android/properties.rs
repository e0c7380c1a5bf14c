//! System properties, from `getprop`.

use std::{collections::BTreeMap, sync::Arc};

use tokio::sync::OnceCell;

use crate::{Code, Device, Error, Result, command};

/// A device's system properties at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Properties(BTreeMap<String, String>);

impl Properties {
    /// Reads `[key]: [value]` entries, whose values may span lines and hold brackets.
    pub fn parse(text: &str) -> Self {
        let mut entries: Vec<(&str, String)> = Vec::new();
        for line in text.trim_start_matches('\u{feff}').lines().map(|line| line.trim_end_matches('\r')) {
            let entry = line.strip_prefix('[').and_then(|line| line.split_once("]: ["));
            match (entry.filter(|(key, _)| !key.contains([' ', ']'])), entries.last_mut()) {
                (Some((key, value)), _) => entries.push((key, value.into())),
                (None, Some((_, value))) => value.extend(["\n", line]),
                (None, None) => {}
            }
        }
        let closed = |(key, value): (&str, String)| Some((key.into(), value.rsplit_once(']')?.0.into()));
        Self(entries.into_iter().filter_map(closed).collect())
    }

    /// The value, unless it is absent or empty, which Android treats alike.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The value of the first of `keys` that has one. A bootloader that gives none leaves `unknown`.
    pub(crate) fn first(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.get(key).filter(|value| *value != "unknown")).map(Into::into)
    }

    /// Every key and value, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }
}

#[derive(Default)]
struct BootProperties(OnceCell<Arc<Properties>>);

impl Device {
    /// The properties as they are now.
    pub async fn properties(&self) -> Result<Properties> {
        Ok(Properties::parse(&self.query(command!("getprop")).await?))
    }

    /// The properties as first read on this link, for the `ro.` ones, which cannot change during a boot.
    pub(crate) async fn boot_properties(&self) -> Result<Arc<Properties>> {
        let cache = self.session().await?.state::<BootProperties>();
        cache.0.get_or_try_init(async || self.properties().await.map(Arc::new)).await.cloned()
    }

    /// Whether it is a television, whose apps follow the remote control.
    pub async fn is_tv(&self) -> Result<bool> {
        let properties = self.boot_properties().await?;
        Ok(properties.get("ro.build.characteristics").is_some_and(|kinds| kinds.contains("tv")))
    }

    /// Android's API level, such as 34 for Android 14.
    pub async fn api_level(&self) -> Result<u32> {
        let level = self.boot_properties().await?.get("ro.build.version.sdk").and_then(|level| level.parse().ok());
        level.ok_or_else(|| Error::new(Code::Unsupported, "the device gives no Android API level"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn real_devices_give_their_expected_values() {
        for (file, content) in crate::corpus("getprop") {
            let properties = Properties::parse(&String::from_utf8_lossy(&content));
            for (key, value) in crate::expected("getprop", &file).iter().filter(|(key, _)| key.contains('.')) {
                assert_eq!(properties.get(key), Some(&**value), "{file}: {key}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn values_keep_their_lines_and_brackets(map in prop::collection::btree_map("[a-z.]{1,9}", "[a\\[\\] \n]{0,9}", 0..5), crlf: bool) {
            let text: String = map.iter().map(|(key, value)| format!("[{key}]: [{value}]\n")).collect();
            let text = if crlf { text.replace('\n', "\r\n") } else { text };
            prop_assert_eq!(Properties::parse(&text).0, map);
        }
    }
}
