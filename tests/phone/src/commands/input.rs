//! `input`, and `getevent` as a list of input devices.

use super::{Options, number};
use crate::model::key_code;
use crate::{Exit, Process, Stop};

const SOURCES: [&str; 6] = ["keyboard", "dpad", "gamepad", "touchscreen", "mouse", "stylus"];

pub(super) fn run(process: &mut Process, mut arguments: &[&str]) -> Exit {
    let api = process.api();
    if arguments.first().is_some_and(|first| SOURCES.contains(first)) {
        arguments = &arguments[1..];
    }
    if api >= 29 {
        arguments = arguments.strip_prefix(&["-d", "0"]).unwrap_or(arguments);
    }
    let (verb, rest) = arguments.split_first().ok_or(Stop::Unknown)?;
    if process.faults().deny_injection {
        let refusal = "java.lang.SecurityException: Injecting input events requires the caller (or the source of the \
                       instrumentation, if any) to have the INJECT_EVENTS permission.";
        return throw(process, verb, refusal);
    }
    let point = |x, y| Ok::<_, Stop>((number::<f64>(x)? as i32, number::<f64>(y)? as i32));
    let codes = |options: Options| options.operands.into_iter().map(key_code).collect::<Vec<_>>();
    match (*verb, rest) {
        ("tap", [x, y]) => process.model().touch(point(x, y)?, false),
        ("swipe" | "draganddrop", [x1, y1, x2, y2, time @ ..]) if *verb == "swipe" || api >= 26 => {
            let (from, to, time) = (point(x1, y1)?, point(x2, y2)?, time.first().map_or(Ok(300), |it| number(it))?);
            if *verb == "swipe" { process.model().swipe(from, to, time) } else { process.model().touch(from, true) }
        }
        ("text", [text, ..]) => return type_text(process, text),
        ("keyevent", [_, ..]) => {
            let options = Options::parse_at(api, rest, &[(1, "--longpress"), (31, "--doubletap")])?;
            let times = if options.has("--doubletap") { 2 } else { 1 };
            codes(options).repeat(times).into_iter().for_each(|code| process.model().press(code));
        }
        ("keycombination", [_, _, ..]) if api >= 31 => {
            process.model().press_together(&codes(Options::parse_at(api, rest, &[(33, "-t=")])?));
        }
        _ => return Err(Stop::Unknown),
    }
    Ok(0)
}

pub(super) fn devices(process: &mut Process, arguments: &[&str]) -> Exit {
    let ["-p"] = arguments else { return Err(Stop::Unknown) };
    process
        .line("add device 1: /dev/input/event0\n  name:     \"gpio-keys\"\n  events:\n    KEY (0001): 0072  0073  0074")
}

fn type_text(process: &Process, text: &str) -> Exit {
    if !text.chars().all(|c| matches!(c, ' '..='~' | '\n' | '\t')) {
        return throw(process, "text", "java.lang.NullPointerException: Attempt to get length of null array");
    }
    let lost = std::mem::take(&mut process.faults().dropped_letters);
    for c in text.replace("%s", " ").chars().skip(lost) {
        match c {
            '\n' => process.model().press(key_code("ENTER")),
            '\t' => process.model().press(key_code("TAB")),
            _ => process.model().commit_text(&c.to_string()),
        }
    }
    Ok(0)
}

fn throw(process: &Process, verb: &str, exception: &str) -> Exit {
    if process.api() >= 31 {
        let frame = "com.android.server.input.InputShellCommand.onCommand(InputShellCommand.java:199)";
        process.fail(255, format!("\nException occurred while executing '{verb}':\n{exception}\n\tat {frame}"))
    } else {
        process.fail(1, format!("{exception}\n\tat com.android.commands.input.Input.main(Input.java:71)"))
    }
}
