//! MCP as clients really speak it.

use crate::prelude::*;

#[test]
fn every_revision_shakes_hands_with_no_device_attached() {
    let host = Host::new();
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut mcp = Mcp::spawn(host.command(&["mcp"]));
        let result = mcp.initialize(revision, json!({}));
        assert_eq!(result["protocolVersion"], revision);
        assert!((1..2048).contains(&result["instructions"].as_str().unwrap().len()));
        assert_has!(mcp.fails("adb_screencap", json!({}), "NO_DEVICES"), "Next:");
    }
}

#[test]
fn the_server_survives_any_opening_message() {
    let host = Host::new();
    let openers = [
        r#"{"jsonrpc":"2.0","id":900,"method":"server/discover","params":{}}"#,
        r#"{"jsonrpc":"2.0","id":900,"method":"logging/setLevel","params":{"level":"info"}}"#,
        r#"{"jsonrpc":"2.0","id":900,"method":"tools/list"}"#,
        r#"{"jsonrpc":"2.0","id":900,"method":"no/such"}"#,
        r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
        "not JSON",
        "",
    ];
    for opener in openers {
        let mut mcp = Mcp::spawn(host.command(&["mcp"]));
        mcp.write(opener);
        assert_eq!(mcp.initialize("2025-06-18", json!({}))["serverInfo"]["name"], "adbwire", "{opener}");
        mcp.write(opener);
        assert!(!mcp.tools().is_empty());
    }
}

#[test]
fn discovery_gives_the_same_instructions_as_the_handshake() {
    let host = Host::new();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
    });
    let discovered = Mcp::spawn(host.command(&["mcp"])).request("server/discover", json!({"_meta": meta}));
    let initialized = Mcp::spawn(host.command(&["mcp"])).initialize("2025-06-18", json!({}));
    assert_eq!(discovered["result"]["instructions"].as_str().unwrap(), initialized["instructions"]);
}

#[test]
fn structured_content_is_off_by_default_and_never_beside_a_picture() {
    let (mut structured, _phone, host) = serve(Phone::builder());
    assert!(host.mcp(&[]).value("adb_devices", json!({})).is_null());
    assert_eq!(structured.value("adb_shell", json!({"command": "exit 2"}))["exitCode"], 2);
    let picture = structured.call("adb_screencap", json!({})).ok();
    assert!(picture.image.is_some() && picture.value.is_null());
}

#[test]
fn wrong_names_and_arguments_are_answered_with_the_right_ones() {
    let (mut mcp, _phone, _host) = serve(Phone::builder());
    mcp.ok("adb_call", json!({"tool": "adb_shell", "arguments": {"command": "true", "timeout": "2000"}}));
    assert_has!(mcp.fails("adb_call", json!({"tool": "adb_shel"}), "ARGS_INVALID"), "did you mean adb_shell");
    assert_has!(mcp.fails("adb_shell", json!({"cmd": "id"}), "ARGS_INVALID"), "\"cmd\"", "command*: string");
    assert_has!(mcp.fails("adb_call", json!({"tool": "adb_shell", "arguments": "{"}), "ARGS_INVALID"), "JSON object");
    assert_has!(mcp.ok("adb_tools", json!({"query": "adb_pull"})), "adb_pull (destructive)", "remotePath*: string");
    assert_has!(
        mcp.ok("adb_tools", json!({"query": "cancel a background job"})).lines().next().unwrap(),
        "adb_job_kill"
    );
    assert_has!(mcp.ok("adb_tools", json!({"query": "zzzz"})), "No tool matches");
}

#[test]
fn a_slow_call_blocks_nothing_and_cancelling_it_ends_its_command() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    let slow = mcp.begin("adb_shell", json!({"command": "sleep 600"}));
    eventually("it starts", || phone.running().contains(&"sleep 600".into()));
    assert_eq!(mcp.request("ping", json!({}))["result"], json!({}));
    mcp.ok("adb_shell", json!({"command": "true"}));
    mcp.notify("notifications/cancelled", json!({"requestId": slow}));
    eventually("it ends", || phone.running().is_empty());
    assert_has!(mcp.finish(), "outcome=CANCELLED");
}

#[test]
fn cancelling_a_call_withdraws_its_question() {
    let phone = Phone::start();
    let host = Host::with(phone.address());
    let mut mcp = host.mcp(&[]);
    mcp.user_says = "";
    let next = |mcp: &mut Mcp, method: &str| {
        eventually(method, || {
            mcp.request("ping", json!({}));
            mcp.notifications.iter().any(|it| it["method"] == method)
        });
        mcp.notifications.pop().unwrap()
    };
    let call = mcp.begin("adb_shell", json!({"command": "true"}));
    let question = next(&mut mcp, "elicitation/create");
    mcp.notify("notifications/cancelled", json!({"requestId": call}));
    assert_eq!(next(&mut mcp, "notifications/cancelled")["params"]["requestId"], question["id"]);
}

#[test]
fn the_server_leaves_with_its_client_and_closes_its_streams() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    mcp.begin("adb_shell", json!({"command": "sleep 600", "timeout": 600_000}));
    eventually("it starts", || phone.running().contains(&"sleep 600".into()));
    mcp.finish();
    eventually("it ends", || phone.running().is_empty() && phone.open_streams() == 0);
}

#[test]
fn the_server_leaves_when_its_answers_are_no_longer_read() {
    use std::{
        io::{BufRead, BufReader, Write},
        process::Stdio,
    };
    let host = Host::new();
    let mut server = host.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})).unwrap();
    output.read_line(&mut String::new()).unwrap();
    drop(output);
    eventually("it exits", || {
        drop(writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": "ping"})));
        server.try_wait().unwrap().is_some()
    });
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_long_answer_is_cut_at_a_line_and_the_rest_can_be_fetched() {
    let (mut mcp, phone, _host) = serve(Phone::builder());
    let content: String = (0..3000).map(|number| format!("línea {number}\n")).collect();
    phone.write_file("/sdcard/long", content.clone());
    let text = mcp.ok("adb_shell", json!({"command": "cat /sdcard/long"}));
    assert!(text.chars().count() <= 10_000);
    let (shown, note) = text.rsplit_once('\n').unwrap();
    let mut page = serde_json::from_str::<serde_json::Value>(&note[note.find('{').unwrap()..note.len() - 1]).unwrap();
    let mut whole = shown.to_owned();
    while !page["offset"].is_null() {
        let value = mcp.value("adb_result_get", page.clone());
        whole += value["content"].as_str().unwrap();
        page["offset"] = value["next"].clone();
    }
    assert_eq!(whole, format!("exit 0\nstdout:\n{}", content.trim_end()));

    assert_has!(mcp.ok("adb_result_list", json!({})), "1 stored result", "result://shell/cut.1");
    mcp.fails("adb_result_drop", json!({"tool": "shell", "all": true}), "ARGS_INVALID");
    assert_eq!(mcp.ok("adb_result_drop", json!({"all": true})), "Dropped 1 result");
    mcp.fails("adb_result_get", json!({"tool": "shell", "name": "cut.1"}), "NOT_FOUND");
}

#[test]
fn any_tool_is_a_command_that_needs_no_approval() {
    let phone = Phone::start();
    let host = Host::with(phone.serial());
    assert_eq!(host.run(&["tool", "shell", "--command", "echo hi", "--timeout", "2000"]).ok(), "exit 0\nstdout:\nhi\n");
    let value = host.run(&["tool", "adb_screencap", "--max-size", "320", "--json"]).ok();
    let value: serde_json::Value = serde_json::from_str(&value).unwrap();
    assert_eq!((&value["ok"], &value["height"]), (&json!(true), &json!(320)));
    assert!(host.read(value["image"].as_str().unwrap()).starts_with(b"\xff\xd8"));
    let failed = host.run(&["tool", "adb_pull", "--remotePath", "/sdcard/missing", "--json"]);
    assert_eq!(failed.code, 1);
    assert_has!(failed.stdout, r#"{"ok":false,"code":"NOT_FOUND""#, phone.serial());
    assert_has!(host.run(&["tool", "adb_pull", "--help"]).ok(), "--overwrite");
    assert_has!(host.run(&["tool"]).ok(), "adb_pull");
}
