//! Plugins, and the registry that they come from.

use std::sync::OnceLock;

use crate::{
    counted, printable,
    tools::{
        plugins::{Folder, Kind, Plugin, PluginFile},
        prelude::*,
        registry::{Download, Registry},
    },
};

async fn registry(call: &Call) -> Result<Registry> {
    Registry::open(call.settings().plugin_registry.as_ref(), "--plugin-registry").await
}

/// List the loaded plugins with their tools, and those that failed with the reason.
#[derive(Deserialize, JsonSchema)]
pub struct PluginList {}

impl Tool for PluginList {
    const SPEC: Spec = Spec::new("adb_plugin_list", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let (mut loaded, mut failed) = (Vec::new(), Vec::new());
        for Plugin { path, load_ms, outcome } in &call.toolbox().plugins {
            match outcome {
                Ok(it) if it.child.as_ref().is_some_and(|child| child.has_ended()) => {
                    failed.push(json!({"path": path, "reason": "its program has ended", "next": "restart the server"}));
                }
                Ok(it) => loaded.push(
                    json!({"name": it.name, "version": it.version, "path": path, "loadMs": load_ms, "tools": it.tools}),
                ),
                Err(error) => failed.push(json!({"path": path, "reason": error.message(), "next": error.hint()})),
            }
        }
        let verdict = format!("{} loaded, {} failed", counted(loaded.len(), "plugin"), failed.len());
        Ok(Reply::facts(verdict, json!({"loaded": loaded, "failed": failed})))
    }
}

/// How to write a plugin: its folder, its format and an example of each kind.
#[derive(Deserialize, JsonSchema)]
pub struct PluginInfo {}

const FORMAT: &str = "A plugin is a JSON file with name, version, description and either tools (workflows, whose variables \
    are the arguments; effect is read, write, destructive or host-exec, and no milder than the steps) or command and args \
    (an MCP server on stdio, whose tools are host-exec). No tool's name may start with adb_; prefix renames them.";

impl Tool for PluginInfo {
    const SPEC: Spec = Spec::new("adb_plugin_info", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let folder = Folder::of(&call.store());
        let tools = json!({"name": "logs", "version": "1.0.0", "description": "Log helpers", "tools": [{
            "name": "tagged_log", "description": "Read one tag", "effect": "read",
            "inputSchema": {"type": "object", "properties": {"tag": {"type": "string"}}, "required": ["tag"]},
            "workflow": {"steps": [{"name": "read", "action": "logcat", "tag": "{{tag}}"}]},
        }]});
        let server = json!({"name": "time", "version": "1.0.0", "description": "Clocks", "command": "uvx", "args": ["mcp-server-time"]});
        let text = format!("Plugins load at start-up from {}\n{FORMAT}\n{tools}\n{server}", folder.path().display());
        Ok(Reply::new(text, json!({"directory": folder.path(), "format": FORMAT, "examples": [tools, server]})))
    }
}

/// Search the operator's plugin registry by name and description.
#[derive(Deserialize, JsonSchema)]
pub struct RegistrySearch {
    query: Option<String>,
}

impl Tool for RegistrySearch {
    const SPEC: Spec = Spec::new("adb_registry_search", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let folder = Folder::of(&call.store());
        Ok(registry(call).await?.search(self.query.as_deref(), None, |name| folder.provenance(name)))
    }
}

/// Install a plugin from the registry, with its hash checked. It loads at the next start, with this server's rights.
#[derive(Deserialize, JsonSchema)]
pub struct RegistryInstall {
    name: String,
    /// Replace an installed one, which is kept as .bak
    #[serde(default)]
    force: bool,
    /// Fetched once, so that what is stored is what was approved.
    #[serde(skip)]
    judged: OnceLock<Download>,
}

impl Tool for RegistryInstall {
    const SPEC: Spec = Spec::new("adb_registry_install", Effect::HostExec).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        let destination = Folder::of(&call.store()).path_of(&self.name);
        let download = registry(call).await?.fetch(&self.name, &destination, self.force).await?;
        let does = match PluginFile::parse(&download.json).map_err(|error| error.context("not a valid plugin"))?.kind {
            Kind::Program(it) => format!(
                "At each start it runs, with your rights: {}",
                json!({"command": it.command, "args": it.args, "env": it.env})
            ),
            Kind::Tools(all) => {
                all.iter().fold("It adds".into(), |text: String, it| format!("{text} {} ({})", it.name, it.effect))
            }
        };
        let from = &download.provenance;
        let [version, url, hash] =
            [&from.version, &from.source_url, &from.sha256].map(|it| printable(it.as_deref().unwrap_or_default()));
        let note = format!("Version {version} from {url}\nSHA-256 {hash}\n{}", printable(&does));
        self.judged.get_or_init(|| download);
        Ok(Intent { always_asks: true, ..Intent::new(Effect::HostExec).noting(note) })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let (folder, download) =
            (Folder::of(&call.store()), self.judged.into_inner().expect("the policy asks for the intent first"));
        let (path, version) = (folder.path_of(&self.name), download.provenance.version.clone());
        let backup = crate::offload(move || folder.install(&self.name, download)).await?;
        Ok(Reply::facts(
            "Installed. It loads at the next start",
            json!({"version": version, "path": path, "backup": backup}),
        ))
    }
}

/// List the installed plugins with version, author and date, and updates if the registry answers.
#[derive(Deserialize, JsonSchema)]
pub struct RegistryInstalled {}

impl Tool for RegistryInstalled {
    const SPEC: Spec = Spec::new("adb_registry_installed", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let (folder, mut errors) = (Folder::of(&call.store()), crate::Unread::default());
        let registry = errors.note("updates", registry(call).await);
        let row = |path: &std::path::PathBuf| {
            let name = path.file_name()?.to_str()?.strip_suffix(".json")?;
            let it = folder.provenance(name)?;
            let update = registry.as_ref().and_then(|registry| registry.update_for(name, &it));
            Some(
                json!({"name": name, "version": it.version, "update": update, "author": it.author, "installedAt": it.installed_at, "sourceUrl": it.source_url}),
            )
        };
        let plugins: Vec<_> = folder.files()?.iter().filter_map(row).collect();
        Ok(Reply::facts(counted(plugins.len(), "installed plugin"), json!({"plugins": plugins, "errors": errors})))
    }
}
