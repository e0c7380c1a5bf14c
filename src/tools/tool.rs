//! How a tool is declared.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Call, Reply};
use crate::Result;

/// A tool. The type's fields are its parameters, and its doc comments are what the model reads.
pub(crate) trait Tool: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const SPEC: Spec;

    /// What this call would do, for the policy to judge. It must change nothing.
    fn intent(&self, _call: &Call) -> impl Future<Output = Result<Intent>> + Send {
        async { Ok(Intent::new(Self::SPEC.effect)) }
    }

    /// Runs after the policy has agreed. Cancelling drops the future.
    fn run(self, call: &Call) -> impl Future<Output = Result<Reply>> + Send;
}

/// What a call can do, from mildest to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Effect {
    /// Leaves the device as it was. It may add files to the data folder.
    Read,
    /// A change that is easy to reverse.
    Write,
    /// May lose data, replace software, expose the device or run any command on it.
    Destructive,
    /// Runs or installs programs on this computer, or probes the network from it.
    HostExec,
}

impl Effect {
    pub fn needs_approval(self) -> bool {
        self >= Self::Destructive
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What is known about a tool before it is called.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Spec {
    pub name: &'static str,
    /// The worst that any arguments can make it do.
    pub effect: Effect,
    pub mildest: Effect,
    pub is_core: bool,
    pub takes_device: bool,
    pub needs_device: bool,
    pub stores_result: bool,
    pub runs_in_background: bool,
    /// Whether every parameter is another server's, even one called `device`.
    pub is_foreign: bool,
    /// Parameters whose values are never shown in a request for approval.
    pub secrets: &'static [&'static str],
}

impl Spec {
    pub const fn new(name: &'static str, effect: Effect) -> Self {
        Self {
            name,
            effect,
            mildest: effect,
            is_core: false,
            takes_device: true,
            needs_device: true,
            stores_result: false,
            runs_in_background: false,
            is_foreign: false,
            secrets: &[],
        }
    }

    /// Listed by default.
    pub const fn core(self) -> Self {
        Self { is_core: true, ..self }
    }

    /// Some arguments make it as mild as this. [`Tool::intent`] says which.
    pub const fn or_just(self, mildest: Effect) -> Self {
        Self { mildest, ..self }
    }

    /// Has no `device` parameter.
    pub const fn without_device(self) -> Self {
        Self { takes_device: false, needs_device: false, ..self }
    }

    /// Has a `device` parameter, but some calls work with no device at all.
    pub const fn with_optional_device(self) -> Self {
        Self { needs_device: false, ..self }
    }

    /// Adds `result_handle` and `result_handle_ttl`.
    pub const fn with_result_handle(self) -> Self {
        Self { stores_result: true, ..self }
    }

    /// Adds `run_in_background`.
    pub const fn with_background(self) -> Self {
        Self { runs_in_background: true, ..self }
    }

    pub const fn foreign(self) -> Self {
        Self { is_foreign: true, ..self }
    }

    pub const fn secrets(self, secrets: &'static [&'static str]) -> Self {
        Self { secrets, ..self }
    }
}

/// What one call would do.
#[derive(Debug, Clone)]
pub(crate) struct Intent {
    pub effect: Effect,
    /// What the user should know before approving, beyond the arguments.
    pub note: Option<String>,
    /// The caller's own shell text, for the command policy.
    pub commands: Vec<String>,
    /// Tools whose work this call does. Each must be permitted, and one approval covers them all.
    pub uses: Vec<&'static str>,
    /// The devices that it acts on, for a tool with no `device` parameter.
    pub serials: Vec<String>,
    /// Whether `--allow` and remembered answers are not enough.
    pub always_asks: bool,
}

impl Intent {
    pub fn new(effect: Effect) -> Self {
        Self { effect, note: None, commands: Vec::new(), uses: Vec::new(), serials: Vec::new(), always_asks: false }
    }

    /// `worse` if `condition` holds, and otherwise `milder`.
    pub fn either(condition: bool, worse: Effect, milder: Effect) -> Self {
        Self::new(if condition { worse } else { milder })
    }

    pub fn noting(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    pub fn running(mut self, command: impl Into<String>) -> Self {
        self.commands.push(command.into());
        self
    }
}
