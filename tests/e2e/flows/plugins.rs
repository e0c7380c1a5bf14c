use super::*;

const MARKER: &str = include_str!("../../../fixtures/store/plugins/marker.json");

fn program(host: &Host, name: &str, mut fields: Value) {
    (fields["name"], fields["version"]) = (name.into(), "1".into());
    store(host, &format!("plugins/{name}.json"), fields.to_string());
}

#[test]
fn a_plugin_saved_on_windows_adds_listed_tools_and_commands() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    store(
        &host,
        "plugins/marker.json",
        MARKER.replacen('{', "\u{feff}{\"license\": \"MIT\",", 1).replace('\n', "\r\n"),
    );
    let mut mcp = host.trusting_mcp();
    let mark = mcp.tools().into_iter().find(|tool| tool["name"] == "mark").unwrap();
    assert_eq!(mark["inputSchema"]["properties"]["file"], json!({"type": "string", "default": "ran"}));
    mcp.ok("mark", json!({"file": "a b"}));
    mcp.fails("mark", json!({"fil": "a"}), "ARGS_INVALID");
    assert!(phone.read_file("/sdcard/a b").is_some());
    assert_eq!(mcp.value("adb_plugin_list", json!({}))["loaded"][0]["tools"], json!(["mark", "model"]));
    assert_has!(host.run(&["tool", "model"]).ok(), "Simulated Phone");
    host.mcp(&["--toolsets=inspect"]).fails("model", json!({}), "ARGS_INVALID");
    host.run(&["mcp", "--deny=marc"]).fails("did you mean mark");
}

#[test]
fn the_example_and_the_stored_sample_load() {
    let host = Host::new();
    with_samples(&host, "plugins");
    let info = host.trusting_mcp().value("adb_plugin_info", json!({}));
    fs::write(Path::new(info["directory"].as_str().unwrap()).join("logs.json"), info["examples"][0].to_string())
        .unwrap();
    let mut mcp = host.trusting_mcp();
    assert_has!(mcp.ok("adb_plugin_list", json!({})), "2 plugins loaded, 0 failed", "tagged_log");
    let installed = mcp.value("adb_registry_installed", json!({}));
    assert_eq!(
        (&installed["plugins"][0]["version"], &installed["plugins"][1]["author"]),
        (&json!("1.0.0"), &json!("example"))
    );
    assert_has!(installed["errors"]["updates"], "NOT_CONFIGURED");
    for (tool, arguments) in [
        ("adb_registry_search", json!({})),
        ("adb_registry_install", json!({"name": "a"})),
        ("adb_market_search", json!({})),
    ] {
        mcp.fails(tool, arguments, "NOT_CONFIGURED");
    }
}

#[test]
fn each_bad_plugin_is_listed_with_its_reason_and_the_others_load() {
    let host = Host::new();
    with_samples(&host, "plugins");
    store(&host, "plugins/old.js", "export function register(ctx) {}");
    store(&host, "plugins/cut.json", "{\n\"name\":");
    store(&host, "plugins/twin.json", MARKER);
    store(&host, "plugins/mild.json", MARKER.replace("destructive", "write"));
    store(&host, "plugins/shadow.json", MARKER.replace("\"mark\"", "\"adb_shell\""));
    program(&host, "typo", json!({"command": "a", "arg": []}));
    program(&host, "absent", json!({"command": "no-such-program"}));
    let listed = host.mcp(&["--allow=tool_of_absent"]).ok("adb_plugin_list", json!({}));
    assert_has!(
        listed,
        "1 plugin loaded, 7 failed",
        "unknown field `arg`",
        "incompatible",
        "line 2",
        "a tool mark already",
        "was not found"
    );
    assert_has!(listed, "claims to be write, but its steps are destructive", "kept for built-in tools");
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_folder_and_a_folder_that_others_can_write_are_skipped() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let host = Host::new();
    with_samples(&host, "plugins");
    symlink(host.write("outside.json", MARKER), host.data().join("plugins/link.json")).unwrap();
    assert_has!(host.run(&["tool", "plugin_list"]).ok(), "1 plugin loaded", "leads out");
    fs::set_permissions(host.data().join("plugins"), fs::Permissions::from_mode(0o777)).unwrap();
    assert_has!(host.run(&["tool", "plugin_list"]).ok(), "0 plugins loaded", "other users can write");
}

#[test]
fn another_server_is_offered_under_a_prefix_as_host_exec_and_keeps_its_own_parameters() {
    let phone = Phone::start();
    let host = Host::new();
    program(
        &host,
        "inner",
        json!({"command": PROGRAM, "args": ["mcp", "-s", phone.serial()], "prefix": "in_", "startTimeoutMs": 60_000}),
    );
    let mut mcp = host.mcp(&[]);
    mcp.fails("in_adb_devices", json!({}), "APPROVAL_DENIED");
    assert_has!(mcp.questions[0], "host-exec", "plugin inner");
    mcp.user_says = "once";
    assert_has!(
        mcp.fails("in_adb_logcat", json!({"device": "nobody"}), "COMMAND_FAILED"),
        "DEVICE_NOT_FOUND",
        "nobody"
    );
    assert_has!(mcp.ok("in_adb_call", json!({"tool": "adb_plugin_list"})), "inside another plugin");
    assert_has!(mcp.request("prompts/get", json!({"name": "in_telephony-snapshot"})), "adb_telephony");
    assert_has!(host.mcp(&["--read-only"]).ok("adb_plugin_list", json!({})), "switched off by --read-only");
}

#[cfg(unix)]
#[test]
fn a_program_that_crashes_or_hangs_leaves_the_server_running_and_no_process_behind() {
    const SERVER: &str = r#"echo $$ >"$0.pid"
        answer() { id=${line#*\"id\":}; echo "{\"jsonrpc\":\"2.0\",\"id\":${id%%,*},\"result\":$1}"; }
        while read -r line; do case $line in
            *'"initialize"'*) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}';;
            *tools/list*) answer '{"tools":[{"name":"hang","inputSchema":{}},{"name":"crash","inputSchema":{}},{"name":"env","inputSchema":{}}]}';;
            *'"env"'*) answer "{\"content\":[{\"type\":\"text\",\"text\":\"[${ADBWIRE_SECRET_PIN:+leaked}]\"}]}";;
            *'"crash"'*) exit 9;;
        esac; done
        exec /bin/sleep 600"#;
    let host = Host::new().env("ADBWIRE_SECRET_PIN", "4711");
    let script = |name, text: &str, mut fields: Value| {
        (fields["command"], fields["args"]) = ("/bin/sh".into(), json!(["-c", text, name]));
        program(&host, name, fields);
    };
    script("dies", "exit 7", json!({}));
    script("mute", "exec /bin/sleep 600", json!({"startTimeoutMs": 200}));
    script("a", SERVER, json!({"prefix": "a_", "timeoutMs": 200}));
    script("b", SERVER, json!({"prefix": "b_"}));
    let mut mcp = host.trusting_mcp();
    assert_has!(mcp.ok("adb_plugin_list", json!({})), "2 plugins loaded, 2 failed", "it exited 7", "within 0.2 s");
    mcp.fails("a_hang", json!({}), "TIMEOUT");
    assert_eq!(mcp.ok("b_env", json!({})), "[]");
    assert_has!(mcp.fails("b_crash", json!({}), "COMMAND_FAILED"), "has ended");
    assert_has!(mcp.fails("b_env", json!({}), "COMMAND_FAILED"), "has ended");
    assert_has!(mcp.ok("adb_plugin_list", json!({})), "1 plugin loaded, 3 failed");
    mcp.finish();
    let pid = fs::read_to_string(host.data().join("plugins/a.pid")).unwrap();
    assert_ne!(Ran::of(host.program("/bin/sh").args(["-c", &format!("kill -0 {pid}")])).code, 0);
}

#[cfg(unix)]
#[test]
fn programs_start_side_by_side() {
    let host = Host::new();
    for (name, other) in [("a", "b"), ("b", "a")] {
        let meet = format!(": >{name}.began; until test -e {other}.began; do /bin/sleep 0.05; done; exit 7");
        program(&host, name, json!({"command": "/bin/sh", "args": ["-c", meet], "startTimeoutMs": 60_000}));
    }
    assert_eq!(host.mcp(&[]).ok("adb_plugin_list", json!({})).matches("it exited 7").count(), 2);
}
