//! Touches by coordinates, and keys.

use serde_json::Value;

use super::*;

/// A call of each tool that injects, in the list of notes, and what its answer then holds.
fn gestures() -> [(&'static str, Value, &'static str); 8] {
    let line = json!({"x1": 180, "y1": 600, "x2": 180, "y2": 200});
    [
        ("adb_input", json!({"type": "tap", "args": "180.5, 140"}), "The text of note 1."),
        ("adb_input", json!({"type": "swipe", "args": "180 600 180 200"}), "Note 16"),
        ("adb_input", json!({"type": "keyevent", "args": "KEYCODE_HOME"}), ".Launcher"),
        ("adb_input_long_press", json!({"x": 180, "y": 140}), "Delete note 1?"),
        ("adb_input_double_tap", json!({"x": 180, "y": 140}), "Double-tapped (180, 140)."),
        ("adb_input_fling", line.clone(), "Note 16"),
        ("adb_input_drag", line, "Dragged from (180, 600) to (180, 200)."),
        (
            "adb_input_pinch",
            json!({"cx": 9, "cy": 400, "startRadius": 50, "endRadius": 99, "method": "swipe"}),
            "best effort",
        ),
    ]
}

#[test]
fn each_gesture_reaches_the_app_and_answers_with_its_effect() {
    let (mut mcp, phone, _host) = start();
    for (tool, arguments, effect) in gestures() {
        phone.model().force_stop(NOTES);
        phone.model().numbers.clear();
        notes(&mut mcp);
        assert_has!(mcp.ok(tool, arguments), effect);
    }
    let sent = ["tap 180 140", "swipe 180 600 180 200 50", "draganddrop 180 600 180 200 1000", "swipe 9 350 9 301"];
    assert_eq!(sent.map(|words| phone.count(&format!("input {words}"))), [2, 1, 1, 1]);
}

#[test]
fn a_phone_that_forbids_injection_names_the_setting() {
    for api in [28, 34] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &[]);
        notes(&mut mcp);
        phone.faults().deny_injection = true;
        let others = [("adb_tap_element", json!({"text": "Note 2"}), ""), ("adb_input_text", json!({"text": "a"}), "")];
        for (tool, arguments, _) in gestures().into_iter().chain(others) {
            assert_has!(mcp.fails(tool, arguments, "PERMISSION_DENIED"), "USB debugging (Security settings)", "reboot");
        }
    }
}

#[test]
fn malformed_arguments_send_nothing() {
    let (mut mcp, phone, _host) = start();
    let faulty = [("tap", "1"), ("tap", "1 2; id"), ("tap", "-1 2"), ("tap", "1 10001"), ("tap", "NaN 1")];
    for (kind, args) in
        faulty.into_iter().chain([("swipe", "1 2 3 4 5 6"), ("keyevent", "BACK $(id)"), ("keyevent", "")])
    {
        mcp.fails("adb_input", json!({"type": kind, "args": args}), "ARGS_INVALID");
    }
    assert_eq!(phone.count("input"), 0);
}

#[test]
fn without_observing_a_tap_is_one_command() {
    let (mut mcp, phone, _host) = start();
    assert_eq!(mcp.ok("adb_input", json!({"type": "tap", "args": "1 2", "observe": false})), "Tapped (1, 2).");
    assert_eq!(
        phone.calls().into_iter().filter(|call| call[0] != "sh").collect::<Vec<_>>(),
        [["input", "tap", "1", "2"]]
    );
}

#[test]
fn an_old_phone_drags_by_a_slow_swipe_and_says_so() {
    let (mut mcp, _phone, _host) = start_with(Phone::builder().api(23), &[]);
    assert_has!(mcp.ok("adb_input_drag", json!({"x1": 1, "y1": 100, "x2": 1, "y2": 200})), "Swiped slowly");
}

#[test]
fn a_pinch_without_root_goes_through_monkey_and_keeps_the_rotation_lock() {
    let (mut mcp, phone, _host) = start();
    phone.model().settings.insert("system/accelerometer_rotation".into(), "0".into());
    let mut pinch = json!({"cx": 180, "cy": 400, "startRadius": 50, "endRadius": 150});
    assert_has!(mcp.ok("adb_input_pinch", pinch.clone()), "through monkey");
    assert_eq!(phone.model().pinches, ["PinchZoom(180,450,180,550,180,350,180,250,20)"]);
    assert_eq!(phone.model().setting("system/accelerometer_rotation"), "0");
    pinch["method"] = "sendevent".into();
    mcp.fails("adb_input_pinch", pinch, "UNSUPPORTED");
}

#[test]
fn a_pinch_on_the_touchscreen_uses_root_when_the_shell_may_not_write_to_it() {
    use simulated_phone::Reply;
    let (mut mcp, phone, _host) = start();
    let axes = ["002f", "0035", "0036"].map(|axis| format!(" {axis}  : value 0, min 0, max 999,\n")).concat();
    phone.reply("getevent -p", Reply::out(format!("add device 1: /dev/input/event3\n{axes}INPUT_PROP_DIRECT")));
    let pinch = |method| json!({"cx": 180, "cy": 400, "startRadius": 50, "endRadius": 150, "method": method});
    mcp.fails("adb_input_pinch", pinch("sendevent"), "ROOT_REQUIRED");
    phone.reply("su", Reply::out("uid=0(root)\n"));
    assert_has!(mcp.ok("adb_input_pinch", pinch("auto")), "through monkey");
    assert_eq!(phone.count("su"), 0);
    mcp.ok("adb_input_pinch", pinch("sendevent"));
    let calls = phone.calls();
    let gesture = calls.iter().rfind(|call| call[0] == "su").unwrap().join(" ");
    assert_has!(gesture, "su 0 sh -c echo -ne", "/dev/input/event3");
}
