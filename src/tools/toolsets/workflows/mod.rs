//! Saved, generated and shared automation.

mod generate;
mod market;
mod run;
mod source;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<run::Run>(),
        Entry::of::<run::Validate>(),
        Entry::of::<run::List>(),
        Entry::of::<generate::FromUi>(),
        Entry::of::<generate::FromIntents>(),
        Entry::of::<run::Save>(),
        Entry::of::<market::Search>(),
        Entry::of::<market::Install>(),
        Entry::of::<market::Export>(),
    ]
}
