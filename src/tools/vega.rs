//! What the input, launch and screenshot tools do on Vega.

use std::time::Duration;

use super::prelude::*;
use crate::{
    Device,
    android::{PackageName, screen::Frame, ui::Action, vega::Vega},
    host::{
        self,
        obs::{Obs, Target},
    },
};

pub(super) async fn perform(vega: Vega<'_>, action: Action) -> Result<Reply> {
    let said = vega.perform_all(&[(action, Duration::ZERO)], true).await?.steps.remove(0)?;
    Ok(Reply::new(said, json!({"backend": "inputd-cli"})))
}

pub(super) async fn launch(call: &Call, package: &PackageName, names_activity: bool) -> Result<Reply> {
    if names_activity {
        return Err(Error::lacking("activities", "Vega has no activities, so nothing was started"));
    }
    let component = host::vega::launch(&call.settings().programs, call.device().await?, package).await?;
    Ok(Reply::new(
        format!("Started {component}, and it is running."),
        json!({"backend": "vega", "component": component}),
    ))
}

/// A picture, and what took it. A virtual device that gives none is looked at through OBS.
pub(super) async fn capture(call: &Call, vega: Vega<'_>) -> Result<(Frame, &'static str)> {
    let device = call.device().await?;
    match vega.capture().await {
        Err(error) if Device::console_port(device.serial()).is_some() => match through_obs(call, device).await {
            Ok(frame) => Ok((frame, "OBS")),
            Err(second) => Err(second.context(format_args!("the emulator console failed ({}), and", error.message()))),
        },
        captured => captured,
    }
}

async fn through_obs(call: &Call, device: &Device) -> Result<Frame> {
    let settings = &call.settings().programs.obs;
    let (source, session) = (settings.source(Target::Emulator)?, device.session().await?);
    let mut obs = Obs::connect(settings).await?;
    // Aiming the source elsewhere would spoil a recording.
    if obs.status().await?.output.recording {
        return Err(Error::new(Code::ObsFailed, "OBS is recording, so its source was left alone"));
    }
    let banner = session.channel.banner();
    obs.aim(source, &[device.serial(), &banner.model, &banner.product, &banner.device, "Vega Virtual Device"]).await?;
    obs.picture(source).await
}
