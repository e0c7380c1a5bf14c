//! What is in front, the display that it is on, and the notifications.

use crate::{Unread, android::PackageName, counted, tools::prelude::*};

/// The activity in front, the display, the battery and a table of the elements with their coordinates, in one call.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScreenState {
    #[schemars(extend("default" = true))]
    clickable_only: bool,
}

impl Tool for ScreenState {
    const SPEC: Spec = Spec::new("adb_screen_state", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        let ui = device.ui();
        let (window, size, battery, snapshot) =
            tokio::join!(device.window_state(), device.screen_size(), device.battery_level(), ui.snapshot());
        let (window, mut errors) = (window?, Unread::default());
        let snapshot = errors.note("elements", snapshot);
        call.shows(snapshot.as_ref()).await?;
        let value = json!({
            "activity": window.activity,
            "width": window.size.map(|size| size.0),
            "height": window.size.map(|size| size.1),
            "density": errors.note("density", size).map(|size| size.density()),
            "rotation": window.rotation,
            "battery": errors.note("battery", battery),
            "errors": errors,
        });
        let verdict = snapshot.as_ref().map_or("The elements could not be read.".into(), |it| it.heading());
        let table = snapshot.as_ref().map(|it| format!("\n{}", it.to_tsv(self.clickable_only)));
        let text = Reply::facts(verdict, &value).text + &table.unwrap_or_default();
        let mut value = value;
        value["elements"] = json!(snapshot.map(|it| {
            it.listed().filter(|node| node.is_control() || !self.clickable_only).cloned().collect::<Vec<_>>()
        }));
        Ok(Reply::new(text, value))
    }
}

/// The activity and window in front, the top of the activity stack, and whether the device is awake or locked.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CurrentActivity {
    /// Also tell whether this app runs and is in front
    package_name: Option<PackageName>,
}

impl Tool for CurrentActivity {
    const SPEC: Spec = Spec::new("adb_current_activity", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        let front = device.foreground().await?;
        let mut value = json!(front);
        if let Some(package) = self.package_name.as_deref().or(front.package()) {
            let (pids, in_front) = (device.pids_of(package).await?, front.package().map(|it| it == package));
            value["app"] = json!({"package": package, "inFront": in_front, "pids": pids});
        }
        let verdict = front.resumed.as_ref().map(|activity| format!("In front: {}", activity.escape_debug()));
        Ok(Reply::facts(verdict.unwrap_or("No activity is resumed.".into()), value))
    }
}

/// The display's size and density, upright. An override is what apps and taps use.
#[derive(Deserialize, JsonSchema)]
pub struct ScreenSize {}

impl Tool for ScreenSize {
    const SPEC: Spec = Spec::new("adb_screen_size", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let screen = call.device().await?.screen_size().await?;
        let (width, height) = screen.size();
        let mut value = json!(screen);
        value["aspectRatio"] = json!(f64::from(width.max(height)) / f64::from(width.min(height)));
        value["widthDp"] = screen.width_dp().into();
        Ok(Reply::facts(format_args!("{width}x{height} at {} dpi", screen.density()), value))
    }
}

/// The notifications that are posted now, with their titles and texts.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Notifications {
    /// Part of a package name
    filter: Option<String>,
    #[schemars(range(min = 1, max = 50), extend("default" = 20))]
    max_results: usize,
}

impl Tool for Notifications {
    const SPEC: Spec = Spec::new("adb_notifications", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let wanted = self.filter.unwrap_or_default().to_lowercase();
        let mut posted = call.device().await?.notifications().await?;
        posted.retain(|notification| notification.package.to_lowercase().contains(&wanted));
        let total = posted.len();
        posted.truncate(self.max_results);
        let shown = if posted.len() < total { format!("The first {} of ", posted.len()) } else { String::new() };
        let verdict = format!("{shown}{}.", counted(total, "notification"));
        let text = Reply::facts(verdict, &posted).text;
        Ok(Reply::new(text, json!({"total": total, "notifications": posted})))
    }
}
