//! Tests on Firebase Test Lab's devices.

use std::time::Duration;

use crate::{
    host::farm::{self, Matrix, Request},
    store::Saved,
    tools::{download, prelude::*},
};

const RUNS_LISTED: usize = 10;

/// Run instrumented tests on Firebase Test Lab, through gcloud. Uploads both APKs and may cost money.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FarmRun {
    app_apk: String,
    test_apk: String,
    /// Each as model=M,version=V, from adb_farm_matrix
    #[serde(default)]
    #[schemars(length(max = 200))]
    devices: Vec<String>,
    /// Such as "class com.example.LoginTest"
    test_targets: Option<String>,
    /// For each device
    #[schemars(extend("default" = "300s"))]
    timeout: String,
    results_bucket: Option<String>,
    #[schemars(range(min = 60_000, max = 3_600_000), extend("default" = 600_000))]
    exec_timeout_ms: u64,
}

impl FarmRun {
    fn request(&self, call: &Call) -> Result<Request> {
        let apk = |path: &str| match call.paths().readable(path)? {
            real if real.is_file() => Ok(real),
            real => Err(Error::new(Code::LocalFileNotFound, format!("{} is not a file", real.display()))),
        };
        let is_pair = |pair: &str| {
            let is_known = |key| ["model", "version", "locale", "orientation"].contains(&key);
            pair.split_once('=').is_some_and(|(key, value)| is_known(key) && is_word(value))
        };
        if let Some(device) = self.devices.iter().find(|device| !device.split(',').all(is_pair)) {
            return Err(Error::invalid(format!("{device:?} is not a device, such as model=akita,version=34")));
        }
        if self.timeout.strip_suffix(['s', 'm', 'h']).unwrap_or(&self.timeout).parse::<u32>().is_err() {
            return Err(Error::invalid("`timeout` is a time, such as 300s or 5m"));
        }
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let (devices, timeout) = (self.devices.clone(), self.timeout.clone());
        let (targets, bucket) = (given(&self.test_targets), given(&self.results_bucket));
        Ok(Request { app: apk(&self.app_apk)?, test: apk(&self.test_apk)?, devices, targets, timeout, bucket })
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

impl Tool for FarmRun {
    const SPEC: Spec = Spec::new("adb_farm_run", Effect::HostExec).without_device().with_background();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        self.request(call)?;
        Ok(Intent::new(Self::SPEC.effect).noting("This uploads both APKs to Google, and may cost money."))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let limit = Duration::from_millis(self.exec_timeout_ms);
        let matrix = farm::run(self.request(call)?, &call.store(), limit, call.narrator()).await?;
        let passed = matrix.passed == Some(true);
        Ok(Reply::facts(if passed { "Passed" } else { "Did not pass" }, matrix).attention_if(!passed))
    }
}

/// The state of a Firebase Test Lab matrix. Without an id, the last ten that were started from here.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FarmResults {
    matrix_id: Option<String>,
}

impl Tool for FarmResults {
    const SPEC: Spec = Spec::new("adb_farm_results", Effect::HostExec).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        match self.matrix_id.filter(|id| !id.is_empty()) {
            Some(id) if is_word(&id) => {
                let (url, token) = farm::locate(&id).await?;
                let answer = download::get_as(&url.parse()?, Some(&token)).await?;
                let progress = farm::progress(&String::from_utf8_lossy(&answer))?;
                Ok(Reply::facts(format!("{id} is {}", progress.state), progress))
            }
            Some(id) => Err(Error::invalid(format!("{id:?} is not a matrix id, such as matrix-1a2b3c"))),
            None => {
                let brief = |Saved { time, content: run, .. }: Saved<Matrix>| json!({"matrixId": run.matrix_id, "time": format!("{time:.0}"), "passed": run.passed, "resultsUrl": run.results_url});
                let runs: Vec<_> =
                    call.store().shelf().list().await?.records.into_iter().rev().take(RUNS_LISTED).map(brief).collect();
                Ok(Reply::facts(format!("{}, newest first", crate::counted(runs.len(), "run")), json!({"runs": runs})))
            }
        }
    }
}

/// List the device models or Android versions that Firebase Test Lab offers.
#[derive(Deserialize, JsonSchema)]
pub struct FarmMatrix {
    #[serde(default)]
    r#type: Listing,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Listing {
    #[default]
    Models,
    Versions,
}

impl Tool for FarmMatrix {
    const SPEC: Spec = Spec::new("adb_farm_matrix", Effect::HostExec).without_device();

    async fn run(self, _: &Call) -> Result<Reply> {
        let (what, fields): (_, &[_]) = match self.r#type {
            Listing::Models => ("models", &["id", "manufacturer", "name", "form", "supportedVersionIds", "tags"]),
            Listing::Versions => ("versions", &["id", "versionString", "apiLevel", "tags"]),
        };
        let items = farm::catalog(what, fields).await?;
        Ok(Reply::facts(format!("{} {what}", items.len()), json!({what: items})))
    }
}
