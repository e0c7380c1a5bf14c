//! Jobs, stored results and extensions.

mod finding;
mod jobs;
mod plugins;
mod results;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<finding::Tools>(),
        Entry::of::<finding::CallTool>(),
        Entry::of::<jobs::JobList>(),
        Entry::of::<jobs::JobOutput>(),
        Entry::of::<jobs::JobKill>(),
        Entry::of::<results::ResultList>(),
        Entry::of::<results::ResultGet>(),
        Entry::of::<results::ResultDrop>(),
        Entry::of::<plugins::PluginList>(),
        Entry::of::<plugins::PluginInfo>(),
        Entry::of::<plugins::RegistrySearch>(),
        Entry::of::<plugins::RegistryInstall>(),
        Entry::of::<plugins::RegistryInstalled>(),
    ]
}
