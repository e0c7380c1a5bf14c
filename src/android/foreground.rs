//! What is in front, and the display that it is on.

use serde::Serialize;

use super::{WindowState, window::activity_record};
use crate::{Code, Device, Error, Result, command};

const TASKS_LISTED: usize = 5;

/// The activity in front and the state of the display. What the device did not say is `None`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Foreground {
    /// The resumed activity, as `package/class`.
    pub resumed: Option<String>,
    /// The top of the activity stack, from the front backwards.
    pub stack: Vec<String>,
    /// `Awake`, `Asleep`, `Dozing` or `Dreaming`.
    pub wakefulness: Option<String>,
    /// Focus, size, rotation and lock.
    pub window: WindowState,
}

/// The display's size in its natural orientation, and its density.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScreenSize {
    /// The panel's pixels.
    pub physical: (u32, u32),
    /// What `wm size` set in its place.
    pub size_override: Option<(u32, u32)>,
    /// The panel's dots per inch.
    pub physical_density: u32,
    /// What `wm density` set in its place.
    pub density_override: Option<u32>,
}

impl Device {
    /// Reads what is in front.
    pub async fn foreground(&self) -> Result<Foreground> {
        let activities = self.query(command!("dumpsys", "activity", "activities"));
        let (activities, wakefulness, window) = tokio::try_join!(activities, self.wakefulness(), self.window_state())?;
        let stack = activities.lines().filter(|line| line.contains("Hist ")).filter_map(activity_record);
        let stack = stack.take(TASKS_LISTED).map(Into::into).collect();
        Ok(Foreground { resumed: resumed(&activities).map(Into::into), stack, wakefulness, window })
    }

    /// `Awake`, `Asleep`, `Dozing` or `Dreaming`, if the device says.
    pub async fn wakefulness(&self) -> Result<Option<String>> {
        Ok(wakefulness(&self.query(command!("dumpsys", "power")).await?).map(Into::into))
    }

    /// Reads the display's size and density.
    pub async fn screen_size(&self) -> Result<ScreenSize> {
        let (size, density) =
            tokio::try_join!(self.query(command!("wm", "size")), self.query(command!("wm", "density")))?;
        let answer = format!("{size}\n{density}");
        ScreenSize::parse(&answer)
            .ok_or_else(|| Error::new(Code::CommandFailed, format!("`wm` gave no size: {answer:?}")))
    }
}

impl Foreground {
    /// The app of the resumed activity.
    pub fn package(&self) -> Option<&str> {
        Some(self.resumed.as_ref().or(self.window.activity.as_ref())?.split_once('/')?.0)
    }
}

/// Each release has its own word. With several windows on show, the first of these names the one on top.
fn resumed(dump: &str) -> Option<&str> {
    let keys = ["ResumedActivity:", "topResumedActivity=", "mFocusedActivity:", "mResumedActivity:"];
    keys.iter().find_map(|key| dump.lines().filter(|line| line.trim_start().starts_with(key)).find_map(activity_record))
}

impl ScreenSize {
    /// The size that apps and taps use.
    pub fn size(&self) -> (u32, u32) {
        self.size_override.unwrap_or(self.physical)
    }

    /// The density that apps use.
    pub fn density(&self) -> u32 {
        self.density_override.unwrap_or(self.physical_density)
    }

    /// The width in density-independent pixels.
    pub fn width_dp(&self) -> u32 {
        self.size().0 * 160 / self.density()
    }

    fn parse(text: &str) -> Option<Self> {
        let value = |key: &str| text.lines().find_map(|line| Some(line.strip_prefix(key)?.trim()));
        let number = |text: &str| text.parse::<u16>().ok().filter(|number| *number > 0).map(u32::from);
        let size = |key| value(key)?.split_once('x').and_then(|(width, height)| number(width).zip(number(height)));
        Some(Self {
            physical: size("Physical size:")?,
            size_override: size("Override size:"),
            physical_density: number(value("Physical density:")?)?,
            density_override: value("Override density:").and_then(number),
        })
    }
}

fn wakefulness(power: &str) -> Option<&str> {
    power.split_whitespace().find_map(|word| word.strip_prefix("mWakefulness="))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_word_of_every_release_is_understood() {
        for key in ["mFocusedActivity: ", "ResumedActivity: ", "mResumedActivity: ", "topResumedActivity="] {
            assert_eq!(resumed(&format!("  {key}ActivityRecord{{1 u0 a.b/.M}} t2}}\r\n")), Some("a.b/.M"));
        }
        if let Some(dump) = crate::corpus("dumpsys-activity").get("emulator-9-activities.txt") {
            let expected = crate::expected("dumpsys-activity", "emulator-9-activities.txt");
            assert_eq!(resumed(&String::from_utf8_lossy(dump)), Some(&*expected["foreground_activity"]));
        }
    }

    #[test]
    fn an_override_wins() {
        let text =
            "Physical size: 1080x2400\r\nOverride size: 720x1600\r\nPhysical density: 420\nOverride density: 320";
        let screen = ScreenSize::parse(text).unwrap();
        assert_eq!((screen.size(), screen.width_dp()), ((720, 1600), 360));
    }

    #[test]
    fn real_power_dumps_give_their_wakefulness() {
        for (file, dump) in crate::corpus("dumpsys-power") {
            let expected = crate::expected("dumpsys-power", &file);
            assert_eq!(wakefulness(&String::from_utf8_lossy(&dump)), Some(&*expected["wakefulness"]), "{file}");
        }
    }
}
