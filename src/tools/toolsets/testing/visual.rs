//! Comparing the screen with a saved picture.

use crate::{
    Device,
    android::{
        Bounds, Point,
        screen::{Blank, Difference, Frame},
    },
    counted, files,
    store::{Saved, ScreenshotBaseline, unique_name},
    tools::prelude::*,
};

/// Save the screen as a named baseline for visual regression. One that it replaces is kept as a backup.
#[derive(Deserialize, JsonSchema)]
pub struct Baseline {
    #[schemars(length(min = 1, max = 100))]
    name: String,
}

impl Tool for Baseline {
    const SPEC: Spec = Spec::new("adb_screenshot_baseline", Effect::Write).with_result_handle();

    async fn run(self, call: &Call) -> Result<Reply> {
        let (device, baselines) = (call.device().await?, call.store().screenshot_baselines());
        let (saved, backup) = baselines.save(&self.name, device.serial(), capture(device).await?).await?;
        let mut value = described(&saved);
        value["path"] = json!(baselines.picture(&saved.content));
        backup.into_iter().for_each(|backup| value["backup"] = json!(backup));
        Ok(Reply::facts("Saved the baseline", value))
    }
}

/// Compare the screen with a baseline, pixel by pixel. A mismatch keeps the new picture.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    baseline: String,
    /// About 1 absorbs a ticking clock
    #[schemars(range(min = 0, max = 100), extend("default" = 0))]
    tolerance_percent: f64,
}

impl Tool for Diff {
    const SPEC: Spec = Spec::new("adb_screenshot_diff", Effect::Read).with_result_handle();

    async fn run(self, call: &Call) -> Result<Reply> {
        let baselines = call.store().screenshot_baselines();
        let Saved { id, content: baseline, .. } = baselines.get(&self.baseline).await?;
        let (old, frame) = tokio::try_join!(baselines.read(&baseline), async { capture(call.device().await?).await })?;
        let size = format!("{}x{}", frame.width(), frame.height());
        let (difference, new) = crate::offload(move || match frame.to_png() {
            new if new == old => Ok((Some(Difference::default()), new)),
            new => Frame::from_png(&old).map(|old| (old.difference(&frame), new)),
        })
        .await?;

        let matches = difference.is_some_and(|it| it.changed_percent <= self.tolerance_percent);
        let mut value = difference.map_or(json!({}), |it| json!(it));
        let detail = match difference {
            None => format!("the screen is {size}, and the baseline {}x{}", baseline.width, baseline.height),
            Some(Difference { bounding_box: None, .. }) => "no pixel differs".into(),
            Some(Difference { changed_pixels, changed_percent, bounding_box: Some(area) }) => {
                let (top, bottom) = (area.y, area.y + area.height - 1);
                value["verticalSpan"] = json!({"top": top, "bottom": bottom});
                let area =
                    format!("{}x{} at ({}, {}), rows {top} to {bottom}", area.width, area.height, area.x, area.y);
                format!("{} changed ({changed_percent:.4}%), within {area}", counted(changed_pixels as usize, "pixel"))
            }
        };
        let mut text = format!("{}: {detail}", if matches { "Match" } else { "Mismatch" });
        value["match"] = matches.into();
        if let Some(area) = difference.and_then(|it| it.bounding_box) {
            let bars = call.device().await?.window_state().await.unwrap_or_default().bars;
            let corners = [(area.x, area.y), (area.x + area.width - 1, area.y + area.height - 1)];
            let is_in = |bar: &Bounds| corners.iter().all(|&(x, y)| bar.contains(Point { x: x as i32, y: y as i32 }));
            match (matches, bars.iter().any(is_in)) {
                (true, _) => text += &format!(", which is within the tolerance of {}%", self.tolerance_percent),
                (false, true) => {
                    text += ". Only a system bar changed, as its clock does; tolerancePercent 1 allows for that"
                }
                (false, false) => {}
            }
        }
        if !matches {
            let path = call.store().folder("screenshots")?.join(unique_name(&id) + ".png");
            text += &format!("\nThe new picture is {}", path.display());
            value["capture"] = json!(path);
            crate::offload(move || files::write(&path, &new)).await?;
        }
        Ok(Reply::new(text, value).attention_if(!matches))
    }
}

/// List the screenshot baselines.
#[derive(Deserialize, JsonSchema)]
pub struct History {}

impl Tool for History {
    const SPEC: Spec = Spec::new("adb_screenshot_history", Effect::Read).without_device().with_result_handle();

    async fn run(self, call: &Call) -> Result<Reply> {
        let baselines = call.store().screenshot_baselines();
        let (mut listing, mut sound) = (baselines.shelf().list().await?, Vec::new());
        for saved in &listing.records {
            match baselines.read(&saved.content).await {
                Ok(_) => sound.push(described(saved)),
                Err(error) => listing.damaged.push(format!("{}: {}", saved.id, error.message())),
            }
        }
        let verdict = format!("{}, {} damaged", counted(sound.len(), "baseline"), listing.damaged.len());
        Ok(Reply::facts(verdict, json!({"baselines": sound, "damaged": listing.damaged})))
    }
}

fn described(Saved { id, time, serial, content, .. }: &Saved<ScreenshotBaseline>) -> serde_json::Value {
    let (ScreenshotBaseline { width, height, bytes, sha256 }, time) = (content, format!("{time:.0}"));
    json!({"name": id, "width": width, "height": height, "bytes": bytes, "device": serial, "time": time, "sha256": sha256})
}

/// A picture that is evidence. Any two screens that are off or protected would match.
pub(super) async fn capture(device: &Device) -> Result<Frame> {
    let frame = device.screen().capture().await?;
    match if frame.is_blank() { device.screen().why_blank().await } else { Blank::Unexplained } {
        Blank::Unexplained => Ok(frame),
        cause => {
            Err(Error::new(Code::VerifyFailed, format!("the picture is blank: {cause}")).with_hint(cause.remedy()))
        }
    }
}
