//! Stock adb and adbutils through our server, and ourselves through a stock one.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
};

use crate::{apart::*, prelude::*};

fn stock(host: &Host, arguments: &[&str]) -> Ran {
    Ran::of(&mut adb(host, arguments))
}

/// A forward into a reverse, made with `run`, carries a megabyte to the device and back to this computer.
fn a_round_trip_works(run: impl Fn(&[&str]) -> Ran) {
    let far_end = TcpListener::bind("127.0.0.1:0").unwrap();
    let target = format!("tcp:{}", far_end.local_addr().unwrap().port());
    assert_eq!(run(&["reverse", "tcp:7000", &target]).ok(), "7000\n");
    let port = run(&["forward", "tcp:0", "tcp:7000"]).ok();
    assert_has!(run(&["reverse", "--list"]).ok(), format!(" tcp:7000 {target}\n"));
    assert_has!(run(&["forward", "--list"]).ok(), format!(" tcp:{} tcp:7000\n", port.trim()));
    let mut near = TcpStream::connect(format!("127.0.0.1:{}", port.trim())).unwrap();
    let mut far = far_end.accept().unwrap().0;
    // As scrcpy does, which goes on using the connection.
    run(&["reverse", "--remove", "tcp:7000"]).ok();
    run(&["forward", "--remove-all"]).ok();
    assert_eq!(run(&["forward", "--list"]).ok() + &run(&["reverse", "--list"]).ok(), "\n\n");
    std::thread::spawn(move || near.write_all(&noise(1 << 20)));
    let mut arrived = Vec::new();
    far.read_to_end(&mut arrived).unwrap();
    assert!(arrived == noise(1 << 20), "{} bytes arrived", arrived.len());
}

#[test]
fn stock_adb_works_through_our_server() {
    in_namespace(|| {
        let host = discovering();
        let rig = Rig::builder().auth(Auth::Key(host.public_key())).start();
        let (serial, adb_says) = (&*rig.serial(), |arguments: &[&str]| stock(&host, arguments).ok());
        host.run(&["start-server"]).ok();
        stock(&host, &["shell", "id"]).fails("no devices/emulators found");
        let tracker = Running::start(&mut adb(&host, &["track-devices"]));
        let waiter = Running::start(&mut adb(&host, &["wait-for-device", "shell", "echo here"]));
        assert_eq!(adb_says(&["connect", serial]), format!("connected to {serial}\n"));
        assert_eq!(waiter.line(), "here");
        assert_has!(tracker.line(), format!("{serial}\tdevice"));
        assert_eq!(adb_says(&["connect", serial]), format!("already connected to {serial}\n"));
        assert_has!(adb_says(&["devices", "-l"]), "device product:rig model:Rig device:rig transport_id:1");
        assert_eq!(
            adb_says(&["-t", "1", "get-state"]) + &adb_says(&["-e", "get-serialno"]),
            format!("device\n{serial}\n")
        );
        assert_eq!(adb_says(&["-s", "model:Rig", "exec-out", "echo hi"]), "hi\n");
        stock(&host, &["-s", "nobody", "shell", "id"]).fails("device 'nobody' not found");
        let ran = stock(&host, &["shell", "echo out; echo err >&2; exit 3"]);
        assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (3, "out\n", "err\n"));
        host.write("sent", noise(5 << 20));
        adb_says(&["push", "sent", "/sdcard/file"]);
        adb_says(&["pull", "/sdcard/file", "back"]);
        assert!(host.read("back") == noise(5 << 20));
        a_round_trip_works(|arguments| stock(&host, arguments));
        Ran::of(python(&host, "through_adbutils.py").args([&host.server_port.to_string(), serial])).ok();
        adb_says(&["disconnect"]);
        adb_says(&["-s", serial, "wait-for-disconnect"]);
        // Stock adb never found it necessary to replace the server with its own.
        assert_has!(adb_says(&["mdns", "check"]), "adbwire");
        adb_says(&["kill-server"]);
        eventually("the port is free", || TcpStream::connect(("127.0.0.1", host.server_port)).is_err());
    });
}

#[test]
fn stock_adb_sees_root_come_back_and_names_an_unauthorized_device() {
    in_namespace(|| {
        let (host, phone, locked) = (discovering(), Phone::start(), Phone::builder().require_key().start());
        phone.model().set_property("ro.debuggable", "1");
        host.run(&["start-server"]).ok();
        host.run(&["connect", &phone.serial()]).ok();
        assert_eq!(stock(&host, &["root"]).ok(), "restarting adbd as root\n");
        assert_has!(stock(&host, &["shell", "id"]).ok(), "uid=0(");
        assert_has!(stock(&host, &["connect", &locked.serial()]).stdout, "failed to authenticate");
        stock(&host, &["-s", &locked.serial(), "shell", "id"]).fails("device unauthorized.");
    });
}

#[test]
fn a_stock_servers_devices_are_used_through_it_and_it_is_left_running() {
    in_namespace(|| {
        let (theirs, ours) = (discovering(), discovering());
        std::fs::remove_dir_all(ours.home().join(".android")).unwrap();
        // Only the server's key is trusted, so whatever works here has gone through it.
        let rig = Rig::builder().auth(Auth::Key(theirs.public_key())).phone(Phone::builder()).start();
        stock(&theirs, &["connect", &rig.serial()]).ok();
        let ours = ours.env("ADB_SERVER_SOCKET", format!("tcp:127.0.0.1:{}", theirs.server_port));
        for command in [&["devices"][..], &["devices", "-l"], &["get-state"], &["get-serialno"]] {
            assert_eq!(ours.run(command).ok(), stock(&theirs, command).ok());
        }
        assert_has!(ours.run(&["doctor", "--device"]).ok(), "through the server", "ok   forward and reverse");
        a_round_trip_works(|arguments| ours.run(arguments));
        let mut mcp = ours.trusting_mcp();
        assert_has!(mcp.ok("adb_shell", json!({"command": "id"})), "uid=2000");
        stock(&theirs, &["disconnect"]).ok();
        eventually("it is gone", || mcp.ok("adb_devices", json!({})).starts_with("No devices"));
        stock(&theirs, &["connect", &rig.serial()]).ok();
        assert_has!(mcp.ok("adb_shell", json!({"command": "id"})), "uid=2000");
        ours.run(&["--transport", "direct", "-s", &rig.serial(), "shell", "id"]).fails("DEVICE_UNAUTHORIZED");
    });
}

#[test]
fn the_tests_against_adbd_also_pass_through_a_stock_server() {
    in_namespace(|| {
        let host = discovering();
        stock(&host, &["start-server"]).ok();
        let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
        // The server has one key, so no client of it can be a stranger to the device.
        tests
            .args(["adbd::", "--test-threads=1", "--skip", "does_not_trust"])
            .env(THROUGH_SERVER, format!("tcp:{}", host.server_port));
        assert_has!(Ran::of(&mut tests).ok(), "main_job_over_tls ... ok");
        assert_has!(stock(&host, &["devices"]).ok(), "127.0.0.1:");
    });
}

#[test]
fn a_stock_server_is_asked_again_when_its_handshake_breaks() {
    in_namespace(|| {
        let (host, rig) = (discovering(), Rig::builder().auth(Auth::Tls).start());
        stock(&host, &["start-server"]).ok();
        let (front, adbd) = (TcpListener::bind("127.0.0.1:7000").unwrap(), rig.serial());
        std::thread::spawn(move || {
            let mut callers = front.incoming().map(Result::unwrap);
            callers.by_ref().take(2).for_each(|mut caller| drop(caller.read(&mut [0; 4096])));
            for near in callers {
                let far = TcpStream::connect(&adbd).unwrap();
                for (mut from, mut to) in [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)] {
                    std::thread::spawn(move || {
                        let _ended = std::io::copy(&mut from, &mut to);
                        to.shutdown(std::net::Shutdown::Both)
                    });
                }
            }
        });
        host.run(&["--transport", "server", "connect", "127.0.0.1:7000"]).ok();
        assert_eq!(stock(&host, &["shell", "echo hi"]).ok(), "hi\n");
    });
}

#[test]
fn the_self_test_passes_on_the_real_adbd() {
    let rig = Rig::builder().phone(Phone::builder()).start();
    assert_has!(Host::with(rig.serial()).run(&["doctor", "--device"]).ok(), "ok   forward and reverse");
}

#[test]
fn an_emulator_is_found_beside_a_port_that_never_answers_and_its_console_gets_the_token() {
    in_namespace(|| {
        let host = discovering().env("WSL_DISTRO_NAME", "Debian");
        let looked = host.run(&["devices"]).stderr;
        assert_has!(looked, "Looked at USB", "emulator ports 5555-5585", "ADB_SERVER_SOCKET=");
        assert_eq!(looked.contains("cannot list USB"), !std::path::Path::new("/sys/bus/usb/devices").exists());
        let (_rig, _silent) = (Rig::builder().port(5555).start(), TcpListener::bind("127.0.0.1:5557").unwrap());
        assert_eq!(host.run(&["devices"]).ok(), "List of devices attached\nemulator-5554\tdevice\n\n");
        std::fs::write(host.home().join(".emulator_console_auth_token"), "secret\n").unwrap();
        let console = TcpListener::bind("127.0.0.1:5554").unwrap();
        std::thread::spawn(move || {
            for socket in console.incoming().map(Result::unwrap) {
                let say = |text: &str| (&socket).write_all(text.as_bytes()).unwrap();
                say("Android Console: Authentication required\r\nOK\r\n");
                BufReader::new(&socket).lines().map_while(Result::ok).for_each(|line| match &*line {
                    "auth secret" => say("Android Console: type 'help' for a list of commands\r\nOK\r\n"),
                    "avd name" => say("Pixel_8\r\nOK\r\n"),
                    _ => say("KO: unknown command, try 'help'\r\n"),
                });
            }
        });
        assert_eq!(host.run(&["-s", "emulator-5554", "emu", "avd", "name"]).ok(), "Pixel_8\nOK\n");
        assert_has!(host.run(&["-s", "emulator-5554", "emu", "fly"]).fails("COMMAND_FAILED"), "KO: unknown command");
        host.run(&["connect", "127.0.0.1"]).ok();
        assert_eq!(host.run(&["devices"]).ok(), "List of devices attached\n127.0.0.1:5555\tdevice\n\n");
    });
}
