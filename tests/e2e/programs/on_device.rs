use super::*;

fn on_device() -> Host {
    let host = Host::new().env("ADBWIRE_TRANSPORT", "local");
    with_program(host, "sh", r#"exec /bin/sh "$@""#)
}

#[test]
fn what_makes_no_sense_on_the_phone_or_off_it_is_unsupported() {
    let host = on_device();
    let mut mcp = host.trusting_mcp();
    assert_eq!(mcp.ok("adb_shell", json!({"command": "echo a; echo b >&2; exit 3"})), "exit 3\nstderr:\nb\nstdout:\na");
    assert_has!(mcp.ok("adb_avd_list", json!({})), "adb_qemu_start", "kvm");
    assert_has!(mcp.fails("adb_emulator_start", json!({"avdName": "a"}), "UNSUPPORTED"), "adb_qemu_start");
    mcp.fails("adb_forward", json!({"local": "tcp:0", "remote": "tcp:1"}), "UNSUPPORTED");
    mcp.fails("adb_pair", json!({"code": "123456"}), "UNSUPPORTED");
    for command in ["server", "start-server"] {
        host.run(&[command]).fails("UNSUPPORTED");
    }
    assert_has!(
        mcp.fails("adb_qemu_images", json!({"action": "create", "name": "a"}), "HOST_TOOL_NOT_FOUND"),
        "pkg install"
    );

    let computer = Host::new();
    let mut mcp = computer.trusting_mcp();
    let name = json!({"name": "a"});
    for (tool, arguments) in [
        ("setup", json!({})),
        ("status", json!({})),
        ("images", json!({"action": "list"})),
        ("start", json!({"name": "a", "image": "a"})),
        ("guest_shell", json!({"name": "a", "command": "id"})),
        ("stop", name.clone()),
        ("connect", name.clone()),
        ("disconnect", name),
    ] {
        mcp.fails(&format!("adb_qemu_{tool}"), arguments, "UNSUPPORTED");
    }
}

#[test]
fn a_guest_is_a_device_only_while_it_is_connected() {
    let qemu = r#"[ "$1" = --version ] && exec echo "QEMU version 9.0"; echo '{"status": "running"}'; exec sleep 100"#;
    let img = r#"[ "$1" = --version ] && echo "qemu-img version 9.0" || echo '{"format": "raw", "virtual-size": 1}'"#;
    let (guest, host) = (Phone::builder().api(30).start(), with_program(on_device(), "pkg", "true"));
    let mut mcp = host.mcp(&["--allow", "all", "--structured", "--blocked-commands", "reboot"]);
    mcp.fails("adb_qemu_setup", json!({"install": true}), "VERIFY_FAILED");
    assert_has!(calls(&host), "pkg install -y qemu-system-aarch64-headless qemu-utils");
    let host = with_program(with_program(host, "qemu-system-aarch64", qemu), "qemu-img", img);
    assert_eq!(mcp.value("adb_qemu_setup", json!({"install": true}))["qemu"], "9.0");

    let (name, file) = (json!({"name": "vm"}), host.write("a.img", ""));
    let shell = |command| json!({"name": "vm", "command": command});
    mcp.fails("adb_qemu_connect", name.clone(), "NOT_FOUND");
    let started = mcp.value(
        "adb_qemu_start",
        json!({"name": "vm", "image": file, "kernel": file, "adbPort": guest.address().port()}),
    );
    mcp.fails("adb_qemu_guest_shell", shell("true"), "DEVICE_OFFLINE");
    assert_eq!(mcp.value("adb_qemu_connect", name.clone())["serial"], guest.serial());
    assert_eq!(mcp.value("adb_qemu_guest_shell", shell("getprop ro.build.version.sdk"))["stdout"], "30\n");
    mcp.fails("adb_qemu_guest_shell", shell("reboot"), "POLICY_BLOCKED");
    assert_eq!(mcp.value("adb_qemu_status", json!({}))["vms"][0]["adb"], "connected");
    assert_has!(mcp.ok("adb_devices", json!({})), guest.serial(), "local");
    assert_eq!(mcp.value("adb_qemu_disconnect", name)["disconnected"], true);
    assert!(!mcp.ok("adb_devices", json!({})).contains(&guest.serial()));
    mcp.fails("adb_qemu_disconnect", json!({"name": "other"}), "NOT_FOUND");
    mcp.finish();
    assert!(!is_running(&started["pid"]));
}
