//! Typing through Android's real shell.

use std::time::Duration;

use simulated_phone::{ADB_KEYBOARD, NOTES, Package};

use crate::prelude::*;

#[test]
fn every_character_arrives_and_the_keyboard_comes_back_when_the_server_is_killed() {
    let rig = Rig::builder().phone(Phone::builder()).start();
    let (phone, host) = (rig.phone(), Host::with(rig.serial()));
    phone.model().physical_size = (360, 800);
    phone.model().install("com.android.adbkeyboard", Package::new());
    let settings = phone.model().settings.clone();
    let mut mcp = host.mcp(&[]);
    mcp.ok("adb_start_app", json!({"packageName": NOTES}));
    mcp.ok("adb_tap_element", json!({"resourceId": "username"}));
    for text in [String::from_iter(' '..='~'), "Grüße שלום".into()] {
        assert_has!(mcp.ok("adb_input_text", json!({"text": text, "clear": true})), "Typed, verified.");
        assert_eq!(phone.model().field("username"), text);
        assert_eq!(phone.model().settings, settings);
    }

    phone.handle("am broadcast", |process, _| process.sleep(Duration::from_secs(600)));
    mcp.begin("adb_input_text", json!({"text": "é"}));
    eventually("typing begins", || phone.count("am broadcast") == 2);
    assert_eq!(phone.model().setting("secure/default_input_method"), ADB_KEYBOARD);
    mcp.child.kill().unwrap();
    eventually("the keyboard is put back", || phone.model().settings == settings);
}
