use super::*;

#[test]
fn a_watcher_keeps_what_is_unread_until_it_is_polled() {
    let (mut mcp, phone, _host) = start();
    phone.model().log(NOTES, 'I', "my.tag-1", "old");
    let session = mcp.value("adb_logcat_start", json!({"tag": "my.tag-1", "bufferSize": 100}))["session"].take();
    phone.model().log(NOTES, 'I', "Other", "unwanted");
    (0..103).for_each(|n| phone.model().log(NOTES, 'I', "my.tag-1", &format!("line {n}")));
    eventually("all arrive", || mcp.value("adb_logcat_sessions", json!({}))["watchers"][0]["total"] == 103);
    assert_has!(
        mcp.ok("adb_logcat_poll", json!({"session": session, "maxLines": 1})),
        "99 more unread, 3 lost unread",
        "line 3"
    );
    holds(mcp.value("adb_logcat_stop", json!({"session": "all"})), json!({"watchers/0/total": 103}));
    holds(
        mcp.value("adb_logcat_poll", json!({"session": session, "maxLines": 98})),
        json!({"alive": false, "remaining": 1}),
    );
    mcp.fails("adb_logcat_poll", json!({"session": "watch_99"}), "NOT_FOUND");
    mcp.fails("adb_logcat_stop", json!({"session": "watch_99"}), "NOT_FOUND");
    mcp.fails("adb_logcat_sessions", json!({"colour": 1}), "ARGS_INVALID");
    (0..10).for_each(|_| drop(mcp.ok("adb_logcat_start", json!({}))));
    mcp.fails("adb_logcat_start", json!({}), "LIMIT_REACHED");
}

#[test]
fn a_crash_watch_reports_each_new_crash_and_no_old_one() {
    let (mut mcp, phone, _host) = start();
    phone.model().launch(CRASHER);
    let of = |package| json!({"packageName": package, "timeoutMs": 1});
    mcp.fails("adb_watch_crash", of("com.example.crahser"), "PACKAGE_NOT_FOUND");
    holds(mcp.value("adb_watch_crash", of(CRASHER)), json!({"matched": false}));
    holds(mcp.value("adb_watch_crash", json!({"timeoutMs": 1})), json!({"matched": false, "reason": "timeout"}));
    let job = mcp.value("adb_watch_crash", json!({"run_in_background": true, "intervalMs": 250}))["jobId"].take();
    for _ in 0..2 {
        phone.model().launch(CRASHER);
        assert_has!(
            mcp.ok("adb_job_output", json!({"jobId": job, "waitMs": 30_000})),
            "running",
            "1 new line",
            CRASHER
        );
    }
    holds(mcp.value("adb_logcat_crash", json!({"lines": 1})), json!({"realCrashes": 3, "bootMarkers": 0}));
    mcp.ok("adb_logcat_clear", json!({}));
    holds(mcp.value("adb_logcat_crash", json!({})), json!({"total": 0}));
    phone.reply("logcat", Reply::err("failed to clear the 'main' log", 1));
    for tool in ["adb_watch_crash", "adb_logcat_crash", "adb_logcat_clear"] {
        mcp.fails(tool, json!({}), "COMMAND_FAILED");
    }
}

#[test]
fn closed_trace_folders_are_never_taken_for_empty_ones() {
    let (mut mcp, phone, _host) = start();
    phone.model().crash(NOTES, &simulated_phone::Crash::Anr("Input dispatching timed out".into()));
    phone.reply("ls -t /data/anr", Reply::err("ls: /data/anr: Permission denied", 1));
    phone.reply("ls -t /data/tombstones", Reply::out("tombstone_01.pb\ntombstone_01\n"));
    phone.reply("cat /data/tombstones/tombstone_01", Reply::out("signal 11\n"));
    let expected = json!({"anr/source": "dropbox", "anr/entries/0/process": NOTES, "tombstones/latest": "signal 11"});
    holds(mcp.value("adb_crash_logs", json!({})), expected);
    phone.reply("dumpsys dropbox", missing("dropbox"));
    assert_has!(mcp.fails("adb_crash_logs", json!({"type": "anr"}), "UNSUPPORTED"), "Permission denied");
}

#[test]
fn dumps_and_bug_reports_are_judged_by_their_words() {
    let (mut mcp, phone, _host) = start();
    assert_has!(mcp.ok("adb_dumpsys", json!({"service": "battery"})), "level: 87");
    phone.reply("dumpsys -l", Reply::out("Currently running services:\n  alarm\n  wifi\n"));
    holds(mcp.value("adb_dumpsys", json!({"service": "list"})), json!({"services": ["alarm", "wifi"]}));
    phone.reply("dumpsys nope", missing("nope"));
    mcp.fails("adb_dumpsys", json!({"service": "nope", "args": "'a b' ;reboot"}), "UNSUPPORTED");
    assert_eq!(phone.calls().last().unwrap(), &["dumpsys", "nope", "a b", ";reboot"]);

    phone.write_file("/sdcard/report.zip", "PK zip");
    phone.reply("bugreportz", Reply::out("PROGRESS:1/2\nOK:/sdcard/report.zip\n"));
    assert_eq!(std::fs::read(mcp.value("adb_bugreport", json!({}))["path"].as_str().unwrap()).unwrap(), b"PK zip");
    phone.reply("bugreportz", Reply::out("FAIL:no space\n"));
    assert_has!(mcp.fails("adb_bugreport", json!({}), "COMMAND_FAILED"), "no space");
}
