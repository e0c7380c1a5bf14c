//! What the package manager knows about an installed app, from `dumpsys package`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Apps, Component};
use crate::{
    Error, Result,
    android::{PackageName, indented::Block},
    command,
};

/// An installed app, as the current user has it. What the device does not say is `None`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct PackageInfo {
    pub package: PackageName,
    pub version_name: Option<String>,
    pub version_code: Option<u64>,
    pub min_sdk: Option<u32>,
    pub target_sdk: Option<u32>,
    /// The Android user that this describes.
    pub user: u32,
    /// The uid of its processes for that user.
    pub uid: Option<u32>,
    pub code_path: Option<String>,
    pub data_dir: Option<String>,
    /// In the device's zone.
    pub first_install_time: Option<String>,
    pub last_update_time: Option<String>,
    /// The app that installed it. One that came by ADB has none.
    pub installer: Option<String>,
    /// Such as `SYSTEM` and `DEBUGGABLE`.
    pub flags: Vec<String>,
    pub enabled: Option<bool>,
    pub permissions: Vec<Permission>,
    /// Those that have an intent filter.
    #[serde(skip)]
    pub components: Vec<Component>,
}

/// A permission that an app asks for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Permission {
    /// Such as `android.permission.CAMERA`.
    pub name: String,
    /// When it is decided.
    pub kind: PermissionKind,
    /// Whether the app has it now.
    pub granted: bool,
}

/// When a permission is decided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PermissionKind {
    /// At install.
    Install,
    /// By the user, or by `pm grant`.
    Runtime,
    /// Asked for, with no decision on record: unknown to this device, special, or never put to the user.
    Requested,
}

impl Apps<'_> {
    /// Everything about an installed app, or `PACKAGE_NOT_FOUND`.
    pub async fn info(&self, package: &PackageName) -> Result<PackageInfo> {
        let dump = self.device.query(command!("dumpsys", "package", package)).await?;
        let has_users = dump.lines().any(|line| line.starts_with("    User ") && !line.starts_with("    User 0:"));
        let user = if has_users { self.current_user().await? } else { 0 };
        match PackageInfo::parse(&dump, package, user) {
            Some(info) => Ok(info),
            None => {
                self.ensure_installed(package).await?;
                Err(Error::from_device(format!("`dumpsys package` does not describe {package} for user {user}")))
            }
        }
    }

    async fn current_user(&self) -> Result<u32> {
        // Before Android 6 `am` cannot tell.
        if self.device.api_level().await? < 23 {
            return Ok(0);
        }
        let user = self.device.query(command!("am", "get-current-user")).await?;
        user.trim().parse().map_err(|_| Error::from_device(format!("`am get-current-user` said {user:?}")))
    }
}

impl PackageInfo {
    fn parse(dump: &str, package: &PackageName, user: u32) -> Option<Self> {
        let (dump, user_head) = (Block::of(dump), format!("User {user}:"));
        let app = dump.child("Packages:")?.child(&format!("Package [{package}]"))?;
        let for_user = app.child(&user_head).unwrap_or_default();
        if for_user.word("installed=") == Some("false") {
            return None;
        }
        let text = |key| for_user.line(key).or(app.line(key)).filter(|it| *it != "null").map(String::from);
        let number = |key| app.word(key).and_then(|number| number.parse::<u32>().ok());
        // Apps that share a uid share their permissions, which are listed with it.
        let shared = app.line("sharedUser=").and_then(|setting| setting.split([' ', '/']).nth(1));
        let shared = shared.and_then(|name| dump.child("Shared users:")?.child(&format!("SharedUser [{name}]")));
        let flags = app.line("flags=").or(app.line("pkgFlags=")).unwrap_or_default();
        Some(Self {
            package: package.clone(),
            version_name: text("versionName="),
            version_code: app.word("versionCode=").and_then(|code| code.parse().ok()),
            min_sdk: number("minSdk="),
            target_sdk: number("targetSdk="),
            user,
            uid: number("userId=").or(number("appId=")).and_then(|id| user.checked_mul(100_000)?.checked_add(id)),
            code_path: text("codePath="),
            data_dir: text("dataDir="),
            first_install_time: text("firstInstallTime="),
            last_update_time: text("lastUpdateTime="),
            installer: text("installerPackageName="),
            flags: flags.trim_matches(['[', ']']).split_whitespace().map(Into::into).collect(),
            // 0 is the default state, in which an app is enabled.
            enabled: for_user.word("enabled=").map(|state| state == "0" || state == "1"),
            permissions: permissions(app, shared, &user_head),
            components: Component::parse_all(dump, package),
        })
    }
}

fn permissions(app: Block, shared: Option<Block>, user_head: &str) -> Vec<Permission> {
    fn entries<'a>(owner: Block<'a>, title: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let lines = owner.child(title).unwrap_or_default().children().map(|entry| entry.head);
        lines.map(|line| line.split_once([':', ',']).unwrap_or((line, "")))
    }
    let requested = entries(app, "requested permissions:").map(|(name, _)| (name, (PermissionKind::Requested, false)));
    let mut all: BTreeMap<_, _> = requested.collect();
    let lists_requests = !all.is_empty();
    for owner in [app].into_iter().chain(shared) {
        let for_user = owner.child(user_head).unwrap_or_default();
        let lists = [
            (owner, "grantedPermissions:", PermissionKind::Install),
            (owner, "install permissions:", PermissionKind::Install),
            (for_user, "runtime permissions:", PermissionKind::Runtime),
        ];
        for (block, title, kind) in lists {
            for (name, state) in entries(block, title) {
                if owner == app || !lists_requests || all.contains_key(name) {
                    all.insert(name, (kind, !state.contains("granted=false")));
                }
            }
        }
    }
    all.into_iter().map(|(name, (kind, granted))| Permission { name: name.into(), kind, granted }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_dumps_give_their_expected_values() {
        for (file, content) in crate::corpus("dumpsys-package") {
            let (dump, expected) = (String::from_utf8_lossy(&content), crate::expected("dumpsys-package", &file));
            let info = PackageInfo::parse(&dump, &expected["first_package"].parse().unwrap(), 0).unwrap();
            let read = [
                info.version_name.unwrap(),
                info.version_code.unwrap().to_string(),
                info.target_sdk.unwrap().to_string(),
            ];
            assert_eq!(
                read,
                ["version_name", "version_code", "target_sdk"].map(|it| expected[&format!("first_{it}")].clone())
            );
            let count = |kind| info.permissions.iter().filter(|it| it.kind == kind && it.granted).count();
            match &*file {
                "gms.txt" => assert_eq!((count(PermissionKind::Runtime) > 5, info.components.len()), (true, 491)),
                "third-party-app.txt" => assert!(count(PermissionKind::Install) > 5),
                "samsung-2026-one-app.txt" => {
                    assert_eq!((count(PermissionKind::Runtime), info.permissions.len(), info.uid), (1, 6, Some(10319)));
                    assert!(PackageInfo::parse(&dump, &info.package, 10).is_none());
                }
                _ => {}
            }
        }
    }
}
