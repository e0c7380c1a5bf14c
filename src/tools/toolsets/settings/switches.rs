//! Radios, the screen, and rebooting.

use std::time::Duration;

use crate::{
    android::settings::{LocationMode, Orientation, Radio, ScreenAction},
    tools::prelude::*,
};

/// Switching off the radio that carries the link is destructive.
pub(super) async fn link_guard(call: &Call, radio: Radio, on: bool) -> Result<Intent> {
    Ok(match call.client().would_cut_link(call.device().await?, radio, on).await? {
        true => Intent::new(Effect::Destructive)
            .noting("If this radio carries the ADB link, as it seems to, contact will be lost until someone switches it back on the device."),
        false => Intent::new(Effect::Write),
    })
}

async fn switch(call: &Call, radio: Radio, on: bool) -> Result<Reply> {
    call.device().await?.settings().switch(radio, on).await.map_err(|error| match call.effect() {
        Effect::Destructive if error.is_outage() => error
            .context("the switch could not be read back")
            .with_hint("it has most likely cut the link. Switch it back on the device, or attach a cable"),
        _ => error,
    })?;
    Ok(Reply::new(if on { "It is on." } else { "It is off." }, json!({"enabled": on})))
}

macro_rules! radio_tool {
    ($(#[$doc:meta])* $tool:ident, $name:literal, $radio:expr) => {
        $(#[$doc])*
        #[derive(Deserialize, JsonSchema)]
        pub struct $tool {
            enabled: bool,
        }

        impl Tool for $tool {
            const SPEC: Spec = Spec::new($name, Effect::Destructive).or_just(Effect::Write);

            async fn intent(&self, call: &Call) -> Result<Intent> {
                link_guard(call, $radio, self.enabled).await
            }

            async fn run(self, call: &Call) -> Result<Reply> {
                switch(call, $radio, self.enabled).await
            }
        }
    };
}

radio_tool!(
    /// Switch airplane mode on or off.
    AirplaneMode, "adb_airplane_mode", Radio::Airplane
);
radio_tool!(
    /// Switch Wi-Fi on or off.
    Wifi, "adb_wifi", Radio::Wifi
);
radio_tool!(
    /// Switch mobile data on or off.
    MobileData, "adb_mobile_data", Radio::MobileData
);

/// Switch airplane mode on and off again, so that the modem registers anew. The device finishes it even if the link drops.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AirplaneCycle {
    #[schemars(range(min = 1, max = 60), extend("default" = 3))]
    delay_seconds: u64,
}

impl Tool for AirplaneCycle {
    const SPEC: Spec = Spec::new("adb_airplane_cycle", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let cycle = call.device().await?.settings().cycle_airplane(Duration::from_secs(self.delay_seconds)).await?;
        let verdict = match cycle.confirmed_on {
            true => "Airplane mode was on, and is off again.",
            false => "Airplane mode is off. The link dropped meanwhile, so it was not seen on.",
        };
        Ok(Reply::facts(verdict, cycle))
    }
}

/// Set the location mode. From Android 10 there is only off and high.
#[derive(Deserialize, JsonSchema)]
pub struct Location {
    mode: LocationMode,
}

impl Tool for Location {
    const SPEC: Spec = Spec::new("adb_location", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mode = call.device().await?.settings().set_location(self.mode).await?;
        Ok(Reply::facts("", json!({"enabled": mode != LocationMode::Off, "mode": mode})))
    }
}

/// Wake, sleep, lock or unlock the screen.
#[derive(Deserialize, JsonSchema)]
pub struct Screen {
    action: ScreenAction,
    /// For unlock. It is tried once
    pin: Option<String>,
}

impl Tool for Screen {
    const SPEC: Spec = Spec::new("adb_screen", Effect::Write).secrets(&["pin"]);

    async fn run(self, call: &Call) -> Result<Reply> {
        let pin = self.pin.filter(|pin| !pin.is_empty());
        Ok(Reply::facts("", call.device().await?.settings().screen(self.action, pin.as_deref()).await?))
    }
}

/// Read the display's rotation, or lock or free it.
#[derive(Deserialize, JsonSchema)]
pub struct Orient {
    action: Access,
    orientation: Option<Orientation>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Access {
    Get,
    Set,
}

impl Tool for Orient {
    const SPEC: Spec = Spec::new("adb_orientation", Effect::Write).or_just(Effect::Read);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(Intent::either(self.action == Access::Set, Effect::Write, Effect::Read))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let settings = call.device().await?.settings();
        let rotation = match (self.action, self.orientation) {
            (Access::Get, _) => settings.rotation().await?,
            (Access::Set, Some(orientation)) => settings.orient(orientation).await?,
            (Access::Set, None) => return Err(Error::invalid("set needs `orientation`")),
        };
        Ok(Reply::facts("", rotation))
    }
}

/// Reboot the device. Wait for it with adb_wait_for.
#[derive(Deserialize, JsonSchema)]
pub struct Reboot {
    #[serde(default)]
    mode: Boot,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Boot {
    #[default]
    Normal,
    Recovery,
    Bootloader,
}

impl Tool for Reboot {
    const SPEC: Spec = Spec::new("adb_reboot", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let target = ["", "recovery", "bootloader"][self.mode as usize].parse()?;
        call.device().await?.reboot(&target).await?;
        Ok(Reply::new("The device has dropped the link to reboot.", json!({"mode": self.mode})))
    }
}
