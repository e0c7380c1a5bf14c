//! SELinux and permission review.

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![]
}
