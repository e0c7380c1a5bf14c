//! Background jobs and watchers.

use super::*;

#[test]
fn each_kind_of_job_has_its_own_ceiling_and_ending_one_makes_room() {
    let (mut mcp, _phone, _host) = start();
    let sleep = json!({"name": "w", "steps": [{"name": "a", "action": "shell", "command": "sleep 600"}]});
    for (tool, arguments, most) in [
        ("adb_workflow_run", json!({"workflow": sleep, "run_in_background": true}), 64),
        ("adb_watch_crash", json!({"run_in_background": true, "timeoutMs": 600_000, "intervalMs": 600_000}), 10),
        ("adb_logcat_start", json!({}), 10),
        ("adb_ril_start", json!({}), 5),
    ] {
        (0..most).for_each(|_| drop(mcp.ok(tool, arguments.clone())));
        assert_has!(mcp.fails(tool, arguments.clone(), "LIMIT_REACHED"), format!("{most} of these"), "adb_job_kill");
        let jobs = mcp.value("adb_job_list", json!({}))["jobs"].take();
        mcp.ok("adb_job_kill", json!({"jobId": jobs.as_array().unwrap().last().unwrap()["jobId"]}));
        mcp.ok(tool, arguments);
    }
}

#[test]
fn the_64_jobs_that_ended_last_are_kept_whenever_they_began() {
    let (mut mcp, _phone, _host) = start();
    let begin = |mcp: &mut Mcp| json!({"jobId": mcp.value("adb_logcat_start", json!({}))["session"]});
    let long = begin(&mut mcp);
    let short = [(); 64].map(|()| {
        let job = begin(&mut mcp);
        mcp.ok("adb_job_kill", job.clone());
        job
    });
    mcp.ok("adb_job_kill", long.clone());
    begin(&mut mcp);
    mcp.ok("adb_job_output", long);
    mcp.ok("adb_job_output", short[1].clone());
    mcp.fails("adb_job_output", short[0].clone(), "NOT_FOUND");
}
