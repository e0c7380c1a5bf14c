//! A project's own Gradle wrapper.

use std::{path::PathBuf, time::Duration};

use super::{Built, installing};
use crate::{
    host::{Program, gradle},
    tools::prelude::*,
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Project {
    /// The folder that holds gradlew
    project_path: String,
    /// ms
    #[schemars(range(min = 30_000, max = 1_800_000), extend("default" = 300_000))]
    timeout: u64,
}

impl Project {
    fn folder(&self, call: &Call) -> Result<PathBuf> {
        // A build writes there, and a folder of pulled files is no project.
        let folder = call.paths().writable(&self.project_path)?;
        if !call.is_from_operator()
            && dunce::canonicalize(call.store().root()).is_ok_and(|data| folder.starts_with(data))
        {
            return Err(Error::new(Code::PathNotAllowed, "nothing in the data folder is run"));
        }
        folder.metadata().map_err(|error| Error::local(&folder, error))?;
        call.paths().readable(gradle::wrapper(&folder)).map(|_| folder)
    }

    fn command(&self, call: &Call, task: &str, arguments: &[String]) -> Result<Program> {
        gradle::command(&self.folder(call)?, task, arguments)
    }

    async fn build(&self, call: &Call, task: &str, arguments: &[String]) -> Result<Built> {
        Built::by(call, self.command(call, task, arguments)?, Duration::from_millis(self.timeout), None).await
    }
}

fn warning(wrapper: &Program) -> String {
    format!("This runs {} and the project's build scripts on this computer.", wrapper.path().display())
}

/// Run a task with a project's own Gradle wrapper.
#[derive(Deserialize, JsonSchema)]
pub struct Gradle {
    #[serde(flatten)]
    project: Project,
    task: String,
    /// More tasks, -Pname=value, or options such as --info
    #[serde(default)]
    args: Vec<String>,
}

impl Tool for Gradle {
    const SPEC: Spec = Spec::new("adb_gradle", Effect::HostExec).without_device().with_background();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        Ok(Intent::new(Self::SPEC.effect).noting(warning(&self.project.command(call, &self.task, &self.args)?)))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        self.project.build(call, &self.task, &self.args).await.map(Reply::of)
    }
}

/// Build a Gradle project's debug APK and install it.
#[derive(Deserialize, JsonSchema)]
pub struct BuildAndInstall {
    #[serde(flatten)]
    project: Project,
}

const ASSEMBLE: &str = "assembleDebug";

impl Tool for BuildAndInstall {
    const SPEC: Spec = Spec::new("adb_build_and_install", Effect::HostExec).with_background();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        let warning = warning(&self.project.command(call, ASSEMBLE, &[])?);
        Ok(installing(call).await?.noting(warning))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let properties = call.device().await?.boot_properties().await?;
        let abis: Vec<_> =
            properties.get("ro.product.cpu.abilist").unwrap_or_default().split(',').map(Into::into).collect();
        let (built, folder) = (self.project.build(call, ASSEMBLE, &[]).await?, self.project.folder(call)?);
        let apk = crate::offload(move || gradle::debug_apk(&folder, &abis)).await;
        let apk = apk
            .and_then(|apk| call.paths().readable(apk))
            .map_err(|error| error.context("it was built, but not installed"))?;
        Built { artifact: Some(apk), ..built }.install(call).await.map(Reply::of)
    }
}
