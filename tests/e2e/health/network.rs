use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use super::*;

#[test]
fn networks_and_an_apps_routes_are_read() {
    let (mut mcp, phone, _host) = start();
    phone.reply(
        "dumpsys wifi",
        Reply::out("Wi-Fi is enabled\nmWifiInfo SSID: \"a, b\", BSSID: 0, Supplicant state: COMPLETED, RSSI: -61\n"),
    );
    assert_has!(mcp.ok("adb_network", json!({})), "Online over WIFI", "ssid=a, b", "cellularData: true", "dns.example");
    phone.reply("ip rule", Reply::out("1:\tfrom all uidrange 0-0 lookup wlan0\n2:\tfrom all uidrange 10000-19999 lookup tun0\n3:\tuidrange 0-99999 lookup -x\n"));
    phone.reply("ip route show table tun0", Reply::out("default dev tun0\n"));
    phone.reply("ip -4", Reply::out("default via 192.168.1.1 dev wlan0\n192.168.1.0/24 dev wlan0\n"));
    phone.reply("ip -6", Reply::err("no", 1));
    phone.reply("dumpsys netpolicy", Reply::out("Restrict background: true\n"));
    let expected = json!({
        "tables": {"tun0": ["default dev tun0"]}, "defaultRoutesV4": ["default via 192.168.1.1 dev wlan0"], "defaultRoutesV6": NOTHING,
        "policy": ["Restrict background: true"], "defaultNetwork/dns": ["192.168.1.1", "192.168.1.2"],
    });
    holds(mcp.value("adb_app_route_context", json!({"packageName": NOTES})), expected);
    mcp.fails("adb_app_route_context", json!({"packageName": "no.such"}), "PACKAGE_NOT_FOUND");
}

#[test]
fn sockets_are_filtered_whichever_source_answers() {
    let (mut mcp, phone, _host) = start();
    let listening = json!({"sockets": [{"protocol": "tcp", "local": "127.0.0.1:5037", "remote": "0.0.0.0:0", "state": "LISTEN", "uid": 2000}]});
    phone.reply("cat", Reply::out(""));
    phone.reply("cat /proc/net/tcp", Reply::out(" 0: 0100007F:13AD 00000000:0000 0A 0:0 0:0 0 2000 0 1\n"));
    phone.reply(
        "netstat",
        Reply::out("tcp 0 0 127.0.0.1:5037 0.0.0.0:0 LISTEN 2000 1\nudp 0 0 0.0.0.0:68 0.0.0.0:* 0 1\n"),
    );
    phone.reply(
        "ss",
        Reply::out("tcp LISTEN 0 4 127.0.0.1:5037 0.0.0.0:0 uid:2000 ino:1\nudp UNCONN 0 0 *:68 *:* ino:2\n"),
    );
    for source in ["ss", "netstat", "cat"] {
        holds(mcp.value("adb_network_connections", json!({"protocol": "tcp"})), listening.clone());
        phone.reply(source, Reply::err("Permission denied", 1));
    }
    mcp.fails("adb_network_connections", json!({}), "PERMISSION_DENIED");
}

#[test]
fn a_capture_is_removed_only_after_it_was_fetched() {
    let (mut mcp, phone, _host) = start();
    mcp.fails("adb_tcpdump_start", json!({}), "ROOT_REQUIRED");
    phone.files().as_root = true;
    phone.reply("tcpdump", Reply::err("", 1));
    assert_has!(mcp.fails("adb_tcpdump_start", json!({}), "COMMAND_FAILED"), "exited 1 and gave no reason");
    phone.reply("tcpdump", Reply::err("tcpdump: syntax error in filter expression", 1));
    assert_has!(mcp.fails("adb_tcpdump_start", json!({"filter": "-z; x"}), "COMMAND_FAILED"), "syntax error");
    assert!(phone.calls().iter().any(|words| words.ends_with(&["--".into(), "-z; x".into()])));
    let running = Arc::new(AtomicBool::new(true));
    let is_running = running.clone();
    phone.handle("grep -qsaF", move |_, _| Ok((!is_running.load(Ordering::SeqCst)).into()));
    phone.handle("kill -2", move |_, _| Ok((!running.swap(false, Ordering::SeqCst)).into()));
    phone.handle("tcpdump", |process, words| {
        process.write_file(words[4], b"packets").unwrap();
        process.err("tcpdump: listening on any\n")
    });
    mcp.ok("adb_tcpdump_start", json!({}));
    mcp.fails("adb_tcpdump_start", json!({}), "LIMIT_REACHED");
    phone.reply("chown", Reply::out(""));
    phone.reply_times("chown", 1, Reply::err("I/O error", 1));
    mcp.fails("adb_tcpdump_stop", json!({}), "COMMAND_FAILED");
    assert_eq!(std::fs::read(mcp.value("adb_tcpdump_stop", json!({}))["path"].as_str().unwrap()).unwrap(), b"packets");
    assert_eq!(phone.count("kill -2"), 1);
    mcp.fails("adb_tcpdump_stop", json!({}), "NOT_FOUND");
    mcp.ok("adb_tcpdump_start", json!({}));
    mcp.finish();
    assert!(!phone.shell("ls /data/local/tmp").text().contains("pcap"));
}

#[test]
fn a_missing_watch_is_a_finding_and_a_wrong_one_an_error() {
    let (mut mcp, phone, _host) = start();
    phone.reply("dumpsys bluetooth_manager", Reply::out("Bluetooth Status\n  enabled: true\n"));
    phone.reply(
        "dumpsys activity services",
        Reply::out("  * ServiceRecord{1 u0 com.google.android.gms/.wearable.service.WearableService}\n"),
    );
    phone.reply(
        "dumpsys companiondevice",
        Reply::out("Companion Device Associations: \n  Association{mId=1}\nLast Removed Association:\n  x\n"),
    );
    let issues = ["phone: Play services are missing or disabled", "watch: none is connected"];
    let expected = json!({"issues": issues, "phone/app": true, "phone/associations": 1, "watch": NOTHING});
    holds(mcp.value("adb_wear_datalayer_preflight", json!({"phonePackage": NOTES})), expected);
    mcp.fails("adb_wear_datalayer_preflight", json!({"wearDevice": phone.serial()}), "ARGS_INVALID");
}
