//! Firebase Test Lab, through gcloud and the Cloud Testing API.

use std::{path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::Program;
use crate::{
    Code, Error, Result,
    store::{Record, Store},
};

const HOW_TO_GET: &str = "install it from https://cloud.google.com/sdk/docs/install, then run `gcloud auth login` \
    and `gcloud config set project ID`";
const API: &str = "https://testing.googleapis.com/";
/// Statuses with which a matrix has run: passed, failed, inconclusive.
const VERDICTS: [i32; 3] = [0, 10, 15];

pub(crate) struct Request {
    pub app: PathBuf,
    pub test: PathBuf,
    pub devices: Vec<String>,
    pub targets: Option<String>,
    pub timeout: String,
    pub bucket: Option<String>,
}

/// A matrix that we started.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Matrix {
    pub matrix_id: String,
    /// `None` until gcloud has seen it end.
    pub passed: Option<bool>,
    pub results_url: Option<String>,
    pub outcomes: Vec<Outcome>,
}

impl Record for Matrix {
    const FOLDER: &'static str = "farm-runs";
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    #[serde(alias = "axis_value")]
    device: String,
    outcome: String,
    #[serde(alias = "test_details")]
    details: Option<String>,
}

fn gcloud(words: &[&str]) -> Result<Program> {
    Ok(Program::find("gcloud", HOW_TO_GET)?.args(words).arg("--quiet"))
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json)
        .map_err(|error| Error::new(Code::CommandFailed, format!("an unreadable answer: {error}")))
}

/// Runs a matrix to its end. It is remembered as soon as it has an id, since it goes on if we stop waiting.
pub(crate) async fn run(
    request: Request,
    store: &Store,
    limit: Duration,
    mut observer: impl FnMut(&str) + Send + 'static,
) -> Result<Matrix> {
    let (seen, created) = (Arc::new(Mutex::new(Matrix::default())), Arc::new(tokio::sync::Notify::new()));
    let (noted, announce) = (seen.clone(), created.clone());
    let note = move |line: &str| {
        observer(line);
        let bracketed = line.split_once('[').and_then(|(_, rest)| rest.split_once(']')).map(|(it, _)| it.trim().into());
        match bracketed {
            Some(id) if line.contains("has been created") => (noted.lock().matrix_id = id, announce.notify_one()).0,
            url if line.contains("results will be streamed to") => noted.lock().results_url = url,
            _ => {}
        }
    };
    let Request { app, test, devices, targets, timeout, bucket } = request;
    let options = devices.into_iter().map(|device| ("device", device)).chain([("timeout", timeout)]);
    let options = options.chain(targets.map(|it| ("test-targets", it))).chain(bucket.map(|it| ("results-bucket", it)));
    let program = gcloud(&["firebase", "test", "android", "run", "--type=instrumentation", "--format=json"])?;
    let program = program.arg("--app").arg(app).arg("--test").arg(test);
    let program = program.args(options.map(|(name, value)| format!("--{name}={value}"))).on_line(note);

    let remember = async |matrix: Matrix| store.shelf().put(&matrix.matrix_id.clone(), None, matrix).await;
    let snapshot = || seen.lock().clone();
    // A write that was abandoned would go on, and could replace the verdict. So this one is waited for.
    let remember_early = async {
        created.notified().await;
        let early = snapshot();
        if !early.matrix_id.is_empty() {
            drop(remember(early).await);
        }
    };
    let (ended, ()) = tokio::join!(async { (program.run(limit).await, created.notify_one()).0 }, remember_early);
    let mut matrix = snapshot();
    let judged = ended.and_then(|ended| match ended.code {
        Some(code) if VERDICTS.contains(&code) && !matrix.matrix_id.is_empty() => {
            (matrix.passed, matrix.outcomes) = (Some(code == 0), parse(&ended.stdout()?)?);
            Ok(())
        }
        _ => Err(ended.failure(Code::CommandFailed)),
    });
    if matrix.matrix_id.is_empty() {
        return judged.map(|()| matrix);
    }
    drop(remember(matrix.clone()).await.inspect_err(|error| tracing::warn!("{}", error.message())));
    let next = format!("{} was created and may still be running: follow it with adb_farm_results", matrix.matrix_id);
    judged.map(|()| matrix).map_err(|error| error.with_hint(next))
}

/// A matrix as the API has it now.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progress {
    pub state: String,
    outcome: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    invalid_because: Value,
    results_url: Value,
    devices: Vec<Value>,
}

/// Where the API describes a matrix, and gcloud's token for it. gcloud itself has no command for that.
pub(crate) async fn locate(matrix_id: &str) -> Result<(String, String)> {
    let (config, token) = (gcloud(&["config", "list", "--format=json"])?, gcloud(&["auth", "print-access-token"])?);
    let (config, token) = tokio::try_join!(config.query(), token.query())?;
    let config: Value = parse(&config)?;
    let project = config["core"]["project"].as_str().ok_or_else(|| {
        Error::new(Code::NotConfigured, "gcloud has no project").with_hint("run `gcloud config set project ID`")
    })?;
    let api = config["api_endpoint_overrides"]["testing"].as_str().unwrap_or(API);
    Ok((format!("{api}v1/projects/{project}/testMatrices/{matrix_id}"), token.trim().into()))
}

/// Reads the API's answer.
pub(crate) fn progress(answer: &str) -> Result<Progress> {
    let matrix: Value = parse(answer)?;
    let state = matrix["state"].as_str().ok_or_else(|| Error::new(Code::CommandFailed, "the matrix has no state"))?;
    let device = |run: &Value| {
        let device = &run["environment"]["androidDevice"];
        let (model, version, error) =
            (&device["androidModelId"], &device["androidVersionId"], &run["testDetails"]["errorMessage"]);
        serde_json::json!({"model": model, "version": version, "state": run["state"], "error": error})
    };
    Ok(Progress {
        state: crate::printable(state),
        outcome: matrix["outcomeSummary"].clone(),
        invalid_because: matrix["invalidMatrixDetails"].clone(),
        results_url: matrix["resultStorage"]["resultsUrl"].clone(),
        devices: matrix["testExecutions"].as_array().into_iter().flatten().map(device).collect(),
    })
}

/// The `models` or `versions` on offer, with these of their fields.
pub(crate) async fn catalog(what: &str, fields: &[&str]) -> Result<Vec<Value>> {
    let listed: Vec<Value> =
        parse(&gcloud(&["firebase", "test", "android", what, "list", "--format=json"])?.query().await?)?;
    Ok(listed.iter().map(|item| fields.iter().map(|field| (*field, item[field].clone())).collect()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_stored_sample_still_opens() {
        let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/store/farm-run.json");
        let matrix = crate::store::Shelf::<Matrix>::open(sample.into()).await.unwrap().content;
        assert_eq!(
            (&*matrix.matrix_id, matrix.passed, &*matrix.outcomes[0].outcome),
            ("matrix-1a2b3c", Some(false), "Failed")
        );
    }
}
