//! Workflows and plugins.

use super::*;

fn shell(command: &str) -> Value {
    json!({"name": "a", "action": "shell", "command": command})
}

fn workflow(steps: Value) -> Value {
    json!({"workflow": {"name": "w", "steps": steps}})
}

#[test]
fn a_workflow_has_200_steps_of_100_repeats() {
    let host = Host::new();
    let mut mcp = host.mcp(&[]);
    let steps = |count, repeat| {
        workflow(json!(vec![json!({"name": "a", "action": "sleep", "ms": 1, "repeat": repeat}); count]))
    };
    assert_has!(mcp.ok("adb_workflow_validate", steps(200, 100)), "200 steps");
    assert_has!(mcp.fails("adb_workflow_validate", steps(201, 1), "ARGS_INVALID"), "1 to 200 steps");
    assert_has!(mcp.fails("adb_workflow_validate", steps(1, 101), "ARGS_INVALID"), "`repeat`", "100");
}

#[test]
fn a_long_output_is_cut_in_the_report_whole_when_captured_and_too_long_for_a_command() {
    let (mut mcp, phone, _host) = start();
    let long = "x".repeat((64 << 10) + 1);
    phone.write_file("/sdcard/long", long.clone());
    let mut read = shell("cat /sdcard/long");
    read["capture"] = "long".into();
    let ran = mcp.call("adb_workflow_run", workflow(json!([read, shell("echo {{long}}")])));
    assert!(ran.is_error && ran.value["captured"]["long"] == long);
    assert_eq!(ran.value["steps"][0]["output"], format!("{}[45537 more bytes]", &long[..20_000]));
    assert_has!(ran.text, "LIMIT_REACHED", "64 KiB");
}

#[test]
fn a_workflow_or_plugin_file_has_5_mib() {
    let host = Host::new();
    let text = workflow(json!([shell("id")]))["workflow"].to_string();
    let padded = |size: usize| " ".repeat(size - text.len()) + &text;
    let plugins = adbwire::store::Store::at(host.data()).folder("plugins").unwrap();
    std::fs::write(plugins.join("large.json"), padded(5 * MIB + 1)).unwrap();
    let mut mcp = host.mcp(&[]);
    assert_has!(mcp.ok("adb_plugin_list", json!({})), "large.json", "5 MiB");

    let file = json!({"workflow": "./w.json"});
    host.write("w.json", padded(5 * MIB));
    mcp.ok("adb_workflow_validate", file.clone());
    host.write("w.json", padded(5 * MIB + 1));
    assert_has!(mcp.fails("adb_workflow_validate", file, "LIMIT_REACHED"), "5 MiB");
}

#[test]
fn a_text_with_its_values_has_12_mib_to_its_very_end() {
    let (mut mcp, _phone, _host) = start();
    let ending_in = |end: &str| {
        let condition = format!("{}{end} == a", "{{v}}".repeat(192));
        let mut call = workflow(json!([{"name": "a", "action": "sleep", "ms": 1, "if": condition}]));
        call["variables"] = json!({"v": "a".repeat(64 << 10)});
        call
    };
    mcp.ok("adb_workflow_run", ending_in(""));
    assert_has!(mcp.fails("adb_workflow_run", ending_in("b"), "LIMIT_REACHED"), "12 MiB");
}
