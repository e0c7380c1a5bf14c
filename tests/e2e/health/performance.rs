use super::*;

fn sysfs(phone: &Phone, thermal: &'static str) {
    for folder in ["/sys/class/thermal", "/sys/class/power_supply", "/sys/devices/system/cpu"] {
        phone.write_file(&format!("{folder}/uevent"), "");
    }
    phone.handle("grep -sH", move |process, words| {
        process.out(match words[3] {
            "*/temp" => thermal,
            "*/status" => "battery/status:Discharging\nbattery/current_now:-250000\nbattery/voltage_now:4000000\nbattery/charge_full:5000000\n",
            _ => "cpu0/cpufreq/scaling_cur_freq:1800000\ncpu0/cpufreq/scaling_governor:schedutil\n",
        })
    });
}

#[test]
fn an_app_is_measured_and_a_missing_figure_is_null() {
    let (mut mcp, phone, _host) = start();
    let app = json!({"packageName": NOTES});
    let figures = json!({"memory/totalPssKb": 48000, "frames/jankPercent": 5.0, "frames/p50Ms": 7, "cpuPercent": 6.0, "battery/level": 87});
    holds(mcp.value("adb_perf_snapshot", app.clone()), figures);
    phone.reply("dumpsys gfxinfo", Reply::out("*** SERVICE 'gfxinfo' DUMP TIMEOUT (10000ms) EXPIRED ***\n"));
    assert_has!(mcp.ok("adb_perf_snapshot", app), "frames: null", "TIMEOUT");
    mcp.fails("adb_perf_snapshot", json!({"packageName": CRASHER}), "APP_NOT_RUNNING");
    phone.reply(
        "top",
        Reply::out("Tasks: 2 total\n  PID USER [%CPU] RES NAME\n 1 root 9.0 2M init\n 2 u0_a1 1.0 1.5G a.b\n"),
    );
    holds(
        mcp.value("adb_top", json!({"sort": "rss", "limit": 1})),
        json!({"rounds/0/processes/0/rssKb": 1_572_864, "rounds/0/totals/tasks.total": 2.0}),
    );
    phone.reply("top", Reply::out(""));
    mcp.fails("adb_top", json!({}), "COMMAND_FAILED");
}

#[test]
fn baselines_are_saved_compared_listed_and_removed() {
    let (mut mcp, phone, host) = start();
    let app = json!({"packageName": NOTES});
    mcp.fails("adb_regression_check", app.clone(), "BASELINE_NOT_FOUND");
    mcp.fails("adb_regression_baseline", json!({"packageName": NOTES, "metrics": ["battery"]}), "VERIFY_FAILED");
    let saved = mcp.value("adb_regression_baseline", json!({"packageName": NOTES, "tags": ["v1"]}));
    holds(mcp.value("adb_regression_check", json!({"id": saved["id"]})), json!({"verdict": "pass"}));
    phone.reply("dumpsys cpuinfo", Reply::out(""));
    holds(
        mcp.value("adb_regression_check", app.clone()),
        json!({"verdict": "inconclusive", "missing": ["cpuPercent"]}),
    );
    phone.reply("dumpsys meminfo", Reply::out(include_str!("../../../fixtures/dumpsys-meminfo/android-14.txt")));
    holds(
        mcp.value("adb_regression_check", json!({"baselinePath": saved["path"]})),
        json!({"verdict": "regressed", "changes/0/percent": 50.0}),
    );
    let copy = host.write("other.json", include_str!("../../../fixtures/store/regression.json"));
    assert_has!(mcp.ok("adb_regression_check", json!({"baselinePath": copy})), "warning: it was saved from");
    mcp.ok("adb_regression_baseline", app.clone());
    holds(
        mcp.value("adb_regression_history", app),
        json!({"baselines/0/tags": ["v1"], "baselines/1/totalPssKbDelta": 24000.0}),
    );
    mcp.fails("adb_regression_history", json!({"packageName": "-"}), "ARGS_INVALID");
    mcp.ok("adb_regression_delete", json!({"id": saved["id"]}));
    mcp.fails("adb_regression_delete", json!({"id": saved["id"]}), "BASELINE_NOT_FOUND");
}

#[test]
fn only_a_whole_heap_dump_is_kept() {
    let (mut mcp, phone, host) = start();
    phone.reply("ls -Zd", Reply::out(""));
    let writes = |content: &'static [u8]| {
        phone.handle("am dumpheap", move |process, words| Ok(process.write_file(words[2], content).map_or(1, |()| 0)))
    };
    writes(b"JAVA PROFILE 1.0.3\0 cut short");
    mcp.fails("adb_heap_dump", json!({"target": NOTES}), "INTEGRITY_FAILED");
    assert_eq!(host.data().join("pulled").read_dir().unwrap().count(), 0);
    writes(b"JAVA PROFILE 1.0.3\0\x2c\0\0\0\0\0\0\0\0");
    holds(mcp.value("adb_heap_dump", json!({"target": NOTES, "filename": "a"})), json!({"bytes": 28}));
    eventually("nothing is left", || !phone.shell("ls -a /data/local/tmp").text().contains("adbwire"));
    phone.reply("am dumpheap", Reply::err("java.lang.SecurityException: Process not debuggable", 255));
    assert_has!(mcp.fails("adb_heap_dump", json!({"target": NOTES}), "PERMISSION_DENIED"), "debug build");
}

#[test]
fn power_is_measured_from_the_gauge() {
    let (mut mcp, phone, _host) = start();
    holds(
        mcp.value("adb_battery", json!({})),
        json!({"status": "charging", "celsius": 28.4, "powerSource": "USB", "simulated": false}),
    );
    mcp.fails("adb_battery_drain", json!({}), "UNSUPPORTED");
    sysfs(&phone, "");
    holds(
        mcp.value("adb_battery_drain", json!({"durationMs": 3000})),
        json!({"meanMa": 250.0, "meanMw": 1000.0, "percentPerHour": 5.0, "pluggedIn": true}),
    );
    phone.reply("dumpsys battery", Reply::out("  present: false\n"));
    mcp.fails("adb_battery", json!({}), "UNSUPPORTED");
    phone.reply("dumpsys thermalservice", missing("thermalservice"));
    mcp.fails("adb_thermal_snapshot", json!({}), "UNSUPPORTED");
}

#[test]
fn heat_is_read_from_sysfs_or_the_service_and_compared() {
    let (mut mcp, phone, _host) = start();
    sysfs(
        &phone,
        "thermal_zone0/type:cpu\nthermal_zone0/temp:47500\nthermal_zone1/type:air\nthermal_zone1/temp:-5000\nthermal_zone2/type:shut\n",
    );
    mcp.fails("adb_thermal_compare", json!({}), "BASELINE_NOT_FOUND");
    let value = mcp.value("adb_thermal_snapshot", json!({"save": true}));
    holds(
        value,
        json!({"zones/0/heat": "hot", "zones/1/celsius": -5.0, "zones/2/celsius": NOTHING, "cores/0/governor": "schedutil"}),
    );
    sysfs(&phone, "");
    let dump = "Cached temperatures:\n\tTemperature{mValue=9.0, mType=0, mName=cpu, mStatus=0}\n\
                Current temperatures from HAL:\n\tTemperature{mValue=60.0, mType=0, mName=cpu, mStatus=1}\n";
    phone.reply("dumpsys thermalservice", Reply::out(dump));
    holds(
        mcp.value("adb_thermal_compare", json!({})),
        json!({"summary": "hotter", "changes/0/delta": 12.5, "changes/0/flagged": true}),
    );
}
