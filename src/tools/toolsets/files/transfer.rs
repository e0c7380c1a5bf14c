//! Copying between this computer and the device.

use std::path::{Path, PathBuf};

use super::{files, noted};
use crate::{
    Transfer,
    android::files::DevicePath,
    store::{Operation, safe_name},
    tools::{
        ledger::{begin, recorded},
        prelude::*,
    },
};

const SKIPS_NAMED: usize = 10;

/// Copy a file or folder from the host to the device.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Push {
    local_path: String,
    remote_path: DevicePath,
}

impl Tool for Push {
    const SPEC: Spec = Spec::new("adb_push", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let operation = begin(call, "push").await?;
        let target = Some(format!("{} to {}", self.local_path, self.remote_path));
        recorded(call, Operation { target, ..operation }, self.push(call).await).await
    }
}

impl Push {
    async fn push(&self, call: &Call) -> Result<Reply> {
        let (paths, files) = (call.paths(), files(call, false).await?);
        let local = paths.readable(&self.local_path)?;
        let guard = move |path: &Path| paths.readable(path).map(drop);
        let pushed = files.push(&local, &self.remote_path, |push| push.guard(guard).progress(call.observer())).await?;
        let free = pushed.free_bytes.map(|free| format!("\n{} is free", crate::human_size(free))).unwrap_or_default();
        Ok(Reply::new(summary("Pushed", &pushed.transfer) + &free + &noted(pushed.caveat), pushed))
    }
}

/// Copy a file or folder from the device to the host.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pull {
    remote_path: String,
    /// By default a new name in the data folder
    local_path: Option<String>,
    /// Replace files that exist
    #[serde(default)]
    overwrite: bool,
}

impl Pull {
    fn destination(&self, call: &Call) -> Result<PathBuf> {
        let name = safe_name(self.remote_path.trim_end_matches('/').rsplit('/').next().unwrap_or_default());
        match &self.local_path {
            // Resolving drops the slash that says "into this folder".
            Some(path) if path.ends_with(std::path::is_separator) => Ok(call.paths().writable(path)?.join("")),
            Some(path) => call.paths().writable(path),
            None => Ok(call.store().folder("pulled")?.join(crate::store::unique_name("pull")).join(name)),
        }
    }

    fn may_replace(&self, call: &Call) -> Result<bool> {
        Ok(self.overwrite && self.local_path.is_some() && self.destination(call)?.exists())
    }
}

impl Tool for Pull {
    const SPEC: Spec = Spec::new("adb_pull", Effect::Destructive).or_just(Effect::Write);

    async fn intent(&self, call: &Call) -> Result<Intent> {
        Ok(Intent::either(self.may_replace(call)?, Effect::Destructive, Effect::Write))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let (paths, may_replace) = (call.paths(), call.effect() == Effect::Destructive);
        let guard = move |path: &Path| match paths.writable(path)? {
            real if real.is_file() && !may_replace => Err(Error::invalid(format!("{} exists already", real.display()))
                .with_hint("nothing was pulled. Choose another `localPath`, or pass `overwrite`")),
            _ => Ok(()),
        };
        files(call, false).await?.check_fence(&format!("/{}", self.remote_path), false)?;
        let pull = call.device().await?.pull(&self.remote_path, self.destination(call)?);
        let pull = if call.is_from_operator() { pull } else { pull.without_hidden() };
        let transfer = pull.guard(guard).progress(call.observer()).await?;
        Ok(Reply::new(summary("Pulled", &transfer), transfer))
    }
}

fn summary(verb: &str, transfer: &Transfer) -> String {
    let Transfer { destination, files, bytes, skipped, elapsed } = transfer;
    let (files, ms) = (crate::counted(*files as usize, "file"), elapsed.as_millis());
    let mut text = format!("{verb} {files}, {bytes} bytes, to {destination} in {ms} ms");
    if !skipped.is_empty() {
        text += &format!("\nSkipped {}: {}", skipped.len(), skipped[..skipped.len().min(SKIPS_NAMED)].join("; "));
    }
    text
}
