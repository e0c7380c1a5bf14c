//! Changing an installed app's state.

use std::time::Duration;

use crate::{
    android::{
        PackageName,
        apps::{IntentWords, PermissionName},
    },
    tools::prelude::*,
};

/// Erase all of an app's data, as if it were newly installed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClearData {
    package_name: PackageName,
    /// Must repeat the package name
    confirm: Option<String>,
}

impl Tool for ClearData {
    const SPEC: Spec = Spec::new("adb_clear_data", Effect::Destructive);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        match self.confirm.as_deref() == Some(&self.package_name) {
            true => Ok(Intent::new(Self::SPEC.effect)),
            false => Err(Error::invalid("this erases the app's data, so `confirm` must repeat the package name")),
        }
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        call.device().await?.apps().clear_data(&self.package_name).await?;
        Ok(Reply::new(format!("Cleared the data of {}", self.package_name), json!({"package": self.package_name})))
    }
}

/// Grant an app a runtime permission.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GrantPermission {
    package_name: PackageName,
    /// Such as android.permission.CAMERA, or CAMERA
    permission: PermissionName,
}

impl GrantPermission {
    async fn set(self, call: &Call, granted: bool) -> Result<Reply> {
        call.device().await?.apps().set_permission(&self.package_name, &self.permission, granted).await?;
        let name = self.permission.full();
        let text =
            if granted { format!("Granted {name}") } else { format!("Revoked {name}. Android may have ended the app") };
        Ok(Reply::new(text, json!({"package": self.package_name, "permission": name, "granted": granted})))
    }
}

impl Tool for GrantPermission {
    const SPEC: Spec = Spec::new("adb_grant_permission", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        self.set(call, true).await
    }
}

/// Revoke an app's runtime permission.
#[derive(Deserialize, JsonSchema)]
pub struct RevokePermission {
    #[serde(flatten)]
    grant: GrantPermission,
}

impl Tool for RevokePermission {
    const SPEC: Spec = Spec::new("adb_revoke_permission", Effect::Write);

    async fn run(self, call: &Call) -> Result<Reply> {
        self.grant.set(call, false).await
    }
}

/// Force-stop an app and launch it again.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestartApp {
    package_name: PackageName,
    #[schemars(range(max = 10_000), extend("default" = 500))]
    delay_ms: u64,
}

impl Tool for RestartApp {
    const SPEC: Spec = Spec::new("adb_restart_app", Effect::Write);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(Intent { uses: vec!["adb_force_stop", "adb_start_app"], ..Intent::new(Self::SPEC.effect) })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let stopped = call.device().await?.apps().stop(&self.package_name).await;
        stopped.map_err(|error| error.context("stopping failed, so it was not launched"))?;
        tokio::time::sleep(Duration::from_millis(self.delay_ms)).await;
        let launch =
            call.invoke("adb_start_app", [("packageName".into(), json!(self.package_name))].into_iter().collect());
        launch.await.map_err(|error| error.context("it was stopped, but launching failed"))
    }
}

/// Start an activity by component or by `am start` options.
#[derive(Deserialize, JsonSchema)]
pub struct StartActivity {
    /// Such as `com.app/.Main`, or `-a android.settings.WIFI_SETTINGS --es key 'a value'`
    intent: String,
}

impl Tool for StartActivity {
    const SPEC: Spec = Spec::new("adb_start_activity", Effect::Destructive).or_just(Effect::Write);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        let intent =
            Intent::either(self.intent.parse::<IntentWords>()?.is_sensitive(), Effect::Destructive, Effect::Write);
        Ok(intent.noting("It may dial, send a message, open private content or remove something."))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::of(call.device().await?.apps().start_activity(&self.intent.parse()?).await?))
    }
}
