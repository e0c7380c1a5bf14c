//! Build on the host and deploy.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
