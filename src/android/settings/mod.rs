//! Android's settings and switches. Every change is read back.

mod display;
mod radios;
mod state;

use std::{collections::BTreeMap, fmt, time::Duration};

use serde::{Deserialize, Serialize};

pub use self::{
    display::{Orientation, Rotation, ScreenAction, ScreenPower},
    radios::{Cycle, LocationMode, Radio},
    state::{Difference, Restored, State, StateChanges},
};
use super::{dumpsys::lacks, names::checked_name};
use crate::{Code, Device, Error, Output, Result, command};

const POLL: Duration = Duration::from_millis(200);
const TIME_TO_SETTLE: Duration = Duration::from_secs(10);

checked_name!(
    /// The name of a setting, such as `screen_off_timeout`.
    SettingKey,
    "a setting's name, such as screen_off_timeout",
    |text| (1..=512).contains(&text.len()) && !text.starts_with('-') && !text.contains(|c: char| c == '=' || c.is_whitespace() || c.is_control())
);

/// One of the three tables of settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Namespace {
    System,
    Secure,
    Global,
}

impl fmt::Display for Namespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The settings of one device. See [`Device::settings`].
#[derive(Debug, Clone, Copy)]
pub struct Settings<'a> {
    device: &'a Device,
}

impl Device {
    /// Reads and changes settings and switches.
    pub fn settings(&self) -> Settings<'_> {
        Settings { device: self }
    }
}

/// Whether changing this setting can end debugging, lock the user out, let others watch, or change the device's identity.
pub fn is_protected(key: &str) -> bool {
    const PARTS: &str = "adb development android_id bluetooth_addr provision setup_complete setup_wizard setupwizard \
                         user_setup lockscreen lock_screen lock_pattern lock_biometric boot_count secure_frp \
                         proxy private_dns enabled_accessibility enabled_notification input_method package_verifier";
    let key = key.to_lowercase();
    PARTS.split(' ').any(|part| key.match_indices(part).any(|(at, _)| !key[..at].ends_with(char::is_alphabetic)))
}

impl Settings<'_> {
    /// A setting's value, or `None` if it is unset. Android cannot tell that from the text `null`.
    pub async fn get(&self, namespace: Namespace, key: &SettingKey) -> Result<Option<String>> {
        self.read(namespace, key).await
    }

    /// Changes a setting, and returns its earlier value.
    pub async fn put(&self, namespace: Namespace, key: &SettingKey, value: &str) -> Result<Option<String>> {
        let before = self.read(namespace, key).await?;
        self.write(namespace, key, value).await.and(Ok(before))
    }

    /// Every setting that has a value.
    pub async fn list(&self, namespace: Namespace) -> Result<BTreeMap<String, String>> {
        let listed = parse_list(&self.answer(command!("settings", "list", namespace)).await?);
        Some(listed).filter(|all| !all.is_empty()).ok_or_else(|| lacks("settings list", "settings"))
    }

    async fn read(&self, namespace: Namespace, key: &str) -> Result<Option<String>> {
        let answer = self.answer(command!("settings", "get", namespace, key)).await?;
        let value = answer.strip_suffix('\n').ok_or_else(|| lacks("settings get", "answer"))?;
        Ok((value != "null").then(|| value.into()))
    }

    async fn write(&self, namespace: Namespace, key: &str, value: &str) -> Result<()> {
        unless_refused(self.device.run(command!("settings", "put", namespace, key, value)).await?, "settings")?;
        self.device.count_action();
        match self.read(namespace, key).await?.as_deref().unwrap_or("null") {
            now if now == value => Ok(()),
            now => {
                Err(Error::new(Code::VerifyFailed, format!("{namespace} {key} was written, but reads back as {now:?}")))
            }
        }
    }

    async fn answer(&self, command: crate::Command) -> Result<String> {
        let output = self.device.repeat_if_lost(|| self.device.run(command.clone())).await?.checked("settings")?;
        // Before Android 8 it exits 0 when the provider fails.
        match [output.text(), output.error_text()].iter().any(|it| it.starts_with("Error while accessing")) {
            true => Err(output.failure("settings")),
            false => Ok(output.text().into()),
        }
    }

    /// Switches take effect later. Reads until `holds`, or for a while, and returns the last reading.
    async fn settle<T, F: Future<Output = Result<T>>>(
        &self,
        read: impl Fn() -> F,
        holds: impl Fn(&T) -> bool,
    ) -> Result<T> {
        self.settle_within(TIME_TO_SETTLE, read, holds).await
    }

    async fn settle_within<T, F: Future<Output = Result<T>>>(
        &self,
        limit: Duration,
        read: impl Fn() -> F,
        holds: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let deadline = tokio::time::Instant::now() + limit.min(self.device.timeout());
        loop {
            let reading = read().await?;
            if holds(&reading) || tokio::time::Instant::now() >= deadline {
                return Ok(reading);
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

/// For commands that print a Java exception and exit 0.
fn unless_refused(output: Output, program: &str) -> Result<Output> {
    let threw = [output.text(), output.error_text()].iter().any(|said| said.contains("Exception"));
    if threw { Err(output.failure(program)) } else { output.checked(program) }
}

/// A line that does not start with `key=` continues the value before it.
fn parse_list(text: &str) -> BTreeMap<String, String> {
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in text.lines() {
        let is_key = |key: &str| key.parse::<SettingKey>().is_ok() && !key.starts_with(['<', '{', '[', '"']);
        match (line.split_once('=').filter(|(key, _)| is_key(key)), entries.last_mut()) {
            (Some((key, value)), _) => entries.push((key.into(), value.into())),
            (None, Some((_, value))) => value.extend(["\n", line]),
            (None, None) => {}
        }
    }
    entries.into_iter().filter(|(_, value)| value != "null").collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn protection_goes_by_whole_words() {
        for key in
            ["adb_enabled", "ADB_wifi_enabled", "device_provisioned", "lockscreen.disabled", "Phenotype_boot_count"]
        {
            assert!(is_protected(key), "{key}");
        }
        assert!(is_protected("http_proxy") && is_protected("enabled_accessibility_services"));
        assert!(!is_protected("broadband_mode") && !is_protected("screen_off_timeout"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn values_keep_their_lines_and_equals_signs(map in prop::collection::btree_map("[a-z_.]{1,9}", "[a= ]{0,5}(\n <b c=d>)?", 0..5)) {
            prop_assert_eq!(parse_list(&map.iter().map(|(key, value)| format!("{key}={value}\n")).collect::<String>()), map);
        }
    }
}
