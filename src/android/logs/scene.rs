//! What the device still knows about its crashes.

use super::{Crash, Logs, Time, is_process_of};
use crate::{Code, Error, Result, command};

impl Logs<'_> {
    /// The crashes and ANRs that the log holds, newest first.
    pub async fn crashes(&self, package: Option<&str>, since: Option<Time>) -> Result<Vec<Crash>> {
        let clock = self.clock().await?;
        let all = self.crashes_from(clock.at(since.map(|time| time.unix).unwrap_or_default())).await?;
        Ok(all.into_iter().rev().filter(|crash| package.is_none_or(|package| crash.is_of(package))).collect())
    }

    /// The activity manager's line for each app process: how important it is, and whether it is failing.
    pub async fn process_states(&self, package: Option<&str>) -> Result<Vec<String>> {
        let dump = self.device.query(command!("dumpsys", "activity", "processes").args(package)).await?;
        process_states(&dump, package)
            .ok_or_else(|| Error::new(Code::CommandFailed, "the activity manager gave no list of processes"))
    }
}

fn process_states(dump: &str, package: Option<&str>) -> Option<Vec<String>> {
    let (mut states, mut described) = (Vec::new(), "");
    let section = dump.split_once("ACTIVITY MANAGER RUNNING PROCESSES")?.1.split("\nACTIVITY MANAGER ").next()?;
    for line in section.lines().map(str::trim) {
        // Such as `1234:com.example/u0a56`.
        let has_pid = |word: &&str| word.split_once(':').is_some_and(|(pid, _)| pid.parse::<u32>().is_ok());
        let process = line.split(' ').filter(|word| word.contains('/')).find(has_pid);
        let words = || line.split_whitespace().collect::<Vec<_>>().join(" ");
        let state = match process {
            Some(process) if line.starts_with("*APP*") || line.starts_with("*PERS*") => {
                described = process.trim_end_matches('}');
                continue;
            }
            Some(process) if line.starts_with("Proc #") || line.starts_with("PERS #") => (process, words()),
            _ if line.contains("rashing=true") || line.contains("otResponding=true") => {
                (described, format!("{described} {}", words()))
            }
            _ => continue,
        };
        let name = state.0.split_once(':').and_then(|(_, rest)| rest.split('/').next()).unwrap_or_default();
        states.extend(package.is_none_or(|package| is_process_of(package, name)).then_some(state.1));
    }
    Some(states)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_dump_gives_a_line_for_each_process() {
        assert_eq!(process_states("Can't find service: activity", None), None);
        if let Some(dump) = crate::corpus("dumpsys-activity").get("emulator-9.txt") {
            let states = |package| process_states(&String::from_utf8_lossy(dump), package).unwrap();
            assert_eq!(states(None).len(), 21);
            let top = "Proc # 1: fore T/A/TOP trm: 0 9155:com.jeanboy.app.training/u0a86 (top-activity)";
            assert_eq!(states(Some("com.jeanboy.app.training")), [top]);
        }
    }
}
