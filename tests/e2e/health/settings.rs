use super::*;

/// Makes a command whose last word is `enable` or `disable` set a setting.
fn switches(phone: &Phone, command: &str, setting: &'static str) {
    phone.handle(command, move |process, words| match *words.last().unwrap() {
        "airplane-mode" => process.line("disabled"),
        verb => {
            process.model().settings.insert(setting.into(), u8::from(["enable", "true"].contains(&verb)).to_string());
            Ok(0)
        }
    });
}

#[test]
fn a_setting_is_quoted_and_read_back() {
    let (mut mcp, phone, _host) = start();
    let (key, text) = (json!({"namespace": "system", "key": "note"}), " it's $(id)\nß ");
    holds(mcp.value("adb_settings_get", key.clone()), json!({"value": NOTHING}));
    holds(
        mcp.value("adb_settings_put", json!({"namespace": "system", "key": "note", "value": text})),
        json!({"old": NOTHING}),
    );
    holds(mcp.value("adb_settings_get", key), json!({"value": text}));
    mcp.fails("adb_settings_get", json!({"namespace": "system", "key": "--user"}), "ARGS_INVALID");
    phone.reply("settings put", Reply::out(""));
    mcp.fails("adb_settings_put", json!({"namespace": "system", "key": "note", "value": "x"}), "VERIFY_FAILED");
}

#[test]
fn cutting_the_link_or_a_protected_key_needs_approval() {
    let (_, phone, host) = start();
    let mut mcp = host.mcp(&[]);
    switches(&phone, "svc wifi", "global/wifi_on");
    switches(&phone, "svc data", "global/mobile_data");
    mcp.fails("adb_wifi", json!({"enabled": false}), "APPROVAL_DENIED");
    mcp.fails("adb_airplane_mode", json!({"enabled": true}), "APPROVAL_DENIED");
    mcp.questions.iter().for_each(|question| assert_has!(question, "contact will be lost"));
    mcp.fails(
        "adb_settings_put",
        json!({"namespace": "global", "key": "adb_enabled", "value": "0"}),
        "APPROVAL_DENIED",
    );
    assert_eq!(phone.count("svc") + phone.count("settings put"), 0);
    assert_eq!(mcp.ok("adb_wifi", json!({"enabled": true})), "It is on.");
    assert_eq!(mcp.ok("adb_mobile_data", json!({"enabled": false})), "It is off.");
    phone.reply("ip addr", Reply::out(""));
    phone.reply("ip route", Reply::out("10.0.0.0/8 dev rmnet0 src 10.1.2.3\n"));
    mcp.fails("adb_mobile_data", json!({"enabled": false}), "APPROVAL_DENIED");
    phone.model().tv = true;
    mcp.fails("adb_mobile_data", json!({"enabled": true}), "UNSUPPORTED");
}

#[test]
fn airplane_mode_and_location_are_verified() {
    let (mut mcp, phone, _host) = start();
    switches(&phone, "cmd connectivity", "global/airplane_mode_on");
    switches(&phone, "cmd location", "secure/location_mode");
    holds(mcp.value("adb_airplane_mode", json!({"enabled": true})), json!({"enabled": true}));
    let cycle = mcp.value("adb_airplane_cycle", json!({"delaySeconds": 1}));
    assert!(cycle["confirmedOn"] == true && cycle["onAt"].as_str() < cycle["offAt"].as_str(), "{cycle}");
    assert_eq!(phone.model().setting("global/airplane_mode_on"), "0");
    holds(mcp.value("adb_location", json!({"mode": "battery"})), json!({"mode": "high"}));
    phone.reply("cmd location", Reply::err("java.lang.SecurityException: no", 0));
    mcp.fails("adb_location", json!({"mode": "off"}), "PERMISSION_DENIED");

    phone.reply("cmd connectivity", Reply::out("No shell command implementation.\n"));
    phone.reply("am broadcast", Reply::err("java.lang.SecurityException: Permission Denial", 255));
    mcp.fails("adb_airplane_mode", json!({"enabled": true}), "ROOT_REQUIRED");
    mcp.fails("adb_airplane_cycle", json!({}), "ROOT_REQUIRED");
    assert_eq!(phone.model().setting("global/airplane_mode_on"), "0");
}

#[test]
fn an_airplane_cycle_ends_even_if_the_link_drops() {
    let (mut mcp, phone, _host) = start();
    switches(&phone, "cmd connectivity", "global/airplane_mode_on");
    let id = mcp.begin("adb_airplane_cycle", json!({"delaySeconds": 2}));
    eventually("it is on", || phone.count("sleep") == 1);
    phone.cut_links();
    assert_has!(mcp.answer(id).ok().text, "Airplane mode is off");
    assert_eq!(phone.count("cmd connectivity airplane-mode disable"), 1);
}

#[test]
fn a_pin_is_typed_once_and_only_on_the_lock_screen() {
    let (mut mcp, phone, _host) = start();
    let unlock = json!({"action": "unlock", "pin": "4711"});
    holds(mcp.value("adb_screen", json!({"action": "toggle"})), json!({"awake": false}));
    phone.model().locked = true;
    holds(mcp.value("adb_screen", json!({"action": "lock"})), json!({"locked": true}));
    holds(mcp.value("adb_screen", unlock.clone()), json!({"awake": true, "locked": false}));
    assert_eq!(phone.count("input text"), 0);
    phone.model().locked = true;
    phone.reply("wm dismiss-keyguard", Reply::out(""));
    assert_has!(mcp.fails("adb_screen", json!({"action": "unlock"}), "VERIFY_FAILED"), "still locked");
    phone.after("input text 4711", |model| model.locked = false);
    holds(mcp.value("adb_screen", unlock), json!({"locked": false}));
    assert_eq!(phone.count("input text"), 1);
    assert!(!mcp.finish().contains("4711 "));
}

#[test]
fn orientation_allows_for_a_natural_landscape() {
    for (builder, turns) in [(Phone::builder(), 1), (Phone::builder().tv(), 0)] {
        let (mut mcp, _phone, _host) = serve(builder);
        let landscape = json!({"orientation": "landscape", "rotation": turns, "locked": true});
        holds(mcp.value("adb_orientation", json!({"action": "set", "orientation": "landscape"})), landscape.clone());
        holds(mcp.value("adb_orientation", json!({"action": "get"})), landscape);
        mcp.fails("adb_orientation", json!({"action": "set"}), "ARGS_INVALID");
    }
}

#[test]
fn a_snapshot_is_compared_and_restored_but_for_protected_keys() {
    let (mut mcp, phone, host) = start();
    let set = |value: &str| {
        phone.model().settings.extend(["global/scale", "global/adb_enabled"].map(|key| (key.into(), value.into())))
    };
    set("1");
    let path = mcp.value("adb_snapshot_capture", json!({"name": "../clean"}))["path"].take();
    set("2");
    assert_has!(mcp.ok("adb_snapshot_compare", json!({"snapshotPath": path})), "2 differences", "global\tscale\t1\t2");
    phone.model().settings.insert("global/new".into(), "1".into());
    for (dry_run, after) in [(true, "2"), (false, "1")] {
        let outcome = mcp.value("adb_snapshot_restore_settings", json!({"snapshotPath": path, "dryRun": dry_run}));
        assert_eq!(outcome["backup"].is_null(), dry_run);
        holds(
            outcome,
            json!({"restored": ["global/scale"], "skipped": ["global/adb_enabled"], "added": ["global/new"]}),
        );
        assert_eq!(phone.model().setting("global/scale"), after);
    }
    let other = host.write("other.json", include_str!("../../../fixtures/store/snapshot.json"));
    assert_has!(mcp.fails("adb_snapshot_restore_settings", json!({"snapshotPath": other}), "ARGS_INVALID"), "force");
    mcp.fails("adb_snapshot_compare", json!({"snapshotPath": "none.json"}), "BASELINE_NOT_FOUND");
    phone.reply("settings list secure", Reply::err("no", 1));
    assert_has!(mcp.ok("adb_snapshot_capture", json!({})), "Saved in part");
    mcp.fails("adb_snapshot_restore_settings", json!({"snapshotPath": path}), "COMMAND_FAILED");
}
