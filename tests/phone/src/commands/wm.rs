//! `wm`, and `cmd window`.

use super::number;
use crate::{Exit, Process, Stop};

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    let mut model = process.model();
    let mut output = String::new();
    let rotation = if model.api >= 31 { "user-rotation" } else { "set-user-rotation" };
    match *arguments {
        ["size"] => {
            for (kind, size) in [("Physical", Some(model.physical_size)), ("Override", model.size_override)] {
                output.extend(size.map(|(width, height)| format!("{kind} size: {width}x{height}\n")));
            }
        }
        ["density"] => {
            for (kind, density) in [("Physical", Some(model.density())), ("Override", model.density_override)] {
                output.extend(density.map(|density| format!("{kind} density: {density}\n")));
            }
        }
        ["size", "reset"] => model.size_override = None,
        ["size", size] => {
            let (width, height) = size.split_once('x').ok_or(Stop::Unknown)?;
            model.size_override = Some((number(width)?, number(height)?));
        }
        ["density", "reset"] => model.density_override = None,
        ["density", density] => model.density_override = Some(number(density)?),
        ["dismiss-keyguard"] if model.api >= 23 => model.locked = false,
        [verb, "free"] if verb == rotation && model.api >= 29 => {
            model.settings.insert("system/accelerometer_rotation".into(), "1".into());
        }
        [verb, "lock", turns] if verb == rotation && model.api >= 29 => {
            model.rotation = number(turns)?;
            model.settings.insert("system/accelerometer_rotation".into(), "0".into());
            model.settings.insert("system/user_rotation".into(), turns.into());
        }
        _ => return Err(Stop::Unknown),
    }
    drop(model);
    process.out(output)
}
