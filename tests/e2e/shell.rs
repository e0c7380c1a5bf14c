use crate::prelude::*;

#[test]
fn a_command_gives_its_streams_and_exit_code_on_old_and_new_devices() {
    for (api, text) in [(22, "exit 3\nstdout:\nout\nerr"), (34, "exit 3\nstderr:\nerr\nstdout:\nout")] {
        let (mut mcp, _phone, _host) = serve(Phone::builder().api(api));
        assert_eq!(mcp.ok("adb_shell", json!({"command": "echo out; echo err >&2; exit 3"})), text);
    }
}

#[test]
fn a_command_that_runs_out_of_time_is_ended_and_its_output_kept() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    let text = mcp.fails("adb_shell", json!({"command": "echo began; sleep 600", "timeout": 1000}), "TIMEOUT");
    assert_has!(text, "began");
    eventually("the command ends", || phone.running().is_empty());
}
