//! Noticing that devices come and go.

use std::time::Duration;

use futures_util::StreamExt;
#[cfg(not(target_os = "android"))]
use nusb::hotplug::HotplugWatch;

#[cfg(target_os = "android")]
type HotplugWatch = futures_util::stream::Pending<()>;

/// On Linux events come from udevd. Where none runs, as in most containers, watching succeeds and stays silent.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Says when to [`list`](crate::list) devices again.
pub struct Hotplug(Option<HotplugWatch>);

impl Hotplug {
    /// Starts to watch. Do so before listing, so that no change falls in between.
    pub fn watch() -> Self {
        #[cfg(target_os = "android")]
        return Self(None);
        #[cfg(not(target_os = "android"))]
        Self(nusb::watch_devices().inspect_err(|error| tracing::debug!("no USB events, so polling: {error}")).ok())
    }

    /// Waits for the system's next event, or half a second. Cancel safe.
    pub async fn tick(&mut self) {
        match &mut self.0 {
            Some(events) => drop(tokio::time::timeout(POLL_INTERVAL, events.next()).await),
            None => tokio::time::sleep(POLL_INTERVAL).await,
        }
    }
}
