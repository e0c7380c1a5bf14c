use adbwire::android::logs::LogEvent;
use simulated_phone::{Buffer, CRASHER, Crash, NOTES, Package, Reply};

use crate::prelude::*;

fn follow(phone: &Phone, options: &[&str]) -> (Running, Host) {
    let host = Host::with(phone.serial());
    (Running::start(&mut host.command(&[&["logcat", "-v", "raw", "-b", "main"], options].concat())), host)
}

fn log(phone: &Phone, message: impl ToString) {
    phone.model().log(NOTES, 'I', "Probe", &message.to_string());
}

#[test]
fn cuts_and_dropped_readers_lose_and_repeat_nothing() {
    for api in [22, 34] {
        let phone = Phone::builder().api(api).start();
        log(&phone, "ready");
        let (logcat, _host) = follow(&phone, &["-s", "Probe"]);
        logcat.lines_until("ready");
        for round in 0..6 {
            match round % 2 {
                0 => phone.faults().cut_after_sending = Some(5000 + round * 333),
                _ => phone.faults().drop_log_reader = true,
            }
            let written: Vec<_> = (0..500).map(|number| format!("{round}.{number}")).collect();
            written.iter().for_each(|message| log(&phone, message));
            assert_eq!(logcat.lines_until(&written[499]), written, "API {api}");
        }
        assert!(phone.connections() > 3 && phone.count("logcat") > 4);
    }
}

#[test]
fn what_was_overwritten_meanwhile_is_marked_as_a_gap() {
    let phone = Phone::start();
    log(&phone, "before");
    let (logcat, _host) = follow(&phone, &["--json", "-s", "Probe"]);
    logcat.lines_until("before");
    phone.faults().offline = true;
    phone.cut_links();
    eventually("the reader ends", || phone.running().iter().all(|line| !line.starts_with("logcat")));
    log(&phone, "lost");
    phone.shell("logcat -c");
    log(&phone, "after");
    phone.faults().offline = false;
    let [gap, after] = [(); 2].map(|()| logcat.line().parse::<serde_json::Value>().unwrap());
    assert_eq!((&gap["gap"]["to"], &after["message"], &after["level"]), (&after["time"], &json!("after"), &json!("I")));
}

#[test]
fn a_device_that_stays_away_is_an_error() {
    let phone = Phone::start();
    log(&phone, "ready");
    let (mut logcat, _host) = follow(&phone, &["--timeout", "1"]);
    logcat.lines_until("ready");
    phone.faults().offline = true;
    phone.cut_links();
    assert_eq!(logcat.exit_code(), Some(1));
}

#[test]
fn a_package_is_followed_across_restarts_and_a_reinstall_with_no_start_line() {
    for api in [22, 34] {
        let phone = Phone::builder().api(api).start();
        log(&phone, "first");
        // "Start proc" is in the system buffer, which is not read.
        let (logcat, _host) = follow(&phone, &["--package", NOTES]);
        assert_eq!(logcat.line(), "first");
        phone.model().force_stop(NOTES);
        phone.model().log(CRASHER, 'I', "Probe", "another app");
        log(&phone, "restarted");
        assert_eq!(logcat.line(), "restarted", "API {api}");
        phone.shell(&format!("pm uninstall {NOTES}"));
        phone.model().install("com.example.other", Package::new());
        phone.model().install(NOTES, Package::new());
        phone.model().log("com.example.other", 'I', "Probe", "another app");
        log(&phone, "reinstalled");
        assert_eq!(logcat.line(), "reinstalled", "API {api}");
    }
}

#[tokio::test]
async fn the_stream_begins_after_an_old_crash_without_clearing_it() {
    let phone = Phone::start();
    let device = Host::with(phone.serial()).client().only_device().await.unwrap();
    phone.model().crash(NOTES, &Crash::Java("java.lang.Error: old".into()));
    let mut stream = device.logs().follow().await.unwrap();
    phone.model().log_text(Buffer::Crash, 7, 'E', "Probe", "new");
    let Some(Ok(LogEvent::Entry(entry))) = stream.next().await else { panic!("no entry") };
    assert_eq!((entry.pid, &*entry.message), (7, "new"));
    assert_eq!(phone.count("logcat -c"), 0);
}

#[test]
fn a_dump_is_what_the_device_would_print() {
    let phone = Phone::start();
    phone.model().launch(CRASHER);
    let host = Host::with(phone.serial());
    let lines = |text: &str| text.lines().filter(|it| !it.starts_with("-----")).map(String::from).collect::<Vec<_>>();
    for options in ["-d", "-d -b events", "-v brief -t 3", "-v time -d ActivityManager:I *:E", "-d -s Lifecycle"] {
        let words: Vec<_> = ["logcat"].into_iter().chain(options.split(' ')).collect();
        let theirs = phone.shell(&format!("logcat {}", options.replace('*', "\\*"))).stdout;
        assert!(!theirs.is_empty());
        assert_eq!(lines(&host.run(&words).ok()), lines(&String::from_utf8_lossy(&theirs)), "{options}");
    }
    assert_eq!(lines(&host.run(&["logcat", "-v", "raw", "-e", "^onCre.*", "-m", "1"]).ok()).len(), 1);
    host.run(&["logcat", "-c"]).ok();
    assert_eq!(host.run(&["logcat", "-d"]).ok(), "");
    host.run(&["logcat", "--json", "-g"]).fails("ARGS_INVALID");
    host.run(&["logcat", "Tag:X"]).fails("ARGS_INVALID");
}

#[test]
fn a_notice_ahead_of_the_records_falls_back_to_text_and_a_refusal_is_reported() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    log(&phone, "kept");
    phone.reply_times("logcat", 1, Reply { stdout: b"a maker's notice\n".into(), stderr: vec![], status: 0 });
    assert_eq!(host.run(&["logcat", "-d", "-v", "raw", "-s", "Probe"]).ok(), "kept\n");
    phone.reply("logcat", Reply { stdout: vec![], stderr: b"logd is down\n".into(), status: 1 });
    assert_has!(host.run(&["logcat"]).fails("COMMAND_FAILED"), "logd is down");
}
