//! Granting and revoking runtime permissions, and clearing an app's data.

use super::Apps;
use crate::{
    Code, Error, Result,
    android::{PackageName, names::checked_name},
    command,
    services::install::succeeded,
};

checked_name!(
    /// A permission, such as `android.permission.CAMERA`. A name with no dot is one of Android's own.
    PermissionName,
    "a permission, such as android.permission.CAMERA",
    |text| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        text.len() <= 255 && text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.chars().all(is_allowed)
    }
);

impl PermissionName {
    /// The name in full.
    pub fn full(&self) -> String {
        if self.contains('.') { self.to_string() } else { format!("android.permission.{}", self.to_uppercase()) }
    }
}

impl Apps<'_> {
    /// Grants or revokes a runtime permission and reads it back. Android may end an app that loses one.
    pub async fn set_permission(
        &self,
        package: &PackageName,
        permission: &PermissionName,
        granted: bool,
    ) -> Result<()> {
        if self.device.api_level().await? < 23 {
            return Err(Error::new(Code::Unsupported, "before Android 6 permissions are fixed at install"));
        }
        let (name, verb) = (permission.full(), if granted { "grant" } else { "revoke" });
        let user = self.info(package).await?.user;
        self.device.count_action();
        let output = self.device.run(command!("pm", verb, "--user", user, package, name)).await?;
        let said = output.error_text() + output.text();
        if output.exit != 0 || said.contains("Exception") || said.contains("Operation not allowed") {
            let reason = said.lines().find(|line| line.contains("Exception: ") || line.starts_with("Operation"));
            let error = reason.map_or_else(|| output.failure("pm"), |reason| Error::from_device(reason.trim().into()));
            return Err(error.with_hint("only a runtime permission that the app asks for can be changed"));
        }
        match self.info(package).await?.permissions.into_iter().find(|permission| permission.name == name) {
            Some(permission) if permission.granted == granted => Ok(()),
            Some(_) => Err(Error::new(Code::VerifyFailed, format!("`pm {verb}` left {name} as it was"))
                .with_hint("it may be fixed by the system or a policy, or be special access, which `appops` sets")),
            None => Err(Error::new(Code::VerifyFailed, format!("{package} does not ask for {name}"))),
        }
    }

    /// Erases everything that an app has stored for the current user.
    pub async fn clear_data(&self, package: &PackageName) -> Result<()> {
        let user = self.info(package).await?.user;
        self.device.count_action();
        let output = self.device.run(command!("pm", "clear", "--user", user, package)).await?;
        let refusal = |error: Error| Error::from_device(format!("{package} was not cleared: {}", error.message()));
        succeeded(&output).map(drop).map_err(refusal)
    }
}
