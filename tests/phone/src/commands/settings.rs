//! `settings`.

use crate::{Exit, Process, Stop};

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    let arguments = if let ["--user", _, rest @ ..] = arguments { rest } else { arguments };
    // Stock adb sends this before an install, with no namespace.
    if let ["get", key @ "enable_adb_incremental_install_default"] = arguments {
        return process.fail(255, format!("Invalid namespace '{key}'"));
    }
    let [verb, namespace @ ("system" | "secure" | "global"), rest @ ..] = arguments else { return Err(Stop::Unknown) };
    let name = |key: &str| format!("{namespace}/{key}");
    let mut model = process.model();
    let output = match (*verb, rest) {
        ("get", [key]) => format!("{}\n", model.settings.get(&name(key)).map_or("null", String::as_str)),
        ("put", [key, value]) => {
            model.settings.insert(name(key), (*value).into());
            if key.ends_with("_rotation") && model.setting("system/accelerometer_rotation") == "0" {
                model.rotation = model.setting("system/user_rotation").parse().unwrap_or(0) % 4;
            }
            String::new()
        }
        ("delete", [key]) => format!("Deleted {} rows\n", model.settings.remove(&name(key)).iter().count()),
        ("list", []) => {
            let line = |(key, value): (&String, _)| Some(format!("{}={value}\n", key.strip_prefix(&name(""))?));
            model.settings.iter().filter_map(line).collect()
        }
        _ => return Err(Stop::Unknown),
    };
    drop(model);
    process.out(output)
}
