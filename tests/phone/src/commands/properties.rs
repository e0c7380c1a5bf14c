//! `getprop` and `setprop`.

use crate::{Exit, Process, Stop};

pub(super) fn get(process: &mut Process, arguments: &[&str]) -> Exit {
    let properties = process.model().properties.clone();
    match arguments {
        [] => process.out(properties.iter().map(|(name, value)| format!("[{name}]: [{value}]\n")).collect::<String>()),
        [name] => process.line(properties.get(*name).map_or("", String::as_str)),
        [name, default] => process.line(properties.get(*name).map_or(*default, String::as_str)),
        _ => Err(Stop::Unknown),
    }
}

pub(super) fn set(process: &mut Process, arguments: &[&str]) -> Exit {
    let [name, value] = arguments else { return Err(Stop::Unknown) };
    if name.starts_with("ro.") {
        return process.fail(1, format!("Failed to set property '{name}' to '{value}'.\nSee dmesg for error reason."));
    }
    process.model().set_property(name, value);
    Ok(0)
}
