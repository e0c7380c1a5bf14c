//! The log, and what is made of it.

use simulated_phone::{Apk, Buffer, Crash, Outcome, TestCase};

use super::*;

/// Has `logcat` print this many warnings, in its binary form, all from an hour ahead.
fn flood(phone: &Phone, count: usize) {
    let (payload, seconds) = (b"\x05Flood\0a\0", phone.model().now().as_secs() as u32 + 3600);
    let header = [payload.len() as u32 | 28 << 16, 1, 1, seconds, 0, 0, 1000].map(u32::to_le_bytes);
    phone.reply("logcat", Reply::out([header.as_flattened(), payload].concat().repeat(count)));
}

#[test]
fn a_health_report_says_when_it_summarised_only_the_newest() {
    let (mut mcp, phone, _host) = start();
    for (count, is_cut) in [(50_000, false), (50_001, true)] {
        flood(&phone, count);
        let report = mcp.ok("adb_device_report", json!({"include": ["logcat"]}));
        assert_has!(report, count.to_string());
        assert_eq!(report.contains("only the newest 50000"), is_cut, "{report}");
    }
}

#[test]
fn a_flood_of_other_errors_hides_no_crash() {
    let (mut mcp, phone, _host) = start();
    phone.model().crash(NOTES, &Crash::Java("java.lang.Error: early".into()));
    phone.model().crash(NOTES, &Crash::Anr("Input dispatching timed out".into()));
    (0..50_001).for_each(|_| phone.model().log_text(Buffer::System, 900, 'E', "Flood", "a"));
    let report = mcp.ok("adb_crash_report", json!({"include": ["crash-buffer"]}));
    assert_has!(report, "java.lang.Error: early", "ANR in");
}

#[test]
fn a_test_step_says_when_it_lost_the_start_of_its_log() {
    let (mut mcp, phone, _host) = start();
    mcp.ok("adb_test_session_start", json!({"name": "a"}));
    flood(&phone, 200_001);
    let step = mcp.ok("adb_test_step", json!({"description": "a", "captureScreenshot": false}));
    assert_has!(step, "evidence missing", "newest 200000 of 200001");
}

#[test]
fn a_stack_trace_past_128_kib_is_marked_as_cut() {
    let (_, phone, host) = start();
    let traces = [("edge", text_of(127 << 10)), ("lines", text_of(129 << 10)), ("line", "x".repeat(MIB))];
    let case =
        |(name, trace): (&str, _)| TestCase { class: "a.T".into(), name: name.into(), outcome: Outcome::Fail(trace) };
    host.write("test.apk", Apk::new("a.test").instrumentation("a.Runner", NOTES).build());
    for trace in traces {
        let is_cut = trace.1.len() > 128 << 10;
        phone.model().tests = vec![case(trace)];
        assert_eq!(host.run(&["test", "--test-apk", "test.apk", "--out", "out", "--frames", "0"]).code, 1);
        let report = String::from_utf8(host.read("out/junit.xml")).unwrap();
        assert_eq!(report.contains("[cut at 128 KiB]"), is_cut);
    }
}
