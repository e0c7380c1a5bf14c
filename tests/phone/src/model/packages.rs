//! Installed apps and their processes.

use std::collections::BTreeMap;

use super::{Buffer, Crash, Model, SYSTEM_SERVER, Value, Window};

pub(crate) const LAUNCHER_CATEGORY: &str = "android.intent.category.LAUNCHER";

/// An activity that can be started from outside its app.
#[derive(Clone)]
pub struct ActivityInfo {
    pub window: Window,
    /// The category of its MAIN filter, or empty.
    pub category: String,
    /// The URL schemes that it views.
    pub schemes: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Package {
    pub version_code: u32,
    pub version_name: String,
    pub uid: u32,
    pub system: bool,
    pub disabled: bool,
    /// The names of its splits, the base aside.
    pub splits: Vec<String>,
    pub activities: Vec<ActivityInfo>,
    /// A runner's class and its target package.
    pub instrumentation: Option<(String, String)>,
    /// How it dies when it is started.
    pub crash_at_launch: Option<Crash>,
    /// Its process, while it runs.
    pub pid: Option<u32>,
}

impl Package {
    /// A package at version 1 whose launcher activity shows this window.
    pub fn with_launcher(window: Window) -> Self {
        let main = ActivityInfo { window, category: LAUNCHER_CATEGORY.into(), schemes: Vec::new() };
        Self { activities: vec![main], ..Self::new() }
    }

    /// A package at version 1 with no activities.
    pub fn new() -> Self {
        Self { version_code: 1, version_name: "1.0".into(), ..Self::default() }
    }

    pub(crate) fn folder(&self, name: &str, api: u32) -> String {
        match api {
            _ if self.system => format!("/system/app/{name}"),
            ..26 => format!("/data/app/{name}-1"),
            _ => format!("/data/app/~~c2ltdWxhdGVk==/{name}-cGhvbmU=="),
        }
    }
}

/// An instrumented test.
#[derive(Clone)]
pub struct TestCase {
    pub class: String,
    pub name: String,
    pub outcome: Outcome,
}

/// What a test does when it is run. A failure and a crash have their stack trace.
#[derive(Clone)]
pub enum Outcome {
    Pass,
    Ignore,
    Fail(String),
    Crash(String),
    Hang,
}

/// An install in several steps.
#[derive(Default)]
pub struct Session {
    pub files: BTreeMap<String, Vec<u8>>,
    pub replace: bool,
    pub downgrade: bool,
}

pub(super) fn full_class(package: &str, class: &str) -> String {
    if class.starts_with('.') { format!("{package}{class}") } else { class.into() }
}

pub(super) fn component(package: &str, class: &str) -> String {
    format!("{package}/{}", class.strip_prefix(package).filter(|rest| rest.starts_with('.')).unwrap_or(class))
}

impl Model {
    /// Adds or replaces a package, and gives it a uid.
    pub fn install(&mut self, name: &str, mut package: Package) {
        self.force_stop(name);
        let unused = self.packages.values().map(|package| package.uid + 1).max().unwrap_or(10_100);
        package.uid = self.packages.get(name).map_or(unused, |old| old.uid);
        self.packages.insert(name.into(), package);
    }

    /// Every activity of the enabled packages.
    pub(crate) fn activities(&self) -> impl Iterator<Item = &ActivityInfo> {
        self.packages.values().filter(|package| !package.disabled).flat_map(|package| &package.activities)
    }

    /// Starts a package's first activity, as a tap on its icon does.
    ///
    /// # Panics
    /// If it has none.
    pub fn launch(&mut self, package: &str) {
        self.start(self.packages[package].activities[0].window.clone());
    }

    /// Starts an activity, and its app's process if need be.
    pub(crate) fn start(&mut self, window: Window) {
        let name = window.package.clone();
        let started = format!("START u0 {{cmp={}}} from uid 2000", window.component());
        self.log_text(Buffer::System, SYSTEM_SERVER, 'I', "ActivityManager", &started);
        let pid = self.start_process(&name);
        self.log_text(Buffer::Main, pid, 'D', "Lifecycle", &format!("onCreate {}", window.class));
        match self.packages[&name].crash_at_launch.clone() {
            Some(crash @ Crash::Anr(_)) => {
                self.open(window);
                self.crash(&name, &crash);
            }
            Some(crash) => self.crash(&name, &crash),
            None if name == crate::LAUNCHER && !self.windows.is_empty() => self.go_home(),
            None => self.open(window),
        }
    }

    /// The pid of a package's process, which is started if it is not running.
    ///
    /// # Panics
    /// If the package is not installed.
    pub fn start_process(&mut self, name: &str) -> u32 {
        let Package { pid, uid, .. } = self.packages[name];
        pid.unwrap_or_else(|| {
            let pid = self.new_id();
            self.packages.entry(name.into()).and_modify(|package| package.pid = Some(pid));
            let line = format!("Start proc {pid}:{name}/u0a{} for activity", uid - 10_000);
            self.log_text(Buffer::System, SYSTEM_SERVER, 'I', "ActivityManager", &line);
            let values = [0.into(), pid.into(), uid.into(), name.into(), "activity".into(), name.into()];
            self.log_event("am_proc_start", &Value::List(values.into()));
            pid
        })
    }

    /// Ends a package's process and closes its windows. The launcher stays.
    pub fn force_stop(&mut self, name: &str) {
        if name == crate::LAUNCHER {
            return;
        }
        if let Some(pid) = self.packages.get_mut(name).and_then(|package| package.pid.take()) {
            self.log_event("am_proc_died", &Value::List(vec![0.into(), pid.into(), name.into()]));
        }
        let was_in_front = self.windows.last().is_some_and(|window| window.package == name);
        self.windows.retain(|window| window.package != name);
        if was_in_front {
            self.fields.clear();
            self.numbers.clear();
            self.front_changed();
        }
    }
}
