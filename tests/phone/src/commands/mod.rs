//! The programs in `/system/bin`. To add one, write its function and list it here.

mod am;
mod cmd;
mod dumpsys;
mod files;
mod ime;
mod input;
mod install;
mod instrument;
mod listing;
mod logcat;
mod options;
mod pm;
mod processes;
mod properties;
mod screencap;
mod settings;
#[cfg(test)]
mod tests;
mod text;
mod uiautomator;
mod window;
mod wm;

use parking_lot::Mutex;

use crate::device::{Handler, Hook, starts_with_words};
use crate::{Exit, Process, Stop};
use options::Options;
pub(crate) use options::{number, octal};
pub(crate) use processes::signal_number;
pub(crate) use text::unescape;

/// A name, the first API level that has it, and what runs it with the arguments after the name.
pub(crate) type Command = (&'static str, u32, fn(&mut Process, &[&str]) -> Exit);

/// Android's own commands, which also stand in for them in the rig.
pub(crate) const FRAMEWORK: &[Command] = &[
    ("am", 1, am::run),
    ("cmd", 24, cmd::run),
    ("dumpsys", 1, dumpsys::run),
    ("getevent", 1, input::devices),
    ("getprop", 1, properties::get),
    ("ime", 1, ime::run),
    ("input", 1, input::run),
    ("log", 1, logcat::write),
    ("logcat", 1, logcat::run),
    ("monkey", 1, am::monkey),
    ("pidof", 23, processes::pidof),
    ("pm", 1, pm::run),
    ("ps", 1, processes::ps),
    ("screencap", 1, screencap::run),
    ("setprop", 1, properties::set),
    ("settings", 1, settings::run),
    ("uiautomator", 1, uiautomator::run),
    ("wm", 1, wm::run),
];

/// Utilities, of which the rig has the real ones.
const UTILITIES: &[Command] = &[
    ("cat", 1, text::cat),
    ("chmod", 1, files::chmod),
    ("cp", 1, files::cp),
    ("date", 1, processes::date),
    ("df", 1, listing::df),
    ("grep", 1, text::grep),
    ("gzip", 26, text::gzip),
    ("head", 23, text::head),
    ("id", 1, processes::id),
    ("kill", 1, processes::kill),
    ("ln", 1, files::ln),
    ("ls", 1, listing::ls),
    ("mkdir", 1, files::mkdir),
    ("mktemp", 23, files::mktemp),
    ("mv", 1, files::mv),
    ("printf", 23, text::printf),
    ("readlink", 1, listing::readlink),
    ("realpath", 1, listing::realpath),
    ("rm", 1, files::rm),
    ("rmdir", 1, files::rmdir),
    ("seq", 23, text::seq),
    ("sha256sum", 26, text::sha256sum),
    ("sleep", 1, processes::sleep),
    ("stat", 23, listing::stat),
    ("tail", 23, text::tail),
    ("touch", 1, files::touch),
    ("wc", 23, text::wc),
    ("yes", 23, text::yes),
];

fn find(name: &str) -> Option<&'static Command> {
    FRAMEWORK.iter().chain(UTILITIES).find(|command| command.0 == name)
}

pub(crate) fn exists(process: &Process, name: &str) -> bool {
    find(name).is_some_and(|command| process.api() >= command.1)
        || process.device.overrides.lock().iter().any(|it| starts_with_words(&it.prefix, name))
}

/// Runs a command, keeps a record of it, and gives its exit code.
pub(crate) fn run(process: &mut Process, words: &[&str]) -> i32 {
    let device = process.device.clone();
    let words = [&[words[0].trim_start_matches("/system/bin/")], &words[1..]].concat();
    let (name, arguments, line) = (words[0], &words[1..], words.join(" "));
    let place = {
        let mut calls = device.calls.lock();
        calls.push(words.iter().map(|&word| word.into()).collect());
        calls.len() - 1
    };
    device.running.lock().insert(place, process.task.clone());
    let fire = |hooks: &Mutex<Vec<(String, Hook)>>| {
        let due: Vec<_> = hooks.lock().extract_if(.., |(prefix, _)| starts_with_words(&line, prefix)).collect();
        due.into_iter().for_each(|(_, change)| change(&mut device.model.lock()));
    };
    fire(&device.before);
    let exit = match (take_override(process, &line), find(name)) {
        (Some(handler), _) => handler(process, arguments),
        (None, Some((_, since, command))) if device.api >= *since => command(process, arguments),
        // A command that a later Android has is merely missing: a client may probe for it.
        (None, later) => {
            if later.is_none() {
                device.complain(&line);
            }
            process.fail(
                127,
                format!("/system/bin/sh: {name}: {}not found", if device.api >= 29 { "inaccessible or " } else { "" }),
            )
        }
    };
    fire(&device.after);
    device.running.lock().remove(&place);
    conclude(process, &words, exit)
}

fn take_override(process: &Process, line: &str) -> Option<Handler> {
    let mut overrides = process.device.overrides.lock();
    let found = overrides.iter_mut().rfind(|it| it.uses_left > 0 && starts_with_words(line, &it.prefix))?;
    found.uses_left -= 1;
    Some(found.handler.clone())
}

/// Reports how a command ended, and gives its exit code.
pub(crate) fn conclude(process: &Process, words: &[&str], exit: Exit) -> i32 {
    let (status, message) = match exit {
        Ok(status) => return status,
        Err(Stop::Signal(signal)) => return 128 + signal,
        Err(Stop::Failed(message)) => (1, message),
        Err(Stop::Unknown) => {
            process.device.complain(words.join(" "));
            (127, format!("the simulated phone does not know: {}", words[1..].join(" ")))
        }
    };
    process.fail(status, format!("{}: {message}", words[0])).unwrap_or(status)
}
