//! Running, checking, listing and saving workflows.

use std::sync::OnceLock;

use serde_json::Value;

use super::source::Source;
use crate::{
    counted,
    tools::{
        Json,
        prelude::*,
        workflow::{self, PROVENANCE, Saved, Variables, Workflow},
    },
};

/// Run a workflow: {name, variables, steps: [{name, action, if, repeat, capture, expect, continueOnError}]}. Actions:
/// shell and root_shell (command), install (apkPath), screenshot, logcat (lines, tag, packageName), getprop (key),
/// sleep (ms), crash_check (packageName). {{name}} is a variable. Conditions: a == b, a != b, a contains b.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    workflow: Source,
    variables: Option<Json>,
    /// Only give the plan
    #[serde(default)]
    dry_run: bool,
    /// Read once, so that what runs is what was approved.
    #[serde(skip)]
    judged: OnceLock<(Workflow, Variables)>,
}

impl Tool for Run {
    // The request for approval shows the plan in the workflow's place.
    const SPEC: Spec = Spec::new("adb_workflow_run", Effect::Destructive)
        .or_just(Effect::Read)
        .with_background()
        .secrets(&["workflow"]);

    async fn intent(&self, call: &Call) -> Result<Intent> {
        let given = self.variables.as_ref().map(|Json(all)| workflow::variables(all)).unwrap_or_default();
        let workflow = Workflow::parse(&self.workflow.json(call)?, given.keys())?;
        let (workflow, given) = self.judged.get_or_init(|| (workflow, given));
        if self.dry_run { Ok(Intent::new(Effect::Read)) } else { workflow.intent(Effect::Destructive, given) }
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let (workflow, given) = self.judged.get().expect("the policy asks for the intent first");
        if self.dry_run { workflow.plan_reply("Not run", given, json!({})) } else { workflow.run(call, given).await }
    }
}

/// Check a workflow without running it: every problem with its step number, or the plan.
#[derive(Deserialize, JsonSchema)]
pub struct Validate {
    workflow: Source,
}

impl Tool for Validate {
    const SPEC: Spec = Spec::new("adb_workflow_validate", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        Workflow::parse(&self.workflow.json(call)?, [])?.plan_reply("Valid", &Variables::new(), json!({}))
    }
}

/// List the saved workflows.
#[derive(Deserialize, JsonSchema)]
pub struct List {}

impl Tool for List {
    const SPEC: Spec = Spec::new("adb_workflow_list", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let row = |(name, json): (String, Result<Value>)| match json
            .and_then(|json| Ok((Workflow::parse(&json, [])?, json)))
        {
            Ok((workflow, json)) => {
                let origin = json[PROVENANCE]["sourceUrl"].as_str().unwrap_or("local");
                let description = workflow.description.replace('\n', " ");
                json!({"name": name, "steps": workflow.step_count(), "origin": origin, "description": description})
            }
            Err(error) => {
                json!({"name": name, "invalid": error.message().lines().take(2).collect::<Vec<_>>().join(": ")})
            }
        };
        let saved = Saved(call.store());
        let rows: Vec<_> = crate::offload(move || saved.all().map(|all| all.map(row).collect())).await?;
        Ok(Reply::facts(counted(rows.len(), "saved workflow"), json!({"workflows": rows})))
    }
}

/// Validate a workflow and save it under a name. One that it replaces is kept as .bak.
#[derive(Deserialize, JsonSchema)]
pub struct Save {
    #[schemars(length(min = 1, max = 100))]
    name: String,
    workflow: Source,
}

impl Tool for Save {
    const SPEC: Spec = Spec::new("adb_test_gen_save", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let saved = Saved(call.store());
        let (workflow, backup) = saved.put(&self.name, self.workflow.json(call)?).await?;
        let path = saved.path_of(&self.name);
        let value = json!({"name": path.file_stem().map(|it| it.to_string_lossy()), "path": path, "backup": backup});
        Ok(Reply::facts(format!("Saved {}", counted(workflow.step_count(), "step")), value))
    }
}
