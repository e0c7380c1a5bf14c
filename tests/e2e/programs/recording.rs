use std::time::Duration;

use simulated_phone::Reply;

use super::*;

/// As Android's, it finishes its file at its limit or on a signal.
fn records(phone: &Phone, content: Vec<u8>) {
    phone.handle("screenrecord", move |process, words| {
        let [.., seconds, file] = words else { panic!("{words:?}") };
        drop(process.sleep(Duration::from_secs(seconds.parse().unwrap())));
        process.write_file(file, &content).unwrap();
        Ok(0)
    });
}

#[test]
fn a_recording_is_saved_whether_it_is_stopped_runs_out_or_is_left() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    records(&phone, video());
    mcp.fails("adb_screenrecord_stop", json!({}), "NOT_FOUND");
    for seconds in [60, 2] {
        mcp.ok("adb_screenrecord_start", json!({"maxDuration": seconds}));
        mcp.fails("adb_screenrecord_start", json!({}), "LIMIT_REACHED");
        eventually("the short one runs out", || {
            seconds == 60 || phone.running().iter().all(|it| !it.contains("screenrecord"))
        });
        // Its exit is on the link before this answer.
        mcp.ok("adb_shell", json!({"command": "sleep 0.1"}));
        let Answer { value: saved, text, .. } = mcp.call("adb_screenrecord_stop", json!({})).ok();
        assert_eq!(text.contains("already ended"), seconds == 2, "{text}");
        assert_eq!(
            (&saved["durationMs"], std::fs::read(saved["path"].as_str().unwrap()).unwrap()),
            (&json!(2500), video())
        );
    }
    mcp.ok("adb_screenrecord_start", json!({}));
    assert_has!(mcp.finish(), "saved the recording");
    assert_has!(host.run(&["tool", "adb_screenrecord_start", "--maxDuration", "2"]).ok(), "Saved 2.5 s");
    assert_eq!((phone.count("kill -2"), phone.shell("ls /data/local/tmp").stdout), (2, vec![]));
}

#[test]
fn a_recording_that_failed_is_never_called_saved() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    records(&phone, Vec::new());
    mcp.ok("adb_screenrecord_start", json!({}));
    assert_has!(mcp.fails("adb_screenrecord_stop", json!({}), "INTEGRITY_FAILED"), "empty");
    records(&phone, video()[..12].into());
    mcp.ok("adb_screenrecord_start", json!({}));
    assert_has!(mcp.fails("adb_screenrecord_stop", json!({}), "INTEGRITY_FAILED"), "has no index");
    phone.reply(
        "screenrecord",
        Reply { stderr: "ERROR: unable to create video/avc codec".into(), status: 1, ..Reply::default() },
    );
    assert_has!(mcp.fails("adb_screenrecord_start", json!({}), "COMMAND_FAILED"), "video/avc");
    phone
        .reply("screenrecord", Reply { stderr: "sh: screenrecord: not found".into(), status: 127, ..Reply::default() });
    let error = mcp.call("adb_screenrecord_start", json!({})).value;
    assert_eq!(
        json!([error["code"], error["platform"], error["missing_capability"]]),
        json!(["UNSUPPORTED", "android", "screenrecord"])
    );
}

const SCRCPY: &str = r#"case "$*" in
--version) echo 'scrcpy 3.3 <https://github.com/Genymobile/scrcpy>'; exit ;;
--help) echo '--video-bit-rate=value --no-playback --no-window'; exit ;;
*fps=7*) echo 'ERROR: Server connection failed' >&2; exit 1 ;;
esac
for file; do :; done
"$ADB" -s "$2" shell getprop ro.build.version.sdk >sdk
trap 'echo finished >"$file"; exit 0' TERM
echo 'INFO: Recording started'
sleep 100 & wait"#;

#[test]
fn a_mirror_uses_us_as_its_adb_and_gets_to_finish_its_file() {
    let phone = Phone::builder().api(33).start();
    let host = with_program(Host::with(phone.serial()), "scrcpy", SCRCPY);
    let mut mcp = host.trusting_mcp();
    mcp.fails("adb_mirror_start", json!({"headless": true}), "ARGS_INVALID");
    mcp.fails("adb_mirror_start", json!({"record": "../a.mp4"}), "PATH_NOT_ALLOWED");
    assert_has!(mcp.fails("adb_mirror_start", json!({"maxFps": 7}), "COMMAND_FAILED"), "Server connection failed");
    mcp.fails("adb_mirror_stop", json!({"device": phone.serial()}), "NOT_FOUND");

    mcp.ok("adb_mirror_start", json!({"headless": true, "record": "a.mp4"}));
    mcp.fails("adb_mirror_start", json!({}), "LIMIT_REACHED");
    eventually("it has asked the device", || host.read("sdk") == b"33\n");
    assert_has!(calls(&host), "--video-bit-rate=4M --no-playback --no-window --stay-awake");
    let status = mcp.value("adb_mirror_status", json!({}));
    assert_eq!((&status["version"], &status["mirrors"][0]["device"]), (&json!("3.3"), &json!(phone.serial())));
    assert_eq!(mcp.value("adb_mirror_stop", json!({}))["stopped"][0]["bytes"], 9);
    assert_has!(mcp.fails("adb_mirror_start", json!({"record": "a.mp4"}), "ARGS_INVALID"), "left alone");

    let pid = mcp.value("adb_mirror_start", json!({"record": "b.mp4"}))["pid"].take();
    mcp.finish();
    assert!(host.read("b.mp4") == b"finished\n" && !is_running(pid));
}
