use simulated_phone::{Apk, Crash, Outcome, TestCase};

use crate::prelude::*;

const APP: &str = "com.example.shop";
const RUN: [&str; 7] = ["test", "--app", "app.apk", "--test-apk", "test.apk", "--out", "out"];

fn phone_with(api: u32, tests: &[(&str, Outcome)]) -> Phone {
    let phone = Phone::builder().api(api).start();
    let case = |(name, outcome): &(&str, Outcome)| TestCase {
        class: format!("{APP}.CartTest"),
        name: name.to_string(),
        outcome: outcome.clone(),
    };
    phone.model().tests = tests.iter().map(case).collect();
    phone.model().physical_size = (216, 480);
    phone
}

fn host_for(phone: &Phone) -> Host {
    let host = Host::with(phone.serial());
    host.write("app.apk", Apk::new(APP).build());
    host.write("test.apk", Apk::new("com.example.shop.test").instrumentation("androidx.test.Runner", APP).build());
    host
}

fn text(host: &Host, path: &str) -> String {
    String::from_utf8(host.read(format!("out/{path}"))).unwrap()
}

fn folder(phone: &Phone) -> String {
    phone.serial().replace(['.', ':'], "_")
}

#[test]
fn a_pass_waits_for_the_package_manager_and_exits_0() {
    for api in [22, 34] {
        let phone = phone_with(api, &[("adds", Outcome::Pass), ("later", Outcome::Ignore)]);
        phone.faults().package_manager_missing = 2;
        let host = host_for(&phone);
        let ran = host.run(&RUN);
        assert!(!ran.stderr.contains("adbwire:"), "{ran:?}");
        assert_has!(ran.ok(), "passed  com.example.shop.CartTest#adds", "1 passed, 1 ignored");
        assert_has!(text(&host, "junit.xml"), r#"tests="2" failures="0" errors="0" skipped="1""#);
    }
}

#[test]
fn a_failure_keeps_its_own_log_and_frames_and_its_text_stays_text() {
    let stack = "java.lang.AssertionError: <b> & \x1b\n\tat CartTest.pays(CartTest.kt:9)";
    let tests = [("adds", Outcome::Pass), ("pays[../<a>]", Outcome::Fail(stack.into())), ("empties", Outcome::Pass)];
    let phone = phone_with(34, &tests);
    let host = host_for(&phone);
    let stale = host.write(format!("out/{}/0001-CartTest-adds-01.jpg", folder(&phone)), "an earlier run's");
    host.run(&RUN).fails("1 of 3 tests failed");

    let stem = format!("{}/0002-CartTest-pays_____a__", folder(&phone));
    let log = text(&host, &format!("{stem}.log"));
    assert!(log.contains("inside pays") && log.lines().count() == 3, "{log}");
    assert!(host.read(format!("out/{stem}-01.jpg")).starts_with(b"\xff\xd8") && !stale.exists());
    assert_has!(text(&host, "junit.xml"), "<failure message=\"java.lang.AssertionError: &lt;b&gt; &amp; \u{fffd}\">");
    assert_has!(text(&host, "index.html"), "pays[../&lt;a&gt;]", "CartTest.kt:9", format!("src=\"{stem}-01.jpg\""));
}

#[test]
fn a_crash_names_its_test_and_no_older_crash_is_blamed() {
    let phone = phone_with(34, &[("adds", Outcome::Pass), ("pays", Outcome::Crash("java.lang.Error: new".into()))]);
    phone.model().crash(simulated_phone::NOTES, &Crash::Java("java.lang.Error: old".into()));
    let host = host_for(&phone);
    assert_has!(host.run(&RUN).fails("Process crashed."), "CartTest#pays");
    assert_has!(text(&host, &format!("{}/0002-CartTest-pays.log", folder(&phone))), "java.lang.Error: new");
    assert!(!text(&host, &format!("{}/logcat.txt", folder(&phone))).contains("Error: old"));
    assert_has!(text(&host, "junit.xml"), r#"errors="2""#);
}

#[test]
fn a_cut_link_fails_the_run_and_does_not_repeat_it() {
    let phone = phone_with(34, &[("adds", Outcome::Pass), ("waits", Outcome::Hang)]);
    let host = host_for(&phone);
    let mut run = Running::start(&mut host.command(&RUN));
    run.lines_until("adds");
    phone.cut_links();
    assert_eq!((run.exit_code(), phone.count("am instrument")), (Some(1), 1));
    assert_has!(text(&host, "junit.xml"), "the link to the device was lost");
}

#[test]
fn a_stalled_test_is_named_and_stopped() {
    let phone = phone_with(34, &[("waits", Outcome::Hang)]);
    let ran = host_for(&phone).run(&[&RUN[..], &["--test-timeout", "2", "--frames", "0"]].concat());
    assert_has!(ran.fails("said nothing for 2 s"), "CartTest#waits");
    assert_eq!((phone.model().packages[APP].pid, phone.count("screencap")), (None, 0));
}

#[test]
fn a_run_that_tests_nothing_fails_and_replaces_an_earlier_pass() {
    let phone = phone_with(34, &[("adds", Outcome::Pass)]);
    let host = host_for(&phone);
    host.run(&RUN).ok();
    let fails = |options: &[&str], reason: &str| {
        host.run(&[&["test", "--out", "out"], options].concat()).fails(reason);
        assert_has!(text(&host, "junit.xml"), r#"errors="1""#, reason);
    };
    fails(&["--test-apk", "test.apk", "-e", "class", "Missing"], "no tests ran");
    fails(&["--runner", "com.example.none/.Runner"], "Unable to find instrumentation info");
    fails(&["--test-apk", "app.apk"], "declares no instrumentation");
    phone.model().properties.remove("sys.boot_completed");
    fails(&["--test-apk", "test.apk", "--ready-timeout", "2"], "has not finished booting");
}

#[test]
fn several_devices_share_the_tests_and_one_may_have_none() {
    let phones = [(); 3].map(|()| phone_with(34, &[("adds", Outcome::Pass), ("pays", Outcome::Pass)]));
    let (host, serials) = (host_for(&phones[0]), phones.each_ref().map(Phone::serial));
    let printed = host.run(&[&RUN[..], &["--devices", &serials.join(",")]].concat()).ok();
    assert_has!(printed, "2 passed", format!("on {})", serials[0]), format!("on {})", serials[1]));
    let xml = text(&host, "junit.xml");
    assert_eq!(["<testsuite ", "\"adds\"", "\"pays\""].map(|part| xml.matches(part).count()), [3, 1, 1]);
}

#[test]
fn a_secret_is_in_no_report_or_log() {
    let phone = phone_with(34, &[("signsIn[hunter2]", Outcome::Fail("java.lang.AssertionError: hunter2".into()))]);
    let host = host_for(&phone).env("ADBWIRE_SECRET_BANK", "hunter2");
    let ran = host.run(&RUN);
    let log = format!("{}/0001-CartTest-signsIn__secret__.log", folder(&phone));
    let files = ["junit.xml", "index.html", &log, &format!("{}/logcat.txt", folder(&phone))].map(|it| text(&host, it));
    for said in files.iter().chain([&(ran.stdout + &ran.stderr)]) {
        assert!(said.contains("[secret]") && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn quick_tests_do_not_keep_restarting_the_log() {
    let names: Vec<_> = (0..300).map(|n| format!("case{n}")).collect();
    let phone = phone_with(34, &names.iter().map(|name| (&**name, Outcome::Pass)).collect::<Vec<_>>());
    phone.model().log(simulated_phone::NOTES, 'I', "Notes", "before the run");
    assert_has!(host_for(&phone).run(&RUN).ok(), "300 passed");
    let opened = phone.services().len();
    assert!(opened < 100, "{opened} streams were opened");
}
