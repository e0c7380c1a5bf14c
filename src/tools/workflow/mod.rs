//! Workflows: JSON files of steps, each of which is a call of a tool.

mod condition;
mod format;
mod plan;
mod quoting;
mod run;
mod saved;
mod template;

use std::collections::BTreeMap;

use self::{condition::Condition, template::Template};
pub(super) use self::{
    format::{MOST_STEPS, json_of, variables},
    saved::{PROVENANCE, Saved},
};
use crate::android::PackageName;

pub(super) type Variables = BTreeMap<String, String>;

/// A workflow in which validation found nothing wrong.
#[derive(Debug, Clone)]
pub(super) struct Workflow {
    pub name: String,
    pub description: String,
    variables: Variables,
    steps: Vec<Step>,
}

#[derive(Debug, Clone)]
struct Step {
    name: String,
    action: Action,
    only_if: Option<Condition>,
    expect: Option<Condition>,
    repeat: u64,
    capture: Option<String>,
    continues_on_error: bool,
}

#[derive(Debug, Clone)]
enum Action {
    Shell { command: Template, as_root: bool },
    Install(Template),
    Screenshot,
    Logcat { lines: u64, tag: Option<Template>, package: Option<PackageName> },
    Getprop(Template),
    Sleep(u64),
    CrashCheck(PackageName),
}

impl Workflow {
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }
}

impl Action {
    /// The tool whose policy it is under.
    fn tool(&self) -> Option<&'static str> {
        Some(match self {
            Self::Shell { as_root: false, .. } => "adb_shell",
            Self::Shell { as_root: true, .. } => "adb_root_shell",
            Self::Install(_) => "adb_install",
            Self::Screenshot => "adb_screencap",
            Self::Logcat { .. } => "adb_logcat",
            Self::Getprop(_) => "adb_getprop",
            Self::CrashCheck(_) => "adb_crash_report",
            Self::Sleep(_) => return None,
        })
    }
}
