//! Which processes an app has.

use super::logs::is_process_of;
use crate::{Code, Device, Error, Result, command};

impl Device {
    /// The ids of the package's main process and its `package:suffix` ones.
    pub(crate) async fn pids_of(&self, package: &str) -> Result<Vec<u32>> {
        // Before Android 8 `ps` lists everything, and takes `-A` for a name to look for.
        let listing = self.query(command!("ps").args((self.api_level().await? >= 26).then_some("-A"))).await?;
        pids_in(&listing, package).ok_or_else(|| Error::new(Code::CommandFailed, "`ps` gave no list of processes"))
    }
}

fn pids_in(listing: &str, package: &str) -> Option<Vec<u32>> {
    let mut lines = listing.lines();
    let column = lines.find_map(|header| header.split_whitespace().position(|name| name == "PID"))?;
    let ours = lines.filter(|line| line.split_whitespace().last().is_some_and(|name| is_process_of(package, name)));
    Some(ours.filter_map(|line| line.split_whitespace().nth(column)?.parse().ok()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extra_processes_count_and_longer_names_do_not() {
        let listing = "USER PID PPID NAME\r\nu0_a1 10 1 S a.b\r\nu0_a1 11 1 S a.b:sync\r\nu0_a2 12 1 S a.b.c\r\n";
        assert_eq!(pids_in(listing, "a.b"), Some(vec![10, 11]));
        assert_eq!(pids_in("ps: not found", "a.b"), None);
    }
}
