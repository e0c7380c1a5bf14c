//! The source of the UI tree: Android's `uiautomator dump`.

use std::{sync::Arc, time::Duration};

use tokio::sync::OwnedMutexGuard;

use super::tree::Tree;
use crate::{Code, Device, Error, Output, Result, android::logs::Crash, command};

const LONGEST_DUMP: usize = 32 << 20;

/// Android lets only one program at a time read the tree.
pub(super) type Slot = Arc<OwnedMutexGuard<()>>;

/// Makes one attempt. If it is cancelled the dump still runs to its end, holding `slot` and removing its file.
pub(super) async fn read_tree(device: &Device, slot: Slot) -> Result<Tree> {
    let file = crate::services::shell::temporary_file("xml");
    let line = command!("uiautomator", "dump", file).syntax("; status=$?").then(command!("cat", file));
    let line = line.syntax("2>/dev/null").then(command!("rm", "-f", file)).syntax("; exit $status");
    let owned = device.clone();
    let dumping = tokio::spawn(async move {
        let _slot = slot;
        owned.repeat_if_lost(|| owned.run(line.clone())).await
    });
    let output = dumping.await.map_err(|_| Error::new(Code::Cancelled, "the dump was cancelled"))??;
    if output.stdout.len() > LONGEST_DUMP {
        return Err(Error::new(Code::LimitReached, format!("the UI tree is over {} MiB", LONGEST_DUMP >> 20)));
    }
    match Tree::find(&output.text()) {
        Ok(Some(tree)) => Ok(tree),
        Ok(None) => Err(explain(device, &output).await),
        Err(cause) => Err(failed(&cause, "")),
    }
}

async fn explain(device: &Device, output: &Output) -> Error {
    let words = output.text() + output.error_text();
    if output.exit == 127 {
        output.failure("uiautomator")
    } else if words.contains("could not get idle state") {
        failed("the screen never stops moving (a video, timer or animation)", "pause it, or ")
    } else if words.contains("null root node") {
        failed("no window is active: the screen is off or changing, or the app hangs", "press WAKEUP or wait, or ")
    } else if words.contains("already registered") || output.exit == 137 && slot_is_taken(device).await {
        let cause = "another automation tool (Appium, Maestro, an inspector or a running test) holds the UI tree";
        failed(cause, "that tool was left running: stop it yourself, or ")
    } else {
        failed(output.failure("uiautomator").message(), "")
    }
}

fn failed(cause: &str, remedy: &str) -> Error {
    Error::new(Code::UiDumpFailed, format!("the UI tree could not be read: {cause}"))
        .with_hint(format!("{remedy}take a screenshot (adb_screencap) and act by coordinates (adb_input)"))
}

/// `uiautomator` dies without a word, and leaves its reason in the crash log.
async fn slot_is_taken(device: &Device) -> bool {
    let Ok(now) = device.logs().clock().await else { return false };
    let recent = device.logs().crashes_from(now.at(now.unix.saturating_sub(Duration::from_secs(10)))).await;
    recent.is_ok_and(|crashes| crashes.iter().any(|crash| crash.cause().contains("already registered")))
}

/// Whether the crash is that of a failed dump, and not of an app.
pub(super) fn is_own_crash(crash: &Crash) -> bool {
    crash.process.is_none()
        && crash.stack.iter().any(|line| line.contains("uiautomator") || line.contains("UiAutomation"))
}
