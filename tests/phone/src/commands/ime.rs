//! `ime`.

use super::Options;
use crate::screens::STOCK_KEYBOARD;
use crate::{ADB_KEYBOARD, Exit, Process, Stop};

const ENABLED: &str = "secure/enabled_input_methods";
const SELECTED: &str = "secure/default_input_method";

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse(arguments, "-a -s --user=")?;
    let mut model = process.model();
    let is_installed = |id: &&str| id.split('/').next().is_some_and(|package| model.packages.contains_key(package));
    let installed: Vec<_> = [STOCK_KEYBOARD, ADB_KEYBOARD].into_iter().filter(is_installed).collect();
    let mut enabled: Vec<_> = installed.iter().copied().filter(|id| model.setting(ENABLED).contains(id)).collect();
    let reply = match options.operands[..] {
        ["list"] if options.has("-s") => Ok(if options.has("-a") { &installed } else { &enabled }.join("\n")),
        [verb @ ("enable" | "disable"), id] if installed.contains(&id) => {
            let before = enabled.contains(&id);
            enabled.retain(|it| *it != id);
            enabled.extend((verb == "enable").then_some(id));
            model.settings.insert(ENABLED.into(), enabled.join(":"));
            if verb == "disable" && model.setting(SELECTED) == id {
                model.settings.insert(SELECTED.into(), STOCK_KEYBOARD.into());
            }
            Ok(format!("Input method {id}: {} {verb}d", if before == (verb == "enable") { "already" } else { "now" }))
        }
        ["set", id] if enabled.contains(&id) => {
            model.settings.insert(SELECTED.into(), id.into());
            model.keyboard_shown = false;
            Ok(format!("Input method {id} selected{}", if model.api >= 29 { " for user #0" } else { "" }))
        }
        ["set", id] => Err(format!("Unknown input method {id} cannot be selected for user #0")),
        [verb @ ("enable" | "disable"), id] => Err(format!("Unknown input method {id} cannot be {verb}d for user #0")),
        _ => return Err(Stop::Unknown),
    };
    drop(model);
    reply.map_or_else(|error| process.fail(255, error), |line| process.line(line))
}
