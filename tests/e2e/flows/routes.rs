//! No way of calling a tool gets round `--read-only`, `--deny`, the command policy or approval.

use super::*;

fn phone_and_host() -> (Phone, Host) {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    with_samples(&host, "plugins");
    (phone, host)
}

/// Each call directly and through `adb_call`.
fn both_ways(calls: &[(&'static str, Value)]) -> Vec<(&'static str, Value)> {
    let wrapped = calls.iter().map(|(tool, arguments)| ("adb_call", json!({"tool": tool, "arguments": arguments})));
    wrapped.chain(calls.iter().cloned()).collect()
}

/// Every route to `adb_shell`.
fn routes() -> Vec<(&'static str, Value)> {
    let touch = "touch /sdcard/ran";
    both_ways(&[
        ("adb_shell", json!({"command": touch})),
        ("adb_workflow_run", workflow(json!([shell(touch)]))),
        ("mark", json!({})),
    ])
}

#[test]
fn every_route_to_the_shell_is_refused_by_each_guard_and_works_without() {
    let (phone, host) = phone_and_host();
    let guards = [
        ("--allow=all --read-only", "POLICY_BLOCKED"),
        ("--allow=all --deny=adb_shell", "POLICY_BLOCKED"),
        ("--allow=all --toolsets=server,workflows,plugins", "POLICY_BLOCKED"),
        ("--allow=all --blocked-commands=touch", "POLICY_BLOCKED"),
        ("--allow=all --allowed-commands=ls", "POLICY_BLOCKED"),
        ("--toolsets=core", "APPROVAL_DENIED"),
        ("--allow=adb_call,adb_workflow_run,mark", "APPROVAL_DENIED"),
    ];
    for (flags, code) in guards {
        let mut mcp = host.mcp(&flags.split(' ').collect::<Vec<_>>());
        routes().into_iter().for_each(|(tool, arguments)| drop(mcp.fails(tool, arguments, code)));
    }
    let mut unaskable = Mcp::spawn(host.command(&["mcp"]));
    unaskable.initialize("2025-11-25", json!({}));
    routes().into_iter().for_each(|(tool, arguments)| drop(unaskable.fails(tool, arguments, "APPROVAL_UNAVAILABLE")));
    assert_eq!(phone.count("touch"), 0);

    let mut mcp = host.mcp(&[]);
    mcp.user_says = "once";
    routes().into_iter().for_each(|(tool, arguments)| drop(mcp.ok(tool, arguments)));
    assert_eq!((phone.count("touch"), mcp.questions.len()), (6, 6));
    mcp.questions.iter().for_each(|question| assert_has!(question, "touch /sdcard/ran"));
}

#[test]
fn a_batch_and_a_reading_plugin_obey_the_policy_of_their_steps() {
    let (phone, host) = phone_and_host();
    let batch = both_ways(&[("adb_batch_actions", json!({"actions": [{"type": "tap", "args": "5 5"}]}))]);
    for flag in ["--read-only", "--deny=adb_input"] {
        let mut mcp = host.mcp(&[flag, "--allow=all"]);
        batch.iter().for_each(|(tool, arguments)| drop(mcp.fails(tool, arguments.clone(), "POLICY_BLOCKED")));
        assert_has!(mcp.ok("model", json!({})), "Simulated Phone");
    }
    assert_eq!(phone.count("input"), 0);
    host.mcp(&["--deny=adb_getprop"]).fails("model", json!({}), "POLICY_BLOCKED");
}

#[test]
fn a_command_made_of_captured_text_is_judged_when_it_is_known() {
    let (phone, host) = phone_and_host();
    phone.write_file("/sdcard/next", "touch /sdcard/ran");
    let mut steps = [shell("cat /sdcard/next"), shell("{{next:raw}}")];
    steps[0]["capture"] = "next".into();
    let mut mcp = host.mcp(&["--blocked-commands=touch"]);
    mcp.user_says = "once";
    assert_has!(mcp.fails("adb_workflow_run", workflow(json!(steps)), "POLICY_BLOCKED"), "step 2");
    assert_has!(mcp.questions.concat(), "2. step: shell {{next:raw}}");
    assert_eq!((mcp.questions.len(), phone.count("touch")), (1, 0));
}
