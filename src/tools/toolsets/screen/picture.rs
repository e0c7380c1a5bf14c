//! Screenshots.

use crate::{
    android::screen::{ImageFormat, Region},
    store::{safe_name, unique_name},
    tools::prelude::*,
};

/// Take a screenshot. Prefer adb_ui_dump, which is smaller and has refs.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screencap {
    /// Save the full-size PNG under this name instead
    filename: Option<String>,
    #[schemars(extend("default" = true))]
    inline: bool,
    #[schemars(range(min = 320, max = 4096))]
    max_size: Option<u32>,
    #[serde(default)]
    format: ImageFormat,
    /// "x y w h" in screen pixels, for small print
    crop: Option<String>,
    /// Physical display id
    display: Option<String>,
}

impl Tool for Screencap {
    const SPEC: Spec = Spec::new("adb_screencap", Effect::Read).core();

    async fn run(self, call: &Call) -> Result<Reply> {
        let crop: Option<Region> = self.crop.as_deref().map(str::parse).transpose()?;
        let display = self.display.as_deref().map(str::parse).transpose();
        let display = display.map_err(|_| Error::invalid("`display` must be a display's number"))?;
        let screen = call.device().await?.screen();
        let whole = display.map_or(screen, |id| screen.display(id)).capture().await?;
        let (width, height, blank) = (whole.width(), whole.height(), whole.is_blank());
        let frame = match crop {
            Some(region) => whole.crop(region)?,
            None => whole,
        };
        let warning =
            if blank { "\nIt is blank: the screen is off or its window is protected. Try adb_ui_dump." } else { "" };

        if self.filename.is_some() || !self.inline {
            let name = self.filename.map_or_else(|| unique_name("screen"), |name| safe_name(&name));
            let path = call.store().folder("screenshots")?.join(format!("{}.png", name.trim_end_matches(".png")));
            let (width, height, target) = (frame.width(), frame.height(), path.clone());
            let bytes = crate::offload(move || {
                let png = frame.to_png();
                crate::files::write(&target, &png).map(|()| png.len())
            })
            .await?;
            let text = format!("Saved {width}x{height}, {bytes} bytes, as {}{warning}", path.display());
            let value = json!({"path": path, "bytes": bytes, "width": width, "height": height, "blank": blank});
            return Ok(Reply::new(text, value));
        }
        let settings = call.settings();
        let (side, bytes) = (self.max_size.unwrap_or(settings.screenshot_max_size), settings.screenshot_max_bytes);
        let image = crate::offload(move || frame.encode_within(self.format, side, bytes)).await;
        let text = format!("Image {}x{} of a {width}x{height} screen{warning}", image.width, image.height);
        let value = json!({
            "width": image.width, "height": image.height, "bytes": image.bytes.len(),
            "screenWidth": width, "screenHeight": height, "blank": blank,
        });
        Ok(Reply::new(text, value).with_image(image))
    }
}
