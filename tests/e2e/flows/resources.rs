use super::*;

fn read(mcp: &mut Mcp, uri: &str) -> Value {
    let response = mcp.request("resources/read", json!({"uri": uri}));
    response.pointer("/result/contents/0/text").unwrap_or(&response["error"]).clone()
}

#[test]
fn a_resource_says_what_its_tool_says_and_obeys_the_same_settings() {
    let (mut mcp, phone, host) = serve(Phone::builder());
    let serial = phone.serial().replace(':', "%3A");
    assert_eq!(read(&mut mcp, "device://list"), mcp.ok("adb_devices", json!({})));
    for (kind, tool) in [("info", "adb_device_info"), ("battery", "adb_battery")] {
        assert_eq!(read(&mut mcp, &format!("device://{kind}/{serial}")), mcp.ok(tool, json!({})));
    }
    (0..400).for_each(|line| phone.model().log(simulated_phone::NOTES, 'I', "Long", &format!("line {line}")));
    mcp.ok("adb_logcat", json!({"lines": 400, "result_handle": "all"}));
    assert_has!(read(&mut mcp, "result://logcat/all"), "line 0\\n", "line 399");
    for missing in ["device://info/nobody", "device://info/", "result://logcat/none", "file:///a"] {
        assert_eq!(read(&mut mcp, missing)["code"], -32002, "{missing}");
    }
    let mut denied = host.mcp(&["--deny=adb_battery,adb_result_get"]);
    assert!(!denied.request("resources/templates/list", json!({})).to_string().contains("battery"));
    for uri in [&*format!("device://battery/{serial}"), "result://logcat/all"] {
        assert_has!(read(&mut denied, uri)["message"], "POLICY_BLOCKED");
    }
}

#[test]
fn prompts_filter_by_package_and_check_their_arguments() {
    let host = Host::new();
    let mut mcp = host.mcp(&[]);
    let prompts = mcp.request("prompts/list", json!({}))["result"]["prompts"].take();
    assert_eq!(prompts.as_array().unwrap().len(), 4);
    let arguments = json!({"packageName": "a.b", "projectPath": "my app"});
    for name in prompts.as_array().unwrap().iter().map(|prompt| &prompt["name"]) {
        let text = mcp.request("prompts/get", json!({"name": name, "arguments": arguments}));
        let text = text["result"]["messages"][0]["content"]["text"].as_str().unwrap();
        assert!(
            !text.contains('{') && (name == "telephony-snapshot" || text.contains("with packageName a.b")),
            "{text}"
        );
    }
    for request in [
        json!({"name": "debug-crash"}),
        json!({"name": "debug-crash", "arguments": {"packageName": "a b"}}),
        json!({"name": "x"}),
    ] {
        assert_eq!(mcp.request("prompts/get", request)["error"]["code"], -32602);
    }
}

#[test]
fn inspect_has_neither() {
    let host = Host::new();
    let mut mcp = Mcp::spawn(host.command(&["mcp", "--toolsets=inspect"]));
    assert_eq!(mcp.initialize("2025-11-25", json!({}))["capabilities"], json!({"tools": {}}));
    assert_eq!(read(&mut mcp, "device://list")["code"], -32601);
    assert_eq!(mcp.request("prompts/get", json!({"name": "telephony-snapshot"}))["error"]["code"], -32601);
}
