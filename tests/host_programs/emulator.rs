//! The Android emulator cannot be installed from a package, so a script, a console and a phone stand in for it.

use crate::prelude::*;

const EMULATOR: &str = r#"case "$*" in
-list-avds) printf 'INFO    | Storing crashdata in: /tmp/a.db\nPixel_7\nBroken\nPrivate\n' ;;
*Broken*) echo 'PANIC: Cannot find AVD system path'; exit 1 ;;
*) echo $$ "$*" >started; exec sleep 100 ;;
esac"#;

#[test]
fn an_avd_is_started_once_and_only_allowed_ones_are_touched() {
    in_namespace(|| {
        let host = crate::apart::discovering().env("ADBWIRE_ALLOWED_AVDS", "Pixel_7, Broken, Absent");
        script(&host.home().join("Android/Sdk/emulator/emulator"), EMULATOR);
        std::thread::spawn(|| be_emulator(5554, "Private"));
        eventually("it listens", || std::net::TcpStream::connect("127.0.0.1:5554").is_ok());
        let (mut mcp, avd) = (host.trusting_mcp(), |name| json!({"avdName": name}));
        mcp.fails("adb_emulator_start", avd("Private"), "POLICY_BLOCKED");
        mcp.fails("adb_emulator_stop", json!({"device": "emulator-5554"}), "POLICY_BLOCKED");
        mcp.fails("adb_emulator_start", avd("Absent"), "NOT_FOUND");
        assert_has!(mcp.fails("adb_emulator_start", avd("Broken"), "COMMAND_FAILED"), "PANIC");

        let starting =
            mcp.begin("adb_emulator_start", json!({"avdName": "Pixel_7", "headless": true, "coldBoot": true}));
        let started = || std::fs::read_to_string(host.project().join("started")).unwrap_or_default();
        eventually("it is started", || {
            started().ends_with("-avd Pixel_7 -port 5556 -gpu auto -no-window -no-snapshot-load\n")
        });
        let emulator = std::thread::spawn(|| be_emulator(5556, "Pixel_7"));
        assert_eq!(mcp.answer(starting).text, "Pixel_7 is emulator-5556, selected and ready.");
        mcp.ok("adb_shell", json!({"command": "true"}));
        mcp.finish();
        assert!(is_running(started().split(' ').next().unwrap()));

        let mut mcp = host.trusting_mcp();
        assert_has!(mcp.ok("adb_emulator_start", avd("Pixel_7")), "no cold boot");
        assert_has!(
            mcp.ok("adb_avd_list", json!({})),
            "2 AVDs, 1 running",
            "Pixel_7\temulator-5556\tdevice",
            "Broken\t-\tstopped"
        );
        assert_has!(mcp.ok("adb_emulator_stop", json!({})), "Stopped none", "emulator-5556");
        mcp.ok("adb_emulator_stop", avd("Pixel_7"));
        emulator.join().unwrap();
        mcp.fails("adb_emulator_stop", avd("Pixel_7"), "NOT_FOUND");
    });
}
