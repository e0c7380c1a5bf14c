//! The device's programs and kernel files that neither the rig nor the simulated phone has.

use super::NOISE;
use crate::prelude::*;

const IP: &str = r#"case "$*" in
addr) printf '3: wlan0: <UP>\n    inet 192.168.1.20/24\n' ;;
rule) cat /device/rules ;;
neigh) ;;
*) cat /device/routes ;;
esac"#;
const SVC: &str = r#"[ $1 = wifi ] && key=wifi_on || key=mobile_data
[ $2 = enable ] && settings put global $key 1 || settings put global $key 0"#;
/// A shell cannot trap the interrupt that a background job ignores.
const TCPDUMP: &str = r#"import signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
print("tcpdump: listening on any", file=sys.stderr, flush=True)
signal.pause()"#;
const CONTENT: &str =
    "echo 'Row: 0 name=Net, apn=web, type=default, protocol=IP, mcc=001, mnc=01, user=NULL, password=NULL'";

pub(super) fn fill(rig: &Rig, size: Size) {
    let prints = |name: &str, text: String| {
        put(rig, &format!("device/{name}"), text);
        stand_in(rig, name, &format!("exec cat /device/{name}"));
    };
    let processes = size.each(700, |n| format!(" {n} u0_a{n} {}.0 {n}M org.sample.app{n}\n", n % 9));
    prints("top", format!("Tasks: 700 total\n  PID USER [%CPU] RES NAME\n{processes}"));
    prints("ss", size.each(200, |n| format!("tcp ESTAB 0 4 10.0.0.2:{} 10.0.0.1:443 uid:10100 ino:{n}\n", 1024 + n)));
    prints("dmesg", size.each(10_000, |n| format!("[{n}.0] {}: event {n}\n", ["cpif", "usb", "thermal"][n % 3])));
    prints("getenforce", "Enforcing\n".into());
    prints("appops", "No operations.\n".into());
    put(rig, "device/rules", size.each(30, |n| format!("{n}:\tfrom all uidrange 0-99999 lookup net{}\n", n / 6)));
    put(rig, "device/routes", size.each(20, |n| format!("default via 10.0.{n}.1 dev wlan0 table net{n}\n")));
    for (name, script) in
        [("ip", IP), ("svc", SVC), ("content", CONTENT), ("run-as", r#"cd /data/data/$1; shift; exec "$@""#)]
    {
        stand_in(rig, name, script);
    }
    add_recorders(rig, size);
    add_kernel_files(rig, size);
}

/// Each leaves a file about as long as the one of noise.
fn add_recorders(rig: &Rig, size: Size) {
    let padding = size.of(20_000_000);
    let free_box = [&(padding as u32 + 8).to_be_bytes()[..], b"free", &noise(padding)].concat();
    put(rig, "device/video", [free_box, video()].concat());
    put(rig, "device/heap", [&b"JAVA PROFILE 1.0.3\0"[..], &noise(padding), b"\x2c\0\0\0\0\0\0\0\0"].concat());
    let until_stopped = "trap 'kill $!; exit 0' INT; sleep 100 & wait";
    stand_in(rig, "screenrecord", &format!("cp /device/video $3; {until_stopped}"));
    stand_in(rig, "tcpdump", &format!("cp {NOISE} $5; exec /usr/bin/python3 -c '{TCPDUMP}' $5"));
    stand_in(rig, "bugreportz", &format!(r#"[ "$1" = -v ] && echo 1.1 >&2 || echo OK:{NOISE}"#));
    let root = rig.root().to_owned();
    rig.phone().handle("am dumpheap", move |_, words| {
        let file = root.join(&words[words.len() - 1][1..]);
        drop(fs::remove_file(&file));
        Ok(fs::hard_link(root.join("device/heap"), file).is_err().into())
    });
}

fn add_kernel_files(rig: &Rig, size: Size) {
    let set = |folder: &str, files: &[(&str, &str)]| {
        files.iter().for_each(|(name, value)| drop(put(rig, &format!("sys/{folder}/{name}"), format!("{value}\n"))));
    };
    for n in 0..size.of(80) {
        set(&format!("class/thermal/thermal_zone{n}"), &[("type", &format!("zone{n}")), ("temp", "41500")]);
    }
    for n in 0..size.of(8) {
        set(&format!("devices/system/cpu/cpu{n}/cpufreq"), &[("scaling_cur_freq", "1800000")]);
        set(&format!("bus/iio/devices/iio:device{n}"), &[("name", "vadc"), ("in_voltage0_raw", "10")]);
    }
    let gauge = [("status", "Discharging"), ("current_now", "-250000"), ("voltage_now", "4000000")];
    set("class/power_supply/battery", &gauge);
}
