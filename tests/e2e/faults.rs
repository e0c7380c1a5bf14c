//! A failing device or link gives a coded error with the next step, loses no file, and leaves the server serving.

use crate::prelude::*;

fn still_serves(mcp: &mut Mcp) {
    assert_eq!(mcp.ok("adb_shell", json!({"command": "echo again"})), "exit 0\nstdout:\nagain");
}

#[test]
fn an_untrusted_key_works_as_soon_as_the_prompt_is_accepted() {
    let (mut mcp, phone, _host) = serve(Phone::builder().require_key());
    assert_has!(mcp.fails("adb_shell", json!({"command": "id"}), "DEVICE_UNAUTHORIZED"), "Next: unlock the device");
    assert!(phone.accept_prompt());
    eventually("it is trusted", || !mcp.call("adb_shell", json!({"command": "true"})).is_error);
    assert_eq!(phone.connections(), 1);
}

#[test]
fn a_missing_key_is_made_and_never_replaced() {
    let phone = Phone::builder().require_key().start();
    let host = Host::with(phone.serial());
    std::fs::remove_dir_all(host.home().join(".android")).unwrap();
    let mut mcp = host.trusting_mcp();
    mcp.fails("adb_shell", json!({"command": "id"}), "DEVICE_UNAUTHORIZED");
    let (key, public) = (host.read("../.android/adbkey"), String::from_utf8(host.read(host.public_key())).unwrap());
    assert_eq!(phone.prompt().unwrap().split(' ').next(), public.split(' ').next());
    phone.accept_prompt();
    assert_eq!(host.run(&["shell", "echo hi"]).ok(), "hi\n");
    assert_eq!(host.read("../.android/adbkey"), key);
}

#[test]
fn a_refused_port_is_named() {
    let (mut mcp, _phone, _host) = serve(Phone::builder());
    let address = format!("127.0.0.1:{}", free_port());
    assert_has!(mcp.fails("adb_connect", json!({"host": address}), "CONNECT_FAILED"), address, "Next: nothing listens");
    still_serves(&mut mcp);
}

#[test]
fn a_device_that_goes_silent_is_given_up_on_before_the_timeout() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    still_serves(&mut mcp);
    phone.faults().silent = true;
    assert_has!(mcp.fails("adb_shell", json!({"command": "id", "timeout": 60_000}), "CONNECTION_LOST"), "Next:");
    phone.faults().silent = false;
    still_serves(&mut mcp);
}

#[test]
fn a_malformed_packet_ends_only_that_link() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    let oversized = [*b"WRTE", [1, 0, 0, 0], [1, 0, 0, 0], [0xff; 4], [0; 4], b"WRTE".map(|byte| !byte)].concat();
    for packet in [vec![b'x'; 24], oversized] {
        let call = mcp.begin("adb_shell", json!({"command": "sleep 600"}));
        eventually("it starts", || phone.running().contains(&"sleep 600".into()));
        phone.send_raw(&packet);
        assert_has!(mcp.answer(call).text, "PROTOCOL_ERROR", "Next:");
        eventually("it ends", || phone.running().is_empty());
        still_serves(&mut mcp);
    }
}

#[test]
fn a_link_cut_in_mid_transfer_keeps_the_old_file() {
    for api in [22, 34] {
        let (mut mcp, phone, host) = serve(Phone::builder().api(api));
        phone.write_file("/sdcard/new", noise(1 << 20));
        phone.write_file("/sdcard/old", "old");
        host.write("new", noise(1 << 20));
        host.write("old", "old");

        phone.faults().cut_after_sending = Some(300_000);
        let pull = json!({"remotePath": "/sdcard/new", "localPath": "old", "overwrite": true});
        assert_has!(mcp.fails("adb_pull", pull, "CONNECTION_LOST"), "Next:");
        assert_eq!((host.read("old"), host.project().read_dir().unwrap().count()), (b"old".into(), 2));

        phone.faults().cut_after_receiving = Some(300_000);
        mcp.fails("adb_push", json!({"localPath": "new", "remotePath": "/sdcard/old"}), "CONNECTION_LOST");
        assert_eq!(phone.read_file("/sdcard/old").unwrap(), b"old");
        still_serves(&mut mcp);
        eventually("the copy is removed", || {
            !String::from_utf8_lossy(&phone.shell("ls -a /sdcard/").stdout).contains("adbwire")
        });
    }
}

#[test]
fn a_command_that_was_cut_off_is_a_failure_and_is_not_run_again() {
    for api in [22, 34] {
        let phone = Phone::builder().api(api).start();
        let host = Host::with(phone.serial());
        let mut shell = host.command(&["shell", "sleep 600"]);
        let ran = std::thread::spawn(move || Ran::of(&mut shell));
        eventually("it starts", || phone.count("sleep 600") == 1);
        phone.cut_links();
        ran.join().unwrap().fails("CONNECTION_LOST");
        assert_eq!(phone.count("sleep 600"), 1);
    }
}
