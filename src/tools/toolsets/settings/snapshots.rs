//! Saved state.

use std::collections::BTreeMap;

use crate::{
    android::settings::{Namespace, State},
    counted,
    store::Saved,
    tools::{prelude::*, secrets::blanked},
};

/// Save the device's third-party apps, settings and properties.
#[derive(Deserialize, JsonSchema)]
pub struct Capture {
    name: Option<String>,
}

impl Tool for Capture {
    const SPEC: Spec = Spec::new("adb_snapshot_capture", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let state = call.device().await?.settings().state().await?;
        let Saved { path, content: state, .. } = save(call, self.name.as_deref().unwrap_or("snapshot"), state).await?;
        let settings: BTreeMap<_, _> = state.settings.iter().map(|(namespace, all)| (namespace, all.len())).collect();
        let (packages, properties) = (state.packages.map(|all| all.len()), state.properties.map(|all| all.len()));
        let value = json!({"path": path, "packages": packages, "settings": settings, "properties": properties, "errors": state.errors});
        Ok(Reply::facts(if state.errors.is_empty() { "Saved." } else { "Saved in part." }, value))
    }
}

/// List what has changed since a snapshot: apps, settings and ro. properties.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Compare {
    snapshot_path: String,
}

impl Tool for Compare {
    const SPEC: Spec = Spec::new("adb_snapshot_compare", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let saved = open(call, &self.snapshot_path).await?;
        let found = saved.content.compare(&call.device().await?.settings().state().await?);
        let count = found.changes.len()
            + [&found.packages_added, &found.packages_removed].into_iter().flatten().flatten().count();
        let mut verdict =
            counted(count, "difference") + if found.errors.is_empty() { "" } else { " in what could be compared" };
        verdict.extend(call.foreign(saved.serial.as_deref()).await?.map(|warning| format!(", but {warning}")));
        Ok(Reply::facts(verdict, found))
    }
}

/// Write back the global and secure settings that differ from a snapshot. Protected keys are skipped.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Restore {
    snapshot_path: String,
    #[serde(default)]
    namespace: Tables,
    /// Only list what would be written
    #[serde(default)]
    dry_run: bool,
    /// Accept another device's snapshot
    #[serde(default)]
    force: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Tables {
    Global,
    Secure,
    #[default]
    Both,
}

impl Tool for Restore {
    const SPEC: Spec = Spec::new("adb_snapshot_restore_settings", Effect::Destructive).or_just(Effect::Read);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(Intent::either(!self.dry_run, Effect::Destructive, Effect::Read))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let saved = open(call, &self.snapshot_path).await?;
        if let Some(warning) = call.foreign(saved.serial.as_deref()).await?.filter(|_| !self.force) {
            return Err(
                Error::invalid(format!("nothing was written: {warning}")).with_hint("pass force=true if that is meant")
            );
        }
        let namespaces: &[_] = match self.namespace {
            Tables::Global => &[Namespace::Global],
            Tables::Secure => &[Namespace::Secure],
            Tables::Both => &[Namespace::Global, Namespace::Secure],
        };
        let settings = call.device().await?.settings();
        let present = settings.state().await?;
        let backup = crate::when(!self.dry_run, save(call, "before-restore", present.clone())).await?.map(|it| it.path);
        let outcome = settings.restore(&saved.content, &present, namespaces, self.dry_run).await;
        let outcome = outcome.map_err(|error| match &backup {
            Some(path) => error.with_hint(format!("the state before is saved in {}", path.display())),
            None => error,
        })?;
        let verb = if self.dry_run { "Would restore" } else { "Restored" };
        let mut verdict =
            format!("{verb} {}; {} failed", counted(outcome.restored.len(), "setting"), outcome.failed.0.len());
        if !outcome.added.is_empty() {
            verdict += &format!("; {} added since and left in place", outcome.added.len());
        }
        let mut value = json!(outcome);
        (value["dryRun"], value["backup"]) = (self.dry_run.into(), json!(backup));
        Ok(Reply::facts(verdict, value).failed_if(!outcome.failed.is_empty(), Code::VerifyFailed))
    }
}

/// What is restored or compared must stay exact: blanking a PIN of 0000 would spoil a timeout of 30000.
async fn save(call: &Call, label: &str, mut state: State) -> Result<Saved<State>> {
    for (_, value) in state.properties.iter_mut().flatten().filter(|(key, _)| !key.starts_with("ro.")) {
        *value = blanked(value);
    }
    call.save(label, state).await
}

async fn open(call: &Call, path: &str) -> Result<Saved<State>> {
    call.baseline(Some(path), |_| false, Capture::SPEC.name).await
}
