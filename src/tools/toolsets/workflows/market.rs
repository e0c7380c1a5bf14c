//! Sharing workflows.

use crate::{
    files,
    tools::{
        prelude::*,
        registry::{Download, Registry},
        workflow::{PROVENANCE, Saved, Variables, Workflow},
    },
};

async fn marketplace(call: &Call) -> Result<Registry> {
    Registry::open(call.settings().workflow_registry.as_ref(), "--workflow-registry").await
}

/// Search the operator's workflow marketplace by keyword or tag.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    query: Option<String>,
    tag: Option<String>,
}

impl Tool for Search {
    const SPEC: Spec = Spec::new("adb_market_search", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let saved = Saved(call.store());
        let installed = |name: &str| {
            let json = Saved::read(&saved.path_of(name)).ok()?;
            Some(Deserialize::deserialize(&json[PROVENANCE]).unwrap_or_default())
        };
        Ok(marketplace(call).await?.search(self.query.as_deref(), self.tag.as_deref(), installed))
    }
}

/// Download a workflow from the marketplace, check its hash and save it. Returns its steps for review, and runs none.
#[derive(Deserialize, JsonSchema)]
pub struct Install {
    name: String,
    /// Replace a saved one, which is kept as .bak
    #[serde(default)]
    force: bool,
}

impl Tool for Install {
    const SPEC: Spec = Spec::new("adb_market_install", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let saved = Saved(call.store());
        let path = saved.path_of(&self.name);
        let Download { mut json, provenance } = marketplace(call).await?.fetch(&self.name, &path, self.force).await?;
        json.as_object_mut().map(|fields| fields.insert(PROVENANCE.into(), json!(provenance)));
        let (workflow, backup) = saved.put(&self.name, json).await.map_err(|error| error.context("not installed"))?;
        let value = json!({"path": path, "backup": backup, "provenance": provenance});
        workflow.plan_reply(&format!("Installed as {}, and not run", self.name), &Variables::new(), value)
    }
}

/// Write a saved workflow as a file to share, with its hash and its entry for a marketplace manifest. Uploads nothing.
#[derive(Deserialize, JsonSchema)]
pub struct Export {
    /// Its saved name
    workflow: String,
    author: Option<String>,
    #[schemars(length(min = 1, max = 40), extend("default" = "1.0.0"))]
    version: String,
    #[serde(default)]
    tags: Vec<String>,
}

impl Tool for Export {
    const SPEC: Spec = Spec::new("adb_market_export", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let (Self { workflow: name, author, version, tags }, saved) = (self, Saved(call.store()));
        let mut json = saved.get(&name)?;
        let workflow = Workflow::parse(&json, [])?;
        let now = format!("{:.0}", jiff::Timestamp::now());
        json[PROVENANCE] = json!({"version": version, "author": author, "tags": tags, "exportedAt": now});
        let name = crate::store::safe_name(name.trim_end_matches(".json"));
        let file = format!("{name}-{}.json", crate::store::safe_name(&version));
        let (path, bytes) = (call.store().folder("exports")?.join(file), Saved::bytes(json));
        let entry = json!({
            "name": name, "version": version, "description": workflow.description, "author": author, "tags": tags,
            "steps": workflow.step_count(), "sha256": crate::sha256(&bytes),
        });
        let text = format!("Wrote {}\nIts manifest entry needs only a \"url\":\n{entry}", path.display());
        let value = json!({"path": path, "sha256": entry["sha256"], "entry": entry});
        crate::offload(move || files::write_durably(&path, &bytes)).await?;
        Ok(Reply::new(text, value))
    }
}
