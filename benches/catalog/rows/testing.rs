//! The toolsets `testing` and `workflows`.

use adbwire::android::screen::Frame;

use super::*;
use crate::stage::{BIG_APP, RUNNER, TEST_APP};

pub fn testing(stage: &Stage) {
    let (device, ui, screen) = (&stage.device, stage.device.ui(), stage.device.screen());
    stage.tool("adb_ci_wait_boot", none()).library(async || device.wait_until_ready(PATIENCE).await);
    stage.tool("adb_ci_device_ready", none()).library(async || device.readiness(None).await);
    stage
        .tool("adb_ci_run_tests", json!({"testPackage": TEST_APP}))
        .library(async || device.tests().instrument(format!("{TEST_APP}/{RUNNER}").parse()?).run().await);

    stage.show_login();
    let (name, step) = (json!({"name": "a"}), json!({"description": "a step"}));
    let start = |mcp: &mut Mcp| mcp.ok("adb_test_session_start", name.clone());
    stage.tool("adb_test_session_start", name.clone()).after("adb_test_session_end", none()).in_one_process().run();
    stage.tool("adb_test_step", step).once(start).in_one_process().run();
    stage.tool("adb_test_session_end", none()).before(start).in_one_process().run();

    let baselines = stage.client.store().screenshot_baselines();
    let save = |mcp: &mut Mcp| mcp.ok("adb_screenshot_baseline", name.clone());
    stage
        .tool("adb_screenshot_baseline", name.clone())
        .library(async || baselines.save("a", device.serial(), screen.capture().await?).await);
    stage.tool("adb_screenshot_diff", json!({"baseline": "a", "tolerancePercent": 1})).once(save).library(async || {
        let old = Frame::from_png(&baselines.read(&baselines.get("a").await?.content).await?)?;
        Ok(old.difference(&screen.capture().await?))
    });
    stage
        .tool("adb_screenshot_history", none())
        .once(|mcp| (save(mcp), stage.multiply(&json!(baselines.shelf().path_of("a")))))
        .library(async || baselines.shelf().list().await);
    stage.tool("adb_a11y_audit", none()).library(async || Ok(ui.snapshot().await?.audit(420)));
    stage.tool("adb_a11y_touch_targets", none()).library(async || Ok(ui.snapshot().await?.touch_targets(420)));
    stage.tool("adb_a11y_tree", none()).library(async || Ok(ui.snapshot().await?.reader_stops()));

    let run = json!({"appApk": "app.apk", "testApk": "small.apk"});
    stage.tool("adb_farm_run", run.clone()).run();
    let record = json!(stage.host.data().join("farm-runs/matrix-1.json"));
    stage
        .tool("adb_farm_results", none())
        .once(|mcp| (mcp.ok("adb_farm_run", run.clone()), stage.multiply(&record)))
        .run();
    stage.tool("adb_farm_matrix", none()).run();
}

pub fn workflows(stage: &Stage) {
    let step = |n| json!({"name": format!("step {n}"), "action": "shell", "command": "echo {{word}}"});
    let steps: Vec<_> = (0..stage.size.of(20)).map(step).collect();
    let workflow = json!({"name": "a", "variables": {"word": "hi"}, "steps": steps}).to_string();
    let saved = json!({"name": "a", "workflow": workflow});
    let many = |mcp: &mut Mcp| stage.multiply(&mcp.value("adb_test_gen_save", saved.clone())["path"]);
    stage.tool("adb_workflow_run", json!({"workflow": workflow})).run();
    stage.tool("adb_workflow_validate", json!({"workflow": workflow})).run();
    stage.tool("adb_test_gen_save", saved.clone()).run();
    stage.tool("adb_workflow_list", none()).once(many).run();
    stage.tool("adb_test_gen_from_ui", of(NOTES)).once(|_| stage.show_login()).run();
    stage.tool("adb_test_gen_from_intents", of(BIG_APP)).run();
    stage.tool("adb_market_search", json!({"query": "smoke"})).once(many).run();
    stage.tool("adb_market_install", json!({"name": "flow1", "force": true})).run();
    stage.tool("adb_market_export", json!({"workflow": "a"})).once(many).run();
}
