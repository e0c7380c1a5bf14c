//! The log, and crash reports.

use simulated_phone::{CRASHER, Crash, LAUNCHER, Reply};

use super::*;

#[test]
fn the_log_is_filtered_before_it_is_cut() {
    for api in [22, 34] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &["--structured"]);
        phone.model().log(NOTES, 'E', "Sync", "Timeout\nsecond \u{1b}line");
        phone.model().force_stop(NOTES);
        phone.model().clock_offset = 60;
        phone.model().log(NOTES, 'I', "Sync", "restarted");
        (0..500).for_each(|number| phone.model().log(LAUNCHER, 'D', "Noise", &format!("line {number}")));

        let error = mcp.ok("adb_logcat", json!({"priority": "W", "grep": "TIMEOUT", "lines": 1}));
        assert!(error.ends_with("E Sync: Timeout\n second \\u{1b}line"), "{error}");
        let time = &error.lines().nth(1).unwrap()[..18];
        assert_eq!(mcp.value("adb_logcat", json!({"tag": "Sync", "since": time, "until": time}))["total"], 1);
        let app = mcp.ok("adb_logcat", json!({"packageName": NOTES}));
        assert!(app.contains("Timeout") && app.contains("restarted") && !app.contains("Noise"), "{app}");
        let newest = mcp.call("adb_logcat", json!({"tag": "Noise", "lines": 2})).ok();
        assert!(newest.text.starts_with("The newest 2 of 500") && newest.value["truncated"] == true);
        let long = mcp.ok("adb_logcat", json!({"lines": 10_000, "buffer": "all"}));
        assert!(long.len() <= 10_000 && long.contains("left out") && long.ends_with("line 499"), "{long}");
        assert_eq!(mcp.ok("adb_logcat", json!({"pid": 1})), "No entry matches.");
        phone.model().log_text(simulated_phone::Buffer::System, 900, 'I', "Framework", "woke");
        assert_has!(mcp.ok("adb_logcat", json!({"tag": "Framework"})), "None in main", "Framework: woke");

        mcp.fails("adb_logcat", json!({"since": "yesterday"}), "ARGS_INVALID");
        mcp.fails("adb_logcat", json!({"packageName": "com.example.absent"}), "PACKAGE_NOT_FOUND");
    }
}

#[test]
fn a_crash_report_has_the_cause_the_stack_and_only_that_app() {
    let (mut mcp, phone, _host) = start();
    assert_has!(mcp.ok("adb_crash_report", json!({})), "0 failures in the log, 0 reports in the drop box.");
    phone.model().launch(CRASHER);
    phone.model().clock_offset = 60;
    phone.model().launch(NOTES);
    phone.model().crash(NOTES, &Crash::Anr("Input dispatching timed out".into()));

    let crash = mcp.ok("adb_crash_report", json!({"packageName": CRASHER}));
    assert_has!(
        crash,
        "1 failure in the log, 1 report",
        "settings.json",
        "ZygoteInit",
        "Processes: none",
        "not running"
    );
    assert!(!crash.contains(NOTES));
    let anr = mcp.ok("adb_crash_report", json!({"packageName": NOTES}));
    assert_has!(anr, "ANR in", "(MainActivity.kt:31)", "(top-activity)", "Memory: 48000 kB in all, Java 7000");
    let time = &anr.split_once(" at ").unwrap().1[..14];
    let recent = mcp.value("adb_crash_report", json!({"since": time, "include": ["crash-buffer"]}));
    assert_eq!((recent["crashes"].as_array().unwrap().len(), &recent["dropbox"]), (1, &json!(null)));
}

#[test]
fn a_section_of_a_crash_report_fails_alone() {
    let (mut mcp, phone, _host) = start();
    phone.model().launch(CRASHER);
    phone.reply("logcat", Reply::err("logcat: Unexpected EOF!", 1));
    let text = mcp.ok("adb_crash_report", json!({}));
    assert!(!text.contains("in the log"));
    assert_has!(text, "1 report in the drop box.", "No crash-buffer: COMMAND_FAILED", "FileNotFoundException");
    mcp.fails("adb_crash_report", json!({"include": ["meminfo"]}), "ARGS_INVALID");
    mcp.fails("adb_crash_report", json!({"packageName": "crasher"}), "PACKAGE_NOT_FOUND");
}

#[test]
fn only_reports_are_added_from_buffers_that_were_not_asked_for() {
    for (api, as_text) in [(22, false), (34, false), (34, true)] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &[]);
        if as_text {
            phone.reply("logcat -d -b system -b crash -B", Reply::out("a maker's notice, and no log\n"));
        }
        phone.model().launch(CRASHER);
        phone.model().launch(NOTES);
        phone.model().crash(NOTES, &Crash::Anr("Input dispatching timed out".into()));
        for (package, report) in [(CRASHER, "FATAL EXCEPTION"), (NOTES, "ANR in")] {
            for buffer in ["crash", "main", "system"] {
                let log = mcp.ok("adb_logcat", json!({"packageName": package, "buffer": buffer}));
                let has = [report, "Start proc", "Lifecycle:"].map(|text| log.contains(text));
                assert_eq!(has, [true, buffer == "system", buffer == "main"], "{buffer}: {log}");
            }
        }
        assert_eq!(phone.count("logcat -d -b system -b crash -v") > 0, as_text);
    }
}
