//! Tools that act on several devices.

use simulated_phone::{Apk, Reply};

use crate::prelude::*;

fn two_phones(flags: &[&str]) -> (Mcp, [Phone; 2], Host) {
    let (phones, host) = ([30, 34].map(|api| Phone::builder().api(api).start()), Host::new());
    let mut mcp = host.mcp(flags);
    phones.iter().for_each(|phone| drop(mcp.ok("adb_connect", json!({"host": phone.serial()}))));
    (mcp, phones, host)
}

#[test]
fn one_approval_names_every_device() {
    let (mut mcp, phones, host) = two_phones(&[]);
    host.write("app.apk", Apk::new("org.sample.app").build());
    mcp.user_says = "once";
    assert_has!(mcp.ok("adb_multi_install", json!({"apkPath": "app.apk"})), "Installed on 2 of 2 devices");
    assert_eq!(mcp.questions.len(), 1);
    assert_has!(mcp.questions[0], phones[0].serial(), phones[1].serial());
    assert!(phones.iter().all(|phone| phone.model().packages.contains_key("org.sample.app")));
    phones[0].faults().installs.push_back("INSTALL_FAILED_OLDER_SDK".into());
    assert_has!(mcp.fails("adb_multi_install", json!({"apkPath": "app.apk"}), "INSTALL_FAILED"), "1 of 2", "OLDER_SDK");
}

#[test]
fn a_missing_device_is_a_failed_entry_and_never_identical() {
    let (mut mcp, phones, _host) = two_phones(&["--allow=all", "--structured"]);
    let sdk = json!({"command": "echo shared; getprop ro.build.version.sdk"});
    assert_has!(mcp.ok("adb_multi_shell", sdk.clone()), "2 of 2", "30", "34");
    let compared = mcp.ok("adb_multi_compare", sdk);
    assert!(compared.starts_with("2 different results") && compared.contains("\n30") && !compared.contains("\nshared"));
    assert_eq!(mcp.value("adb_multi_compare", json!({"command": "echo same"}))["identical"], true);

    let with_missing = json!({"command": "echo same", "devices": [phones[0].serial(), "gone"]});
    assert_has!(mcp.fails("adb_multi_shell", with_missing.clone(), "DEVICE_NOT_FOUND"), "1 of 2", "same", "[gone]");
    let compared = mcp.call("adb_multi_compare", with_missing);
    assert!(compared.is_error && compared.value["identical"] == false);
}

#[test]
fn devices_are_compared_check_by_check() {
    let (mut mcp, phones, _host) = two_phones(&["--structured"]);
    assert_has!(mcp.ok("adb_multi_test", json!({})), "firmware: baseband");
    phones[0].reply("cat /proc/meminfo", Reply { stdout: "MemTotal: 1 kB".into(), ..Reply::default() });
    phones[1].reply("cat /proc/meminfo", Reply { status: 1, ..Reply::default() });
    let checks = mcp.value("adb_multi_test", json!({"profile": "identity"}))["checks"].take();
    let verdict =
        |label| checks.as_array().unwrap().iter().find(|row| row["check"] == label).unwrap()["verdict"].clone();
    assert_eq!(["model", "SDK", "RAM", "SoC"].map(verdict), ["match", "differ", "error", "uncompared"]);
    let alone = json!({"profile": "identity", "devices": [phones[0].serial()]});
    assert_has!(mcp.ok("adb_multi_test", alone), "0 match", "only one device");

    let custom = json!({"commands": [{"label": "greeting", "command": "echo hi"}]});
    mcp.fails("adb_multi_test", custom.clone(), "APPROVAL_DENIED");
    mcp.user_says = "once";
    assert_has!(mcp.ok("adb_multi_test", custom), "1 match, 0 differ, 0 error");
}
