//! Run commands on one device or many.

mod compare;
mod run;

pub(super) use self::run::Ran;
use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<run::Shell>(),
        Entry::of::<run::RootShell>(),
        Entry::of::<run::MultiShell>(),
        Entry::of::<compare::MultiCompare>(),
        Entry::of::<compare::MultiTest>(),
    ]
}
