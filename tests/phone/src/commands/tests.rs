use std::time::Duration;

use crate::{Apk, CRASHER, DumpFault, NOTES, PASSWORD, Phone, TV_APP, USER};

fn quick(api: u32) -> Phone {
    let phone = Phone::builder().api(api).start();
    phone.model().dump_time = Duration::ZERO;
    phone
}

fn tap(phone: &Phone, name: &str) {
    let (x, y) = phone.model().tree().find(name).expect(name).bounds.centre();
    phone.shell(&format!("input tap {x} {y}"));
}

fn dump(phone: &Phone) -> String {
    phone.shell("uiautomator dump >/dev/null; cat /sdcard/window_dump.xml").text()
}

#[test]
fn the_keyboard_covers_the_button_that_signs_in() {
    let phone = quick(34);
    tap(&phone, "Notes");
    for (field, text) in [("username", USER), ("password", PASSWORD)] {
        tap(&phone, field);
        phone.shell(&format!("input text '{}'", text.replace(' ', "%s")));
    }
    assert!(dump(&phone).contains(&format!("text=\"{}\"", "•".repeat(PASSWORD.len()))));
    tap(&phone, "sign_in");
    assert_eq!(phone.model().taps.last().unwrap().key, "keyboard");
    phone.shell("input keyevent DEL BACK");
    tap(&phone, "sign_in");
    assert_eq!(phone.model().front().component(), "com.example.notes/.NotesActivity");
}

#[test]
fn a_scrolled_row_keeps_its_place_and_shows_another_note() {
    let phone = quick(34);
    phone.shell("am start -a android.intent.action.VIEW -d notes://all; input swipe 500 1600 500 600");
    tap(&phone, "row 0");
    tap(&phone, "delete");
    assert!(dump(&phone).contains("Delete note 6?"));
}

#[test]
fn frames_differ_during_a_transition_and_then_stay_the_same() {
    let phone = quick(34);
    let mut model = phone.model();
    model.transition_time = Duration::MAX;
    model.launch(NOTES);
    let mut frames: Vec<_> = (0..6).map(|_| model.capture().rgba.split_off(1080 * 4 * 63)).collect();
    frames.dedup();
    assert_eq!(frames.len(), 4);
}

#[test]
fn a_capture_follows_the_api_level() {
    for (api, header, secure_status) in [(22, 12, 0), (30, 16, 1)] {
        let phone = quick(api);
        assert_eq!(phone.shell("screencap").stdout.len(), header + 1080 * 2400 * 4);
        phone.model().secure = true;
        assert_eq!(phone.shell("screencap -p; echo $?").text(), format!("{secure_status}\n"));
    }
}

#[test]
fn a_failed_dump_exits_0_and_leaves_the_older_file() {
    let phone = quick(34);
    let older = dump(&phone);
    phone.model().launch(NOTES);
    phone.faults().dumps.push_back(DumpFault::NotIdle);
    assert_eq!(phone.shell("uiautomator dump 2>&1; echo $?").text(), "ERROR: could not get idle state.\n0\n");
    assert_eq!(phone.read_file("/sdcard/window_dump.xml").unwrap(), older.as_bytes());
}

#[test]
fn a_shown_tree_is_dumped_as_given_and_takes_taps() {
    let phone = quick(34);
    let xml =
        r#"<hierarchy><node text="A &amp; B" package="p.q" clickable="true" bounds="[0,100][200,300]"/></hierarchy>"#;
    phone.model().show_xml(xml);
    tap(&phone, "A & B");
    assert_eq!((dump(&phone).as_str(), phone.model().taps[0].caption.as_str()), (xml, "A & B"));
    assert!(phone.shell("dumpsys window displays | grep 'mCurrentFocus\\|none'").text().contains(" p.q/"));
}

#[test]
fn a_crash_at_launch_is_ok_to_am_and_shows_only_in_the_log() {
    let phone = quick(34);
    let since = phone.shell("date +%s.%N").text();
    assert!(phone.shell(&format!("am start -W -n {CRASHER}/.MainActivity")).text().contains("Status: ok"));
    assert_eq!(phone.shell(&format!("pidof {CRASHER}")).status, 1);
    let log = phone.shell(&format!("logcat -d -b crash -b events -T {since}")).text();
    assert!(log.contains("E AndroidRuntime: Caused by: java.io.FileNotFoundException"), "{log}");
    assert!(log.contains("am_crash") && phone.shell("logcat -d -T 9999999999.0").stdout.is_empty());
    assert!(phone.shell("dumpsys dropbox --print data_app_crash").text().contains("Settings.kt:27"));
}

#[test]
fn a_tv_follows_the_remote_and_ignores_taps() {
    let phone = Phone::builder().tv().start();
    assert_eq!(phone.shell(&format!("monkey -p {TV_APP} 1")).status, 252);
    phone.shell(&format!("monkey -p {TV_APP} -c android.intent.category.LEANBACK_LAUNCHER 1"));
    tap(&phone, "Nature");
    assert_eq!(phone.model().focus.as_deref(), Some("News"));
    phone.shell("input keyevent 22 22 22 22 20 20 DPAD_CENTER");
    assert!(phone.model().tree().find("Playing Nature").is_some());
}

#[test]
fn the_installer_reads_what_it_is_given() {
    let phone = quick(34);
    let apk = Apk::new("com.example.fresh");
    phone.write_file("/sdcard/old", apk.build());
    phone.write_file("/sdcard/base", apk.clone().version(2, "2.0").build());
    phone.write_file("/sdcard/split", apk.version(2, "2.0").split("config.en").build());
    let session = "id=$(pm install-create | grep -o '[0-9]*[0-9]'); pm install-write $id a /sdcard/base; \
                   pm install-write -S $(stat -c %s /sdcard/split) $id b - </sdcard/split; pm install-commit $id";
    assert!(phone.shell(session).text().ends_with("\nSuccess\n"));
    assert_eq!(phone.model().packages["com.example.fresh"].splits, ["config.en"]);
    assert_eq!(phone.shell("pm install /sdcard/old").text(), "Failure [INSTALL_FAILED_VERSION_DOWNGRADE]\n");
}
