//! The device's own screen recorder.

use std::{sync::Arc, time::Duration};

use crate::{
    Device,
    android::{Recording, Video},
    store::{Store, unique_name},
    tools::prelude::*,
};

/// A device's recording, from its start until it has been saved.
#[derive(Default)]
struct Slot(tokio::sync::Mutex<Option<Recording>>);

impl Slot {
    async fn save(&self, store: &Store) -> Result<Video> {
        let mut slot = self.0.lock().await;
        let none =
            || Error::new(Code::NotFound, "this device has no recording").with_hint("use adb_screenrecord_start");
        let path = store.folder("screenshots")?.join(unique_name("recording") + ".mp4");
        match slot.as_mut().ok_or_else(none)?.save(&path).await {
            Err(error) if error.code() != Code::IntegrityFailed => {
                Err(error.with_hint("the recording is still on the device: call adb_screenrecord_stop again"))
            }
            saved => (slot.take(), saved).1,
        }
    }
}

fn exit_key(device: &Device) -> String {
    format!("screenrecord {}", device.serial())
}

/// Start recording the screen as an MP4.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    /// Seconds
    #[schemars(range(min = 1, max = 180), extend("default" = 60))]
    max_duration: u64,
}

impl Tool for Start {
    const SPEC: Spec = Spec::new("adb_screenrecord_start", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        let (shared, store): (Arc<Slot>, _) = (device.state(), call.store());
        let mut slot = shared.0.lock().await;
        if slot.is_some() {
            let error = Error::new(Code::LimitReached, "this device has a recording already");
            return Err(error.with_hint("save it with adb_screenrecord_stop"));
        }
        let ended = slot.insert(device.record_screen(Duration::from_secs(self.max_duration)).await?).ended();
        drop(slot);
        call.toolbox().at_exit(exit_key(device), async move {
            if let Ok(video) = shared.save(&store).await {
                tracing::warn!("saved the recording that was under way as {}", video.path.display());
            }
        });
        if call.is_from_operator() {
            ended.await;
            return Stop {}.run(call).await;
        }
        let text = format!("Recording for up to {} s. adb_screenrecord_stop saves it.", self.max_duration);
        Ok(Reply::new(text, json!({"recording": true, "maxDuration": self.max_duration})))
    }
}

/// End the screen recording and save it. Works after its time is up too.
#[derive(Deserialize, JsonSchema)]
pub struct Stop {}

impl Tool for Stop {
    const SPEC: Spec = Spec::new("adb_screenrecord_stop", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        let video = device.state::<Slot>().save(&call.store()).await?;
        call.toolbox().forget_at_exit(&exit_key(device));
        let (seconds, size) = (video.duration.as_secs_f32(), crate::human_size(video.bytes));
        let mut text = format!("Saved {seconds:.1} s, {size}, as {}", video.path.display());
        if video.ended_early && !call.is_from_operator() {
            text += "\nIt had already ended, at its maxDuration or with the link, so it lacks what came after.";
        }
        Ok(Reply::new(text, video))
    }
}
