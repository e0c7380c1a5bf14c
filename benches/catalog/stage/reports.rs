//! What `dumpsys` and `pm` say where the simulated phone has no model, at a phone's length.

use std::path::Path;

use simulated_phone::Reply;

use super::BIG_APP;
use crate::prelude::*;

/// A service, the lines that are read, and the usual kilobytes of all the rest.
const REPORTS: &[(&str, &str, usize)] = &[
    ("batterystats", "  Estimated power use (mAh):\n    UID u0a101: 12.5\n", 500),
    ("bluetooth_manager", "Bluetooth Status\n  enabled: true\n  state: ON\n", 50),
    ("carrier_config", "Phone Id = 0\n  mConfigFromDefaultApp : \n    volte = true\n", 50),
    ("companiondevice", "Companion Device Associations: \n  Association{mId=1}\n", 1),
    ("connectivity", include_str!("../../../fixtures/dumpsys-connectivity/android-14.txt"), 50),
    ("cpuinfo", "  4% 1/com.example.notes: 3% user\n", 15),
    ("gfxinfo", include_str!("../../../fixtures/dumpsys-gfxinfo/android-14.txt"), 150),
    ("location", " GNSS Hardware Model Name: Sample, S1, ver. 1\n", 50),
    ("meminfo", include_str!("../../../fixtures/dumpsys-meminfo/android-14.txt"), 5),
    ("netpolicy", "Restrict background: true\n", 15),
    ("nfc", "mState=on\nmTechMask: 5\n", 5),
    (
        "telephony.registry",
        "last known state:\n  Phone Id=0\n    mCallState=0\n    mServiceState={mVoiceRegState=0(IN_SERVICE), mDataRegState=0(IN_SERVICE)}\n    mSignalStrength=SignalStrength:{mLte=CellSignalStrengthLte: rssi=-69 rsrp=-94 level=3}\n    mCellInfo=[CellInfoLte:{mRegistered=YES CellIdentityLte:{ mCi=7 mPci=352 mEarfcn=100} CellSignalStrengthLte: rssi=-69 rsrp=-94 level=3}]\n",
        50,
    ),
    (
        "wifi",
        "Wi-Fi is enabled\nmWifiInfo SSID: \"Lab\", Supplicant state: COMPLETED, RSSI: -50, Frequency: 5180MHz\n",
        400,
    ),
];

pub(super) fn fill(phone: &Phone, size: Size) {
    let say = |words: &str, text: String| phone.reply(words, Reply::out(text));
    for (service, lines, kilobytes) in REPORTS {
        say(&format!("dumpsys {service}"), format!("{lines}{}", bulk(service, size.of(kilobytes * 1000))));
    }
    say("dumpsys long", bulk("activity", size.pick(500_000, 50_000_000)));
    say("dumpsys activity services", "  * ServiceRecord{1 u0 com.google.android.gms/.WearableService}\n".into());
    say("dumpsys sensorservice", sensors(size));
    say(&format!("dumpsys package {BIG_APP}"), big_app(size));

    let features = ["touchscreen", "telephony", "wifi", "bluetooth", "location.gps", "nfc"];
    say("pm list features", features.map(|it| format!("feature:android.hardware.{it}\n")).concat());
    say("pm list packages --apex-only", size.each(40, |n| format!("package:com.android.module{n} versionCode:{n}\n")));
    say("cmd clipboard", size.each(1000, |_| "a".into()));
    say("cmd clipboard help", "get-text\nset-text\n".into());
    for words in ["pm grant", "pm revoke"] {
        say(words, String::new());
    }
    for (words, setting) in [("cmd connectivity", "global/airplane_mode_on"), ("cmd location", "secure/location_mode")]
    {
        phone.handle(words, move |process, words| match *words.last().unwrap() {
            "airplane-mode" => process.line("disabled"),
            verb => {
                let value = u8::from(["enable", "true"].contains(&verb));
                process.model().settings.insert(setting.into(), value.to_string());
                Ok(0)
            }
        });
    }
}

/// About so many bytes: copies of the longest real report where `ADBWIRE_CORPUS` has one, or else lines of history.
fn bulk(service: &str, bytes: usize) -> String {
    let real = std::env::var_os("ADBWIRE_CORPUS").and_then(|corpus| {
        let reports = Path::new(&corpus).join(format!("dumpsys-{service}")).read_dir().ok()?;
        reports.flatten().filter_map(|file| fs::read_to_string(file.path()).ok()).max_by_key(String::len)
    });
    let history = || {
        let line = |n| format!("    rec[{n}]: time=01-04 10:00:00.000 processed=Connected what=CMD_POLL {n} 0\n");
        format!("History:\n{}", (0..12).map(line).collect::<String>())
    };
    let piece = real.unwrap_or_else(history);
    piece.repeat(bytes.div_ceil(piece.len()))
}

fn sensors(size: Size) -> String {
    let list = size.each(40, |n| {
        format!("{n:#x}) Lux {n} | V | ver: 1 | type: android.sensor.light(5) |\n\ton-change | maxRate=5.00Hz | non-wakeUp |\n")
    });
    let readings = "\t 1 (ts=1.0, wall=01:00:00.000) 70.00, \n".repeat(50);
    let events = size.each(40, |n| format!("Lux {n}: last 50 events\n{readings}"));
    format!("Sensor List:\n{list}Recent Sensor events:\n{events}")
}

fn big_app(size: Size) -> String {
    let filters = size.each(100, |n| {
        format!(
            "      org.sample.ACTION_{n}:\n        41d7c2e {BIG_APP}/.Screen{n} filter 8b3f{n}\n          \
             Action: \"org.sample.ACTION_{n}\"\n          Category: \"android.intent.category.DEFAULT\"\n"
        )
    });
    let requested = size.each(60, |n| format!("      org.sample.permission.P{n}\n"));
    let granted = size.each(60, |n| format!("        org.sample.permission.P{n}: granted={}, flags=[ ]\n", n % 2 == 0));
    format!(
        "Activity Resolver Table:\n  Non-Data Actions:\n{filters}\nPackages:\n  Package [{BIG_APP}] (6f2e1d0):\n    \
         appId=10999\n    versionCode=1 targetSdk=34\n    versionName=1.0\n    flags=[ DEBUGGABLE HAS_CODE ]\n    \
         dataDir=/data/data/{BIG_APP}\n    requested permissions:\n{requested}    \
         User 0: installed=true hidden=false stopped=false enabled=0\n      runtime permissions:\n{granted}"
    )
}
