//! Text, secrets, batches and the clipboard.

use std::sync::{Arc, Mutex};

use simulated_phone::{ADB_KEYBOARD, Model, Package, Reply, USER, View, Window};

use super::*;

const KEYBOARD: &str = "secure/default_input_method";

#[test]
fn every_printable_character_arrives_and_clear_replaces_it() {
    let text: String = "#team ~/notes a$b 50%s ".chars().chain(' '..='~').collect();
    for api in [22, 34] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &[]);
        let field = ref_of(&login_form(&mut mcp), "Email");
        assert_has!(mcp.ok("adb_input_text", json!({"ref": field, "text": text})), "Typed, verified.");
        assert_eq!(phone.model().field("username"), text);
        assert_has!(mcp.ok("adb_input_text", json!({"text": "00", "clear": true})), "Typed, verified.");
        assert_has!(mcp.ok("adb_input", json!({"type": "text", "args": "7"})), "=\"007\"");
    }
}

#[test]
fn lost_first_letters_are_typed_again_and_never_doubled() {
    let (mut mcp, phone, _host) = start();
    let form = login_form(&mut mcp);
    for (label, key) in [("Email", "username"), ("Password", "password")] {
        phone.faults().dropped_letters = 2;
        assert_has!(mcp.ok("adb_input_text", json!({"ref": ref_of(&form, label), "text": "weather"})), "Typed again");
        assert_eq!(phone.model().field(key), "weather");
    }
}

#[test]
fn enter_is_not_pressed_if_the_field_differs_or_has_gone() {
    let (mut mcp, phone, _host) = start();
    let field = ref_of(&login_form(&mut mcp), "Email");
    mcp.fails("adb_input_text", json!({"text": "x"}), "ELEMENT_NOT_FOUND");
    phone.after("input text", |model| drop(model.fields.insert("username".into(), "weat".into())));
    let error = mcp.fails("adb_input_text", json!({"ref": field, "text": "weather", "submit": true}), "VERIFY_FAILED");
    assert_has!(error, "it holds \"weat\"", "Enter was not pressed");
    phone.after("input text", Model::go_home);
    assert_has!(mcp.ok("adb_input_text", json!({"text": "x", "submit": true})), "could not check", "not pressed");
    assert_eq!(phone.count("input keyevent 66"), 0);
}

#[test]
fn a_tap_that_is_ignored_does_not_clear_another_field() {
    let (mut mcp, phone, _host) = start();
    let form = login_form(&mut mcp);
    mcp.ok("adb_input_text", json!({"ref": ref_of(&form, "Email"), "text": USER}));
    phone.reply("input tap", Reply::out(""));
    mcp.fails("adb_input_text", json!({"ref": ref_of(&form, "Password"), "clear": true}), "VERIFY_FAILED");
    assert_eq!(phone.model().field("username"), USER);
}

#[test]
fn other_scripts_are_refused_whole_or_typed_through_a_keyboard_that_is_put_back() {
    let (mut mcp, phone, _host) = start();
    let typing = json!({"ref": ref_of(&login_form(&mut mcp), "Email"), "text": "Grüße שלום"});
    assert_has!(mcp.fails("adb_input_text", typing.clone(), "UNSUPPORTED"), "nothing was typed", "ADBKeyBoard");
    assert_eq!(phone.count("input"), 0);

    phone.model().install("com.android.adbkeyboard", Package::new());
    let settings = phone.model().settings.clone();
    assert_has!(mcp.ok("adb_input_text", typing.clone()), "Typed, verified.");
    assert_eq!(phone.model().field("username"), "Grüße שלום");
    assert_eq!(phone.model().settings, settings);

    phone.handle("am broadcast", |process, _| process.sleep(Duration::from_secs(600)));
    mcp.begin("adb_input_text", typing);
    eventually("the keyboard is switched", || phone.model().setting(KEYBOARD) == ADB_KEYBOARD);
    mcp.child.kill().unwrap();
    eventually("the keyboard is put back", || phone.model().settings == settings);
}

#[test]
fn a_secret_goes_only_into_a_password_field() {
    let (mut mcp, phone, _host) = start();
    let form = login_form(&mut mcp);
    let [email, password] = ["Email", "Password"].map(|label| ref_of(&form, label));
    mcp.fails("adb_input_text", json!({"ref": email, "secret": "LOGIN"}), "POLICY_BLOCKED");
    let error = mcp.fails("adb_input_text", json!({"ref": password, "secret": "hunter2"}), "NOT_CONFIGURED");
    assert!(error.contains("LOGIN") && !error.to_lowercase().contains("hunter2"));
    phone.after("input tap", |model| model.focus = Some("username".into()));
    mcp.fails("adb_input_text", json!({"ref": password, "secret": "LOGIN"}), "POLICY_BLOCKED");
    assert_eq!(phone.count("input text"), 0);

    mcp.ok("adb_input_text", json!({"ref": email, "text": USER}));
    let text = mcp.ok("adb_input_text", json!({"ref": password, "secret": "login", "submit": true}));
    assert_has!(text, "verified by length; pressed Enter.", "All notes");
}

#[test]
fn a_secret_that_an_app_shows_or_logs_is_in_no_answer_file_or_log() {
    const SECRET: &str = "zq\"&<'\\xj9";
    let phone = Phone::start();
    phone.model().physical_size = (360, 800);
    let host = Host::with(phone.serial()).env("ADBWIRE_SECRET_PIN", SECRET).env("ADBWIRE_LOG_LEVEL", "trace");
    let mut mcp = host.trusting_mcp();
    let field = ref_of(&login_form(&mut mcp), "Password");
    mcp.ok("adb_input_text", json!({"ref": field, "secret": "PIN"}));
    assert_eq!(phone.model().field("password"), SECRET);
    phone.reply("input text", Reply::err(format!("Error: cannot type {SECRET}"), 1));
    let mut answers = vec![mcp.call("adb_input_text", json!({"secret": "PIN"}))];

    phone.model().log(NOTES, 'D', "Login", &format!("password={SECRET}"));
    phone.model().open(Window::new(NOTES, ".Reveal", |model: &Model| View::label(SECRET, model.bounds())));
    answers.extend(["text", "tsv", "xml"].map(|format| mcp.call("adb_ui_dump", json!({"format": format}))));
    answers.push(mcp.call("adb_tap_element", json!({"text": "absent"})));
    answers.push(mcp.call("adb_logcat", json!({"tag": "Login", "result_handle": "kept"})));
    answers.push(mcp.call("adb_result_get", json!({"tool": "logcat", "name": "kept"})));
    mcp.ok("adb_test_session_start", json!({"name": SECRET}));
    phone.model().log(NOTES, 'E', "Login", &format!("refused {SECRET}"));
    assert_eq!(mcp.value("adb_test_step", json!({"description": SECRET}))["logMessages"], 1);
    phone.model().crash(NOTES, &simulated_phone::Crash::Java(format!("java.lang.Error: {SECRET}")));
    answers.extend(["adb_device_report", "adb_patrol_check"].map(|tool| mcp.call(tool, json!({}))));
    for Answer { text, value, .. } in answers {
        assert!(text.contains("[secret]") && !format!("{text}{value}").contains("xj9"), "{text}\n{value}");
    }
    mcp.call("adb_shell", json!({"command": format!("true #{SECRET}")}));
    phone.shell(&format!("setprop debug.login '{}'", SECRET.replace('\'', r"'\''")));
    let snapshot = mcp.value("adb_snapshot_capture", json!({}))["path"].take();
    assert_has!(std::fs::read_to_string(snapshot.as_str().unwrap()).unwrap(), r#""debug.login": "[secret]""#);
    assert!(!mcp.finish().contains("xj9"));
    let listener = host.listen(&[]);
    let shown = request(&listener.address, "GET", "/panel/log", &[BEARER], "").event();
    assert!(shown.contains("password=[secret]") && !shown.contains("xj9"), "{shown}");
    let mut paths = vec![host.data()];
    while let Some(path) = paths.pop() {
        assert!(!path.to_string_lossy().contains("xj9"));
        match std::fs::read_dir(&path) {
            Ok(folder) => paths.extend(folder.map(|entry| entry.unwrap().path())),
            Err(_) => assert!(!String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("xj9")),
        }
    }
}

#[test]
fn a_text_that_is_cut_inside_a_secret_loses_all_of_it() {
    let phone = Phone::start();
    phone.model().physical_size = (360, 800);
    let host = Host::with(phone.serial()).env("ADBWIRE_SECRET_PIN", "zqxj-7391");
    let mut mcp = host.mcp(&["--allow=all", "--max-output=1000000", "--structured"]);
    let straddling = |limit: usize| format!("{}zqxj-7391", "a".repeat(limit - 5));
    let label = straddling(1000);
    phone.model().open(Window::new(NOTES, ".Reveal", move |model: &Model| View::label(&label, model.bounds())));
    phone.write_file("/sdcard/long", straddling(5 << 20));
    for (tool, arguments) in [
        ("adb_ui_dump", json!({})),
        ("adb_cat", json!({"path": "/sdcard/long"})),
        ("adb_shell", json!({"command": "cat /sdcard/long"})),
    ] {
        let Answer { text, value, .. } = mcp.call(tool, arguments).ok();
        let mut shown = format!("{text}{value}");
        for kept in mcp.value("adb_result_list", json!({}))["results"].as_array().unwrap() {
            shown +=
                &mcp.ok("adb_result_get", json!({"tool": kept["tool"], "name": kept["name"], "offset": 5_000_000}));
        }
        assert!(shown.contains("aaaa") && !shown.contains("zq"), "{tool}");
    }
}

#[test]
fn a_batch_is_checked_whole_before_its_first_step() {
    let (mut mcp, phone, _host) = start();
    let faulty = [
        (json!({"type": "keyevent", "args": "NO_SUCH_KEY"}), "ARGS_INVALID"),
        (json!({"type": "swipe", "args": "1 2 3"}), "ARGS_INVALID"),
        (json!({"type": "sleep", "args": "10001"}), "ARGS_INVALID"),
        (json!({"type": "secret", "args": "OTHER"}), "NOT_CONFIGURED"),
        (json!({"type": "text", "args": "é"}), "UNSUPPORTED"),
    ];
    for (step, code) in faulty {
        mcp.fails("adb_batch_actions", json!({"actions": [{"type": "home"}, step]}), code);
    }
    assert_eq!(phone.count("input"), 0);
}

#[test]
fn a_batch_stops_at_a_failure_and_says_what_ran() {
    let (mut mcp, phone, _host) = start();
    let list = notes(&mut mcp);
    let tap = |name| json!({"type": "tap", "args": ref_of(&list, name)});
    let actions = json!([tap("\"Note 2\""), tap("\"Note 3\""), {"type": "back"}]);
    let error = mcp.fails("adb_batch_actions", json!({"actions": actions}), "STALE_TARGET");
    assert_has!(error, "1. Tapped", "2. Failed", "Not run: the last 1.", "The text of note 2");
    assert_eq!(tapped(&phone), ["Note 2"]);

    let actions = json!([tap("\"Note 3\""), {"type": "back"}, {"type": "long_press", "args": ref_of(&list, "Note 4")}]);
    let error = mcp.fails("adb_batch_actions", json!({"actions": actions, "stopOnError": false}), "STALE_TARGET");
    assert_has!(error, "1. Failed", "2. Pressed BACK.", "3. Long-pressed", "Delete note 4?");
}

#[test]
fn keys_in_a_row_go_in_one_command() {
    let (mut mcp, phone, _host) = start();
    let actions = json!([{"type": "keyevent", "args": "up up"}, {"type": "back"}, {"type": "home"}]);
    let value = mcp.value("adb_batch_actions", json!({"actions": actions, "delayMs": 0, "observe": false}));
    assert_eq!(value["steps"], json!(["Pressed DPAD_UP x2.", "Pressed BACK.", "Pressed HOME."]));
    assert_eq!((phone.count("input keyevent 19 19 4 3"), phone.count("uiautomator")), (1, 0));
}

#[test]
fn no_tool_does_the_work_of_one_that_is_denied() {
    let denied = "adb_input_text,adb_tap_element,adb_input_long_press";
    let (mut mcp, phone, _host) = start_with(Phone::builder(), &["--deny", denied]);
    for (kind, args) in [("text", "a"), ("secret", "LOGIN"), ("tap", "e1"), ("long_press", "1 1")] {
        let actions = json!([{"type": "home"}, {"type": kind, "args": args}]);
        assert_has!(mcp.fails("adb_batch_actions", json!({"actions": actions}), "POLICY_BLOCKED"), "--deny");
    }
    mcp.fails("adb_input", json!({"type": "text", "args": "a"}), "POLICY_BLOCKED");
    mcp.fails("adb_scroll_until", json!({"text": "Notes", "tapWhenFound": true}), "POLICY_BLOCKED");
    assert_eq!(phone.count("input"), 0);
    mcp.ok("adb_batch_actions", json!({"actions": [{"type": "home"}]}));
}

#[test]
fn the_clipboard_needs_a_receiver_and_is_read_back() {
    let (mut mcp, phone, _host) = start();
    let write = json!({"action": "write", "text": "a \"b\"; c"});
    mcp.fails("adb_clipboard", write.clone(), "UNSUPPORTED");
    let clip = Arc::new(Mutex::new(String::new()));
    phone.handle("am broadcast", move |process, words| {
        let mut clip = clip.lock().unwrap();
        if words.contains(&"clipper.set") {
            *clip = words[words.len() - 1].into();
        }
        process.line(format!("Broadcast completed: result=-1, data=\"{clip}\""))
    });
    assert_eq!(mcp.ok("adb_clipboard", write), "Copied, verified.");
    assert_eq!(mcp.value("adb_clipboard", json!({"action": "read"}))["text"], "a \"b\"; c");
    phone.reply("am broadcast -a clipper.set", Reply::out(""));
    mcp.fails("adb_clipboard", json!({"action": "write", "text": "lost"}), "VERIFY_FAILED");
}
