//! Installing and removing apps.

use crate::tools::prelude::*;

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
        let apk = call.paths().readable(&self.apk_path)?;
        let install = call.device().await?.apps().install(apk).replace(self.replace).downgrade(self.downgrade);
        let install = install.allow_test(self.allow_test).grant_permissions(self.grant_permissions);
        Ok(Reply::of(install.progress(call.observer()).await?))
    }
}
