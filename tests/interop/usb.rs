//! The real adbd behind a real Linux USB stack. Each test boots a virtual machine.

use std::{
    net::TcpStream,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    process::Command,
};

use adbwire::{Client, Code, Compression, State};
use futures_util::StreamExt;
use tokio::io::AsyncWriteExt;

use crate::{apart::*, prelude::*};

fn gadget(action: &str) {
    Ran::of(Command::new("usb-gadget").arg(action)).ok();
}

fn with_client(test: impl AsyncFnOnce(&Host, &Client)) {
    let host = discovering();
    let client = host.client().to_builder().discovery(true).transport(adbwire::Transport::Direct).build().unwrap();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        test(&host, &client).await;
        client.close().await;
    });
}

/// A payload that fills its last USB packet needs an empty transfer after it, so every length near one is sent.
async fn sizes_around_the_packet_size_survive(host: &Host, client: &Client, packet: usize) {
    let device = client.only_device().await.unwrap();
    assert_eq!(device.serial(), "usbvm");
    for size in [packet - 1, packet, packet + 1, 40 * packet] {
        let mut sink = device.open(&format!("sink:{size}")).await.unwrap();
        sink.write_all(&noise(size)).await.unwrap();
        tokio::io::copy(&mut sink, &mut tokio::io::sink()).await.unwrap();
        let mut source = device.open(&format!("source:{size}")).await.unwrap();
        assert_eq!(tokio::io::copy(&mut source, &mut tokio::io::sink()).await.unwrap(), size as u64);
        let echoed = device.shell(format!("head -c {} /dev/zero", size - 5)).await.unwrap();
        assert_eq!(echoed.stdout, vec![0; size - 5]);
    }
    let [remote, back] = ["remote", "back"].map(|name| host.home().join(name));
    for size in [0, packet - 16, packet - 9, packet - 8, packet - 7, packet, 2 * packet - 8, 65_536, (1 << 20) + 1] {
        let (sent, path) = (host.write("sent", noise(size)), remote.to_str().unwrap());
        device.push(sent, path).compression(Compression::None).await.unwrap();
        device.pull(path, &back).compression(Compression::None).await.unwrap();
        assert!([&remote, &back].iter().all(|file| std::fs::read(file).unwrap() == noise(size)), "{size} bytes");
    }
}

#[test]
fn super_speed_carries_every_size() {
    in_usb_vm("super", || {
        with_client(async |host, client| sizes_around_the_packet_size_survive(host, client, 1024).await)
    });
}

#[test]
fn high_speed_carries_every_size_and_recovers_from_a_replug_a_halt_and_a_killed_client() {
    in_usb_vm("high", || {
        with_client(async |host, client| {
            sizes_around_the_packet_size_survive(host, client, 512).await;

            let (device, mut lists) = (client.only_device().await.unwrap(), client.watch_devices());
            let mut until = async |states: &[State]| {
                while !lists.next().await.unwrap().unwrap().iter().map(|info| &info.state).eq(states) {}
            };
            until(&[State::Device]).await;
            let running = device.shell("sleep 100").spawn().await.unwrap();
            gadget("unplug");
            assert_eq!(running.output().await.unwrap_err().code(), Code::ConnectionLost);
            until(&[]).await;
            assert_eq!(device.shell("true").await.unwrap_err().code(), Code::DeviceNotFound);
            gadget("plug");
            until(&[State::Device]).await;
            assert_eq!(device.shell("echo back").await.unwrap().text(), "back\n");
            client.close().await;

            // What a client that is killed while sending leaves behind: a header, and no payload.
            Ran::of(python(host, "spoil_usb.py").arg("half-packet")).ok();
            assert_eq!(device.shell("echo cured").await.unwrap().text(), "cured\n");
            client.close().await;

            // A device that is on the bus is listed, however long its adbd is silent.
            let adbd = std::fs::read_to_string("/run/adbd.pid").unwrap();
            let signal = |name| Ran::of(Command::new("sh").args(["-c", &format!("kill -{name} {adbd}")])).ok();
            signal("STOP");
            let states: Vec<_> = client.devices().await.unwrap().iter().map(|info| info.state).collect();
            assert_eq!(states, [State::Offline]);
            signal("CONT");
            until(&[State::Device]).await;
            client.close().await;

            // A halted endpoint, as a transfer error leaves one.
            for endpoint in ["in", "out"] {
                Ran::of(python(host, "spoil_usb.py").args(["halt", endpoint])).ok();
                assert_eq!(device.shell("echo cleared").await.unwrap().text(), "cleared\n", "{endpoint}");
                client.close().await;
            }

            // A client that really is killed, wherever in a packet the signal falls.
            std::fs::write("/run/tmp/pushed", "old").unwrap();
            let big = host.write("big", noise(1 << 20).repeat(48));
            let mut pushing =
                host.command(&["--transport", "direct", "push", big.to_str().unwrap(), "/run/tmp/pushed"]);
            let pushing = Running::start(&mut pushing);
            let has_begun =
                || Ran::of(Command::new("find").args(["/run/tmp", "-path", "*/.adbwire-*", "-size", "+1"])).stdout;
            eventually("the push has begun", || !has_begun().is_empty());
            drop(pushing);
            assert_eq!(device.shell("echo again").await.unwrap().text(), "again\n");
            assert_eq!(std::fs::read("/run/tmp/pushed").unwrap(), b"old");
        })
    });
}

#[test]
fn one_interface_serves_every_program() {
    in_usb_vm("high", || {
        let host = discovering();
        let echo = |mcp: &mut Mcp| assert_has!(mcp.ok("adb_shell", json!({"command": "echo h$((1+1))"})), "h2");
        let is_served = || TcpStream::connect(("127.0.0.1", host.server_port)).is_ok();

        // A user with no udev rule is not told to look for a prompt.
        std::fs::copy(PROGRAM, "/run/adbwire").unwrap();
        std::fs::set_permissions(host.home(), PermissionsExt::from_mode(0o777)).unwrap();
        let denied = Ran::of(host.program("/run/adbwire").args(["--transport", "direct", "devices"]).uid(65534));
        assert_has!(denied.stdout, "usbvm\tno permissions");
        assert_has!(denied.stderr, r#"SUBSYSTEM=="usb", ATTR{idVendor}=="18d1""#);

        // Nor when it is an ADB server that may not open the device. It lists only what it may read, as udev allows.
        Ran::of(Command::new("sh").args(["-c", "chmod 644 /dev/bus/usb/*/*"])).ok();
        Ran::of(adb(&host, &["start-server"]).uid(65534)).ok();
        eventually("it lists the device", || Ran::of(&mut adb(&host, &["devices"])).stdout.contains("no permissions"));
        let listed = host.run(&["devices"]);
        assert_has!(listed.stdout, "usbvm\tno permissions");
        assert_has!(listed.stderr, r#"SUBSYSTEM=="usb", ATTR{idVendor}=="18d1""#);
        Ran::of(&mut adb(&host, &["kill-server"])).ok();

        // A stock server holds the interface.
        Ran::of(&mut adb(&host, &["wait-for-device"])).ok();
        assert_eq!(host.run(&["-d", "shell", "echo hi"]).ok(), "hi\n");
        assert_eq!(host.run(&["devices"]).ok(), "List of devices attached\nusbvm\tdevice\n\n");
        assert_has!(host.run(&["--transport", "direct", "shell", "id"]).fails("USB_BUSY"), "ADB server");
        Ran::of(&mut adb(&host, &["kill-server"])).ok();

        // A command that streams blocks no other.
        let streaming = Running::start(&mut host.command(&["shell", "while echo tick; do sleep 0.2; done"]));
        assert_eq!(streaming.line(), "tick");
        assert_eq!(host.run(&["shell", "echo hi"]).ok(), "hi\n");
        drop(streaming);
        host.run(&["kill-server"]).ok();

        // Two agents, and the second takes over when the first exits.
        let (mut first, mut second) = (host.trusting_mcp(), host.trusting_mcp());
        echo(&mut first);
        echo(&mut second);
        assert_eq!(second.value("adb_devices", json!({}))["devices"][0]["throughServer"], true);
        first.finish();
        echo(&mut second);
        assert_eq!(Ran::of(&mut adb(&host, &["shell", "echo hi"])).ok(), "hi\n");

        // Killing the server frees the port and the interface, and leaves the agent running.
        host.run(&["kill-server"]).ok();
        let mut restricted = host.mcp(&["--read-only"]);
        assert_has!(restricted.ok("adb_devices", json!({})), "usbvm: device, usb");
        assert!(!is_served());
        restricted.finish();
        echo(&mut second);
    });
}
