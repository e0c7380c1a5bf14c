//! What a device has beside adbd.

use std::process::Command;

use crate::prelude::*;

/// Gives the device root and a modem, which answers until it is dropped.
pub fn with_modem(rig: &Rig, host: &Host) -> Running {
    rig.phone().model().set_property("ro.board.platform", "gs101");
    rig.phone().model().set_property("gsm.version.baseband", "g5123b-1-240101-B-7");
    stand_in(rig, "su", r#"[ "$4" = id ] && echo "uid=0(root)" || { shift; exec "$@"; }"#);
    put(rig, "data/modem.py", include_str!("clients/modem.py"));
    put(rig, "data/heard", "");
    let modem = Running::start(&mut host.command(&["shell", "/usr/bin/python3 /data/modem.py 2>&1"]));
    assert_eq!(modem.line().trim(), "ready");
    modem
}

/// The device's pairing port, and its address. The keys that it accepts go in `keys`.
pub fn pairing_server(host: &Host, code: &str) -> (Running, String) {
    const LIBRARIES: &str = "/usr/lib/x86_64-linux-gnu/android";
    let program = host.home().join("pairing-server");
    let mut compile = Command::new("cc");
    compile.arg("-I/usr/include/android").arg("-o").arg(&program);
    compile.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rig/pairing-server.c"));
    Ran::of(compile.args(["-L", LIBRARIES, &format!("-Wl,-rpath,{LIBRARIES}"), "-lssl", "-lcrypto"])).ok();
    let server = Running::start(host.program(program).args([code, "keys"]).stderr(std::process::Stdio::null()));
    let address = server.line();
    (server, address)
}
