//! The toolset `apps`.

use adbwire::android::{apps::Origin, sqlite::Access};
use simulated_phone::Package;

use super::*;
use crate::stage::BIG_APP;

pub fn apps(stage: &Stage) {
    installing(stage);
    let (apps, notes, big) = (stage.device.apps(), &stage.notes, &stage.big_app);
    let (ui, stopped) = (stage.device.ui(), |_: &mut Mcp| stage.rig.phone().model().force_stop(NOTES));
    stage.tool("adb_start_app", of(NOTES)).before(stopped).library(async || ui.observe(None, apps.launch(notes)).await);
    stage.tool("adb_force_stop", of(NOTES)).before(|_| stage.show_login()).library(async || apps.stop(notes).await);
    stage
        .tool("adb_open_url", json!({"url": "notes://all"}))
        .before(stopped)
        .library(async || ui.observe(None, apps.open_url(&"notes://all".parse()?)).await);
    stage.tool("adb_restart_app", json!({"packageName": NOTES, "delayMs": 0})).library(async || {
        apps.stop(notes).await?;
        ui.observe(None, apps.launch(notes)).await
    });
    let intent = format!("{NOTES}/.LoginActivity");
    stage
        .tool("adb_start_activity", json!({"intent": intent}))
        .before(stopped)
        .library(async || apps.start_activity(&intent.parse()?).await);
    stage.tool("adb_list_packages", none()).library(async || apps.list(Origin::All).await);
    stage
        .tool("adb_clear_data", json!({"packageName": BIG_APP, "confirm": BIG_APP}))
        .library(async || apps.clear_data(big).await);
    for (tool, permission, granted) in [
        ("adb_grant_permission", "org.sample.permission.P0", true),
        ("adb_revoke_permission", "org.sample.permission.P1", false),
    ] {
        stage
            .tool(tool, json!({"packageName": BIG_APP, "permission": permission}))
            .library(async || apps.set_permission(big, &permission.parse()?, granted).await);
    }
    for tool in ["adb_package_info", "adb_list_permissions", "adb_resolve_intents"] {
        stage.tool(tool, of(BIG_APP)).library(async || apps.info(big).await);
    }
    stage.tool("adb_list_splits", of(BIG_APP)).library(async || apps.splits(big).await);
    let folder = stage.host.project().join("extracted");
    stage
        .tool("adb_extract_apks", json!({"packageName": BIG_APP, "outputDir": folder}))
        .before(|_| fs::remove_dir_all(&folder))
        .library(async || apps.extract(big, &folder).await);
    stage.tool("adb_apex_list", none()).library(async || apps.modules().await);
    let query = "select * from notes where body like '%ABC%'";
    stage
        .tool(
            "adb_sqlite_inspect",
            json!({"packageName": BIG_APP, "action": "query", "database": "a.db", "query": query}),
        )
        .library(async || stage.device.databases(big, Access::Auto).await?.query(&"a.db".parse()?, query, 100).await);
}

fn installing(stage: &Stage) {
    let (apps, store, project) = (stage.device.apps(), stage.client.store(), stage.host.project());
    // Months of other work are in the ledger.
    let record = include_str!("../../../fixtures/store/operations.jsonl");
    fs::write(store.root().join("operations.jsonl"), record.repeat(stage.size.of(1000))).unwrap();

    stage
        .tool("adb_install", json!({"apkPath": "app.apk"}))
        .library(async || apps.install(project.join("app.apk")).await);
    let splits = (0..stage.size.of(4)).map(|n| format!("split{n}.apk")).chain(["small.apk".into()]);
    let apks: Vec<_> = splits.map(|name| project.join(name)).collect();
    stage.tool("adb_install_bundle", json!({"apkPaths": apks})).library(async || apps.install_splits(&apks).await);
    stage
        .tool("adb_multi_install", json!({"apkPath": "small.apk", "devices": stage.serials()}))
        .library(async || stage.on_each(async |device| device.apps().install(project.join("small.apk")).await).await);
    stage
        .tool("adb_uninstall", of("org.sample.gone"))
        .before(|_| stage.rig.phone().model().install("org.sample.gone", Package::new()))
        .library(async || apps.uninstall(&"org.sample.gone".parse()?, false).await);
    stage
        .tool("adb_operation_ledger, list", json!({"command": "list"}))
        .library(async || store.ledger().history(stage.device.serial(), None).await);
    // The rig does not keep what is installed, which a rollback reads.
    let (small, spare) = ("org.sample.small", stage.others[0].serial());
    let install = |mcp: &mut Mcp, apk| mcp.ok("adb_install", json!({"apkPath": apk, "device": spare}));
    stage.host.write("other.apk", simulated_phone::Apk::new(small).build());
    stage
        .tool("adb_operation_ledger, rollback", json!({"command": "rollback", "packageName": small, "device": spare}))
        .before(|mcp| (install(mcp, "small.apk"), install(mcp, "other.apk")))
        .library(async || stage.spare().await?.apps().roll_back(&store, &small.parse()?, None).await);
}
