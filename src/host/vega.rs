//! The Vega SDK's command line, which starts apps on Amazon's Vega devices.

use std::time::Duration;

use super::{Program, Settings};
use crate::{Code, Device, Error, Result, android::PackageName};

const HOW_TO_GET: &str = "install the Vega SDK from https://developer.amazon.com/docs/vega, or name it with --vega";
/// How long an app has to appear, which is also enough for most crashes at launch.
const SETTLE: Duration = Duration::from_secs(1);

/// Starts an app's main component, and returns its name.
pub(crate) async fn launch(settings: &Settings, device: &Device, package: &PackageName) -> Result<String> {
    let component = format!("{}.main", package.trim_end_matches(".main"));
    let id = if Device::console_port(device.serial()).is_some() { "VirtualDevice" } else { device.serial() };
    let ask = async |verb| {
        let program = Program::find(&settings.vega, HOW_TO_GET)?;
        program.args(["device", verb, "--device", id, "--appName", &component]).query().await
    };
    // Its exit status is 0 for an app that dies at once.
    let said = ask("launch-app").await?;
    tokio::time::sleep(SETTLE).await;
    match ask("is-app-running").await? {
        state if state.contains("running") && !state.contains("not running") => Ok(component),
        _ => Err(Error::new(Code::AppNotRunning, format!("{component} is not running after its launch"))
            .with_detail(crate::printable(crate::secrets::cut(said.trim(), 500)))
            .with_hint("check that it is installed, and read adb_logcat")),
    }
}
