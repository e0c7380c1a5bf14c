//! Pairing against Android's BoringSSL, mDNS against the zeroconf package, and scans.

use adbwire::{Client, QrPairing};

use crate::{apart::*, prelude::*};

const CODE: &str = "012345";
const GUID: &str = "adb-RIG-pairing";

fn advertise(host: &Host, name: &str, kind: &str, address: &str) -> Running {
    let port = address.rsplit_once(':').unwrap().1;
    let responder = Running::start(python(host, "advertise.py").args([name, &format!("_adb-tls-{kind}._tcp"), port]));
    assert_eq!(responder.line(), "ready");
    responder
}

#[tokio::test]
async fn a_hundred_pairings_out_of_a_hundred_succeed() {
    let host = Host::new();
    let ((_server, address), client) = (pairing_server(&host, CODE), host.client());
    for _ in 0..100 {
        assert_eq!(client.pair(address.parse().ok(), CODE).await.unwrap().guid, GUID);
    }
    let key = std::fs::read_to_string(host.public_key()).unwrap();
    let accepted = || String::from_utf8(host.read("keys")).unwrap().matches(key.split(' ').next().unwrap()).count();
    eventually("the device has stored each key", || accepted() == 100);
}

#[test]
fn a_wrong_code_a_wrong_port_and_blocked_discovery_are_each_named() {
    let (host, rig) = (Host::new(), Rig::builder().auth(Auth::Tls).start());
    let (_server, address) = pairing_server(&host, CODE);
    assert_has!(host.run(&["pair", &address, "543210"]).fails("PAIRING_FAILED"), "wrong pairing code");
    assert_has!(host.run(&["pair", &rig.serial(), CODE]).fails("PAIRING_FAILED"), "does not answer as a pairing port");
    assert_has!(host.run(&["connect", &address]).fails("Next:"), "port");
    let ran = host.run(&["pair", &address, CODE]);
    assert_has!(ran.stderr, "paired, but not connected", "\"IP address & Port\" on its Wireless debugging screen");
    assert_eq!(ran.ok(), format!("Successfully paired to {address} [guid={GUID}]\n"));
    let mut mcp = host.mcp(&[]);
    assert_has!(mcp.ok("adb_pair", json!({"host": address, "code": CODE})), "but not connected");
    assert!(!mcp.finish().contains(CODE));
}

#[test]
fn six_digits_are_enough_and_the_device_is_found_again_after_its_port_changes() {
    in_namespace(|| {
        let (host, start) = (discovering(), || Rig::builder().auth(Auth::Tls).start());
        let ((_server, address), rig) = (pairing_server(&host, CODE), start());
        let _pairing = advertise(&host, "adb-RIG-code", "pairing", &address);
        let _stranger = advertise(&host, "adb-RIG-pairing2", "connect", &address);
        let advert = advertise(&host, GUID, "connect", &rig.serial());
        let serial = format!("{GUID}._adb-tls-connect._tcp");
        assert_eq!(host.mcp(&[]).ok("adb_pair", json!({"code": CODE})), format!("Paired and connected to {serial}"));
        drop(advert);
        assert_eq!(host.run(&["devices"]).ok(), format!("List of devices attached\n{serial}\tdevice\n\n"));

        let moved = start();
        drop(rig);
        let _advert = advertise(&host, &format!("{GUID} (2)"), "connect", &moved.serial());
        host.run(&["shell", "echo hi >/sdcard/moved"]).ok();
        assert!(moved.root().join("sdcard/moved").exists());
        host.run(&["disconnect", &serial]).ok();
        host.run(&["shell", "id"]).fails("NO_DEVICES");
    });
}

#[test]
fn a_device_that_scans_the_qr_code_is_paired() {
    in_namespace(|| {
        let (host, rig, qr) = (discovering(), Rig::builder().auth(Auth::Tls).start(), QrPairing::generate());
        let text = qr.text();
        let (name, password) =
            text.strip_prefix("WIFI:T:ADB;S:").unwrap().trim_end_matches(';').split_once(";P:").unwrap();
        let (_server, address) = pairing_server(&host, password);
        let _adverts = [advertise(&host, name, "pairing", &address), advertise(&host, GUID, "connect", &rig.serial())];
        let client: Client = host.client().to_builder().discovery(true).build().unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let device = client.pair_by_qr(&qr).await.unwrap().device.unwrap();
            assert_eq!(device.shell("echo hi").await.unwrap().text(), "hi\n");
        });
        assert_has!(Running::start(&mut host.command(&["pair"])).line(), "\x1b[30;107m");
    });
}

#[test]
fn a_scan_tries_256_of_a_devices_neighbours_and_says_so() {
    in_namespace(|| {
        let phone = Phone::start();
        let host = Host::with(phone.serial());
        for (count, is_cut) in [(256, false), (257, true)] {
            let neighbour = |n| format!("10.0.{}.{} dev wlan0 lladdr 02:00:00:00:00:01 STALE\n", n / 200, 1 + n % 200);
            phone.reply("ip neigh", simulated_phone::Reply::out((0..count).map(neighbour).collect::<String>()));
            let scan = host.trusting_mcp().value("adb_network_scan", json!({"timeoutMs": 500}));
            assert_eq!(scan["hostsTried"], 256);
            assert_eq!(scan["skipped"].to_string().contains("Only 256 of the device's 257"), is_cut);
        }
    });
}
