//! The toolsets that diagnose and set up a device: devices, logs, performance, settings, network, radio and hardware.

mod devices;
mod hardware;
mod logs;
mod network;
mod performance;
mod radio;
mod settings;

use serde_json::Value;
use simulated_phone::{CRASHER, NOTES, Reply};

use crate::prelude::*;

const NOTHING: Value = Value::Null;

/// A phone that runs the notes app and answers what the simulator does not model.
fn start() -> (Mcp, Phone, Host) {
    let (mcp, phone, host) = serve(Phone::builder());
    phone.model().launch(NOTES);
    phone.reply("dumpsys gfxinfo", Reply::out(include_str!("../../../fixtures/dumpsys-gfxinfo/android-14.txt")));
    phone.reply(
        "dumpsys connectivity",
        Reply::out(include_str!("../../../fixtures/dumpsys-connectivity/android-14.txt")),
    );
    phone.reply("dumpsys cpuinfo", Reply::out(format!("  4% 1/{NOTES}: 3% user\n  2% 2/{NOTES}:sync: 1% user\n")));
    phone.reply("ip addr", Reply::out("3: wlan0: <UP>\n    inet 192.168.1.20/24\n"));
    (mcp, phone, host)
}

fn missing(service: &str) -> Reply {
    Reply::err(format!("Can't find service: {service}\n"), 0)
}

/// Has the value at each JSON pointer.
#[track_caller]
fn holds(value: Value, expected: Value) {
    for (pointer, part) in expected.as_object().unwrap() {
        assert_eq!(value.pointer(&format!("/{pointer}")), Some(part), "{pointer} of {value:#}");
    }
}

#[test]
fn tools_that_only_read_fail_when_the_device_is_gone() {
    let mut mcp = Host::with(format!("127.0.0.1:{}", free_port())).trusting_mcp();
    for tool in
        "device_info getprop runtime_audit device_state device_report patrol_check network snapshot_capture reboot"
            .split(' ')
    {
        mcp.fails(&format!("adb_{tool}"), json!({}), "CONNECT_FAILED");
    }
    holds(mcp.value("adb_health_check", json!({})), json!({"passed": false}));
    holds(
        mcp.value("adb_wait_for", json!({"condition": "device-online", "timeoutMs": 300})),
        json!({"matched": false}),
    );
}

#[tokio::test]
async fn records_of_the_first_release_still_open() {
    use adbwire::{android::*, store::*};
    async fn sample<T: Record>(name: &str) -> T {
        Shelf::open(format!("{}/fixtures/store/{name}.json", env!("CARGO_MANIFEST_DIR")).into()).await.unwrap().content
    }
    assert_eq!(sample::<performance::Baseline>("regression").await.snapshot.memory.unwrap().total_pss_kb, 48_000);
    assert_eq!(sample::<performance::Thermal>("thermal-profile").await.zones.unwrap()[0].celsius, Some(47.5));
    assert_eq!(sample::<settings::State>("snapshot").await.settings[&settings::Namespace::Global]["wifi_on"], "1");
    assert_eq!(sample::<health::Report>("report").await.crash.unwrap().real, 1);
    assert_eq!(sample::<adbwire::android::hardware::Fingerprint>("ota-fingerprint").await.get("release"), Some("14"));
    assert_eq!(sample::<adbwire::android::hardware::Profile>("device-profile").await.other["rack"], 4);
    assert_eq!(sample::<health::Patrol>("patrol").await.verdict, health::Verdict::Attention);
}
