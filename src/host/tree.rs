//! Ending processes, by their ids and never by name.

use std::collections::BTreeMap;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, Signal, System};

/// Kills a process and its descendants. Gradle's daemon and others leave the process group, so parents are followed.
pub(super) fn kill(root: u32) {
    let Ok(mut system) = System::new() else { return kill_group(root) };
    let mut started = BTreeMap::new();
    loop {
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
        let belongs = |process: &&sysinfo::Process| {
            // Windows keeps a dead parent's id and reuses it, so a process that is older than its "parent" is a stranger.
            let parents_start = process.parent().and_then(|parent| started.get(&parent));
            let is_child = parents_start.is_some_and(|it| *it <= process.start_time());
            !started.contains_key(&process.pid()) && (is_child || process.pid() == Pid::from_u32(root))
        };
        let generation: Vec<_> = system.processes().values().filter(belongs).collect();
        if generation.is_empty() {
            break;
        }
        for process in generation {
            // A stopped process starts no other while we look.
            process.kill_with(Signal::Stop);
            started.insert(process.pid(), process.start_time());
        }
    }
    for process in started.keys().filter_map(|pid| system.process(*pid)) {
        process.kill();
    }
    kill_group(root);
}

/// Kills what is left in the process group that `leader` began, whose parents may be gone.
#[cfg(unix)]
pub(super) fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    Pid::from_raw(leader as i32).map(|group| kill_process_group(group, Signal::KILL));
}

#[cfg(not(unix))]
pub(super) fn kill_group(_: u32) {}

#[cfg(unix)]
pub(super) fn terminate(pid: u32) {
    use rustix::process::{Pid, Signal, kill_process};
    Pid::from_raw(pid as i32).map(|pid| kill_process(pid, Signal::TERM));
}

/// Without `/F`, this asks the process's windows to close.
#[cfg(not(unix))]
pub(super) fn terminate(pid: u32) {
    drop(std::process::Command::new("taskkill").args(["/PID", &pid.to_string()]).output());
}
