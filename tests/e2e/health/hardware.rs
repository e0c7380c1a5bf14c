use super::*;

fn set(phone: &Phone, properties: &[(&str, &str)]) {
    properties.iter().for_each(|(key, value)| phone.model().set_property(key, value));
}

#[test]
fn an_update_shows_in_fingerprints() {
    let (mut mcp, phone, host) = start();
    phone.reply("uname", Reply::out("5.10.1\n"));
    set(
        &phone,
        &[("gsm.version.baseband", "g5123b-1-240101-B-7"), ("ro.build.id", "A1"), ("ro.boot.flash.locked", "1")],
    );
    holds(
        mcp.value("adb_firmware_probe", json!({})),
        json!({"baseband/date": "240101", "kernel": "5.10.1", "boot/flashLocked": true, "vbmeta/digest": NOTHING}),
    );
    for tool in ["adb_firmware_diff", "adb_firmware_history", "adb_ota_check", "adb_ota_history"] {
        mcp.fails(tool, json!({}), "BASELINE_NOT_FOUND");
    }
    let first = mcp.value("adb_ota_fingerprint", json!({}))["path"].clone();
    assert_has!(mcp.ok("adb_ota_check", json!({})), "Nothing has changed");
    set(&phone, &[("gsm.version.baseband", "g5123b-1-240202-B-7"), ("ro.build.id", "A2")]);
    assert_has!(mcp.ok("adb_ota_check", json!({})), "The build has changed", "baselines");
    let changes = json!({"changed/0/fields": ["date: 240101 -> 240202"], "changed/1/to": "A2"});
    holds(mcp.value("adb_firmware_diff", json!({"to": "current"})), changes.clone());
    let second = mcp.value("adb_ota_fingerprint", json!({"label": "after"}))["path"].clone();
    holds(mcp.value("adb_firmware_diff", json!({})), changes.clone());
    let named = json!({"device": phone.serial()});
    holds(mcp.value("adb_firmware_history", named), json!({"devices/0/history/1/changed/0/component": "baseband"}));

    phone.reply("getprop", Reply::out(""));
    mcp.fails("adb_firmware_probe", json!({}), "UNSUPPORTED");
    mcp.fails("adb_ota_fingerprint", json!({}), "UNSUPPORTED");
    mcp.fails("adb_profile_detect", json!({}), "UNSUPPORTED");
    let (address, serial) = (phone.serial(), phone.model().property("ro.serialno").to_owned());
    drop((mcp, phone));
    let mut mcp = host.trusting_mcp();
    for tool in ["adb_ota_history", "adb_firmware_history"] {
        holds(mcp.value(tool, json!({"device": address})), json!({"devices/0/serial": serial}));
        assert_has!(mcp.fails(tool, json!({"device": "nobody"}), "BASELINE_NOT_FOUND"), serial);
    }
    holds(mcp.value("adb_firmware_diff", json!({"from": first, "to": second})), changes);
    holds(mcp.value("adb_ota_history", json!({})), json!({"devices/0/history/1/buildChanged": true}));
}

#[test]
fn wireless_chips_are_read_without_their_identifiers() {
    let (mut mcp, phone, _host) = start();
    let wifi = "Wi-Fi is enabled\nmWifiInfo SSID: \"Lab\", BSSID: 02:00:00:00:00:01, MAC: 02:00:00:00:00:02, Supplicant state: COMPLETED, \
                Wi-Fi standard: 11ax, RSSI: -50, Link speed: 866Mbps, Frequency: 5975MHz\nFW Version is: 1.2\n";
    let bluetooth = "Bluetooth Status\n  state: ON\n  address: 02:00:00:00:00:03\n  name: Mine\n\nBonded devices:\n  XX:XX:XX:XX:00:04 [LE] Mine too\n\n\
                     Profile: A2dpService\n  lmp_version: 0x0c\n  le_2m_phy_supported: true\n";
    let location = "last location=Location[gps 51.477,-0.001]\n Capabilities: [MSB MEASUREMENTS ACCUMULATED_DELTA_RANGE(unknown) signalTypes=[\
                    GnssSignalType[Constellation=1, CarrierFrequencyHz=1.57542E9, CodeType=C], \
                    GnssSignalType[Constellation=6, CarrierFrequencyHz=1.17645E9, CodeType=Q]]]\n GNSS Hardware Model Name: Broadcom, BCM4776, ver. 1\n";
    for (service, dump) in
        [("wifi", wifi), ("bluetooth_manager", bluetooth), ("location", location), ("nfc", "mState=on\nmTechMask: 5\n")]
    {
        phone.reply(&format!("dumpsys {service}"), Reply::out(dump));
    }
    phone.reply("pm list features", Reply::out("feature:android.hardware.touchscreen\n"));
    for chip in ["wifi", "bluetooth", "gps"] {
        mcp.fails(&format!("adb_{chip}_firmware"), json!({}), "UNSUPPORTED");
    }
    holds(mcp.value("adb_nfc_firmware", json!({})), json!({"present": false}));

    let features =
        ["wifi", "bluetooth", "location.gps", "nfc", "nfc.ese"].map(|it| format!("feature:android.hardware.{it}\n"));
    phone.reply("pm list features", Reply::out(features.concat()));
    for (chip, expected) in [
        ("wifi", json!({"standard": "Wi-Fi 6E", "bands": ["6 GHz"], "firmware": "1.2", "ssid": "Lab"})),
        (
            "bluetooth",
            json!({"coreVersion": "5.3", "le2mPhy": true, "leCodedPhy": NOTHING, "profiles": ["A2DP"], "bonded": 1}),
        ),
        (
            "nfc",
            json!({"present": true, "secureElements": ["eSE"], "polling": ["NFC-A", "NFC-F"], "hostCardEmulation": false}),
        ),
        (
            "gps",
            json!({"chip": "BCM4776", "constellations": ["GPS", "Galileo"], "dualFrequency": true, "carrierPhase": NOTHING, "msa": false}),
        ),
    ] {
        let value = mcp.value(&format!("adb_{chip}_firmware"), json!({}));
        assert!([":00:0", "Mine", "51.4"].iter().all(|private| !value.to_string().contains(private)), "{value}");
        holds(value, expected);
    }
    holds(mcp.value("adb_wifi_firmware", json!({"includeMac": true})), json!({"mac": "02:00:00:00:00:02"}));
    holds(mcp.value("adb_bluetooth_firmware", json!({"includeIdentifiers": true})), json!({"name": "Mine"}));
    phone.reply("dumpsys nfc", Reply::out("Permission Denial: can't dump nfc\n"));
    mcp.fails("adb_nfc_firmware", json!({}), "PERMISSION_DENIED");
}

#[test]
fn sensors_and_power_rails_are_read() {
    let (mut mcp, phone, _host) = start();
    let dump = "Sensor List:\n0x01) Lux | V | ver: 1 | type: android.sensor.light(5) |\n\ton-change | maxRate=5.00Hz | non-wakeUp |\n\
                Recent Sensor events:\nLux: last 1 events\n\t 1 (ts=1.0, wall=01:00:00.000) 70.00, \n";
    phone.reply("dumpsys sensorservice", Reply::out(dump));
    holds(
        mcp.value("adb_sensor_read", json!({"category": "light"})),
        json!({"sensors/0/last/values": [70.0], "sensors/0/last/unit": "lx", "sensors/0/maxHz": 5.0, "sensors/0/wakeUp": false}),
    );
    holds(mcp.value("adb_sensor_read", json!({"listOnly": true})), json!({"sensors/0/last": NOTHING}));
    mcp.fails("adb_sensor_read", json!({"category": "barometer"}), "UNSUPPORTED");

    mcp.fails("adb_iio_read", json!({}), "ROOT_REQUIRED");
    phone.reply("id", Reply::out("uid=0(root)\n"));
    mcp.fails("adb_iio_read", json!({}), "UNSUPPORTED");
    phone.write_file("/sys/bus/iio/devices/uevent", "");
    let files = "0/name:s2mpg10-odpm 0/enabled_rails:CH0[A]:CPU 0/enabled_rails:CH1[B]:GPU 0/lpf_power:t=5 0/lpf_power:CH0[A],~1000 \
                 0/lpf_power:CH1[B],~3000 0/sampling_rate:125.0 1/name:vadc 1/in_voltage0_raw:10 1/in_voltage0_offset:2 1/in_voltage_scale:0.5";
    let listing: String = files.split(' ').map(|line| format!("iio:device{}\n", line.replace('~', " "))).collect();
    phone.reply("grep -sH", Reply::out(listing));
    holds(
        mcp.value("adb_iio_read", json!({})),
        json!({"devices/0/rails/0": {"name": "B", "subsystem": "GPU", "mw": 3.0, "percent": 75.0}, "devices/0/totalMw": 4.0,
            "devices/1/kind": "adc", "devices/1/channels": [{"name": "voltage0", "value": 6.0, "unit": "mV"}]}),
    );
}

#[test]
fn profiles_are_checked_kept_and_matched() {
    let (mut mcp, phone, host) = start();
    set(&phone, &[("ro.product.device", "panther"), ("ro.board.platform", "gs201")]);
    holds(
        mcp.value("adb_profile_detect", json!({})),
        json!({"matched": "Pixel 7", "profile/chipsetFamily": "shannon", "profile/rootAvailable": false,
            "profile/modemDeviceNodes": NOTHING, "expectedNodes/0": "/dev/umts_router"}),
    );
    for (profile, code) in [
        (json!({"name": "other"}), "ARGS_INVALID"),
        (json!({"sdkLevel": 100}), "ARGS_INVALID"),
        (json!({"dualSim": "yes"}), "ARGS_INVALID"),
        (json!({"modemDeviceNodes": ["/dev/block/sda"]}), "PATH_NOT_ALLOWED"),
        (json!({"notes": "x".repeat(1 << 20)}), "LIMIT_REACHED"),
    ] {
        mcp.fails("adb_profile_save", json!({"name": "my bench", "profile": profile.to_string()}), code);
    }
    let profile = json!({"device": "panther", "quirks": ["slow"], "rack": 4});
    let path = mcp.value("adb_profile_save", json!({"name": "my bench", "profile": profile}))["path"].clone();
    assert_has!(std::fs::read_to_string(path.as_str().unwrap()).unwrap(), "\"rack\": 4");
    mcp.fails("adb_profile_save", json!({"name": "my/bench", "profile": "{}"}), "ARGS_INVALID");
    holds(mcp.value("adb_profile_detect", json!({"save": true})), json!({"profile/quirks": ["slow"]}));
    std::fs::write(host.data().join("device-profiles/cut.json"), "{").unwrap();
    assert_has!(mcp.ok("adb_profile_list", json!({})), "7 profiles", "my bench", "auto-detected", "cut.json");

    // A detected profile that someone edited is theirs.
    let mut edited = mcp.value("adb_profile_detect", json!({}))["profile"].take();
    edited["quirks"] = json!(["edited"]);
    let path = mcp.value("adb_profile_save", json!({"name": edited["name"], "profile": edited}))["path"].take();
    let again = mcp.value("adb_profile_detect", json!({"save": true}));
    assert_ne!(again["savedTo"], path);
    holds(mcp.value("adb_profile_detect", json!({})), json!({"matched": edited["name"], "profile/quirks": ["edited"]}));
}
