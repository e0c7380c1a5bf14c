//! Installing and removing apps, and going back to an earlier version.

use std::path::PathBuf;

use crate::{
    Device,
    android::{
        PackageName,
        apps::{self, Installed, Manifest},
    },
    store::Operation,
    tools::{
        ledger::{begin, recorded, warning},
        prelude::*,
        several,
    },
};

/// An install, with what the ledger could not keep of it.
#[derive(Serialize)]
pub(crate) struct Done {
    #[serde(flatten)]
    pub installed: Installed,
    #[serde(skip_serializing_if = "String::is_empty")]
    warning: String,
}

impl std::fmt::Display for Done {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.installed, self.warning)
    }
}

/// How every tool installs: from the allowed folders, test APKs included, and on record.
pub(crate) async fn install<'a>(
    call: &Call,
    device: &'a Device,
    apks: &[impl AsRef<std::path::Path> + Sync],
    configure: impl FnOnce(apps::Install<'a>) -> apps::Install<'a>,
) -> Result<Done> {
    let vetted: Result<Vec<PathBuf>> = apks.iter().map(|apk| call.paths().readable(apk)).collect();
    if vetted.is_err()
        && let Ok(serial) = device.serial_for_records(&call.store()).await
    {
        let target = Some(apks.iter().map(|apk| apk.as_ref().to_string_lossy()).collect::<Vec<_>>().join(", "));
        drop(
            call.store()
                .ledger()
                .append(Operation { target, ..Operation::new("install", &serial) }.ended(&vetted))
                .await,
        );
    }
    install_vetted(call, device, vetted?, configure).await
}

/// As [`install`], for files that the operator has named.
pub(crate) async fn install_vetted<'a>(
    call: &Call,
    device: &'a Device,
    apks: Vec<PathBuf>,
    configure: impl FnOnce(apps::Install<'a>) -> apps::Install<'a>,
) -> Result<Done> {
    let configure = |install: apps::Install<'a>| configure(install.allow_test(true)).progress(call.observer());
    let (installed, failure) = device.apps().install_recorded(&call.store(), apks, configure).await?;
    Ok(Done { installed, warning: warning(failure) })
}

/// Install an APK from the host, keeping the app's data.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Install {
    apk_path: String,
    #[schemars(extend("default" = true))]
    replace: bool,
    #[serde(default)]
    downgrade: bool,
    #[schemars(extend("default" = true))]
    allow_test: bool,
    #[serde(default)]
    grant_permissions: bool,
}

impl Tool for Install {
    const SPEC: Spec = Spec::new("adb_install", Effect::Destructive).core();

    async fn run(self, call: &Call) -> Result<Reply> {
        let done = install(call, call.device().await?, &[&self.apk_path], |install| {
            let install = install.replace(self.replace).downgrade(self.downgrade);
            install.allow_test(self.allow_test).grant_permissions(self.grant_permissions)
        })
        .await?;
        Ok(Reply::of(done))
    }
}

/// Install a base APK and its splits together: all of them, or none. Not an .aab.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstallBundle {
    #[schemars(length(min = 1, max = 200))]
    apk_paths: Vec<String>,
    #[schemars(extend("default" = true))]
    replace: bool,
    #[serde(default)]
    allow_downgrade: bool,
}

impl Tool for InstallBundle {
    const SPEC: Spec = Spec::new("adb_install_bundle", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        let done =
            install(call, device, &self.apk_paths, |it| it.replace(self.replace).downgrade(self.allow_downgrade));
        Ok(Reply::of(done.await?))
    }
}

/// Install one APK on several devices at once.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MultiInstall {
    apk_path: String,
    /// Serials. By default all that are ready
    #[serde(default)]
    devices: Vec<String>,
    #[schemars(extend("default" = true))]
    replace: bool,
}

impl Tool for MultiInstall {
    const SPEC: Spec = Spec::new("adb_multi_install", Effect::Destructive).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        several::intent(call, Self::SPEC.effect, &self.devices).await
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let (apks, replace) = (&[call.paths().readable(&self.apk_path)?], self.replace);
        let results =
            several::each(call, |device| async move { install(call, &device, apks, |it| it.replace(replace)).await });
        Ok(results.await.listed("Installed", Done::to_string))
    }
}

/// Uninstall an app.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Uninstall {
    package_name: PackageName,
    /// Keep its data and cache
    #[serde(default)]
    keep_data: bool,
}

impl Tool for Uninstall {
    const SPEC: Spec = Spec::new("adb_uninstall", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        let (device, package) = (call.device().await?, &self.package_name);
        let operation = Operation { package: Some(package.to_string()), ..begin(call, "uninstall").await? };
        let text = format!("Uninstalled {package}{}", if self.keep_data { ", keeping its data" } else { "" });
        let reply = Reply::new(text, json!({"package": package, "keptData": self.keep_data}));
        recorded(call, operation, device.apps().uninstall(package, self.keep_data).await.map(|()| reply)).await
    }
}

/// The history of installs, uninstalls, pushes and removals: list it, add to it, or roll an app back to its last good APKs.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperationLedger {
    command: LedgerCommand,
    package_name: Option<PackageName>,
    /// For record: what was done
    #[schemars(length(min = 1, max = 100))]
    operation: Option<String>,
    /// For record: an APK that was installed some other way
    apk_path: Option<String>,
    #[schemars(length(max = 2000))]
    note: Option<String>,
    /// For rollback: the entry to go back to
    id: Option<String>,
    #[schemars(range(min = 1, max = 1000), extend("default" = 50))]
    limit: usize,
}

#[derive(Deserialize, JsonSchema, Clone, Copy)]
#[serde(rename_all = "lowercase")]
enum LedgerCommand {
    Record,
    List,
    Rollback,
}

impl OperationLedger {
    async fn record(self, call: &Call, serial: &str) -> Result<Reply> {
        let operation = self.operation.ok_or_else(|| Error::invalid("record needs `operation`"))?;
        let package = self.package_name.map(|package| package.to_string());
        let mut entry = Operation { package, note: self.note, ..Operation::new(&operation, serial) };
        if let Some(path) = self.apk_path {
            let apk = call.paths().readable(&path)?;
            let (manifest, apk) = crate::offload(move || Manifest::read(&apk).map(|manifest| (manifest, apk))).await?;
            let sha256 = Some(call.store().apk_archive().add(vec![apk]).await?);
            entry = Operation { target: Some(path), sha256, ..entry.of_app(&manifest) };
        }
        call.store().ledger().append(entry.clone()).await?;
        Ok(Reply::new(format!("Recorded as {}", entry.id), entry))
    }

    async fn list(self, call: &Call, serial: &str) -> Result<Reply> {
        let history = call.store().ledger().history(serial, self.package_name.as_deref()).await?;
        let newest: Vec<_> = history.operations.iter().rev().take(self.limit).collect();
        let brief = |entry: &&Operation| {
            json!({
                "id": entry.id, "time": format!("{:.0}", entry.time), "operation": entry.operation, "outcome": entry.outcome,
                "package": entry.package, "versionCode": entry.version_code, "target": entry.target, "note": entry.note,
            })
        };
        let damaged =
            (history.unreadable > 0).then(|| format!("; {} unreadable", crate::counted(history.unreadable, "line")));
        let verdict =
            format!("{} of {}, newest first{}", newest.len(), history.operations.len(), damaged.unwrap_or_default());
        let text = Reply::facts(verdict, newest.iter().map(brief).collect::<Vec<_>>()).text;
        Ok(Reply::new(
            text,
            json!({"operations": newest, "total": history.operations.len(), "unreadable": history.unreadable}),
        ))
    }

    async fn roll_back(self, call: &Call, device: &Device) -> Result<Reply> {
        let package = match self.package_name {
            Some(package) => package,
            None => {
                let history = call.store().ledger().history(&call.target_serial().await?, None).await?.operations;
                let entry = history.into_iter().find(|entry| Some(&entry.id) == self.id.as_ref());
                let missing =
                    || Error::invalid("rollback needs `packageName`, or the `id` of an install on this device");
                entry.and_then(|entry| entry.package).ok_or_else(missing)?.parse()?
            }
        };
        let installed = device.apps().roll_back(&call.store(), &package, self.id.as_deref()).await?;
        Ok(Reply::new(format!("Rolled back. {installed}; its data is as it was"), installed))
    }
}

impl Tool for OperationLedger {
    const SPEC: Spec = Spec::new("adb_operation_ledger", Effect::Destructive).or_just(Effect::Read);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(match self.command {
            LedgerCommand::Record => Intent::new(Effect::Write),
            LedgerCommand::List => Intent::new(Effect::Read),
            // With `record`, it can install any APK.
            LedgerCommand::Rollback => Intent { uses: vec!["adb_install"], ..Intent::new(Effect::Destructive) },
        })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        match self.command {
            LedgerCommand::Record => self.record(call, &call.target_serial().await?).await,
            LedgerCommand::List => self.list(call, &call.target_serial().await?).await,
            LedgerCommand::Rollback => self.roll_back(call, call.device().await?).await,
        }
    }
}
