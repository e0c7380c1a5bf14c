//! Install, launch and inspect apps.

mod inspect;
pub(super) mod install;
mod launch;
mod manage;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<install::Install>(),
        Entry::of::<install::InstallBundle>(),
        Entry::of::<install::MultiInstall>(),
        Entry::of::<install::Uninstall>(),
        Entry::of::<install::OperationLedger>(),
        Entry::of::<launch::StartApp>(),
        Entry::of::<launch::ForceStop>(),
        Entry::of::<launch::OpenUrl>(),
        Entry::of::<launch::ListPackages>(),
        Entry::of::<manage::RestartApp>(),
        Entry::of::<manage::StartActivity>(),
        Entry::of::<manage::ClearData>(),
        Entry::of::<manage::GrantPermission>(),
        Entry::of::<manage::RevokePermission>(),
        Entry::of::<inspect::PackageInfo>(),
        Entry::of::<inspect::ListPermissions>(),
        Entry::of::<inspect::ResolveIntents>(),
        Entry::of::<inspect::ListSplits>(),
        Entry::of::<inspect::ExtractApks>(),
        Entry::of::<inspect::ApexList>(),
        Entry::of::<inspect::SqliteInspect>(),
    ]
}
