//! The toolset `server`.

use super::*;

pub fn server(stage: &Stage) {
    stage.tool("adb_tools", json!({"query": "read a file"})).run();
    stage.tool("adb_call", json!({"tool": "adb_battery", "arguments": "{}"})).run();

    let sleep = json!({"name": "a", "steps": [{"name": "a", "action": "sleep", "ms": 30_000}]}).to_string();
    let jobs = |mcp: &mut Mcp| {
        (0..stage.size.of(6))
            .for_each(|_| drop(mcp.ok("adb_workflow_run", json!({"workflow": sleep, "run_in_background": true}))));
    };
    stage.tool("adb_job_list", none()).once(jobs).in_one_process().run();
    stage.tool("adb_job_kill", json!({"jobId": "all"})).before(jobs).in_one_process().run();
    let build = |mcp: &mut Mcp| {
        let job = mcp.value("adb_build_run", json!({"profile": "p0", "run_in_background": true}))["jobId"].take();
        eventually("the job ends", || !mcp.ok("adb_job_list", none()).contains("running"));
        json!({"jobId": job})
    };
    stage.tool("adb_job_output", none()).with(build).in_one_process().run();

    let keep =
        |mcp: &mut Mcp, name: String| mcp.ok("adb_dumpsys", json!({"service": "gfxinfo", "result_handle": name}));
    let many = |mcp: &mut Mcp| (0..stage.size.of(6)).for_each(|n| drop(keep(mcp, format!("r{n}"))));
    let last = json!({"tool": "adb_dumpsys", "name": "r5"});
    stage.tool("adb_result_list", none()).once(many).run();
    stage.tool("adb_result_get", last.clone()).once(many).run();
    stage.tool("adb_result_drop", last).before(|mcp| keep(mcp, "r5".into())).run();

    let install = json!({"name": "marker", "force": true});
    stage.tool("adb_plugin_info", none()).run();
    stage.tool("adb_registry_search", none()).run();
    stage.tool("adb_registry_install", install).run();
    stage.tool("adb_registry_installed", none()).run();
    stage.tool("adb_plugin_list", none()).run();
    super::files::remove(&stage.host.data().join("plugins"));
}
