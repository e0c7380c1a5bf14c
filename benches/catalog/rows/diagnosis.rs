//! The toolsets `performance`, `network` and `security`.

use adbwire::android::performance::{Baseline, Metric, Thermal, Thresholds};

use super::*;
use crate::stage::BIG_APP;

pub fn performance(stage: &Stage) {
    let (performance, notes, store) = (stage.device.performance(), &stage.notes, stage.client.store());
    let (baselines, serial) = (store.shelf::<Baseline>(), stage.rig.phone().model().property("ro.serialno").to_owned());
    stage.tool("adb_top", none()).library(async || performance.top(1).await);
    stage.tool("adb_perf_snapshot", of(NOTES)).library(async || performance.snapshot(notes, &Metric::ALL).await);
    let heap = stage.host.project().join("heap.hprof");
    stage
        .tool("adb_heap_dump", json!({"target": NOTES}))
        .before(|_| (stage.forget_pulled(), fs::remove_file(&heap)))
        .library(async || performance.heap_dump(NOTES, &heap).await);
    let save = async || baselines.add("a", Some(&serial), performance.baseline(notes, &Metric::ALL, "a").await?).await;
    let many = |mcp: &mut Mcp| stage.multiply(&mcp.value("adb_regression_baseline", of(NOTES))["path"]);
    stage.tool("adb_regression_baseline", of(NOTES)).library(save);
    stage.tool("adb_regression_check", of(NOTES)).once(many).library(async || {
        let old = baselines.newest(&serial, |_| true).await?.unwrap().content.snapshot;
        Ok(old.compare(
            &performance.snapshot(notes, &Metric::ALL).await?,
            &Metric::ALL,
            Thresholds { memory: 20.0, cpu: 50.0, jank: 25.0 },
        ))
    });
    stage.tool("adb_regression_history", none()).once(many).library(async || baselines.list().await);
    stage
        .tool("adb_regression_delete", none())
        .with(|mcp| json!({"id": mcp.value("adb_regression_baseline", of(NOTES))["id"]}))
        .library_from(save, async |saved| baselines.remove(&saved.id).await);
    stage.tool("adb_battery", none()).library(async || stage.device.battery().await);
    stage
        .tool("adb_battery_drain", json!({"durationMs": 3000, "packageName": NOTES}))
        .library(async || performance.drain(Duration::from_secs(3), Some(notes)).await);
    stage.tool("adb_thermal_snapshot", none()).library(async || performance.thermal().await);
    stage
        .tool("adb_thermal_compare", none())
        .once(|mcp| stage.multiply(&mcp.value("adb_thermal_snapshot", json!({"save": true}))["savedTo"]))
        .library(async || {
            let old = store.shelf::<Thermal>().newest(&serial, |_| true).await?.unwrap().content;
            Ok(old.compare(&performance.thermal().await?))
        });
}

pub fn network(stage: &Stage) {
    let network = stage.device.network();
    stage.tool("adb_network", none()).library(async || network.overview().await);
    stage.tool("adb_network_connections", none()).library(async || network.sockets(None).await);
    stage
        .tool("adb_app_route_context", of(BIG_APP))
        .library(async || network.route_context(&stage.big_app, true).await);
    let (capture, file) = (async || network.capture("any", None, None).await, stage.host.project().join("a.pcap"));
    let held = std::cell::Cell::new(None::<adbwire::android::network::Capture>);
    let discard = async || if let Some(mut capture) = held.take() { capture.discard().await } else { Ok(()) };
    stage
        .tool("adb_tcpdump_start", none())
        .before(|_| stage.forget_pulled())
        .after("adb_tcpdump_stop", none())
        .in_one_process()
        .library_from(discard, async |()| capture().await.map(|it| held.set(Some(it))));
    stage.runtime.block_on(discard()).unwrap();
    stage
        .tool("adb_tcpdump_stop", none())
        .before(|mcp| (stage.forget_pulled(), mcp.ok("adb_tcpdump_start", none())))
        .in_one_process()
        .library_from(capture, async |mut capture| capture.finish(&file).await);
    stage
        .tool("adb_wear_datalayer_preflight", json!({"phoneDevice": stage.rig.serial(), "phonePackage": BIG_APP}))
        .library(async || stage.device.health().wear_side(Some(&stage.big_app)).await);
}

pub fn security(stage: &Stage) {
    let (selinux, apps) = (stage.device.selinux(), stage.device.apps());
    stage.tool("adb_selinux_status", none()).library(async || selinux.status().await);
    stage.tool("adb_selinux_denials", none()).library(async || selinux.denials().await);
    stage.tool("adb_permission_audit", of(BIG_APP)).library(async || apps.audit_permissions(&stage.big_app).await);
}
