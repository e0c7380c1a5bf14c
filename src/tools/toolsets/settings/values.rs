//! Single settings.

use super::switches::link_guard;
use crate::{
    android::settings::{Namespace, Radio, SettingKey, is_protected},
    tools::prelude::*,
};

/// Read one setting. An unset one is null.
#[derive(Deserialize, JsonSchema)]
pub struct Get {
    namespace: Namespace,
    key: SettingKey,
}

impl Tool for Get {
    const SPEC: Spec = Spec::new("adb_settings_get", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", json!({"value": call.device().await?.settings().get(self.namespace, &self.key).await?})))
    }
}

/// Change one setting, and read it back.
#[derive(Deserialize, JsonSchema)]
pub struct Put {
    namespace: Namespace,
    key: SettingKey,
    value: String,
}

impl Tool for Put {
    const SPEC: Spec = Spec::new("adb_settings_put", Effect::Destructive).or_just(Effect::Write);

    async fn intent(&self, call: &Call) -> Result<Intent> {
        if is_protected(&self.key) {
            return Ok(Intent::new(Effect::Destructive)
                .noting("This setting guards debugging, the lock screen or the device's identity."));
        }
        match Radio::recorded_in(&self.key) {
            Some(radio) => {
                link_guard(call, radio, if radio == Radio::Airplane { self.value != "0" } else { self.value == "1" })
                    .await
            }
            None => Ok(Intent::new(Effect::Write)),
        }
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let old = call.device().await?.settings().put(self.namespace, &self.key, &self.value).await?;
        Ok(Reply::facts("Set.", json!({"old": old, "new": self.value})))
    }
}
