//! The server: its tools, its settings, and what all of its clients share.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    Effect, Entry, Settings,
    arguments::nearest,
    host_paths::HostPaths,
    plugins::{self, Child, Folder, Plugin},
    toolsets,
};
use crate::{Client, Code, Error, Result, TypeMap};

const INSPECT: [&str; 3] = ["adb_devices", "adb_device_info", "adb_getprop"];
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Toolbox {
    pub client: Client,
    pub settings: Settings,
    /// The ports that this process serves on, which no device may be given a way to.
    pub own_ports: Mutex<Vec<u16>>,
    pub(super) paths: HostPaths,
    pub(super) build_profiles: Vec<crate::host::profiles::Profile>,
    /// Every job of every client, and the signal that ends them.
    pub(super) jobs: (TaskTracker, CancellationToken),
    pub(super) plugins: Vec<Plugin>,
    catalog: Vec<Entry>,
    state: TypeMap,
    at_exit: Mutex<BTreeMap<String, BoxFuture<'static, ()>>>,
}

impl Toolbox {
    /// Checks the settings and loads the plugins. It looks for no device.
    pub async fn with_plugins(client: Client, mut settings: Settings) -> Result<Arc<Self>> {
        settings.tidy();
        let mut catalog = toolsets::catalog();
        let plugins = plugins::load(&Folder::of(&client.store()), &settings, &mut catalog).await;
        let lacks_some = plugins.iter().any(|plugin| plugin.outcome.is_err());
        Self::assemble(client, settings, catalog, plugins, lacks_some)
    }

    /// The same with only the built-in tools.
    pub fn new(client: Client, mut settings: Settings) -> Result<Arc<Self>> {
        settings.tidy();
        let lacks_some = Folder::of(&client.store()).files().is_ok_and(|files| !files.is_empty());
        Self::assemble(client, settings, toolsets::catalog(), Vec::new(), lacks_some)
    }

    fn assemble(
        client: Client,
        settings: Settings,
        catalog: Vec<Entry>,
        plugins: Vec<Plugin>,
        lacks_plugins: bool,
    ) -> Result<Arc<Self>> {
        // A setting may name a tool of a plugin that is not loaded.
        let checkable = |names: &[String]| -> Vec<_> {
            names.iter().filter(|name| !lacks_plugins || name.starts_with("adb_")).cloned().collect()
        };
        let tools = || catalog.iter().map(|entry| entry.spec.name);
        let toolsets = ["core", "all", "inspect", plugins::TOOLSET]
            .into_iter()
            .chain(toolsets::ALL.iter().map(|toolset| toolset.name));
        ensure_known("--toolsets", &settings.toolsets, toolsets)?;
        ensure_known("--allow", &checkable(&settings.allow), tools().chain(["all"]))?;
        ensure_known("--deny", &checkable(&settings.deny), tools())?;
        let paths = HostPaths::new(&client, &settings)?;
        let build_profiles = toolsets::build::read_profiles(&settings, paths.project_root())?;
        let (own_ports, jobs, state, at_exit) = Default::default();
        Ok(Arc::new(Self {
            client,
            settings,
            own_ports,
            paths,
            build_profiles,
            jobs,
            plugins,
            catalog,
            state,
            at_exit,
        }))
    }

    /// The tools that can be called, by any route.
    pub fn offered(&self) -> impl Iterator<Item = &Entry> {
        self.catalog.iter().filter(|entry| self.withheld_by(entry).is_none())
    }

    /// The tools that a client is shown.
    pub fn listed(&self) -> impl Iterator<Item = &Entry> {
        self.offered().filter(|entry| self.is_named(entry) || entry.spec.is_core && self.has_toolset("core"))
    }

    /// Whether a tool can be called.
    pub fn offers(&self, name: &str) -> bool {
        self.catalog.iter().any(|entry| entry.spec.name == name && self.withheld_by(entry).is_none())
    }

    /// Refuses to start a job whose result nobody could read.
    pub fn ensure_jobs_are_readable(&self) -> Result<()> {
        let refusal = || Error::new(Code::PolicyBlocked, "background jobs are switched off on this server");
        self.offers("adb_job_output").then_some(()).ok_or_else(|| refusal().with_hint("leave out run_in_background"))
    }

    /// Drops advice to use a tool for jobs or results that cannot be called.
    pub fn without_dead_end(&self, error: Error) -> Error {
        let is_follow_up = |tool: &str| tool.starts_with("adb_job_") || tool.starts_with("adb_result_");
        let is_dead_end = self.withheld_in(error.hint().unwrap_or_default()).any(is_follow_up);
        if is_dead_end { error.without_hint() } else { error }
    }

    /// The tools that `text` names and that cannot be called.
    pub fn withheld_in<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.filter(|word| word.starts_with("adb_") && !self.offers(word))
    }

    /// A tool that may be called, or why it may not.
    pub fn find(&self, name: &str) -> Result<&Entry> {
        let Some(entry) = self.catalog.iter().find(|entry| entry.spec.name == name) else {
            let near = nearest(name, self.offered().map(|entry| entry.spec.name)).join(", ");
            let hint = if near.is_empty() { "adb_tools finds tools".into() } else { format!("did you mean {near}?") };
            return Err(Error::invalid(format!("there is no tool {:?}", crate::first_chars(name, 80))).with_hint(hint));
        };
        match self.withheld_by(entry) {
            Some(flag) => Err(Error::new(Code::PolicyBlocked, format!("{name} is switched off by {flag}"))
                .with_hint("only the operator can change that, by starting the server with other settings")),
            None => Ok(entry),
        }
    }

    /// The plugins that are other MCP servers.
    pub fn children(&self) -> impl Iterator<Item = &Child> {
        self.plugins.iter().filter_map(|plugin| plugin.outcome.as_ref().ok()?.child.as_deref())
    }

    pub fn has_toolset(&self, name: &str) -> bool {
        self.settings.toolsets.iter().any(|toolset| toolset == name)
    }

    /// The one `T` of this server.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.state.get()
    }

    /// Has `work` done when the server stops, unless [`forget_at_exit`](Self::forget_at_exit) is given its key.
    pub fn at_exit(&self, key: String, work: impl Future<Output = ()> + Send + 'static) {
        self.at_exit.lock().insert(key, Box::pin(work));
    }

    pub fn forget_at_exit(&self, key: &str) {
        self.at_exit.lock().remove(key);
    }

    /// Ends the jobs, and undoes what tools left running.
    pub async fn close(&self) {
        let (jobs, stop) = &self.jobs;
        stop.cancel();
        jobs.close();
        let work = std::mem::take(&mut *self.at_exit.lock());
        drop(
            tokio::time::timeout(EXIT_PATIENCE, async {
                tokio::join!(jobs.wait(), join_all(work.into_values()), join_all(self.children().map(Child::stop)))
            })
            .await,
        );
    }

    fn is_named(&self, entry: &Entry) -> bool {
        self.has_toolset("all")
            || self.has_toolset(entry.toolset)
            || self.has_toolset("inspect") && INSPECT.contains(&entry.spec.name)
    }

    fn withheld_by(&self, entry: &Entry) -> Option<&'static str> {
        if self.settings.deny.iter().any(|name| name == entry.spec.name) {
            Some("--deny")
        } else if self.settings.read_only && entry.spec.mildest != Effect::Read {
            Some("--read-only")
        } else {
            (!self.has_toolset("core") && !self.is_named(entry)).then_some("--toolsets")
        }
    }
}

fn ensure_known<'a>(flag: &str, given: &[String], known: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
    let Some(unknown) = given.iter().find(|name| known.clone().all(|known| known != *name)) else { return Ok(()) };
    let hint = match nearest(unknown, known) {
        near if near.is_empty() => "`adbwire tool` lists the toolsets and their tools".into(),
        near => format!("did you mean {}?", near.join(", ")),
    };
    Err(Error::invalid(format!("{flag} does not know {unknown:?}")).with_hint(hint))
}
