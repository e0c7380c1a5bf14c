//! The names of all tools, and failures that many share.

use std::collections::BTreeSet;

use crate::prelude::*;

/// Users' settings and prompts name tools, so a change to the list is made on purpose.
#[test]
fn the_tools_are_those_in_the_committed_list() {
    let host = Host::new();
    let tools = host.mcp(&["--toolsets=all"]).tools();
    let served: BTreeSet<_> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    let pinned: BTreeSet<_> = include_str!("../../fixtures/tool-names.txt").lines().collect();
    let (dropped, added): (Vec<_>, Vec<_>) =
        (pinned.difference(&served).collect(), served.difference(&pinned).collect());
    assert!(dropped.is_empty() && added.is_empty(), "fixtures/tool-names.txt: dropped {dropped:?}, added {added:?}");
}

#[test]
fn an_unknown_parameter_is_refused() {
    let host = Host::new();
    let mut mcp = host.mcp(&["--toolsets=all", "--allow=all"]);
    let tools = mcp.tools();
    assert!(tools.len() > 200);
    for tool in tools {
        let refusal = mcp.fails(tool["name"].as_str().unwrap(), json!({"colour": "red"}), "ARGS_INVALID");
        assert_has!(refusal, "colour");
    }
}

#[test]
fn a_device_that_cannot_be_reached_is_never_a_success() {
    let host = Host::with(format!("127.0.0.1:{}", free_port()));
    let mut mcp = host.trusting_mcp();
    for tool in ["network_device_ip", "reverse_remove", "screencap_annotated", "selinux_status", "tcpip"] {
        mcp.fails(&format!("adb_{tool}"), json!({}), "CONNECT_FAILED");
    }
    assert_has!(mcp.ok("adb_devices", json!({})), "offline", "CONNECT_FAILED");
    assert_has!(mcp.ok("adb_health_check", json!({})), "checks fail", "CONNECT_FAILED");
}

#[test]
fn a_store_that_cannot_be_read_is_never_an_empty_one() {
    let host = Host::new();
    std::fs::write(host.data(), "a file in the folder's place").unwrap();
    let mut mcp = host.trusting_mcp();
    let lists = ["profile_list", "registry_installed", "result_list", "workflow_list"];
    for tool in ["disconnect", "regression_history", "screenshot_history"].iter().chain(&lists) {
        mcp.fails(&format!("adb_{tool}"), json!({}), "LOCAL_IO_FAILED");
    }
    assert_has!(mcp.ok("adb_plugin_list", json!({})), "1 failed");
}
