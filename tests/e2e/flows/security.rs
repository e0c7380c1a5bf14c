use simulated_phone::{Buffer, NOTES, Reply};

use super::*;

fn denial(serial: u32, comm: &str) -> String {
    format!(
        "type=1400 audit(0.0:{serial}): avc: denied {{ read }} for {comm} name=\"stat\" scontext=u:r:untrusted_app:s0 \
         tcontext=u:object_r:proc_stat:s0 tclass=file permissive=0"
    )
}

#[test]
fn denials_are_counted_once_and_unread_sources_are_named() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    for (serial, tag) in [(1, "camera"), (2, "camera"), (3, "mail")] {
        phone.model().log_text(Buffer::Main, 7, 'W', tag, &denial(serial, ""));
    }
    phone.model().log_text(Buffer::Events, 7, 'I', "auditd", &denial(1, "comm=\"camera\""));
    let found = mcp.call("adb_selinux_denials", json!({"process": "CAM"})).ok();
    assert_has!(found.text, "2 denials, 1 distinct", "ROOT_REQUIRED", "camera\tread\tu:r:untrusted_app:s0");
    assert_eq!(found.value["sources"], json!({"events": 1, "main": 3}));

    phone.reply("getenforce", Reply::out("Enforcing\n"));
    phone.reply("id -Z", Reply::out("context=u:r:shell:s0\n"));
    phone.files().as_root = true;
    phone.reply("dmesg", Reply::out(format!("[ 1.0] {}\n", denial(9, "comm=\"init\""))));
    let status = mcp.call("adb_selinux_status", json!({})).ok();
    assert_has!(status.text, "SELinux is Enforcing", "shellContext: u:r:shell:s0", "kernel=1", "policyVersion: null");
    assert_has!(status.value["errors"]["policyVersion"], "No such file");
    assert_has!(mcp.ok("adb_selinux_denials", json!({"lines": 1})), "4 denials, 3 distinct. The newest 1");

    ["logcat", "dmesg"].into_iter().for_each(|program| phone.reply(program, Reply::err("Permission denied", 1)));
    mcp.fails("adb_selinux_denials", json!({}), "PERMISSION_DENIED");
}

#[test]
fn permissions_are_grouped_and_the_sensitive_ones_highlighted() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    let dump = "Packages:\n  Package [a.b] (1):\n    requested permissions:\n      ~MANAGE_EXTERNAL_STORAGE\n      ~INTERNET\n    \
        install permissions:\n      ~INTERNET: granted=true\n    User 0: installed=true\n      runtime permissions:\n        \
        ~CAMERA: granted=false\n        ~ACCESS_BACKGROUND_LOCATION: granted=true\n        x.y.OWN: granted=true\n";
    phone.reply("dumpsys package a.b", Reply::out(dump.replace('~', "android.permission.")));
    phone.reply_times("appops get", 1, Reply::out("Uid mode: MANAGE_EXTERNAL_STORAGE: allow\n"));
    assert_eq!(
        mcp.ok("adb_permission_audit", json!({"packageName": "a.b"})),
        "2 granted, 1 denied. Look at: background location, all-files access\nLocation: ACCESS_BACKGROUND_LOCATION\n\
         Other: x.y.OWN\nDenied: CAMERA"
    );
    phone.reply("appops get", Reply::err("Error", 255));
    assert_eq!(mcp.value("adb_permission_audit", json!({"packageName": "a.b"}))["allFilesAccess"], Value::Null);
    assert_eq!(mcp.value("adb_permission_audit", json!({"packageName": NOTES}))["allFilesAccess"], false);
    mcp.fails("adb_permission_audit", json!({"packageName": "no.such"}), "PACKAGE_NOT_FOUND");
}
