//! Waiting until a device can take an install. It is online, and even "booted", well before that.

use std::time::Duration;

use crate::{Code, Device, Error, Result, command};

const POLL: Duration = Duration::from_millis(200);

impl Device {
    /// Waits for the link, for `sys.boot_completed` and for an answer from the package manager, through any reboot.
    ///
    /// After `limit` the error names the stage that was reached.
    pub async fn wait_until_ready(&self, limit: Duration) -> Result<()> {
        let mut obstacle = Error::new(Code::Timeout, "it has not answered");
        let wait = async {
            while let Err(error) = self.check_ready().await {
                obstacle = error;
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::time::timeout(limit, wait).await.map_err(|_| {
            let waited = format!("{} was not ready within {} s", self.serial(), limit.as_secs_f32());
            let hint = obstacle.hint().unwrap_or("allow more time, or read its log to see why it is stuck");
            Error::new(Code::Timeout, format!("{waited}: {}", obstacle.message())).with_hint(hint)
        })
    }

    pub(super) async fn has_booted(&self) -> Result<bool> {
        Ok(self.query(command!("getprop", "sys.boot_completed")).await?.trim() == "1")
    }

    pub(super) async fn package_manager_answers(&self) -> Result<bool> {
        Ok(self.run(command!("pm", "path", "android")).await?.text().contains("package:"))
    }

    async fn check_ready(&self) -> Result<()> {
        if !self.has_booted().await? {
            return Err(Error::new(Code::Timeout, "it is online, but has not finished booting"));
        }
        match self.package_manager_answers().await? {
            true => Ok(()),
            false => Err(Error::new(Code::Timeout, "it has booted, but its package manager does not answer")),
        }
    }
}
