//! `uiautomator dump`.

use crate::{Buffer, DumpFault, Exit, Process, Stop};

const MIUI_NOISE: &str = "\
java.io.FileNotFoundException: /data/system/theme_config/theme_compatibility.xml: open failed: ENOENT (No such file or directory)
\tat libcore.io.IoBridge.open(IoBridge.java:574)
\tat miui.content.res.ThemeCompatibilityLoader.getVersion(ThemeCompatibilityLoader.java:108)
";
const ALREADY_REGISTERED: &str = "\
java.lang.IllegalStateException: UiAutomationService android.accessibilityservice.IAccessibilityServiceClient$Stub$Proxy@5c1e9a2\
already registered!
\tat android.app.UiAutomation.connect(UiAutomation.java:283)
\tat com.android.commands.uiautomator.DumpCommand.run(DumpCommand.java:74)";

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    let ["dump", arguments @ ..] = arguments else { return Err(Stop::Unknown) };
    let path = arguments.iter().rfind(|it| !it.starts_with('-')).unwrap_or(&"/sdcard/window_dump.xml");
    let fault = {
        let mut faults = process.faults();
        faults.dumps.pop_front().or(faults.every_dump)
    };
    if fault == Some(DumpFault::MiuiNoise) {
        process.err(MIUI_NOISE)?;
    }
    // There is one UiAutomation, so a dump that overlaps another dies too.
    if fault == Some(DumpFault::AlreadyRegistered) || std::mem::replace(&mut process.model().dumping, true) {
        let pid = process.task.pid;
        let report = format!("FATAL EXCEPTION: main\nPID: {pid}\n{ALREADY_REGISTERED}");
        process.model().log_text(Buffer::Crash, pid, 'E', "AndroidRuntime", &report);
        return process.fail(137, "Killed ");
    }
    let quiet = process.model().dump_time;
    let waited = process.sleep(quiet);
    let mut model = process.model();
    model.dumping = false;
    waited?;
    model.settle();
    let compressed = arguments.contains(&"--compressed");
    let xml = match fault {
        Some(DumpFault::NotIdle) => Err("could not get idle state."),
        _ if fault == Some(DumpFault::NullRoot) || !model.awake => {
            Err("null root node returned by UiTestAutomationBridge.")
        }
        Some(DumpFault::StaleLauncher) => Ok(model.dump(&model.windows[0], compressed)),
        _ if arguments.contains(&"--windows") && model.api >= 30 => Ok(model.dump_windows(compressed)),
        _ => Ok(model.dump(model.front(), compressed)),
    };
    drop(model);
    match xml {
        Ok(xml) => {
            // A file that cannot be written still gets the line of success.
            let _ = process.write_file(path, xml.as_bytes());
            process.line(format!("UI hierchary dumped to: {path}"))
        }
        Err(error) => process.fail(0, format!("ERROR: {error}")),
    }
}
