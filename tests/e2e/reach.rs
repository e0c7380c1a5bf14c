//! Finding, remembering and choosing devices, and restarting adbd.

use std::{io::Write, net::TcpListener};

use adb_proto::packet::{Command, Packet};
use adbwire::{Code, State, Target};
use futures_util::StreamExt;
use simulated_phone::Reply;

use crate::prelude::*;

const ADDRESSES: &str = "2: rmnet0: <UP> mtu 1500\n    inet 10.1.2.3/30 scope global rmnet0\n\
                         3: wlan0: <UP> mtu 1500\n    inet 192.168.1.23/24 brd 192.168.1.255 scope global wlan0\n";

#[test]
fn a_connected_device_is_remembered_until_it_is_disconnected() {
    let (host, phone) = (Host::new(), Phone::start());
    let serial = phone.serial();
    assert_eq!(host.run(&["connect", &serial]).ok(), format!("connected to {serial}\n"));
    assert_eq!(host.run(&["devices"]).ok(), format!("List of devices attached\n{serial}\tdevice\n\n"));
    assert_has!(host.run(&["devices", "-l"]).ok(), " device product:", " transport_id:1\n");
    for selection in [&[][..], &["-e"], &["-t", "1"]] {
        assert_eq!(host.run(&[selection, &["wait-for-device", "shell", "echo", "hi"]].concat()).ok(), "hi\n");
    }
    assert_has!(host.run(&["-d", "get-state"]).fails("NO_DEVICES"), "no devices found");
    assert_eq!(host.run(&["disconnect", "127.0.0.1"]).ok(), "disconnected 127.0.0.1\n");
    host.run(&["get-state"]).fails("NO_DEVICES");
    assert_has!(host.run(&["disconnect", &serial]).fails("DEVICE_NOT_FOUND"), "no such device");
}

#[test]
fn disconnecting_a_port_leaves_the_hosts_others_and_a_host_leaves_none() {
    let (host, phones) = (Host::new(), [Phone::start(), Phone::start()]);
    phones.iter().for_each(|phone| drop(host.run(&["connect", &phone.serial()]).ok()));
    let mut mcp = host.trusting_mcp();
    mcp.fails("adb_disconnect", json!({"host": "127.0.0.1:1"}), "DEVICE_NOT_FOUND");
    assert_has!(mcp.ok("adb_disconnect", json!({"host": "127.0.0.1"})), phones[0].serial(), phones[1].serial());
}

#[test]
fn records_of_the_first_release_are_read_and_a_damaged_file_is_kept() {
    let (host, phone) = (Host::new(), Phone::start());
    let file = host.data().join("devices.json");
    std::fs::create_dir(host.data()).unwrap();
    let sample = include_str!("../../fixtures/store/devices.json").replace("127.0.0.1:5555", &phone.serial());
    std::fs::write(&file, sample).unwrap();
    phone.model().set_property("ro.serialno", "R5CT");
    assert_eq!(host.run(&["get-state"]).ok(), "device\n");
    // Reaching a paired device by its address ends the search for it.
    phone.model().set_property("ro.serialno", "R9XY");
    host.run(&["connect", &phone.serial()]).ok();
    assert!(!std::fs::read_to_string(&file).unwrap().contains("_adb-tls-connect"));
    std::fs::write(&file, "{").unwrap();
    host.run(&["connect", &phone.serial()]).fails("INTEGRITY_FAILED");
    assert_eq!(std::fs::read(&file).unwrap(), b"{");
}

#[test]
fn another_device_at_a_remembered_address_is_not_used() {
    let (host, phone) = (Host::new(), Phone::start());
    host.run(&["connect", &phone.serial()]).ok();
    phone.model().set_property("ro.serialno", "STRANGER");
    assert_has!(host.run(&["shell", "id"]).fails("DEVICE_NOT_FOUND"), "no longer the device");
    host.trusting_mcp().fails("adb_shell", json!({"command": "id", "device": phone.serial()}), "DEVICE_NOT_FOUND");
    assert_eq!(phone.count("id"), 0);
    host.run(&["connect", &phone.serial()]).ok();
    host.run(&["shell", "id"]).ok();
}

#[test]
fn bad_devices_are_listed_with_their_next_step_and_hide_no_good_one() {
    let (host, good, locked, asleep) =
        (Host::new(), Phone::start(), Phone::builder().require_key().start(), Phone::start());
    host.run(&["connect", &good.serial()]).ok();
    host.run(&["connect", &asleep.serial()]).ok();
    host.run(&["connect", &locked.serial()]).fails("DEVICE_UNAUTHORIZED");
    asleep.faults().silent = true;
    let mut mcp = host.trusting_mcp();
    let list = mcp.ok("adb_devices", json!({}));
    assert_has!(
        list,
        "3 devices",
        format!("{}: device, tcp", good.serial()),
        ", product ",
        ", id ",
        "android",
        "accept the debugging prompt"
    );
    assert_has!(list, format!("{}: unauthorized", locked.serial()), format!("{}: offline", asleep.serial()));
    assert_has!(mcp.ok("adb_shell", json!({"command": "echo hi"})), "hi");
    assert!(locked.accept_prompt());
    eventually("it is authorized", || !mcp.ok("adb_devices", json!({})).contains("unauthorized"));
    mcp.fails("adb_shell", json!({"command": "echo hi"}), "MULTIPLE_DEVICES");
}

#[test]
fn an_empty_list_says_where_it_looked() {
    let host = Host::new();
    assert_has!(host.trusting_mcp().ok("adb_devices", json!({})), "No devices. Looked at remembered addresses");
    let doctor = host.run(&["doctor"]);
    assert_eq!(doctor.code, 1);
    assert_has!(doctor.stdout, "ok   key", "FAIL devices", "Next: Looked at");
}

#[test]
fn the_self_test_passes_and_leaves_nothing_behind() {
    for api in [22, 34] {
        let phone = Phone::builder().api(api).start();
        let ran = Host::with(phone.serial()).run(&["doctor", "--device"]);
        assert_eq!(ran.code, 0, "{ran:?}");
        assert_has!(ran.stdout, format!("API {api}"), "1 MiB came back intact", "ok   UI tree");
        eventually("nothing is left", || phone.shell("ls -a /data/local/tmp").text().matches("adbwire").count() == 0);
    }
}

#[test]
fn a_tool_dials_only_what_was_connected_and_a_selection_ends_with_its_device() {
    let (host, phone) = (Host::new(), Phone::start());
    let (mut mcp, shell) = (host.mcp(&["--allow", "adb_shell"]), json!({"command": "id", "device": phone.serial()}));
    mcp.fails("adb_shell", shell.clone(), "DEVICE_NOT_FOUND");
    assert_eq!(phone.connections(), 0);
    // A name may lead anywhere, so the user is asked. This one declines.
    mcp.fails("adb_connect", json!({"host": "phone.invalid"}), "APPROVAL_DENIED");
    assert_has!(mcp.ok("adb_connect", json!({"host": phone.serial(), "select": true})), "Connected to", "device");
    assert_has!(mcp.ok("adb_devices", json!({})), "selected");
    assert_has!(mcp.ok("adb_call", json!({"tool": "adb_disconnect"})), phone.serial());
    mcp.fails("adb_shell", shell, "DEVICE_NOT_FOUND");
    mcp.fails("adb_shell", json!({"command": "id"}), "NO_DEVICES");
    mcp.fails("adb_pair", json!({"code": "12345"}), "ARGS_INVALID");
}

#[tokio::test]
async fn the_stream_of_changes_follows_a_device_that_sleeps_and_wakes() {
    let host = Host::new();
    let phone = Phone::builder().trust(std::fs::read_to_string(host.public_key()).unwrap()).tv().start();
    let client = host.client();
    let mut lists = client.watch_devices();
    let mut next = async || lists.next().await.unwrap().unwrap().iter().map(|info| info.state).collect::<Vec<_>>();
    assert_eq!(next().await, []);
    let device = client.connect(phone.serial().parse().unwrap()).await.unwrap();
    assert_eq!(next().await, [State::Device]);
    phone.faults().offline = true;
    phone.cut_links();
    assert_eq!(next().await, [State::Offline]);
    client.wait_for(&Target::Any, &["disconnect"]).await.unwrap();
    phone.faults().offline = false;
    // The first command after waking works, with the same key and no prompt.
    assert_eq!(device.shell("echo hi").await.unwrap().text(), "hi\n");
    assert_eq!((next().await, phone.prompt()), (vec![State::Device], None));
}

#[tokio::test]
async fn late_packets_of_a_finished_stream_are_not_taken_for_the_next_answer() {
    let phone = Phone::start();
    let device = Host::with(phone.serial()).client().only_device().await.unwrap();
    device.shell("true").await.unwrap();
    let mut running = device.shell("read line; echo $line").stdin().spawn().await.unwrap();
    for stray in [Packet::new(Command::Write, 900, 1, "stale"), Packet::new(Command::Close, 900, 1, "")] {
        phone.send_raw(&[&stray.header()[..], &stray.payload].concat());
    }
    running.take_stdin().unwrap().write(b"fresh\n").await.unwrap();
    assert_eq!((running.output().await.unwrap().text(), phone.connections()), ("fresh\n".into(), 1));
}

#[test]
fn root_unroot_and_reboot_give_the_words_of_adb() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    assert_has!(host.run(&["root"]).fails("UNSUPPORTED"), "cannot run as root in production builds");
    phone.model().set_property("ro.debuggable", "1");
    assert_eq!(host.run(&["root"]).ok(), "restarting adbd as root\n");
    assert_eq!(host.run(&["root"]).ok(), "adbd is already running as root\n");
    assert_eq!(host.run(&["unroot"]).ok(), "restarting adbd as non root\n");
    host.run(&["reboot", "recovery; id"]).fails("ARGS_INVALID");
    assert_eq!(host.run(&["reboot", "recovery"]).ok(), "");
    assert_eq!(phone.services().iter().filter(|it| it.starts_with("reboot")).collect::<Vec<_>>(), ["reboot:recovery"]);
}

#[test]
fn tcpip_gives_the_wifi_address_and_not_the_cellular_one() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    phone.reply("ip addr", Reply::out(ADDRESSES));
    assert_has!(mcp.ok("adb_network_device_ip", json!({})), "192.168.1.23 on wlan0", "no plain TCP port");
    assert_has!(mcp.ok("adb_tcpip", json!({"port": 5600})), "open to the device's network", "192.168.1.23:5600");
    assert_eq!(mcp.value("adb_network_device_ip", json!({}))["tcpPort"], 5600);
}

#[test]
fn a_scan_counts_only_ports_that_answer_as_adbd_and_shows_no_prompt() {
    let (phone, other) = (Phone::builder().require_key().start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let ports = [phone.address().port(), other.local_addr().unwrap().port()];
    std::thread::spawn(move || other.accept().unwrap().0.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n"));
    let host = Host::new();
    let mut mcp = host.trusting_mcp();
    let scan = mcp.value("adb_network_scan", json!({"ipRange": "127.0.0.1", "ports": ports}));
    assert_eq!((&scan["listeners"], phone.prompt()), (&json!([phone.serial()]), None));
    let connected = mcp.ok("adb_network_auto_connect", json!({"ipRange": "127.0.0.1", "port": ports[0]}));
    assert_has!(connected, format!("{}: unauthorized", phone.serial()));
    mcp.fails("adb_network_scan", json!({"ipRange": "tv.invalid"}), "ARGS_INVALID");
}

#[test]
fn a_scan_that_connects_to_nothing_says_so_first_and_is_no_success() {
    let (host, willing, locked) = (Host::new(), Phone::start(), Phone::builder().require_key().start());
    let scan = |range, port: u16| {
        host.run(&["tool", "adb_network_auto_connect", "--ipRange", range, "--port", &port.to_string()])
    };
    for (port, verdict) in [(free_port(), "0 of 0 ADB listeners"), (locked.address().port(), "0 of 1 ADB listener")] {
        let ran = scan("127.0.0.1", port);
        assert!(ran.code != 0 && ran.stdout.starts_with(&format!("Connected to {verdict}")), "{ran:?}");
    }
    scan("127.0.0.9-1", free_port()).fails("ARGS_INVALID");
    assert_has!(scan("127.0.0.1", willing.address().port()).ok(), "Connected to 1 of 1", willing.serial());
}

#[tokio::test]
async fn a_device_that_is_no_emulator_has_no_console() {
    let phone = Phone::start();
    let device = Host::with(phone.serial()).client().only_device().await.unwrap();
    assert_eq!(device.emulator_console("avd name").await.unwrap_err().code(), Code::Unsupported);
}

#[test]
fn waiting_for_an_address_lasts_until_the_device_is_up() {
    let phone = Phone::start();
    phone.faults().offline = true;
    let host = Host::with(phone.serial());
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| host.run(&["wait-for-device", "get-state"]));
        eventually("it has tried twice", || phone.connections() > 1 || waiting.is_finished());
        assert!(!waiting.is_finished());
        phone.faults().offline = false;
        assert_eq!(waiting.join().unwrap().ok(), "device\n");
    });
}

#[test]
fn a_device_that_is_not_meant_is_not_waited_for() {
    let (phone, away) = (Phone::start(), Phone::start());
    let host = Host::with(phone.serial());
    host.run(&["connect", &away.serial()]).ok();
    away.faults().offline = true;
    let before = away.connections();
    host.run(&["wait-for-device"]).ok();
    host.run(&["-d", "get-state"]).fails("NO_DEVICES");
    assert_has!(host.run(&["tool", "adb_emulator_stop"]).ok(), "Stopped none");
    assert_eq!(away.connections(), before);
}
