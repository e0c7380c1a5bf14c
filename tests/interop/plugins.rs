//! The MCP project's reference server as a plugin.

use crate::{network::on_path, prelude::*};

const SERVER: &str = "tests/interop/clients/node_modules/@modelcontextprotocol/server-everything/dist/index.js";

#[test]
fn a_third_party_servers_tools_prompts_and_resources_are_offered_as_ours() {
    let host = Host::new();
    let args = [format!("{}/{SERVER}", env!("CARGO_MANIFEST_DIR")), "stdio".into()];
    let plugin =
        json!({"name": "all", "version": "1", "command": on_path("node"), "args": args, "startTimeoutMs": 60_000});
    let folder = adbwire::store::Store::at(host.data()).folder("plugins").unwrap();
    std::fs::write(folder.join("everything.json"), plugin.to_string()).unwrap();
    let mut mcp = host.mcp(&["--allow=get-sum,get-tiny-image"]);
    assert_has!(mcp.ok("adb_plugin_list", json!({})), "1 plugin loaded, 0 failed");
    let tools = json!(mcp.tools()).to_string();
    assert!(
        tools.contains("get-sum") && !["$schema", "$ref", "anyOf"].iter().any(|word| tools.contains(word)),
        "{tools}"
    );

    assert_has!(mcp.ok("get-sum", json!({"a": 2, "b": "40"})), "42");
    mcp.fails("get-sum", json!({"a": 2}), "ARGS_INVALID");
    mcp.fails("echo", json!({"message": "hi"}), "APPROVAL_DENIED");
    assert!(mcp.call("get-tiny-image", json!({})).image.unwrap().starts_with(b"\x89PNG"));

    assert_has!(mcp.request("prompts/list", json!({})), "debug-crash", "args-prompt");
    assert_has!(
        mcp.request("prompts/get", json!({"name": "args-prompt", "arguments": {"city": "Oslo"}}))["result"],
        "Oslo"
    );
    let listed = mcp.request("resources/list", json!({}))["result"]["resources"][1]["uri"].take();
    for uri in [listed, json!("demo://resource/dynamic/text/7")] {
        assert_eq!(mcp.request("resources/read", json!({"uri": uri}))["result"]["contents"][0]["uri"], uri);
    }
}
