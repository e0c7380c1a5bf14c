//! Plugins: JSON files that add tools, made of workflows or taken from another MCP server.

mod child;
mod file;
mod folder;
mod schema;

use std::{path::PathBuf, sync::Arc, time::Instant};

use futures_util::future::join_all;

pub(crate) use self::child::Child;
pub(super) use self::{
    file::{Kind, PluginFile},
    folder::Folder,
};
use super::{Entry, Settings};
use crate::{Code, Error, Result};

pub(super) const TOOLSET: &str = "plugins";
/// Set for a plugin's program. If that is adbwire, it must not start itself again.
const INSIDE_PLUGIN: &str = "ADBWIRE_PLUGIN";

/// What became of one file of the plugin folder.
pub(crate) struct Plugin {
    pub path: PathBuf,
    pub load_ms: u128,
    pub outcome: Result<Loaded>,
}

pub(crate) struct Loaded {
    pub name: String,
    pub version: String,
    pub tools: Vec<&'static str>,
    pub child: Option<Arc<Child>>,
}

/// Loads every plugin at once, and adds the tools of those that work to `catalog`.
pub(super) async fn load(folder: &Folder, settings: &Settings, catalog: &mut Vec<Entry>) -> Vec<Plugin> {
    let paths = match folder.files() {
        Ok(paths) => paths,
        Err(error) => return vec![Plugin { path: folder.path().into(), load_ms: 0, outcome: Err(error) }],
    };
    let start = async |path: PathBuf| {
        let began = Instant::now();
        let started = async { start(folder.read(&path)?, folder, settings).await }.await;
        (path, began.elapsed().as_millis(), started)
    };
    let mut admit = |(loaded, entries): (Loaded, Vec<Entry>)| {
        let is_taken = |(at, name): &(usize, &&str)| {
            loaded.tools[..*at].contains(name) || catalog.iter().any(|entry| entry.spec.name == **name)
        };
        if let Some((_, name)) = loaded.tools.iter().enumerate().find(is_taken) {
            return Err(
                Error::invalid(format!("there is a tool {name} already")).with_hint("give the plugin a `prefix`")
            );
        }
        catalog.extend(entries.into_iter().map(|entry| entry.in_toolset(TOOLSET)));
        Ok(loaded)
    };
    let mut plugins = Vec::new();
    for (path, load_ms, started) in join_all(paths.into_iter().map(start)).await {
        let outcome = started.and_then(&mut admit);
        if let Err(error) = &outcome {
            tracing::warn!("the plugin {} is not loaded: {}", path.display(), crate::printable(error.message()));
        }
        plugins.push(Plugin { path, load_ms, outcome });
    }
    plugins
}

async fn start(file: PluginFile, folder: &Folder, settings: &Settings) -> Result<(Loaded, Vec<Entry>)> {
    let off = |why| Err(Error::new(Code::PolicyBlocked, format!("it is switched off {why}")));
    let has = |name| settings.toolsets.iter().any(|toolset| toolset == name);
    let (child, entries) = match &file.kind {
        _ if !["core", "all", TOOLSET].into_iter().any(has) => return off("by --toolsets"),
        Kind::Tools(tools) => (None, tools.iter().map(|tool| tool.entry()).collect()),
        Kind::Program(_) if settings.read_only => return off("by --read-only, since it is a program"),
        Kind::Program(_) if std::env::var_os(INSIDE_PLUGIN).is_some() => return off("inside another plugin"),
        Kind::Program(program) => {
            let (child, entries) = Child::start(&file, program, folder.path()).await?;
            (Some(child), entries)
        }
    };
    let tools = entries.iter().map(|entry: &Entry| entry.spec.name).collect();
    Ok((Loaded { name: file.name, version: file.version, tools, child }, entries))
}
