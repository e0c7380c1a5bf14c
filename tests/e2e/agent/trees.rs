//! Reading the screen, and waiting for it.

use simulated_phone::{DumpFault, LAUNCHER, Model, Notification, Reply, View, Window};

use super::*;

#[test]
fn a_dump_has_three_forms_and_leaves_no_file() {
    let (mut mcp, phone, _host) = start();
    phone.model().launch(NOTES);
    phone.faults().dumps.push_back(DumpFault::MiuiNoise);
    assert_has!(mcp.ok("adb_ui_dump", json!({})), "Screen: com.example.notes/.LoginActivity\ne1 \"Welcome to Notes\"");
    let table = mcp.ok("adb_ui_dump", json!({"format": "tsv", "clickableOnly": true}));
    assert!(table.ends_with("e4\tSign in\tcom.example.notes:id/sign_in\t\t179\t600\ttrue\tfalse"), "{table}");
    let dumps = phone.count("uiautomator dump");
    assert_has!(mcp.ok("adb_ui_dump", json!({"format": "xml", "fresh": true})), "<hierarchy", "text=\"Sign in\"");
    assert_eq!(phone.count("uiautomator dump"), dumps + 1);
    assert!(!phone.shell("ls /data/local/tmp").text().contains(".xml"));
}

#[test]
fn a_failed_dump_is_retried_and_is_never_an_empty_or_earlier_screen() {
    let (mut mcp, phone, _host) = start();
    phone.faults().dumps.extend([DumpFault::NotIdle, DumpFault::NullRoot]);
    assert_has!(mcp.ok("adb_ui_dump", json!({})), LAUNCHER);
    phone.model().launch(NOTES);
    phone.faults().every_dump = Some(DumpFault::NotIdle);
    assert_has!(mcp.fails("adb_ui_dump", json!({}), "UI_DUMP_FAILED"), "never stops moving", "adb_screencap");
    assert_eq!(phone.count("uiautomator dump"), 6);
    mcp.fails("adb_ui_find", json!({"text": "a"}), "UI_DUMP_FAILED");
    mcp.fails("adb_wait_element", json!({"text": "a", "condition": "disappear", "timeoutMs": 100}), "UI_DUMP_FAILED");
    mcp.fails("adb_wait_stable", json!({"timeoutMs": 1000}), "UI_DUMP_FAILED");
    assert_has!(mcp.ok("adb_screen_state", json!({})), "could not be read", "battery: 87", "never stops moving");
}

#[test]
fn the_tree_of_the_previous_screen_is_read_again_or_marked_and_never_tapped() {
    let (mut mcp, phone, _host) = start();
    phone.model().launch(NOTES);
    phone.faults().dumps.push_back(DumpFault::StaleLauncher);
    assert_has!(mcp.ok("adb_ui_dump", json!({})), "Sign in");
    phone.faults().every_dump = Some(DumpFault::StaleLauncher);
    assert_has!(mcp.ok("adb_ui_dump", json!({"fresh": true})), "but com.example.notes is in front");
    mcp.fails("adb_tap_element", json!({"text": "Browser"}), "UI_DUMP_FAILED");
    assert!(tapped(&phone).is_empty());
}

#[test]
fn another_tool_that_holds_the_tree_is_named_and_left_running_and_ours_is_released() {
    let (mut mcp, phone, _host) = start();
    mcp.ok("adb_ui_dump", json!({}));
    assert!(!phone.running().concat().contains("uiautomator"));
    phone.faults().every_dump = Some(DumpFault::AlreadyRegistered);
    assert_has!(mcp.fails("adb_ui_dump", json!({"fresh": true}), "UI_DUMP_FAILED"), "another automation tool");
    let text = mcp.ok("adb_input", json!({"type": "keyevent", "args": "HOME"}));
    assert!(text.contains("another automation tool") && !text.contains("Crash in"), "{text}");
    assert_eq!(phone.count("kill") + phone.count("am force-stop"), 0);
}

#[test]
fn finding_lists_every_match_and_asserting_offers_the_closest() {
    let (mut mcp, _phone, _host) = start();
    notes(&mut mcp);
    assert_has!(mcp.ok("adb_ui_find", json!({"text": "note 1"})), "2 elements", "at (180, 144) in [0,112][360,176]");
    assert_eq!(mcp.value("adb_ui_find", json!({"text": "absent"}))["count"], 0);
    assert_eq!(mcp.ok("adb_assert_element", json!({"text": "Note 1"})), "Passed: e3 button \"Note 1\"");
    assert_has!(mcp.fails("adb_assert_element", json!({"text": "All note"}), "ASSERTION_FAILED"), "\"All notes\"");
    mcp.fails("adb_assert_element", json!({"text": "Note 1", "shouldExist": false}), "ASSERTION_FAILED");
}

#[test]
fn a_wait_ends_with_the_screen_and_running_out_of_time_is_no_error() {
    let (mut mcp, phone, _host) = start();
    phone.after("uiautomator dump", |model| model.launch(NOTES));
    let answer = mcp.call("adb_wait_element", json!({"text": "Sign in", "pollMs": 100})).ok();
    assert_has!(answer.text, "Found e", "Welcome to Notes");
    assert_eq!((&answer.value["matched"], &answer.value["polls"]), (&json!(true), &json!(2)));
    let leaves = json!({"text": "Sign in", "condition": "disappear", "timeoutMs": 100});
    assert_has!(mcp.ok("adb_wait_element", leaves.clone()), "Timed out", "still there");
    phone.model().go_home();
    assert_has!(mcp.ok("adb_wait_element", leaves), "Gone", LAUNCHER);

    assert_has!(mcp.ok("adb_wait_stable", json!({"pollMs": 200})), "Stable after", LAUNCHER);
    let hurried = json!({"timeoutMs": 1000, "stableCount": 10});
    assert_has!(mcp.ok("adb_wait_stable", hurried), "not seen changing, but 10 equal looks did not fit");
    let timer = |model: &Model| View::label(&format!("{:?}", model.now()), model.bounds());
    phone.model().open(Window::new(NOTES, ".Timer", timer));
    assert_eq!(mcp.value("adb_wait_stable", json!({"timeoutMs": 1000}))["matched"], false);
}

#[test]
fn the_state_of_the_screen_is_read_on_old_and_new_devices() {
    for api in [22, 34] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &["--structured"]);
        phone.model().launch(NOTES);
        phone.model().size_override = Some((315, 700));
        phone.model().rotation = 1;
        let state = mcp.ok("adb_screen_state", json!({}));
        assert_has!(state, "width: 700\nheight: 315\ndensity: 420\nrotation: 1\nbattery: 87", "\tSign in\t");
        assert_has!(mcp.ok("adb_screen_size", json!({})), "315x700 at 420 dpi", "physical: 360, 800", "widthDp: 120");
        let front = mcp.value("adb_current_activity", json!({}));
        assert_eq!(front["resumed"], "com.example.notes/.LoginActivity");
        assert_eq!(
            front["app"],
            json!({"package": NOTES, "inFront": true, "pids": [phone.model().packages[NOTES].pid]})
        );
        assert_eq!(mcp.value("adb_current_activity", json!({"packageName": LAUNCHER}))["app"]["inFront"], false);

        phone.reply("wm", Reply::out(""));
        phone.reply("dumpsys window", Reply::err("Failed transaction", 1));
        for tool in ["adb_screen_size", "adb_current_activity", "adb_screen_state"] {
            mcp.fails(tool, json!({}), "COMMAND_FAILED");
        }
    }
}

#[test]
fn notifications_are_whole_and_stay_out_of_the_log() {
    let (mut mcp, phone, _host) = start();
    let posted = |package: &str| Notification {
        package: package.into(),
        title: "Bank".into(),
        text: "Code (new) 481516".into(),
    };
    phone.model().notifications = vec![posted(NOTES), posted(LAUNCHER)];
    assert_has!(mcp.ok("adb_notifications", json!({"filter": "notes"})), "1 notification.", "Code (new) 481516");
    assert_has!(mcp.ok("adb_notifications", json!({"maxResults": 1})), "The first 1 of 2 notifications.");
    phone.reply("dumpsys notification", Reply::out("Can't find service: notification"));
    mcp.fails("adb_notifications", json!({}), "UNSUPPORTED");
    assert!(!mcp.finish().contains("Code (new)"));
}
