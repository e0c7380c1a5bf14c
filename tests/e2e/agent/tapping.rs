//! Acting on elements. In doubt, nothing is touched.

use simulated_phone::{Crash, DumpFault, LAUNCHER, Model, Reply, TV_APP, USER, View, Window};

use super::*;

#[test]
fn a_tap_says_where_it_landed() {
    let (mut mcp, _phone, _host) = start_with(Phone::builder(), &["--structured"]);
    login_form(&mut mcp);
    let tapped = mcp.call("adb_tap_element", json!({"text": "Sign in"})).ok();
    let point = &tapped.value["point"];
    assert_has!(tapped.text, format!("\"Sign in\" at {},{}.", point["x"], point["y"]));
}

#[test]
fn a_screen_that_changed_after_the_look_is_not_tapped() {
    let (mut mcp, phone, _host) = start();
    let row = ref_of(&notes(&mut mcp), "\"Note 3\"");
    phone.model().go_home();
    let error = mcp.fails("adb_tap_element", json!({"ref": row}), "STALE_TARGET");
    assert_has!(error, "nothing was done", LAUNCHER);
    assert!(tapped(&phone).is_empty());
}

#[test]
fn a_ref_follows_its_note_and_not_the_row_that_was_reused() {
    let (mut mcp, phone, _host) = start();
    let list = notes(&mut mcp);
    phone.model().numbers.insert("first_row".into(), 4);
    mcp.fails("adb_tap_element", json!({"ref": ref_of(&list, "\"Note 3\"")}), "STALE_TARGET");
    assert_has!(mcp.ok("adb_tap_element", json!({"ref": ref_of(&list, "\"Note 7\"")})), "The text of note 7");
    assert_eq!(tapped(&phone), ["Note 7"]);
}

#[test]
fn a_button_under_the_keyboard_is_uncovered_first_and_back_is_never_sent_without_a_keyboard() {
    for api in [22, 27, 30, 36] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &[]);
        let form = login_form(&mut mcp);
        assert_has!(mcp.ok("adb_input_text", json!({"ref": ref_of(&form, "Email"), "text": USER})), "keyboard up");
        assert_has!(mcp.ok("adb_tap_element", json!({"ref": ref_of(&form, "Sign in")})), "+ e5 \"Wrong email");
        assert_has!(mcp.ok("adb_tap_element", json!({"text": "sign in"})), "No change");
        assert_eq!(tapped(&phone), ["Email", "Sign in", "Sign in"], "API {api}");
        assert_eq!(phone.count("input keyevent 4"), 1);
    }
}

#[test]
fn a_keyboard_that_hides_by_itself_is_not_sent_back() {
    let (mut mcp, phone, _host) = start();
    let form = login_form(&mut mcp);
    mcp.ok("adb_tap_element", json!({"ref": ref_of(&form, "Email")}));
    phone.before("dumpsys input_method", |model| model.keyboard_shown = false);
    mcp.ok("adb_tap_element", json!({"ref": ref_of(&form, "Sign in")}));
    assert_eq!((tapped(&phone), phone.count("input keyevent")), (vec!["Email".into(), "Sign in".into()], 0));
}

#[test]
fn nothing_is_tapped_while_it_is_unknown_where_the_keyboard_is() {
    let (mut mcp, phone, _host) = start();
    let form = login_form(&mut mcp);
    mcp.ok("adb_tap_element", json!({"ref": ref_of(&form, "Email")}));
    phone.reply("dumpsys window", Reply::err("Failed transaction", 1));
    mcp.fails("adb_tap_element", json!({"text": "Sign in"}), "COMMAND_FAILED");
    assert_eq!(tapped(&phone), ["Email"]);
}

#[test]
fn a_ref_that_was_never_given_out_is_not_tapped() {
    let (mut mcp, phone, host) = start();
    phone.model().launch(NOTES);
    host.run(&["tool", "adb_tap_element", "--ref", "e4"]).fails("STALE_TARGET");
    let actions = json!([{"type": "back"}, {"type": "tap", "args": "e4"}]);
    mcp.fails("adb_batch_actions", json!({"actions": actions}), "STALE_TARGET");
    assert_eq!(phone.count("input"), 0);
}

#[test]
fn several_matches_a_disabled_button_and_no_match_are_refused() {
    let (mut mcp, phone, _host) = start();
    notes(&mut mcp);
    assert_has!(mcp.fails("adb_tap_element", json!({"resourceId": "row"}), "AMBIGUOUS_TARGET"), "10 nodes", "Note 9");
    assert_has!(mcp.fails("adb_tap_element", json!({"text": "Settings"}), "ELEMENT_NOT_FOUND"), "All notes");
    mcp.fails("adb_tap_element", json!({}), "ARGS_INVALID");
    let value = mcp.value("adb_tap_element", json!({"resourceId": "row", "index": 1}));
    assert_eq!((&value["node"]["name"], &value["crashes"]), (&json!("Note 2"), &json!([])));
    assert_has!(mcp.fails("adb_tap_element", json!({"text": "Share"}), "ARGS_INVALID"), "is disabled");
    assert_eq!(tapped(&phone), ["Note 2"]);
}

#[test]
fn a_control_with_no_label_has_a_ref_and_can_be_tapped() {
    let (mut mcp, phone, _host) = start();
    phone.model().open(Window::new(NOTES, ".Bare", |model: &Model| {
        let row = View::new("android.view.ViewGroup", model.bounds().part(0, 20, 100, 30)).key("row").on_click(|_| {});
        let switch = View { checked: Some(true), ..View::new("Switch", model.bounds().part(0, 40, 100, 50)) };
        View::new("FrameLayout", model.bounds()).children([row, switch])
    }));
    assert_has!(mcp.ok("adb_ui_dump", json!({})), "\ne1 button\ne2 toggle on");
    mcp.ok("adb_tap_element", json!({"ref": "e1"}));
    assert_eq!(phone.model().taps[0].key, "row");
}

#[test]
fn an_action_reports_the_crash_or_anr_that_it_caused_and_no_earlier_one() {
    let (mut mcp, phone, _host) = start();
    phone.model().clock_offset = -7200;
    phone.model().crash(NOTES, &Crash::Java("java.lang.Error: earlier".into()));
    assert!(!notes(&mut mcp).contains("earlier"));
    phone.after("input tap", |model| model.crash(NOTES, &Crash::Anr("Input dispatching timed out".into())));
    let text = mcp.ok("adb_tap_element", json!({"text": "Note 2"}));
    assert_has!(text, "ANR in com.example.notes", "isn't responding", "button \"Wait\"");
    phone.after("input tap", |model| model.crash(NOTES, &Crash::Native("bad frame".into())));
    let text = mcp.ok("adb_tap_element", json!({"text": "Wait"}));
    assert!(text.contains("Native crash in com.example.notes") && !text.contains("ANR"), "{text}");
    assert!(!phone.calls().iter().any(|call| call[0] == "logcat" && call.contains(&"-c".into())));
}

#[test]
fn a_screen_that_never_rests_costs_one_dump_and_the_action_is_still_reported() {
    let (mut mcp, phone, _host) = start();
    phone.faults().every_dump = Some(DumpFault::NotIdle);
    for _ in 0..2 {
        let text = mcp.ok("adb_input", json!({"type": "tap", "args": "5 5"}));
        assert_has!(text, "Tapped (5, 5).", "not checked", "never stops moving");
    }
    assert_eq!(phone.count("uiautomator dump"), 1);
    phone.faults().every_dump = None;
    assert_has!(login_form(&mut mcp), "Sign in");
}

#[test]
fn two_calls_at_once_each_tell_their_own_change() {
    let (mut mcp, _phone, _host) = start();
    notes(&mut mcp);
    mcp.ok("adb_tap_element", json!({"text": "Note 2"}));
    let calls = [(); 2].map(|()| mcp.begin("adb_tap_element", json!({"text": "Pinned"})));
    assert_has!(calls.map(|id| mcp.answer(id).ok().text).concat(), "\"Pinned\" on", "\"Pinned\" off");
}

#[test]
fn scrolling_finds_and_taps_a_row_or_stops_where_the_list_ends() {
    let (mut mcp, phone, _host) = start();
    notes(&mut mcp);
    let text = mcp.ok("adb_scroll_until", json!({"text": "Note 17", "tapWhenFound": true}));
    assert_has!(text, "\"Note 17\" after 2 scrolls.", "The text of note 17");
    assert_eq!(tapped(&phone), ["Note 17"]);
    phone.model().close();
    let error = mcp.fails("adb_scroll_until", json!({"text": "Note 99", "direction": "up"}), "ELEMENT_NOT_FOUND");
    assert_has!(error, "after 3 scrolls", "moves no further", "\"Note 1\"");
}

#[test]
fn on_a_tv_a_tap_points_to_the_remote_and_keys_tell_where_the_focus_is() {
    let (mut mcp, phone, _host) = start_with(Phone::builder().tv(), &[]);
    assert_has!(mcp.ok("adb_start_app", json!({"packageName": TV_APP})), "\"News\" focused");
    assert_has!(mcp.ok("adb_tap_element", json!({"text": "Music"})), "No change", "adb_focus_element");
    assert_has!(mcp.ok("adb_input", json!({"type": "keyevent", "args": "DPAD_RIGHT"})), "\"Sport\" focused");
    assert_has!(mcp.ok("adb_focus_element", json!({"text": "Space"})), "Focused e", "\"Space\" focused");

    phone.reply("input keyevent", Reply::out(""));
    let error = mcp.fails("adb_focus_element", json!({"text": "News", "select": true}), "VERIFY_FAILED");
    assert_has!(error, "sticks", "The focus is on", "\"Space\"");
    assert_eq!(phone.count("input keyevent 23"), 0);
}

#[test]
fn the_focus_is_given_up_at_the_limit_on_moves_and_when_it_goes_in_circles() {
    let (mut mcp, phone, _host) = start_with(Phone::builder().tv(), &[]);
    mcp.ok("adb_start_app", json!({"packageName": TV_APP}));
    let within = |moves| json!({"text": "Nature", "select": true, "maxMoves": moves});
    assert_has!(mcp.fails("adb_focus_element", within(5), "VERIFY_FAILED"), "limit on moves", "\"Ocean\"");
    assert_eq!(phone.model().keys.len(), 5);

    // Whatever is pressed, the focus goes to the next of three tiles.
    phone.handle("input keyevent", |process, words| {
        let mut model = process.model();
        for key in words.iter().filter_map(|word| word.parse().ok()) {
            model.keys.push(key);
            model.focus = Some(["News", "Sport", "Music"][model.keys.len() % 3].into());
        }
        Ok(0)
    });
    assert_has!(mcp.fails("adb_focus_element", within(100), "VERIFY_FAILED"), "circles", "nothing was selected");
    // The first run of presses, and then each direction from each tile at most once.
    let keys = phone.model().keys.clone();
    assert!(keys.len() <= 5 + 1 + 3 * 4 && !keys.contains(&23), "{keys:?}");
}
