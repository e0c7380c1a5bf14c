//! The toolsets `devices`, `shell` and `settings`.

use adbwire::{
    Device, RebootTarget,
    android::{
        Condition,
        comparison::Profile,
        health::Section,
        settings::{LocationMode, Namespace, Orientation, Radio, ScreenAction, State},
    },
    store::Shelf,
};
use futures_util::future::try_join_all;

use super::*;
use crate::stage::TEXT;

pub fn devices(stage: &Stage) {
    let (client, device, health) = (&stage.client, &stage.device, stage.device.health());
    stage.tool("adb_devices", none()).library(async || client.devices().await);
    stage
        .tool("adb_select_device", json!({"device": device.serial()}))
        .library(async || client.device(device.serial()).await);
    stage.tool("adb_device_info", none()).library(async || device.describe().await);
    stage.tool("adb_getprop", none()).library(async || device.properties().await);
    stage.tool("adb_health_check", none()).library(async || Ok((client.checkup().await, health.checks().await)));
    stage.tool("adb_runtime_audit", none()).library(async || health.audit().await);
    stage.tool("adb_device_state", none()).library(async || health.status().await);
    let logged = Condition::Logged { pattern: "case 9".into(), existing: true };
    stage
        .tool("adb_wait_for", json!({"condition": "logcat-pattern", "pattern": "case 9", "includeExisting": true}))
        .library(async || logged.wait(|| async { Ok(device.clone()) }, PATIENCE, Duration::from_secs(1)).await);
    stage.tool("adb_device_report", none()).library(async || health.report(&Section::ALL, 10).await);
    stage
        .tool("adb_patrol_check", json!({"packageName": NOTES, "compareToLast": true}))
        .once(|mcp| stage.multiply(&mcp.value("adb_patrol_check", of(NOTES))["savedTo"]))
        .library(async || health.patrol(Some(&stage.notes), None, 20.0).await);
}

impl Stage {
    pub(super) fn serials(&self) -> Vec<String> {
        self.others.iter().map(Phone::serial).collect()
    }

    pub(super) async fn on_each<T>(&self, job: impl AsyncFn(Device) -> adbwire::Result<T>) -> adbwire::Result<Vec<T>> {
        try_join_all(self.serials().iter().map(async |serial| job(self.client.device(serial).await?).await)).await
    }
}

pub fn shell(stage: &Stage) {
    let (device, command, devices) = (&stage.device, format!("cat {TEXT}"), stage.serials());
    stage.tool("adb_shell, no output", json!({"command": "true"})).library(async || device.shell("true").await);
    stage.tool("adb_shell, a long text", json!({"command": command})).library(async || device.shell(&command).await);
    stage
        .tool("adb_root_shell", json!({"command": command}))
        .library(async || device.as_root().await?.run(adbwire::command!("cat", TEXT)).await);
    let count = format!("seq {}", stage.size.of(1000));
    for tool in ["adb_multi_shell", "adb_multi_compare"] {
        stage
            .tool(tool, json!({"command": count, "devices": devices}))
            .library(async || stage.on_each(async |device| device.shell(&count).await).await);
    }
    stage
        .tool("adb_multi_test", json!({"profile": "identity", "devices": devices}))
        .library(async || stage.on_each(async |device| device.read_profile(Profile::Identity).await).await);
}

pub fn settings(stage: &Stage) {
    let (settings, key) = (stage.device.settings(), "sample_setting_1".parse().unwrap());
    stage
        .tool("adb_settings_get", json!({"namespace": "global", "key": "sample_setting_1"}))
        .library(async || settings.get(Namespace::Global, &key).await);
    stage
        .tool("adb_settings_put", json!({"namespace": "global", "key": "sample_setting_1", "value": "a"}))
        .library(async || settings.put(Namespace::Global, &key, "a").await);
    for (tool, radio, on) in [
        ("adb_airplane_mode", Radio::Airplane, false),
        ("adb_wifi", Radio::Wifi, true),
        ("adb_mobile_data", Radio::MobileData, true),
    ] {
        stage.tool(tool, json!({"enabled": on})).library(async || settings.switch(radio, on).await);
    }
    stage
        .tool("adb_airplane_cycle", json!({"delaySeconds": 1}))
        .library(async || settings.cycle_airplane(Duration::from_secs(1)).await);
    stage
        .tool("adb_location", json!({"mode": "high"}))
        .library(async || settings.set_location(LocationMode::High).await);
    stage
        .tool("adb_screen", json!({"action": "wake"}))
        .library(async || settings.screen(ScreenAction::Wake, None).await);
    stage
        .tool("adb_orientation", json!({"action": "set", "orientation": "portrait"}))
        .library(async || settings.orient(Orientation::Portrait).await);
    let spare = &stage.others[0];
    stage
        .tool("adb_reboot", json!({"device": spare.serial()}))
        .before(|mcp| stage.wait_for_spare(mcp))
        .library_from(async || stage.spare().await, async |spare| spare.reboot(&RebootTarget::default()).await);

    stage.tool("adb_snapshot_capture", none()).library(async || settings.state().await);
    // A tenth of the global settings change after the snapshot.
    let path = std::cell::RefCell::new(std::path::PathBuf::new());
    let drifted = |mcp: &mut Mcp| {
        let saved = mcp.value("adb_snapshot_capture", none())["path"].take();
        path.replace(saved.as_str().unwrap().into());
        for n in 0..stage.size.of(30) {
            stage.rig.phone().model().settings.get_mut(&format!("global/sample_setting_{n}")).unwrap().push('0');
        }
        json!({"snapshotPath": saved})
    };
    let both = async || {
        let saved = Shelf::<State>::open(path.take()).await?;
        Ok((saved.content, settings.state().await?))
    };
    stage
        .tool("adb_snapshot_compare", none())
        .with(drifted)
        .library(async || both().await.map(|(old, now)| old.compare(&now)));
    stage.tool("adb_snapshot_restore_settings", none()).with(drifted).library(async || {
        let (old, now) = both().await?;
        settings.restore(&old, &now, &[Namespace::Global, Namespace::Secure], false).await
    });
}

/// The device that rows may restart.
impl Stage {
    pub(super) fn wait_for_spare(&self, mcp: &mut Mcp) {
        mcp.ok("adb_ci_wait_boot", json!({"device": self.others[0].serial()}));
    }

    pub(super) async fn spare(&self) -> adbwire::Result<Device> {
        let spare = self.client.known_device(&self.others[0].serial()).await?;
        spare.wait_until_ready(PATIENCE).await.map(|()| spare)
    }
}
