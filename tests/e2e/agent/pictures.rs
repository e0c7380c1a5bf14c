//! Screenshots, and points read off them.

use adbwire::android::screen::Frame;
use simulated_phone::{DumpFault, Picture};

use super::*;

fn png(mcp: &mut Mcp, mut arguments: serde_json::Value) -> (String, Frame) {
    arguments["format"] = "png".into();
    let answer = mcp.call("adb_screencap", arguments).ok();
    (answer.text, Frame::from_png(&answer.image.unwrap()).unwrap())
}

fn tap_image(args: &str) -> serde_json::Value {
    json!({"type": "tap", "args": args, "space": "image", "observe": false})
}

#[test]
fn a_tall_screen_is_shrunk_from_the_first_call_and_points_on_it_are_converted() {
    let (mut mcp, phone, _host) = start();
    phone.model().physical_size = (1080, 2400);
    mcp.fails("adb_input", tap_image("1 1"), "ARGS_INVALID");
    let (text, picture) = png(&mut mcp, json!({}));
    assert_has!(text, "Image 576x1280 of a 1080x2400 screen, ", " bytes.");
    assert_eq!((picture.width(), picture.height()), (576, 1280));
    mcp.ok("adb_input", tap_image("544 90"));
    assert_has!(mcp.fails("adb_input", tap_image("1020 170"), "ARGS_INVALID"), "outside the 576x1280 image");
    assert_eq!(png(&mut mcp, json!({"crop": "500 1000 300 200"})).1.width(), 300);
    mcp.ok("adb_input", tap_image("10 20"));
    assert_eq!(phone.model().taps.iter().map(|tap| tap.at).collect::<Vec<_>>(), [(1020, 169), (510, 1020)]);
    mcp.fails("adb_screencap", json!({"crop": "900 0 300 200"}), "ARGS_INVALID");
}

#[test]
fn after_a_rotation_the_old_picture_is_refused_and_a_new_one_is_right() {
    for api in [22, 34] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &[]);
        let row = ref_of(&notes(&mut mcp), "\"Note 5\"");
        png(&mut mcp, json!({}));
        phone.model().rotation = 1;
        mcp.fails("adb_input", tap_image("100 100"), "STALE_TARGET");
        let (text, picture) = png(&mut mcp, json!({"maxSize": 400}));
        assert_has!(text, "Image 400x180 of a 800x360 screen");
        let brightness = |y: usize| picture.pixels()[(y * 400 + 399) * 4];
        assert!(brightness(2) < 128 && brightness(90) > 128, "the status bar is at the top");
        mcp.ok("adb_input", tap_image("200 32"));
        phone.model().close();
        mcp.ok("adb_tap_element", json!({"ref": row}));
        assert_eq!(tapped(&phone), ["Note 1", "Note 5"]);
    }
}

#[test]
fn a_foldable_gives_the_display_that_is_on_or_the_one_that_is_named() {
    let (mut mcp, _phone, _host) = start_with(Phone::builder().foldable(), &[]);
    assert!(!png(&mut mcp, json!({})).1.is_blank());
    assert!(png(&mut mcp, json!({"display": "4619827259835644672"})).1.is_blank());
    mcp.fails("adb_input", tap_image("1 1"), "ARGS_INVALID");
}

#[test]
fn a_blank_or_missing_picture_comes_with_its_cause() {
    for api in [22, 30, 34] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &[]);
        phone.model().secure = true;
        let answer = mcp.call("adb_screencap", json!({}));
        assert_has!(answer.text, "protected (FLAG_SECURE)", "adb_ui_dump");
        assert_eq!(answer.is_error, api < 34);
        assert_has!(mcp.ok("adb_ui_dump", json!({})), "Notes");
        phone.model().secure = false;
        phone.model().awake = false;
        assert_has!(mcp.ok("adb_screencap", json!({})), "the screen is off", "WAKEUP");
    }
}

#[test]
fn line_ends_among_the_pixels_survive_on_old_and_new_devices() {
    for api in [22, 24, 34] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &["--structured"]);
        let rgba: Vec<u8> = noise(9000).iter().flat_map(|byte| [b'\r', b'\n', *byte, 255]).collect();
        phone.model().picture = Some(Picture { width: 90, height: 100, rgba: rgba.clone() });
        let saved = mcp.value("adb_screencap", json!({"filename": "exact"}));
        let file = std::fs::read(saved["path"].as_str().unwrap()).unwrap();
        assert!(Frame::from_png(&file).unwrap().pixels() == rgba, "API {api}");
    }
}

#[test]
fn a_compressed_screenshot_is_a_saved_jpeg() {
    let (mut mcp, _phone, host) = start();
    let answer = mcp.call("adb_screenshot_compressed", json!({"filename": "small"})).ok();
    assert_has!(answer.text, "Image 180x400 of a 360x800 screen");
    let file = std::fs::read(host.data().join("screenshots/small.jpg")).unwrap();
    assert!(file.starts_with(b"\xff\xd8") && Some(file) == answer.image);
    mcp.fails("adb_screenshot_compressed", json!({"scale": 2}), "ARGS_INVALID");
}

#[test]
fn an_annotated_screenshot_has_refs_that_work_or_says_why_not() {
    let (mut mcp, phone, host) = start();
    phone.model().launch(NOTES);
    let mut annotate = || {
        let answer = mcp.call("adb_screencap_annotated", json!({"filename": "marked"})).ok();
        let saved = Frame::from_png(&std::fs::read(host.data().join("screenshots/marked.png")).unwrap()).unwrap();
        (answer.text, answer.image.is_some(), saved.pixels().chunks(4).any(|pixel| pixel[..3] == [211, 24, 60]))
    };
    phone.faults().every_dump = Some(DumpFault::NotIdle);
    let (text, has_image, is_marked) = annotate();
    assert!(text.contains("Nothing is marked") && has_image && !is_marked);
    phone.faults().every_dump = None;
    let (legend, has_image, is_marked) = annotate();
    assert!(has_image && is_marked && !legend.contains("Welcome"));
    mcp.ok("adb_tap_element", json!({"ref": ref_of(&legend, "Sign in")}));
    assert_eq!(tapped(&phone), ["Sign in"]);
}
