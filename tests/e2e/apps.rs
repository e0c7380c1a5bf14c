//! Managing and inspecting installed apps, and the ledger.

use simulated_phone::{Apk, CRASHER, NOTES, Reply};

use crate::prelude::*;

const APP: &str = "org.sample.app";

fn says(text: &str) -> Reply {
    Reply { stdout: text.into(), ..Reply::default() }
}

fn dump_with_camera(granted: bool) -> Reply {
    says(&format!(
        "Packages:\n  Package [{NOTES}] (1):\n    requested permissions:\n      android.permission.CAMERA\n      \
         android.permission.INTERNET\n    install permissions:\n      android.permission.INTERNET: granted=true\n    \
         User 0: installed=true\n      runtime permissions:\n        android.permission.CAMERA: granted={granted}, flags=[ ]\n"
    ))
}

#[test]
fn an_app_is_described_and_a_missing_one_is_named_by_every_tool() {
    let (mut mcp, _phone, _host) = serve(Phone::builder());
    let info = mcp.value("adb_package_info", json!({"packageName": NOTES}));
    assert_eq!(json!([info["targetSdk"], info["enabled"], info["installer"]]), json!([34, true, null]));
    assert_has!(mcp.ok("adb_resolve_intents", json!({"packageName": NOTES})), "activity", "category.LAUNCHER");
    let tools =
        "package_info list_permissions resolve_intents list_splits extract_apks uninstall restart_app sqlite_inspect";
    for tool in tools.split(' ') {
        mcp.fails(&format!("adb_{tool}"), json!({"packageName": "no.such"}), "PACKAGE_NOT_FOUND");
    }
}

#[test]
fn a_permission_is_read_back() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    let camera = json!({"packageName": NOTES, "permission": "camera"});
    phone.reply("pm grant", Reply::default());
    phone.reply("pm revoke", Reply::default());
    phone.reply("dumpsys package", dump_with_camera(false));
    let denied = json!({"packageName": NOTES, "filter": "denied"});
    assert_eq!(mcp.ok("adb_list_permissions", denied), "1 granted, 1 not\nnot granted runtime: CAMERA");
    mcp.fails("adb_grant_permission", camera.clone(), "VERIFY_FAILED");
    assert_has!(mcp.ok("adb_revoke_permission", camera.clone()), "Revoked android.permission.CAMERA");

    phone.reply("dumpsys package", dump_with_camera(true));
    assert_eq!(mcp.ok("adb_grant_permission", camera.clone()), "Granted android.permission.CAMERA");
    phone.reply("pm revoke", says("java.lang.SecurityException: not a changeable permission type\n\tat a.b"));
    assert_has!(mcp.fails("adb_revoke_permission", camera, "PERMISSION_DENIED"), "not a changeable");
}

#[test]
fn data_is_cleared_only_when_confirmed() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    mcp.fails("adb_clear_data", json!({"packageName": NOTES}), "ARGS_INVALID");
    assert_eq!(phone.count("pm clear"), 0);
    let confirmed = json!({"packageName": NOTES, "confirm": NOTES});
    assert_has!(mcp.ok("adb_clear_data", confirmed.clone()), "Cleared");
    phone.reply("pm clear", says("Failed"));
    mcp.fails("adb_clear_data", confirmed, "COMMAND_FAILED");
}

#[test]
fn restarting_and_starting_say_what_happened() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    assert_has!(mcp.ok("adb_restart_app", json!({"packageName": NOTES, "delayMs": 0})), "Started");
    let crashed = mcp.fails("adb_restart_app", json!({"packageName": CRASHER, "delayMs": 0}), "APP_CRASHED");
    assert_has!(crashed, "it was stopped, but launching failed");
    assert_has!(
        mcp.ok("adb_start_activity", json!({"intent": "-a android.intent.action.VIEW -d 'notes://all'"})),
        NOTES
    );
    mcp.fails("adb_start_activity", json!({"intent": "-n no.such/.Main"}), "NOT_FOUND");
    let starts = phone.count("am start");
    host.mcp(&[]).fails(
        "adb_start_activity",
        json!({"intent": "-a android.intent.action.VIEW -d tel:1"}),
        "APPROVAL_DENIED",
    );
    assert_eq!(phone.count("am start"), starts);
}

#[test]
fn a_bundle_is_installed_listed_extracted_and_uninstalled() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    let base = Apk::new(APP).build();
    host.write("base.apk", &base);
    host.write("dpi.apk", Apk::new(APP).split("config.xxhdpi").build());
    mcp.fails("adb_install_bundle", json!({"apkPaths": ["dpi.apk", "dpi.apk"]}), "INSTALL_FAILED");
    assert_eq!(
        mcp.ok("adb_install_bundle", json!({"apkPaths": ["dpi.apk", "base.apk"]})),
        "Installed org.sample.app 1.0 (version code 1)"
    );
    let splits = &mcp.value("adb_list_splits", json!({"packageName": APP}))["splits"];
    assert_eq!(
        json!([splits[0]["kind"], splits[0]["size"], splits[1]["kind"]]),
        json!(["base", base.len(), "density"])
    );

    let extract = json!({"packageName": APP, "outputDir": "out"});
    assert_has!(mcp.ok("adb_extract_apks", extract.clone()), "Extracted 2 APKs");
    assert_eq!(host.read("out/base.apk"), base);
    assert_has!(mcp.fails("adb_extract_apks", extract, "ARGS_INVALID"), "exists already");
    mcp.ok("adb_uninstall", json!({"packageName": APP, "keepData": true}));
    assert_eq!(phone.count("pm uninstall -k"), 1);
}

#[test]
fn modules_are_listed_where_there_are_any() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    phone.reply("pm list packages --apex-only", says("package:com.android.adbd versionCode:340\n"));
    assert_eq!(
        mcp.value("adb_apex_list", json!({}))["modules"],
        json!([{"name": "com.android.adbd", "versionCode": 340}])
    );
    phone.reply("pm list packages --apex-only", says("Error: Unknown option"));
    ["/apex/a/file", "/apex/a@7/file"].into_iter().for_each(|path| phone.write_file(path, ""));
    assert_eq!(mcp.value("adb_apex_list", json!({}))["modules"], json!([{"name": "a", "versionCode": 7}]));
    let (mut old, _phone, _host) = serve(Phone::builder().api(28));
    old.fails("adb_apex_list", json!({}), "UNSUPPORTED");
}

#[test]
fn a_rollback_restores_what_was_there_though_the_apk_was_overwritten() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    let version = || phone.model().packages[APP].version_code;
    let (install, rollback) = (json!({"apkPath": "app.apk"}), json!({"command": "rollback", "packageName": APP}));
    host.write("app.apk", Apk::new(APP).version(1, "1").build());
    host.run(&["install", "app.apk"]).ok();
    for code in [2, 3] {
        host.write("app.apk", Apk::new(APP).version(code, "x").build());
        mcp.ok("adb_install", install.clone());
    }
    host.write("app.apk", Apk::new(APP).version(4, "broken").build());
    phone.faults().installs.push_back("INSTALL_FAILED_INVALID_APK".into());
    mcp.fails("adb_install", install, "INSTALL_FAILED");

    let history =
        mcp.value("adb_operation_ledger", json!({"command": "list", "packageName": APP}))["operations"].take();
    let brief = history
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {} {}", it["operation"], it["versionCode"], it["outcome"]));
    let expected = "install 4 INSTALL_FAILED, install 3 ok, install 2 ok, found 1 ok";
    assert_eq!(brief.collect::<Vec<_>>().join(", ").replace('"', ""), expected);

    phone.faults().installs.push_back("INSTALL_FAILED_VERSION_DOWNGRADE".into());
    mcp.fails("adb_operation_ledger", rollback.clone(), "INSTALL_FAILED");
    assert_eq!((version(), phone.count("pm uninstall")), (3, 0));
    mcp.ok("adb_operation_ledger", rollback.clone());
    assert_eq!(version(), 2);
    mcp.ok("adb_operation_ledger", json!({"command": "rollback", "id": history[3]["id"]}));
    assert_eq!(version(), 1);

    let kept = host.data().join("apk-archive").join(history[2]["sha256"].as_str().unwrap());
    std::fs::write(kept.join("0.apk"), Apk::new(APP).version(2, "tampered").build()).unwrap();
    mcp.fails("adb_operation_ledger", rollback, "INTEGRITY_FAILED");
    mcp.ok("adb_operation_ledger", json!({"command": "record", "operation": "flashed", "note": "by hand"}));
    assert_has!(mcp.ok("adb_operation_ledger", json!({"command": "list", "limit": 1})), "1 of 9", "flashed", "by hand");
}

#[test]
fn a_rollback_restores_a_version_that_was_installed_some_other_way() {
    for api in [24, 34] {
        let (mut mcp, phone, host) = serve(Phone::builder().api(api));
        let build = |name| host.write("app.apk", Apk::new(APP).version(1, name).build());
        // The second time, it is one that the ledger has from earlier.
        for (outside, next) in [("b", "c"), ("a", "d")] {
            for name in ["a", "recorded"] {
                build(name);
                mcp.ok("adb_install", json!({"apkPath": "app.apk"}));
            }
            build(outside);
            host.run(&["install", "-r", "app.apk"]).ok();
            build(next);
            mcp.ok("adb_install", json!({"apkPath": "app.apk"}));
            mcp.ok("adb_operation_ledger", json!({"command": "rollback", "packageName": APP}));
            assert_eq!(phone.model().packages[APP].version_name, outside);
        }
    }
}

#[test]
fn a_reinstall_fetches_nothing_that_is_kept() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    host.write("base.apk", Apk::new(APP).build());
    host.write("dpi.apk", Apk::new(APP).split("config.xxhdpi").build());
    for _ in 0..2 {
        mcp.ok("adb_install_bundle", json!({"apkPaths": ["dpi.apk", "base.apk"]}));
    }
    // One finds it absent and one is for the hash. Fetching would take a third.
    assert_eq!((phone.count("pm path"), phone.count("sha256sum")), (2, 1));
}

#[test]
fn the_ledger_follows_the_device_and_not_its_address() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    let (list, address) = (json!({"command": "list"}), phone.serial());
    host.write("not.apk", "text");
    for path in ["not.apk", "missing.apk"] {
        assert!(mcp.call("adb_install", json!({"apkPath": path})).is_error);
    }
    let alias = address.replace("127.0.0.1", "localhost");
    let mut other = Mcp::start(host.command(&["-s", &alias, "mcp"]));
    assert_has!(other.ok("adb_operation_ledger", list.clone()), "2 of 2", "not.apk", "LOCAL_FILE_NOT_FOUND");

    let serial = phone.model().property("ro.serialno").to_owned();
    phone.model().set_property("ro.serialno", "ANOTHER");
    let mut later = host.trusting_mcp();
    assert_has!(later.ok("adb_operation_ledger", list), "0 of 0");
    drop(phone);
    for name in [alias, serial] {
        assert_has!(later.ok("adb_operation_ledger", json!({"command": "list", "device": name})), "2 of 2");
    }
}

#[test]
fn an_app_that_dies_is_reported_however_it_was_started() {
    for api in [22, 34] {
        let (mut mcp, phone, _host) = serve(Phone::builder().api(api));
        phone.model().packages.get_mut(CRASHER).unwrap().activities[0].schemes.push("boom".into());
        for intent in [format!("-n {CRASHER}/.MainActivity"), format!("{CRASHER}/.MainActivity"), "-d boom:1".into()] {
            assert_has!(mcp.fails("adb_start_activity", json!({"intent": intent}), "APP_CRASHED"), CRASHER);
        }
        for observe in [true, false] {
            mcp.fails("adb_open_url", json!({"url": "boom://now", "observe": observe}), "APP_CRASHED");
        }
        phone.reply("am start", says("Status: ok\nActivity: c.d/.Browser\n"));
        phone.model().launch(NOTES);
        let passed_on = mcp.ok("adb_start_activity", json!({"intent": format!("-n {NOTES}/.Link")}));
        assert_eq!(passed_on, format!("Started {NOTES}/.Link, but c.d/.Browser is in front."));
    }
}
