//! Airplane mode, Wi-Fi, mobile data and location.

use std::{net::SocketAddr, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Namespace::*, POLL, Settings, unless_refused};
use crate::{Client, Code, Command, Device, Error, LinkKind, Output, Result, android::dumpsys::lacks, command};

const AIRPLANE: &str = "airplane_mode_on";
const TIME_TO_REJOIN: Duration = Duration::from_secs(60);

/// A switch that can cut a network link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Radio {
    Airplane,
    Wifi,
    MobileData,
}

impl Radio {
    /// The switch whose state this global setting records.
    pub fn recorded_in(key: &str) -> Option<Self> {
        let keys = [(AIRPLANE, Self::Airplane), ("wifi_on", Self::Wifi), ("mobile_data", Self::MobileData)];
        keys.into_iter()
            .find(|(name, _)| *name == key.trim_end_matches(|c: char| c.is_ascii_digit()))
            .map(|(_, radio)| radio)
    }
}

/// Which sources of location are on. From Android 9 anything but `Off` is `High`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum LocationMode {
    Off,
    Sensors,
    Battery,
    High,
}

/// Airplane mode was switched on and off again. A time, by the device's clock, is `None` if the link was down by then.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Cycle {
    pub on_at: Option<Timestamp>,
    pub off_at: Option<Timestamp>,
    /// Whether it was seen to be on in between.
    pub confirmed_on: bool,
}

impl Client {
    /// Whether setting a switch so may cut the link to a device. In doubt, it may.
    pub async fn would_cut_link(&self, device: &Device, radio: Radio, on: bool) -> Result<bool> {
        if on != (radio == Radio::Airplane) {
            return Ok(false);
        }
        let listed = self.devices().await?;
        if listed.iter().any(|info| info.serial == device.serial() && info.kind != LinkKind::Tcp) {
            return Ok(false);
        }
        let (dialled, addresses) =
            (device.serial().parse::<SocketAddr>().ok(), device.addresses().await.unwrap_or_default());
        let carrier = addresses.iter().find(|address| dialled.is_some_and(|dialled| dialled.ip() == address.ip));
        Ok(match (carrier, radio) {
            (Some(wired), _)
                if ["eth", "en", "rndis", "usb", "ncm"].iter().any(|it| wired.interface.starts_with(it)) =>
            {
                false
            }
            (Some(wireless), Radio::MobileData) => !wireless.is_on_lan(),
            // A name or a tunnel hides the interface, and Android prefers any other network to the cellular one.
            (None, Radio::MobileData) => !addresses.iter().any(|address| address.is_on_lan()),
            _ => true,
        })
    }
}

impl Settings<'_> {
    /// Whether a switch is on.
    pub async fn is_on(&self, radio: Radio) -> Result<bool> {
        let key = match radio {
            Radio::Airplane => AIRPLANE.into(),
            Radio::Wifi => "wifi_on".into(),
            Radio::MobileData => self.mobile_data_key().await?,
        };
        let value = self.read(Global, &key).await?.ok_or_else(|| lacks("settings", &key))?;
        // Wi-Fi has 2 for on in spite of airplane mode, and 3 for off because of it.
        Ok(value == "1" || value == "2")
    }

    /// Sets a switch and waits until it reads so. See [`Client::would_cut_link`].
    pub async fn switch(&self, radio: Radio, on: bool) -> Result<()> {
        let (device, verb) = (self.device, if on { "enable" } else { "disable" });
        if radio == Radio::MobileData {
            device.cellular().require().await?;
        }
        match radio {
            Radio::Airplane => self.switch_airplane(on).await?,
            Radio::Wifi => drop(unless_refused(device.run(command!("svc", "wifi", verb)).await?, "svc")?),
            Radio::MobileData => drop(unless_refused(device.run(command!("svc", "data", verb)).await?, "svc")?),
        }
        device.count_action();
        if self.settle(|| self.is_on(radio), |now| *now == on).await? != on {
            let error = Error::new(
                Code::VerifyFailed,
                format!(
                    "the device took the command to {verb} it, but nothing changed in {} s",
                    super::TIME_TO_SETTLE.min(device.timeout()).as_secs_f32()
                ),
            );
            return Err(error.with_hint("airplane mode, a policy or the maker's build may forbid it"));
        }
        Ok(())
    }

    /// Switches airplane mode on and, after `pause`, off. The device does both, even if the link or this call ends.
    pub async fn cycle_airplane(&self, pause: Duration) -> Result<Cycle> {
        let device = self.device;
        let (actor, modern) = match self.has_airplane_command().await? {
            false if device.api_level().await? >= 24 => (device.as_root().await?, false),
            modern => (device.as_shell(), modern),
        };
        let step = |on| {
            let switch = if modern { airplane_command(on) } else { airplane_setting(on).and(airplane_broadcast(on)) };
            // Its output must not go to a link that may be gone.
            Command::script("{").with("", switch).syntax("; } >/dev/null 2>&1; date +%s")
        };
        let wait =
            command!("sleep", pause.as_secs()).then(Command::script("echo $(settings get global airplane_mode_on)"));
        let script = Command::script("trap '' HUP PIPE").then(step(true)).then(wait).then(step(false));
        let (mut process, mut said) = (actor.spawn(script).await?, Output::default());
        let earliest_end = tokio::time::Instant::now() + pause;
        let patient = device.with_timeout(device.timeout() + pause);
        while let Ok(Some(event)) = patient.within_timeout("the cycle", process.next()).await {
            said.absorb(event)?;
        }
        device.count_action();
        tokio::time::sleep_until(earliest_end).await;
        let text = said.text();
        let lines: Vec<_> = text.lines().collect();
        if lines.get(1).is_some_and(|state| *state != "1") {
            return Err(Error::new(Code::VerifyFailed, "airplane mode did not come on"));
        }
        let rejoined = async {
            while self
                .is_on(Radio::Airplane)
                .await
                .or_else(|error| if error.is_outage() { Ok(true) } else { Err(error) })?
            {
                tokio::time::sleep(POLL).await;
            }
            Ok(())
        };
        device
            .with_timeout_of_at_least(TIME_TO_REJOIN)
            .within_timeout("seeing airplane mode off again", rejoined)
            .await?;
        let time = |at: usize| Timestamp::from_second(lines.get(at)?.parse().ok()?).ok();
        Ok(Cycle { on_at: time(0), off_at: time(2), confirmed_on: lines.len() > 1 })
    }

    /// Sets the location mode, and returns the one that is then in force.
    pub async fn set_location(&self, mode: LocationMode) -> Result<LocationMode> {
        use LocationMode::*;
        let (api, on) = (self.device.api_level().await?, mode != Off);
        let put = |key, value: String| command!("settings", "put", Secure, key, value);
        let provider = |name, on| put("location_providers_allowed", format!("{}{name}", if on { '+' } else { '-' }));
        let change = match api {
            30.. => command!("cmd", "location", "set-location-enabled", on),
            29 => put("location_mode", if on { "3" } else { "0" }.into()),
            _ => {
                provider("gps", matches!(mode, Sensors | High)).and(provider("network", matches!(mode, Battery | High)))
            }
        };
        unless_refused(self.device.run(change).await?, "setting location")?;
        let read = || async {
            if api >= 29 {
                let mode =
                    self.read(Secure, "location_mode").await?.ok_or_else(|| lacks("settings", "location_mode"))?;
                return Ok(if mode == "0" { Off } else { High });
            }
            let allowed = self.read(Secure, "location_providers_allowed").await?.unwrap_or_default();
            Ok([Off, Sensors, Battery, High]
                [usize::from(allowed.contains("gps")) + 2 * usize::from(allowed.contains("network"))])
        };
        match self.settle(read, |now| *now == mode || api >= 29 && (*now != Off) == on).await? {
            now if (now != Off) == on => Ok(now),
            _ => Err(Error::new(Code::VerifyFailed, "the device took the command, but location did not change")),
        }
    }

    /// With two SIM slots, each subscription has its own setting.
    async fn mobile_data_key(&self) -> Result<String> {
        let properties = self.device.boot_properties().await?;
        if matches!(properties.get("persist.radio.multisim.config"), Some("dsds" | "dsda" | "tsts")) {
            let own = format!("mobile_data{}", self.read(Global, "multi_sim_data_call").await?.unwrap_or_default());
            if self.read(Global, &own).await?.is_some() {
                return Ok(own);
            }
        }
        Ok("mobile_data".into())
    }

    async fn has_airplane_command(&self) -> Result<bool> {
        let ask = || self.device.run(command!("cmd", "connectivity", "airplane-mode"));
        Ok(self.device.api_level().await? >= 28
            && matches!(self.device.repeat_if_lost(ask).await?.text().trim(), "enabled" | "disabled"))
    }

    async fn switch_airplane(&self, on: bool) -> Result<()> {
        if self.has_airplane_command().await? {
            return unless_refused(self.device.run(airplane_command(on)).await?, "cmd").map(drop);
        }
        let actor = self.device.as_root().await.unwrap_or_else(|_| self.device.as_shell());
        let before = self.is_on(Radio::Airplane).await?;
        let output = actor.run(airplane_setting(on).and(airplane_broadcast(on))).await?;
        if output.text().contains("Broadcast completed") {
            return Ok(());
        }
        // Without the broadcast the radios stay as they were, and the setting would lie.
        self.write(Global, AIRPLANE, if before { "1" } else { "0" }).await?;
        let why = format!(
            "airplane mode is unchanged, since its broadcast needs root here: {}",
            output.failure("am").message()
        );
        Err(Error::new(Code::RootRequired, why).with_hint("switch it in the quick settings"))
    }
}

fn airplane_command(on: bool) -> Command {
    command!("cmd", "connectivity", "airplane-mode", if on { "enable" } else { "disable" })
}

fn airplane_setting(on: bool) -> Command {
    command!("settings", "put", Global, AIRPLANE, u8::from(on))
}

fn airplane_broadcast(on: bool) -> Command {
    command!("am", "broadcast", "-a", "android.intent.action.AIRPLANE_MODE", "--ez", "state", on)
}
