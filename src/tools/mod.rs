//! The tool catalog, and the one checkpoint that every call passes.
//!
//! A [`Toolbox`] is the server, a [`Caller`] one of its clients, and a [`Call`] what a running [`Tool`] sees.

mod arguments;
mod audit;
mod baselines;
mod call;
mod caller;
mod catalog;
mod command_policy;
mod download;
mod facts;
mod feed;
mod host_paths;
mod jobs;
mod ledger;
mod plugins;
mod policy;
#[cfg(test)]
mod reference;
mod registry;
mod reply;
mod results;
pub(crate) mod schema;
mod secrets;
mod seen;
mod settings;
mod several;
mod tool;
mod toolbox;
mod toolsets;
mod unsupported;
mod vega;
mod watchers;
mod workflow;

pub(crate) use self::{
    arguments::Json,
    call::Call,
    caller::{Caller, Front, Outcome},
    catalog::Entry,
    policy::{Answer, Question},
    reply::{Reply, Status, error_value},
    results::Handle,
    secrets::secret_names,
    settings::Settings,
    tool::{Effect, Intent, Spec, Tool},
    toolbox::Toolbox,
};

/// What the declaration of any tool needs.
mod prelude {
    pub(super) use schemars::JsonSchema;
    pub(super) use serde::{Deserialize, Serialize};
    pub(super) use serde_json::json;

    pub(super) use super::{Call, Effect, Entry, Intent, Reply, Spec, Tool};
    pub(super) use crate::{Code, Error, Result};

    /// How much of one command's output, or of one file, a tool keeps.
    pub(super) const KEPT_OUTPUT: usize = 5 << 20;
}
