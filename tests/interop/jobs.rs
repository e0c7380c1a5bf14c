use crate::prelude::*;

/// It takes 45 s, so it is here and not among the quick tests.
#[test]
fn a_call_that_outlasts_a_clients_patience_becomes_a_job() {
    let rig = Rig::builder().start();
    let host = Host::with(rig.serial());
    let mut mcp = host.trusting_mcp();
    let command = "until test -e /sdcard/go; do sleep 1; done; echo done";
    let job = mcp.value("adb_shell", json!({"command": command, "timeout": 600_000}))["jobId"].take();
    std::fs::write(rig.root().join("sdcard/go"), "").unwrap();
    assert_eq!(
        mcp.ok("adb_job_output", json!({"jobId": job, "waitMs": 40_000})),
        "job_1 completed\nexit 0\nstdout:\ndone"
    );
}
