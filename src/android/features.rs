//! The hardware and software that a device declares.

use crate::{Code, Device, Error, Result, android::dumpsys::lacks, command};

impl Device {
    /// The names that `pm list features` gives, such as `android.hardware.nfc`.
    pub async fn system_features(&self) -> Result<Vec<String>> {
        let listing = self.query(command!("pm", "list", "features")).await?;
        let names = listing.lines().filter_map(|line| line.trim().strip_prefix("feature:")?.split('=').next());
        Some(names.map(Into::into).collect::<Vec<_>>())
            .filter(|all| !all.is_empty())
            .ok_or_else(|| lacks("pm", "features"))
    }

    /// `UNSUPPORTED` unless it declares this feature, or one below it. `what` names it in the error.
    pub(crate) async fn require_feature(&self, feature: &str, what: &str) -> Result<()> {
        match self.system_features().await?.iter().any(|name| name.starts_with(feature)) {
            true => Ok(()),
            false => Err(Error::new(Code::Unsupported, format!("the device has no {what}"))),
        }
    }
}
