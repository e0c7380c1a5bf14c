//! The running processes, from `ps`.

use serde::{Deserialize, Serialize};

use super::logs::is_process_of;
use crate::{Code, Device, Error, Result, command};

/// One process.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessInfo {
    /// Its id.
    pub pid: u32,
    /// Its name, which for an app is the package and any `:suffix`.
    pub name: String,
    /// Its resident memory.
    pub rss_kb: Option<u64>,
}

impl Device {
    /// Every process.
    pub async fn processes(&self) -> Result<Vec<ProcessInfo>> {
        // Before Android 8 `ps` lists everything, and takes `-A` for a name to look for.
        let listing = self.query(command!("ps").args((self.api_level().await? >= 26).then_some("-A"))).await?;
        parse(&listing).ok_or_else(|| Error::new(Code::CommandFailed, "`ps` gave no list of processes"))
    }

    /// The ids of the package's main process and its `package:suffix` ones.
    pub(crate) async fn pids_of(&self, package: &str) -> Result<Vec<u32>> {
        Ok(self.processes().await?.iter().filter(|it| is_process_of(package, &it.name)).map(|it| it.pid).collect())
    }
}

fn parse(listing: &str) -> Option<Vec<ProcessInfo>> {
    let mut lines = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let header = lines.find(|words| words.contains(&"PID"))?;
    let row = |cells: Vec<&str>| {
        let number = |name| cells.get(header.iter().position(|column| *column == name)?)?.parse::<u64>().ok();
        Some(ProcessInfo {
            pid: number("PID")?.try_into().ok()?,
            name: cells.last()?.to_string(),
            rss_kb: number("RSS"),
        })
    };
    Some(lines.filter_map(row).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_last_even_where_a_column_has_no_heading() {
        let process = ProcessInfo { pid: 11, name: "a.b:sync".into(), rss_kb: Some(7) };
        assert_eq!(parse("USER PID RSS NAME\r\nu0_a1 11 7 S a.b:sync\r\n"), Some(vec![process]));
        assert_eq!(parse("ps: not found"), None);
    }

    #[test]
    fn real_lists_give_their_expected_values() {
        for (file, text) in crate::corpus("ps") {
            let (all, expected) = (parse(&String::from_utf8_lossy(&text)).unwrap(), crate::expected("ps", &file));
            let server = all.iter().find(|process| process.name == "system_server").unwrap();
            assert_eq!(
                [all.len().to_string(), server.pid.to_string()],
                ["row_count", "system_server_pid"].map(|it| &*expected[it])
            );
        }
    }
}
