//! `cmd`, which `abb` and `abb_exec` also reach.

use super::{Command, am, ime, input, pm, settings, wm};
use crate::{Exit, Process, Stop};

/// The services, by the API level from which they take commands.
const SERVICES: &[Command] = &[
    ("activity", 26, am::run),
    ("clipboard", u32::MAX, |_, _| Err(Stop::Unknown)),
    ("input", 31, input::run),
    ("input_method", 28, |process, arguments| ime::run(process, arguments.strip_prefix(&["ime"]).unwrap_or(arguments))),
    ("package", 24, package),
    ("settings", 26, settings::run),
    ("window", 28, wm::run),
];

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    let (name, rest) = arguments.split_first().ok_or(Stop::Unknown)?;
    let (_, since, service) = SERVICES.iter().find(|service| service.0 == *name).ok_or(Stop::Unknown)?;
    if process.api() >= *since || matches!(arguments, ["activity", "force-stop", ..]) {
        service(process, rest)
    } else {
        process.fail(0, "No shell command implementation.")
    }
}

fn package(process: &mut Process, arguments: &[&str]) -> Exit {
    match arguments {
        [verb @ ("path" | "clear" | "grant"), ..] if process.api() < 28 => {
            process.line(format!("Unknown command: {verb}")).and(Ok(255))
        }
        _ => pm::run(process, arguments),
    }
}
