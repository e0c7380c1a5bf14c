//! Utilities about processes, users and time.

use std::time::Duration;

use super::{Options, number};
use crate::model::{SYSTEM_SERVER, format_time};
use crate::{Exit, Process, Stop};

/// The number of a signal or trap, given as a number or a name.
pub(crate) fn signal_number(name: &str) -> Result<i32, Stop> {
    let known = [("EXIT", 0), ("HUP", 1), ("INT", 2), ("QUIT", 3), ("KILL", 9), ("PIPE", 13), ("TERM", 15)];
    let named = known.into_iter().find(|(known, _)| *known == name.trim_start_matches("SIG"));
    named.map_or_else(|| number(name), |(_, number)| Ok(number))
}

/// The pid, user and name of every process.
fn table(process: &Process) -> Vec<(u32, String, String)> {
    let mut table = vec![(1, "root".into(), "init".into()), (SYSTEM_SERVER, "system".into(), "system_server".into())];
    for (name, package) in &process.model().packages {
        table.extend(package.pid.map(|pid| (pid, format!("u0_a{}", package.uid - 10_000), name.clone())));
    }
    let running = process.device.running.lock().clone();
    let calls = process.device.calls.lock();
    table.extend(running.iter().map(|(place, task)| (task.pid, "shell".into(), calls[*place][0].clone())));
    table
}

pub(super) fn pidof(process: &mut Process, arguments: &[&str]) -> Exit {
    let names = Options::parse(arguments, "-s")?.operands;
    let pids: Vec<_> = table(process).iter().filter(|it| names.contains(&&*it.2)).map(|it| it.0.to_string()).collect();
    if pids.is_empty() { Ok(1) } else { process.line(pids.join(" ")) }
}

pub(super) fn ps(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse(arguments, "-A -e -o=")?;
    let toybox = process.api() >= 26;
    let usual =
        if toybox { "USER,PID,PPID,VSZ,RSS,WCHAN,ADDR,S,NAME" } else { "USER,PID,PPID,VSIZE,RSS,WCHAN,PC,S,NAME" };
    let columns = options.value("-o").filter(|_| toybox).unwrap_or(usual).to_uppercase();
    // The old toolbox has no heading for the state, and takes an argument for a name to look for.
    process.line(if toybox { columns.replace(',', " ") } else { columns.replace(",S,", ",").replace(',', " ") })?;
    let everything = if toybox { options.has("-A") || options.has("-e") } else { arguments.is_empty() };
    for (pid, user, name) in table(process).into_iter().filter(|(_, user, _)| everything || toybox && user == "shell") {
        let cell = |column| match column {
            "USER" => Ok(format!("{user:10}")),
            "PID" => Ok(format!("{pid:5}")),
            "NAME" | "ARGS" => Ok(name.clone()),
            "PPID" => Ok(u32::from(pid != 1).to_string()),
            "VSZ" | "VSIZE" | "RSS" => Ok("81920".into()),
            "WCHAN" | "ADDR" | "PC" => Ok("0".into()),
            "S" => Ok("S".into()),
            _ => Err(Stop::Unknown),
        };
        process.line(columns.split(',').map(cell).collect::<Result<Vec<_>, _>>()?.join(" "))?;
    }
    Ok(0)
}

pub(super) fn kill(process: &mut Process, arguments: &[&str]) -> Exit {
    let (signal, pids) = match arguments {
        ["-s", name, pids @ ..] => (signal_number(name)?, pids),
        [flag, pids @ ..] if flag.starts_with('-') => (signal_number(&flag[1..])?, pids),
        pids => (15, pids),
    };
    for pid in pids {
        let pid: u32 =
            pid.parse().map_err(|_| Stop::Failed(format!("{pid}: arguments must be jobs or process IDs")))?;
        match process.device.live_tasks().iter().find(|task| task.pid == pid) {
            Some(_) if signal == 0 => {}
            Some(task) => task.send(signal),
            None if table(process).iter().any(|it| it.0 == pid) => {
                return Err(Stop::Failed(format!("{pid}: Operation not permitted")));
            }
            None => return Err(Stop::Failed(format!("{pid}: No such process"))),
        }
    }
    Ok(0)
}

pub(super) fn id(process: &mut Process, arguments: &[&str]) -> Exit {
    let (uid, name) = if process.files().as_root { (0, "root") } else { (2000, "shell") };
    match arguments {
        ["-u"] if process.api() >= 23 => process.line(uid),
        [] | ["-u"] => process
            .line(format!("uid={uid}({name}) gid={uid}({name}) groups=1004(input),1007(log) context=u:r:shell:s0")),
        _ => Err(Stop::Unknown),
    }
}

pub(super) fn sleep(process: &mut Process, arguments: &[&str]) -> Exit {
    let [seconds] = arguments else { return Err(Stop::Unknown) };
    process.sleep(Duration::try_from_secs_f64(number(seconds)?).or(Err(Stop::Unknown))?)
}

pub(super) fn date(process: &mut Process, arguments: &[&str]) -> Exit {
    let format = match Options::parse(arguments, "-u")?.operands[..] {
        [] => "%a %b %e %T %Z %Y",
        [format] => format.strip_prefix('+').ok_or(Stop::Unknown)?,
        _ => return Err(Stop::Unknown),
    };
    // Older versions pass `%N` to strftime, which does not know it.
    let format = if process.api() >= 28 { format.into() } else { format.replace("%N", "N").replace("%3N", "3N") };
    let now = process.model().now();
    process.line(format_time(now, &format))
}
