//! AT commands, through the real adbd and shell, to a modem that is played on a pseudo-terminal.

use crate::prelude::*;

struct Set {
    mcp: Mcp,
    _modem: Running,
    rig: Rig,
    host: Host,
}

fn set_up() -> Set {
    let rig = Rig::builder().phone(Phone::builder()).start();
    let host = Host::with(rig.serial());
    Set { _modem: with_modem(&rig, &host), mcp: host.trusting_mcp(), rig, host }
}

impl Set {
    fn heard(&self) -> String {
        std::fs::read_to_string(self.rig.root().join("data/heard")).unwrap()
    }
}

#[test]
fn the_port_is_found_and_the_modem_questioned() {
    let mut set = set_up();
    let found = set.mcp.value("adb_at_detect", json!({}));
    assert_eq!((&found["port"], &found["otherNodes"]), (&json!("/dev/umts_router0"), &json!(["/dev/smd7"])));
    assert_eq!(set.heard(), "/dev/umts_router AT\n/dev/umts_router0 AT\n");

    let probe = set.mcp.ok("adb_at_probe", json!({}));
    assert_has!(probe, "Samsung Shannon | IMEI: ***", "+CSQ: 20,99", "+CME ERROR: 10");
    assert!(!set.heard().contains("CGSN") && set.heard().matches("umts_router AT").count() == 1);
    assert_eq!(set.mcp.value("adb_at_probe", json!({"includeImei": true}))["answers"]["imei"], "490154203237518");

    let checked = set.mcp.ok("adb_at_cross_validate", json!({}));
    assert!(
        checked.starts_with("Consistent.") && !checked.contains("SECRET") && !checked.contains("4901"),
        "{checked}"
    );
    set.rig.phone().model().set_property("gsm.version.baseband", "MPSS.9.9");
    assert_has!(set.mcp.ok("adb_at_cross_validate", json!({})), "Mismatch");
    let terse = set.mcp.ok("adb_at_cross_validate", json!({"port": "/dev/smd7"}));
    assert_has!(terse, "Nothing could be compared.", "gave no usable answer");

    let session = json!({"port": "/dev/umts_router1", "includeIdentity": true});
    assert_has!(set.mcp.ok("adb_shannon_session", session), "Ready.", "Samsung Shannon", "IMEI: ***");
    for (port, verdict) in [("/dev/umts_router", "Not ready: handshake"), ("/dev/umts_atc0", "Not ready: port")] {
        assert_has!(set.mcp.ok("adb_shannon_session", json!({"port": port, "timeout": 1000})), verdict);
    }
    let profile = set.mcp.value("adb_profile_detect", json!({}))["profile"].clone();
    assert_eq!(
        (&profile["respondingAtPort"], &profile["modemDeviceNodes"][0]),
        (&found["port"], &json!("/dev/umts_router"))
    );
}

#[test]
fn replies_may_be_split_late_wrong_or_missing() {
    let mut set = set_up();
    let on = |command: &str| json!({"command": command, "port": "/dev/umts_router1"});
    // The first pass makes the port's reads block. Without `stty` they come back empty.
    for (port, stty) in [("/dev/umts_router0", "/usr/bin/stty \"$@\""), ("/dev/umts_router1", "exit 1")] {
        stand_in(&set.rig, "stty", stty);
        let mut send = |command: &str| set.mcp.ok("adb_at_send", json!({"command": command, "port": port}));
        assert_eq!(send("AT+CGMR"), "OK\ng5123b-1-240101-B-7");
        assert_eq!(send("ATI"), "OK\nSamsung Shannon\nIMEI: 490154203237518");
    }
    for (command, code) in [("AT+CPIN?", "+CME ERROR: 10"), ("AT+CSCA?", "+CMS ERROR: 310"), ("AT+NONE?", "ERROR")] {
        assert_eq!(set.mcp.fails("adb_at_send", on(command), "COMMAND_FAILED"), format!("COMMAND_FAILED: {code}"));
    }
    let batch = json!({"commands": ["AT+CSQ", "AT+MUTE?", "AT+CGMM"], "port": "/dev/umts_router0", "timeout": 2000, "delayMs": 0});
    assert_has!(set.mcp.fails("adb_at_batch", batch, "TIMEOUT"), "1 of 3 answered OK", "+CSQ: 20,99", "not sent");
    set.mcp.fails("adb_at_send", json!({"command": "AT", "port": "/dev/umts_router", "timeout": 1000}), "TIMEOUT");

    // Calls at once take turns, and no reader of an earlier call is left to take their replies.
    let calls = ["AT+CGMM", "AT+CSQ"]
        .map(|it| set.mcp.begin("adb_at_send", json!({"command": it, "port": "/dev/umts_router0"})));
    assert_eq!(calls.map(|call| set.mcp.answer(call).text), ["OK\nExynos 5123", "OK\n+CSQ: 20,99"]);

    let call =
        set.mcp.begin("adb_at_send", json!({"command": "AT+MUTE?", "port": "/dev/umts_router0", "timeout": 30_000}));
    eventually("the command is sent", || set.heard().matches("MUTE").count() == 2);
    set.mcp.notify("notifications/cancelled", json!({"requestId": call}));
    let readers = json!({"command": "grep -lx cat /proc/[0-9]*/comm 2>/dev/null | wc -l"});
    eventually("the reader ends", || set.mcp.ok("adb_shell", readers.clone()).trim().ends_with("\n0"));
}

#[test]
fn dangerous_commands_and_strange_ports_get_nothing() {
    let mut set = set_up();
    for command in ["AT+CFUN=0", "ATD123;", "AT+CSQ;+CFUN=1", "AT+EGMR?"] {
        set.mcp.fails("adb_at_send", json!({"command": command}), "POLICY_BLOCKED");
        set.mcp.fails("adb_at_batch", json!({"commands": ["AT", command]}), "POLICY_BLOCKED");
    }
    set.mcp.fails("adb_at_send", json!({"command": "AT\rATD1", "force": true}), "ARGS_INVALID");
    set.mcp.fails("adb_at_send", json!({"command": "AT", "port": "/dev/own"}), "PATH_NOT_ALLOWED");
    set.mcp.ok("adb_shell", json!({"command": ": >/dev/smd0"}));
    set.mcp.fails("adb_at_send", json!({"command": "AT", "port": "/dev/smd0"}), "NOT_FOUND");
    assert_eq!(set.heard(), "");

    let mut mcp = set.host.mcp(&["--toolsets=all", "--allow=all", "--modem-ports=/dev/own"]);
    let quoted = r#"AT+SET="it's $HOME\n""#;
    assert_has!(mcp.ok("adb_at_batch", json!({"commands": [quoted], "force": true})), "1 of 1 answered OK");
    assert_eq!(set.heard(), format!("/dev/own AT\n/dev/own {quoted}\n"));
    set.mcp.ok("adb_shell", json!({"command": "rm /dev/umts_*"}));
    set.mcp.fails("adb_at_detect", json!({}), "UNSUPPORTED");
}
