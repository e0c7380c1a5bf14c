//! Screenshots.

use std::path::PathBuf;

use crate::{
    android::screen::{Blank, Encoded, Frame, ImageFormat, Region, Screen, Viewport},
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
        let (whole, mut shot) = match call.device().await?.vega().await? {
            Some(vega) => {
                let (frame, backend) = crate::tools::vega::capture(call, vega).await?;
                (frame.clone(), Shot { backend: Some(backend), ..Shot::of(&frame, None) })
            }
            None => Shot::take(display.map_or(screen, |id| screen.display(id))).await?,
        };
        let frame = crop.map_or(Ok(whole.clone()), |region| whole.crop(region))?;
        drop(whole);
        shot.crop = crop;

        if self.filename.is_some() || !self.inline {
            let (width, height) = (frame.width(), frame.height());
            let (path, bytes) = save(call, self.filename, "png", move || frame.to_png()).await?;
            let text = format!("Saved {width}x{height}, {bytes} bytes, as {}{}", path.display(), shot.warning())
                + &shot.origin();
            let value = json!({"path": path, "bytes": bytes, "width": width, "height": height, "blank": shot.blank});
            return Ok(Reply::new(text, value));
        }
        let image = within_budget(call, frame, self.format, self.max_size).await;
        let (origin, backend) = (shot.origin(), shot.backend);
        let reply = shot.reply(call, image, &origin, json!({"backend": backend})).await?;
        if display.is_some() {
            // Touches go to the display that is on, which this may not be.
            call.seen().await?.picture.lock().take();
        }
        Ok(reply)
    }
}

/// Take a screenshot as a small JPEG of a chosen scale and quality, and save it too.
#[derive(Deserialize, JsonSchema)]
pub struct ScreenshotCompressed {
    #[schemars(range(min = 10, max = 100), extend("default" = 50))]
    quality: u8,
    #[schemars(range(min = 0.1, max = 1), extend("default" = 0.5))]
    scale: f64,
    filename: Option<String>,
}

impl Tool for ScreenshotCompressed {
    const SPEC: Spec = Spec::new("adb_screenshot_compressed", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (whole, shot) = Shot::take(call.device().await?.screen()).await?;
        let raw_bytes = whole.pixels().len();
        let (frame, jpeg) = crate::offload(move || {
            let frame = whole.scale(self.scale);
            (frame.clone(), frame.to_jpeg(self.quality))
        })
        .await;
        let (width, height, file) = (frame.width(), frame.height(), jpeg.clone());
        let (path, bytes) = save(call, self.filename, "jpg", move || file).await?;
        let settings = call.settings();
        let image = match width.max(height) <= settings.screenshot_max_size && bytes <= settings.screenshot_max_bytes {
            true => Encoded { format: ImageFormat::Jpeg, width, height, bytes: jpeg },
            false => within_budget(call, frame, ImageFormat::Jpeg, None).await,
        };
        let text = format!("\nSaved {width}x{height}, {bytes} bytes from {raw_bytes} of pixels, as {}", path.display());
        shot.reply(call, image, &text, json!({"path": path, "savedBytes": bytes, "rawBytes": raw_bytes})).await
    }
}

/// Take a screenshot with a box and a ref drawn on each element, and list the refs.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScreencapAnnotated {
    #[schemars(extend("default" = true))]
    clickable_only: bool,
    filename: Option<String>,
}

impl Tool for ScreencapAnnotated {
    const SPEC: Spec = Spec::new("adb_screencap_annotated", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        // The tree comes first: reading it waits for the screen to come to rest.
        let snapshot = device.ui().snapshot().await;
        let (mut frame, shot) = Shot::take(device.screen()).await?;
        call.shows(snapshot.as_ref().ok()).await?;
        let legend = match &snapshot {
            Ok(snapshot) => snapshot.to_text(self.clickable_only),
            Err(error) => format!("Nothing is marked, since {}.", error.message()),
        };
        if let Ok(snapshot) = snapshot.clone() {
            frame = crate::offload(move || {
                snapshot.annotate(&frame, snapshot.listed().filter(|node| node.is_control() || !self.clickable_only))
            })
            .await?;
        }
        let original = frame.clone();
        let saving = save(call, self.filename, "png", move || original.to_png());
        let (saved, image) = tokio::join!(saving, within_budget(call, frame, ImageFormat::Jpeg, None));
        let path = saved?.0;
        let text = format!("\nSaved as {}\n{legend}", path.display());
        shot.reply(call, image, &text, json!({"path": path, "screen": snapshot.ok()})).await
    }
}

/// What is known of a capture, without its pixels.
struct Shot {
    captured: (u32, u32),
    crop: Option<Region>,
    blank: Option<Blank>,
    /// What took it, where that was not Android.
    backend: Option<&'static str>,
}

impl Shot {
    async fn take(screen: Screen<'_>) -> Result<(Frame, Self)> {
        let frame = match screen.capture().await {
            // Through Android 13 a protected window fails the capture instead of blacking it out.
            Err(error) if matches!(error.code(), Code::CommandFailed | Code::PermissionDenied) => {
                return Err(match screen.why_blank().await {
                    Blank::Unexplained => error,
                    cause => Error::new(Code::PermissionDenied, format!("there is no picture: {cause}"))
                        .with_hint(cause.remedy()),
                });
            }
            captured => captured?,
        };
        let blank = if frame.is_blank() { Some(screen.why_blank().await) } else { None };
        let shot = Self::of(&frame, blank);
        Ok((frame, shot))
    }

    fn of(frame: &Frame, blank: Option<Blank>) -> Self {
        Self { captured: (frame.width(), frame.height()), crop: None, blank, backend: None }
    }

    fn origin(&self) -> String {
        self.backend.map(|backend| format!("\nTaken by {backend}.")).unwrap_or_default()
    }

    fn warning(&self) -> String {
        self.blank.map(|cause| format!("\nIt is blank: {cause}. Next: {}.", cause.remedy())).unwrap_or_default()
    }

    /// Sends the image, and notes where it lies on the screen for points in image space.
    async fn reply(self, call: &Call, image: Encoded, more: &str, mut value: serde_json::Value) -> Result<Reply> {
        let Self { captured, crop, blank, .. } = self;
        let picture = (image.width, image.height);
        *call.seen().await?.picture.lock() = Some(Viewport { captured, crop, picture });
        let part = crop.map(|it| format!("{}x{} at ({}, {}) of ", it.width, it.height, it.x, it.y)).unwrap_or_default();
        let next = match blank {
            Some(_) => self.warning(),
            None => " To touch a point of it, give adb_input space=image.".into(),
        };
        let ((width, height), bytes) = (picture, image.bytes.len());
        let text = format!(
            "Image {width}x{height} of {part}a {}x{} screen, {bytes} bytes.{next}{more}",
            captured.0, captured.1
        );
        (value["width"], value["height"], value["bytes"]) =
            (picture.0.into(), picture.1.into(), image.bytes.len().into());
        (value["screenWidth"], value["screenHeight"], value["blank"]) =
            (captured.0.into(), captured.1.into(), json!(blank));
        Ok(Reply::new(text, value).with_image(image))
    }
}

async fn within_budget(call: &Call, frame: Frame, format: ImageFormat, side: Option<u32>) -> Encoded {
    let (side, bytes) = (side.unwrap_or(call.settings().screenshot_max_size), call.settings().screenshot_max_bytes);
    crate::offload(move || frame.encode_within(format, side, bytes)).await
}

/// Writes a file among the screenshots, and returns its path and length.
async fn save(
    call: &Call,
    name: Option<String>,
    extension: &str,
    encode: impl FnOnce() -> Vec<u8> + Send + 'static,
) -> Result<(PathBuf, usize)> {
    let (name, ending) = (name.map_or_else(|| unique_name("screen"), |name| safe_name(&name)), format!(".{extension}"));
    let path = call.store().folder("screenshots")?.join(format!("{}{ending}", name.trim_end_matches(&ending)));
    crate::offload(move || {
        let file = encode();
        crate::files::write(&path, &file).map(|()| (path, file.len()))
    })
    .await
}
