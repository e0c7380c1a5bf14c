//! What a device is, and how it is now.

use crate::{printable, tools::prelude::*};

/// Read the maker, model, Android version, build, screen and memory.
#[derive(Deserialize, JsonSchema)]
pub struct DeviceInfo {}

impl Tool for DeviceInfo {
    const SPEC: Spec = Spec::new("adb_device_info", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", call.device().await?.describe().await?))
    }
}

/// Read one system property, or all.
#[derive(Deserialize, JsonSchema)]
pub struct Getprop {
    key: Option<String>,
}

impl Tool for Getprop {
    const SPEC: Spec = Spec::new("adb_getprop", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let key = self.key.filter(|key| !key.is_empty());
        if let Some(key) =
            key.as_ref().filter(|key| !key.chars().all(|c| c.is_ascii_alphanumeric() || "._-@:".contains(c)))
        {
            return Err(Error::invalid(format!("{key:?} is not a property's name, such as ro.product.model")));
        }
        let properties = call.device().await?.properties().await?;
        let Some(key) = key else {
            let lines: Vec<_> = properties.iter().map(|(key, value)| printable(&format!("{key}={value}"))).collect();
            return Ok(Reply::new(lines.join("\n"), json!({"properties": properties})));
        };
        let value = properties.get(&key);
        let text = value.map_or(format!("{key} is not set."), |value| format!("{key}={}", printable(value)));
        Ok(Reply::new(text, json!({"key": key, "value": value})))
    }
}

/// Read battery, cellular type, Wi-Fi, wakefulness, rotation and the app in front, at once.
#[derive(Deserialize, JsonSchema)]
pub struct DeviceState {}

impl Tool for DeviceState {
    const SPEC: Spec = Spec::new("adb_device_state", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", call.device().await?.health().status().await?))
    }
}
