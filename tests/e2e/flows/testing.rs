use simulated_phone::{DumpFault, NOTES, Outcome, Package, Reply, TestCase};

use super::*;

#[test]
fn the_boot_gate_waits_for_a_device_that_is_not_there_yet() {
    let port = free_port();
    let host = Host::with(format!("127.0.0.1:{port}"));
    let mut mcp = host.mcp(&[]);
    let waiting = mcp.begin("adb_ci_wait_boot", json!({}));
    assert!(mcp.call("adb_ci_device_ready", json!({})).is_error);
    let phone = Phone::builder().port(port).start();
    assert_has!(mcp.answer(waiting).ok().text, "has booted");
    phone.faults().package_manager_missing = usize::MAX;
    assert_has!(
        mcp.fails("adb_ci_wait_boot", json!({"timeoutSeconds": 10}), "TIMEOUT"),
        "package manager does not answer"
    );
}

#[test]
fn a_check_that_cannot_be_read_fails_and_a_ping_target_replaces_validation() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    phone.reply(
        "dumpsys connectivity",
        Reply::out(include_str!("../../../fixtures/dumpsys-connectivity/android-14.txt")),
    );
    assert_has!(mcp.ok("adb_ci_device_ready", json!({})), "Ready\n", "is validated", "ok storage");
    phone.reply("dumpsys connectivity", Reply::out(""));
    phone.model().awake = false;
    assert_has!(
        mcp.ok("adb_ci_device_ready", json!({})),
        "Not ready",
        "FAILED network: not read",
        "FAILED screenAwake"
    );
    phone.reply("ping", Reply::out("1 packets transmitted, 1 received, 0% packet loss\n"));
    let pinged = host.run(&["tool", "--ping-target=localhost", "ci_device_ready"]);
    assert_has!(pinged.stdout, "ok network: localhost answered");
    assert_eq!(pinged.code, 1);
}

#[test]
fn only_a_whole_run_with_tests_and_no_failure_passes() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    let tests = json!({"testPackage": "a.test"});
    assert_has!(mcp.fails("adb_ci_run_tests", tests.clone(), "COMMAND_FAILED"), "Unable to find instrumentation");
    let mut package = Package::new();
    package.instrumentation = Some(("androidx.test.runner.AndroidJUnitRunner".into(), NOTES.into()));
    phone.model().packages.insert("a.test".into(), package);
    assert_has!(mcp.fails("adb_ci_run_tests", tests.clone(), "COMMAND_FAILED"), "no tests ran");

    let case = |name: &str, outcome| TestCase { class: "a.T".into(), name: name.into(), outcome };
    phone.model().tests = vec![case("good", Outcome::Pass), case("bad", Outcome::Fail("Error: no\n\tat T.bad".into()))];
    let ran = mcp.call("adb_ci_run_tests", tests.clone());
    assert_has!(ran.text, "Failed: 1 of 2", "failed a.T#bad\n  Error: no\n  at T.bad\npassed a.T#good");
    assert_eq!((&ran.value["passed"], &ran.value["totals"]["failed"]), (&json!(false), &json!(1)));
    assert_has!(
        mcp.ok("adb_ci_run_tests", json!({"testPackage": "a.test", "testClass": "a.T", "testMethod": "good"})),
        "Passed\n1 passed"
    );
    mcp.fails("adb_ci_run_tests", json!({"testPackage": "a.test", "testMethod": "good"}), "ARGS_INVALID");

    phone.model().tests = vec![case("stuck", Outcome::Hang)];
    mcp.ok("adb_ci_run_tests", json!({"testPackage": "a.test", "run_in_background": true}));
    eventually("the tests start", || phone.running().iter().any(|it| it.contains("instrument")));
    mcp.ok("adb_job_kill", json!({"jobId": "all"}));
    eventually("the app is stopped", || phone.count("am force-stop") > 0);
}

#[test]
fn a_session_keeps_each_log_line_once_and_its_text_stays_text() {
    let (mut mcp, phone, _host) = small_phone();
    mcp.fails("adb_test_step", json!({"description": "early"}), "NOT_FOUND");
    let log = |message| phone.model().log(NOTES, 'I', "App", message);
    log("before");
    mcp.ok("adb_test_session_start", json!({"name": "../log in"}));
    mcp.fails("adb_test_session_start", json!({"name": "second"}), "LIMIT_REACHED");
    log("one");
    mcp.ok("adb_test_step", json!({"description": "<b>\n# x"}));
    log("two");
    phone.model().secure = true;
    assert_has!(mcp.ok("adb_test_step", json!({"description": "b"})), "002, with evidence missing", "protected");
    let ended = mcp.value("adb_test_session_end", json!({}));
    let folder = Path::new(ended["directory"].as_str().unwrap());
    let text = |name| fs::read_to_string(folder.join(name)).unwrap();
    for (file, message) in [("001.log", ": one\n"), ("002.log", ": two\n")] {
        assert!(text(file).ends_with(message) && text(file).lines().count() == 1, "{}", text(file));
    }
    assert_has!(text("steps.md"), r"\<b\> \# x", "![Screen](001.png)", "No screenshot", "2 steps in");
    assert!(folder.join("001.png").exists() && folder.parent().unwrap().ends_with("tests"));
    mcp.fails("adb_test_session_end", json!({}), "NOT_FOUND");
}

#[test]
fn a_diff_measures_the_change_and_a_damaged_baseline_is_flagged() {
    let (mut mcp, phone, host) = small_phone();
    let show = |dots: &[(usize, usize)]| {
        let pixel = |at: usize| if dots.contains(&(at % 10, at / 10)) { [9, 9, 9, 255] } else { [255; 4] };
        phone.model().picture =
            Some(simulated_phone::Picture { width: 10, height: 20, rgba: (0..200).flat_map(pixel).collect() });
    };
    show(&[]);
    mcp.fails("adb_screenshot_diff", json!({"baseline": "home"}), "BASELINE_NOT_FOUND");
    let first = mcp.value("adb_screenshot_baseline", json!({"name": "home"}));
    assert_eq!(mcp.ok("adb_screenshot_diff", json!({"baseline": "home"})), "Match: no pixel differs");
    show(&[(2, 3), (4, 9)]);
    let changed = mcp.call("adb_screenshot_diff", json!({"baseline": "home"})).ok();
    assert_has!(changed.text, "Mismatch: 2 pixels changed (1.0000%), within 3x7 at (2, 3), rows 3 to 9");
    assert!(Path::new(changed.value["capture"].as_str().unwrap()).exists());
    assert_eq!(mcp.value("adb_screenshot_diff", json!({"baseline": "home", "tolerancePercent": 1}))["match"], true);

    with_samples(&host, "screenshot-baselines");
    assert_has!(
        mcp.ok("adb_screenshot_diff", json!({"baseline": "sample", "tolerancePercent": 100})),
        "Mismatch",
        "2x2"
    );
    let second = mcp.value("adb_screenshot_baseline", json!({"name": "home"}));
    assert_has!(fs::read_to_string(second["backup"].as_str().unwrap()).unwrap(), first["sha256"].as_str().unwrap());
    assert!(Path::new(first["path"].as_str().unwrap()).exists());
    fs::write(second["path"].as_str().unwrap(), "x").unwrap();
    assert_has!(mcp.ok("adb_screenshot_history", json!({})), "1 baseline, 1 damaged", "sample\t2\t2");
    mcp.fails("adb_screenshot_diff", json!({"baseline": "home"}), "INTEGRITY_FAILED");
    phone.model().picture = None;
    phone.model().awake = false;
    mcp.fails("adb_screenshot_baseline", json!({"name": "off"}), "VERIFY_FAILED");
}

#[test]
fn the_accessibility_tools_apply_each_rule_at_the_effective_density() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    phone.model().density_override = Some(320);
    phone.model().show_xml(
        r#"<hierarchy><node package="a.b" class="Layout" bounds="[0,0][900,900]">
        <node class="ImageButton" resource-id="a.b:id/x" clickable="true" focusable="true" bounds="[0,0][94,96]"/>
        <node class="Row" clickable="true" bounds="[0,100][900,196]">
          <node class="Switch" content-desc="Sync" checked="true" bounds="[0,100][90,196]"/></node>
        <node class="TextView" content-desc="Sync" bounds="[0,200][90,290]"/></node></hierarchy>"#,
    );
    let audit = mcp.call("adb_a11y_audit", json!({})).ok();
    let rules: Vec<_> =
        audit.value["findings"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap()).collect();
    assert_eq!(
        rules,
        ["missing-label", "image-no-desc", "small-touch-target", "clickable-not-focusable", "duplicate-desc"]
    );
    assert_has!(audit.text, "1 error, 4 warnings in a.b\nerror missing-label: e1 button #x");
    assert_has!(mcp.ok("adb_a11y_touch_targets", json!({"belowMinOnly": true})), "1 of 2 targets", "#x\t47\t48");
    assert_has!(mcp.ok("adb_a11y_tree", json!({})), "4 nodes", "\n toggle \"Sync\" checked\ntext \"Sync\"");
    phone.reply("wm density", Reply::out(""));
    for tool in ["adb_a11y_audit", "adb_a11y_touch_targets"] {
        mcp.fails(tool, json!({}), "COMMAND_FAILED");
    }
    phone.faults().every_dump = Some(DumpFault::NotIdle);
    mcp.ok("adb_batch_actions", json!({"actions": [{"type": "tap", "args": "1 1"}], "observe": false}));
    mcp.fails("adb_a11y_tree", json!({}), "UI_DUMP_FAILED");
}
