//! Pointing a capture source at a window, and checking that it shows something.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{Obs, POLL, failed};
use crate::{Error, Result, android::screen::Frame};

/// A source takes some frames to find its window, and a scene takes a transition to come on air.
const SETTLING: Duration = Duration::from_secs(5);
/// What holds the choice on Windows and macOS, on X11, and on macOS for a whole application.
const PROPERTIES: [&str; 3] = ["window", "capture_window", "application"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Choice {
    item_name: String,
    item_enabled: bool,
    item_value: Value,
}

impl Obs {
    /// Aims at the one window whose title holds the earliest of `names` that any does, and returns that title.
    pub async fn aim(&mut self, source: &str, names: &[&str]) -> Result<String> {
        // This gives OBS's own words for a source that does not exist.
        self.0.request("GetInputSettings", json!({"inputName": source})).await?;
        let mut seen = 0;
        for property in PROPERTIES {
            let asked = json!({"inputName": source, "propertyName": property});
            let Ok(mut listed) = self.0.request("GetInputPropertiesListPropertyItems", asked).await else { continue };
            let mut choices: Vec<Choice> = serde_json::from_value(listed["propertyItems"].take()).unwrap_or_default();
            choices.retain(|choice| choice.item_enabled);
            // The present choice is listed a second time.
            choices.sort_by_key(|choice| choice.item_value.to_string());
            choices.dedup_by(|a, b| a.item_value == b.item_value);
            seen += choices.len();
            for name in names {
                match choices.iter().filter(|choice| mentions(&choice.item_name, name)).collect::<Vec<_>>()[..] {
                    [] => {}
                    [only] => {
                        let settings = json!({"inputName": source, "inputSettings": {property: only.item_value}});
                        self.0.request("SetInputSettings", settings).await?;
                        return Ok(crate::printable(&only.item_name));
                    }
                    ref several => {
                        let titles: Vec<_> = several.iter().map(|choice| &choice.item_name).collect();
                        return Err(failed(format!("several windows have {name:?} in their titles: {titles:?}"))
                            .with_hint("close all but the one to record"));
                    }
                }
            }
        }
        Err(failed(format!("none of the {seen} windows that {source:?} can capture has {names:?} in its title"))
            .with_hint("the emulator needs a window of its own: not headless, and not inside Android Studio"))
    }

    /// Checks that a source is on air and gives a picture, and returns that.
    pub async fn verify(&mut self, source: &str) -> Result<Frame> {
        let deadline = Instant::now() + SETTLING;
        while self.0.request("GetSourceActive", json!({"sourceName": source})).await?["videoActive"] != true {
            if Instant::now() > deadline {
                return Err(failed(format!("the source {source:?} is not visible in the scene that is on air")));
            }
            sleep(POLL).await;
        }
        self.screenshot(source, json!({"imageWidth": 320, "imageHeight": 180})).await
    }

    /// What a source shows, at its own size.
    pub async fn picture(&mut self, source: &str) -> Result<Frame> {
        self.screenshot(source, json!({})).await
    }

    async fn screenshot(&mut self, source: &str, mut request: Value) -> Result<Frame> {
        (request["sourceName"], request["imageFormat"]) = (source.into(), "png".into());
        let no_picture = |error: Error| failed(format!("{source:?} gives no picture: {}", error.message()));
        let deadline = Instant::now() + SETTLING;
        let shot = loop {
            match self.0.request("GetSourceScreenshot", request.clone()).await {
                Err(_) if Instant::now() < deadline => sleep(POLL).await,
                shot => break shot.map_err(no_picture)?,
            }
        };
        let data = shot["imageData"].as_str().and_then(|url| url.split_once("base64,"));
        let png = data.and_then(|(_, data)| BASE64_STANDARD.decode(data).ok()).unwrap_or_default();
        Frame::from_png(&png).map_err(no_picture)
    }
}

/// Whether a title holds the name whole, so that `Pixel_7` does not find `Pixel_7_Pro`.
fn mentions(title: &str, name: &str) -> bool {
    let continues = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    !name.is_empty()
        && title
            .match_indices(name)
            .any(|(at, _)| !title[..at].ends_with(continues) && !title[at + name.len()..].starts_with(continues))
}
