use simulated_phone::Reply;

use super::*;

const LOG: &str = "Jul 11 09:29:20.821184 firestick-1 local0.info sample.tv[10448]: 20 I Player: playing\n\
    Jul 11 09:29:21.000001 firestick-1 local0.err sample.tv[10448]: 20 E Player: stalled\n\
    Jul 11 09:29:22.000001 firestick-1 daemon.err other[7]: lost\n";

/// A device with Vega's commands, and none of Android's.
fn stick() -> Phone {
    let phone = Phone::start();
    phone.handle("command -v", |_, words| {
        Ok(i32::from(!["inputd-cli", "loggingctl"].contains(&words[words.len() - 1])))
    });
    for program in ["uiautomator", "dumpsys", "am", "pm", "cmd", "input", "screencap", "logcat", "getprop", "wm"] {
        phone.reply(
            program,
            Reply { stderr: format!("sh: {program}: not found\n").into(), status: 127, ..Reply::default() },
        );
    }
    phone.reply("inputd-cli", Reply::out("Injecting\n"));
    phone.reply("loggingctl log", Reply::out(LOG));
    phone
}

#[test]
fn input_and_logs_use_vegas_own_commands() {
    let phone = stick();
    let host = Host::with(phone.serial());
    let mut mcp = host.trusting_mcp();
    mcp.fails("adb_input", json!({"type": "keyevent", "args": "DPAD_UP CAMERA"}), "UNSUPPORTED");
    mcp.fails("adb_input_text", json!({"text": "a", "clear": true}), "UNSUPPORTED");
    mcp.ok("adb_input", json!({"type": "keyevent", "args": "DPAD_DOWN DPAD_CENTER"}));
    mcp.ok("adb_input_text", json!({"text": "it's $a; b"}));
    mcp.ok(
        "adb_batch_actions",
        json!({"actions": [{"type": "tap", "args": "1 2"}, {"type": "swipe", "args": "1 2 3 4"}, {"type": "back"}]}),
    );
    let sent: Vec<_> =
        phone.calls().into_iter().filter(|it| it[0] == "inputd-cli").map(|it| it[1..].join("|")).collect();
    let expected = [
        "button_press|KEY_DOWN",
        "button_press|KEY_ENTER",
        "send_text|it's $a; b",
        "touch|1|2",
        "swipe|1|2|3|4",
        "button_press|KEY_BACK",
    ];
    assert_eq!(sent, expected);
    assert_has!(mcp.ok("adb_logcat", json!({"priority": "E", "pid": 10448})), "1 of 1", "stalled");
    assert_has!(mcp.ok("adb_logcat", json!({"lines": 1, "grep": "PLAYER"})), "1 of 2", "stalled");

    phone.reply("inputd-cli", Reply::out("Error: No running instances of com.amazon.dev.shell.service found\n"));
    assert_has!(mcp.fails("adb_input", json!({"type": "tap", "args": "1 2"}), "PERMISSION_DENIED"), "developer-mode");
}

#[test]
fn what_needs_android_is_unsupported_and_says_what_is_missing() {
    let phone = stick();
    let host = Host::with(phone.serial());
    let mut mcp = host.trusting_mcp();
    for (tool, arguments) in [
        ("adb_ui_dump", json!({})),
        ("adb_force_stop", json!({"packageName": "a.b"})),
        ("adb_list_packages", json!({})),
    ] {
        let error = mcp.call(tool, arguments).value;
        assert_eq!(
            json!([error["code"], error["platform"], error["device_serial"]]),
            json!(["UNSUPPORTED", "vega", phone.serial()]),
            "{error}"
        );
        assert!(error["missing_capability"].is_string() && !error.to_string().contains("not found"), "{error}");
    }
}

#[test]
fn a_screenshot_must_be_a_png_and_a_launch_must_last() {
    let (phone, png) = (stick(), Phone::start().shell("screencap -p").stdout);
    let vega = r#"case "$*" in *running*sample.tv.main) echo "is running" ;; *running*) echo "is not running" ;; esac"#;
    let host = with_program(Host::with(phone.serial()), "vega", vega);
    let mut mcp = host.trusting_mcp();
    mcp.ok("adb_start_app", json!({"packageName": "sample.tv"}));
    assert_has!(calls(&host), format!("vega device launch-app --device {} --appName sample.tv.main", phone.serial()));
    mcp.fails("adb_start_app", json!({"packageName": "sample.dies"}), "APP_NOT_RUNNING");

    for content in [png, Vec::new()] {
        let works = !content.is_empty();
        phone.handle("gwsi-tool-screenshooter", move |process, words| {
            process.files().put(words[words.len() - 1], content.clone());
            Ok(0)
        });
        let shot = mcp.call("adb_screencap", json!({}));
        assert_has!(shot.text, if works { "Taken by gwsi-tool-screenshooter" } else { "not a PNG" });
        let [.., taken, removed] = &phone.calls()[..] else { panic!() };
        assert_eq!((shot.image.is_some(), removed.join(" ")), (works, format!("rm -f {}", taken[1])));
    }
}
