//! Waking, locking and turning the screen.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Namespace::System, Settings};
use crate::{
    Code, Error, Result,
    android::{Point, dumpsys::lacks, input::Key},
    command,
};

const SWIPE: Duration = Duration::from_millis(200);
/// Long enough for the lock screen to slide away, or for its keypad to come up.
const ANIMATION: Duration = Duration::from_secs(1);

/// What to do with the screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum ScreenAction {
    Wake,
    Sleep,
    Toggle,
    Lock,
    Unlock,
}

/// Whether the screen is on, and whether the lock screen is showing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct ScreenPower {
    pub awake: bool,
    pub locked: Option<bool>,
}

/// How the screen is held.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Orientation {
    Portrait,
    Landscape,
    ReversePortrait,
    ReverseLandscape,
    Auto,
}

/// The display as it is really turned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Rotation {
    /// Never `Auto`.
    pub orientation: Orientation,
    /// Quarter turns from the natural orientation.
    pub rotation: u8,
    /// Whether the sensor is ignored.
    pub locked: Option<bool>,
}

impl Settings<'_> {
    /// Whether the screen is on and locked.
    pub async fn screen_power(&self) -> Result<ScreenPower> {
        let (wakefulness, window) = tokio::try_join!(self.device.wakefulness(), self.device.window_state())?;
        let awake = wakefulness.ok_or_else(|| lacks("dumpsys power", "wakefulness"))? == "Awake";
        Ok(ScreenPower { awake, locked: window.locked })
    }

    /// Acts on the screen and checks the outcome. `pin` is tried once, and only on a lock screen that is surely showing.
    pub async fn screen(&self, action: ScreenAction, pin: Option<&str>) -> Result<ScreenPower> {
        use ScreenAction::*;
        if pin.is_some_and(|pin| !(1..=128).contains(&pin.len()) || !pin.chars().all(|c| c.is_ascii_alphanumeric())) {
            return Err(Error::invalid("the PIN may hold only letters and digits"));
        }
        let (key, awake) = match action {
            Wake | Unlock => (Key::WAKEUP, true),
            Sleep | Lock => (Key::SLEEP, false),
            Toggle => (Key::POWER, !self.screen_power().await?.awake),
        };
        self.device.input().press(&[key]).await?;
        let done = |now: &ScreenPower| now.awake == awake && (action != Lock || now.locked == Some(true));
        let now = self.settle(|| self.screen_power(), done).await?;
        if now.awake != awake {
            return Err(Error::new(
                Code::VerifyFailed,
                format!("the screen is still {}", if awake { "off" } else { "on" }),
            ));
        } else if !done(&now) {
            let error = Error::new(Code::VerifyFailed, "the screen is off, but no lock screen shows");
            return Err(error.with_hint("the device may have no screen lock, or lock only after a delay"));
        }
        if action == Unlock && now.locked != Some(false) { self.unlock(pin).await } else { Ok(now) }
    }

    async fn unlock(&self, pin: Option<&str>) -> Result<ScreenPower> {
        let (device, input) = (self.device, self.device.input());
        let is_open = |now: &ScreenPower| now.locked == Some(false);
        if device.api_level().await? >= 23 {
            device.run(command!("wm", "dismiss-keyguard")).await?;
            device.count_action();
        }
        let mut now = self.settle_within(ANIMATION * 2, || self.screen_power(), is_open).await?;
        let mut typed = false;
        if let Some(pin) = pin.filter(|_| now.locked == Some(true)) {
            let (width, height) = device.window_state().await?.size.ok_or_else(|| lacks("dumpsys window", "size"))?;
            let at = |fifths| Point::from((width as i32 / 2, height as i32 * fifths / 5));
            input.swipe(at(4), at(1), SWIPE).await?;
            tokio::time::sleep(ANIMATION).await;
            // The swipe alone may have opened it, and then the PIN would go to an app.
            now = self.screen_power().await?;
            if now.locked == Some(true) {
                input
                    .text(pin)
                    .await
                    .map_err(|error| Error::new(error.code(), error.message().replace(pin, "[PIN]")))?;
                // Some devices open at the last digit.
                if self.screen_power().await?.locked == Some(true) {
                    input.press(&[Key::ENTER]).await?;
                }
                (now, typed) = (self.settle(|| self.screen_power(), is_open).await?, true);
            }
        }
        let (why, hint) = match now.locked {
            Some(false) => return Ok(now),
            Some(true) if typed => ("it is still locked after the PIN", "do not guess: wrong tries can wipe a device"),
            Some(true) => ("it is still locked", "give its `pin`"),
            None => ("the device does not say whether it is locked, so no PIN was typed", "look at a screenshot"),
        };
        Err(Error::new(Code::VerifyFailed, why).with_hint(hint))
    }

    /// The display's real rotation, and its lock.
    pub async fn rotation(&self) -> Result<Rotation> {
        Ok(self.rotation_and_offset().await?.0)
    }

    /// Whether the sensor is ignored, if the device says.
    pub async fn rotation_is_locked(&self) -> Result<Option<bool>> {
        Ok(self.read(System, "accelerometer_rotation").await?.map(|follows| follows == "0"))
    }

    /// Locks the display in an orientation, or frees it. An app with a fixed orientation still wins, which is an error.
    pub async fn orient(&self, orientation: Orientation) -> Result<Rotation> {
        if orientation == Orientation::Auto {
            self.write(System, "accelerometer_rotation", "1").await?;
            return self.rotation().await;
        }
        let turns = (orientation as u8 + 4 - self.rotation_and_offset().await?.1) % 4;
        self.write(System, "accelerometer_rotation", "0").await?;
        self.write(System, "user_rotation", &turns.to_string()).await?;
        match self.settle_within(ANIMATION * 3, || self.rotation(), |now| now.orientation == orientation).await? {
            now if now.orientation == orientation => Ok(now),
            now => Err(Error::new(
                Code::VerifyFailed,
                format!("the lock is set, but the display is still at {} degrees", u16::from(now.rotation) * 90),
            )
            .with_hint("the app in front has a fixed orientation; apps that can turn will follow the lock")),
        }
    }

    /// With the quarter turns by which the natural orientation lies after portrait.
    async fn rotation_and_offset(&self) -> Result<(Rotation, u8)> {
        use Orientation::*;
        let (window, locked) = tokio::try_join!(self.device.window_state(), self.rotation_is_locked())?;
        let (rotation, (width, height)) =
            window.rotation.zip(window.size).ok_or_else(|| lacks("dumpsys window", "rotation"))?;
        let offset = u8::from(if rotation % 2 == 0 { width > height } else { height > width });
        let orientation =
            [Portrait, Landscape, ReversePortrait, ReverseLandscape][usize::from((rotation % 4 + offset) % 4)];
        Ok((Rotation { orientation, rotation, locked }, offset))
    }
}
