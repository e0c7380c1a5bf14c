//! See what is on the screen.

mod picture;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::of::<picture::Screencap>()]
}
