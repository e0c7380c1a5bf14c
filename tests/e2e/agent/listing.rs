//! What a client is told before its first call: its configuration, the instructions and the tools.

use serde_json::Value;

use crate::prelude::*;

const CORE: &str = "devices connect pair ui_dump screencap tap_element focus_element input input_text batch_actions \
                    scroll_until wait_element start_app force_stop install logcat crash_report shell tools call";

fn names(tools: &[Value]) -> Vec<&str> {
    tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn the_default_list_is_the_twenty_core_tools_in_13000_bytes() {
    let host = Host::new();
    let tools = host.mcp(&[]).tools();
    let (mut listed, mut core) = (names(&tools), CORE.split(' ').map(|it| format!("adb_{it}")).collect::<Vec<_>>());
    listed.sort_unstable();
    core.sort_unstable();
    assert_eq!(listed, core);
    let bytes = json!({"tools": tools}).to_string().len();
    println!("The default list is {bytes} bytes.");
    assert!(bytes <= 13_000, "{bytes} bytes");
}

#[test]
fn every_schema_is_plain_enough_for_every_client() {
    let host = Host::new();
    let tools = host.mcp(&["--toolsets", "all"]).tools();
    for (tool, name) in tools.iter().zip(names(&tools)) {
        // Cursor hides a tool whose name, with the server's, is over 60 characters.
        let is_snake_case = name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        assert!(is_snake_case && "adbwire:".len() + name.len() <= 60, "{name}");
        assert_eq!(names(&tools).iter().filter(|other| **other == name).count(), 1, "{name}");
        assert!(tool["description"].as_str().is_some_and(|text| !text.is_empty()), "{name}");
        assert!(tool.get("outputSchema").is_none() && tool["inputSchema"]["type"] == "object", "{name}");
        check_schema(&tool["inputSchema"], name);
    }
}

fn check_schema(schema: &Value, at: &str) {
    const ALLOWED: &str = "type description enum default minimum maximum minLength maxLength minItems maxItems items \
                           properties required";
    for key in schema.as_object().unwrap_or_else(|| panic!("{at} has no schema")).keys() {
        assert!(ALLOWED.split(' ').any(|allowed| allowed == key), "{at} has {key}");
    }
    if let Some(values) = schema["enum"].as_array() {
        assert!(schema["type"] == "string" && values.iter().all(Value::is_string), "{at} is not an enum of strings");
    }
    match schema["type"].as_str() {
        Some("object") => {
            let properties = schema["properties"].as_object().filter(|all| !all.is_empty());
            let properties = properties.unwrap_or_else(|| panic!("{at} has no properties"));
            properties.iter().for_each(|(name, inner)| check_schema(inner, &format!("{at}.{name}")));
            let mut required = schema["required"].as_array().into_iter().flatten();
            assert!(required.all(|name| properties.contains_key(name.as_str().unwrap())), "{at}");
        }
        Some("array") => check_schema(&schema["items"], &format!("{at}[]")),
        kind => assert!(matches!(kind, Some("string" | "integer" | "number" | "boolean")), "{at} has no single type"),
    }
}

#[test]
fn the_instructions_are_not_cut_and_they_and_the_skills_name_only_tools_that_exist() {
    let host = Host::new();
    let mut mcp = Mcp::spawn(host.command(&["mcp", "--toolsets", "all"]));
    let instructions = mcp.initialize("2025-11-25", json!({}))["instructions"].as_str().unwrap().to_owned();
    assert!(instructions.len() < 2048);
    let tools = mcp.tools();
    let skills = [
        include_str!("../../../skills/adbwire/SKILL.md"),
        include_str!("../../../skills/adbwire-crash-analysis/SKILL.md"),
    ];
    let text = skills.concat() + &instructions;
    for word in text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.starts_with("adb_")) {
        assert!(names(&tools).contains(&word), "{word}");
    }
}

#[test]
fn the_configuration_that_setup_prints_starts_a_server() {
    let host = Host::new();
    for (client, key) in [("claude-desktop", "mcpServers"), ("cursor", "mcpServers"), ("vscode", "servers")] {
        let printed: Value = serde_json::from_str(&host.run(&["setup", client, "--toolsets", "input"]).ok()).unwrap();
        let server = &printed[key]["adbwire"];
        let mut command = host.program(server["command"].as_str().unwrap());
        command.args(server["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()));
        assert!(names(&Mcp::start(command).tools()).contains(&"adb_input_pinch"));
    }
    host.write("my apps/app.apk", "");
    let (flags, root) = (["--root", "my apps"], dunce::canonicalize(host.project()).unwrap().join("my apps"));
    let printed = |client| host.run(&[&["setup", client], &flags[..]].concat()).ok();
    assert_has!(
        printed("claude-code"),
        "claude mcp add --scope user adbwire -- ",
        format!(" mcp --root '{}'\n", root.display())
    );
    assert_has!(
        printed("codex"),
        "[mcp_servers.adbwire]\ncommand = \"",
        format!("args = {}", json!(["mcp", "--root", root]))
    );
    host.run(&["setup", "cursor", "--alow", "all"]).fails("--allow");
    host.run(&["setup", "cursor", "--allow", "adb_instal"]).fails("adb_install");
    host.run(&["setup", "cursor", "--project-root", "absent"]).fails("absent");
    let kept = json!(["-s", "tv", "mcp", "--timeout", "5", format!("--root={}", root.display())]);
    assert_has!(host.run(&["-s", "tv", "setup", "codex", "--timeout", "5", "--root=my apps"]).ok(), kept.to_string());
}
