//! An app's permissions, grouped as a privacy review needs them.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use super::{Apps, Permission, PermissionKind};
use crate::{Error, Result, Unread, android::PackageName, command, printable};

const ALL_FILES: &str = "MANAGE_EXTERNAL_STORAGE";

const GROUPS: [(&str, &str); 11] = [
    ("Camera", "CAMERA BACKGROUND_CAMERA"),
    ("Microphone", "RECORD_AUDIO RECORD_BACKGROUND_AUDIO"),
    ("Location", "ACCESS_FINE_LOCATION ACCESS_COARSE_LOCATION ACCESS_BACKGROUND_LOCATION"),
    (
        "Storage",
        "READ_EXTERNAL_STORAGE WRITE_EXTERNAL_STORAGE READ_MEDIA_IMAGES READ_MEDIA_VIDEO READ_MEDIA_AUDIO \
         READ_MEDIA_VISUAL_USER_SELECTED ACCESS_MEDIA_LOCATION",
    ),
    ("Contacts", "READ_CONTACTS WRITE_CONTACTS GET_ACCOUNTS"),
    (
        "Phone",
        "READ_PHONE_STATE READ_PHONE_NUMBERS CALL_PHONE ANSWER_PHONE_CALLS ACCEPT_HANDOVER USE_SIP READ_CALL_LOG \
         WRITE_CALL_LOG PROCESS_OUTGOING_CALLS com.android.voicemail.permission.ADD_VOICEMAIL",
    ),
    ("SMS", "SEND_SMS RECEIVE_SMS READ_SMS RECEIVE_MMS RECEIVE_WAP_PUSH READ_CELL_BROADCASTS"),
    ("Calendar", "READ_CALENDAR WRITE_CALENDAR"),
    ("Body Sensors", "BODY_SENSORS BODY_SENSORS_BACKGROUND ACTIVITY_RECOGNITION"),
    ("Nearby Devices", "BLUETOOTH_SCAN BLUETOOTH_CONNECT BLUETOOTH_ADVERTISE NEARBY_WIFI_DEVICES UWB_RANGING RANGING"),
    ("Notifications", "POST_NOTIFICATIONS"),
];

const HIGHLIGHTS: [(&str, &str); 4] = [
    ("background location", "ACCESS_BACKGROUND_LOCATION"),
    ("background body sensors", "BODY_SENSORS_BACKGROUND health.READ_HEALTH_DATA_IN_BACKGROUND"),
    ("call log", "READ_CALL_LOG WRITE_CALL_LOG"),
    ("SMS reading", "READ_SMS RECEIVE_SMS"),
];

/// The permissions that guard a user's data. Android's own are named without `android.permission.`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PermissionAudit {
    /// Those that the app has, by group, such as `Location` or `Other`.
    pub granted: BTreeMap<&'static str, Vec<String>>,
    /// Those that it asks for and does not have.
    pub denied: Vec<String>,
    /// What deserves a second look, such as `background location`.
    pub highlights: Vec<&'static str>,
    /// Whether it may read all shared storage. `None` is explained in `errors`.
    pub all_files_access: Option<bool>,
    /// What could not be read.
    pub errors: Unread,
}

impl Apps<'_> {
    /// Reviews what an installed app may do, for the current user.
    pub async fn audit_permissions(&self, package: &PackageName) -> Result<PermissionAudit> {
        let (info, api) = tokio::try_join!(self.info(package), self.device.api_level())?;
        let mut audit = PermissionAudit::of(&info.permissions);
        let all_files = match info.permissions.iter().find(|it| short(&it.name) == ALL_FILES) {
            Some(permission) if api >= 30 => {
                let answer =
                    self.device.query(command!("appops", "get", "--user", info.user, package, ALL_FILES)).await;
                answer.and_then(|answer| op_allows(&answer, permission.granted))
            }
            _ => Ok(false),
        };
        audit.all_files_access = audit.errors.note("allFilesAccess", all_files);
        audit.highlights.extend((audit.all_files_access == Some(true)).then_some("all-files access"));
        Ok(audit)
    }
}

fn short(name: &str) -> &str {
    name.strip_prefix("android.permission.").unwrap_or(name)
}

/// The uid's mode comes first and overrides the package's. In the default mode the permission decides.
fn op_allows(answer: &str, has_permission: bool) -> Result<bool> {
    let mode = answer.lines().find_map(|line| line.split_once(ALL_FILES)?.1.strip_prefix(": ")?.split(';').next());
    match mode.map(str::trim) {
        Some("allow" | "foreground") => Ok(true),
        Some("ignore" | "deny") => Ok(false),
        Some("default") => Ok(has_permission),
        None if answer.contains("No operations") => Ok(has_permission),
        _ => Err(Error::from_device(format!("`appops` said {:?}", crate::secrets::cut(answer.trim(), 200)))),
    }
}

impl PermissionAudit {
    fn of(permissions: &[Permission]) -> Self {
        let mut audit = Self::default();
        for Permission { name, kind, granted } in permissions {
            let name = short(name);
            let among = |table: &[(&'static str, &str)]| {
                table.iter().find(|(_, names)| names.split(' ').any(|it| it == name)).map(|(label, _)| *label)
            };
            // Old systems and old apps get these at install.
            match among(&GROUPS).or((*kind == PermissionKind::Runtime).then_some("Other")) {
                Some(group) if *granted => {
                    audit.granted.entry(group).or_default().push(name.into());
                    let highlight = among(&HIGHLIGHTS).filter(|it| !audit.highlights.contains(it));
                    audit.highlights.extend(highlight);
                }
                Some(_) => audit.denied.push(name.into()),
                None => {}
            }
        }
        audit
    }
}

impl fmt::Display for PermissionAudit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} granted, {} denied", self.granted.values().flatten().count(), self.denied.len())?;
        if !self.highlights.is_empty() {
            write!(f, ". Look at: {}", self.highlights.join(", "))?;
        }
        let denied = Some((&"Denied", &self.denied)).filter(|_| !self.denied.is_empty());
        for (group, names) in self.granted.iter().chain(denied) {
            write!(f, "\n{group}: {}", printable(&names.join(" ")))?;
        }
        self.errors.0.iter().try_for_each(|(part, why)| write!(f, "\n{part} is unknown: {}", printable(why)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_uid_mode_beats_the_package_mode_and_the_default_follows_the_permission() {
        let both = "Uid mode: MANAGE_EXTERNAL_STORAGE: allow\nMANAGE_EXTERNAL_STORAGE: default; rejectTime=+1h ago\n";
        assert_eq!(op_allows(both, false), Ok(true));
        assert_eq!(op_allows("MANAGE_EXTERNAL_STORAGE: ignore; time=+2s ago", true), Ok(false));
        assert_eq!(
            [true, false].map(|has| op_allows("No operations.\nDefault mode: default\n", has)),
            [Ok(true), Ok(false)]
        );
        assert!(op_allows("Error: Unknown operation string", false).is_err());
    }
}
