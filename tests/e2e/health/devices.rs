use simulated_phone::Buffer;

use super::*;

#[test]
fn facts_are_read_and_what_is_unreadable_is_null_with_a_reason() {
    let (mut mcp, phone, _host) = start();
    phone.reply("cat /proc/meminfo", Reply::out("MemTotal:  7626016 kB\n"));
    let info = json!({"model": "Simulated Phone", "screen": [1080, 2400], "ramKb": 7626016, "emulator": false, "platform": "android"});
    holds(mcp.value("adb_device_info", json!({})), info);
    holds(mcp.value("adb_getprop", json!({})), json!({"properties/ro.build.id": "SIM1"}));
    holds(mcp.value("adb_getprop", json!({"key": "no.such"})), json!({"value": NOTHING}));
    assert_eq!(mcp.ok("adb_getprop", json!({"key": "ro.build.id"})), "ro.build.id=SIM1");
    holds(
        mcp.value("adb_device_state", json!({})),
        json!({"batteryLevel": 87, "wifiOn": true, "rotationLocked": false, "wakefulness": "Awake"}),
    );
    phone.reply("dumpsys battery", missing("battery"));
    assert_has!(mcp.ok("adb_device_state", json!({})), "batteryLevel: null", "Can't find service", NOTES);
}

#[test]
fn a_device_is_selected_and_checked() {
    let (mut mcp, phone, _host) = start();
    holds(
        mcp.value("adb_select_device", json!({"device": phone.serial()})),
        json!({"previous": NOTHING, "selected": phone.serial()}),
    );
    mcp.fails("adb_select_device", json!({"device": "gone"}), "DEVICE_NOT_FOUND");
    holds(
        mcp.value("adb_select_device", json!({"clear": true})),
        json!({"previous": phone.serial(), "selected": NOTHING}),
    );
    mcp.fails("adb_select_device", json!({}), "ARGS_INVALID");
    assert_has!(mcp.ok("adb_health_check", json!({})), "All checks pass", "shared storage: writable", "root: none");
    assert!(!phone.shell("ls /sdcard/").text().contains("adbwire"));
}

#[test]
fn an_audit_tells_a_no_from_a_failed_probe() {
    let (mut mcp, phone, _host) = start();
    phone.reply("getenforce", Reply::out("Enforcing\n"));
    phone.reply("ip route", Reply::err("Cannot bind netlink socket", 1));
    phone.reply("ls -ld", Reply::out("crw-rw---- 1 radio radio 10, 1 2024-01-01 00:00 /dev/smd11\n"));
    let text = mcp.ok("adb_runtime_audit", json!({}));
    assert_has!(
        text,
        "overall: partial\nfailed: routes\n",
        "root\tunavailable",
        "sqlite3\tunavailable",
        "am\tavailable"
    );
    assert_has!(
        text,
        "selinux\tavailable\tEnforcing",
        "/dev/smd11",
        "play-services\tunavailable",
        "ui-automation\tavailable"
    );
}

#[test]
fn waits_count_only_what_is_new_and_survive_a_reboot() {
    let (mut mcp, phone, _host) = start();
    phone.model().log(NOTES, 'I', "Sync", "finished");
    let line = |existing| json!({"condition": "logcat-pattern", "pattern": "FINISHED", "includeExisting": existing, "timeoutMs": if existing { 30_000 } else { 500 }});
    holds(mcp.value("adb_wait_for", line(false)), json!({"matched": false}));
    holds(mcp.value("adb_wait_for", line(true)), json!({"matched": true, "condition": "logcat-pattern"}));
    assert_has!(mcp.ok("adb_wait_for", json!({"condition": "process", "pattern": NOTES})), "Matched", "runs as pid");
    mcp.fails("adb_wait_for", json!({"condition": "process"}), "ARGS_INVALID");
    mcp.ok("adb_reboot", json!({}));
    assert!(phone.services().contains(&"reboot:".into()));
    holds(
        mcp.value("adb_wait_for", json!({"condition": "boot-complete", "intervalMs": 250})),
        json!({"matched": true}),
    );
}

#[test]
fn a_report_needs_attention_for_crashes_network_faults_and_unread_sections() {
    let (mut mcp, phone, host) = start();
    phone.model().log_text(Buffer::Crash, 9, 'F', "libc", "mtk-brm-commit-id: 1");
    holds(mcp.value("adb_device_report", json!({})), json!({"verdict": "ok", "crash/real": 0, "crash/bootMarkers": 1}));
    phone.model().launch(CRASHER);
    (0..3).for_each(|_| phone.model().log(NOTES, 'E', "WifiHAL", "command failed"));
    let report = mcp.value("adb_device_report", json!({"tail": 1}));
    assert_has!(std::fs::read_to_string(report["savedTo"].as_str().unwrap()).unwrap(), CRASHER);
    holds(report, json!({"verdict": "attention", "crash/real": 1, "logcat/networkFaults/Wi-Fi HAL errors": 3}));
    phone.reply("df", Reply::err("df: broken", 1));
    holds(
        mcp.value("adb_device_report", json!({"include": ["storage"]})),
        json!({"issues": ["storage could not be collected"]}),
    );
    assert_eq!(host.command(&["tool", "adb_device_report"]).output().unwrap().status.code(), Some(1));
}

#[test]
fn a_patrol_names_its_issues_and_what_is_new() {
    let (mut mcp, phone, _host) = start();
    let patrol = json!({"packageName": NOTES, "compareToLast": true});
    assert_has!(mcp.ok("adb_patrol_check", patrol.clone()), "verdict: ok", "has no baseline", "no earlier patrol");
    mcp.ok("adb_regression_baseline", json!({"packageName": NOTES}));
    phone.reply("dumpsys meminfo", Reply::out(include_str!("../../../fixtures/dumpsys-meminfo/android-14.txt")));
    phone.model().battery_level = 9;
    phone.model().launch(CRASHER);
    let value = mcp.value("adb_patrol_check", patrol);
    assert_has!(value["savedTo"], "patrol");
    assert_has!(value["sinceLast"]["newCrashes"], CRASHER);
    holds(
        value,
        json!({"issues/1": "totalPssKb rose from 48000 to 72000", "issues/2": "the battery is at 9%", "sinceLast/verdictBefore": "ok"}),
    );
}

#[test]
fn a_wait_ends_with_a_last_look_however_long_its_interval() {
    let (mut mcp, phone, _host) = start();
    let wait = json!({"condition": "process", "pattern": "absent", "timeoutMs": 300, "intervalMs": 300_000});
    holds(mcp.value("adb_wait_for", wait), json!({"matched": false}));
    phone.model().force_stop(NOTES);
    phone.after("ps", |model| model.launch(NOTES));
    let wait = json!({"condition": "process", "pattern": NOTES, "timeoutMs": 2000, "intervalMs": 300_000});
    holds(mcp.value("adb_wait_for", wait), json!({"matched": true, "attempts": 2}));
}
