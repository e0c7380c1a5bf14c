//! SELinux and permission review.

use crate::{android::PackageName, counted, tools::prelude::*};

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::of::<SelinuxStatus>(), Entry::of::<SelinuxDenials>(), Entry::of::<PermissionAudit>()]
}

/// SELinux's mode and policy version, the shell's context, related properties, and counts of recent denials.
#[derive(Deserialize, JsonSchema)]
struct SelinuxStatus {}

impl Tool for SelinuxStatus {
    const SPEC: Spec = Spec::new("adb_selinux_status", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let status = call.device().await?.selinux().status().await?;
        Ok(Reply::facts(format!("SELinux is {}", status.mode.as_deref().unwrap_or("in an unknown mode")), status))
    }
}

/// Recent SELinux (AVC) denials, newest first, with repeats counted. The kernel's log needs root.
#[derive(Deserialize, JsonSchema)]
struct SelinuxDenials {
    #[schemars(range(min = 1, max = 1000), extend("default" = 50))]
    lines: usize,
    /// Part of the process name, package or source context
    process: Option<String>,
}

impl Tool for SelinuxDenials {
    const SPEC: Spec = Spec::new("adb_selinux_denials", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut found = call.device().await?.selinux().denials().await?;
        found.denials.retain(|it| self.process.as_ref().is_none_or(|name| it.denial.is_by(name)));
        let (total, kinds) = (found.denials.iter().map(|it| it.count).sum(), found.denials.len());
        found.denials.truncate(self.lines);
        let cut = if kinds > self.lines { format!(". The newest {} are shown", self.lines) } else { String::new() };
        Ok(Reply::facts(format!("{}, {kinds} distinct{cut}", counted(total, "denial")), found))
    }
}

/// Review an app's granted and denied runtime permissions by group, highlighting the most sensitive.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PermissionAudit {
    package_name: PackageName,
}

impl Tool for PermissionAudit {
    const SPEC: Spec = Spec::new("adb_permission_audit", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::of(call.device().await?.apps().audit_permissions(&self.package_name).await?))
    }
}
