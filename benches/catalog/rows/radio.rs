//! The toolsets `radio` and `hardware`.

use adbwire::android::hardware::{Fingerprint, Profile, SensorKind};

use super::*;

pub fn radio(stage: &Stage) {
    let (cellular, all) = (stage.device.cellular(), || json!({"session": "all"}));
    for tool in ["adb_telephony", "adb_cell_identity", "adb_signal_detail", "adb_neighboring_cells"] {
        stage.tool(tool, none()).library(async || cellular.slots().await);
    }
    stage.tool("adb_baseband_info", none()).library(async || cellular.baseband(false).await);
    stage.tool("adb_carrier_config", none()).library(async || cellular.carrier().await);
    stage.tool("adb_modem_logs", none()).library(async || cellular.logs(200, None).await);
    stage.tool("adb_ril_start", none()).after("adb_ril_stop", all()).in_one_process().run();
    stage.poll_and_stop("adb_ril", simulated_phone::Buffer::Radio, "maxMessages");

    let (modem, port, wait) = (cellular.modem(), "/dev/umts_router0", Duration::from_secs(5));
    let send = async |count| {
        let (mut port, command) = (modem.open(Some(port)).await?, "AT+CSQ".parse()?);
        for _ in 0..count {
            port.send(&command, wait).await?;
        }
        Ok(())
    };
    stage.tool("adb_at_detect", none()).library(async || modem.detect().await);
    stage
        .tool("adb_shannon_session", json!({"port": port}))
        .library(async || modem.shannon_preflight(Some(port), wait, false).await);
    stage.tool("adb_at_send", json!({"command": "AT+CSQ", "port": port})).library(async || send(1).await);
    let commands = vec!["AT+CSQ"; stage.size.of(5)];
    stage
        .tool("adb_at_batch", json!({"commands": commands, "port": port, "delayMs": 0}))
        .library(async || send(commands.len()).await);
    stage
        .tool("adb_at_probe", json!({"port": port}))
        .library(async || modem.open(Some(port)).await?.probe(false).await);
    stage
        .tool("adb_at_cross_validate", json!({"port": port}))
        .library(async || modem.cross_check(Some(port), wait).await);
}

pub fn hardware(stage: &Stage) {
    let (hardware, store) = (stage.device.hardware(), stage.client.store());
    let (fingerprints, serial) =
        (store.shelf::<Fingerprint>(), stage.rig.phone().model().property("ro.serialno").to_owned());
    let many = |mcp: &mut Mcp| stage.multiply(&mcp.value("adb_ota_fingerprint", none())["path"]);
    stage.tool("adb_firmware_probe", none()).library(async || hardware.firmware().await);
    stage
        .tool("adb_ota_fingerprint", none())
        .library(async || fingerprints.add("a", Some(&serial), hardware.fingerprint().await?).await);
    for (tool, arguments) in [("adb_firmware_diff", json!({"to": "current"})), ("adb_ota_check", none())] {
        stage.tool(tool, arguments).once(many).library(async || {
            let old = fingerprints.newest(&serial, |_| true).await?.unwrap().content;
            Ok(old.compare(&hardware.fingerprint().await?))
        });
    }
    for tool in ["adb_firmware_history", "adb_ota_history"] {
        stage.tool(tool, none()).once(many).library(async || fingerprints.list().await);
    }
    stage.tool("adb_wifi_firmware", none()).library(async || hardware.wifi(false, 200).await);
    stage.tool("adb_bluetooth_firmware", none()).library(async || hardware.bluetooth(false, 300).await);
    stage.tool("adb_nfc_firmware", none()).library(async || hardware.nfc(200).await);
    stage.tool("adb_gps_firmware", none()).library(async || hardware.gnss().await);
    stage.tool("adb_sensor_read", none()).library(async || hardware.sensors(SensorKind::All).await);
    stage.tool("adb_iio_read", none()).library(async || hardware.iio(false).await);

    let (profiles, profile) = (store.shelf::<Profile>(), json!({"name": "mine", "profile": r#"{"device": "a"}"#}));
    let many = |mcp: &mut Mcp| stage.multiply(&mcp.value("adb_profile_save", profile.clone())["path"]);
    stage
        .tool("adb_profile_save", profile.clone())
        .library(async || profiles.put("first", None, Profile::built_in().remove(0)).await);
    stage.tool("adb_profile_list", none()).once(many).library(async || profiles.list().await);
    stage
        .tool("adb_profile_detect", none())
        .once(many)
        .library(async || hardware.profile(&stage.device.cellular().modem(), &Profile::built_in()).await);
}
