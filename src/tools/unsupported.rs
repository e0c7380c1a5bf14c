//! One answer for whatever a device's system cannot do, in place of the failure of a command that it lacks.

use super::prelude::*;
use crate::{android::Platform, error::Lack};

/// What a tool makes of a command that is not there, when it does not see that it is not.
const SYMPTOMS: [Code; 6] = [
    Code::CommandFailed,
    Code::UiDumpFailed,
    Code::InstallFailed,
    Code::PackageNotFound,
    Code::VerifyFailed,
    Code::NotFound,
];

/// Gives `UNSUPPORTED` its platform and its missing capability, which is the tool itself if nothing finer is known.
pub(super) async fn explain(call: &Call, result: Result<Reply>) -> Result<Reply> {
    let Err(mut error) = result else { return result };
    let is_not_found = SYMPTOMS.contains(&error.code()) && error.message().contains(": not found");
    if error.code() != Code::Unsupported && !is_not_found {
        return Err(error);
    }
    let platform = match call.chosen_device().filter(|device| device.current_session().is_some()) {
        Some(device) => device.capabilities().await.ok().map(|it| it.platform),
        None => None,
    };
    if is_not_found {
        if platform.is_none_or(|platform| platform == Platform::Android) {
            return Err(error);
        }
        error = Error::new(Code::Unsupported, format!("{} needs Android, which this device does not run", call.tool()));
    }
    if platform == Some(Platform::Vega) && error.hint().is_none() {
        error = error.with_hint(
            "on Vega, use adb_screencap, adb_input, adb_input_text, adb_start_app, adb_logcat and adb_shell",
        );
    }
    let capability = error.missing_capability().unwrap_or(call.tool()).into();
    let platform = platform.and_then(|platform| json!(platform).as_str().map(Into::into));
    Err(error.with_lack(Lack { capability, platform }))
}
