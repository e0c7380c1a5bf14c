//! Finding, starting and stopping apps.

use simulated_phone::{CRASHER, Crash, LAUNCHER, Reply, TV_APP};

use super::*;

#[test]
fn an_app_is_started_and_stopped_on_every_release_and_on_a_tv() {
    for api in [22, 24, 28, 31, 36] {
        for (builder, package) in [(Phone::builder(), NOTES), (Phone::builder().tv(), TV_APP)] {
            let (mut mcp, phone, _host) = start_with(builder.api(api), &[]);
            let app = json!({"packageName": package});
            assert_has!(mcp.ok("adb_start_app", app.clone()), "in 412 ms.", format!("\nScreen: {package}/"));
            assert_eq!(mcp.ok("adb_force_stop", app), "Stopped; no process is left.");
            assert_eq!(phone.model().front().package, LAUNCHER);
            assert_has!(mcp.ok("adb_list_packages", json!({"type": "third-party"})), "2 packages", package);
            mcp.fails("adb_start_app", json!({"packageName": CRASHER}), "APP_CRASHED");
        }
    }
}

#[test]
fn a_launch_is_judged_by_what_happened_and_not_by_its_exit_code() {
    let (mut mcp, phone, _host) = start();
    assert_has!(mcp.fails("adb_start_app", json!({"packageName": "Notes"}), "PACKAGE_NOT_FOUND"), NOTES);
    mcp.fails("adb_start_app", json!({"packageName": NOTES, "activity": ".Missing"}), "NOT_FOUND");
    assert_has!(mcp.ok("adb_start_app", json!({"packageName": NOTES, "activity": ".NotesActivity"})), "All notes");

    phone.before("uiautomator dump", |model| model.crash(NOTES, &Crash::Java("java.lang.Error: late".into())));
    assert_has!(mcp.fails("adb_start_app", json!({"packageName": NOTES}), "APP_CRASHED"), "java.lang.Error: late");
    assert_has!(login_form(&mut mcp), "Sign in");
    phone.model().locked = true;
    assert_has!(mcp.fails("adb_start_app", json!({"packageName": NOTES}), "VERIFY_FAILED"), "locked");
}

#[test]
fn stopping_an_app_that_is_absent_or_survives_is_an_error() {
    let (mut mcp, phone, _host) = start();
    mcp.fails("adb_force_stop", json!({"packageName": "com.example.absent"}), "PACKAGE_NOT_FOUND");
    mcp.fails("adb_force_stop", json!({"packageName": LAUNCHER}), "VERIFY_FAILED");
    assert_eq!(mcp.value("adb_list_packages", json!({"filter": "NOTE"}))["packages"], json!([NOTES]));
    phone.reply("pm list", Reply::err("cmd: Can't find service: package", 20));
    assert!(mcp.call("adb_list_packages", json!({})).is_error);
}

#[test]
fn a_link_that_dials_needs_approval_and_a_deep_link_does_not() {
    let (mut mcp, phone, _host) = start();
    for url in ["tel:5550100", "SMS:5550100", "content://contacts/1", "intent:#Intent;end"] {
        mcp.fails("adb_open_url", json!({"url": url}), "APPROVAL_DENIED");
    }
    assert_eq!((mcp.questions.len(), phone.count("am")), (4, 0));
    assert_has!(
        mcp.ok("adb_open_url", json!({"url": "notes://all?Error:"})),
        "Started com.example.notes/.NotesActivity"
    );
    mcp.user_says = "once";
    assert_has!(mcp.fails("adb_open_url", json!({"url": "tel:5550100"}), "NOT_FOUND"), "unable to resolve");
}

#[test]
fn no_argument_becomes_a_command() {
    let (mut mcp, phone, _host) = start();
    let command = "; touch /data/local/tmp/ran";
    for tool in ["adb_start_app", "adb_force_stop", "adb_logcat", "adb_crash_report", "adb_current_activity"] {
        mcp.fails(tool, json!({"packageName": format!("{NOTES}{command}")}), "ARGS_INVALID");
    }
    mcp.fails("adb_start_app", json!({"packageName": NOTES, "activity": format!(".A{command}")}), "ARGS_INVALID");
    mcp.fails("adb_screencap", json!({"display": format!("0{command}")}), "ARGS_INVALID");
    let text = format!("'{command}; '$({})", &command[2..]);
    mcp.ok("adb_open_url", json!({"url": format!("notes://{text}")}));
    mcp.ok("adb_input_text", json!({"text": text}));
    mcp.ok("adb_logcat", json!({"tag": text, "grep": text}));
    mcp.ok("adb_list_packages", json!({"filter": text}));
    assert_eq!(phone.count("touch"), 0);
}
