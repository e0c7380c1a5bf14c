//! Runs a test again somewhere that it cannot reach a real device or network, for tests that turn discovery on.

use std::process::Command;

use crate::prelude::*;

pub const INSIDE: &str = "ADB_TEST_IS_APART";
const SET_UP: &str = r#"ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo || exit
for bus in /sys/bus/usb /dev/bus/usb; do [ ! -d $bus ] || mount -t tmpfs none $bus || exit; done
"$@""#;

/// With only loopback and no USB bus. Whatever the test leaves running ends with it.
pub fn in_namespace(test: impl FnOnce()) {
    again(namespace(), test);
}

/// Runs the program that is added to it as [`in_namespace`] runs a test.
pub fn namespace() -> Command {
    let mut command = Command::new("unshare");
    command.args([
        "--map-root-user",
        "--net",
        "--pid",
        "--fork",
        "--kill-child",
        "--mount-proc",
        "sh",
        "-c",
        SET_UP,
        "sh",
    ]);
    command
}

/// In a virtual machine that has adbd on its USB bus.
pub fn in_usb_vm(speed: &str, test: impl FnOnce()) {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rig/usb-vm"));
    command.env("USB_VM_SPEED", speed);
    again(command, test);
}

fn again(mut command: Command, test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let path = std::any::type_name_of_val(&test);
    let name = path.split_once("::").unwrap().1.trim_end_matches("::{{closure}}");
    // Making a key is slow, most of all in a virtual machine.
    let keys = Host::new();
    command.env(KEY_FOLDER, keys.home().join(".android"));
    command.env(INSIDE, "1").arg(std::env::current_exe().unwrap()).args(["--exact", name, "--nocapture"]);
    assert_has!(Ran::of(&mut command).ok(), "1 passed");
}

/// A computer that looks for devices.
pub fn discovering() -> Host {
    assert!(std::env::var_os(INSIDE).is_some(), "discovery is only for tests that run apart");
    Host::new().env("ADBWIRE_NO_DISCOVERY", "0")
}

/// Stock adb, with this computer's key and server port.
pub fn adb(host: &Host, arguments: &[&str]) -> Command {
    let mut command = host.program("/usr/bin/adb");
    command.env("TMPDIR", host.home()).args(arguments);
    command
}
