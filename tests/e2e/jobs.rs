use simulated_phone::NOTES;

use crate::prelude::*;

#[test]
fn a_background_call_is_approved_first_then_read_and_cancelled() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    let watch = json!({"run_in_background": true, "timeoutMs": 600_000, "intervalMs": 250});
    let started = mcp.value("adb_watch_crash", watch);
    assert_eq!(started["kind"], "background");
    let job = json!({"jobId": started["jobId"]});
    assert_eq!(mcp.value("adb_job_output", job.clone())["state"], "running");
    assert_has!(mcp.ok("adb_job_list", json!({})), "adb_watch_crash", "running", phone.serial());
    assert_has!(mcp.ok("adb_job_kill", json!({"jobId": "all"})), "1 job ended", "cancelled");
    assert_eq!(mcp.value("adb_job_output", job)["state"], "cancelled");
    for tool in ["adb_job_output", "adb_job_kill"] {
        mcp.fails(tool, json!({"jobId": "job_99"}), "NOT_FOUND");
    }
    mcp.fails("adb_watch_crash", json!({"run_in_background": true, "device": "gone"}), "DEVICE_NOT_FOUND");
}

#[test]
fn a_watchers_lines_are_a_jobs_output_and_outlast_it() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    mcp.ok("adb_logcat_start", json!({"tag": "Mine"}));
    phone.model().log(NOTES, 'I', "Mine", "first");
    assert_has!(mcp.ok("adb_job_output", json!({"jobId": "watch_1", "waitMs": 30_000})), "1 new line", "first");
    phone.model().log(NOTES, 'I', "Mine", "second");
    eventually("it arrives", || mcp.value("adb_job_list", json!({}))["jobs"][0]["unread"] == 1);
    mcp.ok("adb_job_kill", json!({"jobId": "watch_1"}));
    assert_has!(mcp.ok("adb_job_output", json!({"jobId": "watch_1"})), "cancelled", "second");
}
