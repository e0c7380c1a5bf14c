//! Whole jobs, with their cost counted. `--nocapture` prints the table of docs/agents.md.

use serde_json::Value;
use simulated_phone::{CRASHER, TV_APP, USER};

use super::*;

/// Counts the calls of one job, the bytes of their answers, and the dumps behind them.
struct Meter<'a> {
    mcp: &'a mut Mcp,
    phone: &'a Phone,
    calls: usize,
    bytes: usize,
    dumps_before: usize,
}

impl<'a> Meter<'a> {
    fn new(mcp: &'a mut Mcp, phone: &'a Phone) -> Self {
        Self { mcp, phone, calls: 0, bytes: 0, dumps_before: phone.count("uiautomator dump") }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        let answer = self.mcp.call(tool, arguments);
        (self.calls, self.bytes) = (self.calls + 1, self.bytes + answer.text.len());
        println!("> {tool}\n{}", answer.text);
        answer
    }

    fn dumps(&self) -> usize {
        self.phone.count("uiautomator dump") - self.dumps_before
    }

    fn report(&self, job: &str) {
        println!("| {job} | {} | {} | {} |", self.calls, self.bytes, self.dumps());
    }
}

#[test]
fn launching_and_logging_in_takes_two_calls_and_never_shows_the_password() {
    for api in [22, 34] {
        let (mut mcp, phone, _host) = start_with(Phone::builder().api(api), &[]);
        let mut job = Meter::new(&mut mcp, &phone);
        let form = job.call("adb_start_app", json!({"packageName": NOTES})).ok().text;
        let actions = json!([
            {"type": "tap", "args": ref_of(&form, "Email")}, {"type": "text", "args": USER},
            {"type": "tap", "args": ref_of(&form, "Password")}, {"type": "secret", "args": "LOGIN"},
            {"type": "tap", "args": ref_of(&form, "Sign in")},
        ]);
        let list = job.call("adb_batch_actions", json!({"actions": actions})).ok().text;
        job.report("Log in");
        assert_has!(list, "2. Typed, verified.", "4. Typed, verified by length.", "All notes", "Note 10");
        assert!(job.bytes <= 1600 && job.dumps() <= 6 && !list.contains(PASSWORD));
        assert!(!mcp.finish().contains(PASSWORD));
    }
}

#[test]
fn the_cause_of_a_crash_at_launch_takes_one_call() {
    let (mut mcp, phone, _host) = start();
    let mut job = Meter::new(&mut mcp, &phone);
    let answer = job.call("adb_start_app", json!({"packageName": CRASHER}));
    job.report("Find a crash");
    assert!(answer.is_error && job.bytes <= 2000);
    assert_has!(
        answer.text,
        "APP_CRASHED",
        "java.io.FileNotFoundException: settings.json",
        "(Settings.kt:24)\n  rethrown at"
    );
    assert!(!answer.text.contains("ActivityThread"));
}

#[test]
fn a_tile_six_moves_away_is_opened_in_one_call() {
    let (mut mcp, phone, _host) = start_with(Phone::builder().tv(), &[]);
    phone.model().launch(TV_APP);
    let mut job = Meter::new(&mut mcp, &phone);
    let text = job.call("adb_focus_element", json!({"text": "Nature", "select": true})).ok().text;
    job.report("Open a tile");
    assert_has!(text, "Focused and selected", "(DPAD_DOWN x2, DPAD_RIGHT x4)", "Playing Nature");
    assert_eq!(phone.model().keys.len(), 7);
    assert!(tapped(&phone).is_empty());
}

#[test]
fn a_look_and_five_taps_take_six_dumps_and_another_look_none() {
    let (mut mcp, phone, _host) = start();
    mcp.ok("adb_open_url", json!({"url": "notes://all", "observe": false}));
    let mut job = Meter::new(&mut mcp, &phone);
    let mut seen = job.call("adb_ui_dump", json!({})).ok().text;
    for name in ["\"Note 3\"", "toggle \"Pinned\"", "\"Delete\"", "\"Cancel\"", "\"Back\""] {
        let answer = job.call("adb_tap_element", json!({"ref": ref_of(&seen, name)})).ok().text;
        seen += &format!("\n{}", answer.split_once('\n').unwrap().1);
    }
    job.report("Five taps");
    assert_eq!(tapped(&phone), ["Note 3", "Pinned", "Delete", "Cancel", "Back"]);
    assert_has!(job.call("adb_ui_dump", json!({})).ok().text, "All notes");
    assert_eq!(job.dumps(), 6);
}
